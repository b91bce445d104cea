/* Template: any rule of rules.h for a vector of pairs, one a lane, packed as (samples, channels,
 * lanes). One row of sums is kept. A pass holds several rows in registers, and crosses the columns
 * in which any lane's window meets them. */
#include "engines/elastic/cpu/rule.h"

enum { ROWS = NF_VECTOR_REGISTERS >= 32 ? 8 : 4 };

/* Terms take registers. */
NF_ALWAYS_INLINE int full_height(const rule *by) {
    return by->traits & NF_HAS_TERMS ? ROWS / 2 : ROWS;
}

/* One matrix of each pair. All but x have a vector for each column. */
typedef struct matrices {
    const nf_vec *x, *y;
    nf_vec *sums, *y_terms;
    nf_vec *first_rows, *last_rows; /* of the window */
    nf_vec *weights;                /* by j - i */
    int64_t columns;
} matrices;

/* Rows from `row` on, over the columns from `first` up to `end`. Between `clear_first` and
 * `clear_end`, all their cells are in every window. */
typedef struct pass {
    nf_vec corner, left; /* the sums before column `first`: of the row above, and of these rows */
    int64_t row, first, end, clear_first, clear_end;
    int height; /* the full height, or 1 */
} pass;

typedef struct front {
    int64_t first; /* row */
    int height;
    nf_vec x[ROWS], x_terms[ROWS];
    nf_vec left[ROWS], sizes[ROWS]; /* of each row's latest cell */
    nf_vec diagonal[ROWS];
    nf_vec far[ROWS];          /* with NF_SKIPS, D[i-1, j-2] */
    nf_vec sizes_before[ROWS]; /* of the cell (i-1, j-1) */
} front;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `row` is a name */
#define EACH_ROW(row, height) NF_UNROLL for (int row = 0; (row) < (height); (row)++)

NF_ALWAYS_INLINE const nf_vec *frame_at(const rule *by, const nf_vec *series, int64_t at) {
    return series + nf_max(0, at) * by->stride;
}

NF_ALWAYS_INLINE nf_vec size_at(const rule *by, bool is_plain, const matrices *all, int64_t i,
                                int64_t j) {
    nf_vec at[NF_CELL_INPUTS];
    take_frames(by, is_plain ? 1 : by->channels, frame_at(by, all->x, i), frame_at(by, all->y, j),
                at);
    return at[NF_SIZE];
}

/* The cell of a pass's row in column j, once the row above has reached that column. `cost` is its
 * sum over the channels, unless `is_plain` says that there is one. */
NF_ALWAYS_INLINE void cross_cell(const rule *by, bool is_plain, bool is_masked, const matrices *all,
                                 front *rows, int row, int64_t j, nf_vec cost) {
    const int64_t i = rows->first + row;
    const nf_vec up = row > 0 ? rows->left[row - 1] : all->sums[j];
    nf_vec at[NF_CELL_INPUTS], moves[NF_MOVES];
    if (is_plain)
        take_gap(by, rows->x[row] - all->y[j * by->stride], at);
    else
        take_sum(by, cost, at);
    at[NF_DIAGONAL] = rows->diagonal[row];
    at[NF_UP] = up;
    at[NF_LEFT] = by->traits & NF_SKIPS ? rows->far[row] : rows->left[row];
    at[NF_SIZE_BEFORE] = rows->sizes_before[row];
    at[NF_X_TERM] = rows->x_terms[row];
    at[NF_Y_TERM] = all->y_terms[j];
    at[NF_WEIGHT] = by->traits & NF_HAS_WEIGHTS ? all->weights[j - i] : up;
    nf_vec sum = by->cell(at, by->parameters, moves);
    if (is_masked)
        sum = nf_vec_within(NF_CONSTANT(i), all->first_rows[j], all->last_rows[j], sum,
                            NF_CONSTANT(INFINITY));
    rows->far[row] = rows->diagonal[row];
    rows->diagonal[row] = up;
    rows->left[row] = sum;
    rows->sizes_before[row] = row > 0 ? rows->sizes[row - 1] : size_at(by, is_plain, all, i - 1, j);
    rows->sizes[row] = at[NF_SIZE];
    if (row == rows->height - 1) all->sums[j] = sum;
}

/* One cell of each row from `top` to `bottom`. With a slant of 1, each is a column behind the row
 * above, so that none waits for another. */
