/* FasterPAM (Schubert and Rousseeuw, 2021), from a greedy k-medoids++ start.
 *
 * Each series knows its nearest and second nearest medoid, and each medoid what its removal would
 * cost. One read of a candidate's row then gives the change in inertia for its swap with every
 * medoid, and only series nearer to it than to their second medoid count. The first candidate that
 * gains is swapped in. Threads try the next candidates ahead, which changes no result. Between
 * passes, the candidates that came nearest to a gain are tried until none of them gains. */
#include <stdatomic.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "core/threads.h"
#include "jobs/medoids/medoids.h"

enum { MOST_CANDIDATES = 1024, PIECE = 128, PIECES_AHEAD = 4, SERIES_PER_LIKELY = 8 };

typedef struct nearest_two {
    double first, second;
    int64_t first_place, second_place; /* among the medoids */
} nearest_two;

typedef struct prospect {
    int64_t series;
    double change; /* in inertia, by its best swap when it was last tried */
} prospect;

typedef struct swap {
    double change;
    int64_t place; /* of the medoid to replace; -1 if that gains no more than rounding might */
} swap;

typedef struct swapping {
    nf_context *context;
    nf_square_matrix matrix;
    int64_t k, *medoids;
    bool *is_medoid;
    nearest_two *nearest;
    double *seconds; /* nearest[].second again, for a quick pass */
    double *removal; /* what the inertia would rise by without each medoid */
    double inertia;

    int workers;
    int64_t changes_pitch;
    double *changes;       /* k for each worker */
    prospect *prospects;   /* all series, the likeliest to gain first */
    const prospect *batch; /* those that the threads are trying */
    atomic_llong gainer;   /* the first of them that gains */
    swap swaps[MOST_CANDIDATES];
} swapping;

static double distance(const swapping *run, int64_t medoid, int64_t series) {
    return nf_get_real(run->matrix.values, run->matrix.dtype, medoid * run->matrix.n + series);
}

static void offer(nearest_two *two, double to_medoid, int64_t place) {
    if (to_medoid < two->first)
        *two = (nearest_two){to_medoid, two->first, place, two->first_place};
    else if (to_medoid < two->second)
        *two = (nearest_two){two->first, to_medoid, two->first_place, place};
}

static nearest_two rank_medoids(const swapping *run, int64_t series) {
    nearest_two two = {INFINITY, INFINITY, 0, 0};
    for (int64_t place = 0; place < run->k; place++)
        offer(&two, distance(run, run->medoids[place], series), place);
    return two;
}

static void add_up(swapping *run) {
    memset(run->removal, 0, (size_t)run->k * sizeof *run->removal);
    double inertia = 0;
    for (int64_t series = 0; series < run->matrix.n; series++) {
        const nearest_two *two = &run->nearest[series];
        run->seconds[series] = two->second;
        run->removal[two->first_place] += two->second - two->first;
        inertia += two->first;
    }
    run->inertia = inertia;
}

/* ---- The start ---- */

static double inertia_with(const swapping *run, int64_t candidate) {
    double sums[2] = {0, 0};
    for (int64_t series = 0; series < run->matrix.n; series++) {
        const double own = distance(run, candidate, series), known = run->nearest[series].first;
        sums[series % 2] += own < known ? own : known;
    }
    return sums[0] + sums[1];
}

/* A series that is no medoid, by the running sums of its chances in `seconds`. */
static int64_t draw(const swapping *run, double share) {
    const int64_t n = run->matrix.n;
    int64_t low = 0;
    for (int64_t high = n - 1; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (run->seconds[middle] > share * run->seconds[n - 1])
            high = middle;
        else
            low = middle + 1;
    }
    while (run->is_medoid[low]) low = (low + 1) % n;
    return low;
}

static nf_status draw_start(swapping *run, uint64_t seed, uint64_t *draws) {
    const int64_t n = run->matrix.n, trials = 2 + (int64_t)log((double)run->k);
    for (int64_t series = 0; series < n; series++) {
        run->is_medoid[series] = false;
        run->nearest[series] = (nearest_two){INFINITY, INFINITY, 0, 0};
    }
    for (int64_t place = 0; place < run->k; place++) {
        double sum = 0, least = INFINITY;
        for (int64_t series = 0; series < n; series++)
            run->seconds[series] = sum += place == 0 ? 1 : fabs(run->nearest[series].first);
        for (int64_t trial = 0; trial < (place == 0 ? 1 : trials); trial++) {
            const int64_t candidate = draw(run, nf_random_at(seed, (*draws)++));
            const double inertia = inertia_with(run, candidate);
            if (trial > 0 && !(inertia < least)) continue;
            least = inertia;
            run->medoids[place] = candidate;
        }
        run->is_medoid[run->medoids[place]] = true;
        for (int64_t series = 0; series < n; series++)
            offer(&run->nearest[series], distance(run, run->medoids[place], series), place);
        NF_TRY(nf_progress_add(run->context, 0, 0));
    }
    add_up(run);
    return NF_OK;
}

