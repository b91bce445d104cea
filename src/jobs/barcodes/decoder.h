/* Scoring the ends of raw reads against a kit, a batch at a time.
 *
 * An end is scaled by the read's centiles, and cut into events. The flanks say where a barcode may
 * lie, and Viterbi fits each of the kit there. The best fit corrects the gain and the offset, and
 * all is scored again. A score is the log-odds over "some other barcode": the same flanks, round
 * events of random DNA. */
#ifndef NF_JOBS_BARCODES_DECODER_H
#define NF_JOBS_BARCODES_DECODER_H

#include "core/device.h"
#include "jobs/barcodes/chemistry.h"
#include "jobs/barcodes/cpu/kernels.h"

#define NF_LEAP 0.8f /* a change of level that noise seldom makes */

/* What the decoder expects of a read. */
typedef struct nf_read_model {
    float low, high; /* the 10th and 90th centiles of the levels */
    float leaps;     /* the share of steps between k-mers that exceed NF_LEAP */
    nf_background background;
    nf_other_model others[2]; /* by strand */
    nf_state_table tables[2];
} nf_read_model;

nf_status nf_build_read_model(nf_context *context, const nf_chemistry *chemistry,
                              const nf_barcode *barcodes, int64_t count, nf_read_model *model);

typedef struct nf_read_end {
    nf_reason fault;     /* too short, or damaged */
    int other;           /* the cost of some other barcode: the lower, the clearer the flanks */
    int stump;           /* the cost of the adapter alone */
    int64_t start, stop; /* the samples of the barcode that fitted best at first */
    int64_t origin;      /* the sample where the events start */
    float gain, offset;
    int first, count; /* the events that are searched */
} nf_read_end;

typedef struct nf_decoder_scratch {
    nf_segment_scratch samples;
    nf_event_row rows[NF_MOST_EVENTS + 1];
} nf_decoder_scratch;

typedef struct nf_read_decoder {
    nf_read_model model;
    int64_t room, stride; /* reads in a batch; costs of a read */
    int workers;
    nf_decoder_scratch *scratch; /* for each worker */

    /* By strand. */
    nf_segments *segments[2];
    nf_event *pools[2];
    nf_event_span *spans[2];

    /* The results of the latest batch, by strand. */
    nf_read_end *ends[2];
    uint64_t *fits[2];
    int16_t *costs[2];
} nf_read_decoder;

/* For nf_choose_device. */
nf_job_size nf_estimate_decoding(const nf_context *context, const nf_chemistry *chemistry,
                                 int64_t barcodes, int64_t reads);

nf_status nf_open_read_decoder(nf_context *context, const nf_chemistry *chemistry,
                               const nf_barcode *barcodes, int64_t count, int64_t reads,
                               nf_read_decoder *decoder);

/* Scores the ends of up to `room` reads: strand 0 at the start, and strand 1 at the end. */
nf_status nf_decode_reads(nf_context *context, const nf_read_decoder *decoder, int strands,
                          const nf_array *reads, int64_t count);

/* Finds only the `fits`, of reads that are little more than a barcode, in the model's scale. */
nf_status nf_decode_bare(nf_context *context, const nf_read_decoder *decoder, int strand,
                         const nf_array *reads, int64_t count);

/* ---- scaling.c ---- */

/* Copies an end of a read to `samples`, in the model's scale, and sets the end's fault and origin,
 * and the segments' noise and slowness. Returns how many there are. */
int nf_scale_end(const nf_read_model *model, const nf_array *padded, int strand, bool is_bare,
                 float *samples, nf_segments *segments, nf_read_end *end);

/* ---- refit.c ---- */

/* Traces the best fit back through the searched `events`, and from it sets the end's gain, offset,
 * samples, and the events to search again. */
void nf_refit_end(const nf_state_table *table, uint64_t fit, const nf_event *events,
                  const nf_segments *segments, nf_read_end *end);

#endif
