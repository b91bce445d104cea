/* Drives MASS on the CPU, by overlap-save: chooses the FFT size, and deals ranges to lanes and
 * threads. A batch is one range a lane; lanes.c has the formula and the layout. */
#include "core/array.h"
#include "core/memory.h"
#include "core/threads.h"
#include "engines/windows/cpu/kernels.h"

enum { SMALLEST_TRANSFORM = 64, LARGEST_TRANSFORM = 1 << 16 };

static int64_t lanes_of(const nf_context *context, nf_dtype dtype) {
    return nf_filter_kernels_for(context->isa, dtype)->lanes;
}

/* Vector operations for one range in each lane. Once the scratch outgrows the second-level cache,
 * each costs more. */
static double batch_cost(const nf_context *context, nf_transform transform, double windows) {
    const double size = transform.size, passes = log2(size) * (transform.segments + 1);
    const double bytes = 6 * size * (double)lanes_of(context, NF_FLOAT32) * sizeof(float);
    const double cache = context->isa == NF_ISA_AVX512 ? 1.5e6 : 0.5e6;
    const double cost = size * (3 * passes + 25 * transform.segments) + 30 * windows + 3000;
    return cost * (1 + 0.25 * fmax(0, log2(bytes / cache)));
}

static int workers_for(nf_context *context, int64_t batches, double cost) {
    return nf_workers_for(context, batches, 0.3e-9 * (double)batches * cost);
}

nf_transform nf_search_cpu_transform(nf_context *context, nf_dtype dtype, int64_t length,
                                     int64_t windows, int64_t run) {
    const int64_t lanes = lanes_of(context, dtype);
    nf_transform best = nf_transform_of_size(SMALLEST_TRANSFORM, length);
    double least_cost = INFINITY;
    /* In a range far longer than the query, ordinary drift would make many windows
     * ill-conditioned. */
    const int64_t largest = nf_min(LARGEST_TRANSFORM, 16 * length);
    for (int size = SMALLEST_TRANSFORM; size <= largest; size *= 2) {
        const nf_transform transform = nf_transform_of_size(size, length);
        const int64_t pieces = nf_ceil_div(run, 2 * (int64_t)transform.half_range);
        const int64_t batches = nf_ceil_div(pieces * nf_ceil_div(windows, run), lanes);
        const double each = batch_cost(context, transform, (double)run / (double)pieces);
        const int64_t turns = nf_ceil_div(batches, workers_for(context, batches, each));
        const double cost = ((double)turns + 0.5) * each; /* the half is for the spectra */
        const double bytes = 16.0 * size * (double)(6 * lanes + 4 * transform.segments);
        if (cost >= least_cost ||
            (context->memory_limit && !nf_memory_fits(context, NF_CPU, bytes)))
            continue;
        best = transform;
        least_cost = cost;
    }
    return best;
}

/* Whole batches for every thread, and few enough that the estimates stay in the last cache. */
int64_t nf_search_cpu_chunk(nf_context *context, nf_dtype dtype, int64_t length) {
    const int64_t many = (int64_t)1 << 40, threads = nf_min(nf_thread_count(context), 64);
    const nf_transform transform = nf_search_cpu_transform(context, dtype, length, many, many);
    const int64_t batch = lanes_of(context, dtype) * 2 * transform.half_range;
    const int64_t wanted = nf_max(nf_max(1 << 20, threads << 18), 512 * length);
    return nf_round_up(wanted, batch * threads);
}

/* Each is the product of a coarse and a fine one, which saves nearly all the sines. */
static void make_twiddles(void *twiddles, nf_dtype dtype, int size) {
    enum { FINE = SMALLEST_TRANSFORM };
    const double step = -2 * M_PI / size;
    double fine[FINE][2];
    for (int at = 0; at < FINE; at++) sincos(step * at, &fine[at][1], &fine[at][0]);
    for (int first = 0; first < size; first += FINE) {
        /* Angles stay within a quarter turn, where they have more digits. */
        const int turns = first / (size / 4), within = first % (size / 4);
        double re, im;
        sincos(step * within, &im, &re);
        for (int turn = 0; turn < turns; turn++) {
            const double was = re;
            re = im;
            im = -was;
        }
        for (int64_t at = 0; at < FINE; at++) {
            nf_set_real(twiddles, dtype, 2 * (first + at), re * fine[at][0] - im * fine[at][1]);
            nf_set_real(twiddles, dtype, 2 * (first + at) + 1, re * fine[at][1] + im * fine[at][0]);
        }
    }
}

typedef struct filter_job {
    nf_filter_tables tables;
    const nf_filter_kernels *kernels;
    const nf_window_kernels *windows;
    char *scratch;
    int64_t scratch_bytes;
    bool any_ill_conditioned; /* atomic */
} filter_job;