/* ---- Swapping ---- */

/* Adds to `changes` what differs by the medoid that is replaced, and returns the rest. No branch
 * depends on the values, as none could be predicted. */
static inline __attribute__((always_inline)) double
find_changes(const swapping *run, nf_dtype dtype, int64_t candidate, double *changes) {
    const int64_t n = run->matrix.n;
    const void *row =
        (const char *)run->matrix.values + (size_t)(candidate * n) * nf_real_size(dtype);
    double shared = 0;
    int32_t near[PIECE] = {0};
    for (int64_t first = 0; first < n; first += PIECE) {
        int64_t count = 0;
        const int64_t ahead = nf_min(first + (int64_t)PIECES_AHEAD * PIECE, n - PIECE);
        const int64_t size = (int64_t)nf_real_size(dtype);
        if (ahead > 0) nf_prefetch(row, ahead * size, PIECE * size);
#pragma GCC unroll 4
        for (int64_t series = first, end = nf_min(first + PIECE, n); series < end; series++) {
            near[count] = (int32_t)series;
            count += nf_get_real(row, dtype, series) < run->seconds[series];
        }
        for (int64_t at = 0; at < count; at++) {
            const nearest_two *two = &run->nearest[near[at]];
            const double own = nf_get_real(row, dtype, near[at]);
            const double farther = own > two->first ? own : two->first;
            shared += own - farther;
            changes[two->first_place] += farther - two->second;
        }
    }
    return shared;
}

static swap best_swap(const swapping *run, int64_t candidate, double *changes) {
    const double rounding = 1e-13;
    if (run->is_medoid[candidate]) return (swap){0, -1};
    if (run->k == 1) {
        double inertia = 0;
        for (int64_t series = 0; series < run->matrix.n; series++)
            inertia += distance(run, candidate, series);
        return (swap){inertia - run->inertia, inertia < run->inertia ? 0 : -1};
    }
    memcpy(changes, run->removal, (size_t)run->k * sizeof *changes);
    const double shared = run->matrix.dtype == NF_FLOAT32
                              ? find_changes(run, NF_FLOAT32, candidate, changes)
                              : find_changes(run, NF_FLOAT64, candidate, changes);
    int64_t best = 0;
    for (int64_t place = 1; place < run->k; place++)
        if (changes[place] < changes[best]) best = place;
    const double change = changes[best] + shared;
    return (swap){change, change < -rounding * (run->inertia + run->removal[best]) ? best : -1};
}

static nf_status try_candidate(void *argument, int64_t task, int worker) {
    swapping *run = argument;
    long long known = atomic_load_explicit(&run->gainer, memory_order_relaxed);
    if (known < task) return NF_OK;
    run->swaps[task] =
        best_swap(run, run->batch[task].series, run->changes + worker * run->changes_pitch);
    while (run->swaps[task].place >= 0 && task < known &&
           !atomic_compare_exchange_weak(&run->gainer, &known, task)) {
    }
    return NF_OK;
}

static void swap_in(swapping *run, int64_t candidate, int64_t place) {
    run->is_medoid[run->medoids[place]] = false;
    run->is_medoid[candidate] = true;
    run->medoids[place] = candidate;
    for (int64_t series = 0; series < run->matrix.n; series++) {
        nearest_two *two = &run->nearest[series];
        if (two->first_place == place || two->second_place == place)
            *two = rank_medoids(run, series);
        else
            offer(two, distance(run, candidate, series), place);
    }
    add_up(run);
}

/* One pass over a list. It ends early once all its candidates have been tried since the latest
 * swap, which `in_vain` counts. */
