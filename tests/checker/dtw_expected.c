/* What each job should return, by the plainest loops. */
#include <stdlib.h>

#include "dtw_case.h"
#include "dtw_reference.h"

static double negated_product(nf_dtype dtype, const void *x, const void *y, int64_t width) {
    double sum = 0;
    for (int64_t at = 0; at < width; at++) {
        const double a = nf_get_real(x, dtype, at), b = nf_get_real(y, dtype, at);
        sum = dtype == NF_FLOAT32 ? fmaf((float)-a, (float)b, (float)sum) : fma(-a, b, sum);
    }
    return sum;
}

static double expected_distance(const dtw_case *made, int64_t i, int64_t j, double *row) {
    const void *x = side_series(made, &made->x, made->x.compared, i);
    const void *y = side_series(made, &made->y, made->y.compared, j);
    const int64_t n = side_length(&made->x, i), m = side_length(&made->y, j);
    const int32_t metric = made->shape.measure.metric;
    if (metric == NF_METRIC_DOT)
        return negated_product(made->shape.dtype, x, y, n * made->shape.channels);
    return nf_dtw_reference(&made->measure, x, n, y, m, row) / (metric == NF_METRIC_COSINE ? 2 : 1);
}

double *expected_distances(const dtw_case *made) {
    const side *x = &made->x, *y = &made->y;
    double *distances = allocate(x->count * y->count, sizeof *distances);
    double *row = allocate(y->offsets[y->count] + 1, sizeof *row);
    for (int64_t i = 0; i < x->count; i++)
        for (int64_t j = 0; j < y->count; j++)
            distances[i * y->count + j] = expected_distance(made, i, j, row);
    free(row);
    return distances;
}

void expected_neighbors(const dtw_case *made, int64_t query, int64_t k, int64_t *indices) {
    const double *row = made->distances + query * made->y.count;
    bool *taken = allocate(made->y.count, sizeof *taken);
    if (made->self) taken[query] = true;
    for (int64_t rank = 0; rank < k; rank++) {
        int64_t best = -1;
        for (int64_t j = 0; j < made->y.count; j++)
            if (!taken[j] && (best < 0 || row[j] < row[best])) best = j;
        indices[rank] = best;
        taken[best] = true;
    }
    free(taken);
}

int64_t expected_path(const dtw_case *made, int64_t x, int64_t y, int64_t *path) {
    const nf_pair_measure *measure = &made->measure;
    const int64_t n = side_length(&made->x, x), m = side_length(&made->y, y), width = m + 1;
    /* The whole matrix, after a border row and column. */
    double *sums = allocate((n + 1) * width, sizeof *sums);
    nf_dtw_reference_border(measure, m, sums);
    const nf_band band = nf_dtw_band(measure->radius, n, m);
    for (int64_t i = 0; i < n; i++) {
        double *row = sums + (i + 1) * width;
        memcpy(row, row - width, (size_t)width * sizeof *row);
        nf_dtw_reference_row(measure, side_series(made, &made->x, made->x.compared, x), i,
                             side_series(made, &made->y, made->y.compared, y), m, band, row);
    }

    int64_t i = n, j = m, steps = 0;
    for (int64_t end = m; measure->open_ends && end >= 1; end--)
        if (sums[n * width + end] <= sums[n * width + j]) j = end;
    int64_t *backwards = allocate(2 * (n + m), sizeof *backwards);
    while (i > 0) {
        backwards[2 * steps] = i - 1;
        backwards[2 * steps++ + 1] = j - 1;
        const double *cell = sums + i * width + j;
        double before[] = {cell[-width - 1], cell[-width], cell[-1]};
        if (measure->metric == NF_METRIC_MSM)
            add_msm_costs(measure, side_series(made, &made->x, made->x.compared, x), i - 1,
                          side_series(made, &made->y, made->y.compared, y), j - 1, before);
        double aside = fmin(before[1], before[2]) + measure->penalty;
        if (measure->dtype == NF_FLOAT32) aside = (float)aside;
        const bool diagonal = before[0] <= aside, up = before[1] <= before[2];
        i -= diagonal || up;
        j -= diagonal || !up;
    }
    for (int64_t at = 0; at < steps; at++)
        memcpy(path + 2 * at, backwards + 2 * (steps - 1 - at), 2 * sizeof *path);
    free(backwards);
    free(sums);
    return steps;
}

int64_t plain_picks(int64_t count, double (*between)(const void *of, int64_t i, int64_t j),
                    const void *of, const nf_sample_options *options, int64_t *picks,
                    double *scores) {
    const int64_t n = count, limit = options->count > 0 ? options->count : n;
    double *row = allocate(n, sizeof *row);
    bool *gone = allocate(n, sizeof *gone);
    double *nearest = allocate(n, sizeof *nearest);
    for (int64_t at = 0; at < n; at++) nearest[at] = INFINITY;
    int64_t picked = 0;
    for (; picked < options->start_count; picked++) {
        picks[picked] = options->start[picked];
        scores[picked] = INFINITY;
        gone[picks[picked]] = true;
    }
    for (int64_t applied = 0; applied < picked && picked < limit;) {
        for (int64_t at = 0; at < n; at++) row[at] = between(of, picks[applied], at);
        applied++;
        const double *score = options->rule == NF_RULE_CHAIN ? row : nearest;
        int64_t best = -1;
        for (int64_t at = 0; at < n; at++) {
            nearest[at] = fmin(nearest[at], row[at]);
            gone[at] |= options->has_threshold && row[at] < options->threshold;
            if (!gone[at] && (best < 0 || score[at] > score[best])) best = at;
        }
        if (applied < picked || best < 0) continue;
        picks[picked] = best;
        scores[picked++] = score[best];
        gone[best] = true;
    }
    free(nearest);
    free(gone);
    free(row);
    return picked;
}

static double from_matrix(const void *of, int64_t i, int64_t j) {
    const dtw_case *made = of;
    return made->distances[i * made->x.count + j];
}

int64_t expected_picks(const dtw_case *made, const nf_sample_options *options, int64_t *picks,
                       double *scores) {
    return plain_picks(made->x.count, from_matrix, made, options, picks, scores);
}
