/* nf_discords, by successive halving over blocks of rows.
 *
 * A row's limit bounds its nearest neighbour's distance from above. A block is swept outward from
 * the main diagonal, twice as far each time, and is measured once it has met all columns. When the
 * greatest bound of all belongs to a measured row, that row is a discord. So an ordinary block is
 * left as soon as each of its rows has some neighbour nearer than the last discord's.
 *
 * A round spends the same work at each extent, on the blocks with the greatest bounds there. Each
 * round has twice the work of the one before.
 *
 * Good neighbours are rare, and on the CPU a search finds them far sooner than a sweep. So a block
 * first *scouts* ever larger parts of the series for its top row, which lowers its limits. */
#include <stdlib.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "core/trace.h"
#include "engines/windows/matches.h"
#include "jobs/matrix_profile/job.h"

/* Beyond this share of all pairs, the whole profile is quicker: it takes each pair for both. */
static const double MOST_SHARE = 0.25;

static const nf_mp_pass TO_ROWS = {.to_rows = true};

typedef struct extent {
    int64_t swept;   /* diagonals on each side */
    int64_t scouted; /* columns */
} extent;

static bool are_same(extent one, extent other) {
    return one.swept == other.swept && one.scouted == other.scouted;
}

typedef struct row_block {
    extent done;
    bool is_chosen, is_measured;
    nf_ranked top; /* minus its greatest bound, and that row; or index -1 */
} row_block;

typedef struct pruning {
    const nf_mp_request *request;
    int64_t *warmup;
    nf_mp_job job;
    row_block *blocks;
    int64_t block_rows, block_count;
    int64_t start_rows;
    nf_ranked *order; /* of the blocks */
    bool *is_near;    /* to a discord; or in the warm-up */
    int32_t *scouts;  /* rows; NULL if scouting does not pay */
    double pairs;     /* swept so far, with their starts; or as many as would take as long */
} pruning;

static nf_mp_rows rows_of(const pruning *own, int64_t block) {
    return nf_mp_rows_of_blocks(own->request, own->block_rows, block, block);
}

static void find_top(const pruning *own, int64_t at) {
    const nf_mp_join *host = &own->job.host;
    const nf_mp_rows rows = rows_of(own, at);
    row_block *block = &own->blocks[at];
    double greatest = -1;
    block->top.index = -1;
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        if (own->is_near[row] || host->rows.flags[row] & NF_MP_ABSENT) continue;
        if (block->is_measured && host->indices[row] < 0) continue;
        const double value =
            block->is_measured ? host->distances[row] : nf_mp_real(host->limits[row]);
        if (value <= greatest) continue;
        greatest = value;
        block->top.index = row;
    }
    block->top.distance =
        block->is_measured || greatest < 0 ? -greatest : -nf_mp_distance_within(host, greatest);
}

/* How many diagonals the block has on the left, or on the right. */
static int64_t diagonals_of(const pruning *own, nf_mp_rows rows, bool left) {
    const nf_matrix_profile_options *options = &own->request->options;
    if (options->side == (left ? NF_SIDE_RIGHT : NF_SIDE_LEFT)) return 0;
    const int64_t farthest =
        left ? rows.first + rows.count - 1 : own->request->windows - 1 - rows.first;
    return nf_max(0, farthest - options->exclusion);
}

static extent next_extent(const pruning *own, extent done) {
    const int64_t length = own->request->length;
    if (own->scouts && done.scouted < own->request->windows)
        return (extent){0, nf_max(2 * done.scouted, 128 * length)};
    /* After scouting, a sweep seldom finds better, and most are for the few blocks to measure. */
    const int64_t swept =
        own->scouts ? nf_max(4 * done.swept, 64 * length) : nf_max(2 * done.swept, length);
    return (extent){nf_round_up(swept, own->job.shape.diagonals), done.scouted};
}

/* What a block is charged for its next extent, in pairs. Blocks share searches and starts. */
static double charge_at(const pruning *own, extent done) {
    const extent next = next_extent(own, done);
    if (next.scouted > done.scouted)
        return nf_mp_search_cost(&own->job.host, next.scouted - done.scouted) / 4;
    const int64_t rows = own->block_rows + own->start_rows / 4;
    return (own->scouts ? 32 : 2) * (double)(next.swept - done.swept) * (double)rows;
}

