#include "engines/pairs/job.h"

#include <inttypes.h>

#include "core/cuda_module.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/progress.h"
#include "engines/pairs/underflow.h"

enum { FEW_QUERIES = 1024 };

nf_status nf_pair_job_of_collections(nf_context *context, const nf_collection *X,
                                     const nf_collection *Y, const nf_measure *measure,
                                     nf_pair_job *job) {
    *job = (nf_pair_job){.self = !Y};
    NF_TRY(nf_source_of_collection(context, NF_NAME("X"), X, &job->x));
    job->y = job->x;
    if (Y) NF_TRY(nf_source_of_collection(context, NF_NAME("Y"), Y, &job->y));
    NF_TRY(nf_pair_read_measure(context, measure, &job->x, &job->y, &job->measure));
    job->mirrored = job->self && !job->measure.directed;
    return NF_OK;
}

nf_status nf_pair_job_of_series(nf_context *context, const nf_array *x, const nf_array *y,
                                const nf_measure *measure, nf_pair_job *job) {
    *job = (nf_pair_job){.self = false};
    NF_TRY(nf_source_of_series(context, NF_NAME("x"), x, &job->x));
    NF_TRY(nf_source_of_series(context, NF_NAME("y"), y, &job->y));
    return nf_pair_read_measure(context, measure, &job->x, &job->y, &job->measure);
}

static double count_pairs(int64_t rows, int64_t columns, bool upper) {
    return (double)rows * (upper ? (double)(columns - 1) / 2 : (double)columns);
}

static nf_job_size estimate(const nf_context *context, const nf_pair_job *job,
                            const nf_array *output) {
    /* However few the pairs, a GPU takes each anti-diagonal in turn. */
    const double channels = (double)job->measure.channels;
    const double gpu_seconds_per_diagonal = 40e-9 * (channels > 32 ? 8 * channels : channels);
    /* Under a rule, one warp takes the whole pair. */
    const double gpu_seconds_per_warp =
        job->measure.metric == NF_METRIC_DTW
            ? 0
            : nf_dtw_work_per_pair(&job->measure, &job->x, &job->y) / 4e9;
    const double gpu_seconds_per_pair = 15e-12;
    const double core_seconds_per_pair = 1e-9, core_seconds_per_point = 300e-9;
    const double core_seconds_per_place = 200e-9, gpu_seconds_per_place = job->k > 32 ? 3e-9 : 0;
    const double pairs = count_pairs(job->x.count, job->y.count, job->mirrored);
    const double work = pairs * nf_dtw_work_per_pair(&job->measure, &job->x, &job->y);
    const double places = (double)job->x.count * (double)job->k;
    const double measuring =
        job->has_tree
            ? core_seconds_per_point * (double)(job->x.count + job->y.count)
            : nf_pair_core_seconds(context, &job->measure, work) + core_seconds_per_pair * pairs;
    const nf_gpu_work by_tree = {.latency = 3e-3,
                                 .h100_seconds = 8e-9 * (double)job->y.count + 1e-9 * places};
    double reals =
        (double)(job->x.samples + (job->self ? 0 : job->y.samples)) * (double)job->measure.channels;
    if (output)
        reals += (double)output->shape[0] * (double)(output->ndim > 1 ? output->shape[1] : 1);
    return (nf_job_size){
        .core_seconds = measuring + core_seconds_per_place * places,
        .gpu = job->has_tree
                   ? by_tree
                   : nf_pair_gpu_work(&job->measure, work,
                                      gpu_seconds_per_pair * pairs +
                                          gpu_seconds_per_place * places + gpu_seconds_per_warp +
                                          gpu_seconds_per_diagonal *
                                              (double)(job->x.longest + job->y.longest)),
        .moved_bytes = reals * (double)nf_real_size(job->measure.dtype),
        .returns_to_host = pairs == 1 && output && output->device == NF_CPU,
    };
}

const nf_pair_ops *nf_pair_ops_of(const nf_context *context) {
    return context->device == NF_CUDA ? context->cuda->pairs : &nf_pair_cpu_ops;
}

