/* nf_embed, which is Isomap: checks the call, chooses its device and landmarks, and hands over the
 * map. */
#include <float.h>
#include <inttypes.h>

#include "core/device.h"
#include "core/options.h"
#include "core/result.h"
#include "core/threads.h"
#include "jobs/embed/job.h"
#include "nearfar/kmeans.h"

static nf_status check_count(nf_context *context, const nf_embed_job *job, const char *name,
                             int64_t value, int64_t least, int64_t most) {
    if (value < least)
        return nf_fail(context, NF_ERROR_VALUE, "`%s` must be %" PRId64 " or more, not %" PRId64,
                       name, least, value);
    if (value <= most) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "`%s` is %" PRId64 ", but {X} has only %" PRId64
                   " series; give at most %" PRId64,
                   name, value, job->n, most);
}

static nf_status check_call(nf_context *context, const nf_embed_options *given, nf_embed_job *job) {
    nf_embed_options *options = &job->options;
    NF_TRY(nf_read_options(context, &nf_embed_table, given, options));
    NF_TRY(nf_pair_job_of_collections(context, job->X, NULL, options->measure, &job->pairs));
    NF_TRY(nf_pair_require_symmetry(context, &job->pairs.measure));
    job->n = job->pairs.x.count;
    job->dtype = job->pairs.measure.dtype;
    if (job->n < 2)
        return nf_fail(context, NF_ERROR_VALUE, "a map needs 2 series or more, and {X} has 1");
    NF_TRY(check_count(context, job, "dims", options->dims, 1, job->n));
    NF_TRY(check_count(context, job, "neighbors", options->neighbors, 1, job->n - 1));
    NF_TRY(check_count(context, job, "clusters", options->clusters, 0, job->n));
    if (options->landmarks == 0 || options->landmarks >= job->n) return NF_OK;
    return check_count(context, job, "landmarks", options->landmarks,
                       nf_min(options->dims + 1, job->n), job->n);
}

static int64_t geodesic_rows(const nf_embed_job *job) {
    return job->options.landmarks ? nf_min(job->options.landmarks, job->n) : job->n;
}

static double geodesic_bytes(const nf_embed_job *job, int64_t rows) {
    return (double)rows * (double)job->n * (double)nf_real_size(job->dtype);
}

/* Roughly: the geodesics with the paths' scratch, the graph, and the matrices of the scaling. */
static double needed_bytes(const nf_embed_job *job, int64_t rows) {
    const nf_embed_options *options = &job->options;
    const int64_t doubles_per_series = 6 * options->neighbors + 3 * options->dims;
    const int64_t doubles_per_row =
        32 * nf_lanczos_width(options->dims) + (rows < job->n ? 2 * rows : 0);
    return (options->geodesics ? 2.25 : 1.25) * geodesic_bytes(job, rows) +
           sizeof(double) * ((double)job->n * (double)doubles_per_series +
                             (double)rows * (double)doubles_per_row);
}

static nf_status choose_device(nf_context *context, const nf_embed_job *job) {
    static const double CORE_SECONDS_PER_GEODESIC = 50e-9, GPU_LATENCY = 0.002,
                        CORE_SECONDS_PER_ENTRY_AND_DIM = 4e-9;
    const nf_pair_job *pairs = &job->pairs;
    const double n = (double)job->n;
    const double work = n * n / 2 * nf_dtw_work_per_pair(&pairs->measure, &pairs->x, &pairs->x);
    const double geodesics = job->options.landmarks ? 0 : n * n;
    const double on_cpu = CORE_SECONDS_PER_GEODESIC * geodesics;
    nf_job_size size = {
        .core_seconds = nf_pair_core_seconds(context, &pairs->measure, work) + on_cpu +
                        CORE_SECONDS_PER_ENTRY_AND_DIM * geodesics * (double)job->options.dims,
        .gpu = nf_pair_gpu_work(&pairs->measure, work,
                                GPU_LATENCY + on_cpu / nf_thread_count(context)),
        .moved_bytes =
            (double)(pairs->x.samples * pairs->x.channels) * (double)nf_real_size(job->dtype),
        .resident_bytes = needed_bytes(job, geodesic_rows(job)),
    };
    /* The paths take the faster device. */
    const double floyd = 0.75 * geodesics * n / NF_H100_RATES.float32_relaxations;
    if (floyd < size.gpu.latency - GPU_LATENCY) {
        size.gpu.latency = GPU_LATENCY;
        size.gpu.h100_seconds += floyd;
    }
    return nf_choose_device(context, &pairs->x.array, 1, size);
}

