/* The passes of k-means over one chunk of a table. Their results depend on the arguments alone. */
#include "core/device.h"
#include "core/memory.h"
#include "core/trace.h"
#include "distributed/shared.h"
#include "jobs/kmeans/cpu/state.h"
#include "jobs/kmeans/fit.h"
#include "jobs/kmeans/mapping.h"
#include "jobs/kmeans/ranges.h"
#include "jobs/kmeans/scales.h"

static const void *data_of(const nf_array *array) {
    return array ? array->data : NULL;
}

static nf_status report(nf_context *context, nf_result *result, const char *name,
                        const void *values, nf_dtype dtype, int64_t count) {
    return nf_result_copy_array(context, result, name, nf_array_1d(values, dtype, count));
}

static nf_status report_from(nf_context *context, nf_result *result, const char *name,
                             nf_device device, const void *values, nf_dtype dtype, int64_t count) {
    nf_array placed = nf_array_1d(NULL, dtype, count);
    NF_TRY(nf_place_output(context, &(nf_placing){.result = result}, name, &placed));
    return nf_copy(context, NF_CPU, placed.data, device, values,
                   count * (int64_t)nf_dtype_size((int32_t)dtype));
}

static nf_status read_chunk(nf_context *context, const nf_kmeans_chunk *chunk, double passes,
                            nf_kmeans_table *table) {
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), chunk->values, &table->source));
    NF_TRY(nf_choose_device(context, (const nf_array *[]){chunk->values, chunk->weights}, 2,
                            nf_kmeans_size(&table->source, table->job.k, passes, 1 - passes)));
    table->plan = data_of(chunk->plan);
    return nf_read_weights(context, chunk->weights, table->source.count, &table->weights);
}

static nf_status find_extent(nf_context *context, const nf_array *values, nf_result *result) {
    nf_kmeans_table table = {.job.k = 1};
    nf_extent extent;
    NF_TRY(read_chunk(context, &(nf_kmeans_chunk){.values = values}, 0, &table));
    NF_TRY(nf_kmeans_table_place(context, &table, NULL));
    NF_TRY(nf_find_extent(context, &table, &extent));
    return report(context, result, "extent", &extent, NF_FLOAT64, 2);
}

nf_status nf_partial_extent(nf_context *context, const nf_array *values, nf_result **result) {
    NF_RETURN_PARTIAL(context, result, find_extent(context, values, *result));
}

static nf_status scale_weights(nf_context *context, const nf_array *given, double heaviest,
                               nf_result *result) {
    const int64_t n = given->shape[0];
    nf_weights weights;
    double *scaled;
    NF_TRY(nf_choose_device(context, &given, 1, (nf_job_size){0}));
    NF_TRY(nf_read_weights(context, given, n, &weights));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *scaled, "the weights", &scaled));
    const nf_sum_grid grid = {.weight_scale = nf_weight_scale(heaviest)};
    for (int64_t row = 0; row < n; row++) scaled[row] = nf_grid_weight(&grid, weights.values[row]);
    return report(context, result, "weights", scaled, NF_FLOAT64, n);
}

nf_status nf_partial_weights(nf_context *context, const nf_array *given, double heaviest,
                             nf_result **result) {
    NF_RETURN_PARTIAL(context, result, scale_weights(context, given, heaviest, *result));
}

static nf_status find_moments(nf_context *context, const nf_array *values, const nf_array *weights,
                              nf_result *result) {
    nf_source x;
    double *moments;
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), values, &x));
    NF_TRY(
        nf_find_column_moments(context, &x, weights, (const nf_array *[]){NULL, NULL}, &moments));
    return report(context, result, "moments", moments, NF_FLOAT64, 2 * x.longest);
}

nf_status nf_partial_scales(nf_context *context, const nf_array *values, const nf_array *weights,
                            nf_result **result) {
    NF_RETURN_PARTIAL(context, result, find_moments(context, values, weights, *result));
}

