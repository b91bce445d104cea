/* SIMD template: SCAMP's update and the test of bounds.h, with a diagonal in each lane.
 *
 * A tile's terms are first laid out as one array each. With one channel, a band of diagonals then
 * stays in registers, as in a matrix product: vector (lag, set) runs `lag` vectors' worth of rows
 * behind, so that all of a set share the loads of their columns, and all of a lag those of their
 * row. With several channels the products stay in memory, and the sums of their roots in registers.
 */
#include "jobs/matrix_profile/cpu/kernels.h"
#include "simd/simd.h"

#if NF_REAL_BITS == 32
const nf_mp_kernels NF_VARIANT(nf_mp_kernels_for) = {0};
#else
#include "core/progress.h"
#include "core/trace.h"
#include "jobs/matrix_profile/cpu/norms.h"
#include "jobs/matrix_profile/cpu/ties.h"
#include "simd/across.h"
#include "simd/approx.h"

enum {
    LAGS = NF_VECTOR_REGISTERS == 32 ? 4 : 6,
    SETS = NF_VECTOR_REGISTERS == 32 ? 3 : 1,
    WIDTH = LAGS * SETS * NF_LANES,
    LEAD = (LAGS - 1) * NF_LANES,
    POLLED_ROWS = 256,
    TIE_SPACING = 4 /* rows for which a near tie is remembered */
};

/* A window's terms are `stride` apart. After the channels' terms comes one array of bars. By
 * factors, a column has 1 / f as its factor. */
enum { DF, DG, FACTOR, LEVEL, HALF_WEIGHT, TERMS };
typedef struct staged {
    double *terms, *bars; /* by window; only those of the tile exist */
    int64_t stride;
} staged;

typedef struct tile_state {
    nf_mp_worker *worker;
    nf_mp_tile tile;
    staged rows, columns;
    double *products; /* (channels, WIDTH) */
    double *tied;     /* for each diagonal, the last row that tied or was measured */
    bool by_factors;
} tile_state;

static int64_t stride_for(int64_t windows) {
    return nf_round_up(windows + 2 * LEAD + WIDTH, 512) + 72; /* out of step in the cache's sets */
}

static int64_t scratch_size(const nf_mp_join *join, nf_mp_tile largest) {
    return (join->channels + 1) * WIDTH +
           (join->channels * TERMS + 1) *
               (stride_for(largest.rows) + stride_for(largest.rows + largest.diagonals));
}

/* Lays out the windows from `first` up to `end`. Those outside the tile or the series never pass.
 */
static staged stage(const tile_state *own, bool are_rows, int64_t first, int64_t end,
                    double *scratch) {
    const nf_mp_join *join = own->worker->join;
    const nf_mp_series *series = are_rows ? &join->rows : &join->columns;
    const bool seeks = are_rows ? own->worker->pass.to_rows : own->worker->pass.to_columns;
    const nf_mp_rows wanted =
        are_rows ? (nf_mp_rows){own->tile.row, own->tile.rows} : (nf_mp_rows){0, series->windows};
    const int64_t stride = stride_for(end - first - 2 * LEAD - WIDTH);
    const staged out = {scratch - first, scratch + join->channels * TERMS * stride - first, stride};
    const bool is_z = join->normalize == NF_NORMALIZE_Z;
    const nf_mp_terms outside = {
        .size = is_z ? NF_MP_MOST_SIZE : 0, .half_weight = 0x1p1000, .weight = 0x1p1000};
    for (int64_t channel = 0; channel < join->channels; channel++) {
        double *to = out.terms + channel * TERMS * stride;
        for (int64_t window = first; window < end; window++) {
            const bool is_wanted = (uint64_t)(window - wanted.first) < (uint64_t)wanted.count;
            const nf_mp_terms *terms =
                is_wanted ? nf_mp_terms_of(series, channel, window) : &outside;
            to[DF * stride + window] = terms->df;
            to[DG * stride + window] = terms->dg;
            to[FACTOR * stride + window] =
                own->by_factors && !are_rows ? terms->size : terms->factor;
            if (channel == 0)
                out.bars[window] =
                    is_wanted ? nf_mp_bar(join, series, (int32_t)window, seeks,
                                          are_rows ? window + own->tile.offset : own->tile.row)
                              : -DBL_MAX;
            if (own->by_factors) continue;
            to[LEVEL * stride + window] = is_z ? 0 : terms->level;
            to[HALF_WEIGHT * stride + window] = nf_mp_half_weight(join, terms);
        }
    }
    return out;
}

