/* SIMD template: MASS, the distance profile by FFT. The sliding dot products of the samples x with
 * the query's shape q are
 *     IFFT(FFT(x) conj(FFT(q))),
 * and formula.h turns them into estimates. Under DTW, LB_PAA takes the FFT's place.
 *
 * Arrays are (position, 2, lanes): a lane holds one range, whose two halves are the real and the
 * imaginary part. Estimates are transposed back into one array by window. */
#include "engines/windows/cpu/statistics.h"
#include "engines/windows/envelope.h"

typedef nf_vec nf_number;
typedef struct lane_terms {
    nf_vec norm, gain, offset, size, root_length, linear, quadratic, zero, huge, tolerance, one;
    nf_normalize normalize;
    bool constant;
} lane_terms;
#define NF_TERMS lane_terms
#define NF_FORMULA NF_ALWAYS_INLINE
#define nf_lesser nf_vec_min
#define nf_greater nf_vec_max
#define nf_root nf_vec_sqrt
#define nf_choose(condition, a, b) nf_vec_select((nf_vec_bits)(condition), a, b)
#define nf_fused nf_vec_multiply_add
#include "engines/windows/formula.h"

/* Points the workspace into `scratch`, which may be NULL, and returns the bytes that it takes. */
static int64_t lay_out(workspace *own, complex_vec *scratch) {
    /* Arrays lie a few lines out of step, or the same places of all would share cache sets. */
    enum { STAGGER = 5 };
    const nf_filter *filter = own->filter;
    const nf_pattern *pattern = filter->patterns[0];
    const bool segmented = filter->transform.segments > 1;
    const int64_t size = filter->transform.size, windows = filter->transform.half_range;
    const struct {
        complex_vec **array;
        int64_t count;
    } arrays[] = {
        {&own->data, size},
        {&own->work, filter->pattern_count > 1 || segmented || pattern->dtw ? size : 0},
        {&own->inverses, windows},
        {&own->means, segmented || nf_needs_means(pattern) ? windows : 0},
        {&own->lows, pattern->dtw && !segmented ? size : 0},
        {&own->highs, pattern->dtw && !segmented ? size : 0},
    };
    int64_t used = 0;
    for (size_t at = 0; at < NF_COUNT_OF(arrays); at++) {
        if (arrays[at].count == 0) continue;
        if (scratch) *arrays[at].array = scratch + used;
        used += arrays[at].count + STAGGER;
    }
    if (!own->work) own->work = own->data;
    return used * (int64_t)sizeof(complex_vec);
}

static int64_t scratch_bytes(const nf_filter *filter) {
    workspace own = {.filter = filter};
    return lay_out(&own, NULL);
}

static void prepare_paa(const workspace *own, const nf_pattern *pattern) {
    const int64_t frame_length = nf_min(pattern->frame_length, own->size);
    moving_average(own->data, own->size, frame_length, own->work);
    if (!own->lows) return;
    for (int half = 0; half < 2; half++)
        nf_envelop(half_of(own->data, half), own->size, 2, pattern->radius, 2 * pattern->radius + 1,
                   own->size, half_of(own->lows, half), half_of(own->highs, half));
    moving_average(own->lows, own->size, frame_length, own->lows);
    moving_average(own->highs, own->size, frame_length, own->highs);
}

/* Leaves the statistics, and in `work` the PAA means under DTW, or else the summed products of
 * several segments; or in `data` the transform of a single one. */