NF_ALWAYS_INLINE void cross_step(const rule *by, bool is_plain, bool is_masked, const matrices *all,
                                 front *rows, int slant, int top, int bottom, int64_t j) {
    nf_vec costs[ROWS] = {{0}};
    for (int64_t c = 0; !is_plain && c < by->channels; c++) {
        const nf_vec *x = all->x + rows->first * by->stride + c, *y = all->y + j * by->stride + c;
        EACH_ROW(row, ROWS) {
            if (row < top || row > bottom) continue;
            costs[row] = add_cost(by->absolute, costs[row],
                                  x[row * by->stride] - y[-slant * row * by->stride]);
        }
    }
    EACH_ROW(turn, ROWS) {
        const int row = slant ? ROWS - 1 - turn : turn;
        if (row < top || row > bottom) continue;
        cross_cell(by, is_plain, is_masked, all, rows, row, j - slant * row, costs[row]);
    }
}

/* At least as many columns as the pass has rows. */
NF_ALWAYS_INLINE void cross_run(const rule *by, bool is_plain, bool is_masked, const matrices *all,
                                front *rows, int64_t first, int64_t end) {
    const int slant = !(by->traits & NF_HAS_TERMS), last = rows->height - 1;
    EACH_ROW(row, slant * last)
    cross_step(by, is_plain, is_masked, all, rows, 1, 0, row, first + row);
    for (int64_t j = first + (int64_t)slant * last; j < end; j++)
        cross_step(by, is_plain, is_masked, all, rows, slant, 0, last, j);
    EACH_ROW(row, slant * last)
    cross_step(by, is_plain, is_masked, all, rows, 1, row + 1, last, end + row);
}

NF_ALWAYS_INLINE void cross_rows(const rule *by, bool is_plain, int height, const matrices *given,
                                 const pass *job) {
    const matrices all = *given;
    const int64_t i = job->row, end = job->end;
    front rows = {.first = i, .height = height};
    EACH_ROW(row, height) {
        const nf_vec *x = frame_at(by, all.x, i + row);
        rows.x[row] = *x;
        rows.x_terms[row] =
            term_of(by, is_plain ? 1 : by->channels, x, frame_at(by, all.x, i + row - 1));
        rows.left[row] = job->left;
        rows.diagonal[row] = row > 0 ? job->left : job->corner;
        rows.far[row] = NF_CONSTANT(INFINITY);
    }
    /* In the first column, only the first row has a finite sum on its diagonal. */
    if (job->first > 0) rows.sizes_before[0] = size_at(by, is_plain, &all, i - 1, job->first - 1);
    if (by->traits & NF_SKIPS && job->first > 1) rows.far[0] = all.sums[job->first - 2];
    if (by->traits & NF_SKIPS && job->first == 0) {
        rows.far[0] = job->corner;
        rows.diagonal[0] = NF_CONSTANT(INFINITY);
    }
    /* A slow cell gains more from the slant than the mask costs. */
    const int64_t run_first = by->is_slow ? job->first : job->clear_first;
    const int64_t run_end = by->is_slow ? end : job->clear_end;
    for (int64_t j = job->first; j < end;) {
        if ((is_plain || by->is_slow) && height > 1 && j >= run_first && j + height <= run_end) {
            cross_run(by, is_plain, by->is_slow, &all, &rows, j, run_end);
            j = run_end;
            continue;
        }
        cross_step(by, is_plain, true, &all, &rows, 0, 0, height - 1, j++);
    }
}

typedef void pass_function(const nf_pair_measure *measure, const matrices *all, const pass *job);

static void find_windows(const nf_lane_pairs *pairs, const matrices *all) {
    const nf_pair_measure *measure = pairs->measure;
    const nf_group *x = &pairs->x, *y = &pairs->y;
    const bool is_even = x->shortest == x->longest && y->shortest == y->longest;
    nf_vec low = {0}, high = {0};
    for (int lane = 0; lane < NF_LANES; lane++) {
        const int64_t n = nf_group_lane(x, lane).length, m = nf_group_lane(y, lane).length;
        const nf_band band =
            nf_has_window(measure) ? nf_band_of(measure, n, m) : (nf_band){-x->longest, y->longest};
        low[lane] = (nf_real)band.low;
        high[lane] = (nf_real)band.high;
        if (measure->itakura == 0 || (is_even && lane > 0)) continue;
        const nf_parallelogram shape = nf_parallelogram_of(measure->itakura, n, m);
        for (int64_t j = 0; j < all->columns; j++) {
            const nf_row_range rows = nf_parallelogram_rows(&shape, nf_min(j, m - 1));
            if (lane == 0) all->first_rows[j] = NF_CONSTANT(rows.first);
            if (lane == 0) all->last_rows[j] = NF_CONSTANT(rows.last);
            all->first_rows[j][lane] = (nf_real)rows.first;
            all->last_rows[j][lane] = (nf_real)rows.last;
        }
    }
    for (int64_t j = 0; measure->itakura == 0 && j < all->columns; j++) {
        all->first_rows[j] = (nf_real)j - high;
        all->last_rows[j] = (nf_real)j - low;
    }
}

