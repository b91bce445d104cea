/* The plain loops that define the distance from a query q to a window w, for one channel:
 *     d = sqrt(sum_i (q[i] - w'[i])^2),
 * where w' is w as it is, centred or z-normalised. Both are contiguous float64, and sums run in
 * index order. */
#ifndef NF_ENGINES_WINDOWS_REFERENCE_H
#define NF_ENGINES_WINDOWS_REFERENCE_H

#include <float.h>
#include <math.h>

#include "core/base.h"
#include "nearfar/search.h"

/* sum = add(sum, term) for each sample i, in order. On the GPU a whole warp takes a window: its
 * lanes find the terms together, and then each adds them all. Zeros past the end change nothing.
 * A file whose threads each take a window defines NF_FOLD_IN_ONE_THREAD first. */
#if defined(__CUDA_ARCH__) && !defined(NF_FOLD_IN_ONE_THREAD)
#define NF_FOLD(sum, add, length, term)                                                            \
    nf_fold_in_warp(                                                                               \
        &(sum), length, [](double a, double b) { return add(a, b); },                              \
        [&](int64_t i) { return term; })

template <class Add, class Term>
static inline __device__ void nf_fold_in_warp(double *sum, int64_t length, Add add, Term term) {
    constexpr int LANES = 32, RUN = 4 * LANES; /* a block is one warp */
    __shared__ __align__(16) double terms[RUN];
    double ahead[RUN / LANES], total = *sum;
    for (int64_t first = 0; first < length + RUN; first += RUN) {
#pragma unroll
        for (int k = 0; k < RUN / LANES; k++) {
            const int64_t i = first + k * LANES + threadIdx.x;
            ahead[k] = i < length ? term(i) : 0;
        }
        if (first > 0) {
#pragma unroll 32
            for (int at = 0; at < RUN; at++) total = add(total, terms[at]);
        }
        __syncwarp();
#pragma unroll
        for (int k = 0; k < RUN / LANES; k++) terms[k * LANES + threadIdx.x] = ahead[k];
        __syncwarp();
    }
    *sum = total;
}
#else
#define NF_FOLD(sum, add, length, term)                                                            \
    for (int64_t i = 0; i < (length); i++) (sum) = add(sum, term)
#endif

NF_INLINE double nf_add(double sum, double value) {
    return sum + value;
}

NF_INLINE double nf_add_square(double sum, double value) {
    return fma(value, value, sum);
}

/* Sums of squares in this range have neither overflowed nor lost digits. */
#define NF_LEAST_SQUARES 0x1p-700
#define NF_MOST_SQUARES 0x1p700

/* How to normalise a window. Scales are powers of two, and change no digits. */
typedef struct nf_window_form {
    double scale, origin, mean, factor;
    bool constant; /* only ever under z */
} nf_window_form;

NF_INLINE double nf_normalized(nf_window_form form, double value) {
    return (value * form.scale - form.origin - form.mean) * form.factor;
}

NF_INLINE nf_window_form nf_centring_form(const double *window, int64_t length, double scale) {
    nf_window_form form = {scale, window[0] * scale, 0, 1, false};
    double sum = 0;
    NF_FOLD(sum, nf_add, length, window[i] * scale - form.origin);
    form.mean = sum / (double)length;
    return form;
}

NF_INLINE double nf_sum_of_squares(nf_window_form form, const double *window, int64_t length) {
    double squares = 0;
    NF_FOLD(squares, nf_add_square, length, nf_normalized(form, window[i]));
    return squares;
}

/* `scale` is the query's, and plays no part under z. */
NF_INLINE nf_window_form nf_form_of_window(const double *window, int64_t length,
                                           nf_normalize normalize, double scale) {
    nf_window_form form = {scale, 0, 0, 1, false};
    if (normalize == NF_NORMALIZE_NONE) return form;
    if (normalize == NF_NORMALIZE_MEAN) return nf_centring_form(window, length, scale);
    form = nf_centring_form(window, length, 1);
    double squares = nf_sum_of_squares(form, window, length);
    if (!(squares >= NF_LEAST_SQUARES && squares <= NF_MOST_SQUARES)) {
        form.constant = squares == 0;
        for (int64_t i = 1; form.constant && i < length; i++)
            form.constant = window[i] == window[0];
        if (form.constant) return form;
        form = nf_centring_form(window, length, squares < 1 ? 0x1p600 : 0x1p-600);
        squares = nf_sum_of_squares(form, window, length);
    }
    form.factor = 1 / sqrt(squares / (double)length); /* NaN if the window has a gap */
    return form;
}

