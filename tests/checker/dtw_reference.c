#include "dtw_reference.h"

/* For +, - and sqrt, float64 arithmetic rounded to float32 equals float32 arithmetic. */
static double rounded(const nf_pair_measure *measure, double value) {
    return measure->dtype == NF_FLOAT32 ? (float)value : value;
}

static double add_cost(const nf_pair_measure *measure, double sum, double d) {
    if (measure->absolute) return rounded(measure, sum + fabs(d));
    return measure->dtype == NF_FLOAT32 ? fmaf((float)d, (float)d, (float)sum) : fma(d, d, sum);
}

static double least(double a, double b) {
    return a < b ? a : b;
}

/* As the paper has it: repeating or dropping `sample`, between these two. */
static double split_cost(const nf_pair_measure *measure, double sample, double before,
                         double other) {
    const double c = measure->parameters[0];
    if ((before <= sample && sample <= other) || (before >= sample && sample >= other)) return c;
    return rounded(measure, c + least(rounded(measure, fabs(sample - before)),
                                      rounded(measure, fabs(sample - other))));
}

void add_msm_costs(const nf_pair_measure *measure, const void *x, int64_t i, const void *y,
                   int64_t j, double sums[3]) {
    const int64_t step = measure->channels;
    const double a = nf_get_real(x, measure->dtype, i * step),
                 b = nf_get_real(y, measure->dtype, j * step);
    sums[0] += rounded(measure, fabs(a - b));
    if (i > 0) sums[1] += split_cost(measure, a, nf_get_real(x, measure->dtype, (i - 1) * step), b);
    if (j > 0) sums[2] += split_cost(measure, b, nf_get_real(y, measure->dtype, (j - 1) * step), a);
    for (int at = 0; at < 3; at++) sums[at] = rounded(measure, sums[at]);
}

void nf_dtw_reference_border(const nf_pair_measure *measure, int64_t m, double *row) {
    row[0] = 0;
    for (int64_t j = 0; j < m; j++) row[j + 1] = measure->open_ends ? 0 : INFINITY;
}

void nf_dtw_reference_row(const nf_pair_measure *measure, const void *x, int64_t i, const void *y,
                          int64_t m, nf_band band, double *row) {
    const int64_t channels = measure->channels;
    const int64_t first = nf_max(0, i + band.low), last = nf_min(m - 1, i + band.high);
    double diagonal = row[first];
    row[first] = INFINITY;
    for (int64_t j = first; j <= last; j++) {
        const double up = row[j + 1], left = row[j];
        double best = least(diagonal, rounded(measure, least(up, left) + measure->penalty));
        if (measure->metric == NF_METRIC_MSM) {
            double sums[] = {diagonal, up, left};
            add_msm_costs(measure, x, i, y, j, sums);
            best = least(sums[0], least(sums[1], sums[2]));
        }
        for (int64_t channel = 0; measure->metric == NF_METRIC_DTW && channel < channels;
             channel++) {
            const double d = nf_get_real(x, measure->dtype, i * channels + channel) -
                             nf_get_real(y, measure->dtype, j * channels + channel);
            best = add_cost(measure, best, rounded(measure, d));
        }
        diagonal = up;
        row[j + 1] = best;
    }
}

double nf_dtw_reference(const nf_pair_measure *measure, const void *x, int64_t n, const void *y,
                        int64_t m, double *row) {
    const nf_band band = nf_dtw_band(measure->radius, n, m);
    double sum = 0;
    for (int64_t at = 0; at < (measure->metric == NF_METRIC_DTW ? 1 : measure->channels); at++) {
        const size_t skipped = (size_t)at * nf_real_size(measure->dtype);
        nf_dtw_reference_border(measure, m, row);
        for (int64_t i = 0; i < n; i++)
            nf_dtw_reference_row(measure, (const char *)x + skipped, i, (const char *)y + skipped,
                                 m, band, row);
        sum = rounded(measure, sum + row[m]);
    }
    for (int64_t j = 0; measure->open_ends && j < m; j++) sum = least(sum, row[j + 1]);
    return measure->root ? rounded(measure, sqrt(sum)) : sum;
}