/* Moves the pass's columns on to those of its rows. */
static void plan_pass(const matrices *all, pass *job) {
    const nf_vec top = NF_CONSTANT(job->row), bottom = NF_CONSTANT(job->row + job->height - 1);
    const int64_t columns = all->columns;
    while (job->first < columns && nf_vec_all_above(top, all->last_rows[job->first])) job->first++;
    while (job->end < columns && !nf_vec_all_above(all->first_rows[job->end], bottom)) job->end++;
    while (job->clear_first < columns &&
           !nf_vec_all_above(all->last_rows[job->clear_first] + 1, bottom))
        job->clear_first++;
    while (job->clear_end < columns && nf_vec_all_above(top + 1, all->first_rows[job->clear_end]))
        job->clear_end++;
}

static nf_vec lengths_of(const nf_group *group) {
    nf_vec lengths = {0};
    for (int lane = 0; lane < NF_LANES; lane++)
        lengths[lane] = (nf_real)nf_group_lane(group, lane).length;
    return lengths;
}

typedef struct borders {
    nf_vec corner, top, left;
} borders;

NF_ALWAYS_INLINE nf_vec sum_terms(const rule *by, const nf_group *group, const nf_vec *series) {
    const nf_vec zero = {0}, last = lengths_of(group) - 1;
    nf_vec sum = zero;
    for (int64_t at = 0; at < group->longest; at++) {
        const nf_vec term =
            term_of(by, by->channels, frame_at(by, series, at), frame_at(by, series, at - 1));
        sum += nf_vec_within(NF_CONSTANT(at), zero, last, nf_vec_abs(term), zero);
    }
    return sum;
}

/* Computes the terms and weights too. */
NF_ALWAYS_INLINE borders start(const rule *by, const nf_lane_pairs *pairs, const matrices *all) {
    const nf_vec n = lengths_of(&pairs->x), m = lengths_of(&pairs->y);
    for (int64_t j = 0; by->traits & NF_HAS_TERMS && j < all->columns; j++)
        all->y_terms[j] =
            term_of(by, by->channels, frame_at(by, all->y, j), frame_at(by, all->y, j - 1));
    const nf_band band = nf_band_over(pairs->measure->radius, &pairs->x, &pairs->y);
    const int64_t offsets =
        nf_min(nf_max(pairs->x.longest, all->columns), nf_max(-band.low, band.high) + ROWS);
    for (int64_t at = 0; by->traits & NF_HAS_WEIGHTS && at < offsets; at++)
        all->weights[at] = all->weights[-at] =
            by->weight(NF_CONSTANT(at), nf_vec_max(n, m), by->parameters);

    borders sums = {NF_CONSTANT(0), NF_CONSTANT(INFINITY), NF_CONSTANT(INFINITY)};
    if (pairs->measure->open_ends) sums.top = NF_CONSTANT(0);
    if (by->traits & NF_COUNTS_DOWN) sums.corner = sums.top = sums.left = nf_vec_min(n, m);
    if (by->traits & NF_TERM_BORDERS) {
        sums.top = sum_terms(by, &pairs->y, all->y);
        sums.left = sum_terms(by, &pairs->x, all->x);
    }
    if (by->traits & NF_FIRST_CELL_ONCE) {
        nf_vec first[NF_CELL_INPUTS];
        take_frames(by, by->channels, all->x, all->y, first);
        sums.corner = corner_before(first);
    }
    return sums;
}

/* Adds the last cells of the lanes whose x has this length. Returns the next length. */
static int64_t collect(const nf_lane_pairs *pairs, const matrices *all, const pass *latest,
                       int64_t length, nf_vec *totals) {
    int64_t next = INT64_MAX;
    for (int lane = 0; lane < NF_LANES; lane++) {
        const int64_t n = nf_group_lane(&pairs->x, lane).length;
        const int64_t m = nf_group_lane(&pairs->y, lane).length;
        if (n > length) next = nf_min(next, n);
        if (n != length) continue;
        nf_real best = NF_REAL_INFINITY;
        for (int64_t j = pairs->measure->open_ends ? 0 : m - 1; j < m; j++)
            if (j >= latest->first && j < latest->end && all->sums[j][lane] < best)
                best = all->sums[j][lane];
        (*totals)[lane] += best;
    }
    return next;
}

