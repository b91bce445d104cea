#include "jobs/kmeans/mapping.h"

#include <inttypes.h>

#include "core/cuda_module.h"
#include "core/memory.h"
#include "data/rows.h"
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

nf_status nf_project_centers(nf_context *context, const nf_kmeans_job *job, nf_device device,
                             const double *earlier, double *centers, double *shift) {
    const nf_kmeans_ops *ops = device == NF_CUDA ? context->cuda->kmeans : &nf_kmeans_cpu_ops;
    const nf_scope scope = nf_scope_open(context);
    nf_projection all = {job->k, job->d, job->dtype, earlier, centers, NULL};
    double *shifts;
    NF_TRY(nf_alloc(context, device, job->k, sizeof *shifts, "the centres", &all.shifts));
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *shifts, "the centres", &shifts));
    NF_TRY(ops->project(context, &all));
    NF_TRY(nf_copy(context, NF_CPU, shifts, device, all.shifts, job->k * (int64_t)sizeof *shifts));
    *shift = 0;
    for (int64_t at = 0; at < job->k; at++) *shift += shifts[at];
    nf_scope_close(context, scope);
    return NF_OK;
}
