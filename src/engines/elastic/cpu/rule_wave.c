/* Template: any rule of rules.h for one pair, as a wavefront. A strip has a row in each lane, and
 * lane k is at column t - k in step t. Its scratch holds the frames of those rows and columns, and
 * the frames before them, as (channels, lanes). Before the first frame stand zeros. */
#include "engines/elastic/cpu/rule.h"

/* A channel of frame `at` of a region's x or y, which starts at `start` in its series. */
static inline nf_real sample_at(const nf_dtw_region *region, const void *samples, int64_t start,
                                int64_t at, int64_t channel) {
    if (start + at < 0) return 0;
    return ((const nf_real *)samples)[at * region->measure->channels + channel];
}

static inline nf_real x_at(const nf_dtw_region *region, int64_t i, int64_t channel) {
    return sample_at(region, region->x, region->first_row, i, channel);
}

static inline nf_real y_at(const nf_dtw_region *region, int64_t j, int64_t channel) {
    return sample_at(region, region->y, region->first_column, j, channel);
}

static inline nf_real given_cost(const nf_dtw_region *region, int64_t i, int64_t j) {
    const nf_pair_measure *measure = region->measure;
    return ((const nf_real *)measure->costs)[(region->first_row + i) * measure->cost_columns +
                                             region->first_column + j];
}

NF_ALWAYS_INLINE bool has_given_costs(const rule *by, const nf_dtw_region *region) {
    return by->traits & NF_ANY_COST && region->measure->costs;
}

/* Of the parallelogram in a column, both counted from the region's first cell. */
static nf_row_range rows_within(const nf_dtw_region *region, const nf_parallelogram *shape,
                                int64_t j) {
    const nf_row_range rows = nf_parallelogram_rows(shape, region->first_column + j);
    return (nf_row_range){rows.first - region->first_row, rows.last - region->first_row};
}

static nf_parallelogram shape_of(const nf_dtw_region *region) {
    return nf_parallelogram_of(fmax(1, region->measure->itakura), region->n, region->m);
}

/* ---- Strips ---- */

typedef struct wave {
    nf_vec *x, *x_before, *y, *y_before;
    nf_vec x_terms, lanes;
    nf_vec latest, diagonal, far;
    nf_vec first_lanes, last_lanes; /* between which each lane's column meets the parallelogram */
    int64_t row, rows;
    int64_t first, columns; /* those that meet the band */
} wave;

NF_ALWAYS_INLINE void load_rows(const rule *by, int64_t channels, const nf_dtw_region *region,
                                wave *strip) {
    for (int64_t c = 0; c < channels; c++) {
        nf_vec x = {0}, before = {0};
        for (int lane = 0; lane < strip->rows; lane++) {
            x[lane] = x_at(region, strip->row + lane, c);
            before[lane] = x_at(region, strip->row + lane - 1, c);
        }
        strip->x[c] = x;
        strip->x_before[c] = before;
        strip->y[c] = nf_vec_splat(y_at(region, strip->first - 1, c));
    }
    strip->x_terms = term_of(by, channels, strip->x, strip->x_before);
}

/* The inputs of step t's cells, but for the sums. */
NF_ALWAYS_INLINE void take_column(const rule *by, int64_t channels, const nf_dtw_region *region,
                                  const wave *strip, int64_t t, nf_vec *at) {
    const int64_t column = strip->first + nf_min(t, strip->columns - 1);
    const nf_real *frame = (const nf_real *)region->y + column * by->stride;
    for (int64_t c = 0; c < channels; c++) {
        if (by->traits & NF_HAS_TERMS) strip->y_before[c] = strip->y[c];
        strip->y[c] = nf_vec_shift_in(strip->y[c], frame[c]);
    }
    take_frames(by, channels, strip->x_before, strip->y_before, at);
    at[NF_SIZE_BEFORE] = at[NF_SIZE];
    take_frames(by, channels, strip->x, strip->y, at);
    at[NF_X_TERM] = strip->x_terms;
    at[NF_Y_TERM] = term_of(by, channels, strip->y, strip->y_before);
    const int64_t offset = region->first_column + strip->first + t - region->first_row - strip->row;
    at[NF_WEIGHT] = by->weight(nf_vec_abs((nf_real)offset - 2 * strip->lanes),
                               NF_CONSTANT(nf_max(region->n, region->m)), by->parameters);
    if (!has_given_costs(by, region)) return;
    nf_vec costs = {0};
    NF_UNROLL for (int lane = 0; lane < NF_LANES; lane++) {
        costs[lane] = given_cost(region, strip->row + nf_min(lane, strip->rows - 1),
                                 strip->first + nf_max(0, nf_min(t - lane, strip->columns - 1)));
    }
    at[NF_SIZE] = costs;
    at[NF_FACTOR] = NF_CONSTANT(1);
}

