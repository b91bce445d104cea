/* The GPU's table of operations, and the single passes around Floyd-Warshall. They survey the
 * weights, load the row-major matrix D, and compare or combine it with its transpose. An undirected
 * graph takes min(D, D^T). */
#include "jobs/paths/cuda/ops.cuh"

namespace nf::paths {
namespace {

constexpr int THREADS = 256;

/* For kernels whose blocks take rows in turn. */
unsigned row_blocks(const nf_context *context, int64_t n) {
    return unsigned(nf_min(n, 8 * context->gpu->multiprocessors));
}

__global__ void __launch_bounds__(THREADS) survey_rows(nf_paths_graph graph, nf_survey *of_block) {
    __shared__ nf_survey of_thread[THREADS];
    nf_survey own = nf_empty_survey();
    for (int64_t row = blockIdx.x; row < graph.n; row += gridDim.x)
        for (int64_t to = threadIdx.x; to < graph.n; to += THREADS)
            nf_survey_add(&own, &graph, row, to, nf_entry(&graph, row, to));
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < 2 * half) of_thread[threadIdx.x] = own;
        __syncthreads();
        if (threadIdx.x < half) nf_survey_merge(&own, &of_thread[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) of_block[blockIdx.x] = own;
}

nf_status survey(nf_context *context, const nf_paths_graph *graph, nf_survey *whole) {
    const scope scratch(context);
    const char *what = "checking the graph";
    const unsigned blocks = row_blocks(context, graph->n);
    nf_survey *on_gpu, *parts;
    NF_TRY(allocate(context, blocks, what, &on_gpu));
    NF_TRY(nf_alloc(context, NF_CPU, blocks, sizeof *parts, what, &parts));
    NF_TRY(launch(context, survey_rows, blocks, THREADS, *graph, on_gpu));
    NF_TRY(download(context, parts, on_gpu, blocks));
    *whole = nf_empty_survey();
    for (unsigned block = 0; block < blocks; block++) nf_survey_merge(whole, &parts[block]);
    return NF_OK;
}

/* The graph's weights may be the cells themselves. */
template <class Real>
__global__ void load_dense(nf_paths_graph graph, Real *cells) {
    for (int64_t row = blockIdx.x; row < graph.n; row += gridDim.x)
        for (int64_t to = threadIdx.x; to < graph.n; to += THREADS)
            cells[row * graph.n + to] =
                row == to ? 0 : Real(nf_weight_of(&graph, nf_entry(&graph, row, to)));
}

/* Reals order as signed integers if not negative, and otherwise in reverse of unsigned ones. */
template <class Signed, class Unsigned>
__device__ void lower_bits(void *cell, Signed bits) {
    if (bits >= 0)
        atomicMin(static_cast<Signed *>(cell), bits);
    else
        atomicMax(static_cast<Unsigned *>(cell), Unsigned(bits));
}

__device__ void lower_atomically(float *cell, float value) {
    lower_bits<int, unsigned>(cell, __float_as_int(value));
}

__device__ void lower_atomically(double *cell, double value) {
    lower_bits<long long, unsigned long long>(cell, __double_as_longlong(value));
}

template <class Real>
__global__ void load_sparse(nf_paths_graph graph, Real *cells) {
    for (int64_t row = blockIdx.x; row < graph.n; row += gridDim.x) {
        Real *line = cells + row * graph.n;
        for (int64_t to = threadIdx.x; to < graph.n; to += THREADS)
            line[to] = row == to ? 0 : INFINITY;
        __syncthreads();
        const int64_t end = nf_row_end(&graph, row);
        for (int64_t at = nf_row_start(&graph, row) + threadIdx.x; at < end; at += THREADS)
            lower_atomically(line + nf_entry_target(&graph, at),
                             Real(nf_weight_of(&graph, nf_entry(&graph, row, at))));
    }
}

enum class pairing { compare, take_lesser, mirror };

/* Pairs D[i, j] with D[j, i], in squares that pass through shared memory. */
template <class Real>
__global__ void pair_up(Real *cells, int64_t n, pairing how, volatile int *asymmetric) {
    __shared__ Real upper[WARP][WARP + 1], image[WARP][WARP + 1];
    const int64_t top = int64_t(blockIdx.y) * WARP;
    const int c = threadIdx.x;
    for (int64_t left = top + blockIdx.x * WARP; left < n; left += gridDim.x * WARP) {
        if (__syncthreads_or(how == pairing::compare && *asymmetric)) return;
        for (int r = threadIdx.y; r < WARP; r += blockDim.y) {
            if (top + r < n && left + c < n) upper[r][c] = cells[(top + r) * n + left + c];
            if (left + r < n && top + c < n) image[r][c] = cells[(left + r) * n + top + c];
        }
        __syncthreads();
        for (int r = threadIdx.y; r < WARP; r += blockDim.y) {
            if (how == pairing::take_lesser && top + r < n && left + c < n)
                cells[(top + r) * n + left + c] = min(upper[r][c], image[c][r]);
            if (left + r >= n || top + c >= left + r) continue;
            if (how == pairing::compare) {
                if (upper[c][r] != image[r][c]) *asymmetric = 1;
            } else {
                cells[(left + r) * n + top + c] =
                    how == pairing::mirror ? upper[c][r] : min(upper[c][r], image[r][c]);
            }
        }
    }
}

nf_status pair_cells(nf_context *context, const nf_paths_matrix *matrix, pairing how,
                     int *asymmetric) {
    constexpr unsigned MOST_BLOCKS_PER_BAND = 16;
    const unsigned bands = pieces(matrix->n, WARP);
    return with_real(matrix->dtype, [&](auto real) {
        using Real = decltype(real);
        return launch(context, pair_up<Real>, dim3(min(bands, MOST_BLOCKS_PER_BAND), bands),
                      dim3(WARP, THREADS / WARP), static_cast<Real *>(matrix->cells), matrix->n,
                      how, asymmetric);
    });
}

/* A matrix that is laid out as the cells are goes straight there, and takes no other memory. */
nf_status move_to_gpu(nf_context *context, nf_paths_graph *graph, void *cells) {
    nf_array *weights = &graph->weights;
    const int64_t size = int64_t(nf_real_size(graph->dtype)), n = graph->n;
    const int64_t *strides = weights->strides;
    if (graph->sparse || weights->device == NF_CUDA || weights->dtype != graph->dtype ||
        strides[0] != n * size || strides[1] != size)
        return nf_graph_move(context, NF_CUDA, graph);
    NF_TRY(copy(context, NF_CUDA, cells, NF_CPU, weights->data, n * n * size));
    weights->data = cells;
    return NF_OK;
}

__global__ void pick_cells(nf_picking picking) {
    for (int64_t row = blockIdx.x; row < picking.rows; row += gridDim.x)
        for (int64_t column = threadIdx.x; column < picking.columns; column += THREADS)
            nf_pick_cell(&picking, row, column);
}

nf_status pick(nf_context *context, const nf_picking *picking) {
    return launch(context, pick_cells, row_blocks(context, picking->rows), THREADS, *picking);
}

} // namespace

nf_status load(nf_context *context, const nf_paths_graph *given, nf_paths_matrix *matrix) {
    const scope scratch(context);
    nf_paths_graph graph = *given;
    NF_TRY(move_to_gpu(context, &graph, matrix->cells));
    NF_TRY(with_real(matrix->dtype, [&](auto real) {
        using Real = decltype(real);
        return launch(context, graph.sparse ? load_sparse<Real> : load_dense<Real>,
                      row_blocks(context, graph.n), THREADS, graph,
                      static_cast<Real *>(matrix->cells));
    }));
    matrix->symmetric = true;
    if (!graph.directed) return pair_cells(context, matrix, pairing::take_lesser, nullptr);
    int *on_gpu, asymmetric;
    NF_TRY(allocate_zeros(context, 1, "checking the graph", &on_gpu));
    NF_TRY(pair_cells(context, matrix, pairing::compare, on_gpu));
    NF_TRY(download(context, &asymmetric, on_gpu, 1));
    matrix->symmetric = !asymmetric;
    return NF_OK;
}

nf_status mirror(nf_context *context, const nf_paths_matrix *matrix) {
    return pair_cells(context, matrix, pairing::mirror, nullptr);
}

} // namespace nf::paths

const nf_paths_ops *nf::paths_ops() {
    static const nf_paths_ops ops = {paths::survey, paths::load, paths::close, paths::trace,
                                     paths::pick};
    return &ops;
}
