/* Opening a table: its type, its place on the device, its frame, and the first centres. */
#include "core/cuda_module.h"
#include "core/memory.h"
#include "core/threads.h"
#include "data/set.h"
#include "jobs/kmeans/ranges.h"

/* Larger blocks stream no faster. */
static const double MOST_BLOCK_BYTES = 256e6;

/* The CPU maps or widens a large table a block at a time, so that it needs no copy of that size. */
static int64_t most_converted_rows(nf_context *context, const nf_kmeans_table *table) {
    enum { WHOLE_BYTES = 32 << 20, BLOCK_BYTES = 8 << 20 };
    const nf_source *x = &table->source;
    const int64_t row_bytes = x->longest * (int64_t)nf_real_size(table->job.dtype);
    if (context->device != NF_CPU || x->device != NF_CPU || x->count <= WHOLE_BYTES / row_bytes ||
        !(nf_maps_rows(&x->map) || nf_is_16_bit_real(x->dtype)))
        return x->count;
    return NF_TILE_ROWS * nf_max(nf_thread_count(context), BLOCK_BYTES / row_bytes / NF_TILE_ROWS);
}

static nf_memory_needs needs_of(nf_context *context, const nf_kmeans_table *table) {
    enum { AMPLE_LIMBS = 6 }; /* the values are yet to be read */
    nf_kmeans_job job = table->job;
    job.grid.limbs = AMPLE_LIMBS;
    nf_memory_needs needs = table->ops->needs(context, &job);

    /* The driver's own: four sets of centres, the tiles' errors, and each row's value, weight,
     * label, closest distance and widened label. */
    needs.fixed += 8 * (4 * (double)job.k + 2) * (double)(job.d + 1) +
                   32 * (double)nf_tiles_of(job.n) +
                   (table->is_seeded ? nf_seeding_bytes(table) : 0);
    needs.bytes_per_row +=
        (double)(nf_set_bytes_per_sample(&table->source, nf_rows_form(context, job.dtype)) *
                 job.d) +
        (table->weights.values ? 28 : 20);
    return needs;
}

static int64_t rows_that_fit(nf_context *context, nf_kmeans_job job, nf_memory_needs needs) {
    if (job.n <= needs.most_rows &&
        nf_memory_fits(context, context->device, needs.fixed + needs.bytes_per_row * (double)job.n))
        return job.n;

    /* On the CPU, the state of all rows counts against the limit too. */
    if (context->device == NF_CPU) needs.fixed += 12 * (double)job.n;
    int64_t tiles = nf_min(nf_tiles_of(job.n) / 2,
                           (int64_t)(MOST_BLOCK_BYTES / needs.bytes_per_row / NF_TILE_ROWS));
    while (tiles > 1 &&
           !nf_memory_fits(context, context->device,
                           needs.fixed + needs.bytes_per_row * (double)(tiles * NF_TILE_ROWS)))
        tiles = tiles * 3 / 4;
    return nf_min(job.n, nf_max(1, tiles) * NF_TILE_ROWS);
}

static nf_status place_rows(nf_context *context, nf_kmeans_table *table) {
    static const int32_t no_label = NF_NO_LABEL;
    const int64_t n = table->job.n;
    nf_rows *whole = &table->whole;
    const nf_memory_needs needs = needs_of(context, table);
    const int64_t fitting = rows_that_fit(context, table->job, needs);
    table->block_rows = nf_min(fitting, most_converted_rows(context, table));
    table->working_bytes =
        needs.fixed +
        (nf_table_streams(table) ? needs.bytes_per_row * (double)table->block_rows : 0);
    *whole = (nf_rows){.count = n};
    if (!nf_table_streams(table)) NF_TRY(nf_bring_rows(context, table, whole));

    /* The bounds of a table that streams by choice outlast its blocks. */
    if (nf_table_streams(table) && fitting == n && table->job.keeps_sums) {
        table->own_size = needs.own_size;
        NF_TRY(nf_alloc(context, NF_CPU, n, (size_t)table->own_size, "the bounds", &whole->own));
    }
    const nf_device home = nf_table_streams(table) ? NF_CPU : context->device;
    if (table->is_seeded)
        NF_TRY(nf_alloc(context, home, n, sizeof(double), "the start", &whole->closest));
    NF_TRY(nf_alloc(context, home, n, sizeof no_label, "the labels", &whole->labels));
    return nf_fill(context, home, whole->labels, n, &no_label, sizeof no_label);
}