static bool analyse(workspace *own, const nf_filter_tables *tables) {
    const nf_transform transform = own->filter->transform;
    const nf_pattern *pattern = own->filter->patterns[0];
    sliding_sums sums = {{{{0}}}, {{{0}}}};
    nf_vec squares = {0};
    for (int segment = 0; segment < transform.segments; segment++) {
        const int64_t offset = (int64_t)segment * transform.segment_length;
        const bool last = segment == transform.segments - 1;
        const int64_t summed = last ? own->length - 1 - offset : transform.segment_length;
        squares += load_samples(own, offset);
        add_samples(own->data, summed, &sums);
        for (int64_t at = 0; segment == 0 && !last && at < own->windows; at++)
            own->means[at] = own->data[at];
        if (last && own->means)
            slide(*own, sums, own->data + summed, segment ? own->means : own->data, true);
        if (last && !own->means) slide(*own, sums, own->data + summed, own->data, false);

        if (pattern->dtw) {
            if (segment == 0) prepare_paa(own, pattern);
            continue;
        }
        forward(own->data, own->size, tables->twiddles, 1);
        const complex_number *spectrum = (complex_number *)tables->spectra + segment * own->size;
        for (int64_t at = 0; transform.segments > 1 && at < own->size; at++) {
            const complex_vec product = times(own->data[at], spectrum[at], false);
            own->work[at] = segment ? plus(own->work[at], product) : product;
        }
    }
    own->norm = nf_vec_sqrt(squares) * (nf_real)1.01;
    return invert(own, squares * (nf_real)nf_error_bound_of(own->filter).least_share);
}

static lane_terms terms_for(const workspace *own, const nf_pattern *pattern) {
    const nf_error_bound bound = nf_error_bound_of(own->filter);
    lane_terms terms = {
        .norm = own->norm,
        .size = nf_vec_splat((nf_real)pattern->size),
        .root_length = nf_vec_splat((nf_real)sqrt((double)own->length)),
        .linear = nf_vec_splat((nf_real)bound.linear),
        .quadratic = nf_vec_splat((nf_real)bound.quadratic),
        .huge = nf_vec_splat(NF_BY_PRECISION(NF_HUGE_FLOAT32, NF_HUGE_FLOAT64)),
        .tolerance = nf_vec_splat((nf_real)nf_profile_tolerance(pattern)),
        .one = nf_vec_splat((nf_real)(1 / pattern->unit)),
        .normalize = pattern->probe.normalize,
        .constant = pattern->probe.constant,
    };
    for (int lane = 0; lane < NF_LANES; lane++) {
        terms.gain[lane] = (nf_real)nf_gain(pattern, own->ranges[lane].form);
        terms.offset[lane] = (nf_real)nf_offset(pattern, own->ranges[lane].form.centre);
    }
    return terms;
}

/* LB_PAA both ways, and the larger of the two: the window against the query's envelope, and the
 * query against the window's. Each is weak where its own envelope is wide. */
static void lb_paa_tile(const workspace *own, const nf_pattern *pattern, const lane_terms *terms,
                        int64_t first, int64_t count, nf_vec tiles[2][TILE]) {
    const int64_t length = pattern->frame_length;
    const int64_t frames = nf_min(pattern->frames, own->filter->transform.segment_length / length);
    nf_vec lows[NF_MOST_FRAMES], highs[NF_MOST_FRAMES], levels[NF_MOST_FRAMES];
    for (int frame = 0; frame < frames; frame++) {
        lows[frame] = nf_vec_splat((nf_real)pattern->paa_lows[frame]);
        highs[frame] = nf_vec_splat((nf_real)pattern->paa_highs[frame]);
        levels[frame] = nf_vec_splat((nf_real)pattern->paa_means[frame]);
    }
    for (int64_t window = first; window < first + count; window++) {
        nf_vec slopes[2], intercepts[2], sums[2] = {{0}}, reversed[2] = {{0}};
        NF_UNROLL for (int half = 0; half < 2; half++) {
            const nf_vec inverse = *half_of(&own->inverses[window], half);
            slopes[half] = nf_paa_slope(terms, inverse);
            intercepts[half] =
                nf_paa_intercept(terms, inverse, *half_of(&own->means[window], half));
        }
        for (int frame = 0; frame < frames; frame++) {
            const int64_t at = window + frame * length;
            NF_UNROLL for (int half = 0; half < 2; half++) {
                const nf_vec slope = slopes[half], intercept = intercepts[half];
                sums[half] = nf_add_paa_term(
                    sums[half],
                    nf_vec_multiply_add(*half_of(&own->work[at], half), slope, intercept),
                    lows[frame], highs[frame]);
                if (!own->lows) continue;
                reversed[half] = nf_add_paa_term(
                    reversed[half], levels[frame],
                    nf_vec_multiply_add(*half_of(&own->lows[at], half), slope, intercept),
                    nf_vec_multiply_add(*half_of(&own->highs[at], half), slope, intercept));
            }
        }
        NF_UNROLL for (int half = 0; half < 2; half++) {
            const nf_vec larger =
                nf_choose(reversed[half] > sums[half], reversed[half], sums[half]);
            tiles[half][window - first] = nf_estimate_dtw(terms, larger * (nf_real)length,
                                                          *half_of(&own->inverses[window], half),
                                                          *half_of(&own->means[window], half));
        }
    }
}