/* Sweeps the blocks from `first` to `last`, which have come equally far. */
static nf_status widen(nf_context *context, pruning *own, int64_t first, int64_t last) {
    const nf_mp_rows rows = nf_mp_rows_of_blocks(own->request, own->block_rows, first, last);
    const int64_t swept = own->blocks[first].done.swept;
    const int64_t wanted = next_extent(own, own->blocks[first].done).swept;
    const int64_t width = (int64_t)own->job.shape.diagonals * own->job.shape.most_bands;
    const int64_t nearest = own->request->options.exclusion + 1;
    for (int left = 0; left < 2; left++) {
        const int64_t stop = nf_min(wanted, diagonals_of(own, rows, left));
        for (int64_t done = swept; done < stop; done += width) {
            const int64_t count = nf_min(width, stop - done);
            const int64_t offset = left ? 1 - nearest - done - count : nearest + done;
            NF_TRY(
                nf_mp_queue(context, &own->job, TO_ROWS,
                            (nf_mp_tile){rows.first, rows.count, (int32_t)offset, (int32_t)count}));
            own->pairs += (double)count * (double)(rows.count + own->start_rows);
        }
    }
    for (int64_t at = first; at <= last; at++)
        own->blocks[at].done.swept = wanted, own->blocks[at].is_chosen = true;
    return NF_OK;
}

/* Widens the chosen blocks. Those close together share a tile, with any in between. */
static nf_status widen_chosen(nf_context *context, pruning *own) {
    const row_block *blocks = own->blocks;
    for (int64_t first = 0, last; first < own->block_count; first = last + 1) {
        last = first;
        if (!blocks[first].is_chosen) continue;
        for (int64_t next = first + 1;
             next < own->block_count && are_same(blocks[next].done, blocks[first].done) &&
             !blocks[next].is_measured && (next - last - 1) * own->block_rows <= own->start_rows &&
             (next - first + 1) * own->block_rows <= own->job.tile_rows;
             next++)
            if (blocks[next].is_chosen) last = next;
        NF_TRY(widen(context, own, first, last));
    }
    return nf_mp_flush(context, &own->job, TO_ROWS);
}

/* What the rows of a part of the series search next: at first the part itself, and then the part
 * beside it, which with it makes one of twice the size. With one side, a part on that side. */
static nf_mp_rows columns_to_scout(const pruning *own, int64_t first, int64_t size, bool is_first) {
    const int64_t windows = own->request->windows, apart = is_first ? size : 2 * size;
    const int32_t side = own->request->options.side;
    int64_t start = is_first ? first : (first / size ^ 1) * size;
    if (side != NF_SIDE_BOTH) start = side == NF_SIDE_LEFT ? first - apart : first + apart;
    if (is_first && (start < 0 || start >= windows)) start = first;
    const int64_t count = start < 0 ? 0 : nf_max(0, nf_min(size, windows - start));
    return (nf_mp_rows){count > 0 ? (int32_t)start : 0, (int32_t)count};
}

/* One row serves for the chosen blocks near it. */
static nf_status scout_chosen(nf_context *context, pruning *own, int64_t before, int64_t after) {
    const int64_t length = own->request->length, size = nf_max(1, after - before);
    const int64_t apart = before == 0 ? length : length * 3 / 8;
    for (int64_t first = 0, at = 0; first < own->request->windows; first += size) {
        int64_t count = 0;
        for (; at < own->block_count && at * own->block_rows < first + size; at++) {
            row_block *block = &own->blocks[at];
            if (!block->is_chosen) continue;
            block->done.scouted = after;
            const int64_t row = block->top.index;
            if (nf_mp_limit(&own->job.host, row) > DBL_MIN &&
                (count == 0 || row - own->scouts[count - 1] >= apart))
                own->scouts[count++] = (int32_t)row;
        }
        const nf_mp_rows columns = columns_to_scout(own, first, size, before == 0);
        if (count == 0 || columns.count == 0) continue;
        NF_TRY(nf_mp_scout(context, &own->job, own->scouts, count, columns));
        own->pairs += (double)count * nf_mp_search_cost(&own->job.host, columns.count);
    }
    NF_TRY(nf_mp_flush(context, &own->job, NF_MP_SCOUTING));
    const int64_t reach = nf_ceil_div(length, own->block_rows);
    for (int64_t at = 0, seen = 0; at < own->block_count; at++) {
        if (!own->blocks[at].is_chosen) continue;
        for (seen = nf_max(seen, at - reach); seen < nf_min(own->block_count, at + reach + 1);
             seen++)
            find_top(own, seen);
    }
    return NF_OK;
}

