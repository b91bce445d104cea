#include "jobs/kmeans/mapping.h"

#include <inttypes.h>

#include "core/memory.h"
#include "core/threads.h"
#include "data/rows.h"
#include "engines/nearest/reference.h"
#include "nearfar/dtw.h"

static nf_status read_column_values(nf_context *context, const char *name, const nf_array *array,
                                    int64_t columns, const double **values) {
    nf_source source;
    nf_series_set set;
    NF_TRY(nf_source_of_series(context, name, array, &source));
    if (array->ndim != 1 || source.samples != columns)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s has %" PRId64 " values, but {X} has %" PRId64 " columns", name,
                       source.samples * source.channels, columns);
    NF_TRY(nf_source_check_values(context, &source));
    NF_TRY(nf_set_prepare(context, &source, 0, 1,
                          (nf_set_form){.device = NF_CPU, .dtype = NF_FLOAT64}, &set));
    *values = set.values;
    return NF_OK;
}

nf_status nf_read_row_map(nf_context *context, int32_t metric, const nf_array *mean,
                          const nf_array *scale, nf_source *x) {
    x->map.to_unit_norm = metric == NF_METRIC_COSINE;
    if (!scale) return NF_OK;
    NF_TRY(read_column_values(context, "mean", mean, x->longest, &x->map.mean));
    NF_TRY(read_column_values(context, "scale", scale, x->longest, &x->map.scale));
    for (int64_t column = 0; column < x->longest; column++)
        if (x->map.scale[column] <= 0)
            return nf_fail(context, NF_ERROR_VALUE,
                           "scale must be positive, but is %g at position %" PRId64,
                           x->map.scale[column], column);
    return NF_OK;
}

nf_status nf_map_centers(nf_context *context, nf_row_map map, nf_source *centers) {
    if (!nf_maps_rows(&map)) return NF_OK;
    const nf_set_form form = {.device = NF_CPU, .dtype = nf_vector_type(centers->dtype)};
    nf_series_set set;
    nf_array *mapped;
    NF_TRY(nf_source_check_values(context, centers));
    centers->map = map;
    NF_TRY(nf_set_prepare(context, centers, 0, centers->count, form, &set));
    NF_TRY(nf_alloc(context, NF_CPU, 1, sizeof *mapped, "the centres", &mapped));
    *mapped = nf_array_2d(set.values, form.dtype, centers->count, centers->longest);
    return nf_source_of_table(context, centers->name, mapped, centers);
}

nf_status nf_unscale_centers(nf_context *context, const nf_kmeans_table *table,
                             const nf_array *start, void *centers) {
    const nf_kmeans_job *job = &table->job;
    const nf_row_map map = table->source.map;
    if (!map.scale) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    nf_series_set given = {0};
    if (start) {
        nf_source source;
        NF_TRY(nf_source_of_table(context, NF_NAME("init"), start, &source));
        NF_TRY(nf_set_prepare(context, &source, 0, job->k,
                              (nf_set_form){.device = NF_CPU, .dtype = job->dtype}, &given));
    }
    for (int64_t at = 0; at < job->k * job->d; at++) {
        const double mean = map.mean[at % job->d], scale = map.scale[at % job->d];
        const double found = nf_get_real(centers, job->dtype, at);
        const double first = start ? nf_get_real(given.values, job->dtype, at) : NAN;
        const bool stayed = nf_rounded_to(job->dtype, nf_scaled_value(first, mean, scale)) == found;
        nf_set_real(centers, job->dtype, at, stayed ? first : found * scale + mean);
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

typedef struct projection {
    const nf_kmeans_job *job;
    const double *earlier;
    double *centers, *shifts;
} projection;

static nf_status project_center(void *argument, int64_t at, int worker) {
    (void)worker;
    const projection *all = argument;
    const nf_dtype dtype = all->job->dtype;
    const int64_t d = all->job->d;
    const double *earlier = all->earlier + at * d;
    double *center = all->centers + at * d, squares = 0;
    for (int64_t column = 0; column < d; column++) squares += center[column] * center[column];
    /* The mean of equal rows must stay that row, or an empty cluster would take them in turn. */
    const double rounding =
        (dtype == NF_FLOAT32 ? 2 * FLT_EPSILON : 0) + (double)(d + 8) * DBL_EPSILON;
    const double factor = fabs(squares - 1) <= rounding ? 1 : 1 / sqrt(squares);
    for (int64_t column = 0; column < d; column++)
        center[column] =
            squares < DBL_MIN ? earlier[column] : nf_rounded_to(dtype, center[column] * factor);
    all->shifts[at] = nf_squared_distance(earlier, NF_FLOAT64, center, d);
    return NF_OK;
}

nf_status nf_project_centers(nf_context *context, const nf_kmeans_job *job, nf_device device,
                             const double *earlier, double *centers, double *shift) {
    const int64_t bytes = job->k * job->d * (int64_t)sizeof(double);
    const nf_scope scope = nf_scope_open(context);
    projection all = {job, earlier, centers, NULL};
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *all.shifts, "the centres", &all.shifts));
    if (device != NF_CPU) {
        NF_TRY(nf_alloc(context, NF_CPU, 2, (size_t)bytes, "the centres", &all.centers));
        all.earlier = all.centers + job->k * job->d;
        NF_TRY(nf_copy(context, NF_CPU, all.centers, device, centers, bytes));
        NF_TRY(nf_copy(context, NF_CPU, all.centers + job->k * job->d, device, earlier, bytes));
    }
    const int workers = nf_workers_for(context, job->k, 3e-9 * (double)(job->k * job->d));
    NF_TRY(nf_parallel_for(context, workers, job->k, project_center, &all));
    if (device != NF_CPU) NF_TRY(nf_copy(context, device, centers, NF_CPU, all.centers, bytes));
    *shift = 0;
    for (int64_t at = 0; at < job->k; at++) *shift += all.shifts[at];
    nf_scope_close(context, scope);
    return NF_OK;
}
