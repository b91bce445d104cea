/* A kit in the forms that measure how far apart its barcodes lie: in expected signal, and in edits.
 */
#ifndef NF_JOBS_BARCODES_SPACING_H
#define NF_JOBS_BARCODES_SPACING_H

#include "jobs/barcodes/chemistry.h"
#include "jobs/barcodes/cpu/kernels.h"

typedef struct nf_spaced_kit {
    const nf_chemistry *chemistry;
    const nf_edit_kernels *edit;
    nf_barcode *barcodes;
    int64_t room;
    nf_state_table tables[2]; /* by strand */
    nf_bit_planes planes;
} nf_spaced_kit;

/* With `room` barcodes, of which the first `count` are set. */
nf_status nf_open_spaced_kit(nf_context *context, const nf_chemistry *chemistry,
                             nf_barcode *barcodes, int64_t count, int64_t room, nf_spaced_kit *kit);
void nf_set_barcode(const nf_spaced_kit *kit, int64_t index, const nf_barcode *barcode);

/* A kit of uniformly random bases. */
nf_status nf_draw_kit(nf_context *context, const nf_chemistry *chemistry, int64_t count,
                      nf_draws draws, nf_spaced_kit *kit);

void nf_make_probe(const nf_chemistry *chemistry, const nf_barcode *barcode, int strand,
                   int64_t own, nf_level_probe *probe);

/* The edit distances of `barcode` to the first `count` of the kit, or to their reverse complements
 * if that is less. In place `own`, which may be `count`, stands that to its own reverse complement.
 * `distances` has room for whole blocks. */
void nf_edit_distances(const nf_spaced_kit *kit, int64_t count, const nf_barcode *barcode,
                       int64_t own, uint8_t *distances);

/* The least edit distance that half of all random barcodes keep to a random kit of this size. */
nf_status nf_usual_min_edit(nf_context *context, const nf_chemistry *chemistry, int64_t count,
                            int *min_edit);

/* Each barcode's nearest, by signal on either strand and by edits. */
typedef struct nf_nearest_barcodes {
    int64_t *by_signal, *by_edit, *edits;
    double *distances; /* in squared deviations of the model; infinite in a kit of one */
    int64_t closest;   /* the barcode with the least of them */
    int closest_strand;
} nf_nearest_barcodes;

nf_status nf_find_nearest_barcodes(nf_context *context, const nf_spaced_kit *kit,
                                   nf_nearest_barcodes *nearest);

#endif
