#include "dtw_reference.h"

/* For +, - and sqrt, float64 arithmetic rounded to float32 equals float32 arithmetic. */
static double rounded(const nf_dtw_measure *measure, double value) {
    return measure->dtype == NF_FLOAT32 ? (float)value : value;
}

static double add_cost(const nf_dtw_measure *measure, double sum, double d) {
    if (measure->absolute) return rounded(measure, sum + fabs(d));
    return measure->dtype == NF_FLOAT32 ? fmaf((float)d, (float)d, (float)sum) : fma(d, d, sum);
}

static double least(double a, double b) {
    return a < b ? a : b;
}

void nf_dtw_reference_border(const nf_dtw_measure *measure, int64_t m, double *row) {
    row[0] = 0;
    for (int64_t j = 0; j < m; j++) row[j + 1] = measure->open_ends ? 0 : INFINITY;
}

void nf_dtw_reference_row(const nf_dtw_measure *measure, const void *x, int64_t i, const void *y,
                          int64_t m, nf_band band, double *row) {
    const int64_t channels = measure->channels;
    const int64_t first = nf_max(0, i + band.low), last = nf_min(m - 1, i + band.high);
    double diagonal = row[first];
    row[first] = INFINITY;
    for (int64_t j = first; j <= last; j++) {
        const double up = row[j + 1], left = row[j];
        double best = least(diagonal, rounded(measure, least(up, left) + measure->penalty));
        for (int64_t channel = 0; channel < channels; channel++) {
            const double d = nf_get_real(x, measure->dtype, i * channels + channel) -
                             nf_get_real(y, measure->dtype, j * channels + channel);
            best = add_cost(measure, best, rounded(measure, d));
        }
        diagonal = up;
        row[j + 1] = best;
    }
}

double nf_dtw_reference(const nf_dtw_measure *measure, const void *x, int64_t n, const void *y,
                        int64_t m, double *row) {
    const nf_band band = nf_dtw_band(measure->radius, n, m);
    nf_dtw_reference_border(measure, m, row);
    for (int64_t i = 0; i < n; i++) nf_dtw_reference_row(measure, x, i, y, m, band, row);
    double sum = row[m];
    for (int64_t j = 0; measure->open_ends && j < m; j++) sum = least(sum, row[j + 1]);
    return measure->root ? rounded(measure, sqrt(sum)) : sum;
}
