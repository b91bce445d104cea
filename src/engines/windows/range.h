/* How the FFT filter (MASS) scales a range of windows, and how far it can err. Shared by the CPU
 * and GPU.
 *
 * A range's samples are centred and scaled in float64, and rounded to the filter's precision, whose
 * unit roundoff is u. Let U be the norm of all that is transformed, and b the norm of a window
 * about its own mean. The query's shape has norm 1.
 *
 * Each level of a transform of size N errs by under 6u: in norm for the two forward transforms, and
 * so by Cauchy-Schwarz in each product; term by term for the inverse. Rounding the inputs and the
 * formulas adds under 64u, and each segment u. A product therefore errs by under
 *     (18 log2 N + 64 + segments) u U.
 * Sums over windows slide in float64, so b^2 errs by under 8 (m + N) 2^-53 U^2; that also covers
 * the reference's own rounding. With r = U / b, a window's correlation errs by under linear r +
 * quadratic r^2. Where r is too large for that to be of use, the window is ill-conditioned. It gets
 * another try in a range that leaves out its large neighbours. */
#ifndef NF_ENGINES_WINDOWS_RANGE_H
#define NF_ENGINES_WINDOWS_RANGE_H

#include "engines/windows/ops.h"

/* Sizes whose squares are still far from overflow. */
#define NF_HUGE_FLOAT32 1e15F
#define NF_HUGE_FLOAT64 1e100

/* Of one channel's distance in float64, relative to max(1, d). The mean over channels is within
 * twice this. */
#define NF_TOLERANCE 4e-7

/* Only the reference can tell whether the distances from a vast query overflow. */
NF_INLINE double nf_profile_tolerance(const nf_pattern *pattern) {
    return pattern->unit < 1e150 ? NF_TOLERANCE : 0;
}

/* The greater of `bound` and what follows from a float64 estimate, with room for its rounding. */
NF_INLINE float nf_raised_bound(float bound, double estimate, double one) {
    const double least = estimate * (1 - NF_TOLERANCE - 0x1p-23) - NF_TOLERANCE * one - 1e-30;
    const float raised = least < (double)NF_HUGE_FLOAT32 ? (float)least : NF_HUGE_FLOAT32;
    return least > 0 && raised > bound ? raised : bound;
}

typedef struct nf_error_bound {
    double linear, quadratic;
    double least_share; /* b^2 up to this share of U^2 is ill-conditioned */
} nf_error_bound;

static inline nf_error_bound nf_error_bound_of(const nf_filter *filter) {
    const bool single = filter->dtype == NF_FLOAT32;
    const double size = filter->transform.size, length = (double)filter->patterns[0]->probe.length;
    const double quadratic = 8 * (length + size) * 0x1p-53;
    /* In float64, short queries can stand a far greater r within the tolerance. */
    const double useful = single ? 4e-6 : fmin(2e-5, 4 * quadratic / NF_TOLERANCE);
    const nf_error_bound bound = {(18 * log2(size) + 64 + filter->transform.segments) *
                                      (single ? 0x1p-24 : 0x1p-53),
                                  quadratic, fmax(useful, 100 * quadratic)};
    return bound;
}

/* Of the samples under a range. `mean` is NaN if one is not finite. */
typedef struct nf_range_summary {
    double low, high, mean;
} nf_range_summary;

/* A sample x becomes fma(x, scale, shift). Those surveyed are then at most 4 in size. The bound
 * holds for any centre, and for any scale that keeps U far from underflow and overflow. So the GPU
 * surveys only a few samples, which puts U at 1 or more. It surveys them all if U^2 then comes out
 * above this. */
#define NF_MOST_GUESSED_SQUARES 0x1p40

typedef struct nf_range_form {
    double centre, scale, shift;
} nf_range_form;

NF_INLINE nf_range_form nf_form_of_range(nf_range_summary survey) {
    const double spread = fmax(survey.high / 2 - survey.low / 2, 0x1p-1022);
    const double centre = fmin(fmax(survey.mean, survey.low), survey.high);
    const double scale = ldexp(1.0, -(int)nf_min(ilogb(spread), 1022));
    const nf_range_form form = {centre, scale, -centre * scale};
    return form;
}

NF_INLINE bool nf_needs_means(const nf_pattern *pattern) {
    return pattern->dtw || pattern->probe.normalize == NF_NORMALIZE_NONE;
}

/* What turns scaled samples into a pattern's units, measured from the query's mean. */
NF_INLINE double nf_gain(const nf_pattern *pattern, nf_range_form form) {
    return 1 / (form.scale * pattern->unit);
}

NF_INLINE double nf_offset(const nf_pattern *pattern, double centre) {
    return (centre - pattern->origin - pattern->mean) / pattern->unit;
}

/* The estimate of a window whose distance is known, in units. */
NF_INLINE double nf_estimate_known(const nf_pattern *pattern, double distance, bool bound) {
    if (!(distance < NF_HUGE_FLOAT64) || nf_profile_tolerance(pattern) == 0) return NF_UNKNOWN;
    return bound ? fmax(0.0, fmin(distance, (double)NF_HUGE_FLOAT32) * (1 - 1e-6) - 1e-30)
                 : distance;
}

/* The estimate for all windows of a range whose samples all equal `level`, under either metric. */
NF_INLINE double nf_estimate_constant(const nf_pattern *pattern, double level, bool bound) {
    if (pattern->probe.normalize != NF_NORMALIZE_NONE && pattern->size == 0) return 0;
    if (pattern->probe.normalize != NF_NORMALIZE_NONE && fabs(pattern->size - 1) < 1e-6) return 1;
    const double gap = pattern->probe.normalize == NF_NORMALIZE_NONE
                           ? sqrt((double)pattern->probe.length) * nf_offset(pattern, level)
                           : 0;
    return nf_estimate_known(pattern, hypot(pattern->size, gap), bound);
}

#endif
