/* Part of a SIMD template: measures consecutive pairs of a diagonal, one in each lane.
 *
 * On ramps and clean waves, windows differ only by rounding. The filter then tells no pair from the
 * next, and only the reference's sums can. Along a diagonal they need no transposing and serve both
 * windows. Partial sums only grow, so the pairs are given up once all have passed their limits. */
#ifndef NF_JOBS_MATRIX_PROFILE_CPU_TIES_H
#define NF_JOBS_MATRIX_PROFILE_CPU_TIES_H

#include "jobs/matrix_profile/cpu/norms.h"
#include "simd/across.h"

enum { TESTED_SAMPLES = 16 };

/* AT_ONCE consecutive windows. Those that do not count have the form of the last that does. */
typedef struct run_of_windows {
    const double *samples;
    nf_vec origin[VECTORS], mean[VECTORS], factor[VECTORS];
} run_of_windows;

NF_ALWAYS_INLINE run_of_windows run_from(const nf_mp_join *join, const nf_mp_series *series,
                                         int32_t first, int count) {
    run_of_windows run = {.samples = nf_mp_window(series, 0, first)};
    nf_mp_form padded[AT_ONCE];
    const nf_mp_form *forms = series->forms + first;
    if (first + AT_ONCE > series->windows) {
        for (int at = 0; at < AT_ONCE; at++) padded[at] = forms[nf_min(at, count - 1)];
        forms = padded;
    }
    NF_UNROLL for (int v = 0; v < VECTORS; v++) {
        if (join->normalize != NF_NORMALIZE_NONE)
            run.origin[v] = nf_vec_load(run.samples + v * NF_LANES);
        NF_UNROLL for (int lane = 0; lane < NF_LANES; lane++) {
            run.mean[v][lane] = forms[v * NF_LANES + lane].mean;
            run.factor[v][lane] = forms[v * NF_LANES + lane].factor;
        }
    }
    return run;
}

/* nf_normalized. */
NF_ALWAYS_INLINE nf_vec normalized(const run_of_windows *run, int64_t at, int v) {
    return (nf_vec_load(run->samples + at + v * NF_LANES) - run->origin[v] - run->mean[v]) *
           run->factor[v];
}

NF_ALWAYS_INLINE double greater_limit(const nf_mp_worker *worker, int32_t row, int32_t column) {
    const double of_row = worker->pass.to_rows ? nf_mp_limit(worker->join, row) : 0;
    const double of_column = worker->pass.to_columns ? nf_mp_limit(worker->join, column) : 0;
    return of_row > of_column ? of_row : of_column;
}

static void record_sum(const nf_mp_join *join, int32_t query, int32_t candidate, double sum) {
    if (sum > nf_mp_greatest_sum(join, nf_mp_limit(join, query))) return;
    nf_mp_record(join, query, candidate,
                 nf_distance_of_formed_sum(sum, nf_mp_window(&join->rows, 0, query),
                                           nf_mp_window(&join->columns, 0, candidate), join->length,
                                           join->normalize));
}

/* Whether the pair's interval holds a limit, so that the filter cannot decide. */
NF_ALWAYS_INLINE bool is_undecided(const nf_mp_worker *worker, int32_t row, int32_t column,
                                   double product) {
    const nf_mp_join *join = worker->join;
    const nf_mp_interval interval = nf_mp_bound_channel(join, 0, row, column, product);
    const double limit = greater_limit(worker, row, column);
    return interval.low <= limit && limit <= interval.high;
}

/* Takes up to `most` pairs of one channel, from (row, column) on, and returns how many. It stops
 * before a restart, which the filter must see. */
static int measure_along(const nf_mp_worker *worker, int32_t row, int32_t column, int64_t most) {
    const nf_mp_join *join = worker->join;
    const nf_mp_pass pass = worker->pass;
    double limits[AT_ONCE] = {0};
    uint32_t wanted = 0;
    int count = 0;
    for (; count < nf_min(most, AT_ONCE); count++) {
        const int flags = join->rows.flags[row + count] | join->columns.flags[column + count];
        if (flags & (NF_MP_RESTART | NF_MP_UNBOUNDED)) break;
        wanted |= (uint32_t) !(flags & NF_MP_SKIPPED) << count;
        limits[count] = greater_limit(worker, row + count, column + count);
    }
    if (!wanted) return count;
    for (int at = 0; at < AT_ONCE; at++) limits[at] = nf_mp_greatest_sum(join, limits[at]);

    const run_of_windows one = run_from(join, &join->rows, row, count);
    const run_of_windows other = run_from(join, &join->columns, column, count);
    nf_vec sums[VECTORS] = {{0}};
    for (int64_t first = 0; wanted && first < join->length; first += TESTED_SAMPLES) {
        for (int64_t at = first; at < nf_min(join->length, first + TESTED_SAMPLES); at++) {
            NF_UNROLL for (int v = 0; v < VECTORS; v++) {
                const nf_vec difference = normalized(&one, at, v) - normalized(&other, at, v);
                sums[v] = nf_vec_fma(difference, difference, sums[v]);
            }
        }
        NF_UNROLL for (int v = 0; v < VECTORS; v++) wanted &=
            ~(nf_lanes_below(nf_vec_load(limits + v * NF_LANES), sums[v]) << v * NF_LANES);
    }
    double found[AT_ONCE];
    NF_UNROLL for (int v = 0; v < VECTORS; v++) nf_vec_store(found + v * NF_LANES, sums[v]);
    for (; wanted; wanted &= wanted - 1) {
        const int at = __builtin_ctz(wanted);
        if (pass.to_rows) record_sum(join, row + at, column + at, found[at]);
        if (pass.to_columns) record_sum(join, column + at, row + at, found[at]);
    }
    return count;
}

#endif
