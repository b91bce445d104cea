/* The CPU's operations on listed windows, which go to the kernels in groups, one window a lane.
 * Euclidean distances are the reference's. Under DTW a lower-bound cascade runs, LB_Keogh and then
 * LB_Improved, and the survivors become rows of a (kept, m) matrix. */
#include <string.h>

#include "core/memory.h"
#include "core/threads.h"
#include "engines/windows/cpu/kernels.h"

enum { MOST_PER_TASK = 1024 };

typedef struct exact_job {
    const nf_window_list *list;
    const nf_window_kernels *kernels;
    int64_t per_task;
    double *rows;
    int32_t *kept;
    int64_t kept_count; /* atomic */
    double *scratch;    /* NULL skips LB_Improved */
    int64_t values_per_worker;
} exact_job;

/* Points a group at the windows named by `places`; spare lanes repeat the last. */
static void point_at(const exact_job *job, const int64_t *places, int64_t count,
                     const double **windows) {
    for (int lane = 0; lane < job->kernels->group; lane++)
        windows[lane] = job->list->samples + job->list->windows[places[nf_min(lane, count - 1)]];
}

/* Flat and exactly periodic data list many copies, each a fixed lag after the one before. Seeing
 * that takes only the samples that the last comparison did not cover. */
typedef struct repeats {
    int64_t lag, equal_until;
} repeats;

static bool copies_previous(const nf_window_list *list, int64_t at, repeats *known) {
    const int64_t start = list->windows[at], lag = start - list->windows[at - 1];
    const int64_t end = start + list->pattern->probe.length;
    const int64_t from = lag == known->lag && lag > 0 ? nf_max(start, known->equal_until) : start;
    const bool same = memcmp(list->samples + from, list->samples + from - lag,
                             (size_t)(end - from) * sizeof(double)) == 0;
    *known = (repeats){lag, same ? end : 0};
    return same;
}

/* Lists the task's places whose window is no copy of the one before. */
static int64_t find_originals(const exact_job *job, int64_t task, int64_t *places, int64_t *end) {
    const int64_t first = task * job->per_task;
    *end = nf_min(job->list->count, first + job->per_task);
    repeats known = {0, 0};
    int64_t count = 0;
    for (int64_t at = first; at < *end; at++)
        if (at == first || !copies_previous(job->list, at, &known)) places[count++] = at;
    return count;
}

static nf_status measure_task(void *argument, int64_t task, int worker) {
    (void)worker;
    const exact_job *job = argument;
    int64_t places[MOST_PER_TASK + 1], end;
    const int64_t count = find_originals(job, task, places, &end);
    places[count] = end;
    for (int64_t first = 0; first < count; first += job->kernels->group) {
        const double *windows[NF_MOST_LANES] = {NULL};
        double distances[NF_MOST_LANES];
        point_at(job, places + first, count - first, windows);
        job->kernels->measure(&job->list->pattern->probe, windows, distances);
        for (int64_t at = first; at < nf_min(count, first + job->kernels->group); at++)
            for (int64_t copy = places[at]; copy < places[at + 1]; copy++)
                job->list->distances[copy] = distances[at - first];
    }
    return NF_OK;
}

static void keep_for_dtw(exact_job *job, int64_t place, const double *window, nf_window_form form) {
    const int64_t length = job->list->pattern->probe.length;
    const int64_t row = __atomic_fetch_add(&job->kept_count, 1, __ATOMIC_RELAXED);
    job->kept[row] = (int32_t)place;
    job->kernels->normalize(window, length, form, job->rows + row * length);
}

/* Windows that passed LB_Keogh, until there is a group of them for LB_Improved. */
typedef struct waiting {
    int64_t places[NF_MOST_LANES];
    nf_window_form forms[NF_MOST_LANES];
    int count;
} waiting;

