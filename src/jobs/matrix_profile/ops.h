/* The device operations of the matrix profile. The CPU and the CUDA module each fill this table. */
#ifndef NF_JOBS_MATRIX_PROFILE_OPS_H
#define NF_JOBS_MATRIX_PROFILE_OPS_H

#include "core/context.h"
#include "jobs/matrix_profile/terms.h"

NF_BEGIN_C

/* The pairs (i, i + offset + d), for `rows` rows i from `row` on and d below `diagonals`, as far
 * as those columns exist. */
typedef struct nf_mp_tile {
    int32_t row, rows, offset, diagonals;
} nf_mp_tile;

enum { NF_MP_PADDING = 64 }; /* samples that kernels may read past a channel's end */

typedef struct nf_mp_rows {
    int32_t first, count;
} nf_mp_rows;

/* The tile's rows in which one of its diagonals has a column. */
NF_INLINE nf_mp_rows nf_mp_rows_within(nf_mp_tile tile, int64_t columns) {
    const int64_t first = nf_max(tile.row, 1 - (int64_t)tile.offset - tile.diagonals);
    const int64_t end = nf_min((int64_t)tile.row + tile.rows, columns - tile.offset);
    const nf_mp_rows rows = {(int32_t)first, (int32_t)nf_max(0, end - first)};
    return rows;
}

typedef struct nf_mp_shape {
    int32_t diagonals;   /* a tile should have a multiple of this */
    int32_t most_bands;  /* and up to so many times this */
    int32_t busy_tiles;  /* how many keep the device busy */
    int32_t probe_share; /* one diagonal in so many is worth probing, */
    int32_t most_probes; /* up to this number */
    double pair_seconds; /* the time for one channel of a pair, roughly */
} nf_mp_shape;

static inline nf_gpu_work nf_mp_gpu_work(double pairs, int64_t channels) {
    const nf_gpu_work work = {0, pairs / (channels > 1 ? 4e11 : 2.5e12),
                              pairs * (channels > 1 ? 6 : 3), 0, 0};
    return work;
}

/* The join lies on the device that computes, and the tiles on the host. */
typedef struct nf_mp_ops {
    nf_mp_shape (*shape)(nf_context *context, const nf_mp_join *join);

    /* Writes each window's form, its a, and in its terms the mean, and a^2 as the weight. */
    nf_status (*describe)(nf_context *context, const nf_mp_join *join, const nf_mp_draft *draft);

    /* nf_mp_weigh for each window. */
    nf_status (*weigh)(nf_context *context, const nf_mp_join *join, const nf_mp_draft *draft);

    /* Considers the tiles' pairs that pass the test, and measures the near ties. */
    nf_status (*sweep)(nf_context *context, const nf_mp_join *join, nf_mp_pass pass,
                       const nf_mp_tile *tiles, int64_t count);

    /* Measures the leaders of some rows. */
    nf_status (*settle)(nf_context *context, const nf_mp_join *join, nf_mp_rows rows);
} nf_mp_ops;

extern const nf_mp_ops nf_mp_cpu_ops;

NF_END_C

#endif
