/* The CPU's inner loops, for one instruction set. All are in float64; the packing and the product
 * are also in float32. */
#ifndef NF_ENGINES_LINALG_CPU_KERNELS_H
#define NF_ENGINES_LINALG_CPU_KERNELS_H

#include "engines/linalg/formula.h"

enum {
    NF_TILE = 144, /* a product is made in squares of this side, which every panel width divides */
    NF_DEPTH = 128 /* from this many terms at a time */
};

/* `count` runs of `bytes`, which start `step` apart. */
typedef struct nf_byte_runs {
    const char *data;
    int64_t count, step, bytes;
} nf_byte_runs;

/* tile (+)= left^T right, whose rows are NF_TILE apart. If the two are one block, the entries below
 * the diagonal may be skipped. */
typedef struct nf_packed_product {
    const void *left, *right;
    double *tile;
    int64_t rows, columns, depth;
    bool left_as_runs, adds;
    nf_byte_runs upcoming[2]; /* what is packed next; it is fetched meanwhile */
} nf_packed_product;

/* Two blocks of rows in a sweep. */
typedef struct nf_pair {
    double *rows[NF_PAIR];
    /* Each block's (NF_BLOCK, NF_BLOCK) inner products, measured in round 0 and then kept up to
     * date. */
    double *own[2];
    int64_t length;
    double tolerance;
    int round;
    bool neighbors; /* in the order of norms; they have the largest angles, and meet twice */
} nf_pair;

/* Both matrices have n rows, of whole cache lines that end in zeros. */
enum { NF_SMALL_EIGEN = 192 };
typedef struct nf_small_eigen {
    double *matrix;  /* symmetric, and is destroyed */
    double *vectors; /* comes as zeros */
    double *values;  /* in no order */
    int64_t n, pitch;
} nf_small_eigen;

typedef struct nf_linalg_kernels {
    /* Entries of row `row` from `column` on: to = entries, and entries (+)= alpha from. */
    void (*read)(const nf_matrix *matrix, int64_t row, int64_t column, int64_t count, double *to);
    void (*write)(const nf_matrix *matrix, int64_t row, int64_t column, int64_t count, double alpha,
                  bool adds, const double *from);

    /* Adds `values` to one column's statistics; or each to its own column's, which `runs` holds as
     * (3, count). */
    void (*stats_of_run)(const double *values, int64_t count, nf_stats *stats);
    void (*stats_of_each)(const double *values, int64_t count, double *runs);

    double (*dot)(const double *x, const double *y, int64_t count);
    void (*add_scaled)(double *to, double alpha, const double *from, int64_t count);

    /* Lays out up to (NF_DEPTH, NF_TILE) entries as `multiply` wants them. */
    void (*pack)(const nf_matrix *block, void *packed);
    void (*pack_left)(const nf_matrix *block, void *packed, bool *as_runs);
    void (*multiply)(const nf_packed_product *product);

    /* Returns whether another sweep is needed. */
    bool (*rotate)(const nf_pair *pair);

    /* Returns whether it converged. */
    bool (*solve_small)(const nf_small_eigen *problem);

    /* The matrices from `first` up to `end`. `scratch` holds the layout's cells, and `order` more.
     */
    void (*solve_stack)(const nf_stack *stack, int64_t first, int64_t end, void *scratch);
} nf_linalg_kernels;

const nf_linalg_kernels *nf_linalg_kernels_for(nf_isa isa, nf_dtype dtype);

static inline const nf_linalg_kernels *nf_kernels_of(const nf_context *context) {
    return nf_linalg_kernels_for(context->isa, NF_FLOAT64);
}

/* Whether to walk the matrix row by row: in memory order, unless that makes runs too short. */
static inline bool nf_iterates_by_row(const nf_matrix *matrix) {
    enum { SHORT_RUN = 8 };
    if (nf_min(matrix->rows, matrix->columns) < SHORT_RUN) return matrix->columns >= matrix->rows;
    return nf_is_row_major(matrix);
}

#endif
