/* Principal components: the columns' moments, the components, and handing over the outputs. */
#include "jobs/pca/pca.h"
#include "core/options.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

#include "core/result.h"

typedef struct analysis {
    nf_pca_options options;
    const nf_table_passes *passes;
    nf_source source;
    nf_result *result;
    nf_dtype dtype;
    int64_t n, d;
    nf_matrix table;      /* as given; on the device that computes if it fits there */
    double *mean, *scale; /* as returned */
    double *low;          /* the true mean, less the rounded one */
    double *reach;        /* how far each column strays from its first value */
    double magnitude;     /* no centred and scaled value is larger in size */
    double unit;          /* the solvers see those values times this */
} analysis;

static nf_status read_options(nf_context *context, const nf_pca_options *given, analysis *job) {
    nf_pca_options *options = &job->options;
    NF_TRY(nf_read_options(context, &nf_pca_table, given, options));
    const int64_t most = nf_min(job->n, job->d);
    if (options->k > most)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{k} must be from 1 to %" PRId64 " for a table of shape (%" PRId64
                       ", %" PRId64 "), not %" PRId64,
                       most, job->n, job->d, options->k);
    if (options->k == 0 && options->retain == 0) options->k = most;
    return NF_OK;
}

static nf_status open_table(nf_context *context, const nf_array *X, analysis *job) {
    enum { FLOPS_PER_READ = 40 }; /* what the passes over the table take */
    const int64_t size = nf_min(job->n, job->d), k = job->options.k ? job->options.k : size / 2;
    const double needed = (double)(6 * size * size + 3 * k * job->d) * sizeof(double);
    /* QR makes a wide table's components orthonormal, at a fraction of a product's speed. */
    const double widening = job->n < job->d ? 20 * (double)(k * k) * (double)job->d : 0;
    const double flops =
        (double)job->n * (double)job->d * (double)(size + 2 * k + FLOPS_PER_READ) + widening;
    NF_TRY(nf_linalg_choose_device(context, &X, 1, 1,
                                   (nf_linalg_work){flops, size, job->options.solver, needed}));
    job->table = nf_matrix_of(X);
    return nf_table_settle(context, &job->table, needed);
}

/* Summing differences from the first row keeps a large mean exact to its last digit, and that of a
 * constant column equal to its value. */
static nf_status find_means(nf_context *context, analysis *job) {
    nf_matrix shifted = job->table;
    nf_stats *stats;
    NF_TRY(job->passes->first_row(context, job->table, &job->mean));
    NF_TRY(nf_share(context, job->mean, job->d, &shifted.shift));
    NF_TRY(job->passes->column_stats(context, shifted, &stats));
    NF_TRY(nf_doubles(context, job->d, &job->low));
    NF_TRY(nf_doubles(context, job->d, &job->reach));
    for (int64_t at = 0; at < job->d; at++) {
        const double first = job->mean[at], further = stats[at].sum / (double)job->n;
        job->mean[at] = first + further;
        job->low[at] = (first - job->mean[at]) + further;
        job->reach[at] = stats[at].largest;
        if (isfinite(job->mean[at])) continue;
        if (!job->passes->remote) NF_TRY(nf_source_check_values(context, &job->source));
        return nf_fail(context, NF_ERROR_VALUE,
                       "the sum of column %" PRId64 " of {X} is too large for float64", at);
    }
    return NF_OK;
}

static double degrees_of_freedom(const analysis *job) {
    return (double)nf_max(job->n - 1, 1);
}

