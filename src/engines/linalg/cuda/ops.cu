/* The GPU's table of ops, and the passes over the entries of a strided matrix: to (+)= alpha from,
 * and each column's sum, sum of squares and largest size. */
#include "engines/linalg/cuda/ops.cuh"

namespace nf::linalg {
namespace {

/* A warp takes 4 rows of 8 columns, which is whole sectors whichever way either matrix lies. */
__global__ void transfer_entries(const __grid_constant__ nf_transfer job, int64_t across,
                                 int64_t items) {
    for (int64_t item = first_item(); item < items; item += item_stride()) {
        const int64_t patch = item / WARP;
        const int64_t row = patch / across * 4 + lane_id() / 8;
        const int64_t column = patch % across * 8 + lane_id() % 8;
        if (row >= job.to.rows || column >= job.to.columns) continue;
        const double value = nf_matrix_get(&job.from, job.row_order ? job.row_order[row] : row,
                                           job.column_order ? job.column_order[column] : column);
        nf_matrix_set(&job.to, row, column, job.alpha * (job.squares ? value * value : value),
                      job.adds);
    }
}

nf_status transfer(nf_context *context, const nf_transfer *job) {
    const int64_t across = nf_ceil_div(job->to.columns, 8);
    const int64_t items = nf_ceil_div(job->to.rows, 4) * across * WARP;
    return launch_items(context, transfer_entries, items, *job, across, items);
}

/* A block takes `width` columns over one slice of the rows. Neighbouring threads follow the
 * matrix's memory order. */
template <class Real>
__global__ void __launch_bounds__(ITEM_THREADS)
    stats_of_slices(const __grid_constant__ nf_matrix matrix, int width, nf_stats *parts) {
    constexpr int AHEAD = 8;
    __shared__ nf_stats stats[ITEM_THREADS];
    const int thread = int(threadIdx.x), height = ITEM_THREADS / width;
    const bool row_major = nf_is_row_major(&matrix);
    const int across = row_major ? thread % width : thread / height;
    const int down = row_major ? thread / width : thread % height;
    const int64_t column = int64_t(blockIdx.x) * width + across;
    const int64_t stride = int64_t(gridDim.y) * height;
    nf_stats total = {};
    for (int64_t first = blockIdx.y * height + down; column < matrix.columns && first < matrix.rows;
         first += AHEAD * stride) {
        Real values[AHEAD];
#pragma unroll
        for (int at = 0; at < AHEAD; at++)
            if (const int64_t row = first + at * stride; row < matrix.rows)
                values[at] = *reinterpret_cast<const Real *>(nf_matrix_at(&matrix, row, column));
#pragma unroll
        for (int at = 0; at < AHEAD; at++)
            if (const int64_t row = first + at * stride; row < matrix.rows)
                nf_stats_merge(&total, nf_stats_of(nf_matrix_adjust(&matrix, values[at],
                                                                    matrix.by_row ? row : column)));
    }
    nf_stats *own = &stats[down * width + across];
    *own = total;
    for (int apart = height / 2; apart > 0; apart /= 2) {
        __syncthreads();
        if (down < apart) nf_stats_merge(own, own[apart * width]);
    }
    if (down == 0 && column < matrix.columns) parts[blockIdx.y * matrix.columns + column] = *own;
}

/* A warp takes a column, and leaves its statistics in the first slice. */
__global__ void merge_slices(nf_stats *parts, int64_t slices, int64_t columns) {
    for (int64_t column = first_item() / WARP; column < columns; column += item_stride() / WARP) {
        nf_stats total = {};
        for (int64_t slice = lane_id(); slice < slices; slice += WARP)
            nf_stats_merge(&total, parts[slice * columns + column]);
        total = {lanes_sum(total.sum), lanes_sum(total.squares), warp_max(total.largest)};
        if (lane_id() == 0) parts[column] = total;
    }
}

} // namespace

nf_status column_stats(nf_context *context, const nf_matrix *matrix, nf_stats *on_host) {
    constexpr int LEAST_ROWS_PER_THREAD = 32, BLOCKS_PER_PROCESSOR = 4;
    const int64_t columns = matrix->columns;
    int width = nf_is_row_major(matrix) ? WARP : ITEM_THREADS / WARP;
    while (width >= 2 * columns) width /= 2;
    const int64_t across = nf_ceil_div(columns, width);
    const int64_t slices =
        nf_max(1, nf_min(matrix->rows / (LEAST_ROWS_PER_THREAD * ITEM_THREADS / width),
                         BLOCKS_PER_PROCESSOR * context->gpu->multiprocessors / across));
    const scope held(context);
    nf_stats *parts;
    NF_TRY(allocate(context, slices * columns, "column sums", &parts));
    NF_TRY(launch(context,
                  matrix->dtype == NF_FLOAT32 ? stats_of_slices<float> : stats_of_slices<double>,
                  dim3(unsigned(across), unsigned(slices)), ITEM_THREADS, *matrix, width, parts));
    if (slices > 1)
        NF_TRY(launch_items(context, merge_slices, columns * WARP, parts, slices, columns));
    return download(context, on_host, parts, columns);
}

} // namespace nf::linalg

const nf_linalg_ops *nf::linalg_ops() {
    using namespace nf::linalg;
    static const nf_linalg_ops ops = {
        transfer,           multiply,       column_stats,
        cholesky_panel,     qr_panel,       sweep,
        find_cusolver,      cusolver_eigen, cusolver_svd,
        cusolver_is_faster, cusolver_eigen, [](int64_t, int64_t) { return false; },
        solve_stack,
    };
    return &ops;
}