/* Without z, a query whose largest value is extreme is scaled. */
NF_INLINE bool nf_is_extreme(double size) {
    return size > 0x1p400 || (size > 0 && size < 0x1p-400);
}

NF_INLINE double nf_scale_for_query(const double *query, int64_t length) {
    double largest = 0;
    for (int64_t i = 0; i < length; i++)
        if (fabs(query[i]) > largest) largest = fabs(query[i]);
    return !nf_is_extreme(largest) ? 1 : largest > 1 ? 0x1p-600 : 0x1p600;
}

/* One channel of a query, as the reference sees it. */
typedef struct nf_probe {
    const double *values; /* normalised */
    int64_t length;
    nf_normalize normalize;
    bool constant; /* only ever under z */
    bool all_zero; /* never under z */
    double scale;  /* 1 under z; otherwise it keeps the squares of extreme queries in range */
} nf_probe;

/* Completes a probe that has its length, normalisation and scale, and returns its query's form. */
NF_INLINE nf_window_form nf_complete_probe(nf_probe *probe, const double *query) {
    const nf_window_form form =
        nf_form_of_window(query, probe->length, probe->normalize, probe->scale);
    probe->constant = form.constant;
    probe->all_zero = probe->normalize != NF_NORMALIZE_Z;
    for (int64_t i = 0; probe->all_zero && i < probe->length; i++)
        probe->all_zero = nf_normalized(form, query[i]) == 0;
    if (probe->all_zero) probe->scale = 1;
    return form;
}

/* The same, and normalises the query in place. */
static inline void nf_normalize_probe(nf_probe *probe, double *values) {
    const nf_window_form form = nf_complete_probe(probe, values);
    for (int64_t i = 0; i < probe->length; i++) values[i] = nf_normalized(form, values[i]);
}

/* Under z, whether a convention gives the distance under either metric, and which. */
NF_INLINE bool nf_settled_by_convention(const nf_probe *probe, nf_window_form form,
                                        double *distance) {
    *distance = probe->constant && form.constant ? 0 : sqrt((double)probe->length);
    if (isnan(form.factor)) *distance = INFINITY;
    return probe->constant || form.constant || isnan(form.factor);
}

NF_INLINE double nf_distance_of_sum(const nf_probe *probe, double sum) {
    return sqrt(sum) / probe->scale;
}

/* A query of zeros sets no scale, so a tiny window's squares may have vanished from this sum. */
NF_INLINE bool nf_may_have_underflowed(const nf_probe *probe, double sum) {
    return probe->all_zero && sum < NF_LEAST_SQUARES;
}

/* LB_Keogh may stop above this sum, for windows beyond `limit`. */
NF_INLINE double nf_keogh_enough(const nf_probe *probe, double limit) {
    const double scaled = limit * probe->scale; /* before squaring, which could underflow */
    return scaled * scaled * (1 + 1e-9) + DBL_MIN;
}

NF_INLINE bool nf_keogh_holds(const nf_probe *probe, double sum) {
    return sum <= NF_MOST_SQUARES && !probe->constant && !nf_may_have_underflowed(probe, sum);
}

NF_INLINE double nf_norm_of_tiny_window(const nf_probe *probe, const double *window) {
    const nf_window_form form = nf_form_of_window(window, probe->length, probe->normalize, 0x1p600);
    const double sum = nf_sum_of_squares(form, window, probe->length);
    return sum <= DBL_MAX ? sqrt(sum) * 0x1p-600 : 0; /* or it was a vast constant, centred */
}