NF_ALWAYS_INLINE void estimate_tile(workspace own, lane_terms terms, nf_normalize normalize,
                                    bool constant, int64_t first, int64_t count,
                                    nf_vec tiles[2][TILE]) {
    terms.normalize = normalize;
    terms.constant = constant;
    for (int64_t at = first; at < first + count; at++) {
        NF_UNROLL for (int half = 0; half < 2; half++) {
            const nf_vec mean =
                normalize == NF_NORMALIZE_NONE ? *half_of(&own.means[at], half) : terms.zero;
            tiles[half][at - first] =
                nf_estimate_euclidean(&terms, NF_REAL_BITS == 32, *half_of(&own.work[at], half),
                                      *half_of(&own.inverses[at], half), mean);
        }
    }
}

/* Turns a tile of windows from lanes to rows, and writes those that exist. */
static void store_tile(const workspace *own, const nf_vec *tile, int half, int64_t first,
                       nf_real *estimates) {
    nf_vec rows[NF_LANES][TILE / NF_LANES];
    for (int square = 0; square < TILE / NF_LANES; square++) {
        const nf_real *from[NF_LANES];
        NF_UNROLL for (int k = 0; k < NF_LANES; k++) from[k] =
            (const nf_real *)&tile[square * NF_LANES + k];
        NF_UNROLL for (int lane = 0; lane < NF_LANES; lane += NF_TRANSPOSE_RUN) {
            nf_vec run[NF_TRANSPOSE_RUN];
            nf_vec_transpose(from, lane, run);
            NF_UNROLL for (int k = 0; k < NF_TRANSPOSE_RUN; k++) rows[lane + k][square] = run[k];
        }
    }
    for (int lane = 0; lane < NF_LANES; lane++) {
        const nf_range range = half_range(own->ranges[lane].range, half);
        const int64_t left = range.count - first;
        if (left >= TILE) {
            NF_UNROLL for (int at = 0; at < TILE / NF_LANES; at++) nf_vec_store(
                estimates + range.first + first + (int64_t)at * NF_LANES, rows[lane][at]);
        } else if (left > 0) {
            memcpy(estimates + range.first + first, rows[lane], (size_t)left * sizeof(nf_real));
        }
    }
}

static void write_estimates(const workspace *own, const nf_pattern *pattern, nf_real *estimates) {
    const lane_terms terms = terms_for(own, pattern);
    nf_vec tiles[2][TILE] = {{{0}}};
    for (int64_t first = 0; first < own->windows; first += TILE) {
        const int64_t count = nf_min(TILE, own->windows - first);
        if (pattern->dtw)
            lb_paa_tile(own, pattern, &terms, first, count, tiles);
        else if (terms.normalize == NF_NORMALIZE_Z && !terms.constant)
            estimate_tile(*own, terms, NF_NORMALIZE_Z, false, first, count, tiles);
        else
            estimate_tile(*own, terms, terms.normalize, terms.constant, first, count, tiles);
        for (int half = 0; half < 2; half++) store_tile(own, tiles[half], half, first, estimates);
    }
}

static bool estimate(const nf_filter_tables *tables, const nf_lane_range *ranges, void *scratch) {
    const nf_filter *filter = tables->filter;
    workspace own = {filter, ranges, filter->patterns[0]->probe.length, filter->transform.size,
                     .windows = 0};
    lay_out(&own, scratch);
    for (int lane = 0; lane < NF_LANES; lane++)
        own.windows = nf_max(own.windows, half_range(ranges[lane].range, 0).count);

    const bool any_ill_conditioned = analyse(&own, tables);
    for (int at = 0; at < filter->pattern_count; at++) {
        const bool summed = filter->transform.segments > 1;
        if (!filter->patterns[at]->dtw)
            inverse_of_product(own.work, summed ? own.work : own.data,
                               summed ? NULL : (complex_number *)tables->spectra + at * own.size,
                               own.size, tables->twiddles, 1);
        write_estimates(&own, filter->patterns[at], filter->estimates[at]);
    }
    return any_ill_conditioned;
}

