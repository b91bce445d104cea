/* Delivering a measured block, to a matrix or to top-k lists. */
#include "engines/topk/cuda/list.cuh"

namespace nf {
namespace {

/* One list a block of threads: that of a row or, if `transposed`, of a column. */
template <class T>
__global__ void merge_lists(nf_pair_block block, nf_topk_lists nearest, bool transposed) {
    constexpr int AT_ONCE = 4;
    const nf_series_set &queries = transposed ? block.columns : block.rows;
    const nf_series_set &others = transposed ? block.rows : block.columns;
    const int64_t own = blockIdx.x, query = nf_set_slot(&queries, own).index;
    const int64_t begin = block.upper && !transposed ? own + 1 : 0;
    const int64_t end = block.upper && transposed ? own : others.count;
    const T *distances =
        static_cast<const T *>(block.distances) + (transposed ? own : own * block.columns.count);
    const int64_t stride = transposed ? block.columns.count : 1;
    const sorted_list<T> list(nearest, query);

    for (int64_t first = begin; first < end; first += AT_ONCE * blockDim.x) {
        const neighbor<T> worst = list[list.k - 1];
        neighbor<T> found[AT_ONCE];
        bool better[AT_ONCE], any = false;
#pragma unroll
        for (int at = 0; at < AT_ONCE; at++) {
            const int64_t other = first + at * blockDim.x + threadIdx.x;
            found[at] = other < end ? neighbor<T>{distances[other * stride],
                                                  nf_set_slot(&others, other).index}
                                    : worst;
            better[at] =
                found[at].precedes(worst) && !(nearest.skip_self && found[at].index == query);
            any |= better[at];
        }
        if (!__syncthreads_or(any)) continue;
        const bool offers = __any_sync(ALL_LANES, any);
        for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) {
            if (offers && warp == threadIdx.x / WARP)
#pragma unroll
                for (int at = 0; at < AT_ONCE; at++) list.offer(found[at], better[at]);
            __syncthreads();
        }
    }
}

nf_status merge_side(nf_context *context, const nf_pair_block &block, const nf_topk_lists &nearest,
                     bool transposed) {
    const int64_t lists = transposed ? block.columns.count : block.rows.count;
    const int64_t offers = transposed ? block.rows.count : block.columns.count;
    /* Few lists get more threads each, to keep enough reads in flight. */
    unsigned threads = WARP;
    while (threads < 512 && 8 * threads < offers &&
           lists * threads < 1024 * context->gpu->multiprocessors)
        threads *= 2;
    const auto kernel =
        with_real(block.rows.dtype, [](auto real) { return merge_lists<decltype(real)>; });
    return launch(context, kernel, unsigned(lists), threads, block, nearest, transposed);
}

nf_status merge(nf_context *context, const nf_pair_block *block, const nf_topk_lists *nearest) {
    NF_TRY(merge_side(context, *block, *nearest, false));
    return block->mirrored ? merge_side(context, *block, *nearest, true) : NF_OK;
}

template <class T>
__global__ void place_rows(nf_pair_block block, nf_pair_matrix matrix) {
    const unsigned columns = unsigned(block.columns.count);
    for (unsigned at = unsigned(first_item()); at < unsigned(block.rows.count) * columns;
         at += unsigned(item_stride())) {
        const unsigned row = at / columns, column = at % columns;
        if (block.upper && column < row + matrix.condensed) continue;
        static_cast<T *>(
            matrix.distances)[nf_pair_matrix_at(&matrix, nf_set_slot(&block.rows, row).index,
                                                nf_set_slot(&block.columns, column).index)] =
            block.upper && column == row ? 0 : static_cast<const T *>(block.distances)[at];
    }
}

constexpr int MIRROR_ROWS = 8;

/* Places a block and its mirror image. It turns tiles in shared memory, so that both the reads and
 * the writes run along rows. */
template <class T>
__global__ void place_mirrored(nf_pair_block block, nf_pair_matrix matrix) {
    __shared__ T tile[WARP][WARP + 1];
    const int64_t across = nf_ceil_div(block.columns.count, WARP);
    const int64_t first_row = blockIdx.x / across * WARP, first_column = blockIdx.x % across * WARP;
    const auto measured = [&](int64_t row, int64_t column) {
        return row < (block.upper ? column : block.rows.count) && column < block.columns.count;
    };
    for (unsigned at = threadIdx.y; at < WARP; at += MIRROR_ROWS) {
        const int64_t row = first_row + at, column = first_column + threadIdx.x;
        const bool on_diagonal = block.upper && row == column && row < block.rows.count;
        if (!measured(row, column) && !on_diagonal) continue;
        static_cast<T *>(
            matrix.distances)[nf_pair_matrix_at(&matrix, nf_set_slot(&block.rows, row).index,
                                                nf_set_slot(&block.columns, column).index)] =
            tile[at][threadIdx.x] =
                on_diagonal
                    ? 0
                    : static_cast<const T *>(block.distances)[row * block.columns.count + column];
    }
    __syncthreads();
    for (unsigned at = threadIdx.y; at < WARP; at += MIRROR_ROWS) {
        const int64_t row = first_row + threadIdx.x, column = first_column + at;
        if (measured(row, column))
            static_cast<T *>(matrix.distances)[nf_pair_matrix_at(
                &matrix, nf_set_slot(&block.columns, column).index,
                nf_set_slot(&block.rows, row).index)] = tile[threadIdx.x][at];
    }
}

nf_status place(nf_context *context, const nf_pair_block *block, const nf_pair_matrix *matrix) {
    const int64_t rows = block->rows.count, columns = block->columns.count;
    return with_real(block->rows.dtype, [&](auto real) {
        using T = decltype(real);
        if (!block->mirrored || matrix->condensed)
            return launch_items(context, place_rows<T>, rows * columns, *block, *matrix);
        const int64_t tiles = nf_ceil_div(rows, WARP) * nf_ceil_div(columns, WARP);
        return launch(context, place_mirrored<T>, unsigned(tiles), dim3(WARP, MIRROR_ROWS), *block,
                      *matrix);
    });
}

} // namespace

const nf_topk_ops *topk_ops() {
    static const nf_topk_ops ops = {place, merge};
    return &ops;
}

} // namespace nf
