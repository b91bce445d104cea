/* Pairs of series to measure: how, which, and where their distances go. */
#ifndef NF_DATA_PAIRS_H
#define NF_DATA_PAIRS_H

#include "core/rates.h"
#include "data/set.h"
#include "nearfar/dtw.h"

NF_BEGIN_C

enum { NF_MOST_RULE_PARAMETERS = 2 };

/* DTW as a rule, for the steps, costs and windows that its own kernels lack: this plus an nf_step.
 */
enum { NF_METRIC_OF_STEPS = NF_METRIC_SOFT_DTW + 1 };

/* The measure, checked. DTW at radius 0 on equal lengths is L1 or L2, and goes to `nearest`.
 * Cosine is L2 without its root, between unit vectors; underflow.h halves it. The cosine cost is
 * the squared one between NF_UNIT_FRAMES, and ADTW is DTW. */
typedef struct nf_pair_measure {
    nf_dtype dtype;
    int64_t channels;
    int64_t radius; /* NF_NO_RADIUS also where the band would hold every cell */
    double penalty; /* rounded to the working type */
    int32_t metric; /* DTW, dot, or one with a rule */
    double parameters[NF_MOST_RULE_PARAMETERS]; /* of that rule, rounded likewise */
    double magnitude;                           /* no value is larger, once the job has started */
    bool absolute;
    bool root; /* never with `absolute` */
    bool open_ends;
    bool directed; /* the distance may differ from that of y to x */
    nf_normalization normalize;

    /* For rules alone. */
    bool euclidean;        /* a cell's cost is the root of the squared one */
    double radius_percent; /* or 0. Each pair then has its own radius, and `radius` is the widest */
    double itakura;        /* or 0 */
    const void *costs;     /* or NULL: a given matrix on the host, in place of the series */
    int64_t cost_columns;
} nf_pair_measure;

/* Whether the series are points, whose distance is L1 or L2. */
static inline bool nf_are_points(const nf_pair_measure *measure, const nf_source *x,
                                 const nf_source *y) {
    return measure->metric == NF_METRIC_DTW && measure->radius == 0 && x->shortest == y->longest &&
           x->longest == y->shortest && !(measure->normalize & NF_FRAME_MAPS);
}

/* The same, or their distance is dot, which only the direct kernels and the GEMM filters take. */
static inline bool nf_are_vectors(const nf_pair_measure *measure, const nf_source *x,
                                  const nf_source *y) {
    return measure->metric == NF_METRIC_DOT || nf_are_points(measure, x, y);
}

/* Whether every pair of the two sets has only its diagonal. */
NF_INLINE bool nf_pair_is_diagonal(const nf_pair_measure *measure, const nf_series_set *a,
                                   const nf_series_set *b) {
    return (measure->metric == NF_METRIC_DTW || measure->metric == NF_METRIC_DOT) &&
           measure->radius == 0 && a->shortest == b->longest && a->longest == b->shortest;
}

static inline nf_set_form nf_pair_form(const nf_pair_measure *measure, nf_device device) {
    const nf_set_form form = {device, measure->dtype, measure->normalize};
    return form;
}

/* Rough times for so many cells, times channels, to plan by. */
static inline double nf_pair_core_seconds(const nf_context *context, const nf_pair_measure *measure,
                                          double work) {
    return work / nf_core_rates_of(context->isa).float32_dtw_cells *
           (measure->dtype == NF_FLOAT32 ? 1 : 2);
}

static inline nf_gpu_work nf_pair_gpu_work(const nf_pair_measure *measure, double work,
                                           double latency) {
    const bool single = measure->dtype == NF_FLOAT32;
    const nf_gpu_work parts = {
        latency,
        work / (single ? NF_H100_RATES.float32_dtw_cells : NF_H100_RATES.float64_dtw_cells),
        single ? 0 : (measure->radius == 0 ? 2 : 4) * work, 0, 0};
    return parts;
}

/* Each of `rows` as x against each of `columns` as y. */
typedef struct nf_pair_block {
    const nf_pair_measure *measure;
    nf_series_set rows, columns;
    bool mirrored;   /* each pair also stands for its reverse */
    bool upper;      /* mirrored, with one set on both sides: only column > row need be measured */
    void *distances; /* (rows.count, columns.count), by position */
    /* NULL if the values have been checked. Else it is set, and the work void, if any needs that.
     */
    bool *has_unusual_values;
} nf_pair_block;

/* The caller's matrix, by index. */
typedef struct nf_pair_matrix {
    void *distances;
    int64_t columns;
    bool condensed;
} nf_pair_matrix;

/* Where the pair (i, j) of a matrix lies. If condensed, i must differ from j. */
NF_INLINE int64_t nf_pair_matrix_at(const nf_pair_matrix *matrix, int64_t i, int64_t j) {
    if (!matrix->condensed) return i * matrix->columns + j;
    const int64_t low = nf_min(i, j), high = nf_max(i, j);
    return low * (2 * matrix->columns - low - 1) / 2 + high - low - 1;
}

NF_END_C

#endif
