#include "jobs/search/verify.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/trace.h"
#include "engines/windows/range.h"
#include "jobs/search/near_ties.h"

enum { PAGE = NF_USUAL_PAGE, MOST_PAGES = NF_LONG_CHUNK / PAGE };

/* A window is no match if one of its channels is farther than this. */
static double channel_limit(const nf_verifier *job) {
    return job->matches->cutoff.distance * (double)job->channels * (1 + 1e-9) + DBL_MIN;
}

nf_status nf_measure_listed(nf_context *context, const nf_verifier *job, const int32_t *windows,
                            int64_t count, double *sums) {
    const nf_scope scope = nf_scope_open(context);
    const int64_t averaged = job->channels > 1 ? count : 0;
    nf_channel_mean *means;
    NF_TRY(nf_alloc_zeros(context, averaged, sizeof *means, "windows", &means));
    for (int64_t channel = 0; channel < job->channels; channel++) {
        const nf_window_list list = {&job->patterns[channel],
                                     job->chunk->channels[channel],
                                     windows,
                                     count,
                                     channel_limit(job),
                                     sums};
        NF_TRY(nf_measure_windows(context, job->ops, &list));
        for (int64_t at = 0; at < averaged; at++)
            nf_add_channel(&means[at], sums[at], job->channels);
    }
    for (int64_t at = 0; at < averaged; at++)
        sums[at] = nf_mean_of_channels(means[at], job->channels);
    nf_scope_close(context, scope);
    return nf_progress_add(context, 0, 0);
}

/* Measures the windows, and offers them as matches. `*tied` says that no filter could tell them
 * apart. */
static nf_status measure_and_offer(nf_context *context, const nf_verifier *job,
                                   const int32_t *windows, int64_t count, bool *tied) {
    const nf_scope scope = nf_scope_open(context);
    double *distances;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *distances, "windows", &distances));
    NF_TRY(nf_measure_listed(context, job, windows, count, distances));
    *tied = count > 1;
    for (int64_t at = 1; *tied && at < count; at++)
        *tied = fabs(distances[at] - distances[0]) <= NF_TOLERANCE * fmax(1, distances[0]);
    const int64_t before = job->matches->count;
    NF_TRY(nf_matches_keep(context, job->matches, job->chunk->first, windows, distances, count));
    nf_scope_close(context, scope);
    return job->matches->count > before ? nf_matches_tighten(context, job->matches) : NF_OK;
}

float nf_greatest_bound(double distance, double unit, bool strictly) {
    if (strictly && distance == 0) return -INFINITY;
    uint32_t low = 0, high = 0x7f7fffff; /* the bits of 0 and FLT_MAX */
    float bound;
    while (low < high) {
        const uint32_t middle = high - (high - low) / 2;
        memcpy(&bound, &middle, sizeof bound);
        if (strictly ? bound * unit < distance : bound * unit <= distance)
            low = middle;
        else
            high = middle - 1;
    }
    memcpy(&bound, &low, sizeof bound);
    return bound;
}

/* After the cut-off's own position, a tie with it loses. */
static nf_window_cutoff window_cutoff(const nf_verifier *job) {
    const nf_ranked cutoff = job->matches->cutoff;
    return (nf_window_cutoff){
        nf_greatest_bound(cutoff.distance, job->unit, false),
        nf_greatest_bound(cutoff.distance, job->unit, true),
        (int32_t)nf_max(-1, nf_min(cutoff.index - job->chunk->first, INT32_MAX))};
}

typedef struct page_state {
    nf_pages pages;
    int64_t count;
    nf_page_summary *summaries;
    nf_ranked *ranking; /* scratch: bounds as distances, and windows as positions */
    int32_t *named;     /* scratch */
    bool tied, may_refilter, may_prune;
} page_state;

/* Top-k: ranks the best `most` of the pages' best windows, or somewhat more, without sorting them
 * all. */
static int64_t rank_best(const page_state *state, nf_window_cutoff cutoff, int64_t most) {
    nf_ranked *list = state->ranking, worst = {INFINITY, 0};
    int64_t kept = 0;
    for (const nf_page_summary *page = state->summaries; page < state->summaries + state->count;
         page++) {
        const nf_ranked best = {page->best, page->where};
        if (!nf_precedes(best, worst) || !nf_cutoff_keeps(cutoff, page->where, page->best))
            continue;
        list[kept++] = best;
        if (kept < 2 * most) continue;
        nf_sort_ranked(list, kept);
        kept = most;
        worst = list[most - 1];
    }
    nf_sort_ranked(list, kept);
    return kept;
}

/* A few promising windows that lie well apart give a cut-off close to the final one. */
static nf_status measure_seeds(nf_context *context, const nf_verifier *job, page_state *state) {
    const nf_matches *matches = job->matches;
    if (matches->k > state->count) return NF_OK;
    const int64_t seeds = (job->patterns->dtw ? 8 : 2) * matches->k;
    const int64_t pages_per_seed =
        nf_min(state->count, 2 + 4 * matches->exclusion / state->pages.size);
    int64_t count = rank_best(state, window_cutoff(job), seeds * pages_per_seed);
    /* A good cut-off is in place if so few pages get past it. */
    if (count < matches->k) return NF_OK;
    NF_TRY(nf_take_greedily(context, state->ranking, &count, seeds, 2 * matches->exclusion));
    for (int64_t at = 0; at < count; at++) state->named[at] = (int32_t)state->ranking[at].index;
    return measure_and_offer(context, job, state->named, count, &state->tied);
}

/* Refilters or prunes the `survivors` expected in `open` pages, if that takes under half the time
 * of measuring them. `*reduced` says whether it did. */
