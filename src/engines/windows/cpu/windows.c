/* SIMD template, used in float64 only: the Euclidean distance in the reference's order of
 * operations, and two lower bounds of DTW. For a normalised window w and the query q,
 *     LB_Keogh^2 = sum_i (w[i] - h[i])^2, where h is w clamped to q's envelope;
 *     LB_Improved^2 = LB_Keogh^2 + sum_i (q[i] - q[i] clamped to h's envelope)^2.
 * A lane holds one window, transposed from the series as it is read. */
#include "engines/windows/cpu/kernels.h"
#include "engines/windows/envelope.h"
#include "simd/simd.h"

#if NF_REAL_BITS == 32
const nf_window_kernels NF_VARIANT(nf_window_kernels_for) = {0};
#else

/* Independent sums, to hide the latency of each. */
enum { VECTORS = 2, GROUP = VECTORS * NF_LANES };

static nf_range_summary survey(const double *samples, int64_t count) {
    enum { CHAINS = 4, STEP = CHAINS * NF_LANES };
    /* The sum of shares cannot overflow, so only a gap makes it infinite or NaN. */
    const double share = 0.5 / (double)count;
    nf_vec lows[CHAINS], highs[CHAINS], sums[CHAINS] = {{0}};
    NF_UNROLL for (int k = 0; k < CHAINS; k++) lows[k] = highs[k] = nf_vec_splat(samples[0]);
    int64_t at = 0;
    for (; at + STEP <= count; at += STEP) {
        NF_UNROLL for (int k = 0; k < CHAINS; k++) {
            const nf_vec values = nf_vec_load(samples + at + (int64_t)k * NF_LANES);
            lows[k] = nf_vec_min(lows[k], values);
            highs[k] = nf_vec_max(highs[k], values);
            sums[k] += values * share;
        }
    }
    NF_UNROLL for (int k = 1; k < CHAINS; k++) {
        lows[0] = nf_vec_min(lows[0], lows[k]);
        highs[0] = nf_vec_max(highs[0], highs[k]);
        sums[0] += sums[k];
    }
    nf_range_summary found = {samples[0], samples[0], 0};
    for (int lane = 0; lane < NF_LANES; lane++) {
        found.low = lows[0][lane] < found.low ? lows[0][lane] : found.low;
        found.high = highs[0][lane] > found.high ? highs[0][lane] : found.high;
        found.mean += sums[0][lane];
    }
    for (; at < count; at++) {
        found.low = samples[at] < found.low ? samples[at] : found.low;
        found.high = samples[at] > found.high ? samples[at] : found.high;
        found.mean += samples[at] * share;
    }
    found.mean = isfinite(found.mean) ? 2 * found.mean : NAN;
    return found;
}

/* A sample clamped to the query's envelope, and the envelope of the clamped samples. */
typedef struct projected {
    nf_vec value[VECTORS], low[VECTORS], high[VECTORS];
} projected;

typedef struct group {
    const double *const *windows;
    int64_t length;
    double scale;
    nf_vec origin[VECTORS], mean[VECTORS], factor[VECTORS], sum[VECTORS];
    struct projected *projection;
    bool consecutive; /* windows, which need no transposing */
} group;

typedef enum pass { SUM, SQUARES, DISTANCE, ENVELOPE, PROJECTION } pass;

/* nf_normalized, as far as the passes before this one have found the form. */
NF_ALWAYS_INLINE nf_vec normalized(const group *own, pass kind, int vector, nf_vec sample) {
    nf_vec value = sample * own->scale - own->origin[vector];
    if (kind != SUM) value -= own->mean[vector];
    return kind == SUM || kind == SQUARES ? value : value * own->factor[vector];
}

NF_ALWAYS_INLINE nf_vec gather(const group *own, int vector, int64_t at) {
    nf_vec sample = {0};
    for (int lane = 0; lane < NF_LANES; lane++)
        sample[lane] = own->windows[vector * NF_LANES + lane][at];
    return sample;
}

NF_ALWAYS_INLINE void take_sample(group *own, pass kind, int vector, nf_vec sample,
                                  const double *lows, const double *highs, int64_t at) {
    nf_vec value = normalized(own, kind, vector, sample);
    if (kind == SUM) {
        own->sum[vector] += value;
        return;
    }
    if (kind == DISTANCE) value = lows[at] - value;
    if (kind == ENVELOPE || kind == PROJECTION) {
        const nf_vec inside =
            nf_vec_min(nf_vec_max(value, nf_vec_splat(lows[at])), nf_vec_splat(highs[at]));
        if (kind == PROJECTION) own->projection[at].value[vector] = inside;
        value -= inside;
    }
    own->sum[vector] = nf_vec_fma(value, value, own->sum[vector]);
}

