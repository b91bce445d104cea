/* SIMD template: the filter, with one range a lane. */
#include "search/cpu/fft.h"
#include "search/cpu/kernels.h"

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
#include "search/formula.h"

/* Samples and estimates pass between rows and lanes through tiles of this length. */
enum { TILE = 64 };

/* The lanes of a vector in float64, in as many vectors as that takes. */
enum { PARTS = sizeof(double) / sizeof(nf_real) };
typedef double wide_part __attribute__((vector_size(NF_VECTOR_BYTES)));
typedef nf_real narrow_part __attribute__((vector_size(NF_VECTOR_BYTES / PARTS)));

NF_ALWAYS_INLINE wide_part widen(const nf_vec *from, int part) {
    narrow_part some;
    memcpy(&some, (const char *)from + (size_t)part * sizeof some, sizeof some);
#if NF_REAL_BITS == 32 && defined(NF_SIMD_AVX2) /* GCC converts in two halves otherwise */
    return _mm256_cvtps_pd(some);
#elif NF_REAL_BITS == 32 && defined(NF_SIMD_AVX512)
    return _mm512_cvtps_pd(some);
#else
    return __builtin_convertvector(some, wide_part);
#endif
}

NF_ALWAYS_INLINE void store_narrow(nf_vec *to, int part, wide_part value) {
    const narrow_part some = __builtin_convertvector(value, narrow_part);
    memcpy((char *)to + (size_t)part * sizeof some, &some, sizeof some);
}

NF_ALWAYS_INLINE nf_vec *half_of(complex_vec *both, int half) {
    return half ? &both->im : &both->re;
}

/* Of one window in each half. */
typedef struct moments {
    complex_vec squares; /* about the mean; later, 1 / b */
    complex_vec mean;
} moments;

typedef struct sliding_sums {
    wide_part sum[2][PARTS], squares[2][PARTS];
} sliding_sums;

typedef struct workspace {
    const nf_filter *filter;
    const nf_lane_range *ranges;
    int64_t length, size;
    int64_t windows; /* a half, in the lane that has most */
    complex_vec *data;
    complex_vec *work; /* for what must outlast `data`'s transform; else the same */
    moments *stats;
    nf_vec norm;
} workspace;

static bool needs_work_buffer(const nf_filter *filter) {
    return filter->pattern_count > 1 || filter->transform.segments > 1 || filter->patterns[0]->dtw;
}

/* Buffers lie a few lines out of step, or the same places of all would share cache sets. */
enum { STAGGER = 5 };

static int64_t scratch_bytes(const nf_filter *filter) {
    return ((int64_t)filter->transform.size + STAGGER) * (needs_work_buffer(filter) ? 2 : 1) *
               (int64_t)sizeof(complex_vec) +
           nf_half_range(filter->transform) * (int64_t)sizeof(moments);
}

/* The first half has the odd window. */
static nf_range half_range(nf_range range, int half) {
    const int32_t first_count = (range.count + 1) / 2;
    return half ? (nf_range){range.first + first_count, range.count - first_count}
                : (nf_range){range.first, first_count};
}

NF_ALWAYS_INLINE void scale_tile(const double *restrict from, int64_t count, nf_range_form form,
                                 nf_real *restrict to) {
    /* The product is exact, so this rounds as a fused one would. */
    for (int64_t at = 0; at < count; at++) to[at] = (nf_real)(from[at] * form.scale + form.shift);
}

/* Fills `data` with each half's samples from `offset` on, then zeros. Returns their squared norm.
 */
static nf_vec load_samples(const workspace *own, int64_t offset) {
    _Alignas(nf_vec) nf_real tile[NF_LANES][TILE];
    const nf_real *rows[NF_LANES];
    nf_vec squares = {0};
    for (int64_t first = 0; first < own->size; first += TILE) {
        for (int half = 0; half < 2; half++) {
            for (int lane = 0; lane < NF_LANES; lane++) {
                const nf_range range = half_range(own->ranges[lane].range, half);
                const int64_t left =
                    range.count ? range.count + own->length - 1 - offset - first : 0;
                const double *from =
                    own->filter->samples + (left > 0 ? range.first + offset + first : 0);
                rows[lane] = tile[lane];
                if (left >= TILE) {
                    scale_tile(from, TILE, own->ranges[lane].form, tile[lane]);
                } else {
                    memset(tile[lane], 0, sizeof tile[lane]);
                    scale_tile(from, left, own->ranges[lane].form, tile[lane]);
                }
            }
            nf_vec in_tile[NF_TRANSPOSE_RUN] = {{0}};
            for (int at = 0; at < TILE; at += NF_TRANSPOSE_RUN) {
                nf_vec run[NF_TRANSPOSE_RUN];
                nf_vec_transpose(rows, at, run);
                NF_UNROLL for (int k = 0; k < NF_TRANSPOSE_RUN; k++) {
                    *half_of(&own->data[first + at + k], half) = run[k];
                    in_tile[k] = multiply_add(run[k], run[k], in_tile[k]);
                }
            }
            NF_UNROLL for (int k = 1; k < NF_TRANSPOSE_RUN; k++) in_tile[0] += in_tile[k];
            squares += in_tile[0];
        }
    }
    return squares;
}