static nf_status cross_matrices(pass_function *cross, int full, nf_lane_pairs *pairs,
                                const matrices *all, const borders *from, double progress_per_row,
                                nf_vec *totals) {
    const nf_vec infinity = NF_CONSTANT(INFINITY);
    pass job = {.row = 0};
    for (int64_t j = 0; j < all->columns; j++) all->sums[j] = infinity;
    for (int64_t length = pairs->x.shortest; job.row < pairs->x.longest;) {
        const int height = job.height = length - job.row >= full ? full : 1;
        const int64_t earlier_first = job.first;
        plan_pass(all, &job);
        for (int64_t j = 0; job.row == 0 && j < job.end; j++) all->sums[j] = from->top;
        /* The row above is infinite to the left of its own pass. */
        for (int64_t j = nf_max(0, job.first - 2); j < earlier_first; j++) all->sums[j] = infinity;
        job.left = job.first > 0 ? infinity : from->left;
        job.corner = job.first > 0 ? all->sums[job.first - 1]
                     : job.row > 0 ? from->left
                                   : from->corner;
        cross(pairs->measure, all, &job);
        job.row += height;
        if (job.row == length) length = collect(pairs, all, &job, length, totals);
        NF_TRY(nf_pace_add(&pairs->pace,
                           height * nf_max(1, job.end - job.first) * pairs->measure->channels,
                           height * progress_per_row));
    }
    return NF_OK;
}

extern const nf_lane_kernels NF_VARIANT(nf_lane_kernels_for);

NF_ALWAYS_INLINE nf_status measure_pairs(const rule *by, pass_function *cross, nf_lane_pairs *pairs,
                                         void *distances, int64_t stride) {
    nf_group *x = &pairs->x, *y = &pairs->y;
    NF_VARIANT(nf_lane_kernels_for).pack(x, by->stride, false);
    NF_VARIANT(nf_lane_kernels_for).pack(y, by->stride, false);
    nf_vec *row = pairs->row, totals = {0};
    const int64_t m = y->longest;
    matrices all = {x->packed,
                    y->packed,
                    row,
                    row + m,
                    row + 2 * m,
                    row + 3 * m,
                    row + 4 * m + nf_max(x->longest, m),
                    m};
    find_windows(pairs, &all);
    const int count = (int)nf_max(x->count, y->count);
    const int64_t parts = by->stride / by->channels;
    const double progress_per_row = pairs->progress_per_pair * count / (double)(x->longest * parts);
    for (int64_t part = 0; part < parts; part++, all.x++, all.y++) {
        const borders from = start(by, pairs, &all);
        NF_TRY(
            cross_matrices(cross, full_height(by), pairs, &all, &from, progress_per_row, &totals));
    }
    if (by->traits & NF_COUNTS_DOWN) totals /= nf_vec_min(lengths_of(x), lengths_of(y));
    store_distances(totals, pairs->measure->root, count, distances, stride);
    return NF_OK;
}

NF_ALWAYS_INLINE void cross_any(const rule *by, const matrices *all, const pass *job) {
    if (by->channels == 1 && job->height > 1)
        cross_rows(by, true, full_height(by), all, job);
    else if (by->channels == 1)
        cross_rows(by, true, 1, all, job);
    else if (job->height > 1)
        cross_rows(by, false, full_height(by), all, job);
    else
        cross_rows(by, false, 1, all, job);
}

#define DEFINE_KERNEL(metric, cell, term, weight, work, traits)                                    \
    static void cell##_pass(const nf_pair_measure *measure, const matrices *all,                   \
                            const pass *job) {                                                     \
        const rule by = RULE_OF(cell, term, weight, work, traits, measure);                        \
        cross_any(&by, all, job);                                                                  \
    }                                                                                              \
    static nf_status cell##_measure(nf_lane_pairs *pairs, void *distances, int64_t stride) {       \
        const rule by = RULE_OF(cell, term, weight, work, traits, pairs->measure);                 \
        return measure_pairs(&by, cell##_pass, pairs, distances, stride);                          \
    }
#define NAME_KERNEL(metric, cell, ...) [metric] = {.lanes = NF_LANES, .measure = cell##_measure},

NF_EACH_RULE(DEFINE_KERNEL)
static const nf_lane_kernels by_metric[] = {NF_EACH_RULE(NAME_KERNEL)};
const nf_rule_lanes NF_VARIANT(nf_rule_lanes_for) = {by_metric};