static void run_lb_improved(exact_job *job, waiting *group, int worker) {
    const nf_window_list *list = job->list;
    const double *windows[NF_MOST_LANES] = {NULL};
    double bounds[NF_MOST_LANES] = {0};
    point_at(job, group->places, group->count, windows);
    if (job->scratch)
        job->kernels->lb_improved(list->pattern, windows, group->forms,
                                  job->scratch + worker * job->values_per_worker, bounds);
    for (int lane = 0; lane < group->count; lane++)
        if (bounds[lane] <= list->limit)
            keep_for_dtw(job, group->places[lane], windows[lane], group->forms[lane]);
    group->count = 0;
}

static nf_status extract_task(void *argument, int64_t task, int worker) {
    exact_job *job = argument;
    const nf_window_list *list = job->list;
    const int64_t end = nf_min(list->count, (task + 1) * job->per_task);
    waiting passed = {.count = 0};
    for (int64_t first = task * job->per_task; first < end; first += job->kernels->group) {
        const int64_t count = nf_min(job->kernels->group, end - first);
        int64_t places[NF_MOST_LANES];
        const double *windows[NF_MOST_LANES] = {NULL};
        double bounds[NF_MOST_LANES];
        nf_window_form forms[NF_MOST_LANES];
        for (int lane = 0; lane < NF_MOST_LANES; lane++) places[lane] = first + lane;
        point_at(job, places, count, windows);
        job->kernels->lb_keogh(list->pattern, windows, list->limit, bounds, forms);
        for (int lane = 0; lane < count; lane++) {
            double *distance = &list->distances[places[lane]];
            *distance = INFINITY;
            if (bounds[lane] <= list->limit) {
                passed.places[passed.count] = places[lane];
                passed.forms[passed.count++] = forms[lane];
                if (passed.count == job->kernels->group) run_lb_improved(job, &passed, worker);
            } else if (isnan(bounds[lane]) &&
                       nf_needs_dtw(&list->pattern->probe, windows[lane], &forms[lane], distance)) {
                keep_for_dtw(job, places[lane], windows[lane], forms[lane]);
            }
        }
    }
    if (passed.count > 0) run_lb_improved(job, &passed, worker);
    return NF_OK;
}

static nf_status run_tasks(nf_context *context, exact_job *job, nf_task task) {
    const int64_t length = job->list->pattern->probe.length, count = job->list->count;
    job->kernels = nf_window_kernels_for(context->isa, NF_FLOAT64);
    /* Enough tasks to share out, and none so long that it delays a cancel. */
    const int64_t share =
        nf_min(count / (8 * (int64_t)nf_thread_count(context)), (1 << 22) / length);
    job->per_task = nf_min(MOST_PER_TASK, nf_round_up(share + 1, job->kernels->group));
    const int64_t tasks = nf_ceil_div(count, job->per_task);
    const int workers =
        nf_workers_for(context, tasks, 1e-9 * (double)count * (double)(length + 10));
    job->values_per_worker = 3 * length * job->kernels->group;
    const double scratch_bytes = (double)(workers * job->values_per_worker) * sizeof(double);
    const nf_scope scope = nf_scope_open(context);
    if (job->rows && scratch_bytes < 64e6 && nf_memory_fits(context, NF_CPU, scratch_bytes))
        NF_TRY(nf_alloc(context, NF_CPU, workers * job->values_per_worker, sizeof(double),
                        "windows", &job->scratch));
    NF_TRY(nf_parallel_for(context, workers, tasks, task, job));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_search_cpu_measure(nf_context *context, const nf_window_list *list) {
    exact_job job = {.list = list};
    return run_tasks(context, &job, measure_task);
}

nf_status nf_search_cpu_extract(nf_context *context, const nf_window_list *list, double *rows,
                                int32_t *kept, int64_t *kept_count) {
    exact_job job = {.list = list, .rows = rows, .kept = kept};
    NF_TRY(run_tasks(context, &job, extract_task));
    *kept_count = job.kept_count;
    return NF_OK;
}
