#include "rule_reference.h"

#include <stdlib.h>

enum { MATCH, DOWN, ASIDE };

/* For +, -, *, / and sqrt, float64 arithmetic rounded to float32 equals float32 arithmetic. */
static double rounded(const plain_pair *pair, double value) {
    return pair->dtype == NF_FLOAT32 ? (float)value : value;
}

static double plus(const plain_pair *pair, double a, double b) {
    return rounded(pair, rounded(pair, a) + rounded(pair, b));
}

static double fused(const plain_pair *pair, double a, double b, double c) {
    return pair->dtype == NF_FLOAT32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static double *frames_of(const dtw_case *made, const side *of, int64_t index, int64_t *length) {
    const void *values = side_series(made, of, of->compared, index);
    const int64_t channels = made->shape.channels;
    const nf_dtype dtype = made->shape.dtype;
    const bool derives = made->shape.measure.derivative;
    *length = side_length(of, index) - (derives ? 2 : 0);
    double *frames = allocate(*length * channels, sizeof *frames);
    for (int64_t at = 0; at < *length * channels; at++) {
        const double first = frames[at] = nf_get_real(values, dtype, at);
        if (derives)
            frames[at] = (nf_get_real(values, dtype, at + channels) - first +
                          (nf_get_real(values, dtype, at + 2 * channels) - first) / 2) /
                         2;
        if (dtype == NF_FLOAT32) frames[at] = (float)frames[at];
    }
    return frames;
}

/* `other` is a frame; or NULL, for `constant` in each channel. */
static double frame_cost(const plain_pair *pair, int32_t cost, const double *frame,
                         const double *other, double constant) {
    double sum = 0;
    for (int64_t c = 0; c < pair->channels; c++) {
        const double gap = plus(pair, frame[c], other ? -other[c] : -constant);
        if (pair->channels == 1 && cost != NF_COST_SQUARED) return fabs(gap);
        sum = cost == NF_COST_ABSOLUTE ? plus(pair, sum, fabs(gap)) : fused(pair, gap, gap, sum);
    }
    return cost == NF_COST_EUCLIDEAN ? rounded(pair, sqrt(sum)) : sum;
}

static double cost_at(const plain_pair *pair, int32_t cost, int64_t i, int64_t j) {
    return frame_cost(pair, cost, pair->x + i * pair->channels, pair->y + j * pair->channels, 0);
}

/* Of leaving out frame `at`, under TWE or ERP. */
static double deletion(const plain_pair *pair, const double *series, int64_t at) {
    const nf_measure *measure = pair->measure;
    const double *frame = series + at * pair->channels;
    if (measure->metric == NF_METRIC_ERP)
        return frame_cost(pair, NF_COST_EUCLIDEAN, frame, NULL, measure->gap);
    return plus(pair,
                frame_cost(pair, NF_COST_EUCLIDEAN, frame, at ? frame - pair->channels : NULL, 0),
                plus(pair, measure->nu, measure->lmbda));
}

static bool in_window(const plain_pair *pair, int64_t i, int64_t j) {
    const nf_measure *measure = pair->measure;
    if (measure->itakura > 0) {
        const nf_parallelogram shape = nf_parallelogram_of(measure->itakura, pair->n, pair->m);
        const nf_row_range rows = nf_parallelogram_rows(&shape, j);
        return i >= rows.first && i <= rows.last;
    }
    const int64_t share =
        nf_ceil_div((int64_t)measure->radius_percent * nf_max(pair->n, pair->m), 100);
    const nf_band band =
        nf_dtw_band(measure->radius_percent >= 0 ? share : measure->radius, pair->n, pair->m);
    return j - i >= band.low && j - i <= band.high;
}

static double *sum_at(const plain_pair *pair, int64_t i, int64_t j) {
    return pair->sums + (i + 1) * (pair->m + 1) + j + 1;
}

static double least_of(const double moves[3]) {
    return fmin(moves[MATCH], fmin(moves[DOWN], moves[ASIDE]));
}

/* `moves` holds the three sums before the cell, and gets what the cell compares. */
static double dtw_sum(const plain_pair *pair, int64_t i, int64_t j, double moves[3]) {
    const nf_measure *measure = pair->measure;
    const double cost = cost_at(pair, measure->cost, i, j);
    if (measure->step == NF_STEP_SYMMETRIC2) {
        moves[MATCH] = plus(pair, moves[MATCH], i + j > 0 ? 2 * cost : cost);
        moves[DOWN] = plus(pair, moves[DOWN], cost);
        moves[ASIDE] = plus(pair, moves[ASIDE], cost);
        return least_of(moves);
    }
    if (measure->step == NF_STEP_ASYMMETRIC) {
        moves[ASIDE] = j >= 2 ? *sum_at(pair, i - 1, j - 2) : INFINITY;
    } else {
        moves[DOWN] = plus(pair, moves[DOWN], measure->penalty);
        moves[ASIDE] = plus(pair, moves[ASIDE], measure->penalty);
    }
    const double gap = plus(pair, pair->x[i], -pair->y[j]);
    return pair->channels == 1 && measure->cost == NF_COST_SQUARED
               ? fused(pair, gap, gap, least_of(moves))
               : plus(pair, least_of(moves), cost);
}

static double cell_sum(const plain_pair *pair, int64_t i, int64_t j, double moves[3]) {
    const nf_measure *measure = pair->measure;
    const double offset = fabs((double)(i - j));
    double match = cost_at(pair, NF_COST_EUCLIDEAN, i, j), powers = 0;
    switch (measure->metric) {
    case NF_METRIC_DTW: return dtw_sum(pair, i, j, moves);
    case NF_METRIC_LCSS: moves[MATCH] -= match <= rounded(pair, measure->epsilon); break;
    case NF_METRIC_WDTW:
        return least_of(moves) +
               cost_at(pair, NF_COST_SQUARED, i, j) /
                   (1 + exp(-measure->steepness * (offset - (double)nf_max(pair->n, pair->m) / 2)));
    case NF_METRIC_SOFT_DTW:
        if (isinf(least_of(moves))) return INFINITY;
        for (int at = 0; at < 3; at++)
            powers += exp((least_of(moves) - moves[at]) / measure->gamma);
        return cost_at(pair, NF_COST_SQUARED, i, j) + least_of(moves) -
               measure->gamma * log(powers);
    default:
        if (measure->metric == NF_METRIC_TWE) {
            match = plus(pair, match, i && j ? cost_at(pair, NF_COST_EUCLIDEAN, i - 1, j - 1) : 0);
            match = plus(pair, match, 2 * rounded(pair, measure->nu) * offset);
        }
        moves[MATCH] = plus(pair, moves[MATCH], match);
        moves[DOWN] = plus(pair, moves[DOWN], deletion(pair, pair->x, i));
        moves[ASIDE] = plus(pair, moves[ASIDE], deletion(pair, pair->y, j));
    }
    return least_of(moves);
}

static double border_of(const plain_pair *pair, const double *series, int64_t length) {
    if (pair->measure->metric == NF_METRIC_LCSS) return (double)nf_min(pair->n, pair->m);
    if (pair->measure->metric != NF_METRIC_ERP) return INFINITY;
    double sum = 0;
    for (int64_t at = 0; at < length; at++) sum = plus(pair, sum, deletion(pair, series, at));
    return sum;
}

static void fill_matrix(const plain_pair *pair) {
    const double top = pair->measure->open_ends ? 0 : border_of(pair, pair->y, pair->m);
    const double left = border_of(pair, pair->x, pair->n);
    *sum_at(pair, -1, -1) = pair->measure->metric == NF_METRIC_LCSS ? left : 0;
    for (int64_t j = 0; j < pair->m; j++) *sum_at(pair, -1, j) = top;
    for (int64_t i = 0; i < pair->n; i++) {
        *sum_at(pair, i, -1) = left;
        for (int64_t j = 0; j < pair->m; j++) {
            double moves[] = {*sum_at(pair, i - 1, j - 1), *sum_at(pair, i - 1, j),
                              *sum_at(pair, i, j - 1)};
            *sum_at(pair, i, j) = in_window(pair, i, j) ? cell_sum(pair, i, j, moves) : INFINITY;
            unsigned char move = MATCH;
            while (moves[move] > least_of(moves)) move++;
            pair->from[sum_at(pair, i, j) - pair->sums] = move;
        }
    }
}

plain_pair plain_pair_of(const dtw_case *made, int64_t i, int64_t j) {
    const nf_measure *measure = &made->shape.measure;
    plain_pair pair = {measure, made->shape.dtype, .channels = made->shape.channels};
    pair.x = frames_of(made, &made->x, i, &pair.n);
    pair.y = frames_of(made, &made->y, j, &pair.m);
    pair.sums = allocate((pair.n + 1) * (pair.m + 1), sizeof *pair.sums);
    pair.from = allocate((pair.n + 1) * (pair.m + 1), sizeof *pair.from);
    fill_matrix(&pair);
    const double *last = sum_at(&pair, pair.n - 1, 0);
    pair.end = pair.m - 1;
    for (int64_t end = pair.m - 1; measure->open_ends && end >= 0; end--)
        if (last[end] <= last[pair.end]) pair.end = end;
    pair.distance = last[pair.end];
    if (measure->metric == NF_METRIC_LCSS) pair.distance /= (double)nf_min(pair.n, pair.m);
    if (measure->metric == NF_METRIC_DTW && measure->cost == NF_COST_SQUARED && measure->root)
        pair.distance = sqrt(pair.distance);
    pair.distance = rounded(&pair, pair.distance);
    return pair;
}

void plain_pair_free(const plain_pair *pair) {
    free(pair->x);
    free(pair->y);
    free(pair->sums);
    free(pair->from);
}

int64_t plain_path(const plain_pair *pair, int64_t *path) {
    const bool skips = pair->measure->step == NF_STEP_ASYMMETRIC;
    int64_t count = 0;
    for (int64_t i = pair->n - 1, j = pair->end; i >= 0 && j >= 0;) {
        const int move = pair->from[sum_at(pair, i, j) - pair->sums];
        if (pair->measure->metric != NF_METRIC_LCSS ||
            (move == MATCH && *sum_at(pair, i, j) < *sum_at(pair, i - 1, j - 1))) {
            path[2 * count] = i;
            path[2 * count++ + 1] = j;
        }
        i -= move != ASIDE || skips;
        j -= move == DOWN ? 0 : move == ASIDE && skips ? 2 : 1;
    }
    return count;
}

void plain_gradients(const plain_pair *pair, double *of_x, double *of_y) {
    const int64_t width = pair->m + 1, steps[] = {width + 1, width, 1};
    double *flows = allocate((pair->n + 1) * width, sizeof *flows);
    flows[pair->n * width + pair->m] = 1;
    for (int64_t i = pair->n - 1; i >= 0; i--)
        for (int64_t j = pair->m - 1; j >= 0; j--) {
            const int64_t at = sum_at(pair, i, j) - pair->sums;
            if (isinf(pair->sums[at])) continue;
            const double soft = pair->sums[at] - cost_at(pair, NF_COST_SQUARED, i, j);
            for (int move = 0; move < 3; move++)
                flows[at - steps[move]] +=
                    flows[at] * exp((soft - pair->sums[at - steps[move]]) / pair->measure->gamma);
            for (int64_t c = 0; c < pair->channels; c++) {
                const double gap =
                    pair->x[i * pair->channels + c] - pair->y[j * pair->channels + c];
                of_x[i * pair->channels + c] += 2 * flows[at] * gap;
                of_y[j * pair->channels + c] -= 2 * flows[at] * gap;
            }
        }
    free(flows);
}
