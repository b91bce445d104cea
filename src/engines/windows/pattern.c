#include "engines/windows/pattern.h"

#include "engines/windows/envelope.h"

/* The filter's error bound presumes that the shape sums to 0, so its mean is refined. */
static void find_shape(const double *query, nf_pattern *pattern, double *shape) {
    const int64_t length = pattern->probe.length;
    const double scale = nf_scale_for_query(query, length);
    const nf_window_form form = nf_centring_form(query, length, scale);
    double rest = 0, lost = 0, squares = 0;
    for (int64_t i = 0; i < length; i++) {
        shape[i] = nf_normalized(form, query[i]);
        const double term = shape[i] - lost, sum = rest + term; /* Kahan's summation */
        lost = sum - rest - term;
        rest = sum;
    }
    rest /= (double)length;
    for (int64_t i = 0; i < length; i++) {
        shape[i] -= rest;
        squares += shape[i] * shape[i];
    }
    const double norm = sqrt(squares);
    for (int64_t i = 0; norm > 0 && i < length; i++) shape[i] /= norm;

    pattern->origin = query[0];
    pattern->mean = (form.mean + rest) / scale;
    if (pattern->probe.normalize == NF_NORMALIZE_Z) {
        pattern->unit = sqrt((double)length);
        pattern->size = norm > 0;
        return;
    }
    const double to_constant = sqrt(nf_sum_of_squares(form, query, length)) / scale;
    pattern->unit = to_constant > 0 && to_constant <= DBL_MAX ? to_constant : 1 / fmin(scale, 1);
    pattern->size = norm / (pattern->unit * scale);
}

static void average_frames(const nf_pattern *pattern, const double *envelope, double *means) {
    const double scale = pattern->probe.scale;
    const bool raw = pattern->probe.normalize == NF_NORMALIZE_NONE;
    for (int frame = 0; frame < pattern->frames; frame++) {
        double sum = 0;
        for (int i = 0; i < pattern->frame_length; i++, envelope++)
            sum += raw ? *envelope - pattern->origin * scale - pattern->mean * scale : *envelope;
        means[frame] = sum / pattern->frame_length / (pattern->unit * scale);
    }
}

/* Where the arrays lie in one allocation. */
typedef struct arrays {
    double *values, *shape, *lows, *highs, *paa_lows, *paa_highs, *paa_means;
} arrays;

static arrays arrays_in(double *all, int64_t length, bool dtw) {
    if (!dtw) return (arrays){.values = all, .shape = all + length};
    double *frames = all + 4 * length;
    return (arrays){all,
                    all + length,
                    all + 2 * length,
                    all + 3 * length,
                    frames,
                    frames + NF_MOST_FRAMES,
                    frames + 2 * (int64_t)NF_MOST_FRAMES};
}

static void fill_arrays(const double *query, int64_t stride, nf_pattern *pattern, arrays own) {
    nf_probe *probe = &pattern->probe;
    const int64_t length = probe->length;
    for (int64_t i = 0; i < length; i++) own.values[i] = query[i * stride];
    probe->scale = probe->normalize == NF_NORMALIZE_Z ? 1 : nf_scale_for_query(own.values, length);
    find_shape(own.values, pattern, own.shape);
    nf_normalize_probe(probe, own.values);
    if (!pattern->dtw) return;

    const int64_t radius = pattern->radius;
    nf_envelop(own.values, length, 1, radius, 2 * radius + 1, length, own.lows, own.highs);
    average_frames(pattern, own.lows, own.paa_lows);
    average_frames(pattern, own.highs, own.paa_highs);
    average_frames(pattern, own.values, own.paa_means);
}

int64_t nf_pattern_plan(int64_t length, const nf_search_options *options, nf_pattern *pattern) {
    const int64_t radius = options->radius == NF_NO_RADIUS ? length : options->radius;
    *pattern = (nf_pattern){
        .probe = {.length = length, .normalize = (nf_normalize)options->normalize},
        .radius = nf_min(radius, length - 1),
        .frame_length = (int)nf_ceil_div(length, NF_MOST_FRAMES),
    };
    pattern->dtw = options->metric == NF_METRIC_DTW && options->radius != 0;
    pattern->frames = (int)(length / pattern->frame_length);
    return nf_round_up(pattern->dtw ? 4 * length + 3 * (int64_t)NF_MOST_FRAMES : 2 * length, 8);
}

void nf_pattern_fill(const double *query, int64_t stride, double *made, double *kept,
                     nf_pattern *pattern) {
    fill_arrays(query, stride, pattern, arrays_in(made, pattern->probe.length, pattern->dtw));
    const arrays own = arrays_in(kept, pattern->probe.length, pattern->dtw);
    pattern->probe.values = own.values;
    pattern->shape = own.shape;
    pattern->lows = own.lows;
    pattern->highs = own.highs;
    pattern->paa_lows = own.paa_lows;
    pattern->paa_highs = own.paa_highs;
    pattern->paa_means = own.paa_means;
}
