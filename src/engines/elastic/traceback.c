/* Traceback in O(n + m) memory, by checkpoints. The path is traced from its end. A region too
 * large to hold is halved: a sweep of the first half gives the border of the second, where the path
 * is traced first. Every sum is the one that a full matrix would hold, so ties fall the same way.
 */
#include "engines/elastic/traceback.h"

#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "engines/elastic/cpu/sweep.h"

enum { LEAF_SIDE = 48, MOST_LEAF_SUMS = 1 << 16 };

typedef struct tracer {
    nf_context *context;
    const nf_pair_measure *measure;
    const char *x, *y;
    int64_t n, m;
    nf_band band;
    double progress_per_cell;
    void *leaf;
    int64_t leaf_sums;
    int64_t i, j;       /* the cell that the path has come back to */
    int64_t (*step)[2]; /* the earliest step so far; the path grows downwards in memory */
    double sum;         /* at the path's end; NaN until known */
} tracer;

/* The sums that border the cells from (i, j) on. */
typedef struct border {
    int64_t i, j;
    double corner;
    char *top, *left;
} border;

static int64_t bytes_of(const tracer *path, int64_t reals) {
    return reals * (int64_t)nf_real_size(path->measure->dtype);
}

/* From the border to the path's cell. */
static nf_dtw_region region_of(const tracer *path, border from) {
    const int64_t channels = path->measure->channels, shift = from.j - from.i;
    return (nf_dtw_region){
        .measure = path->measure,
        .x = path->x + bytes_of(path, from.i * channels),
        .y = path->y + bytes_of(path, from.j * channels),
        .rows = path->i - from.i + 1,
        .columns = path->j - from.j + 1,
        .first_row = from.i,
        .first_column = from.j,
        .n = path->n,
        .m = path->m,
        .band = {path->band.low - shift, path->band.high - shift},
        .corner = from.corner,
        .top = from.top,
        .left = from.left,
    };
}

static bool is_inside(const tracer *path, border from) {
    return path->i >= from.i && path->j >= from.j && !isinf(path->sum);
}

static bool has_narrow_band(const tracer *path) {
    return path->band.high - path->band.low < LEAF_SIDE;
}

/* Lanes gain little in a narrow band, so there a leaf is as long as it can be. */
static bool is_leaf(const tracer *path, border from) {
    const nf_dtw_region region = region_of(path, from);
    if (region.rows <= LEAF_SIDE && region.columns <= LEAF_SIDE) return true;
    return has_narrow_band(path) &&
           region.rows * nf_region_pitch(&region) + region.columns < path->leaf_sums;
}

static double rounded(nf_dtype dtype, double sum) {
    return dtype == NF_FLOAT32 ? (float)sum : sum;
}

/* NF_DIAGONAL, NF_UP or NF_LEFT, for the cell whose diagonal neighbour is `at` in the leaf. */
static int dtw_move(const tracer *path, int64_t at, int64_t pitch) {
    const nf_dtype dtype = path->measure->dtype;
    const double up = nf_get_real(path->leaf, dtype, at + 1);
    const double left = nf_get_real(path->leaf, dtype, at + pitch);
    const double aside = rounded(dtype, (up < left ? up : left) + path->measure->penalty);
    return nf_get_real(path->leaf, dtype, at) <= aside ? NF_DIAGONAL : up <= left ? NF_UP : NF_LEFT;
}

static int first_least(const double moves[NF_MOVES]) {
    const int aside = moves[NF_UP] <= moves[NF_LEFT] ? NF_UP : NF_LEFT;
    return moves[NF_DIAGONAL] <= moves[aside] ? NF_DIAGONAL : aside;
}

static void trace_leaf(tracer *path, border from) {
    const nf_dtw_region region = region_of(path, from);
    const nf_dtype dtype = path->measure->dtype;
    const int64_t pitch = nf_region_pitch(&region);
    const nf_wave_kernels *kernels = nf_wave_kernels_of(path->context->isa, path->measure);
    const bool counts = nf_has_trait(path->measure, NF_COUNTS_DOWN);
    const bool skips = nf_has_trait(path->measure, NF_SKIPS);
    kernels->fill(&region, path->leaf);
    if (isnan(path->sum))
        path->sum = nf_get_real(path->leaf, dtype, region.rows * pitch + region.columns);
    while (is_inside(path, from)) {
        const int64_t i = path->i - from.i, j = path->j - from.j, at = i * pitch + j;
        double moves[NF_MOVES] = {0};
        if (kernels->moves) kernels->moves(&region, path->leaf, i, j, moves);
        const int move = kernels->moves ? first_least(moves) : dtw_move(path, at, pitch);
        /* The path of a count holds only the matches. */
        if (!counts || (move == NF_DIAGONAL && moves[move] < nf_get_real(path->leaf, dtype, at))) {
            path->step--;
            (*path->step)[0] = path->i;
            (*path->step)[1] = path->j;
        }
        path->i -= move != NF_LEFT || skips;
        path->j -= move == NF_LEFT && skips ? 2 : move != NF_UP;
    }
}

static nf_status copy_sums(const tracer *path, void **sums, int64_t count) {
    const void *from = *sums;
    NF_TRY(nf_alloc(path->context, NF_CPU, bytes_of(path, count), 1, "a checkpoint", sums));
    memcpy(*sums, from, (size_t)bytes_of(path, count));
    return NF_OK;
}