static void add_samples(complex_vec *samples, int64_t count, sliding_sums *to) {
    sliding_sums sums = *to;
    for (int64_t at = 0; at < count; at++) {
        NF_UNROLL for (int k = 0; k < 2 * PARTS; k++) {
            const wide_part value = widen(half_of(&samples[at], k / PARTS), k % PARTS);
            sums.sum[k / PARTS][k % PARTS] += value;
            sums.squares[k / PARTS][k % PARTS] += value * value;
        }
    }
    *to = sums;
}

/* The sums start without the first window's last sample, which is entering[0]. Sample `at` is
 * leaving[at * leaving_step], and may be where that window's moments go. */
static void slide(const workspace *own, sliding_sums sums, complex_vec *entering,
                  complex_vec *leaving, int64_t leaving_step) {
    const double share = 1 / (double)own->length;
    for (int64_t at = 0; at < own->windows; at++) {
        NF_UNROLL for (int k = 0; k < 2 * PARTS; k++) {
            const int half = k / PARTS, part = k % PARTS;
            const wide_part in = widen(half_of(&entering[at], half), part);
            const wide_part out = widen(half_of(&leaving[at * leaving_step], half), part);
            const wide_part sum = sums.sum[half][part] + in, mean = sum * share;
            const wide_part squares = sums.squares[half][part] + in * in;
            store_narrow(half_of(&own->stats[at].squares, half), part, squares - sum * mean);
            store_narrow(half_of(&own->stats[at].mean, half), part, mean);
            sums.sum[half][part] = sum - out;
            sums.squares[half][part] = squares - out * out;
        }
    }
}

/* Turns the sums of squares into inverses of norms. Returns whether any window is vague. */
static bool invert(const workspace *own, nf_vec least) {
    nf_vec_bits counts[2], vague = {0};
    for (int lane = 0; lane < NF_LANES; lane++)
        for (int half = 0; half < 2; half++)
            counts[half][lane] = half_range(own->ranges[lane].range, half).count;
    for (int64_t at = 0; at < own->windows; at++) {
        NF_UNROLL for (int half = 0; half < 2; half++) {
            nf_vec *squares = half_of(&own->stats[at].squares, half);
            const nf_vec_bits sharp = (nf_vec_bits)(*squares > least);
            *squares = (nf_vec)((nf_vec_bits)(1 / nf_vec_sqrt(*squares)) & sharp);
            vague |= ~sharp & (nf_vec_bits)(counts[half] > (nf_real_bits)at);
        }
    }
    for (int lane = 1; lane < NF_LANES; lane++) vague[0] |= vague[lane];
    return vague[0] != 0;
}

static void average_steps(const workspace *own, int64_t step_length) {
    sliding_sums sums = {{{{0}}}, {{{0}}}};
    add_samples(own->data, step_length - 1, &sums);
    const double share = 1 / (double)step_length;
    for (int64_t at = 0; at + step_length <= own->size; at++) {
        NF_UNROLL for (int k = 0; k < 2 * PARTS; k++) {
            const int half = k / PARTS, part = k % PARTS;
            wide_part *sum = &sums.sum[half][part];
            *sum += widen(half_of(&own->data[at + step_length - 1], half), part);
            store_narrow(half_of(&own->work[at], half), part, *sum * share);
            *sum -= widen(half_of(&own->data[at], half), part);
        }
    }
}