/* Conjugated, which makes the product a correlation, and divided by the size for the inverse. */
static void make_spectra(const nf_filter_tables *tables, int64_t first, void *scratch) {
    const nf_filter *filter = tables->filter;
    const nf_transform transform = filter->transform;
    const int64_t size = transform.size;
    const int64_t lanes =
        nf_min(NF_LANES, (int64_t)filter->pattern_count * transform.segments - first);
    complex_vec *data = scratch;
    memset(data, 0, (size_t)size * sizeof *data);
    for (int lane = 0; lane < lanes; lane++) {
        const nf_pattern *pattern = filter->patterns[(first + lane) / transform.segments];
        const int64_t offset = (first + lane) % transform.segments * transform.segment_length;
        for (int64_t at = 0; at < nf_min(transform.segment_length, pattern->probe.length - offset);
             at++)
            data[at].re[lane] = (nf_real)pattern->shape[offset + at];
    }
    forward(data, size, tables->twiddles, 1);
    const nf_real share = 1 / (nf_real)size;
    for (int lane = 0; lane < lanes; lane++) {
        complex_number *spectrum = (complex_number *)tables->spectra + (first + lane) * size;
        for (int64_t at = 0; at < size; at++)
            spectrum[at] = (complex_number){data[at].re[lane] * share, -data[at].im[lane] * share};
    }
}

static int32_t find_at_most(const void *estimates, int32_t from, int32_t end, float bound) {
    const nf_real *values = estimates;
    const nf_vec bounds = nf_vec_splat(bound);
    if (from < end && values[from] <= bound) return from;
    while (from + NF_LANES <= end && nf_vec_all_above(nf_vec_load(values + from), bounds))
        from += NF_LANES;
    while (from < end && values[from] > bound) from++;
    return from;
}

static nf_page_summary summarize(const void *estimates, int32_t count) {
    const nf_real *values = estimates;
    const nf_vec far = nf_vec_splat(NF_REAL_INFINITY);
    nf_vec leasts[2] = {far, far};
    int32_t at = 0;
    for (; at + 2 * NF_LANES <= count; at += 2 * NF_LANES) {
        leasts[0] = nf_vec_min(leasts[0], nf_vec_load(values + at));
        leasts[1] = nf_vec_min(leasts[1], nf_vec_load(values + at + NF_LANES));
    }
    leasts[0] = nf_vec_min(leasts[0], leasts[1]);
    nf_real least = NF_REAL_INFINITY;
    for (int lane = 0; lane < NF_LANES; lane++)
        least = leasts[0][lane] < least ? leasts[0][lane] : least;
    for (; at < count; at++) least = values[at] < least ? values[at] : least;
    nf_page_summary summary = {(float)least, (float)least, 0};
    if (least >= 0) {
        summary.where = find_at_most(values, 0, count, summary.least);
        return summary;
    }
    summary.best = INFINITY;
    for (at = 0; at < count; at++) {
        if (values[at] < 0 || values[at] >= summary.best) continue;
        summary.best = (float)values[at];
        summary.where = at;
    }
    return summary;
}

static void accumulate(const void *estimates, int32_t from, int32_t end, double weight, bool first,
                       void *sums) {
    const nf_real *values = estimates, by = (nf_real)weight;
    const nf_vec zero = {0};
    nf_real *to = sums;
    for (; from + NF_LANES <= end; from += NF_LANES) {
        const nf_vec some = nf_vec_load(values + from);
        const nf_vec weighted =
            nf_choose(some == NF_REAL_INFINITY, some, nf_vec_max(some, zero) * by);
        nf_vec_store(to + from, (first ? zero : nf_vec_load(to + from)) + weighted);
    }
    for (; from < end; from++) to[from] = (first ? 0 : to[from]) + NF_WEIGHTED(values[from], by);
}

const nf_filter_kernels NF_VARIANT(nf_filter_kernels_for) = {
    NF_LANES, scratch_bytes, make_spectra, estimate, summarize, find_at_most, accumulate};