static nf_status find_scales(nf_context *context, analysis *job) {
    NF_TRY(nf_doubles(context, job->d, &job->scale));
    for (int64_t at = 0; at < job->d; at++)
        job->scale[at] = job->options.scale ? nf_unit_for(job->reach[at]) : 1;
    if (!job->options.scale) return NF_OK;
    nf_matrix centred = job->table;
    nf_stats *stats;
    NF_TRY(nf_share(context, job->mean, job->d, &centred.shift));
    NF_TRY(nf_share(context, job->scale, job->d, &centred.factor));
    NF_TRY(job->passes->column_stats(context, centred, &stats));
    for (int64_t at = 0; at < job->d; at++) {
        const nf_stats column = stats[at];
        const double squares = column.squares - column.sum * column.sum / (double)job->n;
        job->scale[at] = squares > 0 ? sqrt(squares / degrees_of_freedom(job)) / job->scale[at] : 1;
    }
    return NF_OK;
}

/* The table as the solvers see it. */
static nf_status standardize(nf_context *context, analysis *job, nf_matrix *standard) {
    for (int64_t at = 0; at < job->d; at++) {
        const double offset = job->options.center ? 0 : fabs(job->mean[at]);
        job->magnitude = fmax(job->magnitude, 2 * ((job->reach[at] + offset) / job->scale[at]));
        if (!job->options.center) job->mean[at] = 0;
    }
    job->unit = nf_unit_for(fmin(job->magnitude, DBL_MAX));
    *standard = job->table;
    if (job->options.center) NF_TRY(nf_share(context, job->mean, job->d, &standard->shift));
    if (!job->options.scale) return nf_matrix_rescale(context, standard, job->unit);
    double *factors;
    NF_TRY(nf_doubles(context, job->d, &factors));
    for (int64_t at = 0; at < job->d; at++) factors[at] = job->unit / job->scale[at];
    return nf_share(context, factors, job->d, &standard->factor);
}

/* The means' low parts, for each row of the standardised table. They affect a Gram matrix if they
 * approach the root of eps, relative to the least deviation that a column's reach allows. */
static nf_status spread_low(nf_context *context, const analysis *job, nf_matrix *low,
                            bool *matters) {
    const double harmless = 1e-8 / sqrt((double)job->n);
    double *scaled;
    NF_TRY(nf_doubles(context, job->d, &scaled));
    for (int64_t at = 0; at < job->d; at++) {
        scaled[at] = job->low[at] / job->scale[at] * job->unit;
        *matters |= fabs(job->low[at]) > harmless * job->reach[at];
    }
    *low = nf_dense(NULL, NF_FLOAT64, context->device, job->n, job->d);
    low->row_step = 0;
    return nf_share(context, scaled, job->d, &low->data);
}

static nf_status find_components(nf_context *context, analysis *job, nf_spectrum *spectrum) {
    nf_spectrum_request request = {.passes = job->passes,
                                   .k = job->options.k,
                                   .retain = job->options.retain,
                                   .most_rank = job->n - (job->options.center != 0),
                                   .options = nf_options_for(job->options.solver),
                                   .transposed = job->n < job->d,
                                   .single = job->dtype == NF_FLOAT32};
    NF_TRY(standardize(context, job, &request.tall));
    nf_matrix low = {.data = NULL};
    if (job->options.center) {
        NF_TRY(spread_low(context, job, &low, &request.low_matters));
        request.low = &low;
    }
    if (request.transposed) {
        request.tall = nf_transposed(request.tall);
        low = nf_transposed(low);
    }
    return nf_find_spectrum(context, &request, spectrum);
}

static nf_status place(nf_context *context, const analysis *job, const char *name, nf_array array,
                       nf_matrix *output) {
    const nf_placing outputs = {job->options.place, job->options.place_user, job->result};
    NF_TRY(nf_place_output(context, &outputs, name, &array));
    *output = nf_matrix_of(&array);
    return NF_OK;
}

static nf_status deliver(nf_context *context, const analysis *job, const char *name,
                         const double *values, int64_t count) {
    nf_matrix output;
    NF_TRY(place(context, job, name, nf_array_1d(NULL, NF_FLOAT64, count), &output));
    return nf_matrix_export(context, output, nf_dense(values, NF_FLOAT64, NF_CPU, 1, count));
}