static nf_status map_rows(nf_context *context, const nf_array *values,
                          const nf_assign_options *options, const nf_array *mapped) {
    nf_source x;
    nf_series_set set;
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), values, &x));
    NF_TRY(nf_choose_device(context, (const nf_array *[]){values, mapped}, 2, (nf_job_size){0}));
    NF_TRY(nf_source_check_values(context, &x));
    NF_TRY(nf_read_row_map(context, options->metric, options->mean, options->scale, &x));
    const nf_set_form form = {.device = (nf_device)mapped->device,
                              .dtype = (nf_dtype)mapped->dtype};
    NF_TRY(nf_set_prepare(context, &x, 0, x.count, form, &set));
    return nf_copy(context, form.device, mapped->data, form.device, set.values,
                   x.samples * (int64_t)nf_real_size(form.dtype));
}

nf_status nf_partial_map(nf_context *context, const nf_array *values,
                         const nf_assign_options *options, const nf_array *mapped) {
    NF_RETURN_JOB(context, map_rows(context, values, options, mapped));
}

static nf_status draw_uniforms(nf_context *context, uint64_t seed, uint64_t first, int64_t count,
                               nf_result *result) {
    double *uniforms;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *uniforms, "the start", &uniforms));
    for (int64_t at = 0; at < count; at++) uniforms[at] = nf_random_at(seed, first + (uint64_t)at);
    return report(context, result, "uniforms", uniforms, NF_FLOAT64, count);
}

nf_status nf_partial_uniforms(nf_context *context, uint64_t seed, uint64_t first, int64_t count,
                              nf_result **result) {
    NF_RETURN_PARTIAL(context, result, draw_uniforms(context, seed, first, count, *result));
}

/* What one machine keeps between iterations, so that it can skip rows. A memo is these end to end;
 * it is empty on a GPU, and for a chunk that streams. Unless `memo` is NULL, moves them there, with
 * their values if it `is_new`. Returns their size. */
static int64_t move_to_memo(const nf_context *context, nf_kmeans_table *table, char *memo,
                            bool is_new) {
    const nf_kmeans_job *job = &table->job;
    if (context->device != NF_CPU || nf_table_streams(table) || !job->keeps_sums) return 0;
    nf_kmeans_cpu *cpu = job->state;
    const int64_t sums = cpu->copies * job->k * nf_sums_per_cluster(&job->grid, job->d);
    const struct {
        void *address;
        int64_t bytes;
    } parts[] = {{&cpu->previous_centers, nf_center_bytes(job)},
                 {&cpu->sums, sums * (int64_t)sizeof *cpu->sums},
                 {&table->whole.labels, job->n * (int64_t)sizeof(int32_t)},
                 {&table->whole.own, job->n * (int64_t)sizeof(float)}};
    int64_t size = 0;
    for (size_t at = 0; at < NF_COUNT_OF(parts); size += parts[at++].bytes) {
        if (!memo) continue;
        void *from, *to = memo + size;
        memcpy(&from, parts[at].address, sizeof from);
        if (is_new) memcpy(to, from, (size_t)parts[at].bytes);
        memcpy(parts[at].address, &to, sizeof to);
    }
    return size;
}

static bool memo_fits(const nf_context *context, const nf_array *memo, nf_kmeans_table *table) {
    return memo && memo->shape[0] > 0 &&
           memo->shape[0] == move_to_memo(context, table, NULL, false);
}

/* `fit` starts zeroed, except for job.keeps_sums. */
static nf_status open_part(nf_context *context, const nf_kmeans_chunk *chunk, bool labels,
                           nf_fit *fit) {
    nf_kmeans_table *table = &fit->table;
    nf_source centers;
    NF_TRY(nf_source_of_table(context, "the centres", chunk->centers, &centers));
    table->job.k = centers.count;
    NF_TRY(read_chunk(context, chunk, labels, table));
    NF_TRY(nf_kmeans_table_open(context, table, &centers));
    NF_TRY(nf_allocate_fit(context, fit));
    if (!labels) return NF_OK;
    const bool remembers = memo_fits(context, chunk->memo, table);
    nf_trace("the bounds of an earlier pass", remembers);
    if (remembers) (void)move_to_memo(context, table, chunk->memo->data, false);
    return nf_label_rows(context, table);
}

