/* Each tile of Y gets its least estimate for each query (minima.h), from the rows as they are
 * stored. The k-th least of those, plus twice the error, bounds the estimate of any neighbour. The
 * tiles within a query's bound are copied in their order, and searched as usual. */
#include "jobs/neighbors/shortlist.h"

#include <float.h>

#include "core/cuda_module.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/threads.h"
#include "core/trace.h"
#include "data/rows.h"
#include "engines/nearest/minima.h"
#include "engines/pairs/neighbors.h"

enum { MOST_WIDTH = 1 << 16, TASK_VALUES = 1 << 18, TILES_PER_KEPT = 4, MOST_GPU_COPIES = 2048 };

typedef struct shortlist {
    nf_pair_job job;
    nf_isa isa;
    int64_t width, tiles, tiles_per_task, tasks;
    nf_series_set queries;
    char *minima;        /* (queries, tiles), on the host */
    void *device_minima; /* the same where they were found */
    double *largest;     /* what the kernel returned, for each task */
    char *widened;       /* a tile for each worker, if Y has 16 bits */
} shortlist;

static int64_t stored_row_bytes(const shortlist *own) {
    return own->width * (int64_t)nf_dtype_size((int32_t)own->job.y.dtype);
}

/* The GPU's own scan (nearest/scan.h) gives plain L2 at once. */
static bool suits_device(const nf_context *context, const nf_pair_job *job, const nf_array *indices,
                         const nf_array *distances) {
    const nf_pair_measure *measure = &job->measure;
    if (job->y.device == NF_CPU)
        return context->wanted_device != NF_CUDA && job->x.device == NF_CPU &&
               indices->device == NF_CPU && distances->device == NF_CPU;
    const bool is_16_bit = nf_is_16_bit_real(job->y.dtype);
    return context->wanted_device != NF_CPU && !(is_16_bit && measure->dtype == NF_FLOAT64) &&
           (is_16_bit || measure->normalize || measure->metric == NF_METRIC_DOT);
}

static bool suits(const nf_context *context, const shortlist *own, const nf_array *indices) {
    const nf_pair_measure *measure = &own->job.measure;
    const nf_source *x = &own->job.x, *y = &own->job.y;
    const int64_t least_values = context->plan_for_large_job ? 0
                                 : y->device == NF_CPU       ? 1 << 17
                                                             : 1 << 23;
    return !own->job.self && nf_are_vectors(measure, x, y) && !measure->absolute &&
           measure->normalize != NF_Z_SCORES &&
           (y->dtype == measure->dtype || nf_is_16_bit_real(y->dtype)) &&
           nf_source_is_contiguous(y, (int64_t)nf_dtype_size((int32_t)y->dtype)) &&
           own->width >= NF_LEAST_MINIMA_WIDTH && own->width <= MOST_WIDTH &&
           x->count <= nf_min(NF_MOST_MINIMA_QUERIES, own->width / 2) &&
           y->count * own->width >= least_values &&
           2 * TILES_PER_KEPT * x->count * indices->shape[1] <= own->tiles;
}

static nf_status estimate_tiles(void *argument, int64_t task, int worker) {
    const shortlist *own = argument;
    const nf_source *y = &own->job.y;
    const nf_dtype dtype = own->job.measure.dtype;
    const int64_t size = (int64_t)nf_real_size(dtype);
    const int64_t end = nf_min(own->tiles, (task + 1) * own->tiles_per_task);
    double largest = 0;
    for (int64_t at = task * own->tiles_per_task; at < end; at++) {
        nf_minima_tile tile = {
            .measure = &own->job.measure,
            .queries = own->queries.values,
            .rows = y->data + at * NF_MINIMA_ROWS * stored_row_bytes(own),
            .query_count = own->queries.count,
            .row_count = nf_min(NF_MINIMA_ROWS, y->count - at * NF_MINIMA_ROWS),
            .width = own->width,
            .minima = own->minima + at * size,
            .stride = own->tiles,
        };
        if (own->widened) {
            void *widened = own->widened + worker * NF_MINIMA_ROWS * own->width * size;
            nf_map_kernels_for(own->isa, dtype)
                ->widen(tile.rows, y->dtype, tile.row_count * own->width, widened);
            tile.rows = widened;
        }
        const double found = nf_minima_kernels_for(own->isa, dtype)->find(&tile);
        largest = found > largest ? found : largest;
    }
    own->largest[task] = largest;
    return NF_OK;
}

