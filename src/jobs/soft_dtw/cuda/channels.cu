/* The parts of soft-DTW that grow with the channels, tiled like matrix products: the costs
 * |x[i] - y[j]|^2, and the gradients, the sums of 2 E[i, j] (x[i] - y[j]). Both take differences
 * first, so that nothing is lost to cancellation. */
#include "jobs/soft_dtw/cuda/strip.cuh"

namespace nf {
namespace {

constexpr int SIDE = 64, EACH = 4, ACROSS = SIDE / EACH, DEPTH = 16;

/* A block has SIDE x SIDE cells, and a thread EACH x EACH. */
template <class T>
__global__ void __launch_bounds__(ACROSS *ACROSS)
    fill_costs(const __grid_constant__ soft_strip<T> strip) {
    __shared__ __align__(16) T xs[DEPTH][SIDE + EACH], ys[DEPTH][SIDE + EACH];
    const int tiles = int(nf_ceil_div(strip.rows, SIDE)), pair = int(blockIdx.x) / tiles;
    const int row = int(blockIdx.x) % tiles * SIDE, column = int(blockIdx.y) * SIDE;
    const int down = int(threadIdx.x) / ACROSS * EACH, across = int(threadIdx.x) % ACROSS * EACH;
    const T *x = strip.x + (int64_t(pair) * strip.n + strip.row) * strip.channels;
    const T *y = strip.y + (int64_t(pair) * strip.m + strip.column) * strip.channels;
    T costs[EACH][EACH] = {};
    for (int first = 0; first < strip.channels; first += DEPTH) {
        const int depth = min(DEPTH, strip.channels - first);
        for (int at = int(threadIdx.x); at < DEPTH * SIDE; at += ACROSS * ACROSS) {
            const int c = at % DEPTH, sample = at / DEPTH;
            if (c >= depth) continue;
            xs[c][sample] =
                x[int64_t(min(row + sample, strip.rows - 1)) * strip.channels + first + c];
            ys[c][sample] =
                y[int64_t(min(column + sample, strip.columns - 1)) * strip.channels + first + c];
        }
        __syncthreads();
#pragma unroll 4
        for (int c = 0; c < depth; c++)
#pragma unroll
            for (int at = 0; at < EACH * EACH; at++) {
                const T gap = xs[c][down + at / EACH] - ys[c][across + at % EACH];
                costs[at / EACH][at % EACH] = fma(gap, gap, costs[at / EACH][at % EACH]);
            }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        if (row + down + i >= strip.rows) break;
        T *to = static_cast<T *>(
            __builtin_assume_aligned(strip.cells_of(pair, row + down + i) + column + across, 16));
#pragma unroll
        for (int j = 0; j < EACH; j++) to[j] = costs[i][j];
    }
}

constexpr int RUN = 16, RUNS = 4; /* a warp has a run of channels, and a lane one sample */

/* A block has WARP samples of one series, and meets the other's WARP at a time. Far from the path,
 * whole tiles of E are 0. */
template <class T, bool OF_X>
__global__ void __launch_bounds__(WARP *RUNS)
    gather_gradient(const __grid_constant__ soft_strip<T> strip) {
    __shared__ T flows[WARP][WARP + 1];
    __shared__ __align__(16) T others[WARP][RUN * RUNS];
    const int owned = OF_X ? strip.rows : strip.columns, met = OF_X ? strip.columns : strip.rows;
    const int tiles = int(nf_ceil_div(owned, WARP)), pair = int(blockIdx.x) / tiles;
    const int first_own = int(blockIdx.x) % tiles * WARP, lane = lane_id();
    const int warp = int(threadIdx.x) / WARP, channels = strip.channels;
    const int first_channel = int(blockIdx.y) * RUN * RUNS, channel = first_channel + warp * RUN;
    const int64_t in_x = (int64_t(pair) * strip.n + strip.row) * channels;
    const int64_t in_y = (int64_t(pair) * strip.m + strip.column) * channels;
    const int64_t place =
        (OF_X ? in_x : in_y) + int64_t(min(first_own + lane, owned - 1)) * channels + channel;
    const T *other = OF_X ? strip.y + in_y : strip.x + in_x;
    T own[RUN], sums[RUN] = {};
#pragma unroll
    for (int c = 0; c < RUN; c++)
        own[c] = channel + c < channels ? (OF_X ? strip.x : strip.y)[place + c] : 0;

    for (int first = 0; first < met; first += WARP) {
        bool has_flow = false;
#pragma unroll
        for (int line = warp; line < WARP; line += RUNS) {
            const int row = (OF_X ? first_own : first) + line;
            const int column = (OF_X ? first : first_own) + lane;
            const T flow =
                row < strip.rows && column < strip.columns ? strip.cells_of(pair, row)[column] : 0;
            (OF_X ? flows[lane][line] : flows[line][lane]) = flow;
            has_flow |= flow != 0;
        }
        if (!__syncthreads_or(has_flow)) continue;
        for (int at = int(threadIdx.x); at < WARP * RUN * RUNS; at += WARP * RUNS) {
            const int sample = at / (RUN * RUNS), c = at % (RUN * RUNS);
            others[sample][c] = first + sample < met && first_channel + c < channels
                                    ? other[int64_t(first + sample) * channels + first_channel + c]
                                    : 0;
        }
        __syncthreads();
#pragma unroll 4
        for (int sample = 0; sample < (channel < channels ? WARP : 0); sample++) {
            const T flow = flows[sample][lane];
#pragma unroll
            for (int c = 0; c < RUN; c++)
                sums[c] = fma(flow, own[c] - others[sample][warp * RUN + c], sums[c]);
        }
        __syncthreads();
    }
#pragma unroll
    for (int c = 0; c < RUN; c++)
        if (first_own + lane < owned && channel + c < channels)
            (OF_X ? strip.x_gradient : strip.y_gradient)[place + c] += 2 * sums[c];
}

} // namespace

template <class T>
nf_status find_costs(nf_context *context, const soft_strip<T> &strip) {
    const dim3 blocks(unsigned(strip.pairs * nf_ceil_div(strip.rows, SIDE)),
                      unsigned(nf_ceil_div(strip.columns, SIDE)));
    return launch(context, fill_costs<T>, blocks, ACROSS * ACROSS, strip);
}

template <class T>
nf_status add_gradients(nf_context *context, const soft_strip<T> &strip) {
    const auto blocks = [&](int samples) {
        return dim3(unsigned(strip.pairs * nf_ceil_div(samples, WARP)),
                    unsigned(nf_ceil_div(strip.channels, RUN * RUNS)));
    };
    if (strip.x_gradient)
        NF_TRY(launch(context, gather_gradient<T, true>, blocks(strip.rows), WARP * RUNS, strip));
    if (!strip.y_gradient) return NF_OK;
    return launch(context, gather_gradient<T, false>, blocks(strip.columns), WARP * RUNS, strip);
}

template nf_status find_costs(nf_context *, const soft_strip<float> &);
template nf_status find_costs(nf_context *, const soft_strip<double> &);
template nf_status add_gradients(nf_context *, const soft_strip<float> &);
template nf_status add_gradients(nf_context *, const soft_strip<double> &);

} // namespace nf