static nf_status sum_clusters(nf_context *context, const nf_kmeans_chunk *chunk,
                              nf_result *result) {
    nf_fit fit = {.table.job.keeps_sums = true};
    const nf_kmeans_job *job = &fit.table.job;
    const uint64_t *sums;
    NF_TRY(open_part(context, chunk, true, &fit));
    NF_TRY(fit.table.ops->sums(context, job, &sums));
    if (!memo_fits(context, chunk->memo, &fit.table)) {
        nf_array memo = nf_array_1d(NULL, NF_UINT8, move_to_memo(context, &fit.table, NULL, true));
        NF_TRY(nf_place_output(context, &(nf_placing){.result = result}, "memo", &memo));
        (void)move_to_memo(context, &fit.table, memo.data, true);
    }
    return report_from(context, result, "sums", context->device, sums, NF_UINT64,
                       job->k * nf_sums_per_cluster(&job->grid, job->d));
}

nf_status nf_partial_sums(nf_context *context, const nf_kmeans_chunk *chunk, nf_result **result) {
    NF_RETURN_PARTIAL(context, result, sum_clusters(context, chunk, *result));
}

static nf_status sum_errors(nf_context *context, const nf_kmeans_chunk *chunk,
                            const nf_array *common, const double *unit, nf_result *result) {
    static const uint64_t zero = 0;
    nf_fit fit = {.table.job.keeps_sums = chunk->memo && chunk->memo->shape[0] > 0 && !common};
    const nf_kmeans_job *job = &fit.table.job;
    nf_measuring how = {0};
    NF_TRY(open_part(context, chunk, !common, &fit));
    if (common) {
        how.common_center = fit.means;
        NF_TRY(nf_copy(context, context->device, fit.means, NF_CPU, common->data,
                       job->d * (int64_t)sizeof(double)));
    }
    if (unit) {
        how.error_unit = *unit;
        NF_TRY(nf_alloc(context, context->device, job->k, sizeof zero, "refining",
                        &how.cluster_errors));
        NF_TRY(nf_fill(context, context->device, how.cluster_errors, job->k, &zero, sizeof zero));
    }
    double sum;
    NF_TRY(nf_measure_errors(context, &fit, how, &sum));
    NF_TRY(report(context, result, "sum", &sum, NF_FLOAT64, 1));
    return report_from(context, result, "errors", context->device, how.cluster_errors, NF_UINT64,
                       unit ? job->k : 0);
}

nf_status nf_partial_errors(nf_context *context, const nf_kmeans_chunk *chunk,
                            const nf_array *common, const double *unit, nf_result **result) {
    NF_RETURN_PARTIAL(context, result, sum_errors(context, chunk, common, unit, *result));
}

static nf_status list_farthest(nf_context *context, const nf_kmeans_chunk *chunk,
                               const nf_array *clusters, double too_far, nf_result *result) {
    nf_fit fit = {.table.job.keeps_sums = true};
    nf_farthest list = {
        .clusters = clusters->data, .count = clusters->shape[0], .too_far = too_far};
    NF_TRY(open_part(context, chunk, true, &fit));
    NF_TRY(nf_alloc(context, NF_CPU, list.count, sizeof *list.rows, "the rows", &list.rows));
    NF_TRY(nf_alloc(context, NF_CPU, list.count, sizeof *list.errors, "the rows", &list.errors));
    NF_TRY(nf_list_farthest(context, &fit, &list));
    NF_TRY(report(context, result, "rows", list.rows, NF_INT64, list.count));
    return report(context, result, "errors", list.errors, NF_FLOAT64, list.count);
}

nf_status nf_partial_farthest(nf_context *context, const nf_kmeans_chunk *chunk,
                              const nf_array *clusters, double too_far, nf_result **result) {
    NF_RETURN_PARTIAL(context, result, list_farthest(context, chunk, clusters, too_far, *result));
}