/* Starts WIDTH diagonals one step before the tile's first row, where the staged terms go on. */
static void start_band(const tile_state *own, int64_t channel, int64_t offset, double *products) {
    const nf_mp_join *join = own->worker->join;
    const int64_t row = own->tile.row, column = row + offset;
    const double *query = nf_mp_filtered(&join->rows, channel, row);
    const double mean = nf_mp_terms_of(&join->rows, channel, row)->mean;
    memset(products, 0, WIDTH * sizeof *products);
    for (int64_t done = nf_max(0, -column); done < WIDTH && column + done < join->columns.windows;
         done += AT_ONCE) {
        const double *samples = nf_mp_filtered(&join->columns, channel, column + done);
        nf_vec sums[VECTORS] = {{0}};
        for (int64_t at = 0; at < join->length; at++) {
            const nf_vec centred = nf_vec_splat(query[at] - query[0] - mean);
            NF_UNROLL for (int v = 0; v < VECTORS; v++) sums[v] =
                nf_vec_fma(centred, from_origin(samples, at, v), sums[v]);
        }
        double found[AT_ONCE];
        NF_UNROLL for (int v = 0; v < VECTORS; v++) nf_vec_store(found + v * NF_LANES, sums[v]);
        memcpy(products + done, found, (size_t)nf_min(AT_ONCE, WIDTH - done) * sizeof *found);
    }
}

/* nf_mp_direct_product for each channel. */
static void start_pair(const nf_mp_join *join, int32_t row, int64_t column, double *products,
                       int64_t stride) {
    const int64_t whole = join->length / AT_ONCE * AT_ONCE;
    for (int64_t channel = 0; channel < join->channels; channel++) {
        const double *query = nf_mp_filtered(&join->rows, channel, row);
        const double *samples = nf_mp_filtered(&join->columns, channel, column);
        const double mean = nf_mp_terms_of(&join->rows, channel, row)->mean;
        nf_vec sums[VECTORS] = {{0}};
        for (int64_t at = 0; at < whole; at += AT_ONCE) {
            NF_UNROLL for (int v = 0; v < VECTORS; v++) {
                const int64_t place = at + (int64_t)v * NF_LANES;
                sums[v] = nf_vec_fma(nf_vec_load(query + place) - query[0] - mean,
                                     nf_vec_load(samples + place) - samples[0], sums[v]);
            }
        }
        double sum = nf_mp_product(query, mean, samples, join->length, (int)whole, 1);
        for (int v = 1; v < VECTORS; v++) sums[0] += sums[v];
        for (int lane = 0; lane < NF_LANES; lane++) sum += sums[0][lane];
        products[channel * stride] = sum;
    }
}

/* Returns whether it met a near tie. */
NF_ALWAYS_INLINE bool consider(nf_mp_worker *worker, const nf_mp_join *join, int32_t row,
                               int32_t column, const double *products, int64_t stride) {
    const nf_mp_near_ties ties = nf_mp_consider(join, worker->pass, row, column, products, stride);
    nf_mp_measure_soon(worker, row, ties.of_row);
    nf_mp_measure_soon(worker, column, ties.of_column);
    return ties.of_row >= 0 || ties.of_column >= 0;
}

/* Soon after a near tie on its diagonal, a pair that the filter cannot decide is measured at once,
 * and with it those that follow. */
NF_ALWAYS_INLINE void take_pair(const tile_state *own, int32_t row, int32_t column, int64_t place) {
    nf_mp_worker *worker = own->worker;
    const nf_mp_join *join = worker->join;
    double *products = own->products + place;
    if (nf_mp_restarts(join, row, column)) start_pair(join, row, column, products, WIDTH);
    if (own->tied[place] + TIE_SPACING >= row && is_undecided(worker, row, column, *products)) {
        const int64_t left =
            nf_min(own->tile.row + own->tile.rows - row, join->columns.windows - column);
        const int taken = measure_along(worker, row, column, left);
        own->tied[place] = row + taken - 1;
        worker->met_ties = true;
        if (taken > 0) return;
    }
    if (consider(worker, join, row, column, products, WIDTH) && join->channels == 1)
        own->tied[place] = row;
}

