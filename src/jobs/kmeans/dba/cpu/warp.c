/* SIMD template: DTW with traceback for DBA, from a vector of series x, one a lane, to a centre c.
 *
 *   D[i][j] = |c[i] - x[j]|^2 + min(D[i-1][j-1], min(D[i-1][j], D[i][j-1]) + penalty)
 *
 * Series are packed as (samples, channels, lanes). Each cell keeps a backpointer of two bits a
 * lane, in rows of `pitch` cells. */
#include "engines/elastic/cpu/cell.h"
#include "jobs/kmeans/dba/cpu/kernels.h"
#include "simd/across.h"

extern const nf_lane_kernels NF_VARIANT(nf_lane_kernels_for);

/* Each row of a strip runs one column behind the row above, and so reaches into the margins. */
enum { STRIP_ROWS = 4, MARGIN = NF_LANE_MARGIN };
_Static_assert(2 * STRIP_ROWS <= MARGIN, "a strip's ends must lie within the margins");

#if NF_VECTOR_BYTES * 8 / NF_REAL_BITS > 8
typedef uint16_t lane_bits;
#else
typedef uint8_t lane_bits;
#endif

typedef struct backpointer {
    lane_bits off_diagonal; /* the path does not enter from the diagonal */
    lane_bits from_above;   /* if off the diagonal; otherwise from the left */
} backpointer;

typedef struct matrix {
    const nf_real *center;
    int64_t rows, columns, channels;
    nf_band band; /* holds that of every lane */
    nf_real penalty;
    nf_vec *series;    /* packed, between infinite margins */
    nf_vec *sums;      /* of the row above the strip */
    nf_vec *band_mask; /* by column less row: infinite outside a lane's band, and otherwise 0 */
    backpointer *backpointers;
    int64_t pitch; /* of those; under a band, a row takes the room that the last left free */
} matrix;

static int64_t pitch_for(int64_t columns, nf_band band) {
    return nf_min(columns, band.high - band.low + 1) + 2 * MARGIN;
}

/* The vectors of a job's series, sums and band mask, which precede its backpointers. */
typedef struct layout {
    int64_t series, sums, band_mask;
} layout;

static layout layout_of(const nf_averaging *job) {
    const int64_t columns = job->series.longest + 2 * MARGIN;
    const nf_band band = nf_outer_band(job);
    const bool banded = job->measure->radius != NF_NO_RADIUS;
    return (layout){columns * job->measure->channels, columns,
                    banded ? band.high - band.low + 1 + 2 * MARGIN : 0};
}

static double scratch_bytes(const nf_averaging *job) {
    const layout room = layout_of(job);
    const double backpointers = (double)(job->centers.longest + STRIP_ROWS) *
                                (double)pitch_for(job->series.longest, nf_outer_band(job));
    return (double)(room.series + room.sums + room.band_mask) * sizeof(nf_vec) +
           (backpointers + (double)room.sums) * sizeof(backpointer);
}

NF_ALWAYS_INLINE void fill_strip(const matrix *dtw, int64_t top, bool banded, bool penalized,
                                 int64_t channels) {
    const int64_t first = nf_max(0, top + dtw->band.low), pitch = dtw->pitch;
    const int64_t last = nf_min(dtw->columns - 1, top + STRIP_ROWS - 1 + dtw->band.high);
    const nf_vec penalty = nf_vec_splat(dtw->penalty), *const series = dtw->series;
    const nf_vec *const band_mask = dtw->band_mask;
    nf_vec *const sums = dtw->sums;
    backpointer *const backpointers = dtw->backpointers + top * pitch;
    const nf_real *center[STRIP_ROWS];
    nf_vec own[STRIP_ROWS], latest[STRIP_ROWS], diagonal[STRIP_ROWS];
    EACH_ROW(row, STRIP_ROWS) {
        center[row] = dtw->center + nf_min(top + row, dtw->rows - 1) * channels;
        own[row] = nf_vec_splat(center[row][0]);
        latest[row] = diagonal[row] = nf_vec_splat(NF_REAL_INFINITY);
    }
    diagonal[0] = sums[first - 1];

#pragma GCC unroll 2
    for (int64_t lead = first; lead < last + STRIP_ROWS; lead++) {
        EACH_ROW(row, STRIP_ROWS) {
            const int64_t column = lead - row;
            const nf_vec up = row > 0 ? latest[row - 1] : sums[lead], left = latest[row];
            nf_vec aside = first_minimum(up, left);
            if (penalized) aside += penalty;
            backpointers[row * pitch + column].off_diagonal =
                (lane_bits)nf_lanes_above(diagonal[row], aside);
            backpointers[row * pitch + column].from_above = (lane_bits)nf_lanes_above(left, up);
            nf_vec best = second_minimum(diagonal[row], aside);
            if (banded) best = nf_vec_max(best, band_mask[column - top - row]);
            latest[row] = add_cost(false, best, series[column * channels] - own[row]);
            diagonal[row] = up;
        }
        for (int64_t channel = 1; channel < channels; channel++) {
            EACH_ROW(row, STRIP_ROWS) {
                latest[row] =
                    add_cost(false, latest[row],
                             series[(lead - row) * channels + channel] - center[row][channel]);
            }
        }
        sums[lead - (STRIP_ROWS - 1)] = latest[STRIP_ROWS - 1];
    }
}