/* Sets `largest` to infinity if memory is short. */
static nf_status estimate_all(nf_context *context, shortlist *own, double *largest) {
    const nf_pair_job *job = &own->job;
    const size_t size = nf_real_size(job->measure.dtype),
                 tile_bytes = NF_MINIMA_ROWS * (size_t)own->width * size;
    own->tiles_per_task = nf_ceil_div(TASK_VALUES, NF_MINIMA_ROWS * own->width);
    own->tasks = nf_ceil_div(own->tiles, own->tiles_per_task);
    const double seconds = 4e-11 * (double)(job->y.count * own->width) * (double)(3 + job->x.count);
    const int workers = nf_workers_for(context, own->tasks, seconds);
    const double bytes = (double)(own->tiles * (job->x.count + 2)) * (double)size +
                         (workers + 1) * (double)tile_bytes;
    *largest = INFINITY;
    if (!nf_memory_fits(context, NF_CPU, 4 * bytes)) return NF_OK;

    NF_TRY(nf_set_prepare(context, &job->x, 0, job->x.count, nf_pair_form(&job->measure, NF_CPU),
                          &own->queries));
    NF_TRY(
        nf_alloc(context, NF_CPU, job->x.count * own->tiles, size, "the shortlist", &own->minima));
    own->device_minima = own->minima;
    NF_TRY(nf_alloc(context, NF_CPU, own->tasks, sizeof(double), "the shortlist", &own->largest));
    if (nf_is_16_bit_real(job->y.dtype))
        NF_TRY(nf_alloc(context, NF_CPU, workers, tile_bytes, "the shortlist", &own->widened));
    NF_TRY(nf_parallel_for(context, workers, own->tasks, estimate_tiles, own));
    *largest = 0;
    for (int64_t task = 0; task < own->tasks; task++) *largest = fmax(*largest, own->largest[task]);
    return NF_OK;
}

/* The same for Y on the GPU. The host gets copies of the minima and the queries. */
static nf_status estimate_on_gpu(nf_context *context, shortlist *own, double *largest) {
    const nf_pair_job *job = &own->job;
    const int64_t row = job->x.count * (int64_t)nf_real_size(job->measure.dtype);
    *largest = INFINITY;
    if (!nf_memory_fits(context, NF_CUDA, 4 * (double)(row * (own->tiles + own->width))))
        return NF_OK;
    NF_TRY(nf_set_prepare(context, &job->x, 0, job->x.count, nf_pair_form(&job->measure, NF_CUDA),
                          &own->queries));
    nf_minima_tile all = {&job->measure, own->queries.values, job->y.data,         job->x.count,
                          job->y.count,  own->width,          .stride = own->tiles};
    NF_TRY(nf_alloc(context, NF_CUDA, row * own->tiles, 1, "the shortlist", &all.minima));
    own->device_minima = all.minima;
    NF_TRY(context->cuda->minima->find(context, &all, job->y.dtype, largest));
    NF_TRY(nf_alloc(context, NF_CPU, row * (own->tiles + own->width), 1, "the shortlist",
                    &own->minima));
    char *queries = own->minima + row * own->tiles;
    own->queries.values = queries;
    NF_TRY(nf_copy(context, NF_CPU, queries, NF_CUDA, all.queries, row * own->width));
    return nf_copy(context, NF_CPU, own->minima, NF_CUDA, all.minima, row * own->tiles);
}

/* An estimate and the sum that defines the distance differ by under `error`: times the estimate
 * under L2, times |x| |y| under dot, and times 2.5 under cosine. */
static double bound_of(const shortlist *own, int64_t query, double kth, double largest) {
    const nf_pair_measure *measure = &own->job.measure;
    const bool single = measure->dtype == NF_FLOAT32;
    const double error = (double)(own->width + 16) * (single ? FLT_EPSILON : DBL_EPSILON);
    const double underflow = (double)own->width * 4 * (single ? FLT_MIN : DBL_MIN);
    if (measure->normalize == NF_UNIT_NORM) return kth + 6 * error;
    if (measure->metric != NF_METRIC_DOT) return kth * (1 + 3 * error) + underflow;
    double square = 0;
    for (int64_t at = query * own->width; at < (query + 1) * own->width; at++)
        square += pow(nf_get_real(own->queries.values, measure->dtype, at), 2);
    return kth + 3 * error * sqrt(square + underflow) * sqrt(largest + underflow) + underflow;
}

/* Lists the tiles that may hold a neighbour, in order. */
static nf_status keep_tiles(nf_context *context, const shortlist *own, int64_t k, double largest,
                            int64_t *kept, int64_t *count) {
    const nf_dtype dtype = own->job.measure.dtype;
    nf_topk_lists least;
    int64_t *unused;
    char *sorted;
    NF_TRY(nf_topk_open(context, dtype, own->queries.count, k, &least));
    NF_TRY(
        nf_topk_offer_rows(context, &least, 0, own->queries.count, own->tiles, own->device_minima));
    NF_TRY(nf_alloc(context, NF_CPU, own->queries.count * k, 8, "the shortlist", &unused));
    NF_TRY(nf_alloc(context, NF_CPU, own->queries.count * k, 8, "the shortlist", &sorted));
    NF_TRY(nf_topk_fetch(context, &least, own->queries.count, unused, sorted));
    memset(kept, 0, (size_t)own->tiles * sizeof *kept);
    for (int64_t query = 0; query < own->queries.count; query++) {
        const double bound =
            bound_of(own, query, nf_get_real(sorted, dtype, query * k + k - 1), largest);
        for (int64_t tile = 0; tile < own->tiles; tile++)
            kept[tile] |= nf_get_real(own->minima, dtype, query * own->tiles + tile) <= bound;
    }
    *count = 0;
    for (int64_t tile = 0; tile < own->tiles; tile++)
        if (kept[tile]) kept[(*count)++] = tile;
    return NF_OK;
}

