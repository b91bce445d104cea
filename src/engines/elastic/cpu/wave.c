/* Template: DTW of one pair, as an anti-diagonal wavefront. A strip's rows are dealt to the lanes
 * in runs of `height`, and row k is at column t - k in step t. So each lane is a front, which
 * follows the one before it, and only one sum a step changes lanes. */
#include "engines/elastic/cpu/cell.h"
#include "engines/elastic/cpu/kernels.h"

enum { LOW_ROWS = 2, HIGH_ROWS = NF_DTW_ROWS < 8 ? NF_DTW_ROWS : 8 };

/* The steps between two looks at the strip above. Their y vectors stay in the first-level cache. */
static int64_t steps_per_leg(int64_t channels) {
    return nf_max(HIGH_ROWS, 256 / channels);
}

static int64_t scratch_bytes(int64_t channels) {
    return (2 * (int64_t)HIGH_ROWS + steps_per_leg(channels)) * channels * (int64_t)sizeof(nf_vec);
}

/* A strip under way. Its columns are those that meet the band, counted from the first. */
typedef struct wave {
    nf_vec latest[HIGH_ROWS], diagonal[HIGH_ROWS];
    nf_vec row_numbers; /* of each lane's first row */
    const nf_pair_measure *measure;
    int height;
    int64_t rows, columns;
    nf_band band;
    const nf_real *y;
    nf_real *top;
    nf_vec *packed_x;
    nf_vec *packed_y; /* for the next step, after those of the `height` steps before it */
} wave;

/* Rows outside the band become infinite. Those outside the columns hold their sums, which are the
 * left border before they enter, and the last column afterwards. */
NF_ALWAYS_INLINE void mask_edges(const wave *strip, front *rows, int height, const nf_vec *before,
                                 int64_t t) {
    const nf_vec numbers = strip->row_numbers;
    if (t > strip->band.high || t - 2 * (strip->rows - 1) < strip->band.low) {
        /* Rounding moves only the bounds that are far beyond the rows. */
        const nf_vec first = nf_vec_splat((nf_real)(t - strip->band.high) / 2);
        const nf_vec last = nf_vec_splat((nf_real)(t - strip->band.low) / 2);
        EACH_ROW(row, height) {
            rows->latest[row] = nf_vec_within(numbers + (nf_real)row, first, last,
                                              rows->latest[row], nf_vec_splat(NF_REAL_INFINITY));
        }
    }
    if (t < strip->rows - 1 || t >= strip->columns) {
        const nf_vec first = nf_vec_splat((nf_real)(t - strip->columns + 1));
        const nf_vec last = nf_vec_splat((nf_real)t);
        EACH_ROW(row, height) {
            rows->latest[row] =
                nf_vec_within(numbers + (nf_real)row, first, last, rows->latest[row], before[row]);
        }
    }
}

/* Away from the edges, every row is in use, in the band and within the columns. */
NF_ALWAYS_INLINE void step(bool at_edge, const wave *strip, front *rows, int height, int64_t t,
                           nf_vec *y, const nf_real *samples, nf_real *top) {
    const int64_t channels = rows->channels, column = at_edge ? nf_min(t, strip->columns - 1) : t;
    for (int64_t at = 0; at < channels; at++)
        y[at] = nf_vec_shift_in(y[at - height * channels], samples[column * channels + at]);
    nf_vec before[HIGH_ROWS];
    EACH_ROW(row, height) before[row] = rows->latest[row];
    /* Past the last column, `top` is not this strip's to read. */
    const nf_real above = column == t ? top[t] : NF_REAL_INFINITY;
    advance(rows, height, 0, height, nf_vec_shift_in(rows->latest[height - 1], above),
            strip->packed_x, y);
    if (!at_edge) {
        top[t + 1 - (int64_t)NF_LANES * height] = rows->latest[height - 1][NF_LANES - 1];
        return;
    }
    mask_edges(strip, rows, height, before, t);
    const int64_t last_row = strip->rows - 1;
    if (t < last_row) return;
    nf_vec last = rows->latest[0];
    EACH_ROW(row, height) {
        if (row == last_row % height) last = rows->latest[row];
    }
    top[t - last_row] = last[last_row / height];
}

