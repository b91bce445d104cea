#include "jobs/search/pattern.h"

#include "core/memory.h"
#include "engines/elastic/envelope.h"

static double scale_for(const double *query, int64_t length) {
    double largest = 0;
    for (int64_t i = 0; i < length; i++)
        if (fabs(query[i]) > largest) largest = fabs(query[i]);
    return nf_scale_for(largest);
}

/* The filter's error bound presumes that the shape sums to 0, so its mean is refined. */
static void find_shape(const double *query, nf_pattern *pattern, double *shape) {
    const int64_t length = pattern->probe.length;
    const double scale = scale_for(query, length);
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

static void average_ops(const nf_pattern *pattern, const double *envelope, double *means) {
    const double scale = pattern->probe.scale;
    const bool raw = pattern->probe.normalize == NF_NORMALIZE_NONE;
    for (int step = 0; step < pattern->steps; step++) {
        double sum = 0;
        for (int i = 0; i < pattern->step_length; i++, envelope++)
            sum += raw ? *envelope - pattern->origin * scale - pattern->mean * scale : *envelope;
        means[step] = sum / pattern->step_length / (pattern->unit * scale);
    }
}

/* Where the arrays lie in one allocation. */
typedef struct arrays {
    double *values, *shape, *lows, *highs, *step_lows, *step_highs, *step_means;
} arrays;

static arrays arrays_in(double *all, int64_t length, bool dtw) {
    if (!dtw) return (arrays){.values = all, .shape = all + length};
    double *steps = all + 4 * length;
    return (arrays){all,
                    all + length,
                    all + 2 * length,
                    all + 3 * length,
                    steps,
                    steps + NF_MOST_STEPS,
                    steps + 2 * (int64_t)NF_MOST_STEPS};
}

static void fill_arrays(const double *query, int64_t stride, nf_pattern *pattern, arrays own) {
    nf_probe *probe = &pattern->probe;
    const int64_t length = probe->length;
    for (int64_t i = 0; i < length; i++) own.values[i] = query[i * stride];
    probe->scale = probe->normalize == NF_NORMALIZE_Z ? 1 : scale_for(own.values, length);
    find_shape(own.values, pattern, own.shape);
    nf_normalize_probe(probe, own.values);
    if (!pattern->dtw) return;

    const int64_t radius = pattern->radius;
    nf_envelop(own.values, length, 1, radius, 2 * radius + 1, length, own.lows, own.highs);
    average_ops(pattern, own.lows, own.step_lows);
    average_ops(pattern, own.highs, own.step_highs);
    average_ops(pattern, own.values, own.step_means);
}

nf_status nf_pattern_prepare(nf_context *context, const double *query, int64_t length,
                             int64_t stride, const nf_search_options *options,
                             nf_pattern *pattern) {
    const int64_t radius = options->radius == NF_NO_RADIUS ? length : options->radius;
    *pattern = (nf_pattern){
        .probe = {.length = length, .normalize = (nf_normalize)options->normalize},
        .radius = nf_min(radius, length - 1),
        .step_length = (int)nf_ceil_div(length, NF_MOST_STEPS),
    };
    pattern->dtw = options->metric == NF_METRIC_DTW && options->radius != 0;
    pattern->steps = (int)(length / pattern->step_length);

    const int64_t count = pattern->dtw ? 4 * length + 3 * (int64_t)NF_MOST_STEPS : 2 * length;
    double *kept, *made;
    NF_TRY(nf_alloc(context, context->device, count, sizeof *kept, "the query", &kept));
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *made, "the query", &made));
    fill_arrays(query, stride, pattern, arrays_in(made, length, pattern->dtw));
    NF_TRY(nf_copy(context, context->device, kept, NF_CPU, made, count * (int64_t)sizeof *kept));
    nf_scope_close(context, scope);

    const arrays own = arrays_in(kept, length, pattern->dtw);
    pattern->probe.values = own.values;
    pattern->shape = own.shape;
    pattern->lows = own.lows;
    pattern->highs = own.highs;
    pattern->step_lows = own.step_lows;
    pattern->step_highs = own.step_highs;
    pattern->step_means = own.step_means;
    return NF_OK;
}