/* Takes the chosen blocks, which have come equally far, to their next extent. */
static nf_status advance_chosen(nf_context *context, pruning *own, extent done) {
    const extent next = next_extent(own, done);
    NF_TRY(next.swept > done.swept ? widen_chosen(context, own)
                                   : scout_chosen(context, own, done.scouted, next.scouted));
    NF_TRY(nf_mp_fetch_limits(context, &own->job));
    for (int64_t at = 0; at < own->block_count; at++) {
        row_block *block = &own->blocks[at];
        if (!block->is_chosen) continue;
        const nf_mp_rows rows = rows_of(own, at);
        block->is_chosen = false;
        block->is_measured = block->done.swept >=
                             nf_max(diagonals_of(own, rows, true), diagonals_of(own, rows, false));
        if (block->is_measured) NF_TRY(nf_mp_settle(context, &own->job, rows));
        find_top(own, at);
    }
    return NF_OK;
}

/* Sorts the blocks that have a top, of those that have come so far, or with NULL of all. */
static int64_t rank_blocks(pruning *own, const extent *done, double lowest) {
    int64_t ranked = 0;
    for (int64_t at = 0; at < own->block_count; at++) {
        const row_block *block = &own->blocks[at];
        if (block->top.index >= 0 && -block->top.distance >= lowest &&
            (!done || (are_same(block->done, *done) && !block->is_measured)))
            own->order[ranked++] = (nf_ranked){block->top.distance, at};
    }
    nf_sort_ranked(own->order, ranked);
    own->pairs += 1000 * (double)ranked; /* about as long as that took */
    return ranked;
}

/* A guess at the distance of the last discord wanted, from the measured among the ranked blocks. */
static double guess_floor(const pruning *own, int64_t ranked, int64_t wanted) {
    int64_t latest = -1;
    for (const nf_ranked *next = own->order; next < own->order + ranked; next++) {
        const row_block *block = &own->blocks[next->index];
        if (!block->is_measured ||
            (latest >= 0 && llabs(block->top.index - latest) <= own->request->length))
            continue;
        latest = block->top.index;
        if (--wanted == 0) return -block->top.distance;
    }
    return 0;
}

/* At each extent in turn, widens the blocks with the greatest bounds, for about so many pairs. */
static nf_status run_round(nf_context *context, pruning *own, double lowest, double pairs) {
    for (extent done = next_extent(own, (extent){0, 0}); done.swept < own->request->windows;
         done = next_extent(own, done)) {
        const double each = charge_at(own, done);
        const int64_t chosen =
            nf_min(rank_blocks(own, &done, lowest), 1 + (int64_t)fmin(pairs / each, 1e9));
        for (int64_t at = 0; at < chosen; at++) own->blocks[own->order[at].index].is_chosen = true;
        if (chosen > 0) NF_TRY(advance_chosen(context, own, done));
    }
    return NF_OK;
}

static void exclude_around(const pruning *own, int64_t row) {
    const int64_t first = nf_max(0, row - own->request->length);
    const int64_t last = nf_min(own->request->windows - 1, row + own->request->length);
    memset(own->is_near + first, true, (size_t)(last - first + 1));
    for (int64_t at = first / own->block_rows; at <= last / own->block_rows; at++)
        find_top(own, at);
}

/* The row that comes after so many others, in the direction in which the past grows. */
static int64_t row_after(const nf_mp_request *request, int64_t others) {
    return request->options.side == NF_SIDE_RIGHT ? request->windows - 1 - others : others;
}