/* Lanes outside the window become infinite, and those outside the columns wait. */
NF_ALWAYS_INLINE nf_vec mask_edges(const nf_dtw_region *region, const nf_parallelogram *shape,
                                   wave *strip, int64_t t, nf_vec sums) {
    const nf_vec infinity = NF_CONSTANT(INFINITY), lanes = strip->lanes;
    const int64_t shift = strip->row - strip->first;
    const int64_t low = region->band.low + shift, high = region->band.high + shift;
    if (t > high || t - 2 * (strip->rows - 1) < low)
        sums = nf_vec_within(lanes, NF_CONSTANT(t - high) / 2, NF_CONSTANT(t - low) / 2, sums,
                             infinity);
    if (region->measure->itakura > 0) {
        const nf_row_range rows = rows_within(region, shape, strip->first + t);
        strip->first_lanes =
            nf_vec_shift_in(strip->first_lanes, (nf_real)(rows.first - strip->row));
        strip->last_lanes = nf_vec_shift_in(strip->last_lanes, (nf_real)(rows.last - strip->row));
        sums = nf_vec_within(lanes, strip->first_lanes, strip->last_lanes, sums, infinity);
    }
    if (t >= strip->rows - 1 && t < strip->columns) return sums;
    return nf_vec_within(lanes, NF_CONSTANT(t - strip->columns + 1), NF_CONSTANT(t), sums,
                         strip->latest);
}

/* Up to a vector of rows from `row` on, over the columns where they meet the band. */
NF_ALWAYS_INLINE nf_status sweep_lanes(const rule *by, bool is_plain, const nf_strip *job,
                                       int64_t row, int rows, nf_real corner, nf_pace *pace) {
    enum { STEPS_PER_LEG = 256 };
    const nf_dtw_region region = *job->region;
    const nf_parallelogram shape = shape_of(&region);
    const int64_t channels = is_plain ? 1 : by->channels, first = nf_max(0, row + region.band.low);
    const int64_t columns = nf_min(region.columns, row + rows + region.band.high) - first;
    const nf_vec infinity = NF_CONSTANT(INFINITY);
    nf_vec in_registers[4] = {{0}}, *frames = is_plain ? in_registers : job->scratch;
    wave strip = {frames,
                  frames + channels,
                  frames + 2 * channels,
                  frames + 3 * channels,
                  .latest = infinity,
                  .diagonal = infinity,
                  .far = infinity,
                  .row = row,
                  .rows = rows,
                  .first = first,
                  .columns = columns};
    nf_real *left = (nf_real *)region.left + row;
    nf_vec lanes = {0}, border = infinity;
    for (int lane = 0; lane < NF_LANES; lane++) lanes[lane] = (nf_real)lane;
    for (int lane = 0; lane < rows; lane++) {
        if (first == 0) border[lane] = left[lane];
        left[lane] = NF_REAL_INFINITY;
    }
    if (columns <= 0) return NF_OK;
    strip.lanes = lanes;
    strip.latest = border;
    load_rows(by, channels, &region, &strip);
    nf_real *top = (nf_real *)region.top + first;
    NF_TRY(nf_await_above(job, first, pace));
    const nf_vec before = nf_vec_shift_in(infinity, first == 0 ? corner : top[-1]);
    if (by->traits & NF_SKIPS && first == 0)
        strip.far = before;
    else
        strip.diagonal = before;

    const int64_t steps = columns + rows - 1, width = region.band.high - region.band.low + 1;
    const double progress_per_step =
        job->progress_per_cell * (double)(rows * nf_min(columns, width)) / (double)steps;
    for (int64_t from = 0, to; from < steps; from = to) {
        to = nf_min(steps, from + STEPS_PER_LEG);
        NF_TRY(nf_await_above(job, first + to, pace));
        for (int64_t t = from; t < to; t++) {
            nf_vec at[NF_CELL_INPUTS], moves[NF_MOVES];
            take_column(by, channels, &region, &strip, t, at);
            at[NF_DIAGONAL] = strip.diagonal;
            at[NF_UP] = nf_vec_shift_in(strip.latest, t < columns ? top[t] : NF_REAL_INFINITY);
            at[NF_LEFT] = by->traits & NF_SKIPS ? strip.far : strip.latest;
            const nf_vec sums =
                mask_edges(&region, &shape, &strip, t, by->cell(at, by->parameters, moves));
            strip.latest = sums;
            strip.far = strip.diagonal;
            strip.diagonal = at[NF_UP];
            if (t >= rows - 1) top[t - rows + 1] = sums[rows - 1];
        }
        if (job->done)
            atomic_store_explicit(job->done, first + to - rows + 1, memory_order_release);
        NF_TRY(nf_pace_add(pace, (to - from) * channels, (double)(to - from) * progress_per_step));
    }
    border = strip.latest;
    for (int lane = 0; first + columns == region.columns && lane < rows; lane++)
        left[lane] = border[lane];
    return NF_OK;
}

