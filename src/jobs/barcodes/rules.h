/* The constraints on a barcode's bases. */
#ifndef NF_JOBS_BARCODES_RULES_H
#define NF_JOBS_BARCODES_RULES_H

#include "jobs/barcodes/chemistry.h"

typedef enum nf_constraint {
    NF_CONSTRAINT_GC,
    NF_CONSTRAINT_RUN,
    NF_CONSTRAINT_REPEAT,
    NF_CONSTRAINT_STEM,
    NF_CONSTRAINT_MOTIF,
    NF_CONSTRAINT_EDIT,
    NF_CONSTRAINT_COUNT
} nf_constraint;

enum { NF_MOST_MOTIFS = 64, NF_LONGEST_MOTIF = 32 };

/* Bit i of matches[base] says whether letter i admits it. */
typedef struct nf_motif {
    uint32_t matches[4];
    int length;
} nf_motif;

typedef struct nf_rules {
    double least_gc, most_gc;
    int max_run, max_repeat, max_stem;
    nf_motif motifs[2 * NF_MOST_MOTIFS]; /* with their reverse complements */
    int motif_count;
} nf_rules;

nf_status nf_read_rules(nf_context *context, const char *gc, const char *avoid, int64_t max_run,
                        int64_t max_repeat, int64_t max_stem, nf_rules *rules);

/* How far the barcode is from each constraint but the last, and the sum of that: 0 if it meets
 * them.
 */
int nf_count_breaches(const nf_rules *rules, const nf_chemistry *chemistry,
                      const nf_barcode *barcode, int *breaches);

/* The same as a yes or no, which is quicker. */
bool nf_meets_rules(const nf_rules *rules, const nf_chemistry *chemistry,
                    const nf_barcode *barcode);

#endif