/* Adds samples `first` to `end` - 1 to the sums. For DISTANCE, `lows` is the query. */
NF_ALWAYS_INLINE void run_pass(group *kept, pass kind, const double *lows, const double *highs,
                               int64_t first, int64_t end) {
    group own = *kept;
    int64_t at = first;
    for (const double *samples = own.windows[0]; own.consecutive && at < end; at++) {
        NF_UNROLL for (int vector = 0; vector < VECTORS; vector++)
            take_sample(&own, kind, vector, nf_vec_load(samples + at + (int64_t)vector * NF_LANES),
                        lows, highs, at);
    }
    for (; at + NF_TRANSPOSE_RUN <= end; at += NF_TRANSPOSE_RUN) {
        NF_UNROLL for (int vector = 0; vector < VECTORS; vector++) {
            nf_vec run[NF_TRANSPOSE_RUN];
            nf_vec_transpose(own.windows + (int64_t)vector * NF_LANES, at, run);
            NF_UNROLL for (int k = 0; k < NF_TRANSPOSE_RUN; k++)
                take_sample(&own, kind, vector, run[k], lows, highs, at + k);
        }
    }
    for (; at < end; at++) {
        NF_UNROLL for (int vector = 0; vector < VECTORS; vector++)
            take_sample(&own, kind, vector, gather(&own, vector, at), lows, highs, at);
    }
    memcpy(kept->sum, own.sum, sizeof own.sum);
}

/* As nf_form_of_window. Where that would take its slow path, the factor is NaN. */
static group normalize_group(const nf_probe *probe, const double *const *windows) {
    group own = {windows, probe->length, probe->scale, .consecutive = true};
    for (int at = 1; at < GROUP; at++) own.consecutive &= windows[at] == windows[0] + at;
    for (int vector = 0; vector < VECTORS; vector++) own.factor[vector] = nf_vec_splat(1);
    if (probe->normalize == NF_NORMALIZE_NONE) return own;
    for (int at = 0; at < GROUP; at++)
        own.origin[at / NF_LANES][at % NF_LANES] = windows[at][0] * own.scale;
    run_pass(&own, SUM, NULL, NULL, 0, own.length);
    for (int vector = 0; vector < VECTORS; vector++) {
        own.mean[vector] = own.sum[vector] / (double)own.length;
        own.sum[vector] = nf_vec_splat(0);
    }
    if (probe->normalize == NF_NORMALIZE_MEAN) return own;
    run_pass(&own, SQUARES, NULL, NULL, 0, own.length);
    for (int vector = 0; vector < VECTORS; vector++) {
        const nf_vec squares = own.sum[vector];
        own.factor[vector] =
            nf_vec_within(squares, nf_vec_splat(NF_LEAST_SQUARES), nf_vec_splat(NF_MOST_SQUARES),
                          1 / nf_vec_sqrt(squares / (double)own.length), nf_vec_splat(NAN));
        own.sum[vector] = nf_vec_splat(0);
    }
    return own;
}

static nf_window_form form_of_lane(const group *own, int at) {
    const int vector = at / NF_LANES, lane = at % NF_LANES;
    return (nf_window_form){own->scale, own->origin[vector][lane], own->mean[vector][lane],
                            own->factor[vector][lane], false};
}

static void measure(const nf_probe *probe, const double *const *windows, double *distances) {
    group own = normalize_group(probe, windows);
    if (!probe->constant) run_pass(&own, DISTANCE, probe->values, NULL, 0, own.length);
    for (int at = 0; at < GROUP; at++) {
        const nf_window_form form = form_of_lane(&own, at);
        const double sum = own.sum[at / NF_LANES][at % NF_LANES];
        if (isnan(form.factor) || !isfinite(sum) || nf_may_have_underflowed(probe, sum))
            distances[at] = nf_window_distance(probe, windows[at]);
        else if (!nf_settled_by_convention(probe, form, &distances[at]))
            distances[at] = nf_distance_of_sum(probe, sum);
    }
}

static void find_forms(const nf_probe *probe, const double *const *windows, nf_window_form *forms) {
    const group own = normalize_group(probe, windows);
    for (int at = 0; at < GROUP; at++) forms[at] = form_of_lane(&own, at);
}

NF_ALWAYS_INLINE void set_lane(group *own, int at, nf_window_form form) {
    own->origin[at / NF_LANES][at % NF_LANES] = form.origin;
    own->mean[at / NF_LANES][at % NF_LANES] = form.mean;
    own->factor[at / NF_LANES][at % NF_LANES] = form.factor;
}

NF_ALWAYS_INLINE void take_pair(group *one, const group *other, int vector, nf_vec a, nf_vec b) {
    const nf_vec difference =
        normalized(one, DISTANCE, vector, a) - normalized(other, DISTANCE, vector, b);
    one->sum[vector] = nf_vec_fma(difference, difference, one->sum[vector]);
}