static double largest_prepared(const nf_pair_job *job) {
    const nf_normalization steps = job->measure.normalize;
    if (steps & (NF_UNIT_NORM | NF_UNIT_FRAMES)) return 1;
    const double largest = steps & NF_Z_SCORES
                               ? sqrt((double)nf_max(job->x.longest, job->y.longest))
                               : fmax(job->x.magnitude, job->y.magnitude);
    return steps & NF_SLOPES ? 1.5 * largest : largest;
}

nf_status nf_pair_job_start(nf_context *context, nf_pair_job *job, const nf_array *output,
                            const nf_array *second_output) {
    const nf_array *const arrays[] = {job->x.array, job->y.array, output, second_output};
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), estimate(context, job, output)));
    job->ops = nf_pair_ops_of(context);
    if (job->skips_checks) return NF_OK;
    NF_TRY(nf_source_check_values(context, &job->x));
    /* Taking Y to unit norm checks it too, and with few queries soon enough. */
    if (job->self)
        job->y = job->x;
    else if (job->measure.normalize != NF_UNIT_NORM || job->x.count > FEW_QUERIES)
        NF_TRY(nf_source_check_values(context, &job->y));
    NF_TRY(nf_pair_check_products(context, &job->measure, &job->x, &job->y));
    NF_TRY(nf_pair_scale_up(context, &job->measure, &job->x, &job->y, job->largest_known));
    job->measure.magnitude = largest_prepared(job);
    return NF_OK;
}

nf_status nf_pair_job_start_on_cpu(nf_context *context, nf_pair_job *job) {
    /* As a job of no size, this opens a GPU only if it was asked for or holds an input. */
    const nf_array *const arrays[] = {job->x.array, job->y.array};
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), (nf_job_size){0}));
    nf_use_cpu(context);
    NF_TRY(nf_source_check_values(context, &job->x));
    NF_TRY(nf_source_check_values(context, &job->y));
    return nf_pair_scale_up(context, &job->measure, &job->x, &job->y, 0);
}

nf_status nf_check_labels(nf_context *context, const nf_array *labels, int64_t count) {
    NF_TRY(nf_check_array(context, "labels", labels));
    if (labels->ndim != 1 || labels->dtype != NF_INT64 || labels->device != NF_CPU ||
        (count > 1 && labels->shape[0] > 1 && labels->strides[0] != sizeof(int64_t)))
        return nf_fail(context, NF_ERROR_VALUE,
                       "{labels} must be one contiguous row of int64, on the host");
    if (labels->shape[0] == count) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "there are %" PRId64 " {labels}, but {X} has %" PRId64 " series",
                   labels->shape[0], count);
}

/* A run has two levels: slices of the collections that fit in memory, and blocks within them. */
typedef struct run {
    const nf_pair_job *job; /* or NULL, for one pair of sets, whose blocks count no progress */
    const nf_pair_measure *measure;
    bool mirrored;
    nf_pair_visit visit;
    void *state;
    int64_t block_rows, block_columns;
    void *distances; /* NULL unless blocks are measured */
    int64_t x_slice_samples, y_slice_samples;
    double pairs_done;
} run;

static int64_t even_share(int64_t count, int64_t most) {
    return nf_ceil_div(count, nf_ceil_div(count, most));
}

int64_t nf_pairs_per_block(const nf_context *context, const nf_pair_measure *measure, double work) {
    /* On the CPU, a block is still in the caches when it is placed or merged. */
    if (context->device == NF_CPU) return 1 << 20;
    /* Half a second for the progress display, but enough pairs to fill the GPU. */
    const nf_gpu_properties *gpu = &context->properties;
    const double pairs = 0.5 / nf_gpu_seconds(gpu, nf_pair_gpu_work(measure, work, 0));
    return (int64_t)fmin(fmax(pairs, 64 * gpu->multiprocessors),
                         120e6 / (double)nf_real_size(measure->dtype));
}