NF_ALWAYS_INLINE void run_steps(flavor kind, bool absolute, int height, bool at_edge, wave *strip,
                                int64_t from, int64_t to) {
    front rows = {
        .absolute = absolute,
        .penalized = kind != PLAIN,
        .channels = kind == GENERAL ? strip->measure->channels : 1,
        .penalty = nf_vec_splat((nf_real)strip->measure->penalty),
    };
    const nf_real *samples = strip->y;
    nf_vec *y = strip->packed_y;
    nf_real *top = strip->top;
    EACH_ROW(row, height) {
        rows.x[row] = strip->packed_x[row * rows.channels];
        rows.latest[row] = strip->latest[row];
        rows.diagonal[row] = strip->diagonal[row];
    }
    int64_t t = from;
    /* In two steps the registers swap roles and swap back, so none is copied. */
    for (; kind != GENERAL && !at_edge && t + 1 < to; t += 2, y += 2) {
        step(false, strip, &rows, height, t, y, samples, top);
        step(false, strip, &rows, height, t + 1, y + 1, samples, top);
    }
    for (; t < to; t++, y += rows.channels) step(at_edge, strip, &rows, height, t, y, samples, top);
    strip->packed_y = y;
    EACH_ROW(row, height) {
        strip->latest[row] = rows.latest[row];
        strip->diagonal[row] = rows.diagonal[row];
    }
}

#define DEFINE_STEPS(kind, absolute, height, at_edge)                                              \
    static void steps_##kind##_##absolute##_##height##_##at_edge(wave *strip, int64_t from,        \
                                                                 int64_t to) {                     \
        run_steps(kind, absolute, (height) ? HIGH_ROWS : LOW_ROWS, at_edge, strip, from, to);      \
    }
#define NAME_STEPS(kind, absolute, height, at_edge)                                                \
    [kind][absolute][height][at_edge] = steps_##kind##_##absolute##_##height##_##at_edge,
#define EACH_SHAPE(F, ...)                                                                         \
    F(__VA_ARGS__, 0, 0) F(__VA_ARGS__, 0, 1) F(__VA_ARGS__, 1, 0) F(__VA_ARGS__, 1, 1)
#define EACH_COST(F, kind) EACH_SHAPE(F, kind, 0) EACH_SHAPE(F, kind, 1)
#define EACH_STEPS(F) EACH_COST(F, PLAIN) EACH_COST(F, PENALIZED) EACH_COST(F, GENERAL)

EACH_STEPS(DEFINE_STEPS)

/* By flavor, absolute cost, high rows and edge. */
typedef void (*steps_function)(wave *strip, int64_t from, int64_t to);
static const steps_function steps[FLAVOR_COUNT][2][2][2] = {EACH_STEPS(NAME_STEPS)};

static void run_leg(wave *strip, int64_t from, int64_t to) {
    const nf_pair_measure *measure = strip->measure;
    const flavor kind = measure->channels > 1 ? GENERAL : measure->penalty > 0 ? PENALIZED : PLAIN;
    const steps_function *by_edge = steps[kind][measure->absolute][strip->height > LOW_ROWS];
    const int64_t clear_from = nf_max(strip->rows - 1, strip->band.low + 2 * (strip->rows - 1));
    const bool full = strip->rows == (int64_t)NF_LANES * strip->height;
    const int64_t clear_to = full ? nf_min(strip->columns, strip->band.high + 1) : 0;
    nf_vec *const start = strip->packed_y;
    for (int64_t t = from, end; t < to; t = end) {
        const bool clear = t >= clear_from && t < clear_to;
        end = nf_min(to, clear ? clear_to : t < clear_from ? clear_from : to);
        by_edge[!clear](strip, t, end);
    }
    const int64_t kept = strip->height * measure->channels;
    memmove(start - kept, strip->packed_y - kept, (size_t)kept * sizeof(nf_vec));
    strip->packed_y = start;
}