static void fill_any_strip(const matrix *dtw, int64_t top) {
    if (dtw->channels > 1 && dtw->band_mask)
        fill_strip(dtw, top, true, true, dtw->channels);
    else if (dtw->channels > 1)
        fill_strip(dtw, top, false, true, dtw->channels);
    else if (dtw->band_mask)
        fill_strip(dtw, top, true, true, 1);
    else if (dtw->penalty > 0)
        fill_strip(dtw, top, false, true, 1);
    else
        fill_strip(dtw, top, false, false, 1);
}

static void fill_band_mask(const matrix *dtw, const nf_group *group, int64_t radius) {
    nf_vec low = {0}, high = {0};
    for (int lane = 0; lane < NF_LANES; lane++) {
        const nf_band own = nf_dtw_band(radius, dtw->rows, nf_group_lane(group, lane).length);
        low[lane] = (nf_real)own.low;
        high[lane] = (nf_real)own.high;
    }
    for (int64_t offset = dtw->band.low - MARGIN; offset <= dtw->band.high + MARGIN; offset++)
        dtw->band_mask[offset] = nf_vec_within(nf_vec_splat((nf_real)offset), low, high,
                                               nf_vec_splat(0), nf_vec_splat(NF_REAL_INFINITY));
}

static matrix open_matrix(const nf_warping *task) {
    const nf_averaging *job = task->job;
    const int64_t channels = job->measure->channels, radius = job->measure->radius;
    const layout room = layout_of(job);
    nf_vec *const scratch = task->scratch, *const band_mask = scratch + room.series + room.sums;
    nf_group group = {.packed = scratch + MARGIN * channels};
    nf_group_clear(&group);
    for (int lane = 0; lane < task->count; lane++) {
        const nf_slot slot = task->members[lane].slot;
        nf_group_add(&group, (nf_span){nf_set_values(&job->series, slot), slot.length});
    }
    NF_VARIANT(nf_lane_kernels_for).pack(&group, channels, true);

    matrix dtw = {
        .center = nf_set_values(&job->centers, task->center),
        .rows = task->center.length,
        .columns = group.longest,
        .channels = channels,
        .band = {nf_dtw_band(radius, task->center.length, group.shortest).low,
                 nf_dtw_band(radius, task->center.length, group.longest).high},
        .penalty = (nf_real)job->measure->penalty,
        .series = group.packed,
        .sums = scratch + room.series + MARGIN,
        .backpointers = (backpointer *)(band_mask + room.band_mask) + MARGIN,
    };
    dtw.pitch = pitch_for(dtw.columns, dtw.band);
    for (int64_t column = -MARGIN; column < dtw.columns + MARGIN; column++)
        dtw.sums[column] = nf_vec_splat(column == -1 ? 0 : NF_REAL_INFINITY);
    if (radius == NF_NO_RADIUS) return dtw;
    dtw.band_mask = band_mask + MARGIN - dtw.band.low;
    fill_band_mask(&dtw, &group, radius);
    return dtw;
}

NF_ALWAYS_INLINE void add_path(const nf_warping *task, const matrix *dtw, int lane,
                               int64_t channels) {
    const nf_member member = task->members[lane];
    const nf_real *series = nf_set_values(&task->job->series, member.slot), *center = dtw->center;
    const int64_t pitch = dtw->pitch;
    int64_t row = dtw->rows - 1, column = member.slot.length - 1;
    for (const backpointer *at = dtw->backpointers + row * pitch + column;;) {
        double *sums = task->sums + row * (1 + channels);
        sums[0] += member.weight;
        for (int64_t channel = 0; channel < channels; channel++)
            sums[1 + channel] += member.weight * ((double)series[column * channels + channel] -
                                                  (double)center[row * channels + channel]);
        if (at == dtw->backpointers) return;
        /* Without branches, which would be mispredicted. */
        const int64_t straight = ~at->off_diagonal >> lane & 1,
                      from_above = at->from_above >> lane & 1;
        const int64_t up = straight | from_above, left = straight | (from_above ^ 1);
        row -= up;
        column -= left;
        at -= (pitch & -up) + left;
    }
}

static nf_status add_members(const nf_warping *task) {
    const matrix dtw = open_matrix(task);
    for (int64_t top = 0; top < dtw.rows; top += STRIP_ROWS) {
        fill_any_strip(&dtw, top);
        NF_TRY(nf_pace_add(task->pace, STRIP_ROWS * dtw.pitch * dtw.channels, 0));
    }
    for (int lane = 0; lane < task->count; lane++) {
        if (dtw.channels == 1)
            add_path(task, &dtw, lane, 1);
        else
            add_path(task, &dtw, lane, dtw.channels);
    }
    return NF_OK;
}

const nf_warp_kernels NF_VARIANT(nf_warp_kernels_for) = {NF_LANES, scratch_bytes, add_members};