static void measure_pairs(const nf_formed_window *queries, const nf_formed_window *windows,
                          int64_t length, nf_normalize normalize, double *distances) {
    const double *firsts[GROUP], *seconds[GROUP];
    group one = {firsts, length, .scale = 1}, other = {seconds, length, .scale = 1};
    for (int at = 0; at < GROUP; at++) {
        firsts[at] = queries[at].samples;
        seconds[at] = windows[at].samples;
        set_lane(&one, at, queries[at].form);
        set_lane(&other, at, windows[at].form);
    }
    int64_t at = 0;
    for (; at + NF_TRANSPOSE_RUN <= length; at += NF_TRANSPOSE_RUN) {
        NF_UNROLL for (int vector = 0; vector < VECTORS; vector++) {
            nf_vec a[NF_TRANSPOSE_RUN], b[NF_TRANSPOSE_RUN];
            nf_vec_transpose(firsts + (int64_t)vector * NF_LANES, at, a);
            nf_vec_transpose(seconds + (int64_t)vector * NF_LANES, at, b);
            NF_UNROLL for (int k = 0; k < NF_TRANSPOSE_RUN; k++)
                take_pair(&one, &other, vector, a[k], b[k]);
        }
    }
    for (; at < length; at++) {
        NF_UNROLL for (int vector = 0; vector < VECTORS; vector++)
            take_pair(&one, &other, vector, gather(&one, vector, at), gather(&other, vector, at));
    }
    double sums[GROUP];
    memcpy(sums, one.sum, sizeof sums);
    for (int lane = 0; lane < GROUP; lane++)
        distances[lane] =
            nf_distance_of_formed_sum(sums[lane], firsts[lane], seconds[lane], length, normalize);
}

/* A path meets every sample of the window in order, so this sum is never above the DTW's, rounding
 * included. */
static void lb_keogh(const nf_pattern *pattern, const double *const *windows, double limit,
                     double *bounds, nf_window_form *forms) {
    enum { SAMPLES_PER_CHECK = 32 };
    group own = normalize_group(&pattern->probe, windows);
    const nf_vec enough = nf_vec_splat(nf_keogh_enough(&pattern->probe, limit));
    int64_t at = 0;
    for (bool all_out = false; at < own.length && !all_out; at += SAMPLES_PER_CHECK) {
        run_pass(&own, ENVELOPE, pattern->lows, pattern->highs, at,
                 nf_min(own.length, at + SAMPLES_PER_CHECK));
        all_out = true;
        for (int vector = 0; vector < VECTORS; vector++)
            all_out &= nf_vec_all_above(own.sum[vector], enough);
    }
    for (int lane = 0; lane < GROUP; lane++) {
        const double sum = own.sum[lane / NF_LANES][lane % NF_LANES];
        forms[lane] = form_of_lane(&own, lane);
        bounds[lane] =
            nf_keogh_holds(&pattern->probe, sum) ? nf_distance_of_sum(&pattern->probe, sum) : NAN;
    }
}

static void add_projection_bound(group *own, const nf_pattern *pattern) {
    const int64_t length = own->length, radius = pattern->radius;
    projected *samples = own->projection;
    nf_vec sum[VECTORS];
    NF_UNROLL for (int v = 0; v < VECTORS; v++) {
        nf_envelop(&samples->value[v], length, sizeof *samples / sizeof(nf_vec), radius,
                   2 * radius + 1, length, &samples->low[v], &samples->high[v]);
        sum[v] = own->sum[v];
    }
    for (int64_t at = 0; at < length; at++) {
        const nf_vec query = nf_vec_splat(pattern->probe.values[at]);
        NF_UNROLL for (int v = 0; v < VECTORS; v++) {
            const nf_vec outside =
                query - nf_vec_min(nf_vec_max(query, samples[at].low[v]), samples[at].high[v]);
            sum[v] = nf_vec_fma(outside, outside, sum[v]);
        }
    }
    memcpy(own->sum, sum, sizeof sum);
}

/* LB_Improved (Lemire, 2009). This sum runs in another order than DTW's, so it has a margin. */
static void lb_improved(const nf_pattern *pattern, const double *const *windows,
                        const nf_window_form *forms, double *scratch, double *bounds) {
    group own = {windows, pattern->probe.length, pattern->probe.scale,
                 .projection = (projected *)scratch};
    for (int at = 0; at < GROUP; at++) set_lane(&own, at, forms[at]);
    run_pass(&own, PROJECTION, pattern->lows, pattern->highs, 0, own.length);
    add_projection_bound(&own, pattern);
    const double margin = 1 - 0x1p-49 * (double)own.length;
    for (int at = 0; at < GROUP; at++) {
        const double sum = own.sum[at / NF_LANES][at % NF_LANES];
        bounds[at] = nf_distance_of_sum(&pattern->probe, fmax(0, sum * margin - DBL_MIN));
    }
}

static void normalize(const double *restrict window, int64_t length, nf_window_form form,
                      double *restrict to) {
    for (int64_t at = 0; at < length; at++) to[at] = nf_normalized(form, window[at]);
}

const nf_window_kernels NF_VARIANT(nf_window_kernels_for) = {
    GROUP, survey, measure, find_forms, measure_pairs, lb_keogh, lb_improved, normalize};

#endif