static void fill_windows(const nf_filter *filter, int pattern, int64_t first, int64_t end,
                         double value) {
    if (filter->dtype == NF_FLOAT32)
        for (float *to = filter->estimates[pattern]; first < end; first++) to[first] = (float)value;
    else
        for (double *to = filter->estimates[pattern]; first < end; first++) to[first] = value;
}

/* Windows that hold a gap are at infinity. The others are filtered again in ranges without one. */
static void mark_gaps(const nf_filter *filter, nf_range range, int64_t length) {
    const int64_t end = (int64_t)range.first + range.count;
    int64_t marked = range.first;
    for (int64_t at = range.first; marked < end; at++) {
        while (at < end + length - 1 && isfinite(filter->samples[at])) at++;
        const int64_t clean_end = nf_max(marked, at - length + 1);
        while (at + 1 < end + length - 1 && !isfinite(filter->samples[at + 1])) at++;
        for (int pattern = 0; pattern < filter->pattern_count; pattern++) {
            fill_windows(filter, pattern, marked, clean_end, NF_ILL_CONDITIONED);
            fill_windows(filter, pattern, clean_end, nf_min(at + 1, end), INFINITY);
        }
        marked = at + 1;
    }
}

static nf_status estimate_batch(void *argument, int64_t batch, int worker) {
    filter_job *job = argument;
    const nf_filter *filter = job->tables.filter;
    const int64_t length = filter->patterns[0]->probe.length, first = batch * job->kernels->lanes;
    nf_lane_range lanes[NF_MOST_LANES] = {{{0, 0}, {0, 0, 0}}};
    bool any_busy = false, any_ill_conditioned = false;
    for (int lane = 0; lane < nf_min(job->kernels->lanes, filter->range_count - first); lane++) {
        const nf_range range = nf_range_among(filter->ranges, first + lane, filter->windows,
                                              2 * (int64_t)filter->transform.half_range);
        const nf_range_summary survey =
            job->windows->survey(filter->samples + range.first, range.count + length - 1);
        if (isnan(survey.mean)) {
            mark_gaps(filter, range, length);
            any_ill_conditioned = true;
        } else if (survey.low == survey.high) {
            for (int at = 0; at < filter->pattern_count; at++)
                fill_windows(filter, at, range.first, (int64_t)range.first + range.count,
                             nf_estimate_constant(filter->patterns[at], survey.low,
                                                  filter->dtype == NF_FLOAT32));
        } else {
            lanes[lane] = (nf_lane_range){range, nf_form_of_range(survey)};
            any_busy = true;
        }
    }
    if (any_busy)
        any_ill_conditioned |=
            job->kernels->estimate(&job->tables, lanes, job->scratch + worker * job->scratch_bytes);
    if (any_ill_conditioned) __atomic_store_n(&job->any_ill_conditioned, true, __ATOMIC_RELAXED);
    return NF_OK;
}

static nf_status make_spectra(void *argument, int64_t batch, int worker) {
    const filter_job *job = argument;
    job->kernels->make_spectra(&job->tables, batch * job->kernels->lanes,
                               job->scratch + worker * job->scratch_bytes);
    return NF_OK;
}

nf_status nf_search_cpu_filter(nf_context *context, const nf_filter *filter,
                               bool *any_ill_conditioned) {
    const nf_transform transform = filter->transform;
    filter_job job = {.tables.filter = filter,
                      .kernels = nf_filter_kernels_for(context->isa, filter->dtype),
                      .windows = nf_window_kernels_for(context->isa, NF_FLOAT64)};
    job.scratch_bytes = nf_round_up(job.kernels->scratch_bytes(filter), NF_ALIGNMENT);
    const int64_t spectra =
        filter->patterns[0]->dtw ? 0 : (int64_t)filter->pattern_count * transform.segments;
    const size_t table_bytes = 2 * (size_t)transform.size * nf_real_size(filter->dtype);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, 1, table_bytes, "the transform", &job.tables.twiddles));
    NF_TRY(nf_alloc(context, NF_CPU, spectra, table_bytes, "the transform", &job.tables.spectra));

    const int64_t batches = nf_ceil_div(filter->range_count, job.kernels->lanes);
    int workers = workers_for(context, batches, batch_cost(context, transform, transform.size));
    workers = nf_workers_with_room(context, workers, (double)job.scratch_bytes);
    NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)job.scratch_bytes, "the transform",
                    &job.scratch));
    if (spectra > 0) make_twiddles(job.tables.twiddles, filter->dtype, transform.size);
    NF_TRY(nf_parallel_for(context, workers, nf_ceil_div(spectra, job.kernels->lanes), make_spectra,
                           &job));
    NF_TRY(nf_parallel_for(context, workers, batches, estimate_batch, &job));
    *any_ill_conditioned = job.any_ill_conditioned;
    nf_scope_close(context, scope);
    return NF_OK;
}
