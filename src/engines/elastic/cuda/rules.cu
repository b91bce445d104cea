/* The schedule for any rule of rules.h: a wavefront, with a group of a warp's lanes for each pair.
 *
 * The rows are cut into strips. Each lane keeps K rows of a strip in registers, and is one column
 * behind the lane before it, from which it gets its top edge by a shuffle. A strip leaves its last
 * row in memory. With several channels, a lane's frames lie in memory too, as (channels, K, lanes).
 */
#include "engines/elastic/cuda/numbers.cuh"

#include "engines/elastic/cuda/batch.cuh"
#include "engines/elastic/cuda/cell.cuh"

namespace nf {
namespace {

constexpr int THREADS = 128;

#define DEFINE_RULE(metric, cell_stem, term_stem, weight_stem, work, own_traits)                   \
    struct cell_stem##_rule {                                                                      \
        static constexpr int traits = own_traits;                                                  \
        template <class T>                                                                         \
        __device__ static T cell(const T *at, const T *parameters) {                               \
            T moves[NF_MOVES];                                                                     \
            return cell_stem##_cell(at, parameters, moves);                                        \
        }                                                                                          \
        template <class T>                                                                         \
        __device__ static T term(T sample, T before, const T *parameters) {                        \
            return term_stem##_term(sample, before, parameters);                                   \
        }                                                                                          \
        template <class T>                                                                         \
        __device__ static T weight(T offset, T longer, const T *parameters) {                      \
            return weight_stem##_weight(offset, longer, parameters);                               \
        }                                                                                          \
    };
NF_EACH_RULE(DEFINE_RULE)

/* Each also takes what those before it do. */
enum form { PLAIN, WINDOWED, CHANNELS };

template <class T, form KIND>
constexpr int rows_per_lane = sizeof(T) == sizeof(float) && KIND != CHANNELS ? 16 : 8;

template <class T>
struct rule_job {
    batch pairs;
    T parameters[NF_MOST_RULE_PARAMETERS];
    int group_lanes;
    T *edges;         /* (warps, columns, groups), if a pair has several strips */
    T *frames;        /* (warps, channels, K, lanes) */
    const T *borders; /* of the rows, and then of the columns */
    const T *weights; /* by 2 |i - j| - the longer length */
};

/* The arithmetic of frames, in the order of the CPU's. */
template <class Rule, class T, bool HAS_CHANNELS>
struct frame_math {
    static constexpr int traits = Rule::traits;
    const rule_job<T> &job;

    __device__ int stride() const {
        return HAS_CHANNELS || traits & NF_BY_CHANNEL ? int(job.pairs.measure.channels) : 1;
    }

    __device__ bool is_absolute() const {
        return traits & NF_ANY_COST && job.pairs.measure.absolute;
    }

    __device__ const T *frame(const T *series, int at) const {
        return series + int64_t(at) * stride();
    }

    __device__ void take(T gap_or_sum, T *at) const {
        at[NF_GAP] = gap_or_sum;
        if (HAS_CHANNELS) {
            const bool root =
                traits & NF_ANY_COST ? job.pairs.measure.euclidean : !(traits & NF_SQUARED);
            at[NF_SIZE] = root ? sqrt(gap_or_sum) : gap_or_sum;
            at[NF_FACTOR] = 1;
        } else {
            at[NF_SIZE] = fabs(gap_or_sum);
            at[NF_FACTOR] = traits & (NF_SQUARED | NF_ANY_COST) && !is_absolute() ? at[NF_SIZE] : 1;
        }
    }

    __device__ void take(const T *x, const T *y, T *at) const {
        T sum = HAS_CHANNELS ? 0 : __ldg(x) - __ldg(y);
        for (int c = 0; HAS_CHANNELS && c < stride(); c++) {
            const T gap = __ldg(x + c) - __ldg(y + c);
            sum = is_absolute() ? sum + fabs(gap) : fma(gap, gap, sum);
        }
        take(sum, at);
    }

    __device__ T size(const T *x, const T *y) const {
        T at[NF_CELL_INPUTS];
        take(x, y, at);
        return at[NF_SIZE];
    }