/* Sweeps copies of the region's borders, in the current scope. */
static nf_status sweep_copy(const tracer *path, nf_dtw_region *region) {
    NF_TRY(copy_sums(path, &region->top, region->columns));
    NF_TRY(copy_sums(path, &region->left, region->rows));
    return nf_dtw_sweep(path->context, region, path->progress_per_cell);
}

/* Halves the longer side. A border of one column would not do for steps that skip one. */
static nf_status find_second_half(const tracer *path, border from, border *second) {
    const nf_dtype dtype = path->measure->dtype;
    nf_dtw_region first = region_of(path, from);
    if (first.rows >= first.columns || nf_has_trait(path->measure, NF_SKIPS)) {
        first.rows /= 2;
        NF_TRY(sweep_copy(path, &first));
        *second =
            (border){from.i + first.rows, from.j, nf_get_real(from.left, dtype, first.rows - 1),
                     first.top, from.left + bytes_of(path, first.rows)};
    } else {
        first.columns /= 2;
        NF_TRY(sweep_copy(path, &first));
        *second = (border){from.i, from.j + first.columns,
                           nf_get_real(from.top, dtype, first.columns - 1),
                           from.top + bytes_of(path, first.columns), first.left};
    }
    return NF_OK;
}

/* Where every step goes down a row, only a cone of cells can lead to the path's. The left border of
 * such a rule is infinite, and so holds for any column. */
static border within_reach(const tracer *path, border from) {
    const int64_t unreached = path->j - 2 * (path->i - from.i + 1) - from.j;
    if (!nf_has_trait(path->measure, NF_SKIPS) || unreached <= 0) return from;
    return (border){from.i, from.j + unreached, INFINITY, from.top + bytes_of(path, unreached),
                    from.left};
}

/* Follows the path until it crosses the border. Each level halves a side, so there are at most 60.
 * NOLINTNEXTLINE(misc-no-recursion) */
static nf_status trace(tracer *path, border from) {
    while (is_inside(path, from)) {
        from = within_reach(path, from);
        if (is_leaf(path, from)) {
            trace_leaf(path, from);
            return nf_progress_add(path->context, 0, 0);
        }
        const nf_scope scope = nf_scope_open(path->context);
        border second;
        NF_TRY(find_second_half(path, from, &second));
        NF_TRY(trace(path, second));
        nf_scope_close(path->context, scope);
    }
    return NF_OK;
}

static nf_status find_open_end(tracer *path, border start) {
    const nf_scope scope = nf_scope_open(path->context);
    nf_dtw_region all = region_of(path, start);
    NF_TRY(sweep_copy(path, &all));
    path->j = nf_best_end(path->measure->dtype, all.top, all.columns);
    nf_scope_close(path->context, scope);
    return NF_OK;
}

nf_status nf_dtw_trace(nf_context *context, const nf_pair_measure *measure, nf_span x, nf_span y,
                       nf_dtw_path *found) {
    if (nf_has_trait(measure, NF_BY_CHANNEL) && measure->channels > 1)
        return nf_fail(context, NF_ERROR_VALUE,
                       "under %s each channel has its own path; align one at a time",
                       nf_metric_name(measure->metric));
    const int64_t n = x.length, m = y.length;
    const double typical_sweeps = measure->open_ends ? 2.5 : 1.5;
    tracer path = {
        .context = context,
        .measure = measure,
        .x = x.values,
        .y = y.values,
        .n = n,
        .m = m,
        .band = nf_band_of(measure, n, m),
        .progress_per_cell = 1 / (typical_sweeps * nf_dtw_cells(measure->radius, n, m)),
        .i = n - 1,
        .j = m - 1,
        .sum = NAN,
    };
    path.leaf_sums = (nf_min(n, LEAF_SIDE) + 1) * (nf_min(m, LEAF_SIDE) + 1);
    const int64_t band_sums =
        nf_min(MOST_LEAF_SUMS / measure->channels, n * (LEAF_SIDE + 1) + m + 1);
    if (has_narrow_band(&path) &&
        nf_memory_fits(context, NF_CPU, (double)(bytes_of(&path, band_sums) + 64 * (n + m))))
        path.leaf_sums = nf_max(path.leaf_sums, band_sums);
    NF_TRY(nf_alloc(context, NF_CPU, path.leaf_sums, nf_real_size(measure->dtype),
                    "a part of the matrix", &path.leaf));
    NF_TRY(nf_alloc(context, NF_CPU, n + m - 1, sizeof *path.step, "the path", &path.step));
    path.step += n + m - 1;
    int64_t(*const end)[2] = path.step;

    void *sums;
    NF_TRY(nf_alloc(context, NF_CPU, n + m, nf_real_size(measure->dtype), "a checkpoint", &sums));
    const nf_dtw_region whole = nf_whole_region(context->isa, measure, x, y, sums);
    const border start = {0, 0, whole.corner, whole.top, whole.left};
    if (measure->open_ends) NF_TRY(find_open_end(&path, start));
    NF_TRY(trace(&path, start));
    *found = (nf_dtw_path){path.step, end - path.step, path.sum};
    return NF_OK;
}
