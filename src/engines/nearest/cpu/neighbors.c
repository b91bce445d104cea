/* Exact k nearest neighbours under L2: the GEMM filter with a threshold epilogue.
 *
 * |x - y|^2 = |x|^2 + 2 score, where score = |y|^2 / 2 - x.y. Queries x are packed in groups and
 * candidates y in panels. Both squares are shrunk by the error bound, so the sum is a lower bound,
 * and only the pairs that it cannot rule out are measured. If int8 rules out too few, float32
 * takes the rest.
 *
 * Under dot, the origin is 0 and the squares shrink to minus the error bound alone. The sum is then
 * a lower bound on twice the distance. */
#include <float.h>

#include "core/memory.h"
#include "core/threads.h"
#include "engines/nearest/cpu/gemm.h"
#include "engines/nearest/cpu/kernels.h"

enum { WIDEST = 1 << 13, LARGEST_K = 4096, MOST_QUERIES_PER_TASK = 96, SAMPLED_ROWS = 30 };
enum { BATCH_BYTES = 8 << 20, CHUNK_BYTES = 128 << 10, TASK_BYTES = 192 << 10 };

static const double GOLDEN_SHARE = 0.618034; /* strides of it spread most evenly */

typedef struct query {
    double square; /* as packed, less the margin */
    int64_t position;
    nf_topk list;
    int waiting;
    int64_t candidates[NF_MOST_LANES];
} query;

typedef struct workspace {
    _Alignas(NF_ALIGNMENT) query queries[MOST_QUERIES_PER_TASK];
    float limits[MOST_QUERIES_PER_TASK];
    float *groups, *floats; /* the second holds a panel on its way to int8 */
    nf_pace pace;
    int64_t measured;
} workspace;

typedef struct filter {
    const nf_pair_block *block;
    const nf_packing_kernels *packing;
    const nf_product_kernels *products;
    const nf_diagonal_kernels *diagonal;
    int lanes;
    int64_t width, depth; /* the second in words, with a panel's biases */
    nf_frame frame;
    float shrink;
    nf_margin margin;

    workspace *workspaces;
    int workers;
    int64_t queries_per_task;
    int64_t merged_at_once; /* into a query's list */
    nf_series_set batch;    /* the candidates now in `panels` */
    int64_t stride;         /* there, since ordered ones would each be the nearest so far */
    int64_t largest_batch;
    float *panels;
    const bool *is_surplus; /* by position in the block; or NULL */
} filter;

bool nf_gemm_filter_may_pay(const nf_pair_measure *measure, int64_t queries, int64_t candidates,
                            int64_t width, int64_t k) {
    /* Some 6 k are measured one by one. For a large k they come from memory, and not a cache. */
    return !measure->absolute && width <= WIDEST && k <= LARGEST_K &&
           queries >= nf_min(48, 6 + width / 4) &&
           candidates >= (k <= 256 ? 64 : nf_max(128, width / 3)) * (k + 4);
}

static nf_status find_frame(nf_context *context, filter *job) {
    const nf_series_set *set = &job->block->columns;
    const int64_t d = job->width, count = nf_min(SAMPLED_ROWS, nf_origin_rows(set->count, d));
    double *origin, *sample;
    NF_TRY(nf_alloc(context, NF_CPU, (1 + count) * d, sizeof *origin, "the origin", &origin));
    sample = origin + d;
    for (int64_t row = 0; row < count; row++)
        for (int64_t at = 0; at < d; at++)
            sample[row * d + at] =
                nf_get_real(set->values, set->dtype, set->count / count * row * d + at);
    job->frame = (nf_frame){nf_frame_scale(set->dtype, d, job->block->measure->magnitude), origin};
    if (job->block->measure->metric == NF_METRIC_DOT)
        memset(origin, 0, (size_t)d * sizeof *origin);
    else
        nf_find_origin(sample, count, d, set->dtype, job->frame.scale, origin);
    return NF_OK;
}

static int32_t candidate_at(const filter *job, int64_t place) {
    return (int32_t)(place * job->stride % job->batch.count);
}

static int64_t panels_per_chunk(const filter *job) {
    return nf_max(1,
                  CHUNK_BYTES / (job->depth * job->products->panel_rows * (int64_t)sizeof(float)));
}