    __device__ T term(const T *series, int at) const {
        if (!(traits & NF_HAS_TERMS)) return 0;
        const T *own = frame(series, at), *before = frame(series, max(0, at - 1));
        if (!HAS_CHANNELS) return Rule::term(__ldg(own), __ldg(before), job.parameters);
        T sum = 0;
        for (int c = 0; c < stride(); c++) {
            const T part = Rule::term(__ldg(own + c), __ldg(before + c), job.parameters);
            sum = fma(part, part, sum);
        }
        return sqrt(sum);
    }
};

struct index_range {
    int first, last;
};

/* A lane's view of one matrix of one pair. */
template <class Rule, class T, form KIND>
struct matrix {
    static constexpr int K = rows_per_lane<T, KIND>, traits = Rule::traits;
    static constexpr bool HAS_CHANNELS = KIND == CHANNELS;
    /* The weights move down a row in each step, which costs nothing within the unrolled steps. */
    static constexpr int UNROLLED = sizeof(T) == sizeof(float) && traits & NF_HAS_WEIGHTS ? 4 : 2;
    const rule_job<T> &job;
    const frame_math<Rule, T, HAS_CHANNELS> math;
    const int lane; /* in its group */
    T *const edge, *const frames;

    const T *x, *y;
    int n, m; /* 0 for a group without a pair */
    int low, high;
    T corner, top, left; /* the borders */
    T best;              /* of the last row, in the lane that has it */

    __device__ index_range rows_of(int j) const {
        if (job.pairs.measure.itakura == 0) return {j - high, j - low};
        const nf_parallelogram shape = nf_parallelogram_of(job.pairs.measure.itakura, n, m);
        const nf_row_range rows = nf_parallelogram_rows(&shape, j);
        return {int(rows.first), int(rows.last)};
    }

    /* The first column for which `holds`, as it then does for the rest; or m. */
    template <class Test>
    __device__ int first_column(Test holds) const {
        int from = 0;
        for (int to = m; from < to;) {
            const int middle = from + (to - from) / 2;
            if (holds(rows_of(middle)))
                to = middle;
            else
                from = middle + 1;
        }
        return from;
    }

    __device__ index_range columns_of(int row, int end) const {
        if (row >= n) return {0, -1};
        if (KIND == PLAIN) return {0, m - 1};
        if (job.pairs.measure.itakura == 0)
            return {max(0, row + low), min(m - 1, min(n, end) - 1 + high)};
        return {first_column([&](index_range rows) { return rows.last >= row; }),
                first_column([&](index_range rows) { return rows.first >= end; }) - 1};
    }

    __device__ T weight(int offset) const {
        const int longer = max(n, m);
        if (!(traits & NF_SLIDING_WEIGHTS))
            return Rule::weight(T(abs(offset)), T(longer), job.parameters);
        return __ldg(job.weights + (2 * abs(offset) - longer));
    }

    /* D[row - 1, j], where the strip above has the columns `above`. */
    __device__ T sum_above(int row, index_range above, int j) const {
        if (row == 0) return top;
        if (j < above.first || j > above.last) return T(INFINITY);
        return edge[int64_t(j) * (WARP / job.group_lanes)];
    }

    __device__ void add_channels(int j, T (&costs)[K]) const {
        const T *column = math.frame(y, j), *own = frames;
#pragma unroll
        for (T &cost : costs) cost = 0;
        const auto add = [&](auto add_one) {
            for (int c = 0; c < math.stride(); c++, own += K * WARP) {
                const T sample = __ldg(column + c);
#pragma unroll
                for (int k = 0; k < K; k++) costs[k] = add_one(costs[k], own[k * WARP] - sample);
            }
        };
        if (math.is_absolute())
            add([](T sum, T gap) { return sum + fabs(gap); });
        else
            add([](T sum, T gap) { return fma(gap, gap, sum); });
    }

