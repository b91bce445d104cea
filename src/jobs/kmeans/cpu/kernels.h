/* The SIMD kernels of k-means. Filters work on the panels and groups of nearest/cpu/gemm.h. */
#ifndef NF_JOBS_KMEANS_CPU_KERNELS_H
#define NF_JOBS_KMEANS_CPU_KERNELS_H

#include "engines/nearest/cpu/gemm.h"
#include "jobs/kmeans/ops.h"

enum {
    NF_DIRECT_GROUP = 4,       /* centres that a direct filter takes at once */
    NF_MOST_DIRECT_D = 4,      /* above this, products are faster */
    NF_MOST_TRANSPOSED_D = 15, /* up to this, `lower` takes a row a lane */
    /* Float32 products are summed over this many columns at a time. So their panel stays in the
     * first-level cache, and their error grows slowly with the width. */
    NF_GEMM_COLUMNS = 256,
    NF_RANKED_GROUP = 6, /* scores that are ranked at once, so k is padded to a multiple */
    NF_SPARE_PICKS = 2 * NF_MOST_PANEL_ROWS,
};

/* Either cluster may be NF_NO_LABEL. */
typedef struct nf_row_move {
    int32_t row, from, to;
} nf_row_move;

/* Kernels in the table's type. */
typedef struct nf_row_kernels {
    void (*scan)(const void *values, int64_t count, nf_extent *extent);

    /* Takes rows from one cluster's sums, and adds them to another's. `weights` may be NULL. */
    void (*transfer)(const nf_kmeans_job *job, const void *values, const double *weights,
                     const nf_row_move *moves, int64_t count, uint64_t *sums);

    /* Squared distances, in float64 but in any order, from `count` rows to their centres. Without
     * labels, the first serves all. */
    void (*errors)(const void *values, int64_t count, int64_t d, const double *centers,
                   const int32_t *labels, double *errors);

    /* Lowers `closest`, which has room for a tile, to the squared distances from `count` rows to
     * any of `k` points. */
    void (*lower)(const void *values, int64_t count, int64_t d, const double *points, int64_t k,
                  double *closest);

    /* Writes a cluster's mean, or its centre if it is empty. */
    nf_cluster (*average)(const nf_kmeans_job *job, const uint64_t *sums, const double *center,
                          double *mean);
} nf_row_kernels;

/* Framed centres, padded to whole groups with centres that never win. For differences they lie as
 * (k, d, direct_copies); else as (groups, d, centres of a group), and for products negated. */
typedef struct nf_center_pack {
    int64_t k, d;
    float *values;
    float *biases; /* |c|^2 / 2; infinite for padding */
    float least_norm, most_norm;
    float error; /* relative: of a direct distance, or of a product's sum */
    const nf_product_kernels *products;
    float (*int8_sizes)[2]; /* norm and residual; NULL in float32 */
} nf_center_pack;

/* For each row of a panel. */
typedef struct nf_assignments {
    int32_t nearest[NF_MOST_PANEL_ROWS];
    float gaps[NF_MOST_PANEL_ROWS]; /* any other centre is farther by more than this */
    /* For the GEMM filter. */
    float limits[NF_MOST_PANEL_ROWS]; /* the nearest centre's score is no higher */
    float errors[NF_MOST_PANEL_ROWS]; /* of that score, upwards */
    unsigned doubtful;                /* a bit a row */
} nf_assignments;

/* A centre, and the doubtful rows that it may be nearest to. */
typedef struct nf_near_tie {
    int32_t center;
    unsigned rows;
} nf_near_tie;

typedef struct nf_panel_kernels {
    int panel_rows;
    int direct_copies;

    void (*argmin_direct)(const nf_center_pack *centers, const float *panel, nf_assignments *found);

    /* `scores` has the rows' squared norms, and then a score for each padded centre, as (1 + padded
     * k, panel_rows). */
    void (*argmin_gemm)(const nf_center_pack *centers, const float *panel, const float *scores,
                        nf_assignments *found);
    /* Returns how many it lists. `others` gets each row's least distance to any other centre. */
    int64_t (*list_ties)(const nf_center_pack *centers, const float *scores,
                         const nf_assignments *found, nf_near_tie *ties, float *others);

    /* A bit for each row of a panel whose score is within the limit. */
    unsigned (*within)(const float *scores, float limit);

    /* Hamerly's update: takes from each gap the loss of its label, and lists the rows whose gap is
     * no longer positive. It may write up to NF_SPARE_PICKS more. */
    int64_t (*shrink_gaps)(const int32_t *labels, const float *losses, int64_t count, float *gaps,
                           int32_t *picks);
} nf_panel_kernels;

const nf_row_kernels *nf_row_kernels_for(nf_isa isa, nf_dtype dtype);
const nf_panel_kernels *nf_panel_kernels_for(nf_isa isa);

#endif