/* From rows of the kept tiles to those of Y. */
static nf_status renumber(nf_context *context, const int64_t *kept, const nf_array *indices) {
    const nf_device device = (nf_device)indices->device;
    const int64_t count = indices->shape[0] * indices->shape[1], bytes = count * 8;
    int64_t *found = indices->data;
    if (device != NF_CPU) {
        NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *found, "the shortlist", &found));
        NF_TRY(nf_copy(context, NF_CPU, found, device, indices->data, bytes));
    }
    for (int64_t at = 0; at < count; at++)
        found[at] = kept[found[at] / NF_MINIMA_ROWS] * NF_MINIMA_ROWS + found[at] % NF_MINIMA_ROWS;
    return device == NF_CPU ? NF_OK : nf_copy(context, device, indices->data, NF_CPU, found, bytes);
}

static nf_status search_tiles(nf_context *context, const shortlist *own, const int64_t *kept,
                              int64_t count, const nf_array *indices, const nf_array *distances,
                              bool *done) {
    const nf_source *y = &own->job.y;
    const int64_t row_bytes = stored_row_bytes(own);
    const double bytes = (double)(count * NF_MINIMA_ROWS * row_bytes);
    if (count > own->tiles / TILES_PER_KEPT || (y->device == NF_CUDA && count > MOST_GPU_COPIES) ||
        !nf_memory_fits(context, y->device, 4 * bytes))
        return NF_OK;
    char *values;
    int64_t rows = 0;
    NF_TRY(nf_alloc(context, y->device, count * NF_MINIMA_ROWS, (size_t)row_bytes, "the shortlist",
                    &values));
    for (int64_t at = 0; at < count; at++) {
        const int64_t first = kept[at] * NF_MINIMA_ROWS,
                      height = nf_min(NF_MINIMA_ROWS, y->count - first);
        NF_TRY(nf_copy(context, y->device, values + rows * row_bytes, y->device,
                       y->data + first * row_bytes, height * row_bytes));
        rows += height;
    }
    nf_pair_job part = own->job;
    nf_collection copy = {.values = nf_array_3d(values, y->dtype, rows, y->longest, y->channels)};
    copy.values.device = y->array->device;
    copy.values.device_index = y->array->device_index;
    NF_TRY(nf_source_of_collection(context, y->name, &copy, &part.y));
    NF_TRY(nf_source_check_values(context, &part.y));
    if (part.y.has_tiny_values) return NF_OK; /* which are scaled up as far as all of Y allows */

    NF_TRY(nf_offer_pairs(context, &part, false, indices, distances));
    *done = true;
    return renumber(context, kept, indices);
}

static nf_status search(nf_context *context, shortlist *own, const nf_array *indices,
                        const nf_array *distances, bool *done) {
    nf_source *x = &own->job.x;
    NF_TRY(nf_source_check_values(context, x));
    if (x->has_tiny_values ||
        x->magnitude * x->magnitude * (double)own->width > NF_MOST_SAFE_SQUARE)
        return NF_OK;
    double largest;
    NF_TRY((context->device == NF_CPU ? estimate_all : estimate_on_gpu)(context, own, &largest));
    if (largest > NF_MOST_SAFE_SQUARE) return NF_OK;
    int64_t *kept, count;
    NF_TRY(nf_alloc(context, NF_CPU, own->tiles, sizeof *kept, "the shortlist", &kept));
    NF_TRY(keep_tiles(context, own, indices->shape[1], largest, kept, &count));
    return search_tiles(context, own, kept, count, indices, distances, done);
}

nf_status nf_search_shortlist(nf_context *context, const nf_pair_job *job, const nf_array *indices,
                              const nf_array *distances, bool *done) {
    shortlist own = {.job = *job,
                     .isa = context->isa,
                     .width = job->y.longest * job->y.channels,
                     .tiles = nf_ceil_div(job->y.count, NF_MINIMA_ROWS)};
    *done = false;
    if (!suits(context, &own, indices) || !suits_device(context, job, indices, distances))
        return NF_OK;
    const nf_array *const arrays[] = {job->x.array, job->y.array, indices, distances};
    if (job->y.device == NF_CPU)
        nf_use_cpu(context);
    else
        NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), (nf_job_size){0}));
    if (context->device != job->y.device) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(search(context, &own, indices, distances, done));
    nf_scope_close(context, scope);
    nf_trace("a shortlist", *done);
    return NF_OK;
}
