/* The panel factorisations of pivoted Cholesky and of Householder QR in compact WY form, on up to
 * NF_PANEL contiguous float64 rows. ../ops.h has their formulas. */
#include "engines/linalg/cuda/ops.cuh"

namespace nf::linalg {
namespace {

constexpr int THREADS = NF_PANEL * WARP;

using key = unsigned long long;

/* Successive calls must use different `bests`. */
__device__ key block_max(key value, key *bests) {
    value = warp_max(value);
    if (lane_id() == 0) bests[threadIdx.x / WARP] = value;
    __syncthreads();
    return warp_max(lane_id() < int(blockDim.x / WARP) ? bests[lane_id()] : 0);
}

/* Each pivot needs the whole row before it, so one block does the panel. */
__global__ void __launch_bounds__(THREADS)
    factor_rows(const __grid_constant__ nf_cholesky_panel panel) {
    __shared__ key bests[2][WARP];
    const int n = int(panel.rest.rows);
    key best = 0;
    for (int at = int(threadIdx.x); at < n; at += int(blockDim.x))
        best = max(best, key(nf_pivot_key(panel.left[at], panel.least[at], at)));
    for (int step = 0; step < panel.rows.rows; step++) {
        const int pivot = int(nf_pivot_column(block_max(best, bests[step % 2])));
        double *row = nf_matrix_row(&panel.rows, step);
        if (threadIdx.x == 0) panel.pivots[step] = pivot;
        best = 0;
        for (int at = int(threadIdx.x); at < n; at += int(blockDim.x)) {
            double left = panel.left[at], least = panel.least[at];
            if (pivot < 0 || least == INFINITY) {
                row[at] = 0;
                continue;
            }
            const double root = sqrt(panel.left[pivot]);
            double sum = 0;
            const double value = nf_matrix_row(&panel.rest, pivot)[at];
#pragma unroll 8
            for (int earlier = 0; earlier < step; earlier++) {
                const double *above = nf_matrix_row(&panel.rows, earlier);
                sum = fma(above[pivot], above[at], sum);
            }
            const double entry = at == pivot ? root : (value - sum) / root;
            row[at] = entry;
            if (at == pivot)
                panel.least[at] = least = INFINITY;
            else
                panel.left[at] = left = fma(-entry, entry, left);
            best = max(best, key(nf_pivot_key(left, least, at)));
        }
    }
}

constexpr int MOST_BLOCKS = 256, RUNS = 8, STRETCH = RUNS * WARP;

/* What one pass over a QR panel leaves for the next. */
struct measures {
    double dots[NF_PANEL][MOST_BLOCKS]; /* each row's tail times that of the row in turn */
    double heads[NF_PANEL];
};

/* Applies the reflection before `step`, and measures for that one. A warp takes a row. */
__global__ void __launch_bounds__(THREADS)
    reflect_rows(const __grid_constant__ nf_qr_panel panel, measures *both, int step) {
    __shared__ double heads[NF_PANEL], dots[NF_PANEL], overlaps[NF_PANEL];
    __shared__ double v[STRETCH], tail[STRETCH];
    const int row = int(threadIdx.x) / WARP, done = step - 1;
    measures &now = both[step % 2];
    nf_reflection reflection = {};
    double overlap = 0;
    if (step > 0) {
        const measures &before = both[done % 2];
        double dot = 0;
        for (unsigned at = lane_id(); at < gridDim.x; at += WARP) dot += before.dots[row][at];
        const double head = before.heads[row];
        dot = lanes_sum(dot);
        if (lane_id() == 0) heads[row] = head, dots[row] = dot;
        __syncthreads();
        reflection = nf_reflection_for(heads[done], dots[done]);
        overlap = head + reflection.scale * dot;
        if (lane_id() == 0) overlaps[row] = overlap;
    }

    double *entries = nf_matrix_row(&panel.rows, row), dot = 0;
    const int64_t length = panel.rows.columns;
    for (int64_t first = int64_t(blockIdx.x) * STRETCH; first < length;
         first += int64_t(gridDim.x) * STRETCH) {
        double values[RUNS];
#pragma unroll
        for (int run = 0; run < RUNS; run++) {
            const int64_t column = first + run * WARP + lane_id();
            values[run] = column < length ? entries[column] : 0;
        }
#pragma unroll
        for (int run = 0; run < RUNS && row == done; run++) {
            const int at = run * WARP + lane_id();
            v[at] = values[run] = first + at == done ? 1 : values[run] * reflection.scale;
        }
        __syncthreads();
#pragma unroll
        for (int run = 0; run < RUNS; run++) {
            const int at = run * WARP + lane_id();
            if (step > 0 && row > done)
                values[run] =
                    first + at == done ? 0 : fma(-reflection.tau * overlap, v[at], values[run]);
            if (step > 0 && row >= done && first + at < length) entries[first + at] = values[run];
            if (row == step) tail[at] = first + at > step ? values[run] : 0;
            if (first + at == step) now.heads[row] = values[run];
        }
        __syncthreads();
#pragma unroll
        for (int run = 0; run < RUNS && step < panel.rows.rows; run++)
            dot = fma(values[run], tail[run * WARP + lane_id()], dot);
    }
    dot = lanes_sum(dot);
    if (lane_id() == 0) now.dots[row][blockIdx.x] = dot;
    if (step > 0 && blockIdx.x == 0 && threadIdx.x < panel.rows.rows)
        nf_record_reflection(&panel, reflection, done, int(threadIdx.x), heads, overlaps);
}

} // namespace

nf_status cholesky_panel(nf_context *context, const nf_cholesky_panel *panel) {
    const int64_t threads = nf_min(THREADS, nf_round_up(panel->rest.rows, WARP));
    return launch(context, factor_rows, 1, unsigned(threads), *panel);
}

nf_status qr_panel(nf_context *context, const nf_qr_panel *panel) {
    const int64_t rows = panel->rows.rows, columns = panel->rows.columns;
    const int64_t blocks =
        nf_min(nf_ceil_div(columns, STRETCH), nf_min(MOST_BLOCKS, context->gpu->multiprocessors));
    const scope held(context);
    measures *both;
    NF_TRY(allocate(context, 2, "QR", &both));
    for (int step = 0; step <= rows; step++)
        NF_TRY(launch(context, reflect_rows, unsigned(blocks), unsigned(rows * WARP), *panel, both,
                      step));
    return wait_if_long(context, double(rows * rows) * double(columns));
}

} // namespace nf::linalg
