/* What the matrix profile's kernels share. Each thread measures its own pairs. */
#ifndef NF_JOBS_MATRIX_PROFILE_CUDA_PAIRS_CUH
#define NF_JOBS_MATRIX_PROFILE_CUDA_PAIRS_CUH

#define NF_FOLD_IN_ONE_THREAD
#include "cuda/gpu.cuh"
#include "jobs/matrix_profile/ops.h"

namespace nf::matrix_profile {

/* Measures and records a pair. */
static __device__ __noinline__ void measure(const nf_mp_join &join, int32_t query,
                                            int32_t candidate) {
    nf_channel_mean mean = {0, 0};
    for (int64_t channel = 0; channel < join.channels; channel++) {
        const double own = nf_distance_of_formed(
            nf_mp_formed(&join, &join.rows, channel, query),
            nf_mp_formed(&join, &join.columns, channel, candidate), join.length, join.normalize);
        nf_add_channel(&mean, own, join.channels);
    }
    /* Among near ties a warp's pairs share their row, and would take its lock one by one. */
    const double distance = nf_mean_of_channels(mean, join.channels);
    if (distance * distance > nf_mp_greatest_sum(&join, nf_mp_limit(&join, query))) return;
    if (!nf_mp_is_outranked(&join, query, candidate))
        nf_mp_record(&join, query, candidate, distance);
}

/* Moves a diagonal's products on to a pair, or with `starts` begins them there. */
__device__ inline void advance(const nf_mp_join &join, int32_t row, int32_t column, bool starts,
                               double *products, int64_t stride) {
    if (!starts && !nf_mp_restarts(&join, row, column))
        return nf_mp_step_channels(&join, row, column, products, stride);
    for (int64_t channel = 0; channel < join.channels; channel++)
        products[channel * stride] = nf_mp_direct_product(&join, channel, row, column, 0, 1);
}

__device__ inline void consider(const nf_mp_join &join, nf_mp_pass pass, int32_t row,
                                int32_t column, const double *products, int64_t stride) {
    const nf_mp_near_ties ties = nf_mp_consider(&join, pass, row, column, products, stride);
    if (ties.of_row >= 0) measure(join, row, ties.of_row);
    if (ties.of_column >= 0) measure(join, column, ties.of_column);
}

/* terms.cu: as in nf_mp_ops. */
nf_status describe(nf_context *context, const nf_mp_join *join, const nf_mp_draft *draft);
nf_status weigh(nf_context *context, const nf_mp_join *join, const nf_mp_draft *draft);

/* ops.cu: for kernels with a diagonal in each thread, `each` products a thread. It lowers `*blocks`
 * to those that run at once, and that have room. */
constexpr int WALK_THREADS = 128, WALKS_PER_MULTIPROCESSOR = 5;
nf_status allocate_products(nf_context *context, int64_t each, int64_t *blocks, double **products);

/* channels.cu: tiles of several channels, on the GPU, with up to WALK_THREADS diagonals each. */
nf_status launch_channels(nf_context *context, const nf_mp_join &join, nf_mp_pass pass,
                          const nf_mp_tile *tiles, int64_t count);

/* sweep.cu: tiles of one channel, on the GPU, with up to TILE_DIAGONALS each. */
constexpr int TILE_THREADS = 128, DIAGONALS_PER_THREAD = 9;
constexpr int TILE_DIAGONALS = TILE_THREADS * DIAGONALS_PER_THREAD, TILES_PER_MULTIPROCESSOR = 3;
nf_status launch_tiles(nf_context *context, const nf_mp_join &join, nf_mp_pass pass,
                       const nf_mp_tile *tiles, int64_t count);

} // namespace nf::matrix_profile

#endif
