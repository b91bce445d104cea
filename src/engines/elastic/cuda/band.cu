/* DTW in a Sakoe-Chiba band: a kernel whose cost is the band's own cells.
 *
 * A group of lanes takes a pair, with the shorter series as its rows. Each lane keeps the sums of
 * K diagonals in registers, beside a window of the other series that slides one sample a row. A
 * lane is one row behind the lane before it: it gets `left` from that one before its first cell,
 * and hands the first cell back as `up` for that one's last. */
#include "engines/elastic/cuda/batch.cuh"
#include "engines/elastic/cuda/cell.cuh"

namespace nf {
namespace {

constexpr int BAND_THREADS = 64;

struct band_job {
    batch pairs;
    const int2 *chosen;
    int chosen_count;
    int group_lanes;
    int rows_abreast; /* neighbouring groups share rows as well as columns, and so cache lines */

    __device__ unsigned count(int columns) const {
        if (columns <= 0) return 0;
        if (chosen) return unsigned(chosen_count);
        return unsigned(columns) * unsigned(nf_round_up(pairs.rows.count, rows_abreast));
    }

    __device__ int2 pair(unsigned id, int columns) const {
        if (chosen) return chosen[id];
        const unsigned run = id / rows_abreast;
        return {int(run / columns * rows_abreast + id % rows_abreast), int(run % columns)};
    }
};

/* Samples outside the series are infinitely far from any inside. */
template <class T, int C>
struct sample {
    T channel[C];

    __device__ static sample of(const T *series, int length, int channels, int at) {
        sample loaded;
        const T *from = series + int64_t(at) * (C == 1 ? 1 : channels);
#pragma unroll
        for (int c = 0; c < C; c++)
            loaded.channel[c] = unsigned(at) < unsigned(length) && (C == 1 || c < channels)
                                    ? __ldg(from + c)
                                    : T(c == 0 ? -INFINITY : 0);
        return loaded;
    }
};

/* `sign` is -1 inside the band, which makes the fma a subtraction. Outside it is NaN, which masks
 * the cell for free. */
template <class Rule, class T, int C>
__device__ T band_cell(Rule rule, T diagonal, T up, T left, const sample<T, C> &x,
                       const sample<T, C> &y, T sign) {
    T sum = Rule::add_cost(rule.best_of(diagonal, up, left), fma(y.channel[0], sign, x.channel[0]));
#pragma unroll
    for (int c = 1; c < C; c++) sum = Rule::add_cost(sum, x.channel[c] - y.channel[c]);
    return sum;
}

template <class Rule, int C, int K>
__device__ void sweep_band(const band_job &job, int2 pair, bool wanted, int in_group) {
    using T = typename Rule::real;
    using point = sample<T, C>;
    /* Rows between moves of the window. */
    constexpr int ROWS = C == 1 ? 4 : C <= 4 ? 2 : 1;
    const batch &pairs = job.pairs;
    const Rule rule = {T(pairs.measure.penalty)};
    const int channels = int(pairs.measure.channels);

    const nf_slot first = wanted ? pairs.rows.slot(pair.x) : nf_slot{};
    const nf_slot second = wanted ? pairs.columns.slot(pair.y) : nf_slot{};
    const bool swapped = first.length > second.length;
    const T *x = swapped ? pairs.columns.values<T>(second) : pairs.rows.values<T>(first);
    const T *y = swapped ? pairs.rows.values<T>(first) : pairs.columns.values<T>(second);
    const int n = int(nf_min(first.length, second.length));
    const int m = int(nf_max(first.length, second.length));
    const nf_band band = nf_dtw_band(pairs.measure.radius, n, m);
    const int lowest = int(band.low) + in_group * K; /* j - i of this lane's first diagonal */

    T sums[K], signs[K];
    point window[K + ROWS], rows[ROWS];
#pragma unroll
    for (int k = 0; k < K; k++) {
        sums[k] = lowest + k == 0 ? 0 : T(INFINITY);
        signs[k] = lowest + k <= int(band.high) ? -1 : T(NAN);
        asm volatile("" : "+r"(reinterpret_cast<int &>(signs[k]))); /* or each row recomputes it */
        window[k] = point::of(y, m, channels, lowest - in_group + k);
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++) rows[r] = point::of(x, n, channels, r - in_group);

    const int end = warp_max(wanted ? n + in_group : 0) - in_group;
    for (int i = -in_group; i < end; i += ROWS) {
        point next_rows[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            window[K + r] = point::of(y, m, channels, i + lowest + K + r);
            next_rows[r] = point::of(x, n, channels, i + ROWS + r);
        }
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const bool inside = unsigned(i + r) < unsigned(n);
            const T left = __shfl_up_sync(ALL_LANES, sums[K - 1], 1);
            const T sum = band_cell(rule, sums[0], sums[1], in_group == 0 ? T(INFINITY) : left,
                                    rows[r], window[r], signs[0]);
            if (inside) sums[0] = sum;
            const T passed = __shfl_down_sync(ALL_LANES, sums[0], 1);
            const T last_up = in_group == job.group_lanes - 1 ? T(INFINITY) : passed;
            if (!inside) continue;
#pragma unroll
            for (int k = 1; k < K; k++)
                sums[k] = band_cell(rule, sums[k], k + 1 < K ? sums[(k + 1) % K] : last_up,
                                    sums[k - 1], rows[r], window[r + k], signs[k]);
        }
#pragma unroll
        for (int k = 0; k < K; k++) window[k] = window[k + ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) rows[r] = next_rows[r];
    }
    const int result = m - n - lowest;
    if (wanted && result >= 0 && result < K)
        *pairs.distance<T>(pair.x, pair.y) = pairs.finished(register_at(sums, result));
}

template <class Rule, int C, int K>
__global__ void __launch_bounds__(BAND_THREADS) band_groups(const __grid_constant__ band_job job) {
    const int columns = __shfl_sync(ALL_LANES, job.pairs.live_columns(), 0);
    const unsigned count = job.count(columns), groups = WARP / job.group_lanes;
    const unsigned group = lane_id() / job.group_lanes;
    const unsigned id = unsigned(first_item() / WARP) * groups + group;
    const bool exists = group < groups && id < count;
    const int2 pair = exists ? job.pair(id, columns) : int2{};
    const bool wanted = exists && pair.x < job.pairs.rows_needed(pair.y);
    if (__any_sync(ALL_LANES, wanted))
        sweep_band<Rule, C, K>(job, pair, wanted, lane_id() % job.group_lanes);
}

struct band_variant {
    void (*kernel)(band_job);
    int diagonals_per_lane, channels;
    bool penalised;

