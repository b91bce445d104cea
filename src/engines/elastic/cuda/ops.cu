/* The GPU's table of DTW steps. */
#include "engines/elastic/cuda/batch.cuh"

namespace nf {
namespace {

int64_t block_pairs(nf_context *context, const nf_dtw_measure *measure, double work_per_pair) {
    /* A fraction of a second for the progress display, but enough pairs to fill the GPU. */
    const double multiprocessors = context->gpu->multiprocessors;
    const double pairs = fmax(2e10 * multiprocessors / work_per_pair, 64 * multiprocessors);
    return int64_t(fmin(pairs, 120e6 / double(nf_real_size(measure->dtype))));
}

nf_status measure(nf_context *context, const nf_dtw_block *block) {
    NF_TRY(measure_batch(context, batch_of(context, *block)));
    return context->callback ? wait(context) : NF_OK;
}

template <class T>
__global__ void place_rows(nf_dtw_block block, nf_dtw_matrix matrix) {
    const unsigned columns = unsigned(block.columns.count);
    for (unsigned at = unsigned(first_item()); at < unsigned(block.rows.count) * columns;
         at += unsigned(item_stride())) {
        const unsigned row = at / columns, column = at % columns;
        if (block.upper && column < row + matrix.condensed) continue;
        static_cast<T *>(
            matrix.distances)[nf_dtw_matrix_at(&matrix, nf_set_slot(&block.rows, row).index,
                                               nf_set_slot(&block.columns, column).index)] =
            block.upper && column == row ? 0 : static_cast<const T *>(block.distances)[at];
    }
}

constexpr int MIRROR_ROWS = 8;

/* Turns tiles in shared memory, so that both the reads and the writes run along rows. */
template <class T>
__global__ void place_mirrored(nf_dtw_block block, nf_dtw_matrix matrix) {
    __shared__ T tile[WARP][WARP + 1];
    const int64_t across = nf_ceil_div(block.columns.count, WARP);
    const int64_t first_row = blockIdx.x / across * WARP, first_column = blockIdx.x % across * WARP;
    const auto measured = [&](int64_t row, int64_t column) {
        return row < (block.upper ? column : block.rows.count) && column < block.columns.count;
    };
    for (unsigned at = threadIdx.y; at < WARP; at += MIRROR_ROWS) {
        const int64_t row = first_row + at, column = first_column + threadIdx.x;
        if (measured(row, column))
            tile[at][threadIdx.x] =
                static_cast<const T *>(block.distances)[row * block.columns.count + column];
    }
    __syncthreads();
    for (unsigned at = threadIdx.y; at < WARP; at += MIRROR_ROWS) {
        const int64_t row = first_row + threadIdx.x, column = first_column + at;
        if (measured(row, column))
            static_cast<T *>(matrix.distances)[nf_dtw_matrix_at(
                &matrix, nf_set_slot(&block.columns, column).index,
                nf_set_slot(&block.rows, row).index)] = tile[threadIdx.x][at];
    }
}

nf_status place(nf_context *context, const nf_dtw_block *block, const nf_dtw_matrix *matrix) {
    const int64_t rows = block->rows.count, columns = block->columns.count;
    return with_real(block->measure->dtype, [&](auto real) {
        using T = decltype(real);
        NF_TRY(launch_items(context, place_rows<T>, rows * columns, *block, *matrix));
        if (!block->mirrored || matrix->condensed) return NF_OK;
        const int64_t tiles = nf_ceil_div(rows, WARP) * nf_ceil_div(columns, WARP);
        return launch(context, place_mirrored<T>, unsigned(tiles), dim3(WARP, MIRROR_ROWS), *block,
                      *matrix);
    });
}

} // namespace

const nf_dtw_ops *dtw_ops() {
    static const nf_dtw_ops ops = {block_pairs, measure, place, merge, prefers_pruning, prune};
    return &ops;
}

} // namespace nf