static nf_status lower(nf_context *context, const nf_kmeans_chunk *chunk, const nf_array *closest,
                       nf_result *result) {
    static const double far = INFINITY;
    nf_fit fit = {.table.is_seeded = true};
    nf_kmeans_table *table = &fit.table;
    NF_TRY(open_part(context, chunk, false, &fit));
    const nf_device home = nf_table_streams(table) ? NF_CPU : context->device;
    const int64_t n = table->job.n;
    NF_TRY(closest ? nf_copy(context, home, table->whole.closest, NF_CPU, closest->data,
                             n * (int64_t)sizeof far)
                   : nf_fill(context, home, table->whole.closest, n, &far, sizeof far));
    double total;
    NF_TRY(nf_lower_closest(context, table, table->job.centers, table->job.k, &total));
    NF_TRY(report(context, result, "total", &total, NF_FLOAT64, 1));
    return report_from(context, result, "closest", home, table->whole.closest, NF_FLOAT64, n);
}

nf_status nf_partial_lower(nf_context *context, const nf_kmeans_chunk *chunk,
                           const nf_array *closest, nf_result **result) {
    NF_RETURN_PARTIAL(context, result, lower(context, chunk, closest, *result));
}

static nf_status sample(nf_context *context, const nf_kmeans_chunk *closest, int64_t first_rank,
                        const nf_array *rule, int64_t room, nf_result *result) {
    const nf_kmeans_job job = {.grid = ((const nf_kmeans_plan *)closest->plan->data)->grid};
    nf_rows rows = {.count = closest->values->shape[0], .closest = closest->values->data};
    nf_row_sample found = {.room = nf_min(room, rows.count)};
    nf_weights weights;
    NF_TRY(nf_choose_device(context, &closest->values, 1, (nf_job_size){0}));
    NF_TRY(nf_read_weights(context, closest->weights, rows.count, &weights));
    int64_t *ranks = NULL;
    if (weights.values)
        NF_TRY(nf_rank_rows(context, &job.grid, weights.values, rows.count, NF_CPU, &ranks));
    rows.weights = weights.values;
    rows.ranks = ranks;
    nf_sampling own = *(const nf_sampling *)rule->data;
    own.first_uniform += (uint64_t)first_rank;
    NF_TRY(nf_alloc(context, NF_CPU, found.room, sizeof *found.rows, "the start", &found.rows));
    NF_TRY(nf_kmeans_cpu_ops.sample(context, &job, &rows, &own, &found));
    return report(context, result, "sample", found.rows, NF_INT64,
                  found.count * (int64_t)(sizeof *found.rows / 8));
}

nf_status nf_partial_sample(nf_context *context, const nf_kmeans_chunk *closest, int64_t first_rank,
                            const nf_array *rule, int64_t room, nf_result **result) {
    NF_RETURN_PARTIAL(context, result, sample(context, closest, first_rank, rule, room, *result));
}

static nf_status list_gains(nf_context *context, const nf_kmeans_chunk *sampled,
                            const nf_array *closest, int64_t room, nf_result *result) {
    nf_fit fit = {0};
    const nf_kmeans_job *job = &fit.table.job;
    NF_TRY(open_part(context, sampled, false, &fit));
    nf_row_sample all = {.count = job->n};
    nf_gains gains = {.room = nf_min(room, job->n * job->k)};
    NF_TRY(nf_alloc(context, NF_CPU, all.count, sizeof *all.rows, "the start", &all.rows));
    NF_TRY(nf_alloc(context, NF_CPU, gains.room, sizeof *gains.items, "the start", &gains.items));
    for (int64_t row = 0; row < all.count; row++)
        all.rows[row] =
            (nf_sampled_row){.row = row, .closest = ((const double *)closest->data)[row]};
    NF_TRY(nf_list_gains(context, &fit.table, &all, job->centers, job->k, &gains));
    NF_TRY(report(context, result, "count", &gains.count, NF_INT64, 1));
    return report(context, result, "gains", gains.items, NF_INT32,
                  gains.count > room ? 0 : gains.count * (int64_t)(sizeof *gains.items / 4));
}

nf_status nf_partial_gains(nf_context *context, const nf_kmeans_chunk *sampled,
                           const nf_array *closest, int64_t room, nf_result **result) {
    NF_RETURN_PARTIAL(context, result, list_gains(context, sampled, closest, room, *result));
}
