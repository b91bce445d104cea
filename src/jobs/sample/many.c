/* nf_sample_many. Points in few dimensions are served all at once, and others cloud by cloud. */
#include <inttypes.h>
#include <stdio.h>

#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "data/ops.h"
#include "engines/pairs/underflow.h"
#include "jobs/sample/sample.h"

typedef struct batch {
    nf_source all; /* a series is a cloud, and a sample a point */
    nf_sample_options options;
    nf_pair_measure measure;
    const nf_array *indices, *distances;
} batch;

static int64_t size_of(const nf_source *all, int64_t cloud) {
    return nf_source_start(all, cloud + 1) - nf_source_start(all, cloud);
}

static int64_t first_of_size(const nf_source *all, int64_t size) {
    int64_t cloud = 0;
    while (size_of(all, cloud) != size) cloud++;
    return cloud;
}

/* One cloud, with its points as the series. */
typedef struct cloud_view {
    char name[64];
    nf_collection collection;
    nf_source points;
} cloud_view;

static nf_status view_cloud(nf_context *context, const nf_source *all, int64_t cloud,
                            cloud_view *view) {
    (void)snprintf(view->name, sizeof view->name, "cloud " NF_INDEX " of %s", cloud, all->name);
    nf_array points = nf_array_2d(nf_source_sample(all, nf_source_start(all, cloud)), all->dtype,
                                  size_of(all, cloud), all->channels);
    points.strides[0] = all->sample_stride;
    points.strides[1] = all->channel_stride;
    points.device = all->array->device;
    points.device_index = all->array->device_index;
    view->collection = (nf_collection){.values = points};
    return nf_source_of_table(context, view->name, &view->collection.values, &view->points);
}

/* ---- All at once ---- */

/* Room on the device that computes: the output itself, if it lies there. */
static nf_status borrow(nf_context *context, const nf_array *output, void *address) {
    if (output->device != (int32_t)context->device)
        return nf_alloc(context, context->device, output->shape[0] * output->shape[1],
                        nf_dtype_size(output->dtype), "the picks", address);
    memcpy(address, &output->data, sizeof output->data);
    return NF_OK;
}

static nf_status give_back(nf_context *context, const nf_array *output, const void *room) {
    if (room == output->data) return NF_OK;
    return nf_copy(context, NF_CPU, output->data, context->device, room,
                   output->shape[0] * output->shape[1] * (int64_t)nf_dtype_size(output->dtype));
}

static nf_status pick_at_once(nf_context *context, const batch *job, nf_clouds *clouds) {
    const nf_source *all = &job->all;
    nf_series_set set;
    int64_t *offsets;
    NF_TRY(nf_set_prepare(context, all, 0, all->count, nf_pair_form(&job->measure, context->device),
                          &set));
    NF_TRY(nf_alloc(context, NF_CPU, all->count + 1, sizeof *offsets, "the offsets", &offsets));
    for (int64_t at = 0; at <= all->count; at++) offsets[at] = nf_source_start(all, at);
    clouds->points = set.values;
    clouds->offsets = offsets;
    clouds->threshold = nf_pair_scaled(&job->measure, clouds->threshold, all->exponent);
    NF_TRY(borrow(context, job->indices, &clouds->picks));
    NF_TRY(borrow(context, job->distances, &clouds->scores));
    NF_TRY(nf_pick_in_clouds(context, clouds));
    NF_TRY(give_back(context, job->indices, clouds->picks));
    NF_TRY(give_back(context, job->distances, clouds->scores));
    return nf_pair_scale_distances(context, &job->measure, job->distances, -all->exponent);
}

/* ---- Cloud by cloud ---- */

static nf_status write_row(nf_context *context, const nf_array *output, int64_t row,
                           const void *items) {
    const int64_t bytes = output->shape[1] * (int64_t)nf_dtype_size(output->dtype);
    return nf_copy(context, (nf_device)output->device, (char *)output->data + row * bytes, NF_CPU,
                   items, bytes);
}

static nf_status pick_in_turn(nf_context *context, const batch *job) {
    const int64_t count = job->options.count;
    const nf_dtype dtype = job->measure.dtype;
    int64_t *indices;
    void *distances;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *indices, "the picks", &indices));
    NF_TRY(nf_alloc(context, NF_CPU, count, nf_real_size(dtype), "the picks", &distances));
    nf_progress_start(context, "picks", (double)job->all.count * (double)count);
    for (int64_t cloud = 0; cloud < job->all.count; cloud++) {
        const nf_scope scope = nf_scope_open(context);
        const nf_progress_span outer = nf_progress_enter(context, (double)count, 0);
        cloud_view view;
        nf_selection selection;
        NF_TRY(view_cloud(context, &job->all, cloud, &view));
        NF_TRY(nf_select(context, &view.points, &job->measure, &job->options, &selection));
        for (int64_t at = 0; at < count; at++) {
            indices[at] = at < selection.picked ? selection.picks[at] : -1;
            nf_set_real(distances, dtype, at, at < selection.picked ? selection.scores[at] : NAN);
        }
        NF_TRY(write_row(context, job->indices, cloud, indices));
        NF_TRY(write_row(context, job->distances, cloud, distances));
        NF_TRY(nf_progress_leave(context, outer));
        nf_scope_close(context, scope);
    }
    return NF_OK;
}