NF_ALWAYS_INLINE nf_status sweep(const rule *by, const nf_strip *strip, nf_pace *pace) {
    nf_real corner = (nf_real)strip->corner;
    for (int64_t row = strip->first_row, end = row + strip->rows; row < end; row += NF_LANES) {
        const int rows = (int)nf_min(NF_LANES, end - row);
        const nf_real next_corner = ((const nf_real *)strip->region->left)[row + rows - 1];
        NF_TRY(by->channels == 1 ? sweep_lanes(by, true, strip, row, rows, corner, pace)
                                 : sweep_lanes(by, false, strip, row, rows, corner, pace));
        corner = next_corner;
    }
    if (strip->done) atomic_store_explicit(strip->done, INT64_MAX, memory_order_release);
    return NF_OK;
}

static int64_t scratch_bytes(int64_t channels) {
    return 4 * channels * (int64_t)sizeof(nf_vec);
}

/* ---- Single cells, each in all lanes ---- */

NF_ALWAYS_INLINE void take_cost(const rule *by, const nf_dtw_region *region, int64_t i, int64_t j,
                                nf_vec *at) {
    nf_vec sum = {0}, gap = {0};
    for (int64_t c = 0; c < by->channels; c++) {
        gap = nf_vec_splat(x_at(region, i, c) - y_at(region, j, c));
        sum = add_cost(by->absolute, sum, gap);
    }
    if (has_given_costs(by, region))
        take_sum(by, nf_vec_splat(given_cost(region, i, j)), at);
    else if (by->channels > 1)
        take_sum(by, sum, at);
    else
        take_gap(by, gap, at);
}

NF_ALWAYS_INLINE nf_vec term_at(const rule *by, const nf_dtw_region *region, bool of_x,
                                int64_t at) {
    nf_vec sum = {0}, term = {0};
    for (int64_t c = 0; by->traits & NF_HAS_TERMS && c < by->channels; c++) {
        term = by->term(nf_vec_splat(of_x ? x_at(region, at, c) : y_at(region, at, c)),
                        nf_vec_splat(of_x ? x_at(region, at - 1, c) : y_at(region, at - 1, c)),
                        by->parameters);
        sum = add_cost(false, sum, term);
    }
    return by->channels > 1 ? nf_vec_sqrt(sum) : term;
}

/* From sums that are laid out as by `fill`. */
NF_ALWAYS_INLINE nf_real cell_at(const rule *by, const nf_dtw_region *region, const nf_real *sums,
                                 int64_t i, int64_t j, nf_vec moves[NF_MOVES]) {
    const int64_t pitch = nf_region_pitch(region);
    const nf_real *above = sums + i * pitch + 1;
    nf_vec at[NF_CELL_INPUTS];
    if (by->traits & NF_HAS_TERMS) take_cost(by, region, i - 1, j - 1, at);
    at[NF_SIZE_BEFORE] = by->traits & NF_HAS_TERMS ? at[NF_SIZE] : NF_CONSTANT(0);
    take_cost(by, region, i, j, at);
    at[NF_X_TERM] = term_at(by, region, true, i);
    at[NF_Y_TERM] = term_at(by, region, false, j);
    at[NF_WEIGHT] =
        by->weight(nf_vec_abs(NF_CONSTANT(region->first_column + j - region->first_row - i)),
                   NF_CONSTANT(nf_max(region->n, region->m)), by->parameters);
    at[NF_DIAGONAL] = nf_vec_splat(above[j - 1]);
    at[NF_UP] = nf_vec_splat(above[j]);
    at[NF_LEFT] = nf_vec_splat(above[pitch + j - 1]);
    if (by->traits & NF_SKIPS) {
        const bool reaches = j >= 2 && j - 1 - i >= region->band.low;
        at[NF_LEFT] = j == 0 ? at[NF_DIAGONAL] : NF_CONSTANT(reaches ? above[j - 2] : INFINITY);
        if (j == 0) at[NF_DIAGONAL] = NF_CONSTANT(INFINITY);
    }
    return by->cell(at, by->parameters, moves)[0];
}