    bool takes(const nf_pair_measure &measure, int64_t width) const {
        return width <= WARP * diagonals_per_lane && measure.channels <= channels &&
               (penalised || measure.penalty == 0);
    }
};

struct band_variants {
    const band_variant *first, *past;
};

template <class Rule, int K, int C = 1>
constexpr band_variant variant() {
    return {band_groups<Rule, C, K>, K, C, Rule::penalised};
}

template <bool ABSOLUTE>
band_variants variants(float) {
    using R = cell_rule<float, ABSOLUTE, false>;
    using P = cell_rule<float, ABSOLUTE, true>;
    static const band_variant all[] = {variant<R, 3>(),     variant<R, 7>(),    variant<R, 11>(),
                                       variant<R, 16>(),    variant<R, 21>(),   variant<R, 26>(),
                                       variant<P, 7>(),     variant<P, 21>(),   variant<P, 11, 2>(),
                                       variant<P, 11, 3>(), variant<P, 7, 4>(), variant<P, 7, 6>(),
                                       variant<P, 4, 8>(),  variant<P, 3, 16>()};
    return {all, all + NF_COUNT_OF(all)};
}

template <bool ABSOLUTE>
band_variants variants(double) {
    using R = cell_rule<double, ABSOLUTE, false>;
    using P = cell_rule<double, ABSOLUTE, true>;
    static const band_variant all[] = {variant<R, 3>(),    variant<R, 7>(),    variant<R, 11>(),
                                       variant<R, 13>(),   variant<P, 11>(),   variant<P, 7, 2>(),
                                       variant<P, 7, 3>(), variant<P, 3, 6>(), variant<P, 2, 12>()};
    return {all, all + NF_COUNT_OF(all)};
}

band_variants variants_for(const nf_pair_measure &measure) {
    return with_real(measure.dtype, [&](auto real) {
        return measure.absolute ? variants<true>(real) : variants<false>(real);
    });
}

double estimate(const nf_context *context, const batch &pairs, int64_t count,
                const band_variant &variant, int lanes) {
    const cell_cost cell(pairs.measure.dtype == NF_FLOAT32, variant.channels, variant.penalised);
    const int k = variant.diagonals_per_lane;
    const double instructions = k * cell.instructions + (k / 4.0 + 12) * variant.channels + 20;
    const double rows = double(nf_min(pairs.rows.set.longest, pairs.columns.set.longest));
    return estimate_cycles(context, double(count) / (WARP / lanes), rows + lanes + 4, instructions,
                           k * cell.latency + 60);
}

} // namespace

int64_t band_width(const batch &pairs) {
    const nf_series_set &x = pairs.rows.set, &y = pairs.columns.set;
    const int64_t apart = nf_max(x.longest - y.shortest, y.longest - x.shortest);
    return 2 * nf_min(pairs.measure.radius, nf_min(x.longest, y.longest) - 1) + apart + 1;
}

bool band_fits(const nf_pair_measure &measure, int64_t width) {
    const band_variants all = variants_for(measure);
    for (const band_variant *variant = all.first; variant < all.past; variant++)
        if (variant->takes(measure, width)) return true;
    return false;
}

nf_status measure_banded(nf_context *context, const batch &pairs, const int2 *chosen,
                         int chosen_count) {
    const int64_t width = band_width(pairs);
    const band_variants all = variants_for(pairs.measure);
    band_job job = {pairs, chosen, chosen_count, 0, pairs.rows.count >= 32 ? 4 : 1};
    const int64_t count =
        chosen ? chosen_count
               : nf_round_up(pairs.rows.count, job.rows_abreast) * pairs.columns.count;
    const band_variant *best = nullptr;
    double best_cycles = INFINITY;
    for (const band_variant *variant = all.first; variant < all.past; variant++) {
        if (!variant->takes(pairs.measure, width)) continue;
        const int lanes = int(nf_ceil_div(width, variant->diagonals_per_lane));
        const double cycles = estimate(context, pairs, count, *variant, lanes);
        if (cycles >= best_cycles) continue;
        best = variant;
        best_cycles = cycles;
        job.group_lanes = lanes;
    }
    const int64_t blocks = nf_ceil_div(count, WARP / job.group_lanes * (BAND_THREADS / WARP));
    return launch(context, best->kernel, unsigned(blocks), BAND_THREADS, job);
}

} // namespace nf
