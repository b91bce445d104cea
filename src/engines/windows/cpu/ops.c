/* The CPU's table of search operations, and its linear passes over the estimates: sums, argmin and
 * selection by threshold. Estimates are one array by window, and a task takes whole pages. */
#include "core/array.h"
#include "core/memory.h"
#include "core/threads.h"
#include "engines/windows/cpu/kernels.h"

NF_DEFINE_DISPATCH(nf_filter_kernels, nf_filter_kernels_for)
NF_DEFINE_DISPATCH(nf_window_kernels, nf_window_kernels_for)

typedef struct pass pass;
typedef void (*page_work)(const pass *job, int64_t at, int32_t first, int32_t end);

/* Something to do for each page, or for each one named. */
struct pass {
    const nf_pages *pages;
    page_work work;
    const int32_t *named;
    int64_t count, per_task;
    const nf_filter_kernels *kernels;

    void *output;
    int32_t *counts; /* of each page's items, which start at a multiple of `room` in the output */
    int64_t room;
    nf_window_cutoff cutoff;
    int32_t least;
    double weight;
    bool first;
};

static nf_status pass_task(void *argument, int64_t task, int worker) {
    (void)worker;
    const pass *job = argument;
    const int64_t size = job->pages->size;
    for (int64_t at = task * job->per_task; at < nf_min(job->count, (task + 1) * job->per_task);
         at++) {
        const int64_t first = (job->named ? job->named[at] : at) * size;
        job->work(job, at, (int32_t)first, (int32_t)nf_min(job->pages->windows, first + size));
    }
    return NF_OK;
}

static int64_t page_count(const nf_pages *pages) {
    return nf_ceil_div(pages->windows, pages->size);
}

static nf_status run_pass(nf_context *context, pass *job) {
    if (!job->named) job->count = page_count(job->pages);
    job->kernels = nf_filter_kernels_for(context->isa, job->pages->dtype);
    job->per_task = nf_max(1, (1 << 15) / job->pages->size);
    const int64_t tasks = nf_ceil_div(job->count, job->per_task);
    const double seconds = 0.3e-9 * (double)job->count * job->pages->size;
    return nf_parallel_for(context, nf_workers_for(context, tasks, seconds), tasks, pass_task, job);
}

/* Runs a pass that lists items page by page, and joins up to `most` of them at `to`. */
static nf_status run_listing(nf_context *context, pass *job, int64_t pages, size_t item_size,
                             void *to, int64_t most, int64_t *count) {
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, pages, sizeof(int32_t), "pages", &job->counts));
    if (!job->output)
        NF_TRY(nf_alloc(context, NF_CPU, pages * job->room, item_size, "pages", &job->output));
    NF_TRY(run_pass(context, job));
    *count = 0;
    for (int64_t at = 0; at < pages; at++) {
        const int64_t taken = nf_min(job->counts[at], most - *count);
        memmove((char *)to + (size_t)*count * item_size,
                (char *)job->output + (size_t)(at * job->room) * item_size,
                (size_t)taken * item_size);
        *count += taken;
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static void list_runs_in_page(const pass *job, int64_t page, int32_t first, int32_t end) {
    const void *estimates = job->pages->estimates;
    nf_range *runs = (nf_range *)job->output + page * job->room;
    int32_t count = 0;
    for (int32_t at = first;
         (at = job->kernels->find_at_most(estimates, at, end, NF_ILL_CONDITIONED)) < end;) {
        const int32_t start = at;
        while (at < end && nf_get_real(estimates, job->pages->dtype, at) == NF_ILL_CONDITIONED)
            at++;
        if (at - start >= job->least) runs[count++] = (nf_range){start, at - start};
        at += at == start;
    }
    job->counts[page] = count;
}

static nf_status find_ill_conditioned(nf_context *context, const nf_pages *pages, int32_t least,
                                      nf_range *runs, int64_t room, int64_t *count) {
    pass job = {pages, list_runs_in_page, .room = pages->size / least + 1, .least = least};
    return run_listing(context, &job, page_count(pages), sizeof *runs, runs, room, count);
}

static void accumulate_page(const pass *job, int64_t page, int32_t first, int32_t end) {
    (void)page;
    job->kernels->accumulate(job->pages->estimates, first, end, job->weight, job->first,
                             job->output);
}

static nf_status accumulate(nf_context *context, const nf_pages *estimates, double weight,
                            bool first, void *sums) {
    pass job = {estimates, accumulate_page, .output = sums, .weight = weight, .first = first};
    return run_pass(context, &job);
}

static void raise_page(const pass *job, int64_t page, int32_t first, int32_t end) {
    (void)page;
    const double *estimates = job->pages->estimates, one = job->weight;
    float *bounds = job->output;
    for (int32_t at = first; at < end; at++)
        bounds[at] = nf_raised_bound(bounds[at], estimates[at], one);
}

static nf_status raise_bounds(nf_context *context, const nf_pages *estimates, double one,
                              float *bounds) {
    pass job = {estimates, raise_page, .output = bounds, .weight = one};
    return run_pass(context, &job);
}

static void summarize_page(const pass *job, int64_t page, int32_t first, int32_t end) {
    nf_page_summary *summary = (nf_page_summary *)job->output + page;
    *summary = job->kernels->summarize((const float *)job->pages->estimates + first, end - first);
    summary->where += first;
}

static nf_status summarize(nf_context *context, const nf_pages *pages, nf_page_summary *summaries) {
    pass job = {pages, summarize_page, .output = summaries};
    return run_pass(context, &job);
}

static void select_in_page(const pass *job, int64_t page, int32_t first, int32_t end) {
    int32_t *windows = (int32_t *)job->output + page * job->room, count = 0;
    const int32_t turn = (int32_t)nf_max(first, nf_min(end, (int64_t)job->cutoff.turn + 1));
    for (int late = 0; late < 2; late++) {
        const int32_t stop = late ? end : turn;
        const float bound = late ? job->cutoff.late : job->cutoff.early;
        for (int32_t at = late ? turn : first;
             (at = job->kernels->find_at_most(job->pages->estimates, at, stop, bound)) < stop; at++)
            windows[count++] = at;
    }
    job->counts[page] = count;
}

static nf_status select_windows(nf_context *context, const nf_pages *pages, const int32_t *named,
                                int64_t named_count, nf_window_cutoff cutoff, int32_t *windows,
                                int64_t *count) {
    pass job = {pages,           select_in_page,    named,
                named_count,     .output = windows, .room = pages->size,
                .cutoff = cutoff};
    return run_listing(context, &job, named_count, sizeof *windows, windows, INT64_MAX, count);
}

static nf_status scatter(nf_context *context, const nf_window_list *list, double weight,
                         double *sums) {
    (void)context;
    for (int64_t at = 0; at < list->count; at++)
        sums[list->windows[at]] += weight * list->distances[at];
    return NF_OK;
}

const nf_windows_ops nf_windows_cpu_ops = {nf_search_cpu_transform,
                                           nf_search_cpu_chunk,
                                           nf_search_cpu_filter,
                                           find_ill_conditioned,
                                           accumulate,
                                           raise_bounds,
                                           summarize,
                                           select_windows,
                                           nf_search_cpu_measure,
                                           nf_search_cpu_extract,
                                           scatter,
                                           NULL,
                                           NULL,
                                           NULL};
