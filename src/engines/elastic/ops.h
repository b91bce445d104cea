/* The coarse steps behind nf_dtw, nf_distances and nf_neighbors. The CPU and the CUDA module each
 * fill this table. A step frees its scratch before it returns. */
#ifndef NF_ENGINES_ELASTIC_OPS_H
#define NF_ENGINES_ELASTIC_OPS_H

#include "engines/elastic/measure.h"

NF_BEGIN_C

/* Each of `rows` as x against each of `columns` as y. */
typedef struct nf_dtw_block {
    const nf_dtw_measure *measure;
    nf_series_set rows, columns;
    bool mirrored;   /* each pair also stands for its reverse */
    bool upper;      /* mirrored, with one set on both sides: only column > row need be measured */
    void *distances; /* (rows.count, columns.count), by position */
} nf_dtw_block;

/* The caller's matrix, by index. */
typedef struct nf_dtw_matrix {
    void *distances;
    int64_t columns;
    bool condensed;
} nf_dtw_matrix;

/* Where the pair (i, j) of a matrix lies. If condensed, i must differ from j. */
NF_INLINE int64_t nf_dtw_matrix_at(const nf_dtw_matrix *matrix, int64_t i, int64_t j) {
    if (!matrix->condensed) return i * matrix->columns + j;
    const int64_t low = nf_min(i, j), high = nf_max(i, j);
    return low * (2 * matrix->columns - low - 1) / 2 + high - low - 1;
}

/* For each index of X, its k nearest so far, ordered by distance and then by index. Free places
 * hold infinity and INT64_MAX. */
typedef struct nf_dtw_nearest {
    void *distances;
    int64_t *indices;
    int64_t k;
    bool skip_self; /* a pair of equal indices does not count */
} nf_dtw_nearest;

typedef struct nf_dtw_ops {
    /* The most pairs that a block should hold, given nf_dtw_work_per_pair. */
    int64_t (*block_pairs)(nf_context *context, const nf_dtw_measure *measure,
                           double work_per_pair);

    /* Fills block->distances, root taken. It may count progress, in pairs. */
    nf_status (*measure)(nf_context *context, const nf_dtw_block *block);

    /* Copies a measured block to its places. An upper block also writes the diagonal's zeros. */
    nf_status (*place)(nf_context *context, const nf_dtw_block *block, const nf_dtw_matrix *matrix);

    /* Offers a measured block's pairs to their lists. */
    nf_status (*merge)(nf_context *context, const nf_dtw_block *block,
                       const nf_dtw_nearest *nearest);

    /* Whether `prune` should serve in place of `measure` and `merge`. It then gets blocks of any
     * size, never mirrored and without distances, and leaves the lists as those two would. */
    bool (*prefers_pruning)(const nf_dtw_measure *measure, const nf_source *x, const nf_source *y,
                            int64_t k);
    nf_status (*prune)(nf_context *context, const nf_dtw_block *block,
                       const nf_dtw_nearest *nearest);
} nf_dtw_ops;

extern const nf_dtw_ops nf_dtw_cpu_ops;

NF_END_C

#endif
