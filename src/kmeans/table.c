/* Keeping the rows on the device, or streaming them through it. */
#include "kmeans/table.h"

#include "core/cuda_module.h"
#include "core/memory.h"
#include "core/progress.h"
#include "kmeans/ranges.h"
#include "series/set.h"

/* Larger blocks stream no faster. */
static const double MOST_BLOCK_BYTES = 256e6;

static nf_set_form form_of(const nf_context *context, nf_dtype dtype) {
    return (nf_set_form){.device = context->device, .dtype = dtype};
}

nf_status nf_fetch_rows(nf_context *context, const nf_source *source, int64_t first, int64_t count,
                        nf_device device, double *to) {
    enum { CACHED_VALUES = 1 << 14 };
    const int64_t d = source->longest;
    const bool on_host = source->device == NF_CPU && device == NF_CPU;
    const int64_t block = on_host ? nf_ceil_div(CACHED_VALUES, d) : count;
    for (int64_t done = 0; done < count; done += block) {
        const nf_scope scope = nf_scope_open(context);
        nf_series_set set;
        NF_TRY(nf_set_prepare(context, source, first + done, nf_min(block, count - done),
                              (nf_set_form){.device = source->device, .dtype = NF_FLOAT64}, &set));
        NF_TRY(nf_copy(context, device, to + done * d, source->device, set.values,
                       set.count * d * (int64_t)sizeof *to));
        nf_scope_close(context, scope);
    }
    return NF_OK;
}

static nf_status bring_values(nf_context *context, const nf_kmeans_table *table, nf_rows *rows) {
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, &table->source, rows->first, rows->count,
                          form_of(context, table->job.dtype), &set));
    rows->values = set.values;
    if (!table->weights.values) return NF_OK;
    NF_TRY(nf_set_prepare(context, &table->weights.source, rows->first, rows->count,
                          form_of(context, NF_FLOAT64), &set));
    rows->weights = set.values;
    return NF_OK;
}

static nf_status visit_block(nf_context *context, const nf_kmeans_table *table, int64_t first,
                             int64_t count, nf_visit visit) {
    _Static_assert(sizeof(float) == sizeof(int32_t), "either state takes four bytes a row");
    const nf_scope scope = nf_scope_open(context);
    nf_rows rows = {.first = first, .count = nf_min(count, table->job.n - first)};
    NF_TRY(bring_values(context, table, &rows));

    const int64_t bytes = visit.state == NF_NO_STATE ? 0 : rows.count * (int64_t)sizeof(float);
    void *state, *home = visit.state == NF_CLOSEST ? (void *)(table->whole.closest + first)
                                                   : (void *)(table->whole.labels + first);
    NF_TRY(nf_alloc(context, context->device, bytes, 1, "the labels", &state));
    NF_TRY(nf_copy(context, context->device, state, NF_CPU, home, bytes));
    if (visit.state == NF_LABELS) rows.labels = state;
    if (visit.state == NF_CLOSEST) rows.closest = state;
    NF_TRY(visit.to(context, table, &rows, visit.user));
    NF_TRY(nf_copy(context, NF_CPU, home, context->device, state, bytes));
    nf_scope_close(context, scope);
    return nf_progress_add(context, 0, 0);
}

nf_status nf_visit_all(nf_context *context, nf_kmeans_table *table, nf_visit visit) {
    if (!nf_table_streams(table)) return visit.to(context, table, &table->whole, visit.user);
    for (int64_t first = 0; first < table->job.n; first += table->block_rows)
        NF_TRY(visit_block(context, table, first, table->block_rows, visit));
    return NF_OK;
}

nf_status nf_visit_tile(nf_context *context, nf_kmeans_table *table, int64_t tile, nf_visit visit) {
    if (!nf_table_streams(table)) return visit.to(context, table, &table->whole, visit.user);
    return visit_block(context, table, tile * NF_TILE_ROWS, NF_TILE_ROWS, visit);
}

static nf_status write_block_labels(nf_context *context, const nf_kmeans_table *table,
                                    nf_rows *rows, void *user) {
    const nf_array *labels = user;
    int64_t *to = (int64_t *)labels->data + rows->first, *widened;
    if (labels->device == (int32_t)context->device)
        return table->steps->widen_labels(context, rows, to);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, context->device, rows->count, sizeof *to, "the labels", &widened));
    NF_TRY(table->steps->widen_labels(context, rows, widened));
    NF_TRY(nf_copy(context, (nf_device)labels->device, to, context->device, widened,
                   rows->count * (int64_t)sizeof *to));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_write_labels(nf_context *context, nf_kmeans_table *table, const nf_array *labels) {
    if (nf_table_streams(table) && labels->device == NF_CPU)
        return nf_kmeans_cpu_steps.widen_labels(context, &table->whole, labels->data);
    nf_array output = *labels;
    return nf_visit_all(context, table, (nf_visit){write_block_labels, &output, NF_LABELS});
}