/* ---- The call ---- */

static nf_status check_request(nf_context *context, const nf_collection *clouds, batch *job) {
    const nf_source *all = &job->all;
    const int64_t count = job->options.count;
    if (clouds && !clouds->offsets && clouds->values.ndim == 2)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{clouds} must have shape (batch, points, dimensions), but has 2 "
                       "dimensions; sample takes a single cloud");
    NF_TRY(nf_source_of_collection(context, NF_NAME("clouds"), clouds, &job->all));
    cloud_view smallest;
    NF_TRY(view_cloud(context, all, first_of_size(all, all->shortest), &smallest));
    NF_TRY(nf_check_start(context, &job->options, all->shortest, smallest.name, "points"));
    nf_measure euclidean = NF_MEASURE_INIT;
    euclidean.metric = NF_METRIC_EUCLIDEAN;
    NF_TRY(nf_pair_read_measure(context, job->options.measure ? job->options.measure : &euclidean,
                                &smallest.points, &smallest.points, &job->measure));
    NF_TRY(nf_check_output(context, "indices", job->indices,
                           nf_array_2d(NULL, NF_INT64, all->count, count)));
    NF_TRY(nf_check_output(context, "distances", job->distances,
                           nf_array_2d(NULL, job->measure.dtype, all->count, count)));
    if (count > all->shortest)
        nf_warn(context, "{count} is %" PRId64 ", but %s has only %" PRId64 " points", count,
                smallest.name, all->shortest);
    return NF_OK;
}

static nf_status choose_device(nf_context *context, const batch *job, const nf_source *largest,
                               const nf_clouds *clouds) {
    const double batches = (double)job->all.samples / (double)largest->count;
    nf_job_size size = nf_estimate_rounds(context, largest, &job->measure, &job->options);
    size.core_seconds *= batches;
    size.moved_bytes *= batches;
    size.gpu = (nf_gpu_work){.latency = batches * nf_gpu_seconds(&NF_H100, size.gpu)};
    if (clouds) nf_estimate_buckets(context, clouds, &size);
    const nf_array *const arrays[] = {job->all.array, job->indices, job->distances};
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), size));
    NF_TRY(nf_check_output_device(context, "indices", job->indices));
    return nf_check_output_device(context, "distances", job->distances);
}

/* Scales tiny values up. False leaves errors and overflows for pick_in_turn to name. */
static nf_status prepare_values(nf_context *context, batch *job, nf_source largest,
                                bool *ordinary) {
    nf_scan scan;
    NF_TRY(nf_series_ops_on(context, job->all.device)->scan(context, &job->all, &scan));
    largest.name = job->all.name;
    largest.magnitude = scan.magnitude;
    largest.has_tiny_values = scan.has_tiny_values;
    *ordinary =
        scan.first_not_finite < 0 && !nf_pair_may_overflow(&job->measure, &largest, &largest);
    if (*ordinary) NF_TRY(nf_pair_scale_up(context, &job->measure, &largest, &largest, 0));
    job->all.exponent = largest.exponent;
    return NF_OK;
}

static nf_status select_in_each(nf_context *context, const nf_collection *given_clouds,
                                const nf_sample_options *given, const nf_array *indices,
                                const nf_array *distances) {
    batch job = {.indices = indices, .distances = distances};
    NF_TRY(nf_check_struct(context, "options", given, nf_sample_table.first_size));
    if (!given || given->count == 0)
        return nf_fail(context, NF_ERROR_VALUE, "sample_many needs {count}");
    if (given->rule == NF_RULE_PACK)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`rule=\"pack\"` takes one collection, not a batch");
    NF_TRY(nf_read_sample_options(context, given, &job.options));
    NF_TRY(check_request(context, given_clouds, &job));
    cloud_view largest;
    NF_TRY(view_cloud(context, &job.all, first_of_size(&job.all, job.all.longest), &largest));
    nf_clouds clouds = nf_clouds_like(&largest.points, job.all.count, &job.measure, &job.options);
    clouds.total = job.all.samples;
    clouds.limit = job.options.count;
    bool at_once =
        nf_are_points(&job.measure, &largest.points, &largest.points) && !job.measure.normalize;
    NF_TRY(choose_device(context, &job, &largest.points, at_once ? &clouds : NULL));
    at_once = at_once && nf_takes_buckets(context, &clouds);
    if (at_once) NF_TRY(prepare_values(context, &job, largest.points, &at_once));
    return at_once ? pick_at_once(context, &job, &clouds) : pick_in_turn(context, &job);
}

nf_status nf_sample_many(nf_context *context, const nf_collection *clouds,
                         const nf_sample_options *options, const nf_array *indices,
                         const nf_array *distances) {
    NF_RETURN_JOB(context, select_in_each(context, clouds, options, indices, distances));
}