static nf_status pack_chunk(void *argument, int64_t task, int worker) {
    const filter *job = argument;
    const int columns = job->products->panel_rows;
    const int64_t chunk = panels_per_chunk(job) * columns;
    const nf_points points = {job->batch.values, job->width, job->frame};
    for (int64_t first = task * chunk; first < nf_min((task + 1) * chunk, job->batch.count);
         first += columns) {
        float *biases = job->panels + first * job->depth, *panel = biases + columns;
        int32_t picks[2 * NF_MOST_PANEL_ROWS];
        for (int at = 0; at < 2 * columns; at++) picks[at] = candidate_at(job, first + at);
        const bool is_int8 = job->products->group.is_int8;
        float *floats = is_int8 ? job->workspaces[worker].floats : panel;
        job->packing->panel(&points, picks, (nf_column_range){0, job->width}, floats);
        job->products->square(floats, job->width, false, biases);
        if (is_int8) job->products->quantize(floats, biases, job->width, panel);
        for (int at = 0; at < columns; at++) biases[at] *= job->shrink / 2;
        const int64_t before = job->batch.first_index - job->block->columns.first_index;
        for (int at = 0; job->is_surplus && at < columns; at++)
            if (job->is_surplus[before + picks[at]]) biases[at] = INFINITY;
    }
    return NF_OK;
}

/* Measures a query's waiting candidates, if any, and sets its limit. */
static nf_status verify(const filter *job, workspace *self, int64_t row) {
    const nf_pair_block *block = job->block;
    query *pending = &self->queries[row];
    if (pending->waiting > 0) {
        const void *values = nf_span_at(&block->rows, pending->position).values;
        nf_lane_distances distances;
        nf_group group;
        nf_group_clear(&group);
        for (int at = 0; at < pending->waiting; at++) {
            const nf_slot slot =
                nf_set_slot(&job->batch, candidate_at(job, pending->candidates[at]));
            nf_group_add(&group, (nf_span){nf_set_values(&job->batch, slot), slot.length});
            pending->candidates[at] = slot.index;
        }
        const nf_diagonal_tile tile = {block->measure, &values, 1, &group, &distances, 0, 1, 0};
        NF_TRY(job->diagonal->measure(&tile, &self->pace));
        for (int at = 0; at < pending->waiting; at++)
            nf_topk_offer(&pending->list,
                          (nf_ranked){nf_get_real(&distances, block->measure->dtype, at),
                                      pending->candidates[at]});
        if (pending->list.batch_size == NF_MOST_LANES) nf_topk_merge(&pending->list);
        self->measured += pending->waiting;
        pending->waiting = 0;
    }
    const double cutoff =
        nf_cutoff(&job->margin, pending->list.kth.distance) * job->frame.scale * job->frame.scale;
    const double underflow = (double)job->width * 16 * FLT_MIN;
    self->limits[row] =
        (float)((cutoff + fabs(cutoff) * FLT_EPSILON + underflow - pending->square) / 2);
    return NF_OK;
}

static nf_status pack_group(const filter *job, workspace *self, int64_t first_query, int64_t row) {
    const int rows = job->products->group.size;
    const nf_series_set *queries = &job->block->rows;
    for (const int64_t end = row + rows; row < end; row++) {
        const nf_points point = {
            nf_span_at(queries, nf_min(first_query + row, queries->count - 1)).values, job->width,
            job->frame};
        self->queries[row].square =
            job->shrink *
            job->packing->point(&point, 0, job->products->group, -1, row, self->groups);
        self->queries[row].position = first_query + row;
        self->queries[row].waiting = 0;
        self->limits[row] = -INFINITY;
        if (first_query + row >= queries->count) continue;
        nf_topk_begin(&self->queries[row].list, nf_set_slot(queries, first_query + row).index);
        NF_TRY(verify(job, self, row));
    }
    return NF_OK;
}

static nf_status keep_passing(const filter *job, workspace *self, int64_t row,
                              int64_t first_candidate, const float *scores) {
    query *pending = &self->queries[row];
    const int64_t count = nf_min(job->products->panel_rows, job->batch.count - first_candidate);
    for (int64_t at = 0; at < count; at++) {
        pending->candidates[pending->waiting] = first_candidate + at;
        pending->waiting += scores[at] <= self->limits[row];
        if (pending->waiting == job->lanes) NF_TRY(verify(job, self, row));
    }
    return NF_OK;
}

static nf_status filter_group(const filter *job, workspace *self, int64_t first_row,
                              int64_t end_row, int64_t panel, int64_t end_panel) {
    nf_threshold_job products;
    products.group = self->groups + first_row * (job->depth - 1);
    products.panels = job->panels;
    products.d = job->width;
    products.limits = self->limits + first_row;
    for (; (panel = job->products->find(&products, panel, end_panel)) < end_panel; panel++) {
        for (unsigned left = products.passing; left; left &= left - 1) {
            const int row = __builtin_ctz(left);
            if (first_row + row < end_row)
                NF_TRY(keep_passing(job, self, first_row + row, panel * job->products->panel_rows,
                                    products.scores[row]));
        }
    }
    return NF_OK;
}