    /* All lanes of the warp call it. */
    __device__ void cross_strip(int row, index_range above, index_range columns) {
        const int own = row + lane * K, first = columns.first;
        const bool has_rows = own < n && first <= columns.last, is_first = lane == 0;
        const bool writes_edge = lane == job.group_lanes - 1 && own + K < n;
        const unsigned count = has_rows ? unsigned(columns.last - first + 1) : 0;
        const int steps = warp_max(has_rows ? int(count) + lane : 0);
        T xs[K], x_terms[K], sums[K], far[K], sizes_before[K], weights[K];
        T diagonal = T(INFINITY), x_above = 0, next_y = 0, latest_y = 0, next_up = T(INFINITY);
        T next_weight = 0;
#pragma unroll
        for (int k = 0; k < K; k++) {
            const int i = max(0, min(own + k, n - 1));
            sums[k] = first == 0 ? left : T(INFINITY);
            far[k] = T(INFINITY);
            sizes_before[k] = 0;
            xs[k] = __ldg(math.frame(x, i));
            x_terms[k] = math.term(x, i);
            weights[k] = has_rows && traits & NF_HAS_WEIGHTS ? weight(first - 1 - own - k) : 0;
            for (int c = 0; HAS_CHANNELS && c < math.stride(); c++)
                frames[(c * K + k) * WARP] = __ldg(math.frame(x, i) + c);
        }
        const T *const frame_above = math.frame(x, has_rows ? max(0, own - 1) : 0);
        if (has_rows) {
            if (first == 0) diagonal = own == 0 ? corner : left;
            if (first > 0 && is_first) diagonal = sum_above(row, above, first - 1);
            if (first > 0) sizes_before[0] = math.size(frame_above, math.frame(y, first - 1));
            if (traits & NF_SKIPS && first > 1 && is_first)
                far[0] = sum_above(row, above, first - 2);
            if (traits & NF_SKIPS && first == 0) far[0] = diagonal, diagonal = T(INFINITY);
            if (is_first) next_up = sum_above(row, above, first);
            x_above = __ldg(frame_above);
            latest_y = __ldg(math.frame(y, max(0, first - 1)));
            next_y = __ldg(math.frame(y, first));
            if (traits & NF_HAS_WEIGHTS) next_weight = weight(first - own);
        }
        __syncwarp();

        /* Crosses column j, and loads what the column `next` will need. */
        const auto cross_column = [&](T up, int j, int next, auto load_next) {
            const T sample = next_y;
            if (is_first) up = next_up;
            load_next();
            if (traits & NF_HAS_WEIGHTS) {
#pragma unroll
                for (int k = K - 1; k > 0; k--) weights[k] = weights[k - 1];
                weights[0] = next_weight;
                next_weight = weight(next - (has_rows ? own : 0));
            }
            T at[NF_CELL_INPUTS], costs[K];
            if (HAS_CHANNELS) add_channels(j, costs);
            at[NF_Y_TERM] =
                HAS_CHANNELS ? math.term(y, j) : Rule::term(sample, latest_y, job.parameters);
            T size_above =
                HAS_CHANNELS ? math.size(frame_above, math.frame(y, j)) : fabs(x_above - sample);
            latest_y = sample;
            unsigned window = ~0U; /* a bit for each row */
            if (KIND != PLAIN) {
                const index_range rows = rows_of(j);
                window = (~0U << min(max(rows.first - own, 0), K)) &
                         ~(~0U << min(max(rows.last - own + 1, 0), K));
            }
            at[NF_DIAGONAL] = diagonal;
            diagonal = up;
#pragma unroll
            for (int k = 0; k < K; k++) {
                math.take(HAS_CHANNELS ? costs[k] : xs[k] - sample, at);
                at[NF_UP] = up;
                at[NF_LEFT] = traits & NF_SKIPS ? far[k] : sums[k];
                at[NF_SIZE_BEFORE] = sizes_before[k];
                at[NF_X_TERM] = x_terms[k];
                at[NF_WEIGHT] = weights[k];
                up = Rule::cell(at, job.parameters);
                if (!(window >> k & 1)) up = T(INFINITY);
                far[k] = at[NF_DIAGONAL];
                at[NF_DIAGONAL] = sums[k];
                sums[k] = up;
                sizes_before[k] = size_above;
                size_above = at[NF_SIZE];
            }
            if (KIND != PLAIN && traits & NF_ANY_COST && job.pairs.measure.open_ends)
                best = nf_lesser(best, register_at(sums, n - 1 - own));
        };
        const int pitch = WARP / job.group_lanes;
        /* Without a window, every lane has a column in most steps, and those need no tests. Lanes
         * without rows then compute what nobody reads. */
        const int steady_first = job.group_lanes - 1;
        const int steady_steps =
            KIND == PLAIN ? (-warp_max(-m) - 1 - steady_first) / UNROLLED * UNROLLED : 0;
#pragma unroll 1
        for (int step = 0; step < steps; step++) {
            if (KIND == PLAIN && step == steady_first && steady_steps > 0) {
                const bool reads_edge = is_first && row > 0 && has_rows;
                const T *sample = math.frame(y, step - lane + 1);
                T *sum = edge + int64_t(step - lane) * pitch;
#pragma unroll 1
                for (const int end = step + steady_steps; step < end;)
#pragma unroll
                    for (int turn = 0; turn < UNROLLED; turn++, step++) {
                        const int j = step - lane;
                        cross_column(__shfl_up_sync(ALL_LANES, sums[K - 1], 1), j, j + 1, [&] {
                            if (reads_edge) next_up = sum[pitch];
                            next_y = __ldg(sample);
                        });
                        if (writes_edge) *sum = sums[K - 1];
                        sample += math.stride(), sum += pitch;
                    }
            }
            const T up = __shfl_up_sync(ALL_LANES, sums[K - 1], 1);
            if (unsigned(step - lane) >= count) continue;
            const int j = first + step - lane, next = min(j + 1, columns.last);
            cross_column(up, j, next, [&] {
                if (is_first && row > 0) next_up = sum_above(row, above, next);
                next_y = __ldg(math.frame(y, next));
            });
            if (writes_edge) edge[int64_t(j) * pitch] = sums[K - 1];
        }
        __syncwarp();
        if (has_rows && columns.last == m - 1 && !job.pairs.measure.open_ends)
            best = register_at(sums, n - 1 - own);
    }