static void load_rows(wave *state, const nf_strip *strip, const nf_real *left) {
    const int64_t channels = state->measure->channels;
    const nf_real *x = (const nf_real *)strip->region->x + strip->first_row * channels;
    const int height = state->height;
    state->packed_x = strip->scratch;
    state->packed_y = state->packed_x + 2 * channels * height;
    memset(state->packed_x, 0, (size_t)(2 * channels * height) * sizeof(nf_vec));
    for (int row = 0; row < height; row++)
        state->latest[row] = state->diagonal[row] = nf_vec_splat(NF_REAL_INFINITY);
    for (int lane = 0; lane < NF_LANES; lane++) {
        state->row_numbers[lane] = (nf_real)(lane * height);
        for (int row = 0, i = lane * height; row < height && i < state->rows; row++, i++) {
            if (left) state->latest[row][lane] = left[i];
            for (int64_t at = 0; at < channels; at++)
                state->packed_x[row * channels + at][lane] = x[i * channels + at];
        }
    }
}

static nf_status sweep_lanes(const nf_strip *strip, int64_t first, int64_t last, nf_pace *pace) {
    const nf_dtw_region *region = strip->region;
    const int64_t channels = region->measure->channels, shift = strip->first_row - first;
    nf_real *left = (nf_real *)region->left + strip->first_row;
    wave state;
    state.measure = region->measure;
    state.height = strip->rows > (int64_t)NF_LANES * LOW_ROWS ? HIGH_ROWS : LOW_ROWS;
    state.rows = strip->rows;
    state.columns = last - first + 1;
    state.band = (nf_band){region->band.low + shift, region->band.high + shift};
    state.y = (const nf_real *)region->y + first * channels;
    state.top = (nf_real *)region->top + first;
    load_rows(&state, strip, first == 0 ? left : NULL);
    NF_TRY(nf_await_above(strip, first, pace));
    state.diagonal[0][0] = first == 0 ? (nf_real)strip->corner : state.top[-1];

    const int64_t total = state.columns + state.rows - 1;
    const int64_t width = nf_min(state.columns, state.band.high - state.band.low + 1);
    const double progress_per_step =
        strip->progress_per_cell * (double)(state.rows * width) / (double)total;
    for (int64_t from = 0, to; from < total; from = to) {
        to = nf_min(total, from + steps_per_leg(channels));
        NF_TRY(nf_await_above(strip, first + to, pace));
        run_leg(&state, from, to);
        if (strip->done)
            atomic_store_explicit(strip->done, first + to - state.rows + 1, memory_order_release);
        NF_TRY(nf_pace_add(pace, (to - from) * state.height * channels,
                           (double)(to - from) * progress_per_step));
    }
    for (int lane = 0, i = 0; i < state.rows; lane++)
        for (int row = 0; row < state.height && i < state.rows; row++)
            left[i++] = state.latest[row][lane];
    return NF_OK;
}

static nf_real lesser(nf_real a, nf_real b) {
    return a < b ? a : b;
}

/* The plain loop over columns `first` to `last` of row `i`, all in the band. `above` may be `sums`.
 * Only a minimum and the cost wait for the cell before, unless there is a penalty. */
NF_ALWAYS_INLINE void fill_row(bool is_plain, const nf_dtw_region *region, int64_t i, int64_t first,
                               int64_t last, nf_real diagonal, nf_real left, const nf_real *above,
                               nf_real *sums) {
    const int64_t channels = is_plain ? 1 : region->measure->channels;
    const nf_real *x = (const nf_real *)region->x + i * channels, *y = region->y;
    const nf_real penalty = (nf_real)region->measure->penalty;
    const bool absolute = region->measure->absolute;
    for (int64_t j = first; j <= last; j++) {
        const nf_real up = above[j];
        nf_real best = is_plain ? lesser(lesser(diagonal, up), left)
                                : lesser(diagonal, lesser(up, left) + penalty);
        for (int64_t at = 0; at < channels; at++) {
            const nf_real d = x[at] - y[j * channels + at];
            best = absolute ? best + NF_BY_PRECISION(fabsf, fabs)(d)
                            : NF_BY_PRECISION(fmaf, fma)(d, d, best);
        }
        diagonal = up;
        sums[j] = left = best;
    }
}