static nf_status filter_task(const filter *job, int64_t task, int worker) {
    workspace *self = &job->workspaces[worker];
    const int64_t first = task * job->queries_per_task, rows = job->products->group.size;
    const int64_t count = nf_min(job->queries_per_task, job->block->rows.count - first);
    const int64_t panels = nf_ceil_div(job->batch.count, job->products->panel_rows);
    for (int64_t row = 0; row < count; row += rows) NF_TRY(pack_group(job, self, first, row));
    for (int64_t panel = 0, end; panel < panels; panel = end) {
        end = nf_min(panel + panels_per_chunk(job), panels);
        for (int64_t row = 0; row < count; row += rows)
            NF_TRY(filter_group(job, self, row, count, panel, end));
        NF_TRY(
            nf_progress_add(self->pace.context, worker,
                            (double)(count * job->batch.count * (end - panel)) / (double)panels));
    }
    for (int64_t row = 0; row < count; row++) {
        NF_TRY(verify(job, self, row));
        nf_topk_merge(&self->queries[row].list);
    }
    return NF_OK;
}

static nf_status filter_queries(void *argument, int64_t task, int worker) {
    const filter *job = argument;
    if (job->products->enter) job->products->enter();
    const nf_status status = filter_task(job, task, worker);
    if (job->products->leave) job->products->leave();
    return status;
}

static int64_t scratch_floats(const filter *job) {
    return job->products->group.is_int8 ? job->width * job->products->panel_rows : 0;
}

/* Returns the bytes that it takes. */
static double plan(nf_context *context, filter *job) {
    enum { TASKS_PER_WORKER = 8, ORIGIN_POINTS = 2 * (1 + SAMPLED_ROWS) };
    const nf_pair_block *block = job->block;
    const int64_t rows = job->products->group.size, columns = job->products->panel_rows;
    const int64_t groups = nf_ceil_div(block->rows.count, rows);
    const int64_t point_bytes = job->depth * (int64_t)sizeof(float);
    const double work =
        (double)block->rows.count * (double)block->columns.count * (double)job->depth;
    job->workers =
        nf_workers_for(context, groups, nf_pair_core_seconds(context, block->measure, work / 6));
    const int64_t most = nf_min(MOST_QUERIES_PER_TASK, TASK_BYTES / point_bytes) / rows;
    job->queries_per_task =
        rows * nf_max(1, nf_min(most, groups / ((int64_t)job->workers * TASKS_PER_WORKER)));
    const double workspace_bytes =
        (double)(job->queries_per_task *
                     (point_bytes + job->merged_at_once * (int64_t)sizeof(nf_ranked)) +
                 4 * scratch_floats(job)) +
        sizeof(workspace) + 2 * NF_ALIGNMENT;
    job->workers = nf_workers_with_room(context, job->workers, 2 * workspace_bytes);
    for (int64_t batch = nf_min(block->columns.count, BATCH_BYTES / point_bytes);; batch /= 2) {
        job->largest_batch = nf_round_up(batch, columns);
        const double bytes =
            job->workers * workspace_bytes +
            (double)(job->largest_batch * point_bytes + ORIGIN_POINTS * job->width * 4 + 1024);
        if (batch < 8 * columns || nf_memory_fits(context, NF_CPU, bytes)) return bytes;
    }
}

static nf_status open_filter(nf_context *context, filter *job, const nf_topk_lists *nearest) {
    const size_t point_bytes = (size_t)job->depth * sizeof(float);
    NF_TRY(nf_alloc(context, NF_CPU, job->largest_batch, point_bytes, "the GEMM filter",
                    &job->panels));
    NF_TRY(nf_alloc(context, NF_CPU, job->workers, sizeof(workspace), "the GEMM filter",
                    &job->workspaces));
    for (int worker = 0; worker < job->workers; worker++) {
        workspace *self = &job->workspaces[worker];
        NF_TRY(nf_alloc(context, NF_CPU, job->queries_per_task, point_bytes, "the GEMM filter",
                        &self->groups));
        NF_TRY(nf_alloc(context, NF_CPU, scratch_floats(job), sizeof(float), "the GEMM filter",
                        &self->floats));
        nf_ranked *batches;
        NF_TRY(nf_alloc(context, NF_CPU, job->queries_per_task * job->merged_at_once,
                        sizeof *batches, "the GEMM filter", &batches));
        for (int64_t row = 0; row < job->queries_per_task; row++)
            self->queries[row].list = (nf_topk){nearest, batches + row * job->merged_at_once,
                                                .batch_size = job->merged_at_once};
        self->pace = (nf_pace){.context = context, .worker = worker};
    }
    return find_frame(context, job);
}