/* Takes the pairs of one vector that passed the test. `place` is that of its products. */
static void inspect(const tile_state *own, int64_t wide_row, int64_t column, unsigned lanes,
                    int64_t place) {
    const nf_mp_worker *worker = own->worker;
    const nf_mp_join *join = worker->join;
    const nf_mp_tile tile = own->tile;
    const int64_t end = nf_min(join->columns.windows, wide_row + tile.offset + tile.diagonals);
    if (wide_row < tile.row || wide_row >= tile.row + tile.rows || column <= -NF_LANES ||
        column >= end)
        return;
    const int32_t row = (int32_t)wide_row;
    lanes &= ~0U << nf_max(0, -column) & ((1U << nf_min(NF_LANES, end - column)) - 1);
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const int32_t other = (int32_t)(column + lane);
        take_pair(own, row, other, place + lane);
        own->columns.bars[other] =
            nf_mp_bar(join, &join->columns, other, worker->pass.to_columns, tile.row);
    }
    own->rows.bars[row] = nf_mp_bar(join, &join->rows, row, worker->pass.to_rows, column - WIDTH);
}

/* The staged terms of one window in all lanes, or of consecutive windows. */
typedef struct term_vectors {
    nf_vec df, dg, factor, level, half_weight, bar;
} term_vectors;

NF_ALWAYS_INLINE term_vectors row_terms(staged from, int64_t channel, int64_t row) {
    const double *at = from.terms + channel * TERMS * from.stride + row;
    return (term_vectors){
        nf_vec_splat(at[DF * from.stride]),          nf_vec_splat(at[DG * from.stride]),
        nf_vec_splat(at[FACTOR * from.stride]),      nf_vec_splat(at[LEVEL * from.stride]),
        nf_vec_splat(at[HALF_WEIGHT * from.stride]), nf_vec_splat(from.bars[row])};
}

NF_ALWAYS_INLINE term_vectors column_terms(staged from, int64_t channel, int64_t column) {
    const double *at = from.terms + channel * TERMS * from.stride + column;
    return (term_vectors){
        nf_vec_load(at + DF * from.stride),          nf_vec_load(at + DG * from.stride),
        nf_vec_load(at + FACTOR * from.stride),      nf_vec_load(at + LEVEL * from.stride),
        nf_vec_load(at + HALF_WEIGHT * from.stride), nf_vec_load(from.bars + column)};
}

/* Without FMA in hardware, the bound allows for the second rounding. */
NF_ALWAYS_INLINE nf_vec step(nf_vec product, const term_vectors *row, const term_vectors *column) {
    return nf_vec_multiply_add(row->df, column->dg,
                               nf_vec_multiply_add(column->df, row->dg, product));
}

/* A lower bound of d^2 / 2, where f is 1. */
NF_ALWAYS_INLINE nf_vec half_square(nf_vec product, const term_vectors *row,
                                    const term_vectors *column) {
    const nf_vec gap = row->level - column->level;
    return nf_vec_multiply_add(gap, gap, row->half_weight + column->half_weight - product);
}

NF_ALWAYS_INLINE nf_vec half_square_under_z(nf_vec product, const term_vectors *row,
                                            const term_vectors *column) {
    return nf_vec_multiply_add(-product * row->factor, column->factor,
                               row->half_weight + column->half_weight);
}

/* Negative where a pair fails the test. */
NF_ALWAYS_INLINE nf_vec test(bool by_factors, nf_vec product, const term_vectors *row,
                             const term_vectors *column) {
    if (!by_factors) return nf_vec_max(row->bar, column->bar) - half_square(product, row, column);
    return nf_vec_multiply_add(nf_vec_max(row->bar, column->bar), column->factor,
                               product * row->factor);
}

NF_ALWAYS_INLINE unsigned passing(nf_vec tested) {
    return ~nf_lanes_below(tested, nf_vec_splat(0)) & ((1U << NF_LANES) - 1);
}

/* Steps from row `first` until a pair may pass or `end`, and returns that row. If `shares`, all
 * lags take one test by factors, with the greatest of their rows' bars: `bars`, from `first` on. */
