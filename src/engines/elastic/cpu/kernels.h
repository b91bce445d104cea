/* The contracts of the elastic templates. Untyped buffers hold reals of the working type, or
 * vectors of them, aligned to their size. Distances are returned with the root taken. */
#ifndef NF_ENGINES_ELASTIC_CPU_KERNELS_H
#define NF_ENGINES_ELASTIC_CPU_KERNELS_H

#include <stdatomic.h>

#include "core/threads.h"
#include "engines/elastic/band.h"
#include "engines/nearest/cpu/kernels.h"

enum {
    NF_LANE_MARGIN = 10,       /* samples of room before and after a packed y, and a row of sums */
    NF_LONGEST_LANE = 1 << 22, /* column numbers must be exact in float32 */
};

/* A band that holds that of every pair from the two groups. It is not clipped to the matrix. */
static inline nf_band nf_band_over(int64_t radius, const nf_group *x, const nf_group *y) {
    if (radius == NF_NO_RADIUS) return (nf_band){-x->longest, y->longest};
    return (nf_band){-radius - nf_max(0, x->longest - y->shortest),
                     radius + nf_max(0, y->longest - x->shortest)};
}

/* Whether it is plain DTW, though a share of the lengths may have made it a rule. */
static inline bool nf_is_banded_dtw(const nf_pair_measure *measure) {
    return measure->metric == NF_METRIC_DTW ||
           (measure->metric == NF_METRIC_OF_STEPS + NF_STEP_SYMMETRIC1 && !measure->euclidean &&
            measure->itakura == 0 && !measure->costs && !measure->open_ends);
}

/* With one channel, that rule has the bits of DTW's own lanes. */
static inline bool nf_takes_dtw_lanes(const nf_pair_measure *measure) {
    return measure->metric == NF_METRIC_DTW ||
           (nf_is_banded_dtw(measure) && measure->channels == 1);
}

/* ---- Many pairs, one a lane (lanes.c) ---- */

/* Lane l of x against lane l of y. */
typedef struct nf_lane_pairs {
    const nf_pair_measure *measure;
    nf_group x, y;
    void *row; /* scratch for y.longest vectors, between margins */

    /* Optional, for each lane: a sum beyond which the distance may come out too large. */
    const double *cutoffs;
    /* Optional, with cutoffs: a vector for each column, at most what the later columns add. */
    const void *ahead;

    nf_pace pace;
    double progress_per_pair;
} nf_lane_pairs;

typedef struct nf_lane_kernels {
    int lanes;
    /* Packs a group, unless it is packed, and fills its margins if it is a y. */
    void (*pack)(nf_group *group, int64_t channels, bool is_y);
    /* Writes as many distances as the larger group has series, `stride` reals apart. */
    nf_status (*measure)(nf_lane_pairs *pairs, void *distances, int64_t stride);
    /* The same without cutoffs, for a lone x and those of its length that follow it in memory. DTW
     * alone has this and `pack`, and heeds cutoffs. */
    nf_status (*measure_each)(nf_lane_pairs *pairs, int64_t count, void *distances,
                              int64_t x_stride, int64_t lane_stride);
} nf_lane_kernels;
const nf_lane_kernels *nf_lane_kernels_for(nf_isa isa, nf_dtype dtype);

/* ---- Lower bounds on the sums of one query against a group (bounds.c) ---- */

enum { NF_LARGEST_CORNER = 16 };

/* For each sample of another series, the range of the group's samples that it can meet. */
typedef struct nf_envelope {
    void *lower, *upper; /* (samples, channels) vectors */
} nf_envelope;

typedef struct nf_bounding {
    const nf_pair_measure *measure;
    int64_t corner; /* the side of the squares at both ends; at most half of any length */
    nf_band band;   /* holds that of every pair */

    nf_span query;
    nf_envelope query_envelope; /* its own lies in one lane */
    int query_lane;

    const nf_group *group;       /* packed */
    void *tail;                  /* scratch for (corner, channels) vectors */
    nf_envelope envelope;        /* scratch, as long as the query */
    int64_t envelope_rows;       /* of the longest query that the group will meet */
    bool has_tail, has_envelope; /* clear these for each new group */
} nf_bounding;