/* The first four cycles are no test of what is new, as in DAMP (Lu et al., 2022). */
static int64_t default_warmup(const nf_mp_request *request, const bool *has_neighbor) {
    enum { CYCLES = 4 };
    int64_t count = 0, warmup = 0;
    for (int64_t row = 0; row < request->windows; row++) count += has_neighbor[row];
    for (count = nf_min(count / 2, CYCLES * request->length); count > 0; warmup++)
        count -= has_neighbor[row_after(request, warmup)];
    return warmup;
}

static void exclude_warmup(const pruning *own) {
    const nf_mp_request *request = own->request;
    if (*own->warmup == NF_DEFAULT_WARMUP) {
        bool *has_neighbor = own->is_near; /* borrowed */
        for (int64_t at = 0, first = -1; at < request->windows; at++) {
            if (own->job.host.rows.flags[row_after(request, at)] & NF_MP_ABSENT) continue;
            if (first < 0) first = at;
            has_neighbor[row_after(request, at)] = at - first > request->options.exclusion;
        }
        *own->warmup = default_warmup(request, has_neighbor);
    }
    for (int64_t at = 0; at < request->windows; at++)
        own->is_near[row_after(request, at)] = at < *own->warmup;
}

static nf_status start(nf_context *context, pruning *own, nf_mp_lists lists) {
    NF_TRY(nf_mp_open(context, own->request, NULL, lists, &own->job));
    own->block_rows = nf_min(own->job.tile_rows, nf_max(32, own->request->length / 8));
    own->start_rows = nf_mp_start_rows(own->request->length);
    own->block_count = nf_ceil_div(lists.windows, own->block_rows);
    NF_TRY(
        nf_alloc_zeros(context, own->block_count, sizeof(row_block), "the blocks", &own->blocks));
    NF_TRY(
        nf_alloc(context, NF_CPU, own->block_count, sizeof(nf_ranked), "the blocks", &own->order));
    NF_TRY(nf_alloc_zeros(context, lists.windows, sizeof(bool), "the blocks", &own->is_near));
    if (*own->warmup != 0) exclude_warmup(own);
    if (nf_mp_can_scout(context, own->request))
        NF_TRY(nf_alloc(context, NF_CPU, own->block_count, sizeof(int32_t), "the blocks",
                        &own->scouts));
    if (!own->scouts) NF_TRY(nf_mp_probe(context, &own->job, nf_mp_region_from(own->request, 0)));
    for (int64_t at = 0; at < own->block_count; at++) {
        find_top(own, at);
        own->blocks[at].is_chosen = !own->scouts || own->blocks[at].top.index >= 0;
    }
    return advance_chosen(context, own, (extent){0, 0});
}

/* Measures the rows of the first `count` discords into the lists, whose other rows may then hold
 * too great a distance, or none. `found` gets minus their distances, and their rows. The count
 * becomes -1 if the whole profile is needed after all. */
static nf_status find_by_pruning(nf_context *context, const nf_mp_request *request,
                                 nf_mp_lists lists, int64_t *warmup, nf_ranked *found,
                                 int64_t *count) {
    const nf_mp_region all = nf_mp_region_from(request, 0);
    const double all_pairs = nf_mp_pairs_in(request, all);
    NF_TRY(nf_mp_choose_device(context, request, all_pairs / 20));
    nf_progress_start(context, "pairs", 0);
    pruning own = {.request = request};
    own.warmup = warmup;
    NF_TRY(start(context, &own, lists));
    const int64_t wanted = *count;
    double pairs = own.pairs / (own.scouts ? 32 : 4);
    for (*count = 0; *count < wanted;) {
        const int64_t ranked = rank_blocks(&own, NULL, 0);
        if (ranked == 0) break;
        const row_block *first = &own.blocks[own.order[0].index];
        const bool is_surplus = own.job.host.rows.flags[first->top.index] & NF_MP_SURPLUS;
        if (first->is_measured && !is_surplus) {
            found[(*count)++] = first->top;
            exclude_around(&own, first->top.index);
        } else if (!first->is_measured &&
                   (own.pairs < MOST_SHARE * all_pairs || context->plan_for_large_job)) {
            NF_TRY(run_round(context, &own, guess_floor(&own, ranked, wanted - *count), pairs));
            pairs *= 2;
        } else {
            *count = -1;
            return NF_OK;
        }
    }
    nf_trace("discord pruning", true);
    return NF_OK;
}