/* Turns the spectrum's values into the variances. */
static nf_status find_variances(nf_context *context, const analysis *job,
                                const nf_spectrum *spectrum, double *ratios) {
    const int64_t k = spectrum->vectors.rows;
    double *values = spectrum->values;
    for (int64_t at = 0; at < k; at++) {
        ratios[at] = values[at] > 0 ? fmin(values[at] / spectrum->total, 1) : 0;
        values[at] = values[at] / degrees_of_freedom(job) / job->unit / job->unit;
        /* A variance after the first may underflow to 0, unless whitening divides by it. */
        const bool vanished =
            (at == 0 || job->options.whiten) && ratios[at] > 0 && values[at] < DBL_MIN;
        if (vanished || isinf(values[at]))
            return nf_fail(context, NF_ERROR_VALUE,
                           "the variance of component %" PRId64
                           " is too %s for float64; scale the columns",
                           at, vanished ? "small" : "large");
    }
    return NF_OK;
}

static nf_status deliver_components(nf_context *context, const analysis *job, nf_matrix vectors,
                                    nf_matrix *output) {
    NF_TRY(nf_fix_signs(context, &vectors));
    NF_TRY(place(context, job, "components", nf_array_2d(NULL, job->dtype, vectors.rows, job->d),
                 output));
    return nf_matrix_export(context, *output, vectors);
}

static nf_status deliver_scores(nf_context *context, const analysis *job,
                                const nf_pca_basis *projection) {
    const int64_t k = projection->components.rows;
    const bool may_overflow = job->magnitude * sqrt((double)job->d) > FLT_MAX;
    nf_matrix scores;
    bool finite = true;
    NF_TRY(place(context, job, "scores", nf_array_2d(NULL, job->dtype, job->n, k), &scores));
    NF_TRY(nf_project(context, job->table, projection, scores, may_overflow ? &finite : NULL));
    if (finite) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "a score is too large for %s",
                   nf_dtype_name((int32_t)job->dtype));
}

/* The vectors come last, while a GPU works on the scores. */
static nf_status deliver_all(nf_context *context, const analysis *job,
                             const nf_spectrum *spectrum) {
    const int64_t k = spectrum->vectors.rows;
    double *ratios;
    NF_TRY(nf_doubles(context, k, &ratios));
    NF_TRY(find_variances(context, job, spectrum, ratios));
    nf_pca_basis projection = {.mean = job->options.center ? job->mean : NULL,
                               .scale = job->options.scale ? job->scale : NULL,
                               .variances = job->options.whiten ? spectrum->values : NULL};
    NF_TRY(deliver_components(context, job, spectrum->vectors, &projection.components));
    if (job->options.scores) NF_TRY(deliver_scores(context, job, &projection));
    NF_TRY(deliver(context, job, "variances", spectrum->values, k));
    NF_TRY(deliver(context, job, "variance_ratios", ratios, k));
    NF_TRY(deliver(context, job, "mean", job->mean, job->d));
    return deliver(context, job, "scale", job->scale, job->d);
}

nf_status nf_analyse(nf_context *context, const nf_array *X, const nf_table_passes *passes,
                     const nf_pca_options *options, nf_result *result) {
    analysis job = {.passes = passes, .result = result};
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), X, &job.source));
    job.n = X->shape[0];
    job.d = X->shape[1];
    job.dtype = nf_working_type(X->dtype);
    NF_TRY(read_options(context, options, &job));
    NF_TRY(open_table(context, X, &job));
    NF_TRY(find_means(context, &job));
    NF_TRY(find_scales(context, &job));

    nf_spectrum spectrum;
    NF_TRY(find_components(context, &job, &spectrum));
    return deliver_all(context, &job, &spectrum);
}

nf_status nf_pca(nf_context *context, const nf_array *X, const nf_pca_options *options,
                 nf_result **result) {
    NF_RETURN_RESULT(context, result, nf_analyse(context, X, &nf_local_passes, options, *result));
}