/* Leaves the statistics, and in `work` the means over steps under DTW, or else the summed products
 * of several segments; or in `data` the transform of a single one. */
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
            own->stats[at].mean = own->data[at];
        if (last)
            slide(own, sums, own->data + summed, segment ? &own->stats->mean : own->data,
                  segment ? sizeof(moments) / sizeof(complex_vec) : 1);

        if (pattern->dtw) {
            if (segment == 0) average_steps(own, nf_min(pattern->step_length, own->size));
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
        .tolerance = nf_vec_splat((nf_real)NF_PROFILE_TOLERANCE),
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

/* Steps go in pairs, so that four sums hide each other's latency. An odd one is left out. */
static void bound_tile_by_steps(const workspace *own, const nf_pattern *pattern,
                                const lane_terms *terms, int64_t first, int64_t count,
                                nf_vec tiles[2][TILE]) {
    const int64_t length = pattern->step_length;
    const int64_t steps = nf_min(pattern->steps, own->filter->transform.segment_length / length);
    nf_real lows[NF_MOST_STEPS], highs[NF_MOST_STEPS];
    for (int step = 0; step < steps; step++) {
        lows[step] = (nf_real)pattern->step_lows[step];
        highs[step] = (nf_real)pattern->step_highs[step];
    }
    for (int64_t at = 0; at < count; at++) {
        moments *stats = &own->stats[first + at];
        nf_vec slopes[2], intercepts[2], sums[2][2] = {{{0}}};
        NF_UNROLL for (int half = 0; half < 2; half++) {
            const nf_vec inverse = *half_of(&stats->squares, half);
            slopes[half] = nf_step_slope(terms, inverse);
            intercepts[half] = nf_step_intercept(terms, inverse, *half_of(&stats->mean, half));
        }
        complex_vec *means = own->work + first + at;
        for (int step = 0; step + 1 < steps; step += 2) {
            NF_UNROLL for (int k = 0; k < 4; k++) {
                const int own_step = step + k / 2, half = k % 2;
                const nf_vec value = multiply_add(*half_of(&means[own_step * length], half),
                                                  slopes[half], intercepts[half]);
                sums[k / 2][half] =
                    nf_add_step(sums[k / 2][half], value, nf_vec_splat(lows[own_step]),
                                nf_vec_splat(highs[own_step]));
            }
        }
        NF_UNROLL for (int half = 0; half < 2; half++) {
            const nf_vec sum = sums[0][half] + sums[1][half];
            tiles[half][at] =
                nf_estimate_dtw(terms, sum * (nf_real)length, *half_of(&stats->squares, half),
                                *half_of(&stats->mean, half));
        }
    }
}

NF_ALWAYS_INLINE void estimate_tile(const workspace *own, lane_terms terms, nf_normalize normalize,
                                    int64_t first, int64_t count, nf_vec tiles[2][TILE]) {
    terms.normalize = normalize;
    for (int64_t at = 0; at < count; at++) {
        moments *stats = &own->stats[first + at];
        NF_UNROLL for (int half = 0; half < 2; half++) tiles[half][at] = nf_estimate_euclidean(
            &terms, NF_REAL_BITS == 32, *half_of(&own->work[first + at], half),
            *half_of(&stats->squares, half), *half_of(&stats->mean, half));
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
            bound_tile_by_steps(own, pattern, &terms, first, count, tiles);
        else if (terms.normalize == NF_NORMALIZE_Z)
            estimate_tile(own, terms, NF_NORMALIZE_Z, first, count, tiles);
        else
            estimate_tile(own, terms, terms.normalize, first, count, tiles);
        for (int half = 0; half < 2; half++) store_tile(own, tiles[half], half, first, estimates);
    }
}

static bool estimate(const nf_filter_tables *tables, const nf_lane_range *ranges, void *scratch) {
    const nf_filter *filter = tables->filter;
    workspace own = {filter, ranges, filter->patterns[0]->probe.length, filter->transform.size,
                     .data = scratch};
    own.work = own.data + (needs_work_buffer(filter) ? own.size + STAGGER : 0);
    own.stats = (moments *)(own.work + own.size + STAGGER);
    for (int lane = 0; lane < NF_LANES; lane++)
        own.windows = nf_max(own.windows, half_range(ranges[lane].range, 0).count);

    const bool any_vague = analyse(&own, tables);
    for (int at = 0; at < filter->pattern_count; at++) {
        const bool summed = filter->transform.segments > 1;
        if (!filter->patterns[at]->dtw)
            inverse_of_product(own.work, summed ? own.work : own.data,
                               summed ? NULL : (complex_number *)tables->spectra + at * own.size,
                               own.size, tables->twiddles, 1);
        write_estimates(&own, filter->patterns[at], filter->estimates[at]);
    }
    return any_vague;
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

const nf_filter_kernels NF_VARIANT(nf_filter_kernels_for) = {NF_LANES, scratch_bytes, make_spectra,
                                                             estimate, summarize,     find_at_most};