NF_ALWAYS_INLINE int64_t run_rows(const tile_state *own, bool by_factors, bool shares,
                                  int64_t offset, int64_t first, int64_t end, const double *bars) {
    const staged rows = own->rows, columns = own->columns;
    nf_vec products[SETS][LAGS];
    NF_UNROLL for (int set = 0; set < SETS; set++) NF_UNROLL for (int lag = 0; lag < LAGS; lag++)
        products[set][lag] = nf_vec_load(own->products + (set * LAGS + lag) * NF_LANES);
    int64_t row = first;
    for (; row < end; row++) {
        term_vectors sets[SETS];
        NF_UNROLL for (int set = 0; set < SETS; set++) sets[set] =
            column_terms(columns, 0, row + offset + set * LAGS * NF_LANES);
        nf_vec best[SETS] = {{0}};
        NF_UNROLL for (int lag = 0; lag < LAGS; lag++) {
            const term_vectors terms = row_terms(rows, 0, row - lag * NF_LANES);
            NF_UNROLL for (int set = 0; set < SETS; set++) {
                products[set][lag] = step(products[set][lag], &terms, &sets[set]);
                const nf_vec tested =
                    shares ? products[set][lag] * terms.factor
                           : test(by_factors, products[set][lag], &terms, &sets[set]);
                best[set] = lag > 0 ? nf_vec_max(best[set], tested) : tested;
            }
        }
        const term_vectors shared = {.factor = nf_vec_splat(1),
                                     .bar = nf_vec_splat(bars[row - first])};
        NF_UNROLL for (int set = 0; set < SETS; set++) {
            if (shares) best[set] = test(true, best[set], &shared, &sets[set]);
            if (set > 0) best[0] = nf_vec_max(best[0], best[set]);
        }
        if (passing(best[0])) break;
    }
    NF_UNROLL for (int set = 0; set < SETS; set++) NF_UNROLL for (int lag = 0; lag < LAGS; lag++)
        nf_vec_store(own->products + (set * LAGS + lag) * NF_LANES, products[set][lag]);
    return row;
}

NF_ALWAYS_INLINE void sweep_rows(const tile_state *own, bool by_factors, bool shares,
                                 int64_t offset, int64_t first, int64_t end) {
    double bars[POLLED_ROWS] = {0};
    for (int64_t row = first; shares && row < end; row += NF_LANES) {
        nf_vec greatest = nf_vec_splat(-DBL_MAX);
        NF_UNROLL for (int lag = 0; lag < LAGS; lag++) {
            greatest = nf_vec_max(greatest, nf_vec_load(own->rows.bars + row - lag * NF_LANES));
        }
        nf_vec_store(bars + (row - first), greatest);
    }
    for (int64_t row = first;
         (row = run_rows(own, by_factors, shares, offset, row, end, bars + (row - first))) < end;
         row++) {
        for (int set = 0; set < SETS; set++) {
            const int64_t column = row + offset + set * LAGS * NF_LANES;
            const term_vectors others = column_terms(own->columns, 0, column);
            for (int lag = 0; lag < LAGS; lag++) {
                const int64_t place = (set * LAGS + lag) * NF_LANES, at = row - lag * NF_LANES;
                const term_vectors terms = row_terms(own->rows, 0, at);
                const unsigned lanes =
                    passing(test(by_factors, nf_vec_load(own->products + place), &terms, &others)) &
                    nf_lanes_below(nf_vec_load(own->tied + place), nf_vec_splat((double)at));
                if (lanes) inspect(own, at, column, lanes, place);
            }
        }
    }
}

/* The lags are those of one channel. Roots are rough, and taken of DBL_MIN or more. */
NF_ALWAYS_INLINE void sweep_channels(const tile_state *own, bool is_z, int64_t offset,
                                     int64_t first, int64_t end) {
    const int64_t channels = own->worker->join->channels;
    double *products = own->products;
    const staged rows = own->rows, columns = own->columns;
    for (int64_t row = first; row < end; row++) {
        nf_vec sums[SETS][LAGS];
        NF_UNROLL for (int set = 0; set < SETS; set++)
            NF_UNROLL for (int lag = 0; lag < LAGS; lag++) sums[set][lag] =
                nf_vec_splat(-0x1p-510 * (double)channels);
        for (int64_t channel = 0; channel < channels; channel++) {
            term_vectors sets[SETS];
            NF_UNROLL for (int set = 0; set < SETS; set++) sets[set] =
                column_terms(columns, channel, row + offset + set * LAGS * NF_LANES);
            NF_UNROLL for (int lag = 0; lag < LAGS; lag++) {
                const term_vectors terms = row_terms(rows, channel, row - lag * NF_LANES);
                NF_UNROLL for (int set = 0; set < SETS; set++) {
                    double *kept = products + channel * WIDTH + (set * LAGS + lag) * NF_LANES;
                    const nf_vec product = step(nf_vec_load(kept), &terms, &sets[set]);
                    nf_vec_store(kept, product);
                    const nf_vec half = is_z ? half_square_under_z(product, &terms, &sets[set])
                                             : half_square(product, &terms, &sets[set]);
                    sums[set][lag] += nf_vec_rough_root(nf_vec_max(half, nf_vec_splat(DBL_MIN)));
                }
            }
        }
        unsigned lanes[SETS * LAGS], any = 0;
        NF_UNROLL for (int set = 0; set < SETS; set++)
            NF_UNROLL for (int lag = 0; lag < LAGS; lag++) {
            const nf_vec bar =
                nf_vec_max(nf_vec_splat(rows.bars[row - lag * NF_LANES]),
                           nf_vec_load(columns.bars + row + offset + set * LAGS * NF_LANES));
            any |= lanes[set * LAGS + lag] = passing(bar - sums[set][lag] * (1 - 0x1p-12));
        }
        for (int at = 0; any && at < SETS * LAGS; at++)
            if (lanes[at])
                inspect(own, row - at % LAGS * NF_LANES, row + offset + at / LAGS * LAGS * NF_LANES,
                        lanes[at], at * NF_LANES);
    }
}

