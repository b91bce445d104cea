/* Delivering a measured block, to a matrix or to top-k lists. */
#include "engines/topk/cuda/long_list.cuh"

namespace nf {
namespace {

constexpr int AT_ONCE = 4;

/* What a block of threads offers to its list: a row's pairs or, if `transposed`, a column's. */
template <class T>
struct offers {
    const nf_series_set &others;
    const T *distances;
    int64_t stride, begin, end, query, skipped;

    __device__ offers(const nf_pair_block &block, bool skip_self, bool transposed)
        : others(transposed ? block.rows : block.columns) {
        const int64_t own = blockIdx.x;
        query = nf_set_slot(transposed ? &block.columns : &block.rows, own).index;
        skipped = skip_self ? query : -1;
        begin = block.upper && !transposed ? own + 1 : 0;
        end = block.upper && transposed ? own : others.count;
        stride = transposed ? block.columns.count : 1;
        distances = static_cast<const T *>(block.distances) +
                    (transposed ? own : own * block.columns.count);
    }

    /* Returns whether any of this thread's is better than `worst`. */
    __device__ bool read(int64_t first, neighbor<T> worst, neighbor<T> (&found)[AT_ONCE],
                         bool (&better)[AT_ONCE]) const {
        bool any = false;
#pragma unroll
        for (int at = 0; at < AT_ONCE; at++) {
            const int64_t other = first + at * blockDim.x + threadIdx.x;
            found[at] = other < end ? neighbor<T>{distances[other * stride],
                                                  nf_set_slot(&others, other).index}
                                    : worst;
            any |= better[at] = found[at].precedes(worst) && found[at].index != skipped;
        }
        return any;
    }
};

template <class T>
__global__ void merge_short_lists(const __grid_constant__ nf_pair_block block,
                                  nf_topk_lists nearest, bool transposed) {
    const offers<T> from(block, nearest.skip_self, transposed);
    const sorted_list<T> list(nearest, from.query);
    for (int64_t first = from.begin; first < from.end; first += AT_ONCE * blockDim.x) {
        neighbor<T> found[AT_ONCE];
        bool better[AT_ONCE];
        const bool any = from.read(first, list[list.k - 1], found, better);
        if (!__syncthreads_or(any)) continue;
        const bool has_some = __any_sync(ALL_LANES, any);
        for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) {
            if (has_some && warp == threadIdx.x / WARP)
#pragma unroll
                for (int at = 0; at < AT_ONCE; at++) list.offer(found[at], better[at]);
            __syncthreads();
        }
    }
}

template <class T>
__global__ void __launch_bounds__(MOST_LIST_THREADS)
    merge_long_lists(const __grid_constant__ nf_pair_block block, nf_topk_lists nearest,
                     bool transposed) {
    const offers<T> from(block, nearest.skip_self, transposed);
    long_list<T> list(nearest, from.query);
    for (int64_t first = from.begin; first < from.end; first += AT_ONCE * blockDim.x) {
        neighbor<T> found[AT_ONCE];
        bool better[AT_ONCE];
        if (!__syncthreads_or(from.read(first, list.worst(), found, better))) continue;
#pragma unroll
        for (int at = 0; at < AT_ONCE; at++) list.offer(found[at], better[at]);
    }
    list.merge();
}

nf_status merge_side(nf_context *context, const nf_pair_block &block, const nf_topk_lists &nearest,
                     bool transposed) {
    const int64_t lists = transposed ? block.columns.count : block.rows.count;
    const int64_t others = transposed ? block.rows.count : block.columns.count;
    const bool is_long = is_long_list(nearest.k);
    /* Few lists get more threads each, to keep enough reads in flight. */
    unsigned threads = is_long ? LEAST_LIST_THREADS : WARP;
    while (threads < (is_long ? MOST_LIST_THREADS : 512) && 8 * threads < others &&
           lists * threads < 1024 * context->gpu->multiprocessors)
        threads *= 2;
    const auto kernel = with_real(block.rows.dtype, [&](auto real) {
        return is_long ? merge_long_lists<decltype(real)> : merge_short_lists<decltype(real)>;
    });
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
