/* The steps of nf_barcodes_design. */
#ifndef NF_JOBS_BARCODES_DESIGN_H
#define NF_JOBS_BARCODES_DESIGN_H

#include "jobs/barcodes/rules.h"
#include "jobs/barcodes/spacing.h"

typedef struct nf_design {
    nf_design_options options;
    nf_chemistry chemistry;
    nf_rules rules;
    nf_spaced_kit kit;
    int64_t kept; /* the first barcodes, which never change */
    int min_edit;
} nf_design;

enum { NF_WIDEST_MUTATION = 3 }; /* in edits */

/* Changes up to that many neighbouring bases, or moves one a little way. */
void nf_mutate(nf_draws *draws, int length, nf_barcode *barcode);

/* By how many edits in all the barcode is too near to the first `count` of the kit, or to its own
 * reverse complement. `scratch` has room for those and a block more. */
int64_t nf_missing_edits(const nf_spaced_kit *kit, int64_t count, const nf_barcode *barcode,
                         int least, uint8_t *scratch);

/* Fills the kit with barcodes that meet the constraints. It lowers a min_edit that was not given.
 */
nf_status nf_fill_kit(nf_context *context, nf_design *design);

/* Mutates the barcodes apart, within the constraints. */
nf_status nf_spread_kit(nf_context *context, const nf_design *design);

/* Adds the result's texts. `keep` may be NULL. */
nf_status nf_spell_kit(nf_context *context, const nf_design *design, const nf_kit *keep,
                       nf_result *result);

#endif