static nf_status find_in_profile(nf_context *context, const nf_mp_request *request,
                                 nf_mp_lists lists, int64_t *warmup, nf_ranked *found,
                                 int64_t *count) {
    if (*warmup == NF_DEFAULT_WARMUP) {
        bool *has_neighbor;
        NF_TRY(
            nf_alloc(context, NF_CPU, lists.windows, sizeof(bool), "the discords", &has_neighbor));
        for (int64_t row = 0; row < lists.windows; row++)
            has_neighbor[row] = lists.indices[row * lists.k] >= 0;
        *warmup = default_warmup(request, has_neighbor);
    }
    const int64_t wanted = *count;
    *count = 0;
    for (int64_t at = *warmup; at < lists.windows; at++) {
        const int64_t row = row_after(request, at);
        if (lists.indices[row * lists.k] >= 0)
            found[(*count)++] = (nf_ranked){-lists.distances[row * lists.k], row};
    }
    nf_sort_ranked(found, *count);
    return nf_take_greedily(context, found, count, wanted, request->length);
}

static nf_status compute(nf_context *context, const nf_mp_request *request, nf_mp_lists *lists,
                         int64_t *warmup, nf_ranked *found, int64_t *count) {
    const int64_t wanted = *count;
    NF_TRY(nf_mp_open_lists(context, request, lists));
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(find_by_pruning(context, request, *lists, warmup, found, count));
    nf_scope_close(context, scope);
    if (*count >= 0) return NF_OK;
    *count = wanted;
    NF_TRY(nf_mp_compute(context, request, (nf_mp_share){.parts = 1}, *lists));
    return find_in_profile(context, request, *lists, warmup, found, count);
}

static nf_status find_discords(nf_context *context, const nf_array *series, int64_t length,
                               const nf_known_profile *known, const nf_discords_options *given,
                               nf_result *result) {
    nf_discords_options options;
    NF_TRY(nf_read_options(context, &nf_discords_table, given, &options));
    const nf_matrix_profile_options of_join = {sizeof of_join, 1, known ? 0 : options.exclusion,
                                               options.normalize, options.side};
    nf_mp_request request;
    NF_TRY(nf_mp_read_request(context, series, length, NULL, &of_join, &request));
    nf_ranked *found;
    NF_TRY(nf_alloc(context, NF_CPU, request.windows, sizeof *found, "the discords", &found));
    nf_mp_lists lists;
    int64_t count = options.count, warmup = nf_min(options.warmup, request.windows);
    if (warmup == NF_DEFAULT_WARMUP && options.side == NF_SIDE_BOTH) warmup = 0;
    if (known) {
        nf_use_cpu(context);
        NF_TRY(nf_mp_read_known(context, &request, known, true, &lists));
        NF_TRY(find_in_profile(context, &request, lists, &warmup, found, &count));
    } else {
        NF_TRY(compute(context, &request, &lists, &warmup, found, &count));
    }

    int64_t *neighbors;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *neighbors, "the discords", &neighbors));
    for (int64_t at = 0; at < count; at++) {
        found[at].distance = -found[at].distance;
        neighbors[at] = lists.indices[found[at].index * lists.k];
    }
    NF_TRY(nf_matches_report(context, &(nf_matches){.held = found, .count = count}, 1, result));
    NF_TRY(nf_result_copy_array(context, result, "warmup", nf_array_1d(&warmup, NF_INT64, 1)));
    return nf_result_copy_array(context, result, "neighbors",
                                nf_array_1d(neighbors, NF_INT64, count));
}

nf_status nf_discords(nf_context *context, const nf_array *series, int64_t m,
                      const nf_known_profile *known, const nf_discords_options *options,
                      nf_result **result) {
    NF_RETURN_RESULT(context, result, find_discords(context, series, m, known, options, *result));
}
