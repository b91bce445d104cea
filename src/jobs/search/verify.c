#include "jobs/search/verify.h"

#include "core/memory.h"
#include "core/progress.h"
#include "jobs/search/near_ties.h"
#include "jobs/search/range.h"

enum { PAGE = NF_USUAL_PAGE, MOST_PAGES = NF_LONG_CHUNK / PAGE };

nf_status nf_measure_listed(nf_context *context, const nf_sifting *it, const int32_t *windows,
                            int64_t count, double *sums) {
    const double channels = (double)it->channels;
    const nf_scope scope = nf_scope_open(context);
    double *part, *shares; /* the shares serve where the sum overflows */
    NF_TRY(nf_alloc(context, NF_CPU, it->channels > 1 ? count : 0, sizeof *part, "windows", &part));
    NF_TRY(nf_alloc(context, NF_CPU, it->channels > 1 ? count : 0, sizeof *shares, "windows",
                    &shares));
    for (int64_t channel = 0; channel < it->channels; channel++) {
        const nf_window_list list = {&it->patterns[channel],
                                     it->chunk->channels[channel],
                                     windows,
                                     count,
                                     it->matches->cutoff.distance * channels * (1 + 1e-9) + DBL_MIN,
                                     channel == 0 ? sums : part};
        NF_TRY(nf_measure_windows(context, it->ops, &list));
        for (int64_t at = 0; channel > 0 && at < count; at++) {
            shares[at] = (channel > 1 ? shares[at] : sums[at] / channels) + part[at] / channels;
            sums[at] += part[at];
        }
    }
    for (int64_t at = 0; it->channels > 1 && at < count; at++)
        sums[at] = isinf(sums[at]) ? shares[at] : sums[at] / channels;
    nf_scope_close(context, scope);
    return nf_progress_add(context, 0, 0);
}

/* Measures the windows, and offers them as matches. `*tied` says that no filter could tell them
 * apart. */
static nf_status decide(nf_context *context, const nf_sifting *it, const int32_t *windows,
                        int64_t count, bool *tied) {
    const nf_scope scope = nf_scope_open(context);
    double *distances;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *distances, "windows", &distances));
    NF_TRY(nf_measure_listed(context, it, windows, count, distances));
    *tied = count > 1;
    for (int64_t at = 1; *tied && at < count; at++)
        *tied = fabs(distances[at] - distances[0]) <= NF_TOLERANCE * fmax(1, distances[0]);
    const int64_t before = it->matches->count;
    NF_TRY(nf_matches_keep(context, it->matches, it->chunk->first, windows, distances, count));
    nf_scope_close(context, scope);
    return it->matches->count > before ? nf_matches_tighten(context, it->matches) : NF_OK;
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
static nf_window_cutoff sieve_of(const nf_sifting *it) {
    const nf_match cutoff = it->matches->cutoff;
    return (nf_window_cutoff){
        nf_greatest_bound(cutoff.distance, it->unit, false),
        nf_greatest_bound(cutoff.distance, it->unit, true),
        (int32_t)nf_max(-1, nf_min(cutoff.position - it->chunk->first, INT32_MAX))};
}

typedef struct book {
    nf_pages pages;
    int64_t count;
    nf_page_summary *summaries;
    nf_match *ranking; /* scratch: bounds as distances, and windows as positions */
    int32_t *named;    /* scratch */
    bool tied, may_sharpen, may_claim;
} book;

/* Ranks the best `most` of the pages' best windows, or somewhat more, without sorting them all. */
static int64_t rank_best(const book *own, nf_window_cutoff sieve, int64_t most) {
    nf_match *list = own->ranking, worst = {INFINITY, 0};
    int64_t kept = 0;
    for (const nf_page_summary *page = own->summaries; page < own->summaries + own->count; page++) {
        const nf_match best = {page->best, page->where};
        if (!nf_match_precedes(best, worst) || !nf_cutoff_keeps(sieve, page->where, page->best))
            continue;
        list[kept++] = best;
        if (kept < 2 * most) continue;
        nf_sort_matches(list, kept);
        kept = most;
        worst = list[most - 1];
    }
    nf_sort_matches(list, kept);
    return kept;
}

/* A few promising windows that lie well apart give a cut-off close to the final one. */
static nf_status measure_seeds(nf_context *context, const nf_sifting *it, book *own) {
    const nf_matches *matches = it->matches;
    if (matches->k > own->count) return NF_OK;
    const int64_t seeds = (it->patterns->dtw ? 8 : 2) * matches->k;
    const int64_t pages_per_seed = nf_min(own->count, 2 + 4 * matches->exclusion / own->pages.size);
    int64_t count = rank_best(own, sieve_of(it), seeds * pages_per_seed);
    /* A good cut-off is in place if so few pages get past it. */
    if (count < matches->k) return NF_OK;
    NF_TRY(nf_take_greedily(context, own->ranking, &count, seeds, 2 * matches->exclusion));
    for (int64_t at = 0; at < count; at++) own->named[at] = (int32_t)own->ranking[at].position;
    return decide(context, it, own->named, count, &own->tied);
}

