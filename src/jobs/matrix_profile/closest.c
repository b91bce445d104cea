/* The closest pairs of a self-join: the profile, up to a radius.
 *
 * A sample of the pairs gives the radius, which then caps all limits. On the CPU most pairs are
 * never met at all. A *group* of consecutive rows shares a *core* of L samples. If a row is within
 * the radius r of a column, the core is near the same part of that column:
 * - without z, within r;
 * - under z, as in VALMOD, d^2 >= s (1 - c^2) for c > 0, and d^2 >= s
 *   otherwise, where c is the correlation of the two parts, and s the core's sum of squares about
 * its mean in the normalised row. So the parts are within sqrt(2 L (1 - sqrt(1 - r^2 / s))). One
 * search for the core then gives the few diagonals that matter to its group. Groups with too many
 * of them are swept. */
#include "core/memory.h"
#include "core/progress.h"
#include "core/trace.h"
#include "jobs/matrix_profile/job.h"

static const nf_mp_pass WALKING = {.to_rows = true, .to_columns = true, .walks = true};

enum { BATCH = 16 };

typedef struct closing_in {
    const nf_mp_request *request;
    nf_mp_job job;
    int64_t wanted;
    double most_radius, radius;
    double gain; /* of this round of searches, in pairs */
    int64_t group_rows, groups, core_length;
    bool *is_done;    /* of each group */
    nf_ranked *found; /* for each stretch of m rows */
} closing_in;

/* The caller's radius; or if it is less, that of a rank among the stretches' least limits. Each of
 * those is the limit of some pair. */
static double radius_at(const closing_in *own, int64_t rank) {
    const nf_mp_join *host = &own->job.host;
    const int64_t windows = host->rows.windows;
    int64_t count = 0;
    for (int64_t first = 0; first < windows; first += host->length) {
        nf_mp_word least = nf_mp_bits(INFINITY);
        for (int64_t row = first; row < nf_min(windows, first + host->length); row++)
            if (host->limits[row] < least) least = host->limits[row];
        own->found[count++] = (nf_ranked){nf_mp_real(least), first};
    }
    nf_sort_ranked(own->found, count);
    if (rank >= count) return own->most_radius;
    return fmin(own->most_radius, nf_mp_distance_within(host, own->found[rank].distance));
}

static nf_status cap_limits(nf_context *context, const nf_mp_job *job, double radius) {
    const nf_mp_join *host = &job->host;
    NF_TRY(nf_mp_fetch_limits(context, job));
    const nf_mp_word cap = nf_mp_limit_for(host, radius);
    for (int64_t row = 0; row < host->rows.windows; row++)
        if (host->limits[row] > cap) host->limits[row] = cap;
    if (context->device == NF_CPU) return NF_OK;
    return nf_copy(context, NF_CUDA, job->join.limits, NF_CPU, host->limits,
                   host->rows.windows * (int64_t)sizeof cap);
}

static nf_mp_rows rows_of(const closing_in *own, int64_t group) {
    return nf_mp_rows_of_blocks(own->request, own->group_rows, group, group);
}

static int64_t core_of(const closing_in *own, int64_t group) {
    const nf_mp_rows rows = rows_of(own, group);
    return rows.first + rows.count - 1;
}

/* For how far from its core a group's matches may lie: under z, 1 / sqrt(s) for its worst row, and
 * otherwise their greatest norm. It is negative if no row is in a pair, and may be infinite. */
static double spread_of(const closing_in *own, int64_t group) {
    const nf_mp_join *join = &own->job.host;
    const nf_mp_rows rows = rows_of(own, group);
    const bool is_z = join->normalize == NF_NORMALIZE_Z;
    double greatest = -1;
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        if (join->rows.flags[row] & NF_MP_SKIPPED) continue;
        if (join->rows.flags[row] & NF_MP_UNBOUNDED) return INFINITY;
        for (int64_t channel = 0; channel < join->channels; channel++) {
            const nf_mp_terms *terms = nf_mp_terms_of(&join->rows, channel, row);
            greatest = fmax(greatest, is_z ? terms->size : sqrt(terms->weight) / join->scale);
        }
    }
    if (greatest < 0 || !is_z) return greatest;
    const double *core = nf_mp_filtered(&join->rows, 0, core_of(own, group));
    const int64_t length = own->core_length;
    return greatest / sqrt(nf_sum_of_squares(nf_centring_form(core, length, 1), core, length));
}

/* The margins are far above the rounding of any of these distances. */
static double radius_of_core(const closing_in *own, double spread) {
    const nf_mp_join *join = &own->job.host;
    const double share = sqrt(join->error), margin = share * sqrt((double)join->length);
    if (join->normalize != NF_NORMALIZE_Z)
        return own->radius + share * (own->radius + spread) + DBL_MIN;
    const double sine = (own->radius + margin) * spread;
    if (!(sine < 0.7)) return INFINITY; /* the bound holds up to 1, but leaves too many */
    return sqrt(2 * (double)own->core_length * (1 - sqrt(1 - sine * sine))) + margin;
}