/* Blocks are square, unless one side is short. Mirrored ones meet the diagonal. */
static nf_status plan_blocks(nf_context *context, const nf_pair_measure *measure, double work,
                             int64_t rows, int64_t columns, run *plan) {
    const size_t size = nf_real_size(measure->dtype);
    int64_t pairs = nf_pairs_per_block(context, measure, work);
    if ((double)pairs > count_pairs(rows, columns, false)) pairs = rows * columns;
    while (pairs > 1 && !nf_memory_fits(context, context->device, 4 * (double)pairs * (double)size))
        pairs /= 2;
    plan->block_rows = even_share(rows, nf_max((int64_t)sqrt((double)pairs), pairs / columns));
    plan->block_columns =
        plan->mirrored ? plan->block_rows : even_share(columns, pairs / plan->block_rows);
    return nf_alloc(context, context->device, plan->block_rows * plan->block_columns, size,
                    "a block of distances", &plan->distances);
}

/* Vectors that must be converted are taken in slices, however much memory is free. Each slice
 * starts its trees and filters anew, so there are few, unless the CPU has only a few queries. */
static int64_t most_converted_samples(const nf_context *context, const nf_pair_job *job,
                                      const nf_source *source) {
    enum { CPU_BYTES = 16 << 20, CPU_SLICES = 8, GPU_BYTES = 256 << 20, GPU_SHARE = 3 };
    const int64_t size =
        nf_set_bytes_per_sample(source, nf_pair_form(&job->measure, source->device));
    if (size == 0 || job->measure.radius != 0) return source->samples;
    const int64_t stored = source->channels * (int64_t)nf_dtype_size((int32_t)source->dtype);
    const int64_t slices =
        context->device == NF_CPU ? CPU_SLICES : nf_ceil_div(GPU_SHARE * size, stored);
    const int64_t least = (context->device == NF_CPU ? CPU_BYTES : GPU_BYTES) / size;
    if (context->device == NF_CPU && job->x.count <= FEW_QUERIES) return least;
    return nf_max(least, nf_ceil_div(source->count, slices) * source->longest);
}

static void plan_slices(nf_context *context, run *plan) {
    const nf_pair_job *job = plan->job;
    const nf_set_form form = nf_pair_form(&job->measure, context->device);
    const double x_bytes = (double)nf_set_bytes_per_sample(&job->x, form);
    const double y_bytes = (double)nf_set_bytes_per_sample(&job->y, form);
    const int64_t x_most = nf_min(job->x.samples, most_converted_samples(context, job, &job->x));
    const int64_t y_most = nf_min(job->y.samples, most_converted_samples(context, job, &job->y));
    int64_t most = nf_max(x_most, y_most);
    for (;; most /= 2) {
        plan->x_slice_samples = x_bytes > 0 ? nf_min(most, x_most) : job->x.samples;
        plan->y_slice_samples = y_bytes > 0 ? nf_min(most, y_most) : job->y.samples;
        const bool one_set = job->self && plan->x_slice_samples == job->x.samples;
        const double bytes = x_bytes * (double)plan->x_slice_samples +
                             (one_set ? 0 : y_bytes * (double)plan->y_slice_samples);
        /* As much again is left for the steps' scratch. */
        if (most <= 1 || nf_memory_fits(context, context->device, 2 * bytes)) return;
    }
}

/* How many series from `first` on hold at most `samples`; at least one. */
static int64_t series_in_slice(const nf_source *source, int64_t first, int64_t samples) {
    const int64_t limit = nf_source_start(source, first) + samples;
    int64_t end = nf_min(source->count, first + nf_max(1, samples / source->longest));
    while (end < source->count && nf_source_start(source, end + 1) <= limit) end++;
    return end - first;
}