nf_status nf_kmeans_table_place(nf_context *context, nf_kmeans_table *table, nf_source *centers) {
    nf_kmeans_job *job = &table->job;
    table->ops = context->device == NF_CUDA ? context->cuda->kmeans : &nf_kmeans_cpu_ops;
    job->n = table->source.count;
    job->d = table->source.longest;
    NF_TRY(nf_choose_row_type(context, table, centers));
    return place_rows(context, table);
}

/* Takes evenly spaced rows, and for each that has no weight, the next that has. */
static nf_status take_sample(nf_context *context, const nf_kmeans_table *table, int64_t count,
                             double *values) {
    const int64_t n = table->job.n, step = n / count;
    nf_array spaced = *table->source.array;
    spaced.shape[0] = count;
    spaced.strides[0] *= step;
    nf_source source;
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), &spaced, &source));
    source.map = table->source.map;
    NF_TRY(nf_fetch_rows(context, &source, 0, count, NF_CPU, values));
    for (int64_t at = 0, row = 0; at < count; at++) {
        row = nf_max(row, at * step);
        while (nf_table_weight(table, row % n) == 0) row++;
        if (row != at * step)
            NF_TRY(nf_fetch_rows(context, &table->source, row % n, 1, NF_CPU,
                                 values + at * table->job.d));
    }
    return NF_OK;
}

/* Completes a frame that has its scale, from the plan or from a sample. */
static nf_status place_origin(nf_context *context, nf_kmeans_table *table) {
    nf_kmeans_job *job = &table->job;
    const int64_t d = job->d, count = nf_origin_rows(job->n, d),
                  bytes = d * (int64_t)sizeof(double);
    double *origin, *values;
    NF_TRY(nf_alloc(context, context->device, bytes, 1, "the origin", &origin));
    job->frame.origin = origin;
    if (table->plan)
        return nf_copy(context, context->device, origin, NF_CPU, table->plan->origin, bytes);

    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, (count + 1) * d, sizeof *values, "the origin", &values));
    NF_TRY(take_sample(context, table, count, values));
    nf_find_origin(values, count, d, job->dtype, job->frame.scale, values + count * d);
    NF_TRY(nf_copy(context, context->device, origin, NF_CPU, values + count * d, bytes));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_kmeans_table_begin(nf_context *context, nf_kmeans_table *table, nf_source *centers) {
    nf_kmeans_job *job = &table->job;
    NF_TRY(nf_alloc(context, context->device, job->k, (size_t)job->d * sizeof(double),
                    "the centres", &job->centers));
    NF_TRY(table->ops->begin(context, job));
    if (!centers) return NF_OK;
    if (!job->keeps_sums)
        return nf_fetch_rows(context, centers, 0, job->k, context->device, job->centers);

    /* A fit's centres have the table's type from the start. */
    const nf_scope scope = nf_scope_open(context);
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, centers, 0, job->k, nf_rows_form(context, job->dtype), &set));
    nf_array rounded = nf_array_2d(set.values, job->dtype, job->k, job->d);
    rounded.device = (int32_t)context->device;
    nf_source source;
    NF_TRY(nf_source_of_table(context, centers->name, &rounded, &source));
    NF_TRY(nf_fetch_rows(context, &source, 0, job->k, context->device, job->centers));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_kmeans_table_open(nf_context *context, nf_kmeans_table *table, nf_source *centers) {
    NF_TRY(nf_kmeans_table_place(context, table, centers));
    if (table->plan) {
        table->job.frame.scale = table->plan->scale;
        table->job.grid = table->plan->grid;
    } else {
        nf_extent extent;
        NF_TRY(nf_find_extent(context, table, &extent));
        NF_TRY(nf_fit_ranges(context, table, extent, centers ? centers->magnitude : 0));
    }
    NF_TRY(place_origin(context, table));
    return nf_kmeans_table_begin(context, table, centers);
}
