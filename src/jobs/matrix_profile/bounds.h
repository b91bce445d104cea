/* The filter of the matrix profile, and how far it can err. Shared by the CPU and GPU.
 *
 * Along a diagonal of the matrix of pairs, the product c of two centred windows follows SCAMP's
 * update (Zimmerman et al., 2019), in float64:
 *     c(i, j) = c(i - 1, j - 1) + df_i dg_j + df_j dg_i,
 *     df_i = (new - old) / 2,   dg_i = (new - mean_i) + (old - mean_{i-1}),
 * where `new` is the last sample of window i, and `old` the first of the window before. Then
 *     d^2 = w_i + w_j - 2 f_i f_j c + m g^2.
 * Under z, w = m and f = sqrt(m) / a, where a is a window's norm about its mean; both are 0 for a
 * constant window. Otherwise w = a^2 and f = 1. Without normalising, g is the gap between the
 * means, and otherwise 0.
 *
 * A diagonal starts from a direct product in each tile, and again at each *restart*: a window whose
 * norm is below 1 / NF_MP_MOST_FALL of those before it. Let u = 2^-53, L the most steps since a
 * start, and A and B the greatest norms of the rows and the columns in those steps.
 * - Means are compensated sums about a window's first sample, and err by under 8 u A. So
 *   |df| <= sqrt(2) A errs by u of itself, |dg| <= 2 A errs by under 21 u A, and a step by under
 *   80 u A B.
 * - A direct product takes the column's samples from their first, which gives a norm of up to
 *   (1 + sqrt(m)) B. It errs by under (2 m^1.5 + 16 m) u A B.
 * - The norms, the formula, the gap and the reference's own sums each err by a few m u of a^2, b^2
 *   or d^2. The reference's error in a mean shifts a whole window, and adds under 16 m^3 u^2.
 * With e = (80 L + 2 m^1.5 + 64 m + 256) u + 16 m^3 u^2, d^2 therefore errs by under
 *     2 e f_i f_j A B + e d^2.
 * Under z that first term is 2 e m (A / a) (B / b). By AM-GM it is at most the sum of two *slacks*,
 * e (f A)^2 for each window, which is what an interval uses. */
#ifndef NF_JOBS_MATRIX_PROFILE_BOUNDS_H
#define NF_JOBS_MATRIX_PROFILE_BOUNDS_H

#include "engines/windows/reference.h"

#define NF_MP_MOST_FALL 1024.0

/* The filter's samples are cut off at this size. Norms count as no less than its inverse. */
#define NF_MP_MOST_SIZE 0x1p300

/* The share of d^2 that the tiles' test gives up, so that it can take each mean as one double.
 * It also covers adding up the channels. */
#define NF_MP_LEVEL_SHARE 0x1p-20

static inline double nf_mp_error_of(int64_t length, int64_t steps) {
    const double m = (double)length;
    return (80 * (double)steps + 2 * m * sqrt(m) + 64 * m + 256) * 0x1p-53 +
           16 * m * m * m * 0x1p-106;
}

/* What a window is to the filter, in all its channels. */
enum {
    NF_MP_ABSENT = 1,    /* it has a gap or is barred, and so is in no pair */
    NF_MP_CONSTANT = 2,  /* under z, with one channel: constants.c finds its pairs */
    NF_MP_RESTART = 4,   /* diagonals start anew in its row and its column */
    NF_MP_UNBOUNDED = 8, /* too vast or tiny for the filter: all its pairs are measured */
    NF_MP_SURPLUS = 16,  /* copies before it serve any query, and one has its neighbours */
    NF_MP_EXTREME = 32,  /* without z, the reference may scale it */
    NF_MP_SKIPPED = NF_MP_ABSENT | NF_MP_CONSTANT | NF_MP_SURPLUS
};

/* One channel of a window. */
typedef struct nf_mp_terms {
    double df, dg;
    double factor; /* f */
    /* For the tiles' test. Under z, 1 / f, and what to add to the limit for any partner's error.
     * Otherwise, sqrt(m / 2) times the mean, or 0 if centred; and a lower bound of w / 2. */
    union {
        double size, level;
    };
    union {
        double margin, half_weight;
    };
    double weight, slack; /* w, and the slack */
    double mean;          /* from its first sample */
} nf_mp_terms;

/* What is kept of one channel's nf_formed_window. */
typedef struct nf_mp_form {
    double mean, factor;
} nf_mp_form;

/* A series, prepared. Arrays hold one channel after the other. */
typedef struct nf_mp_series {
    int32_t windows;
    int64_t stride;         /* between the channels of the next two */
    const double *samples;  /* the caller's values */
    const double *filtered; /* scaled by a power of two, cut off, and with gaps filled */
    const nf_mp_terms *terms;
    const nf_mp_form *forms;
    const uint8_t *flags;
    /* The k-th window before it that no query can tell from it, or -1; or NULL. */
    const int32_t *kth_copy;
    /* In a right profile, its k-th copy on that side, after which none is a neighbour; or NULL. */
    const int32_t *horizons;
    /* On the host: for a surplus window, the copy that has its neighbours; or NULL. */
    const int32_t *stand_ins;
} nf_mp_series;

NF_INLINE const nf_mp_terms *nf_mp_terms_of(const nf_mp_series *series, int64_t channel,
                                            int64_t window) {
    return series->terms + channel * series->windows + window;
}

NF_INLINE double nf_mp_step(double product, const nf_mp_terms *row, const nf_mp_terms *column) {
    return fma(row->df, column->dg, fma(column->df, row->dg, product));
}

/* The terms `first`, `first + step` and so on of a direct product. */
NF_INLINE double nf_mp_product(const double *row, double row_mean, const double *column,
                               int64_t length, int first, int step) {
    double sum = 0;
    for (int64_t at = first; at < length; at += step)
        sum = fma(row[at] - row[0] - row_mean, column[at] - column[0], sum);
    return sum;
}

/* Holds the square of a distance, in the units of the filter's samples. */
typedef struct nf_mp_interval {
    double low, high;
} nf_mp_interval;

/* `gap` is sqrt(m) g. */
NF_INLINE nf_mp_interval nf_mp_interval_of(const nf_mp_terms *row, const nf_mp_terms *column,
                                           double product, double gap, double error) {
    const double squared =
        row->weight + column->weight - 2 * product * row->factor * column->factor + gap * gap;
    const double slack = row->slack + column->slack + error * fabs(squared);
    const nf_mp_interval interval = {squared > slack ? squared - slack : 0,
                                     squared > 0 ? squared + slack : slack};
    return interval;
}

#endif
