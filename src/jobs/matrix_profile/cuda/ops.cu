/* The GPU's operations. A walk gives each thread a piece of one diagonal, whose products lie in
 * global memory as (channels, threads). */
#include "jobs/matrix_profile/cuda/pairs.cuh"

namespace nf::matrix_profile {
namespace {

constexpr int POLLED_ROWS = 64;

__global__ void __launch_bounds__(WALK_THREADS, WALKS_PER_MULTIPROCESSOR)
    walk_diagonals(const __grid_constant__ nf_mp_join join, nf_mp_pass pass,
                   const nf_mp_tile *tiles, int64_t count, int pieces, double *scratch,
                   const int *abandoned) {
    double *products = scratch + first_item();
    for (int64_t item = first_item(); item < count * pieces; item += item_stride()) {
        const nf_mp_tile tile = tiles[item / pieces];
        const int32_t first = tile.row + int32_t(tile.rows * (item % pieces) / pieces);
        const int32_t end = tile.row + int32_t(tile.rows * (item % pieces + 1) / pieces);
        for (int32_t row = first; row < end; row++) {
            if ((row - first) % POLLED_ROWS == 0 && is_set(abandoned)) return;
            advance(join, row, row + tile.offset, row == first, products, item_stride());
            consider(join, pass, row, row + tile.offset, products, item_stride());
        }
    }
}

__global__ void measure_leaders(const __grid_constant__ nf_mp_join join, nf_mp_rows rows,
                                const int *abandoned) {
    for (int64_t item = first_item(); item < rows.count * join.k; item += item_stride()) {
        if (is_set(abandoned)) return;
        const int32_t row = rows.first + int32_t(item % rows.count);
        const int32_t candidate =
            nf_mp_contender(&join, row, join.leaders[row * join.k + item / rows.count]);
        if (candidate >= 0) measure(join, row, candidate);
    }
}

nf_status launch_walks(nf_context *context, const nf_mp_join &join, nf_mp_pass pass,
                       const nf_mp_tile *tiles, int64_t count) {
    /* A step waits for memory, so few diagonals are cut into pieces. */
    const int64_t resident =
        WALK_THREADS * WALKS_PER_MULTIPROCESSOR * context->gpu->multiprocessors;
    const int pieces = int(nf_max(1, nf_min(16, resident / count)));
    int64_t blocks = nf_ceil_div(count * pieces, WALK_THREADS);
    double *scratch;
    NF_TRY(allocate_products(context, join.channels, &blocks, &scratch));
    return launch(context, walk_diagonals, unsigned(blocks), WALK_THREADS, join, pass, tiles, count,
                  pieces, scratch, context->gpu->abandoned);
}

nf_status run_tiles(nf_context *context, const nf_mp_join *join, nf_mp_pass pass,
                    const nf_mp_tile *tiles, int64_t count) {
    const scope held(context);
    nf_mp_tile *on_gpu;
    NF_TRY(upload(context, tiles, count, "the tiles", &on_gpu));
    const auto sweep = join->channels > 1 ? launch_channels : launch_tiles;
    NF_TRY((pass.walks ? launch_walks : sweep)(context, *join, pass, on_gpu, count));
    return pass.limits_only ? NF_OK : wait(context); /* probes count for no progress */
}

nf_status settle(nf_context *context, const nf_mp_join *join, nf_mp_rows rows) {
    NF_TRY(launch_items(context, measure_leaders, rows.count * join->k, *join, rows,
                        context->gpu->abandoned));
    return wait(context);
}

nf_mp_shape shape(nf_context *context, const nf_mp_join *join) {
    const bool has_channels = join->channels > 1;
    const int resident = context->gpu->multiprocessors *
                         (has_channels ? WALKS_PER_MULTIPROCESSOR : TILES_PER_MULTIPROCESSOR);
    return {has_channels ? WALK_THREADS : TILE_DIAGONALS,
            1,
            6 * resident,
            16,
            64,
            nf_gpu_seconds(&context->properties, nf_mp_gpu_work(1, join->channels))};
}

} // namespace

nf_status allocate_products(nf_context *context, int64_t each, int64_t *blocks, double **products) {
    *blocks = nf_min(*blocks, WALKS_PER_MULTIPROCESSOR * context->gpu->multiprocessors);
    while (*blocks > 1 &&
           !nf_memory_fits(context, NF_CUDA, 8.0 * WALK_THREADS * double(*blocks * each)))
        *blocks /= 2;
    return allocate(context, *blocks * WALK_THREADS * each, "the tiles", products);
}

} // namespace nf::matrix_profile

const nf_mp_ops *nf::matrix_profile_ops() {
    using namespace matrix_profile;
    static const nf_mp_ops ops = {shape, describe, weigh, run_tiles, settle};
    return &ops;
}