static nf_status run_blocks(nf_context *context, run *plan, const nf_series_set *rows,
                            const nf_series_set *columns) {
    const bool on_diagonal = plan->mirrored && rows == columns;
    for (int64_t i = 0; i < rows->count; i += plan->block_rows) {
        for (int64_t j = on_diagonal ? i : 0; j < columns->count; j += plan->block_columns) {
            const nf_pair_block block = {
                .measure = plan->measure,
                .rows = nf_set_slice(rows, i, nf_min(plan->block_rows, rows->count - i)),
                .columns =
                    nf_set_slice(columns, j, nf_min(plan->block_columns, columns->count - j)),
                .mirrored = plan->mirrored,
                .upper = on_diagonal && i == j,
                .distances = plan->distances,
            };
            if (block.distances) NF_TRY(nf_pair_ops_of(context)->measure(context, &block));
            NF_TRY(plan->visit(context, &block, plan->state));
            plan->pairs_done += count_pairs(block.rows.count, block.columns.count, block.upper);
            NF_TRY(plan->job ? nf_progress_reach(context, plan->pairs_done)
                             : nf_progress_add(context, 0, 0));
        }
    }
    return NF_OK;
}

static nf_status run_row_slice(nf_context *context, run *plan, int64_t first_row,
                               const nf_series_set *rows) {
    const nf_pair_job *job = plan->job;
    for (int64_t first = job->mirrored ? first_row : 0, count; first < job->y.count;
         first += count) {
        count = series_in_slice(&job->y, first, plan->y_slice_samples);
        if (job->self && first == first_row) {
            NF_TRY(run_blocks(context, plan, rows, rows));
            continue;
        }
        const nf_scope scope = nf_scope_open(context);
        nf_series_set columns;
        NF_TRY(nf_set_prepare(context, &job->y, first, count,
                              nf_pair_form(&job->measure, context->device), &columns));
        NF_TRY(run_blocks(context, plan, rows, &columns));
        nf_scope_close(context, scope);
    }
    return NF_OK;
}

nf_status nf_pair_job_run(nf_context *context, const nf_pair_job *job, bool measured,
                          nf_pair_visit visit, void *state) {
    run plan = {job,
                &job->measure,
                job->mirrored,
                visit,
                state,
                .block_rows = job->x.count,
                .block_columns = job->y.count};
    const double work = nf_dtw_work_per_pair(&job->measure, &job->x, &job->y);
    if (measured)
        NF_TRY(plan_blocks(context, &job->measure, work, job->x.count, job->y.count, &plan));
    plan_slices(context, &plan);
    nf_progress_start(context, "pairs", count_pairs(job->x.count, job->y.count, job->mirrored));
    for (int64_t first = 0, count; first < job->x.count; first += count) {
        count = series_in_slice(&job->x, first, plan.x_slice_samples);
        const nf_scope scope = nf_scope_open(context);
        nf_series_set rows;
        NF_TRY(nf_set_prepare(context, &job->x, first, count,
                              nf_pair_form(&job->measure, context->device), &rows));
        NF_TRY(run_row_slice(context, &plan, first, &rows));
        nf_scope_close(context, scope);
    }
    return NF_OK;
}

nf_status nf_visit_measured(nf_context *context, const nf_pair_block *all, nf_pair_visit visit,
                            void *state) {
    const nf_series_set *rows = &all->rows, *columns = all->upper ? rows : &all->columns;
    if (rows->count == 0 || columns->count == 0) return NF_OK;
    run plan = {.measure = all->measure, .mirrored = all->upper, .visit = visit, .state = state};
    const double work = (double)rows->channels *
                        nf_dtw_cells(all->measure->radius, rows->longest, columns->longest);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(plan_blocks(context, all->measure, work, rows->count, columns->count, &plan));
    NF_TRY(run_blocks(context, &plan, rows, columns));
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status merge(nf_context *context, const nf_pair_block *block, void *nearest) {
    return nf_topk_ops_of(context)->merge(context, block, nearest);
}

nf_status nf_offer_measured(nf_context *context, const nf_pair_block *all,
                            const nf_topk_lists *nearest) {
    nf_topk_lists lists = *nearest;
    return nf_visit_measured(context, all, merge, &lists);
}
