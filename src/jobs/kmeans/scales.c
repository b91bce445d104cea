/* nf_column_scales. Each tile of rows gets its moments by two passes, and the tiles are merged in
 * order (Chan, Golub and LeVeque, 1983). Deviations are held as such, and squared only in units of
 * the largest term, so that nothing overflows or vanishes. The host computes. */
#include "jobs/kmeans/scales.h"

#include <inttypes.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "jobs/kmeans/ranges.h"
#include "nearfar/kmeans.h"

enum { TILE_VALUES = 1 << 16, LEAST_TILE_ROWS = 64, BLOCK_VALUES = 1 << 22 };

typedef struct moments_job {
    nf_series_set block;
    const double *weights; /* of the table; or NULL */
    nf_sum_grid grid;
    int64_t tile_rows;
    double *tiles; /* each has d means, d deviations, d reaches and its weight */
} moments_job;

static double *tile_at(const moments_job *job, int64_t tile) {
    return job->tiles + tile * (3 * job->block.longest + 1);
}

static double weight_at(const moments_job *job, int64_t row) {
    return job->weights ? nf_grid_weight(&job->grid, job->weights[job->block.first_index + row])
                        : 1;
}

static nf_status measure_tile(void *argument, int64_t tile, int worker) {
    (void)worker;
    const moments_job *job = argument;
    const void *values = job->block.values;
    const nf_dtype dtype = job->block.dtype;
    const int64_t d = job->block.longest,
                  end = nf_min((tile + 1) * job->tile_rows, job->block.count);
    double *restrict means = tile_at(job, tile), *restrict sums = means + d,
                     *restrict reaches = sums + d, total = 0;
    memset(means, 0, (size_t)(3 * d) * sizeof *means);
    int64_t first = tile * job->tile_rows;
    while (first < end && weight_at(job, first) == 0) first++;
    for (int64_t row = first; row < end; row++) total += weight_at(job, row);
    tile_at(job, tile)[3 * d] = total;
    if (total == 0) return NF_OK;

    /* Measuring from the first row drops a large offset, and is exact for a constant column. */
    for (int64_t row = first; row < end; row++) {
        const double share = weight_at(job, row) / total;
        if (share == 0) continue;
        for (int64_t at = 0; at < d; at++) {
            const double gap = nf_get_real(values, dtype, row * d + at) -
                               nf_get_real(values, dtype, first * d + at);
            means[at] += share * gap;
            reaches[at] = fabs(gap) > reaches[at] ? fabs(gap) : reaches[at];
        }
    }
    for (int64_t at = 0; at < d; at++) {
        means[at] += nf_get_real(values, dtype, first * d + at);
        reaches[at] = fmax(reaches[at], DBL_MIN);
    }
    for (int64_t row = first; row < end; row++) {
        const double share = weight_at(job, row) / total;
        if (share == 0) continue;
        for (int64_t at = 0; at < d; at++) {
            const double gap = (nf_get_real(values, dtype, row * d + at) - means[at]) / reaches[at];
            sums[at] += share * gap * gap;
        }
    }
    for (int64_t at = 0; at < d; at++) sums[at] = reaches[at] * sqrt(sums[at]);
    return NF_OK;
}

static double square(double value) {
    return value * value;
}

static void merge_tile(const double *tile, int64_t d, double *moments, double *total) {
    const double weight = tile[3 * d], before = *total;
    if (weight == 0) return;
    *total += weight;
    if (before == 0) {
        memcpy(moments, tile, (size_t)(2 * d) * sizeof *moments);
        return;
    }
    const double old_share = before / *total, share = weight / *total;
    for (int64_t at = 0; at < d; at++) {
        const double gap = tile[at] - moments[at], old = moments[d + at], own = tile[d + at];
        const double unit = fmax(fmax(old, own), fmax(fabs(gap), DBL_MIN));
        moments[at] += share * gap;
        moments[d + at] = unit * sqrt(old_share * square(old / unit) + share * square(own / unit) +
                                      old_share * share * square(gap / unit));
    }
}

