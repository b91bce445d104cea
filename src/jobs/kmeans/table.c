/* Keeping the rows on the device, or streaming them through it. */
#include "jobs/kmeans/table.h"

#include "core/memory.h"
#include "core/progress.h"
#include "data/set.h"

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

nf_status nf_bring_rows(nf_context *context, const nf_kmeans_table *table, nf_rows *rows) {
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, &table->source, rows->first, rows->count,
                          nf_rows_form(context, table->job.dtype), &set));
    rows->values = set.values;
    if (!table->weights.values) return NF_OK;
    NF_TRY(nf_set_prepare(context, &table->weights.source, rows->first, rows->count,
                          nf_rows_form(context, NF_FLOAT64), &set));
    rows->weights = set.values;
    return NF_OK;
}

static nf_status visit_block(nf_context *context, const nf_kmeans_table *table, int64_t first,
                             int64_t count, nf_visit visit) {
    const nf_scope scope = nf_scope_open(context);
    nf_rows rows = {.first = first, .count = nf_min(count, table->job.n - first)};
    NF_TRY(nf_bring_rows(context, table, &rows));

    static const int64_t sizes[] = {[NF_LABELS] = sizeof(int32_t), [NF_CLOSEST] = sizeof(double)};
    const int64_t bytes = rows.count * sizes[visit.state];
    void *state, *home = visit.state == NF_CLOSEST ? (void *)(table->whole.closest + first)
                                                   : (void *)(table->whole.labels + first);
    NF_TRY(nf_alloc(context, context->device, bytes, 1, "the labels", &state));
    NF_TRY(nf_copy(context, context->device, state, NF_CPU, home, bytes));
    if (visit.state == NF_LABELS) rows.labels = state;
    if (visit.state == NF_CLOSEST) rows.closest = state;
    char *own = table->own_size ? (char *)table->whole.own + first * table->own_size : NULL;
    if (table->has_own) rows.own = own;
    NF_TRY(visit.to(context, table, &rows, visit.user));
    if (own && rows.own && rows.own != own)
        memcpy(own, rows.own, (size_t)(rows.count * table->own_size));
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
        return table->ops->widen_labels(context, rows, to);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, context->device, rows->count, sizeof *to, "the labels", &widened));
    NF_TRY(table->ops->widen_labels(context, rows, widened));
    NF_TRY(nf_copy(context, (nf_device)labels->device, to, context->device, widened,
                   rows->count * (int64_t)sizeof *to));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_write_labels(nf_context *context, nf_kmeans_table *table, const nf_array *labels) {
    if (nf_table_streams(table) && labels->device == NF_CPU)
        return nf_kmeans_cpu_ops.widen_labels(context, &table->whole, labels->data);
    nf_array output = *labels;
    return nf_visit_all(context, table, (nf_visit){write_block_labels, &output, NF_LABELS});
}