NF_ALWAYS_INLINE nf_status sweep_plainly(bool is_plain, const nf_strip *strip, nf_pace *pace) {
    const nf_dtw_region region = *strip->region;
    const int64_t channels = region.measure->channels, leg = channels > 1024 ? 1 : 1024;
    nf_real *top = region.top, *left = region.left, corner = (nf_real)strip->corner;
    for (int64_t i = strip->first_row, cells = 0; i < strip->first_row + strip->rows; i++) {
        const int64_t first = nf_max(0, i + region.band.low);
        const int64_t last = nf_min(region.columns - 1, i + region.band.high);
        nf_real diagonal = first > 0 && first <= last ? top[first - 1] : corner;
        corner = left[i];
        for (int64_t from = first; from <= last; from += leg) {
            const int64_t to = nf_min(last, from + leg - 1);
            const nf_real next_diagonal = top[to];
            const nf_real before = from > first ? top[from - 1] : first ? NF_REAL_INFINITY : corner;
            fill_row(is_plain, &region, i, from, to, diagonal, before, top, top);
            diagonal = next_diagonal;
            cells += to - from + 1;
            if (cells < leg) continue;
            NF_TRY(nf_pace_add(pace, cells * channels, (double)cells * strip->progress_per_cell));
            cells = 0;
        }
        left[i] = first <= last && last == region.columns - 1 ? top[last] : NF_REAL_INFINITY;
    }
    return NF_OK;
}

static bool is_plain(const nf_pair_measure *measure) {
    return measure->channels == 1 && measure->penalty == 0;
}

static nf_status sweep(const nf_strip *strip, nf_pace *pace) {
    const nf_dtw_region *region = strip->region;
    if (!strip->scratch)
        return is_plain(region->measure) ? sweep_plainly(true, strip, pace)
                                         : sweep_plainly(false, strip, pace);
    const int64_t end = strip->first_row + strip->rows;
    const int64_t first = nf_max(0, strip->first_row + region->band.low);
    const int64_t last = nf_min(region->columns - 1, end - 1 + region->band.high);
    if (first <= last) NF_TRY(sweep_lanes(strip, first, last, pace));
    if (first > last || last < region->columns - 1)
        for (int64_t i = strip->first_row; i < end; i++)
            ((nf_real *)region->left)[i] = NF_REAL_INFINITY;
    if (strip->done) atomic_store_explicit(strip->done, INT64_MAX, memory_order_release);
    return NF_OK;
}

static void fill(const nf_dtw_region *region, void *sums) {
    const int64_t pitch = nf_region_pitch(region), columns = region->columns;
    nf_real *row = (nf_real *)sums + 1;
    row[-1] = (nf_real)region->corner;
    memcpy(row, region->top, (size_t)columns * sizeof *row);
    for (int64_t i = 0; i < region->rows; i++) {
        const nf_real *above = row;
        const int64_t first = nf_max(0, i + region->band.low);
        const int64_t last = nf_max(-1, nf_min(columns - 1, i + region->band.high));
        row += pitch;
        row[first - 1] = first ? NF_REAL_INFINITY : ((const nf_real *)region->left)[i];
        if (is_plain(region->measure))
            fill_row(true, region, i, first, last, above[first - 1], row[first - 1], above, row);
        else
            fill_row(false, region, i, first, last, above[first - 1], row[first - 1], above, row);
        if (last < columns - 1) row[last + 1] = NF_REAL_INFINITY;
    }
}

const nf_wave_kernels NF_VARIANT(nf_wave_kernels_for) = {
    NF_LANES, LOW_ROWS, HIGH_ROWS, scratch_bytes, sweep, fill, NULL, NULL,
};