/* Ties, and clusters that are tiny beside their distances, pass the filter in masses. */
static nf_status filter_batch(nf_context *context, filter *job, const nf_topk_lists *nearest,
                              bool *paid) {
    enum { USUAL_PER_NEIGHBOR = 8 };
    /* In full, a symmetric block measures half of its pairs. */
    const int64_t pairs_per_measured = job->products->group.is_int8                  ? 24
                                       : nf_is_symmetric_search(job->block, nearest) ? 16
                                                                                     : 8;
    const int64_t queries = job->block->rows.count;
    const int64_t chunks =
        nf_ceil_div(job->batch.count, panels_per_chunk(job) * job->products->panel_rows);
    for (int worker = 0; worker < job->workers; worker++) job->workspaces[worker].measured = 0;
    NF_TRY(nf_parallel_for(context, job->workers, chunks, pack_chunk, job));
    NF_TRY(nf_parallel_for(context, job->workers, nf_ceil_div(queries, job->queries_per_task),
                           filter_queries, job));
    int64_t measured = 0;
    for (int worker = 0; worker < job->workers; worker++)
        measured += job->workspaces[worker].measured;
    *paid = measured / queries <=
            USUAL_PER_NEIGHBOR * (nearest->k + job->lanes) + job->batch.count / pairs_per_measured;
    return NF_OK;
}

/* Goes on from `*served_columns`. */
static nf_status filter_with(nf_context *context, const nf_product_kernels *products,
                             const nf_pair_block *block, const nf_topk_lists *nearest,
                             const bool *is_surplus, int64_t *served_columns) {
    if (!products || *served_columns == block->columns.count) return NF_OK;
    enum { FIRST_BATCH = 1024, GROWTH = 4 };
    const nf_pair_measure *measure = block->measure;
    const int64_t length = block->columns.longest, width = length * measure->channels;
    filter job = {
        .block = block,
        .packing = nf_packing_kernels_for(context->isa, measure->dtype),
        .products = products,
        .is_surplus = is_surplus,
        .diagonal = nf_diagonal_kernels_for(context->isa, measure->dtype),
        .lanes = nf_diagonal_kernels_for(context->isa, measure->dtype)->lanes,
        .merged_at_once = nf_max(NF_MOST_LANES, nearest->k / 4),
        .width = width,
        .depth = nf_words_of(products->group, width) + 1,
        /* The scores' error, doubled, and the squares' come to at most this share of both squares.
         */
        .shrink =
            (measure->metric == NF_METRIC_DOT ? 0.0F : 1.0F) - 3 * nf_gemm_error((double)width),
        .margin = nf_margin_for(measure, length, length),
    };
    if (!nf_memory_fits(context, NF_CPU, plan(context, &job))) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(open_filter(context, &job, nearest));
    bool pays = true;
    for (int64_t size = FIRST_BATCH; pays && *served_columns < block->columns.count;
         size *= GROWTH) {
        size = nf_min(nf_min(size, job.largest_batch), block->columns.count - *served_columns);
        job.batch = nf_set_slice(&block->columns, *served_columns, size);
        job.stride = nf_coprime_stride(size, (int64_t)(GOLDEN_SHARE * (double)size));
        NF_TRY(filter_batch(context, &job, nearest, &pays));
        *served_columns += size;
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_gemm_filter(nf_context *context, const nf_pair_block *block,
                         const nf_topk_lists *nearest, int64_t *served_columns) {
    const nf_series_set *points = &block->columns;
    const nf_product_kernels *int8 =
        nf_int8_kernels_for(context->isa, points->longest * points->channels);
    const nf_product_kernels *float32 = nf_product_kernels_for(context->isa);
    const nf_scope scope = nf_scope_open(context);
    bool *is_surplus;
    NF_TRY(nf_find_surplus(context, points, nearest->k + nearest->skip_self, &is_surplus));
    *served_columns = 0;
    NF_TRY(filter_with(context, int8, block, nearest, is_surplus, served_columns));
    NF_TRY(filter_with(context, float32, block, nearest, is_surplus, served_columns));
    nf_scope_close(context, scope);
    return NF_OK;
}