static nf_status measure_blocks(nf_context *context, const nf_source *x, const nf_weights *weights,
                                double *moments) {
    const int64_t d = x->longest;
    const nf_set_form form = {.device = NF_CPU, .dtype = nf_vector_type(x->dtype)};
    moments_job job = {.weights = weights->values,
                       .grid.weight_scale = nf_weight_scale(weights->extent.most),
                       .tile_rows = nf_max(LEAST_TILE_ROWS, TILE_VALUES / d)};
    int64_t tiles = nf_ceil_div(nf_min(x->samples, BLOCK_VALUES), job.tile_rows * d);
    const double tile_bytes =
        (double)d * (double)(job.tile_rows * nf_set_bytes_per_sample(x, form) + 32);
    while (tiles > 1 && !nf_memory_fits(context, NF_CPU, (double)tiles * tile_bytes)) tiles /= 2;
    NF_TRY(
        nf_alloc(context, NF_CPU, tiles * (3 * d + 1), sizeof(double), "the scales", &job.tiles));
    nf_progress_start(context, "rows", (double)x->count);
    double total = 0;
    for (int64_t first = 0; first < x->count; first += job.block.count) {
        const nf_scope scope = nf_scope_open(context);
        NF_TRY(nf_set_prepare(context, x, first, nf_min(tiles * job.tile_rows, x->count - first),
                              form, &job.block));
        const int64_t count = nf_ceil_div(job.block.count, job.tile_rows);
        const int workers = nf_workers_for(context, count, 2e-9 * (double)(job.block.count * d));
        NF_TRY(nf_parallel_for(context, workers, count, measure_tile, &job));
        for (int64_t tile = 0; tile < count; tile++)
            merge_tile(tile_at(&job, tile), d, moments, &total);
        nf_scope_close(context, scope);
        NF_TRY(nf_progress_add(context, 0, (double)job.block.count));
    }
    return NF_OK;
}

nf_status nf_find_column_moments(nf_context *context, nf_source *x, const nf_array *weights,
                                 const nf_array *const outputs[2], double **moments) {
    const nf_array *arrays[] = {x->array, weights, outputs[0], outputs[1]};
    nf_weights read;
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), (nf_job_size){0}));
    NF_TRY(nf_read_weights(context, weights, x->count, &read));
    NF_TRY(nf_source_check_values(context, x));
    NF_TRY(nf_alloc_zeros(context, 2 * x->longest, sizeof **moments, "the scales", moments));
    NF_TRY(measure_blocks(context, x, &read, *moments));
    for (int64_t at = 0; at < 2 * x->longest; at++)
        if (!isfinite((*moments)[at]))
            return nf_fail(context, NF_ERROR_VALUE,
                           "the values in column %" PRId64 " of {X} span more than float64 holds",
                           at % x->longest);
    return NF_OK;
}

static nf_status find_scales(nf_context *context, const nf_array *X, const nf_array *weights,
                             const nf_array *mean, const nf_array *scale) {
    nf_source x;
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), X, &x));
    const int64_t d = x.longest, bytes = d * (int64_t)sizeof(double);
    NF_TRY(nf_check_output(context, "mean", mean, nf_array_1d(NULL, NF_FLOAT64, d)));
    NF_TRY(nf_check_output(context, "scale", scale, nf_array_1d(NULL, NF_FLOAT64, d)));
    double *moments;
    NF_TRY(
        nf_find_column_moments(context, &x, weights, (const nf_array *[]){mean, scale}, &moments));
    NF_TRY(nf_check_output_device(context, "mean", mean));
    NF_TRY(nf_check_output_device(context, "scale", scale));
    for (int64_t at = d; at < 2 * d; at++)
        if (moments[at] == 0) moments[at] = 1;
    NF_TRY(nf_copy(context, (nf_device)mean->device, mean->data, NF_CPU, moments, bytes));
    return nf_copy(context, (nf_device)scale->device, scale->data, NF_CPU, moments + d, bytes);
}

nf_status nf_column_scales(nf_context *context, const nf_array *X, const nf_array *weights,
                           const nf_array *mean, const nf_array *scale) {
    NF_RETURN_JOB(context, find_scales(context, X, weights, mean, scale));
}
