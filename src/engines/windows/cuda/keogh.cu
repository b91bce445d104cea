/* LB_Keogh both ways, for the windows that LB_PAA has left. A block takes a tile of consecutive
 * windows, which share one envelope of the series, and a thread takes one of those still open.
 *
 * A path meets every sample of the query, and of the window, in order. So neither sum is above the
 * DTW's, rounding included. Normalising keeps the order of samples, so it also maps the envelope.
 */
#define NF_FOLD_IN_ONE_THREAD
#include "engines/windows/cuda/ops.cuh"

namespace nf::search {
namespace {

constexpr int TILE = 256, SEGMENT = 256, SAMPLES_PER_CHECK = 16;

struct screening : nf_screening {
    int tiles_per_page;
    const int *abandoned;
};

__device__ double add_outside(double sum, double value, double low, double high) {
    return nf_add_square(sum, value < low ? value - low : value > high ? value - high : 0);
}

/* Adds the terms from `first` to `end`, or stops once the sum is above `enough`. */
template <class Add>
__device__ double add_until(double sum, int first, int end, double enough, Add add) {
    for (; first + SAMPLES_PER_CHECK <= end && sum <= enough; first += SAMPLES_PER_CHECK) {
#pragma unroll
        for (int at = 0; at < SAMPLES_PER_CHECK; at++) sum = add(sum, first + at);
    }
    for (; first < end && sum <= enough; first++) sum = add(sum, first);
    return sum;
}

/* For `count` samples from `first` on. Samples outside a window only widen its envelope. */
__device__ void envelop(const screening &job, int64_t first, int count, double2 *envelope) {
    const int64_t radius = job.pattern.radius;
    const int64_t samples = job.pages.windows + job.pattern.probe.length - 1;
    for (int at = int(threadIdx.x); at < count; at += TILE) {
        double2 both = {INFINITY, -INFINITY};
        const int64_t end = nf_min(samples, first + at + radius + 1);
#pragma unroll 4
        for (int64_t from = nf_max(0, first + at - radius); from < end; from++) {
            const double sample = job.samples[from];
            if (sample < both.x) both.x = sample;
            if (sample > both.y) both.y = sample;
        }
        envelope[at] = both;
    }
}

__global__ void __launch_bounds__(TILE) screen_tiles(const __grid_constant__ screening job) {
    __shared__ double2 envelope[TILE + SEGMENT];
    __shared__ int open[TILE], open_count;
    const int skipped = int(blockIdx.x) % job.tiles_per_page * TILE;
    const int32_t first = job.named[blockIdx.x / job.tiles_per_page] * job.pages.size + skipped;
    const int in_tile = min(job.pages.size - skipped, job.pages.windows - first);
    const int own = int(threadIdx.x);
    if (own == 0) open_count = 0;
    const bool is_open =
        own < in_tile && nf_cutoff_keeps(job.cutoff, first + own, job.bounds[first + own]);
    if (!__syncthreads_or(is_open) || is_abandoned(job.abandoned)) return;
    const int place = append_place(&open_count, is_open);
    if (is_open) open[place] = own;
    __syncthreads();

    const nf_probe &probe = job.pattern.probe;
    const int length = int(probe.length), taken = own < open_count ? open[own] : 0;
    const double *window = job.samples + first + taken;
    nf_window_form form = {};
    double settled;
    if (own < open_count) form = nf_form_of_window(window, length, probe.normalize, probe.scale);
    const bool tries = own < open_count && !nf_settled_by_convention(&probe, form, &settled);
    const double enough = nf_keogh_enough(&probe, job.limit);
    double sum = 0;
    for (int from = 0; from < length && __syncthreads_or(tries && sum <= enough); from += SEGMENT) {
        const int count = min(SEGMENT, length - from);
        envelop(job, int64_t(first) + from, min(TILE, in_tile) + count - 1, envelope);
        __syncthreads();
        if (tries)
            sum = add_until(sum, 0, count, enough, [&](double before, int at) {
                const double2 both = envelope[taken + at];
                return add_outside(before, probe.values[from + at], nf_normalized(form, both.x),
                                   nf_normalized(form, both.y));
            });
    }
    if (!tries) return;
    if (sum <= enough)
        sum = add_until(0, 0, length, enough, [&](double before, int at) {
            return add_outside(before, nf_normalized(form, window[at]), job.pattern.lows[at],
                               job.pattern.highs[at]);
        });
    if (sum > enough && nf_keogh_holds(&probe, sum)) job.bounds[first + taken] = INFINITY;
}

} // namespace

nf_status screen(nf_context *context, const nf_screening *what) {
    const scope held(context);
    screening job = {*what, int(nf_ceil_div(what->pages.size, TILE)), context->gpu->abandoned};
    int32_t *named;
    NF_TRY(upload(context, what->named, what->named_count, "pages", &named));
    job.named = named;
    return launch(context, screen_tiles, unsigned(job.named_count * job.tiles_per_page), TILE, job);
}

} // namespace nf::search