/* Landmarks change the map, so the free memory must not choose them. If not even the fewest would
 * fit, an allocation will say so. */
static nf_status suggest_landmarks(nf_context *context, const nf_embed_job *job) {
    enum { USUAL_LANDMARKS = 2048 };
    int64_t count = job->n;
    while (count > job->options.dims &&
           !nf_memory_fits(context, context->device, needed_bytes(job, count)))
        count = nf_min(count / 2, USUAL_LANDMARKS);
    if (count == job->n || count <= job->options.dims) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "a map from all geodesics needs about %s of %s, which is more than there is; "
                   "`landmarks=%" PRId64 "` fits, and gives an approximate map",
                   nf_format_size(needed_bytes(job, job->n)).text,
                   context->device == NF_CUDA ? "GPU memory" : "memory", count);
}

static nf_status pick_landmarks(nf_context *context, nf_embed_job *job, int64_t count) {
    int64_t *landmarks;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *landmarks, "the landmarks", &landmarks));
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.measure = job->options.measure;
    options.count = count;
    nf_result *picks;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_sample(context, job->X, &options, &picks));
    nf_scope_close(context, scope);
    memcpy(landmarks, nf_result_array(picks, "indices")->data, (size_t)count * sizeof *landmarks);
    nf_result_free(picks);
    job->landmarks = landmarks;
    return NF_OK;
}

static nf_status find_geodesics(nf_context *context, nf_embed_job *job) {
    const int64_t rows = geodesic_rows(job);
    if (!job->options.landmarks) NF_TRY(suggest_landmarks(context, job));
    if (rows < job->n) NF_TRY(pick_landmarks(context, job, rows));
    job->geodesics = nf_dense(NULL, job->dtype, context->device, rows, job->n);
    NF_TRY(nf_alloc(context, context->device, rows * job->n, nf_real_size(job->dtype),
                    "the geodesics", &job->geodesics.data));
    NF_TRY(nf_embed_geodesics(context, job));
    return nf_choose_device(context, NULL, 0, (nf_job_size){0});
}

/* Copies `from`, which has the output's type and is contiguous. */
static nf_status deliver(nf_context *context, const nf_placing *outputs, const char *name,
                         nf_array from) {
    nf_array to = nf_array_of(NULL, (nf_dtype)from.dtype, from.ndim, from.shape);
    NF_TRY(nf_place_output(context, outputs, name, &to));
    return nf_copy(context, (nf_device)to.device, to.data, (nf_device)from.device, from.data,
                   from.shape[0] * from.strides[0]);
}

static nf_status deliver_labels(nf_context *context, const nf_embed_job *job,
                                const nf_placing *outputs, const nf_array *coordinates) {
    enum { RUNS = 10 };
    const int64_t k = job->options.clusters;
    nf_array labels = nf_array_1d(NULL, NF_INT64, job->n);
    nf_array centers = nf_array_2d(NULL, job->dtype, k, job->options.dims);
    NF_TRY(nf_place_output(context, outputs, "labels", &labels));
    NF_TRY(nf_alloc(context, NF_CPU, k, (size_t)centers.strides[0], "the centres", &centers.data));
    nf_kmeans_options options = NF_KMEANS_OPTIONS_INIT;
    options.n_init = RUNS;
    options.seed = job->options.seed;
    return nf_kmeans(context, coordinates, k, &options, &labels, &centers, NULL);
}

