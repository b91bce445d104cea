/* The k nearest neighbours of each series. Parts of the graph are joined by a second search, which
 * would measure most pairs again. So where the first measures them all anyway, they stay in the
 * geodesics' memory. */
#include "core/progress.h"
#include "engines/pairs/neighbors.h"
#include "jobs/embed/job.h"

static nf_status open_lists(nf_context *context, const nf_embed_job *job, int64_t count,
                            nf_embed_nearest *lists) {
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof(int64_t), "the neighbours", &lists->indices));
    return nf_alloc(context, NF_CPU, count, nf_real_size(job->dtype), "the neighbours",
                    &lists->distances);
}

static nf_status search(nf_context *context, const nf_embed_job *job, nf_embed_nearest found) {
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    options.measure = job->options.measure;
    options.k = job->options.neighbors;
    const nf_array indices = nf_array_2d(found.indices, NF_INT64, job->n, options.k);
    const nf_array distances = nf_array_2d(found.distances, job->dtype, job->n, options.k);
    return nf_neighbors(context, job->X, NULL, &options, &indices, &distances);
}

/* Top-k of the distances held, between the series listed; without lists, between all. */
static nf_status look_up(nf_context *context, const nf_embed_job *job, const int64_t *order,
                         int64_t rows, const int64_t *column_order, int64_t columns, int64_t k,
                         nf_embed_nearest found) {
    enum { BAND_ENTRIES = 1 << 23 };
    const nf_device device = context->device;
    const size_t size = nf_real_size(job->dtype);
    const int64_t step = nf_min(rows, nf_max(1, BAND_ENTRIES / columns));
    nf_topk_lists nearest;
    void *gathered = NULL;
    NF_TRY(nf_topk_open(context, job->dtype, rows, k, &nearest));
    nearest.skip_self = !order;
    if (order) NF_TRY(nf_alloc(context, device, step * columns, size, "the distances", &gathered));
    for (int64_t first = 0; first < rows; first += step) {
        const int64_t count = nf_min(step, rows - first);
        if (order)
            NF_TRY(nf_matrix_gather(context, nf_dense(gathered, job->dtype, device, count, columns),
                                    job->geodesics, order + first, column_order));
        NF_TRY(nf_topk_offer_rows(context, &nearest, first, count, columns,
                                  order ? gathered : nf_matrix_at(&job->geodesics, first, 0)));
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return nf_topk_fetch(context, &nearest, rows, found.indices, found.distances);
}

/* A GPU's bounds without a band are too loose to prune the search between parts. */
static bool holding_pays(const nf_context *context, const nf_embed_job *job) {
    enum { LEAST_WORK = 256 }; /* below it, measuring a pair costs no more than storing it */
    const nf_pair_job *pairs = &job->pairs;
    return !job->landmarks &&
           nf_dtw_work_per_pair(&pairs->measure, &pairs->x, &pairs->x) >= LEAST_WORK &&
           ((context->device == NF_CUDA && pairs->measure.radius == NF_NO_RADIUS) ||
            !nf_pair_ops_of(context)->prefers_pruning(context, &pairs->measure, &pairs->x,
                                                      &pairs->x, job->options.neighbors));
}

nf_status nf_embed_neighbors(nf_context *context, nf_embed_job *job, nf_embed_nearest *found) {
    const int64_t n = job->n, k = job->options.neighbors;
    NF_TRY(open_lists(context, job, n * k, found));
    const nf_scope scope = nf_scope_open(context);
    job->holds_distances = holding_pays(context, job);
    if (job->holds_distances) {
        nf_distances_options options = NF_DISTANCES_OPTIONS_INIT;
        options.measure = job->options.measure;
        const nf_array all = nf_array_of_matrix(context, job->geodesics);
        NF_TRY(nf_distances(context, job->X, NULL, &options, &all));
        NF_TRY(look_up(context, job, NULL, n, NULL, n, k, *found));
    } else {
        NF_TRY(search(context, job, *found));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_embed_permute(nf_context *context, const nf_embed_job *job, const int64_t *order,
                           nf_dtype dtype, nf_embed_permuted *permuted) {
    *permuted = (nf_embed_permuted){.order = order, .dtype = dtype, .measure = NF_MEASURE_INIT};
    if (job->options.measure) nf_copy_struct(&permuted->measure, job->options.measure);
    permuted->measure.normalize = NF_NORMALIZE_NONE;
    if (job->holds_distances) return NF_OK;
    const nf_source *source = &job->pairs.x;
    const int64_t size = source->channels * (int64_t)nf_real_size(dtype);
    int64_t *offsets;
    char *values;
    NF_TRY(nf_alloc(context, NF_CPU, job->n + 1, sizeof *offsets, "a copy of X", &offsets));
    NF_TRY(nf_alloc(context, NF_CPU, source->samples, (size_t)size, "a copy of X", &values));
    const nf_scope scope = nf_scope_open(context);
    nf_series_set set;
    /* Cosine stays in the measure, which normalises each search's series. */
    const bool is_z = job->pairs.measure.normalize & NF_Z_SCORES;
    NF_TRY(nf_set_prepare(context, source, 0, job->n,
                          (nf_set_form){NF_CPU, dtype, is_z ? NF_Z_SCORES : NF_AS_GIVEN}, &set));
    offsets[0] = 0;
    for (int64_t at = 0; at < job->n; at++) {
        const int64_t start = nf_source_start(source, order[at]);
        const int64_t length = nf_source_start(source, order[at] + 1) - start;
        memcpy(values + offsets[at] * size, (const char *)set.values + start * size,
               (size_t)(length * size));
        offsets[at + 1] = offsets[at] + length;
    }
    nf_scope_close(context, scope);
    permuted->copy = (nf_collection){nf_array_2d(values, dtype, source->samples, source->channels),
                                     offsets, job->n};
    return NF_OK;
}

static nf_collection series_at(const nf_embed_permuted *permuted, nf_embed_range range) {
    return (nf_collection){permuted->copy.values, permuted->copy.offsets + range.first,
                           range.count};
}

nf_status nf_embed_nearest_of(nf_context *context, const nf_embed_job *job,
                              const nf_embed_permuted *permuted, nf_embed_range rows,
                              nf_embed_range columns, int64_t k, const double *bounds,
                              nf_embed_nearest *found) {
    NF_TRY(open_lists(context, job, rows.count * k, found));
    if (job->holds_distances)
        return look_up(context, job, permuted->order + rows.first, rows.count,
                       permuted->order + columns.first, columns.count, k, *found);
    for (int64_t at = 0; at < rows.count * k; at++) {
        found->indices[at] = INT64_MAX;
        nf_set_real(found->distances, permuted->dtype, at, bounds ? bounds[at / k] : INFINITY);
    }
    const nf_collection X = series_at(permuted, rows), Y = series_at(permuted, columns);
    const nf_array indices = nf_array_2d(found->indices, NF_INT64, rows.count, k);
    const nf_array distances = nf_array_2d(found->distances, permuted->dtype, rows.count, k);
    return nf_improve_neighbors(context, &X, &Y, &permuted->measure, &indices, &distances);
}
