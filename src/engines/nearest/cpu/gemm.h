/* The CPU's GEMM filter: scores |c|^2 / 2 - x.c in float32, from two packed operands.
 *
 *   panel   (d, panel_rows) floats: a point a lane, so that no result crosses lanes
 *   groups  (count / group, d, group) floats, negated: points whose values are broadcast
 *
 * In int8, a point is a scale times whole numbers from -127 to 127, and its residual is a bound on
 * the norm of what that leaves out. A word of 32 bits holds four columns, in runs of 16 words.
 *
 *   panel   scales, residuals, norms plus residuals; and (d / 4, 32) words, each number plus 128
 *   group   scales, residuals, norms, what takes that 128 off a sum; and (d / 64, group, 16) words
 *
 * A score is lowered by the most that the residuals can have added to it.
 *
 * One epilogue stores the scores, and the other tests them against limits. margins.h has the error
 * bound. */
#ifndef NF_ENGINES_NEAREST_CPU_GEMM_H
#define NF_ENGINES_NEAREST_CPU_GEMM_H

#include "core/isa.h"
#include "engines/nearest/frame.h"

enum { NF_PANEL_VECTORS = 2, NF_MOST_PANEL_ROWS = 32, NF_LARGEST_GROUP = 32, NF_INT8_RUN = 64 };

/* The terms that come before the words. A panel has all but the last. */
enum { NF_INT8_SCALE, NF_INT8_RESIDUAL, NF_INT8_NORM, NF_INT8_OFFSET, NF_INT8_TERMS };

typedef struct nf_group_form {
    int size;
    bool is_int8;
} nf_group_form;

/* Of a point, in a panel or a group. */
static inline int64_t nf_words_of(nf_group_form form, int64_t d) {
    return form.is_int8 ? NF_INT8_TERMS + nf_round_up(d, NF_INT8_RUN) / 4 : d;
}

static inline float nf_int8_term(nf_group_form form, int64_t d, const float *groups, int64_t place,
                                 int term) {
    return groups[(place / form.size * nf_words_of(form, d) + term) * form.size +
                  place % form.size];
}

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
    double (*point)(const nf_points *points, int64_t row, nf_group_form form, double sign,
                    int64_t place, float *groups);
} nf_packing_kernels;
const nf_packing_kernels *nf_packing_kernels_for(nf_isa isa, nf_dtype dtype);

/* A group of queries against panels, each of which follows its points' biases. */
typedef struct nf_threshold_job {
    const float *group, *panels;
    int64_t d;
    const float *limits; /* by query */
    unsigned passing;    /* a bit for each query that has a score within its limit */
    _Alignas(64) float scores[NF_LARGEST_GROUP][NF_MOST_PANEL_ROWS];
} nf_threshold_job;

typedef struct nf_product_kernels {
    nf_group_form group;
    int panel_rows;
    /* For int8: converts a whole panel of floats, also in place. */
    void (*quantize)(const float *panel, const float *squares, int64_t d, float *words);
    /* A thread multiplies between these two, unless they are NULL. */
    void (*enter)(void), (*leave)(void);
    /* These two take `count` columns. The first writes a float panel's squared norms, or adds to
     * them. The second writes (group, panel_rows) scores from the group's biases, or in float32
     * without them adds.
     */
    void (*square)(const float *panel, int64_t count, bool adds, float *squares);
    void (*score)(const float *group, const float *biases, const float *panel, int64_t count,
                  float *scores);
    /* Returns the first panel from `first` on with a passing query, whose scores it writes; or
     * else `end`. */
    int64_t (*find)(nf_threshold_job *job, int64_t first, int64_t end);
} nf_product_kernels;
const nf_product_kernels *nf_product_kernels_for(nf_isa isa);

/* Those in int8, if this CPU has them and they are faster at that width; or else NULL. */
const nf_product_kernels *nf_int8_kernels_for(nf_isa isa, int64_t d);

#endif
