/* The SIMD kernels for barcodes. ops.h has the recurrences. */
#ifndef NF_JOBS_BARCODES_CPU_KERNELS_H
#define NF_JOBS_BARCODES_CPU_KERNELS_H

#include "jobs/barcodes/ops.h"

/* ---- edit.c: its float32 variant takes up to 32 bases, and the other up to 64 ---- */

/* A kit as bit planes, in whole blocks: bit i of `low` and of `high` spell base i. */
typedef struct nf_bit_planes {
    uint64_t *low, *high;
} nf_bit_planes;

typedef struct nf_edit_kernels {
    /* To each of `count` barcodes, from the nearer of `bases` and their reverse complement. */
    void (*distances)(const nf_bit_planes *kit, int64_t count, const uint8_t *bases, int length,
                      uint8_t *distances);
} nf_edit_kernels;
const nf_edit_kernels *nf_edit_kernels_for(nf_isa isa, nf_dtype dtype);

/* ---- levels.c ---- */

typedef struct nf_level_kernels {
    /* To each barcode of the block that starts at `rows`. */
    void (*distances)(const nf_state_row *rows, int states, const nf_level_probe *probe,
                      uint16_t *distances);
    uint64_t (*sum_confusion)(const nf_state_table *table, const nf_level_probe *probe,
                              int horizon);
} nf_level_kernels;
const nf_level_kernels *nf_level_kernels_for(nf_isa isa);

/* ---- events.c ---- */

enum {
    NF_LONGEST_END = 4096, /* samples */
    NF_MOST_EVENTS = 768,
    NF_EVENT_PAD = 16, /* floats before and after an array of events */
    NF_BACKGROUND_BINS = 64
};

/* An end of a read, cut into stretches of nearly constant current. */
typedef struct nf_segments {
    int count;
    float noise;    /* the deviation of a sample */
    float slowness; /* how many times as long as usual a k-mer stays */
    float means[NF_MOST_EVENTS + 2 * NF_EVENT_PAD], sizes[NF_MOST_EVENTS + 2 * NF_EVENT_PAD];
} nf_segments;

/* The density of an event's level in random DNA, given the level before. Bins span -4 to 4. */
typedef struct nf_background {
    float density[NF_BACKGROUND_BINS][NF_BACKGROUND_BINS];
} nf_background;

/* Room for NF_MOST_LANES ends, and aligned. */
typedef struct nf_segment_scratch {
    float sums[NF_LONGEST_END + 17][16], gains[NF_LONGEST_END + 17][16];
    float samples[16][NF_LONGEST_END + 16];
} nf_segment_scratch;

/* An event's costs, each in an array of its own. */
typedef struct nf_event_terms {
    int16_t levels[NF_MOST_EVENTS], weights[NF_MOST_EVENTS];
    int16_t stays[NF_MOST_EVENTS], steps[NF_MOST_EVENTS];
} nf_event_terms;

typedef struct nf_event_kernels {
    /* Cuts the first `lengths` samples of `count` rows of the scratch, up to 16. The segments have
     * their noise, and keep the first events, or the last. */
    void (*segment)(nf_segment_scratch *scratch, const int *lengths, int count, bool keeps_last,
                    nf_segments *segments);
    /* For events at mean * gain + offset. */
    void (*weigh)(const nf_segments *segments, float gain, float offset,
                  const nf_background *background, nf_event_terms *terms);
} nf_event_kernels;
const nf_event_kernels *nf_event_kernels_for(nf_isa isa);

/* ---- viterbi.c ---- */

enum { NF_MOST_FLANK_STATES = 48, NF_LONGEST_GAP = 3 * NF_MOST_STATES };

/* A flank's states, toward the barcode. The first `own` do not depend on it, and the rest hardly.
 */
typedef struct nf_flank_states {
    nf_state states[NF_MOST_FLANK_STATES];
    int own, count;
} nf_flank_states;

/* "Some other barcode": the flanks, with a gap of background events between them. */
typedef struct nf_other_model {
    nf_flank_states front, rear;
    int shortest_gap, longest_gap;
    int16_t gap_costs[NF_LONGEST_GAP + 1];
} nf_other_model;

/* Event t of a block of ends, side by side. Past its end, a lane holds events that nothing emits.
 */
typedef struct nf_event_row {
    int16_t levels[NF_BLOCK], weights[NF_BLOCK], stays[NF_BLOCK], steps[NF_BLOCK];
    int16_t entries[NF_BLOCK], exits[NF_BLOCK]; /* as in nf_event */
    int16_t fronts[NF_BLOCK], rears[NF_BLOCK];  /* the same through all of the flank's states */
    int16_t others[NF_BLOCK];                   /* the cost of some other barcode from here */
} nf_event_row;

typedef struct nf_viterbi_kernels {
    /* Fills in the last five members of `count` rows, of which the last has no lane's event.
     * `stumps` gets the least cost of a front flank that breaks off, as a bare adapter does. */
    void (*flanks)(const nf_other_model *model, nf_event_row *rows, int count, int16_t *stumps);
    /* Of each barcode of the block that starts at `rows`: its cost, and where it ends. */
    void (*barcodes)(const nf_state_row *rows, int states, const nf_event *events, int count,
                     int16_t *costs, int16_t *ends);
} nf_viterbi_kernels;
const nf_viterbi_kernels *nf_viterbi_kernels_for(nf_isa isa);

#endif