static nf_status sweep(nf_mp_worker *worker, nf_mp_tile tile) {
    const nf_mp_join *join = worker->join;
    tile_state own = {worker, tile, .products = worker->scratch,
                      .tied = worker->scratch + join->channels * WIDTH,
                      .by_factors = nf_mp_tests_by_factors(join)};
    const int64_t end = tile.row + tile.rows, arrays = join->channels * TERMS + 1;
    const int64_t column = (int64_t)tile.row + tile.offset;
    double *scratch = own.tied + WIDTH;
    own.rows = stage(&own, true, tile.row - LEAD, end + LEAD + WIDTH, scratch);
    own.columns = stage(&own, false, column, column + tile.rows + tile.diagonals + 2 * LEAD + WIDTH,
                        scratch + arrays * own.rows.stride);
    /* With no step into the first row, the direct products wait for it. */
    for (int64_t channel = 0; channel < join->channels; channel++)
        for (int term = DF; term <= DG; term++)
            own.rows.terms[(channel * TERMS + term) * own.rows.stride + tile.row] = 0;

    for (int64_t done = 0; done < tile.diagonals; done += WIDTH) {
        const int64_t offset = tile.offset + done;
        const nf_mp_rows rows = nf_mp_rows_within(
            (nf_mp_tile){tile.row, tile.rows, (int32_t)offset, WIDTH}, join->columns.windows);
        const int64_t last = rows.first + rows.count + LEAD;
        for (int at = 0; at < WIDTH; at++) own.tied[at] = -INFINITY;
        for (int64_t channel = 0; channel < join->channels; channel++)
            start_band(&own, channel, offset, own.products + channel * WIDTH);
        for (int64_t first = rows.first; rows.count > 0 && first < last; first += POLLED_ROWS) {
            const int64_t stop = nf_min(last, first + POLLED_ROWS);
            /* The limits of short windows differ too much from row to row to share a test. */
            if (own.by_factors && join->length >= 160)
                sweep_rows(&own, true, true, offset, first, stop);
            else if (own.by_factors)
                sweep_rows(&own, true, false, offset, first, stop);
            else if (join->channels == 1)
                sweep_rows(&own, false, false, offset, first, stop);
            else if (join->normalize == NF_NORMALIZE_Z)
                sweep_channels(&own, true, offset, first, stop);
            else
                sweep_channels(&own, false, offset, first, stop);
            NF_TRY(nf_progress_add(worker->context, worker->index, 0));
        }
    }
    nf_mp_measure_waiting(worker);
    nf_trace("runs of ties", worker->met_ties);
    return NF_OK;
}

NF_ALWAYS_INLINE void walk_with(nf_mp_worker *worker, const nf_mp_join *join, nf_mp_tile tile,
                                double *products) {
    for (int32_t row = tile.row; row < tile.row + tile.rows; row++) {
        const int32_t column = row + tile.offset;
        if (row == tile.row || nf_mp_restarts(join, row, column))
            start_pair(worker->join, row, column, products, 1);
        else
            nf_mp_step_channels(join, row, column, products, 1);
        consider(worker, join, row, column, products, 1);
    }
}

static void walk(nf_mp_worker *worker, nf_mp_tile tile) {
    /* With a copy, the compiler keeps the join and one channel's product in registers. */
    const nf_mp_join join = *worker->join;
    double product = 0;
    if (nf_mp_tests_by_factors(&join))
        walk_with(worker, &join, tile, &product);
    else
        walk_with(worker, &join, tile, worker->scratch);
    nf_mp_measure_waiting(worker);
}

const nf_mp_kernels NF_VARIANT(nf_mp_kernels_for) = {find_norms, scratch_size, walk, sweep};
#endif