typedef nf_real cell_finder(const nf_dtw_region *region, const void *sums, int64_t i, int64_t j,
                            nf_vec moves[NF_MOVES]);

static void fill(cell_finder *find, const nf_dtw_region *region, void *sums) {
    const nf_parallelogram shape = shape_of(region);
    nf_real *row = (nf_real *)sums + 1;
    row[-1] = (nf_real)region->corner;
    memcpy(row, region->top, (size_t)region->columns * sizeof *row);
    for (int64_t i = 0; i < region->rows; i++) {
        const int64_t first = nf_max(0, i + region->band.low);
        const int64_t last = nf_max(-1, nf_min(region->columns - 1, i + region->band.high));
        row += nf_region_pitch(region);
        row[first - 1] = first ? NF_REAL_INFINITY : ((const nf_real *)region->left)[i];
        for (int64_t j = first; j <= last; j++) {
            const nf_row_range rows = region->measure->itakura > 0 ? rows_within(region, &shape, j)
                                                                   : (nf_row_range){i, i};
            nf_vec moves[NF_MOVES];
            row[j] = i < rows.first || i > rows.last ? NF_REAL_INFINITY
                                                     : find(region, sums, i, j, moves);
        }
        if (last < region->columns - 1) row[last + 1] = NF_REAL_INFINITY;
    }
}

static void find_moves(cell_finder *find, const nf_dtw_region *region, const void *sums, int64_t i,
                       int64_t j, double *to) {
    nf_vec moves[NF_MOVES];
    (void)find(region, sums, i, j, moves);
    for (int move = 0; move < NF_MOVES; move++) to[move] = moves[move][0];
}

NF_ALWAYS_INLINE double sum_terms(const rule *by, const nf_dtw_region *region, bool of_x) {
    nf_vec sum = {0};
    for (int64_t at = 0; at < (of_x ? region->n : region->m); at++)
        sum += nf_vec_abs(term_at(by, region, of_x, at));
    return sum[0];
}

NF_ALWAYS_INLINE void find_borders(const rule *by, const nf_dtw_region *region, double *corner,
                                   double *top, double *left) {
    if (by->traits & NF_COUNTS_DOWN) *corner = *top = *left = (double)nf_min(region->n, region->m);
    if (by->traits & NF_TERM_BORDERS) {
        *top = sum_terms(by, region, false);
        *left = sum_terms(by, region, true);
    }
    if (by->traits & NF_FIRST_CELL_ONCE) {
        nf_vec first[NF_CELL_INPUTS];
        take_cost(by, region, 0, 0, first);
        *corner = corner_before(first)[0];
    }
}

#define DEFINE_KERNELS(metric, cell, term, weight, work, traits)                                   \
    static nf_status cell##_sweep(const nf_strip *strip, nf_pace *pace) {                          \
        const rule by = RULE_OF(cell, term, weight, work, traits, strip->region->measure);         \
        return sweep(&by, strip, pace);                                                            \
    }                                                                                              \
    static nf_real cell##_at(const nf_dtw_region *region, const void *sums, int64_t i, int64_t j,  \
                             nf_vec moves[NF_MOVES]) {                                             \
        const rule by = RULE_OF(cell, term, weight, work, traits, region->measure);                \
        return cell_at(&by, region, sums, i, j, moves);                                            \
    }                                                                                              \
    static void cell##_fill(const nf_dtw_region *region, void *sums) {                             \
        fill(cell##_at, region, sums);                                                             \
    }                                                                                              \
    static void cell##_moves(const nf_dtw_region *region, const void *sums, int64_t i, int64_t j,  \
                             double *to) {                                                         \
        find_moves(cell##_at, region, sums, i, j, to);                                             \
    }                                                                                              \
    static void cell##_borders(const nf_dtw_region *region, double *corner, double *top,           \
                               double *left) {                                                     \
        const rule by = RULE_OF(cell, term, weight, work, traits, region->measure);                \
        find_borders(&by, region, corner, top, left);                                              \
    }
#define NAME_KERNELS(metric, cell, ...)                                                            \
    [metric] = {NF_LANES,      1, 1, scratch_bytes, cell##_sweep, cell##_fill, cell##_moves,       \
                cell##_borders},

NF_EACH_RULE(DEFINE_KERNELS)
static const nf_wave_kernels by_metric[] = {NF_EACH_RULE(NAME_KERNELS)};
const nf_rule_waves NF_VARIANT(nf_rule_waves_for) = {by_metric};