    /* False if the call was abandoned. */
    __device__ bool cross() {
        if (traits & NF_FIRST_CELL_ONCE) {
            T at[NF_CELL_INPUTS];
            math.take(x, y, at);
            corner = -fmin(at[NF_SIZE] * at[NF_FACTOR], largest_finite(T{}));
        }
        const int height = job.group_lanes * K, tallest = warp_max(n);
        index_range above = {0, -1};
        for (int row = 0; row < tallest; row += height) {
            if (__any_sync(ALL_LANES, is_set(job.pairs.abandoned))) return false;
            if (row < n) best = T(INFINITY);
            const index_range columns = columns_of(row, row + height);
            cross_strip(row, above, columns);
            above = columns;
        }
        return true;
    }
};

template <class Rule, class T, form KIND>
__global__ void __launch_bounds__(THREADS, KIND == PLAIN ? 3 : 1)
    measure_pairs(const __grid_constant__ rule_job<T> job) {
    using own_matrix = matrix<Rule, T, KIND>;
    const batch &pairs = job.pairs;
    const int64_t warp = first_item() / WARP, warps = item_stride() / WARP;
    const int columns = __shfl_sync(ALL_LANES, pairs.live_columns(), 0);
    const int groups = WARP / job.group_lanes, group = lane_id() / job.group_lanes;
    const int64_t count = int64_t(pairs.rows.count) * columns;
    const int parts = Rule::traits & NF_BY_CHANNEL ? int(pairs.measure.channels) : 1;
    own_matrix pair = {job,
                       {job},
                       lane_id() % job.group_lanes,
                       job.edges + warp * groups * pairs.columns.set.longest + group,
                       job.frames + warp * pairs.measure.channels * own_matrix::K * WARP +
                           lane_id()};
    for (int64_t first = warp * groups; first < count; first += warps * groups) {
        const int64_t item = nf_min(first + group, count - 1);
        const int row = int(item / columns), column = int(item % columns);
        const bool is_needed =
            group < groups && first + group < count && row < pairs.rows_needed(column);
        const nf_slot x = pairs.rows.slot(row), y = pairs.columns.slot(column);
        pair.n = is_needed ? int(x.length) : 0, pair.m = int(y.length);
        if (KIND != PLAIN) {
            const nf_band band = nf_band_of(&pairs.measure, x.length, y.length);
            pair.low = int(band.low), pair.high = int(band.high);
        }
        const T shorter = T(nf_min(x.length, y.length));
        pair.corner = 0, pair.left = T(INFINITY);
        pair.top = pairs.measure.open_ends ? 0 : T(INFINITY);
        if (Rule::traits & NF_COUNTS_DOWN) pair.corner = pair.top = pair.left = shorter;
        if (Rule::traits & NF_TERM_BORDERS)
            pair.left = job.borders[row], pair.top = job.borders[pairs.rows.count + column];
        T total = 0;
        for (int part = 0; part < parts; part++) {
            pair.x = pairs.rows.values<T>(x) + part;
            pair.y = pairs.columns.values<T>(y) + part;
            pair.best = T(INFINITY);
            if (!pair.cross()) return;
            total += pair.best;
        }
        if (Rule::traits & NF_COUNTS_DOWN) total /= shorter;
        if (is_needed && pair.lane == (pair.n - 1) / own_matrix::K % job.group_lanes)
            *pairs.distance<T>(row, column) = pairs.finished(total);
    }
}

template <class Rule, class T, bool HAS_CHANNELS>
__global__ void sum_terms(const __grid_constant__ rule_job<T> job, T *borders) {
    const batch &pairs = job.pairs;
    const frame_math<Rule, T, HAS_CHANNELS> math = {job};
    const int64_t count = int64_t(pairs.rows.count) + pairs.live_columns();
    for (int64_t at = first_item(); at < count; at += item_stride()) {
        const bool is_row = at < pairs.rows.count;
        const batch_side &side = is_row ? pairs.rows : pairs.columns;
        const nf_slot slot = side.slot(int(is_row ? at : at - pairs.rows.count));
        T sum = 0;
        for (int i = 0; i < slot.length; i++) sum += fabs(math.term(side.values<T>(slot), i));
        borders[at] = sum;
    }
}

template <class Rule, class T>
__global__ void fill_weights(const __grid_constant__ rule_job<T> job, T *weights, int64_t reach) {
    for (int64_t at = first_item(); at <= 2 * reach; at += item_stride())
        weights[at] = Rule::weight(T(at - reach) / 2, T(0), job.parameters);
}

/* What a rule needs beside the series, in the current scope. */
template <class Rule, class T>
nf_status prepare(nf_context *context, rule_job<T> &job) {
    const batch &pairs = job.pairs;
    T *table;
    if constexpr ((Rule::traits & NF_TERM_BORDERS) != 0) {
        const int64_t count = int64_t(pairs.rows.count) + pairs.columns.count;
        NF_TRY(allocate(context, count, "the borders", &table));
        job.borders = table;
        return launch_items(context,
                            pairs.measure.channels > 1 ? sum_terms<Rule, T, true>
                                                       : sum_terms<Rule, T, false>,
                            count, job, table);
    } else if constexpr ((Rule::traits & NF_SLIDING_WEIGHTS) != 0) {
        /* A lane's spare rows lie beyond the series. */
        const int64_t reach = nf_max(pairs.rows.set.longest, pairs.columns.set.longest) + 2 * WARP;
        NF_TRY(allocate(context, 2 * reach + 1, "the weights", &table));
        job.weights = table + reach;
        return launch_items(context, fill_weights<Rule, T>, 2 * reach + 1, job, table, reach);
    } else {
        return NF_OK;
    }
}

/* Few lanes waste least at the ends of a wavefront and beside a band, and many finish soonest. */
int choose_group_lanes(const nf_context *context, const batch &pairs, int rows_each) {
    constexpr int LEAST_WITH_STRIPS = 4, STEP_INSTRUCTIONS = 20, STEPS_TO_START = 8;
    const int64_t n = pairs.rows.set.longest, m = pairs.columns.set.longest;
    const nf_band band = nf_dtw_band(pairs.measure.radius, n, m);
    const double count = double(pairs.rows.count) * pairs.columns.count;
    const double instructions =
        STEP_INSTRUCTIONS + 3 * rows_each * nf_work_per_cell(&pairs.measure);
    int best = WARP;
    double least_cycles = INFINITY;
    for (int lanes = 1; lanes <= WARP; lanes++) {
        const int64_t height = lanes * rows_each, strips = nf_ceil_div(n, height);
        if (strips > 1 && lanes < LEAST_WITH_STRIPS) continue;
        const int64_t steps = nf_min(m, band.high - band.low + height) + lanes + STEPS_TO_START;
        const double cycles =
            estimate_cycles(context, ceil(count / (WARP / lanes)), double(strips * steps),
                            instructions * (strips > 1 ? 1.15 : 1), 2 * instructions);
        if (cycles < least_cycles) least_cycles = cycles, best = lanes;
    }
    return best;
}

template <class Rule, class T, form KIND>
nf_status run(nf_context *context, const batch &pairs) {
    constexpr int K = rows_per_lane<T, KIND>;
    rule_job<T> job = {};
    job.pairs = pairs;
    for (int at = 0; at < NF_MOST_RULE_PARAMETERS; at++)
        job.parameters[at] = T(pairs.measure.parameters[at]);
    job.group_lanes = choose_group_lanes(context, pairs, K);
    const int64_t groups = WARP / job.group_lanes;
    const int64_t edge =
        pairs.rows.set.longest > job.group_lanes * K ? groups * pairs.columns.set.longest : 0;
    const int64_t frames = KIND == CHANNELS ? pairs.measure.channels * K * WARP : 0;
    const double bytes_each = double(edge + frames) * sizeof(T), MOST_BYTES = 256e6;
    const int64_t multiprocessors = context->gpu->multiprocessors;
    int64_t warps = nf_min(nf_ceil_div(int64_t(pairs.rows.count) * pairs.columns.count, groups),
                           1024 * multiprocessors);
    while (warps > 16 * multiprocessors && double(warps) * bytes_each > MOST_BYTES) warps /= 2;
    while (warps > 1 && !nf_memory_fits(context, NF_CUDA, 2 * double(warps) * bytes_each))
        warps /= 2;
    const int64_t per_block = nf_min(warps, THREADS / WARP), blocks = nf_ceil_div(warps, per_block);
    const scope held(context);
    NF_TRY(prepare<Rule>(context, job));
    warps = blocks * per_block;
    if (edge > 0) NF_TRY(allocate(context, warps * edge, "the strips' edges", &job.edges));
    if (frames > 0) NF_TRY(allocate(context, warps * frames, "the strips' frames", &job.frames));
    return launch(context, measure_pairs<Rule, T, KIND>, unsigned(blocks),
                  unsigned(per_block * WARP), job);
}

template <class Rule>
nf_status run_rule(nf_context *context, const batch &pairs) {
    return with_real(pairs.measure.dtype, [&](auto real) {
        using T = decltype(real);
        if constexpr (!(Rule::traits & NF_BY_CHANNEL))
            if (pairs.measure.channels > 1) return run<Rule, T, CHANNELS>(context, pairs);
        return nf_has_window(&pairs.measure) || pairs.measure.open_ends
                   ? run<Rule, T, WINDOWED>(context, pairs)
                   : run<Rule, T, PLAIN>(context, pairs);
    });
}

} // namespace

nf_status measure_by_rule(nf_context *context, const batch &pairs) {
    if (nf_max(pairs.rows.set.longest, pairs.columns.set.longest) > INT_MAX / 4)
        return nf_fail(context, NF_ERROR_VALUE, "the GPU takes series of up to %d samples",
                       INT_MAX / 4);
    if (pairs.rows.count == 0 || pairs.columns.count == 0) return NF_OK;
#define RUN_RULE(own, cell, ...)                                                                   \
    if (pairs.measure.metric == (own)) return run_rule<cell##_rule>(context, pairs);
    NF_EACH_RULE(RUN_RULE)
    return nf_fail(context, NF_ERROR_VALUE, "the metric has no rule");
}

} // namespace nf
