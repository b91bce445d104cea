/* The CPU's GEMM filter: scores |c|^2 / 2 - x.c in float32, from two packed operands.
 *
 *   panel   (d, panel_rows) floats: a point a lane, so that no result crosses lanes
 *   groups  (count / group, d, group) floats, negated: points whose values are broadcast
 *
 * One epilogue stores the scores, and the other tests them against limits. margins.h has the error
 * bound. */
#ifndef NF_ENGINES_NEAREST_CPU_GEMM_H
#define NF_ENGINES_NEAREST_CPU_GEMM_H

#include "core/isa.h"
#include "engines/nearest/frame.h"

enum { NF_PANEL_VECTORS = 2, NF_MOST_PANEL_ROWS = 32, NF_LARGEST_GROUP = 12 };

typedef struct nf_points {
    const void *values; /* (count, d) */
    int64_t d;
    nf_frame frame;
} nf_points;

typedef struct nf_column_range {
    int64_t first, count;
} nf_column_range;

/* For points of one type. */
typedef struct nf_packing_kernels {
    /* `picks` names the panel's points, and then as many more, which it starts to fetch. */
    void (*panel)(const nf_points *points, const int32_t *picks, nf_column_range columns,
                  float *panel);
    /* Writes a point, times `sign`, at a place among groups. Returns its squared norm. */
    double (*point)(const nf_points *points, int64_t row, int group, double sign, int64_t place,
                    float *groups);
} nf_packing_kernels;
const nf_packing_kernels *nf_packing_kernels_for(nf_isa isa, nf_dtype dtype);

/* A group of queries against panels, each of which follows its points' biases. */
typedef struct nf_threshold_job {
    const float *group, *panels;
    int64_t d;
    const float *limits; /* by query */
    unsigned passing;    /* a bit for each query that has a score within its limit */
    float scores[NF_LARGEST_GROUP][NF_MOST_PANEL_ROWS];
} nf_threshold_job;

typedef struct nf_product_kernels {
    int group, panel_rows;
    /* These two take `count` columns. The first writes the panel's squared norms, or adds to them.
     * The second writes (group, panel_rows) scores from the group's biases, or without them adds.
     */
    void (*square)(const float *panel, int64_t count, bool adds, float *squares);
    void (*score)(const float *group, const float *biases, const float *panel, int64_t count,
                  float *scores);
    /* Returns the first panel from `first` on with a passing query, whose scores it writes; or
     * else `end`. */
    int64_t (*find)(nf_threshold_job *job, int64_t first, int64_t end);
} nf_product_kernels;
const nf_product_kernels *nf_product_kernels_for(nf_isa isa);

#endif
