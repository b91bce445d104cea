/* Sliding-window statistics for MASS: the mean, and 1 / b with b^2 = sum x^2 - (sum x)^2 / m, from
 * running sums in float64. Arrays are laid out as in lanes.c. Part of a SIMD template. */
#ifndef NF_ENGINES_WINDOWS_CPU_STATISTICS_H
#define NF_ENGINES_WINDOWS_CPU_STATISTICS_H

#include "engines/windows/cpu/fft.h"
#include "engines/windows/cpu/kernels.h"

/* Samples and estimates pass between rows and lanes through tiles of this length. */
enum { TILE = 64 };

NF_ALWAYS_INLINE nf_vec *half_of(complex_vec *both, int half) {
    return half ? &both->im : &both->re;
}

typedef struct sliding_sums {
    nf_wide sum[2][NF_WIDE_PARTS], squares[2][NF_WIDE_PARTS];
} sliding_sums;

typedef struct workspace {
    const nf_filter *filter;
    const nf_lane_range *ranges;
    int64_t length, size;
    int64_t windows; /* per half, in the lane that has most */
    complex_vec *data;
    complex_vec *work;             /* for what must outlast `data`'s transform; else the same */
    complex_vec *inverses, *means; /* of each window; the means only where they are needed */
    complex_vec *lows, *highs;     /* under DTW, the series' envelope, averaged over frames */
    nf_vec norm;
} workspace;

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
                    in_tile[k] = nf_vec_multiply_add(run[k], run[k], in_tile[k]);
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
        NF_UNROLL for (int k = 0; k < 2 * NF_WIDE_PARTS; k++) {
            const nf_wide value =
                nf_wide_load(half_of(&samples[at], k / NF_WIDE_PARTS), k % NF_WIDE_PARTS);
            sums.sum[k / NF_WIDE_PARTS][k % NF_WIDE_PARTS] += value;
            sums.squares[k / NF_WIDE_PARTS][k % NF_WIDE_PARTS] += value * value;
        }
    }
    *to = sums;
}

/* Writes each window's sum of squares about its mean to `inverses`. The sums start without the
 * first window's last sample, which is entering[0]. `leaving` may be the means. */
NF_ALWAYS_INLINE void slide(workspace own, sliding_sums sums, complex_vec *entering,
                            complex_vec *leaving, bool with_means) {
    const double share = 1 / (double)own.length;
    for (int64_t at = 0; at < own.windows; at++) {
        NF_UNROLL for (int k = 0; k < 2 * NF_WIDE_PARTS; k++) {
            const int half = k / NF_WIDE_PARTS, part = k % NF_WIDE_PARTS;
            const nf_wide in = nf_wide_load(half_of(&entering[at], half), part);
            const nf_wide out = nf_wide_load(half_of(&leaving[at], half), part);
            const nf_wide sum = sums.sum[half][part] + in, mean = sum * share;
            const nf_wide squares = nf_wide_multiply_add(in, in, sums.squares[half][part]);
            nf_wide_store(half_of(&own.inverses[at], half), part,
                          nf_wide_multiply_add(-sum, mean, squares));
            if (with_means) nf_wide_store(half_of(&own.means[at], half), part, mean);
            sums.sum[half][part] = sum - out;
            sums.squares[half][part] = nf_wide_multiply_add(-out, out, squares);
        }
    }
}

NF_ALWAYS_INLINE bool all_conditioned(const workspace *own, nf_vec least) {
    complex_vec lowest = own->inverses[0];
    for (const complex_vec *at = own->inverses, *end = at + own->windows; at < end; at++)
        lowest = (complex_vec){nf_vec_min(lowest.re, at->re), nf_vec_min(lowest.im, at->im)};
    return nf_vec_all_above(nf_vec_min(lowest.re, lowest.im), least);
}

/* Turns the sums of squares into inverses of norms. Returns whether any window is
 * ill-conditioned. */
static bool invert(const workspace *own, nf_vec least) {
    if (all_conditioned(own, least)) {
        for (complex_vec *at = own->inverses, *end = at + own->windows; at < end; at++)
            *at = (complex_vec){nf_vec_inverse_root(at->re), nf_vec_inverse_root(at->im)};
        return false;
    }
    nf_vec_bits left[2] = {{0}}, ill_conditioned = {0};
    for (int lane = 0; lane < NF_LANES; lane++)
        for (int half = 0; half < 2; half++)
            left[half][lane] = half_range(own->ranges[lane].range, half).count;
    for (complex_vec *at = own->inverses, *end = at + own->windows; at < end; at++) {
        NF_UNROLL for (int half = 0; half < 2; half++) {
            nf_vec *squares = half_of(at, half);
            const nf_vec_bits conditioned = (nf_vec_bits)(*squares > least);
            *squares = (nf_vec)((nf_vec_bits)nf_vec_inverse_root(*squares) & conditioned);
            left[half] -= 1; /* negative past the lane's last window */
            ill_conditioned |= ~(conditioned | left[half]);
        }
    }
    for (int lane = 1; lane < NF_LANES; lane++) ill_conditioned[0] |= ill_conditioned[lane];
    return ill_conditioned[0] < 0;
}

/* to[i] is the mean of `frame_length` values from from[i] on. `to` may be `from`. */
static void moving_average(complex_vec *from, int64_t size, int64_t frame_length, complex_vec *to) {
    sliding_sums sums = {{{{0}}}, {{{0}}}};
    add_samples(from, frame_length - 1, &sums);
    const double share = 1 / (double)frame_length;
    for (int64_t at = 0; at + frame_length <= size; at++) {
        NF_UNROLL for (int k = 0; k < 2 * NF_WIDE_PARTS; k++) {
            const int half = k / NF_WIDE_PARTS, part = k % NF_WIDE_PARTS;
            const nf_wide sum = sums.sum[half][part] +
                                nf_wide_load(half_of(&from[at + frame_length - 1], half), part);
            sums.sum[half][part] = sum - nf_wide_load(half_of(&from[at], half), part);
            nf_wide_store(half_of(&to[at], half), part, sum * share);
        }
    }
}

#endif