static nf_status try_list(swapping *run, prospect *list, int64_t length, int64_t *in_vain) {
    for (int64_t tried = 0; tried < length && *in_vain < length;) {
        const int64_t count =
            nf_min(length - nf_max(tried, *in_vain),
                   nf_min(MOST_CANDIDATES, 4 * (int64_t)run->workers + 2 * *in_vain));
        run->batch = list + tried;
        atomic_store(&run->gainer, count);
        NF_TRY(nf_parallel_for(run->context, run->workers, count, try_candidate, run));
        const int64_t gainer = atomic_load(&run->gainer), done = nf_min(gainer + 1, count);
        for (int64_t at = 0; at < done; at++) list[tried + at].change = run->swaps[at].change;
        if (gainer < count) swap_in(run, list[tried + gainer].series, run->swaps[gainer].place);
        *in_vain = gainer < count ? 0 : *in_vain + count;
        tried += done;
    }
    return NF_OK;
}

static int by_change(const void *a, const void *b) {
    const prospect *first = a, *second = b;
    if (first->change < second->change) return -1;
    return first->change > second->change ? 1 : nf_by_value(&first->series, &second->series);
}

/* Until a whole pass has gained nothing. */
static nf_status swap_all(swapping *run, int64_t max_passes, int64_t *passes, bool *converged) {
    const int64_t n = run->matrix.n, likely = nf_ceil_div(n, SERIES_PER_LIKELY);
    for (int64_t series = 0; series < n; series++) run->prospects[series] = (prospect){series, 0};
    *converged = false;
    for (*passes = 0; *passes < max_passes && !*converged; ++*passes) {
        int64_t in_vain = 0;
        NF_TRY(try_list(run, run->prospects, n, &in_vain));
        *converged = in_vain == n;
        if (*converged) continue;
        qsort(run->prospects, (size_t)n, sizeof *run->prospects, by_change);
        in_vain = 0;
        for (int64_t turn = 0; turn < max_passes && in_vain < likely; turn++)
            NF_TRY(try_list(run, run->prospects, likely, &in_vain));
    }
    return NF_OK;
}

/* A medoid is in its own cluster, even if it has a copy among the others. */
static void keep(swapping *run, nf_medoid_fit *fit) {
    qsort(run->medoids, (size_t)run->k, sizeof *run->medoids, nf_by_value);
    memcpy(fit->medoids, run->medoids, (size_t)run->k * sizeof *fit->medoids);
    for (int64_t series = 0; series < run->matrix.n; series++)
        fit->labels[series] = rank_medoids(run, series).first_place;
    for (int64_t place = 0; place < run->k; place++) fit->labels[run->medoids[place]] = place;
    fit->inertia = run->inertia;
}

static nf_status open_run(swapping *run) {
    nf_context *context = run->context;
    const int64_t n = run->matrix.n;
    const char *const what = "the nearest medoids";
    run->workers = nf_workers_for(context, n / 512 + 1, 1e-9 * (double)n * (double)n);
    run->changes_pitch = nf_round_up(run->k, 2 * NF_ALIGNMENT / sizeof(double));
    NF_TRY(nf_alloc(context, NF_CPU, run->k, sizeof *run->medoids, what, &run->medoids));
    NF_TRY(nf_alloc(context, NF_CPU, run->k, sizeof *run->removal, what, &run->removal));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *run->is_medoid, what, &run->is_medoid));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *run->nearest, what, &run->nearest));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *run->prospects, what, &run->prospects));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *run->seconds, what, &run->seconds));
    return nf_alloc(context, NF_CPU, run->workers * run->changes_pitch, sizeof *run->changes, what,
                    &run->changes);
}

nf_status nf_fit_medoids(nf_context *context, const nf_square_matrix *matrix,
                         const nf_kmedoids_options *options, nf_medoid_fit *fit) {
    const nf_scope scope = nf_scope_open(context);
    swapping run = {context, *matrix, .k = fit->k};
    NF_TRY(open_run(&run));
    uint64_t draws = 0;
    for (int64_t attempt = 0; attempt < options->n_init; attempt++) {
        int64_t passes;
        bool converged;
        NF_TRY(draw_start(&run, options->seed, &draws));
        if (!isfinite(run.inertia))
            return nf_fail(context, NF_ERROR_VALUE, "the inertia overflows; scale the data down");
        NF_TRY(swap_all(&run, options->max_iter, &passes, &converged));
        if (attempt == 0 || run.inertia < fit->inertia) {
            keep(&run, fit);
            fit->passes = passes;
            fit->converged = converged;
        }
        NF_TRY(nf_progress_add(context, 0, 1));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