static int64_t rows_that_fit(nf_context *context, const nf_kmeans_table *table) {
    enum { AMPLE_LIMBS = 6 }; /* the values are yet to be read */
    nf_kmeans_job job = table->job;
    job.grid.limbs = AMPLE_LIMBS;
    nf_memory_needs needs = table->steps->needs(context, &job);

    /* The driver's own: four sets of centres, k-means++'s figures, and each row's value, weight,
     * label, closest distance and widened label. */
    const double trials = table->is_seeded ? NF_MOST_TRIALS : 0;
    needs.fixed += 8 * (4 * (double)job.k + trials + 2) * (double)(job.d + 1) +
                   8 * (trials + 4) * (double)nf_tiles_of(job.n);
    needs.a_row +=
        (double)(nf_set_bytes_a_sample(&table->source, form_of(context, job.dtype)) * job.d) +
        (table->weights.values ? 24 : 16);
    if (job.n <= needs.most_rows &&
        nf_memory_fits(context, context->device, needs.fixed + needs.a_row * (double)job.n))
        return job.n;

    /* On the CPU, the state of all rows counts against the limit too. */
    if (context->device == NF_CPU) needs.fixed += 8 * (double)job.n;
    int64_t tiles =
        nf_min(nf_tiles_of(job.n) / 2, (int64_t)(MOST_BLOCK_BYTES / needs.a_row / NF_TILE_ROWS));
    while (tiles > 1 && !nf_memory_fits(context, context->device,
                                        needs.fixed + needs.a_row * (double)(tiles * NF_TILE_ROWS)))
        tiles = tiles * 3 / 4;
    return nf_min(job.n, nf_max(1, tiles) * NF_TILE_ROWS);
}

static nf_status place_rows(nf_context *context, nf_kmeans_table *table) {
    static const int32_t no_label = NF_NO_LABEL;
    const int64_t n = table->job.n;
    nf_rows *whole = &table->whole;
    table->block_rows = rows_that_fit(context, table);
    *whole = (nf_rows){.count = n};
    if (!nf_table_streams(table)) NF_TRY(bring_values(context, table, whole));

    const nf_device home = nf_table_streams(table) ? NF_CPU : context->device;
    if (table->is_seeded)
        NF_TRY(nf_alloc(context, home, n, sizeof(float), "the start", &whole->closest));
    NF_TRY(nf_alloc(context, home, n, sizeof no_label, "the labels", &whole->labels));
    return nf_fill(context, home, whole->labels, n, &no_label, sizeof no_label);
}

nf_status nf_kmeans_table_place(nf_context *context, nf_kmeans_table *table, nf_source *centers) {
    nf_kmeans_job *job = &table->job;
    table->steps = context->device == NF_CUDA ? context->cuda->kmeans : &nf_kmeans_cpu_steps;
    job->n = table->source.count;
    job->d = table->source.longest;
    NF_TRY(nf_choose_row_type(context, table, centers));
    return place_rows(context, table);
}

nf_status nf_kmeans_table_begin(nf_context *context, nf_kmeans_table *table, nf_source *centers) {
    nf_kmeans_job *job = &table->job;
    NF_TRY(nf_alloc(context, context->device, job->k, (size_t)job->d * sizeof(double),
                    "the centres", &job->centers));
    NF_TRY(table->steps->begin(context, job));
    if (!centers) return NF_OK;
    if (!job->keeps_sums)
        return nf_fetch_rows(context, centers, 0, job->k, context->device, job->centers);

    /* A fit's centres have the table's type from the start. */
    const nf_scope scope = nf_scope_open(context);
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, centers, 0, job->k, form_of(context, job->dtype), &set));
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
        table->job.seeding_unit = table->plan->seeding_unit;
        table->job.grid = table->plan->grid;
    } else {
        nf_extent extent;
        NF_TRY(nf_find_extent(context, table, &extent));
        NF_TRY(nf_fit_ranges(context, table, extent, centers ? centers->magnitude : 0));
    }
    NF_TRY(nf_place_origin(context, table));
    return nf_kmeans_table_begin(context, table, centers);
}