/* To verify it and walk its diagonal, in pairs that take as long. */
static double cost_of_match(const closing_in *own) {
    return 60 * (double)own->request->length;
}

/* Walks the diagonals that its search left to each group, unless those are too many. */
static nf_status walk_matches(nf_context *context, closing_in *own, const nf_ranked *batch,
                              nf_mp_stretches cores, int64_t k, const nf_result *found) {
    const int64_t *starts = nf_result_array(found, "offsets")->data;
    const int64_t *positions = nf_result_array(found, "positions")->data;
    const double *distances = nf_result_array(found, "distances")->data;
    for (int64_t query = 0; query < cores.count; query++) {
        const nf_mp_rows rows = rows_of(own, batch[query].index);
        const double radius = radius_of_core(own, batch[query].distance);
        const double pairs = (double)rows.count * (double)(own->request->windows - rows.first);
        const int64_t count = starts[query + 1] - starts[query];
        own->gain -= nf_mp_search_cost(&own->job.host, cores.end - cores.from) +
                     (double)count * cost_of_match(own);
        if (count == k && distances[starts[query + 1] - 1] <= radius) continue;
        for (int64_t at = starts[query]; at < starts[query + 1] && distances[at] <= radius; at++) {
            const int64_t offset = cores.from + positions[at] - cores.starts[query];
            if (offset > own->request->options.exclusion)
                NF_TRY(nf_mp_queue(context, &own->job, WALKING,
                                   (nf_mp_tile){rows.first, rows.count, (int32_t)offset, 1}));
        }
        own->is_done[batch[query].index] = true;
        own->gain += pairs;
        NF_TRY(nf_progress_add(context, 0, pairs));
    }
    return NF_OK;
}

/* `batch` has the spreads of up to BATCH groups, in rising order. */
static nf_status search_batch(nf_context *context, closing_in *own, const nf_ranked *batch,
                              int64_t count) {
    while (count > 0 && !isfinite(radius_of_core(own, batch[count - 1].distance))) count--;
    if (count == 0) return NF_OK;
    int32_t starts[BATCH];
    nf_mp_stretches cores = {starts, count, own->core_length, INT64_MAX,
                             own->request->series.samples};
    for (int64_t at = 0; at < count; at++) {
        starts[at] = (int32_t)core_of(own, batch[at].index);
        cores.from = nf_min(cores.from, starts[at]);
    }
    nf_search_options options = NF_SEARCH_OPTIONS_INIT;
    options.k =
        own->request->length +
        (int64_t)(0.5 * (double)(own->group_rows * (cores.end - cores.from)) / cost_of_match(own));
    options.max_distance = radius_of_core(own, batch[count - 1].distance);
    options.has_max_distance = true;
    options.exclusion = 0;
    nf_result *found = NULL;
    nf_status status = nf_mp_search_stretches(context, &own->job.host, cores, options, &found);
    if (status == NF_OK) status = walk_matches(context, own, batch, cores, options.k, found);
    nf_result_free(found);
    return status;
}

/* The first radius, from the neighbours of some rows. */
static nf_status scout(nf_context *context, closing_in *own) {
    enum { MOST = 512 };
    const int64_t windows = own->request->windows;
    const int64_t wanted = nf_min(MOST, nf_min(own->groups, 32 + own->groups / 32));
    int32_t rows[MOST];
    int64_t count = 0;
    for (int64_t at = 0; at < wanted; at++) {
        rows[count] = (int32_t)((2 * at + 1) * windows / (2 * wanted));
        count += !(own->job.host.rows.flags[rows[count]] & NF_MP_SKIPPED);
    }
    if (count > 0)
        NF_TRY(nf_mp_scout(context, &own->job, rows, count, (nf_mp_rows){0, (int32_t)windows}));
    return nf_mp_flush(context, &own->job, NF_MP_SCOUTING);
}

/* A batch shares its columns and its radius. So each stripe of groups is sorted by spread, and
 * gives its next batch to each round. By the time of the wide ones, the radius has shrunk. */
static nf_status search_groups(nf_context *context, closing_in *own) {
    const int64_t stripe = nf_round_up(nf_max((int64_t)4 * BATCH, own->groups / 16), BATCH);
    nf_ranked *order;
    NF_TRY(nf_alloc(context, NF_CPU, own->groups, sizeof *order, "the motifs", &order));
    for (int64_t group = 0; group < own->groups; group++) {
        const double spread = spread_of(own, group);
        own->is_done[group] = spread < 0;
        order[group] = (nf_ranked){spread >= 0 ? spread : INFINITY, group};
    }
    for (int64_t first = 0; first < own->groups; first += stripe)
        nf_sort_ranked(order + first, nf_min(stripe, own->groups - first));
    NF_TRY(scout(context, own));
    own->radius = radius_at(own, own->wanted / 8); /* the scouts saw a part of the stretches */
    for (int64_t done = 0; done < stripe; done += BATCH) {
        own->gain = 0;
        for (int64_t first = done; first < own->groups; first += stripe)
            NF_TRY(search_batch(context, own, order + first, nf_min(BATCH, own->groups - first)));
        NF_TRY(nf_mp_flush(context, &own->job, WALKING));
        own->radius = fmin(own->radius, radius_at(own, own->wanted));
        if (own->gain <= 0 && !context->plan_for_large_job) break;
    }
    return NF_OK;
}

