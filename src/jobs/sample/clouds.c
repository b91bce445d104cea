/* Planning and starting a selection with bucket pruning. */
#include "jobs/sample/clouds.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "core/trace.h"
#include "engines/nearest/cpu/tree.h"
#include "jobs/sample/ops.h"

/* How fast a threshold ends a selection is unknown. */
static double likely_picks(const nf_clouds *clouds) {
    const double longest = (double)clouds->longest;
    return fmin((double)clouds->limit, clouds->threshold > 0 ? 10 * sqrt(longest) : longest);
}

/* How often a point is measured: pick k reaches about 2^(width - 1) / k of them. */
static double visits_per_point(const nf_clouds *clouds) {
    const double picks = likely_picks(clouds);
    return fmin(picks, exp2((double)clouds->width - 1) * log1p(picks));
}

static double bytes_per_point(const nf_clouds *clouds) {
    return (double)(clouds->width + 1) * (double)nf_real_size(clouds->measure->dtype);
}

double nf_buckets_core_seconds(const nf_clouds *clouds) {
    const double per_visit = 0.04e-9 * bytes_per_point(clouds);
    const double per_pick = clouds->chain ? 2e-6 : 0.3e-6;
    return (double)clouds->total * (NF_TREE_SECONDS + per_visit * visits_per_point(clouds)) +
           (double)clouds->count * likely_picks(clouds) * per_pick;
}

/* One multiprocessor takes each cloud. */
nf_gpu_work nf_buckets_gpu_work(const nf_clouds *clouds, int multiprocessors) {
    const double longest = (double)clouds->longest, bytes = longest * bytes_per_point(clouds);
    const double turns = (double)nf_ceil_div(clouds->count, multiprocessors);
    const double seconds = 5e-9 * longest + bytes * visits_per_point(clouds) / 50e9 +
                           likely_picks(clouds) * (1.1e-6 + bytes * 0.3e-12);
    return (nf_gpu_work){.latency = 300e-6 + turns * seconds};
}

static bool buckets_pay_on_cpu(const nf_context *context, const nf_clouds *clouds) {
    enum { WIDEST = 16, WIDEST_FOR_A_THREAD = 128, LONGEST_FOR_A_THREAD = 1 << 14 };
    /* Rounds in a small cloud cannot occupy the threads, so a batch gains even without pruning. */
    if (clouds->count > 1 && clouds->longest <= LONGEST_FOR_A_THREAD)
        return clouds->width <= WIDEST_FOR_A_THREAD;
    /* The picks that repay the tree. */
    const int64_t width = clouds->width, least = 6 + (clouds->chain ? width / 2 : width * width);
    return width <= WIDEST && (context->plan_for_large_job || clouds->limit >= least);
}

static bool buckets_pay(const nf_context *context, nf_device device, const nf_clouds *clouds) {
    if (device == NF_CPU) return buckets_pay_on_cpu(context, clouds);
    if (clouds->chain || clouds->width > NF_WIDEST_GPU_CLOUD ||
        clouds->longest > NF_LONGEST_GPU_CLOUD || clouds->total > INT32_MAX)
        return false;
    const double per_round = 14e-6 + 9e-12 * (double)clouds->longest;
    const double in_rounds = (double)clouds->count * (1e-3 + per_round * likely_picks(clouds));
    return context->plan_for_large_job ||
           nf_buckets_gpu_work(clouds, NF_H100.multiprocessors).latency < in_rounds;
}

static double working_bytes(nf_device device, const nf_clouds *clouds) {
    enum { FOR_ORDERING = 32, FOR_ALIGNING = 64 };
    const int64_t points = (device == NF_CPU ? clouds->longest : clouds->total) + FOR_ALIGNING;
    return (double)points * (FOR_ORDERING + bytes_per_point(clouds) * (device == NF_CPU ? 1.2 : 2));
}

void nf_estimate_buckets(nf_context *context, const nf_clouds *clouds, nf_job_size *size) {
    if (buckets_pay(context, NF_CPU, clouds)) {
        /* The device's choice shares these seconds out, but a cloud keeps one thread. */
        const double idle = (double)nf_thread_count(context) / (double)(2 * clouds->count);
        size->core_seconds = nf_buckets_core_seconds(clouds) * fmax(1, idle);
    }
    if (buckets_pay(context, NF_CUDA, clouds))
        size->gpu = nf_buckets_gpu_work(clouds, NF_H100.multiprocessors);
}

bool nf_takes_buckets(nf_context *context, const nf_clouds *clouds) {
    const double outputs = 16 * (double)clouds->count * (double)clouds->limit;
    return buckets_pay(context, context->device, clouds) &&
           nf_memory_fits(context, context->device,
                          working_bytes(context->device, clouds) + outputs);
}

nf_status nf_pick_in_clouds(nf_context *context, const nf_clouds *clouds) {
    const nf_dtype dtype = clouds->measure->dtype;
    const int64_t places = clouds->count * clouds->limit, no_pick = -1;
    const float no_float = NAN;
    const double no_double = NAN;
    NF_TRY(nf_fill(context, context->device, clouds->picks, places, &no_pick, sizeof no_pick));
    NF_TRY(nf_fill(context, context->device, clouds->scores, places,
                   dtype == NF_FLOAT32 ? (const void *)&no_float : (const void *)&no_double,
                   nf_real_size(dtype)));
    nf_trace(context->device == NF_CUDA && nf_fits_registers(clouds) ? "clouds in registers"
                                                                     : "bucket pruning",
             true);
    nf_progress_start(context, "picks", (double)places);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_sample_ops_of(context)->pick_in_clouds(context, clouds));
    nf_scope_close(context, scope);
    return NF_OK;
}