/* Thins out the `crowd` that `open` pages hold, if that is well worth it, and says so. */
static nf_status thin_crowd(nf_context *context, const nf_sifting *it, book *own, double crowd,
                            int64_t open, bool *thinned) {
    *thinned = false;
    if (own->tied && !context->plan_for_large_job) return NF_OK;
    const double budget =
        context->plan_for_large_job ? INFINITY : nf_seconds_to_measure(context, it, crowd) / 2;
    const bool claims =
        own->may_claim && nf_seconds_to_claim(context, it, (double)open * own->pages.size) < budget;
    /* Without a k-th match so far, it is no near ties that make the crowd. */
    const bool near_ties = claims || it->matches->cutoff.position != INT64_MAX;
    const bool sharpens =
        own->may_sharpen && near_ties && nf_seconds_to_sharpen(context, it) < budget;
    if (!sharpens && !claims) return NF_OK;
    *thinned = true;
    own->pages.leaders = NULL;
    own->may_sharpen = false;
    if (sharpens) return nf_sharpen_bounds(context, it);
    own->may_claim = false;
    return nf_claim_matches(context, it, &own->pages, own->summaries);
}

/* Most promising first, in growing batches, so that the cut-off tightens on the way. If the first
 * batch shows a crowd, it may thin that out instead. */
static nf_status measure_pages(nf_context *context, const nf_sifting *it, book *own,
                               bool *thinned) {
    const int32_t size = own->pages.size;
    nf_window_cutoff sieve = sieve_of(it);
    int64_t count = 0;
    for (int64_t page = 0; page < own->count; page++)
        if (nf_cutoff_keeps(sieve, (int32_t)(page * size), own->summaries[page].least))
            own->ranking[count++] = (nf_match){own->summaries[page].least, page * size};
    nf_sort_matches(own->ranking, count);

    int64_t most = nf_min(count, (context->device == NF_CUDA ? 1 << 22 : 1 << 20) / size);
    while (most > 1 && !nf_memory_fits(context, context->device, 64.0 * (double)(most * size)))
        most /= 2;
    /* Bounds of DTW are loose, so its seeds leave more to gain. */
    const int64_t first_batch =
        it->patterns->dtw && context->device == NF_CPU ? 6 : 64 * PAGE / nf_max(size, PAGE);
    int32_t *windows;
    NF_TRY(nf_alloc(context, NF_CPU, most * size, sizeof *windows, "windows", &windows));
    for (int64_t next = 0, batch = nf_min(first_batch, most); next < count;
         batch = nf_min(3 * batch, most)) {
        sieve = sieve_of(it);
        const bool is_first = next == 0;
        int64_t named = 0, selected;
        for (; next < count && named < batch; next++) {
            const int32_t first = (int32_t)own->ranking[next].position;
            if (nf_cutoff_keeps(sieve, first, (float)own->ranking[next].distance))
                own->named[named++] = first / size;
        }
        if (named == 0) break;
        NF_TRY(it->ops->select(context, &own->pages, own->named, named, sieve, windows, &selected));
        const double crowd = (double)selected * (double)count / (double)named;
        if (is_first) NF_TRY(thin_crowd(context, it, own, crowd, count, thinned));
        if (*thinned) break;
        NF_TRY(decide(context, it, windows, selected, &own->tied));
    }
    return NF_OK;
}

nf_status nf_sift(nf_context *context, const nf_sifting *it) {
    const bool euclidean = !it->patterns->dtw;
    book own = {.pages = {it->bounds, NF_FLOAT32, it->windows, PAGE, it->leaders},
                .may_sharpen = euclidean,
                .may_claim = euclidean && it->matches->k > 1 && it->matches->exclusion > 1};
    while (nf_ceil_div(it->windows, own.pages.size) > MOST_PAGES) own.pages.size *= 2;
    /* Seeds come one from a page, so there must be pages to spare. */
    while (it->matches->k < it->windows && own.pages.size > 32 &&
           it->windows / own.pages.size / 16 < it->matches->k)
        own.pages.size /= 2;
    own.count = nf_ceil_div(it->windows, own.pages.size);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, own.count, sizeof *own.summaries, "pages", &own.summaries));
    NF_TRY(nf_alloc(context, NF_CPU, own.count, sizeof *own.ranking, "pages", &own.ranking));
    NF_TRY(nf_alloc(context, NF_CPU, own.count, sizeof *own.named, "pages", &own.named));
    for (bool thinned = true; thinned;) {
        const nf_scope round = nf_scope_open(context);
        thinned = false;
        NF_TRY(it->ops->summarize(context, &own.pages, own.summaries));
        NF_TRY(measure_seeds(context, it, &own));
        NF_TRY(measure_pages(context, it, &own, &thinned));
        nf_scope_close(context, round);
    }
    nf_scope_close(context, scope);
    nf_matches_thin(it->matches, it->chunk->first + it->windows);
    return NF_OK;
}