/* A sum that overflows or underflows is taken again at another scale. `pending` is NULL, or the
 * form that the probe's values have yet to be put in. */
NF_INLINE double nf_distance_from(const nf_probe *probe, const nf_window_form *pending,
                                  const double *window) {
    double scale = probe->scale, shrink = 1;
    for (;;) {
        const nf_window_form form =
            nf_form_of_window(window, probe->length, probe->normalize, scale);
        double distance, sum = 0;
        if (nf_settled_by_convention(probe, form, &distance)) return distance;
        NF_FOLD(sum, nf_add_square, probe->length,
                (pending ? nf_normalized(*pending, probe->values[i]) : probe->values[i]) * shrink -
                    nf_normalized(form, window[i]));
        if (nf_may_have_underflowed(probe, sum)) return nf_norm_of_tiny_window(probe, window);
        if (sum <= DBL_MAX) return sqrt(sum) / scale;
        if (scale < 1) return INFINITY;
        scale *= 0x1p-600;
        shrink *= 0x1p-600;
    }
}

NF_INLINE double nf_window_distance(const nf_probe *probe, const double *window) {
    return nf_distance_from(probe, NULL, window);
}

/* The same from a query as it lies in its series, which needs no memory. */
NF_INLINE double nf_distance_between(const double *query, const double *window, int64_t length,
                                     nf_normalize normalize) {
    nf_probe probe = {query, length, normalize, false, false, 1};
    if (normalize != NF_NORMALIZE_Z) probe.scale = nf_scale_for_query(query, length);
    const nf_window_form form = nf_complete_probe(&probe, query);
    return nf_distance_from(&probe, &form, window);
}

/* A window with its form. The factor is NaN unless the window's scale is 1, and under z it varies.
 */
typedef struct nf_formed_window {
    const double *samples;
    nf_window_form form;
} nf_formed_window;

/* nf_distance_between, from the sum of the squared differences of two such windows. */
NF_INLINE double nf_distance_of_formed_sum(double sum, const double *query, const double *window,
                                           int64_t length, nf_normalize normalize) {
    const double least = normalize == NF_NORMALIZE_Z ? 0 : NF_LEAST_SQUARES;
    if (sum >= least && sum <= DBL_MAX) return sqrt(sum);
    return nf_distance_between(query, window, length, normalize);
}

/* nf_distance_between, in one pass. */
NF_INLINE double nf_distance_of_formed(nf_formed_window query, nf_formed_window window,
                                       int64_t length, nf_normalize normalize) {
    double sum = 0;
    NF_FOLD(sum, nf_add_square, length,
            nf_normalized(query.form, query.samples[i]) -
                nf_normalized(window.form, window.samples[i]));
    return nf_distance_of_formed_sum(sum, query.samples, window.samples, length, normalize);
}

/* The mean of the channels' distances. The shares serve where the sum overflows. */
typedef struct nf_channel_mean {
    double sum, shares;
} nf_channel_mean;

NF_INLINE void nf_add_channel(nf_channel_mean *mean, double distance, int64_t channels) {
    mean->sum += distance;
    mean->shares += distance / (double)channels;
}

NF_INLINE double nf_mean_of_channels(nf_channel_mean mean, int64_t channels) {
    return isinf(mean.sum) ? mean.shares : mean.sum / (double)channels;
}

/* Whether the window needs the DTW recurrence, after normalising by `*form`. If not, `*distance` is
 * set. A window so large that its cells might overflow dwarfs the query, and so no warping brings
 * it nearer. Warping gains nothing against a query of zeros either. */
NF_INLINE bool nf_needs_dtw(const nf_probe *probe, const double *window, nf_window_form *form,
                            double *distance) {
    *form = nf_form_of_window(window, probe->length, probe->normalize, probe->scale);
    if (nf_settled_by_convention(probe, *form, distance)) return false;
    if (probe->normalize == NF_NORMALIZE_Z) return true;
    if (!probe->all_zero && nf_sum_of_squares(*form, window, probe->length) <= 0x1p1000)
        return true;
    *distance = nf_window_distance(probe, window);
    return false;
}

#endif