static nf_status reduce_survivors(nf_context *context, const nf_verifier *job, page_state *state,
                                  double survivors, int64_t open, bool *reduced) {
    *reduced = false;
    if (state->tied && !context->plan_for_large_job) return NF_OK;
    const double budget =
        context->plan_for_large_job ? INFINITY : nf_seconds_to_measure(context, job, survivors) / 2;
    const bool prunes =
        state->may_prune &&
        nf_seconds_to_prune(context, job, (double)open * state->pages.size) < budget;
    /* Until there is a k-th match, windows survive for lack of a cut-off, not as near ties. */
    const bool near_ties = prunes || job->matches->cutoff.index != INT64_MAX;
    const bool refilters =
        state->may_refilter && near_ties && nf_seconds_to_refilter(context, job) < budget;
    if (!refilters && !prunes) return NF_OK;
    *reduced = true;
    state->pages.argmins = NULL;
    state->may_refilter = false;
    if (refilters) return nf_refilter_float64(context, job);
    state->may_prune = false;
    return nf_prune_exclusions(context, job, &state->pages, state->summaries);
}

static nf_status screen_named(nf_context *context, const nf_verifier *job, const page_state *state,
                              int64_t named, nf_window_cutoff cutoff) {
    if (!job->patterns->dtw || !job->ops->screen || job->matches->cutoff.distance == DBL_MAX)
        return NF_OK;
    for (int64_t channel = 0; channel < job->channels; channel++) {
        const nf_screening screening = {job->patterns[channel],
                                        job->chunk->channels[channel],
                                        state->pages,
                                        job->bounds,
                                        state->named,
                                        named,
                                        cutoff,
                                        channel_limit(job)};
        NF_TRY(job->ops->screen(context, &screening));
    }
    nf_trace("LB_Keogh on pages", true);
    return NF_OK;
}

/* Best first, in growing batches, so that the cut-off tightens on the way. If the first batch
 * predicts many survivors, it may reduce those instead. */
static nf_status measure_pages(nf_context *context, const nf_verifier *job, page_state *state,
                               bool *reduced) {
    const int32_t size = state->pages.size;
    nf_window_cutoff cutoff = window_cutoff(job);
    int64_t count = 0;
    for (int64_t page = 0; page < state->count; page++)
        if (nf_cutoff_keeps(cutoff, (int32_t)(page * size), state->summaries[page].least))
            state->ranking[count++] = (nf_ranked){state->summaries[page].least, page * size};
    nf_sort_ranked(state->ranking, count);

    int64_t most = nf_min(count, (context->device == NF_CUDA ? 1 << 22 : 1 << 20) / size);
    while (most > 1 && !nf_memory_fits(context, context->device, 64.0 * (double)(most * size)))
        most /= 2;
    /* DTW's bounds are loose, so the cut-off can still fall far: start with a small batch. */
    const int64_t first_batch =
        job->patterns->dtw && context->device == NF_CPU ? 6 : 64 * PAGE / nf_max(size, PAGE);
    int32_t *windows;
    NF_TRY(nf_alloc(context, NF_CPU, most * size, sizeof *windows, "windows", &windows));
    for (int64_t next = 0, batch = nf_min(first_batch, most); next < count;
         batch = nf_min(3 * batch, most)) {
        cutoff = window_cutoff(job);
        const bool is_first = next == 0;
        int64_t named = 0, selected;
        for (; next < count && named < batch; next++) {
            const int32_t first = (int32_t)state->ranking[next].index;
            if (nf_cutoff_keeps(cutoff, first, (float)state->ranking[next].distance))
                state->named[named++] = first / size;
        }
        if (named == 0) break;
        NF_TRY(screen_named(context, job, state, named, cutoff));
        NF_TRY(job->ops->select(context, &state->pages, state->named, named, cutoff, windows,
                                &selected));
        const double survivors = (double)selected * (double)count / (double)named;
        if (is_first) NF_TRY(reduce_survivors(context, job, state, survivors, count, reduced));
        if (*reduced) break;
        NF_TRY(measure_and_offer(context, job, windows, selected, &state->tied));
    }
    return NF_OK;
}

nf_status nf_verify(nf_context *context, const nf_verifier *job) {
    const bool euclidean = !job->patterns->dtw;
    page_state state = {.pages = {job->bounds, NF_FLOAT32, job->windows, PAGE, job->argmins},
                        .may_refilter = euclidean,
                        .may_prune =
                            euclidean && job->matches->k > 1 && job->matches->exclusion > 1};
    while (nf_ceil_div(job->windows, state.pages.size) > MOST_PAGES) state.pages.size *= 2;
    /* Seeds come one from a page, so there must be many more pages than k. */
    while (job->matches->k < job->windows && state.pages.size > 32 &&
           job->windows / state.pages.size / 16 < job->matches->k)
        state.pages.size /= 2;
    state.count = nf_ceil_div(job->windows, state.pages.size);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(
        nf_alloc(context, NF_CPU, state.count, sizeof *state.summaries, "pages", &state.summaries));
    NF_TRY(nf_alloc(context, NF_CPU, state.count, sizeof *state.ranking, "pages", &state.ranking));
    NF_TRY(nf_alloc(context, NF_CPU, state.count, sizeof *state.named, "pages", &state.named));
    for (bool reduced = true; reduced;) {
        const nf_scope round = nf_scope_open(context);
        reduced = false;
        NF_TRY(job->ops->summarize(context, &state.pages, state.summaries));
        NF_TRY(measure_seeds(context, job, &state));
        NF_TRY(measure_pages(context, job, &state, &reduced));
        nf_scope_close(context, round);
    }
    nf_scope_close(context, scope);
    nf_matches_prune(job->matches, job->chunk->first + job->windows);
    return NF_OK;
}