typedef struct nf_bound_kernels {
    /* The envelope of a packed group over `count` samples j, which meet j - before to j + after. */
    void (*envelop)(const nf_group *group, int64_t channels, int64_t before, int64_t after,
                    int64_t count, nf_envelope envelope);
    /* Writes a real for each lane, unless it finds that all exceed the cutoff. Returns the work
     * done, negated in that case. */
    int64_t (*bound)(nf_bounding *pairs, double cutoff, void *bounds);
    /* Writes nf_lane_pairs.ahead. */
    void (*look_ahead)(nf_bounding *pairs, void *ahead);
} nf_bound_kernels;
const nf_bound_kernels *nf_bound_kernels_for(nf_isa isa, nf_dtype dtype);

/* ---- One pair, as a wavefront across the lanes (wave.c) ---- */

/* A rectangle of one pair's matrix, with the sums that border it. Sums outside the band are
 * infinite. */
typedef struct nf_dtw_region {
    const nf_pair_measure *measure;
    const void *x, *y; /* the samples of its first row and column */
    int64_t rows, columns;
    int64_t first_row, first_column; /* in the whole matrix */
    int64_t n, m;                    /* that matrix's rows and columns */
    nf_band band;                    /* counted from its own first cell */
    double corner;                   /* above and to the left of that cell */
    void *top;                       /* `columns` sums, above it */
    void *left;                      /* `rows` sums, to its left */
} nf_dtw_region;

/* Rows may overlap where they are outside the band. */
static inline int64_t nf_region_pitch(const nf_dtw_region *region) {
    return nf_min(region->columns + 1, region->band.high - region->band.low + 2);
}

/* Some rows of a region. Sweeping them replaces their part of `left` by their last column, and
 * `top` by their last row, in the columns where they meet the band. */
typedef struct nf_strip {
    const nf_dtw_region *region;
    int64_t first_row, rows;
    double corner; /* what lay to the left of the row before them */
    void *scratch; /* NULL takes a plain loop, with no `above` or `done` */
    double progress_per_cell;
    /* Optional: how many columns of `top` the strip above, and this one, are done with. */
    const atomic_llong *above;
    atomic_llong *done;
} nf_strip;

static inline nf_status nf_await_above(const nf_strip *strip, int64_t columns, nf_pace *pace) {
    for (int64_t turn = 0; strip->above; turn++) {
        if (atomic_load_explicit(strip->above, memory_order_acquire) >= columns) break;
        NF_TRY(nf_progress_add(pace->context, pace->worker, 0));
        nf_relax(turn);
    }
    return NF_OK;
}

typedef struct nf_wave_kernels {
    int lanes;
    int low_rows, high_rows; /* a lane; a strip has at most lanes * high_rows rows */
    int64_t (*scratch_bytes)(int64_t channels);
    nf_status (*sweep)(const nf_strip *strip, nf_pace *pace);
    /* Keeps the sums of a region whose last cell is in the band: those of the band, and those next
     * to it. Cell (i, j) lies at (i + 1) nf_region_pitch + j + 1, so the borders are at -1. */
    void (*fill)(const nf_dtw_region *region, void *sums);
    /* What a rule compares in a cell of such sums: NF_MOVES numbers. NULL for DTW. */
    void (*moves)(const nf_dtw_region *region, const void *sums, int64_t i, int64_t j, double *to);
    /* A rule's corner and the sums of its top and left border, for a whole matrix. NULL for DTW. */
    void (*borders)(const nf_dtw_region *region, double *corner, double *top, double *left);
} nf_wave_kernels;
const nf_wave_kernels *nf_wave_kernels_for(nf_isa isa, nf_dtype dtype);

/* ---- The same two schedules for the rules (rule_lanes.c, rule_wave.c) ---- */

/* A rule's `row` has room for this many times as many vectors as the longer series has samples. */
enum { NF_RULE_ROWS = 6 };

typedef struct nf_rule_lanes {
    const nf_lane_kernels *by_metric;
} nf_rule_lanes;
const nf_rule_lanes *nf_rule_lanes_for(nf_isa isa, nf_dtype dtype);

/* These always need their scratch. With NF_BY_CHANNEL, a region is the channel to which its x and y
 * point. */
typedef struct nf_rule_waves {
    const nf_wave_kernels *by_metric;
} nf_rule_waves;
const nf_rule_waves *nf_rule_waves_for(nf_isa isa, nf_dtype dtype);

/* Those that serve the measure. */
const nf_lane_kernels *nf_lane_kernels_of(nf_isa isa, const nf_pair_measure *measure);
const nf_wave_kernels *nf_wave_kernels_of(nf_isa isa, const nf_pair_measure *measure);

#endif