static nf_status check_lengths(nf_context *context, const nf_embed_job *job,
                               const double *lengths) {
    if (lengths[0] > (job->dtype == NF_FLOAT32 ? FLT_MAX : sqrt(DBL_MAX)))
        return nf_fail(context, NF_ERROR_VALUE, "the map is too large for %s; scale {X}",
                       nf_dtype_name((int32_t)job->dtype));
    if (lengths[0] > 0 && lengths[0] < (job->dtype == NF_FLOAT32 ? FLT_MIN : sqrt(DBL_MIN)))
        return nf_fail(context, NF_ERROR_VALUE,
                       "the map is so small that it underflows %s; scale {X} up",
                       nf_dtype_name((int32_t)job->dtype));
    int64_t spread = job->options.dims;
    while (spread > 0 && lengths[spread - 1] == 0) spread--;
    if (spread < job->options.dims)
        nf_warn(context,
                "the map spreads in %" PRId64 " of its %" PRId64 " dimensions; the rest are 0%s",
                spread, job->options.dims,
                job->dtype == NF_FLOAT32 && spread > 0 ? "; for finer ones, use " NF_NAME("float64")
                                                       : "");
    return NF_OK;
}

static nf_status deliver_map(nf_context *context, const nf_embed_job *job,
                             const nf_placing *outputs, nf_matrix axes, double *lengths) {
    nf_matrix map;
    nf_array coordinates = nf_array_2d(NULL, job->dtype, job->n, axes.rows);
    NF_TRY(check_lengths(context, job, lengths));
    NF_TRY(nf_matrix_new(context, axes.rows, job->n, "the map", &map));
    NF_TRY(nf_fix_signs(context, &axes));
    NF_TRY(nf_matrix_copy(context, map, 1, axes));
    map.by_row = true;
    NF_TRY(nf_share(context, lengths, map.rows, &map.factor));
    NF_TRY(nf_place_output(context, outputs, "coordinates", &coordinates));
    NF_TRY(nf_matrix_export(context, nf_matrix_of(&coordinates), nf_transposed(map)));
    for (int64_t at = 0; at < map.rows; at++) lengths[at] *= lengths[at];
    NF_TRY(deliver(context, outputs, "eigenvalues", nf_array_1d(lengths, NF_FLOAT64, map.rows)));
    return job->options.clusters ? deliver_labels(context, job, outputs, &coordinates) : NF_OK;
}

static nf_status make_map(nf_context *context, nf_embed_job *job, nf_result *result) {
    NF_TRY(nf_source_check_values(context, &job->pairs.x));
    NF_TRY(find_geodesics(context, job));

    const nf_placing outputs = {job->options.place, job->options.place_user, result};
    if (job->landmarks)
        NF_TRY(deliver(context, &outputs, "landmarks",
                       nf_array_1d(job->landmarks, NF_INT64, job->geodesics.rows)));
    if (job->options.geodesics)
        NF_TRY(
            deliver(context, &outputs, "geodesics", nf_array_of_matrix(context, job->geodesics)));
    nf_matrix axes;
    double *lengths;
    NF_TRY(nf_matrix_new(context, job->options.dims, job->n, "the map", &axes));
    NF_TRY(nf_doubles(context, axes.rows, &lengths));
    NF_TRY(nf_embed_scale(context, job, axes, lengths));
    return deliver_map(context, job, &outputs, axes, lengths);
}

static nf_status embed(nf_context *context, const nf_collection *X, const nf_embed_options *options,
                       nf_result *result) {
    nf_embed_job job = {.X = X};
    NF_TRY(check_call(context, options, &job));
    NF_TRY(choose_device(context, &job));
    const nf_device_wish wish = nf_pin_device(context);
    const nf_status status = make_map(context, &job, result);
    nf_unpin_device(context, wish);
    return status;
}

nf_status nf_embed(nf_context *context, const nf_collection *X, const nf_embed_options *options,
                   nf_result **result) {
    NF_RETURN_RESULT(context, result, embed(context, X, options, *result));
}