/* Whether so many groups are done that sweeping the others beats sweeping all. */
static bool is_mostly_done(const closing_in *own) {
    int64_t done = 0;
    for (int64_t group = 0; group < own->groups; group++) done += own->is_done[group];
    return 2 * done > own->groups;
}

/* Sweeps the groups that are left. Starting anew costs more than sweeping one that is done. */
static nf_status sweep_rest(nf_context *context, closing_in *own) {
    nf_mp_region region = nf_mp_region_from(own->request, 0);
    for (int64_t first = 0, end; first < own->groups; first = end + 1) {
        for (end = first; end < own->groups &&
                          (!own->is_done[end] ||
                           (end > first && end + 1 < own->groups && !own->is_done[end + 1]));)
            end++;
        if (end == first) continue;
        region.rows = nf_mp_rows_of_blocks(own->request, own->group_rows, first, end - 1);
        region.end = own->request->windows - region.rows.first;
        NF_TRY(nf_mp_queue_region(context, &own->job, region));
    }
    return nf_mp_flush(context, &own->job, region.pass);
}

nf_status nf_mp_find_closest(nf_context *context, const nf_mp_request *request, const bool *barred,
                             int64_t wanted, nf_mp_lists lists, double *radius) {
    const nf_mp_region all = nf_mp_region_from(request, 0);
    const double pairs = nf_mp_pairs_in(request, all);
    NF_TRY(nf_mp_choose_device(context, request, pairs));
    nf_progress_start(context, "pairs", pairs);
    const nf_scope scope = nf_scope_open(context);
    closing_in own = {request, .wanted = wanted, *radius};
    NF_TRY(nf_mp_open(context, request, barred, lists, &own.job));
    own.group_rows = nf_min(own.job.tile_rows, nf_max(1, request->length / 4));
    const int64_t diagonals = lists.windows / 2;
    bool searches =
        nf_mp_can_scout(context, request) &&
        (request->series.channels == 1 || request->options.normalize != NF_NORMALIZE_Z) &&
        (context->plan_for_large_job || (lists.windows / request->length > 4 * wanted &&
                                         (double)(own.group_rows * diagonals) >
                                             2.2 * nf_mp_search_cost(&own.job.host, diagonals)));
    own.core_length = request->length - own.group_rows + 1;
    own.groups = nf_ceil_div(lists.windows, own.group_rows);
    NF_TRY(nf_alloc_zeros(context, own.groups, sizeof *own.is_done, "the motifs", &own.is_done));
    NF_TRY(nf_alloc(context, NF_CPU, lists.windows / request->length + 1, sizeof *own.found,
                    "the motifs", &own.found));
    if (searches) NF_TRY(search_groups(context, &own));
    searches = searches && is_mostly_done(&own);
    nf_trace("motif pruning", searches);
    if (!searches) {
        NF_TRY(nf_mp_probe(context, &own.job, all));
        NF_TRY(nf_mp_fetch_limits(context, &own.job));
        /* A sweep takes hardly longer for a wide radius, which is less likely to need another. */
        own.radius = radius_at(&own, 4 * wanted);
        memset(own.is_done, false, (size_t)own.groups);
    }
    NF_TRY(cap_limits(context, &own.job, own.radius));
    NF_TRY(sweep_rest(context, &own));
    NF_TRY(nf_mp_settle(context, &own.job, all.rows));
    *radius = own.radius;
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_mp_find_for_rows(nf_context *context, const nf_mp_request *request, const bool *barred,
                              const bool *wanted, nf_mp_lists lists, double radius) {
    const int64_t windows = lists.windows, exclusion = request->options.exclusion;
    const nf_mp_pass to_rows = {.to_rows = true};
    nf_progress_start(context, "pairs", 0);
    const nf_scope scope = nf_scope_open(context);
    nf_mp_job job;
    NF_TRY(nf_mp_open(context, request, barred, lists, &job));
    NF_TRY(cap_limits(context, &job, radius));
    for (int64_t first = 0, last; first < windows; first = last + 1) {
        last = first;
        if (!wanted[first]) continue;
        for (int64_t next = first; next < nf_min(windows, last + nf_mp_start_rows(request->length));
             next++)
            if (wanted[next]) last = next;
        const nf_mp_rows rows = {(int32_t)first, (int32_t)(last - first + 1)};
        NF_TRY(nf_mp_queue_region(context, &job, (nf_mp_region){rows, -last, -exclusion, to_rows}));
        NF_TRY(nf_mp_queue_region(context, &job,
                                  (nf_mp_region){rows, exclusion + 1, windows - first, to_rows}));
    }
    NF_TRY(nf_mp_flush(context, &job, to_rows));
    NF_TRY(nf_mp_settle(context, &job, (nf_mp_rows){0, (int32_t)windows}));
    nf_scope_close(context, scope);
    return NF_OK;
}
