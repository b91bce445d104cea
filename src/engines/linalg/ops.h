/* The matrix ops that each device offers. Sums are in float64, in an order that depends on the
 * shapes and the device alone. */
#ifndef NF_ENGINES_LINALG_OPS_H
#define NF_ENGINES_LINALG_OPS_H

#include "core/cuda_module.h"
#include "engines/linalg/library.h"
#include "engines/linalg/matrix.h"
#include "engines/linalg/stack.h"

NF_BEGIN_C

#define NF_ROUNDOFF 0x1p-53

enum {
    NF_PANEL = 32, /* rows that Cholesky and QR finish between two products */
    NF_BLOCK = 16, /* Jacobi rotates two blocks of this many rows at a time */
    NF_PAIR = 2 * NF_BLOCK,
    NF_ROW_GRAIN = 16 /* its rows are padded to a multiple of this */
};

/* to = alpha from, or to += alpha from. */
typedef struct nf_transfer {
    nf_matrix to, from;
    double alpha;
    const int64_t *row_order, *column_order; /* of `from`; on the device, or NULL */
    bool adds;
    bool squares; /* each entry of `from` first */
} nf_transfer;

/* GEMM, or SYRK if symmetric: to = alpha left right, or to += alpha left right. On a GPU, the types
 * are float32 or float64. */
typedef struct nf_product {
    nf_matrix to, left, right;
    double alpha;
    bool adds;
    bool symmetric; /* left is the transpose of right */
    bool in_single; /* see nf_gram_add_single */
} nf_product;

/* Up to NF_PANEL further rows of a Cholesky factor, whose columns stay in their places. Each takes
 * the column with the most `left`, of those where that exceeds `least`. Once there is none, rows
 * are zero and pivots are -1. */
typedef struct nf_cholesky_panel {
    nf_matrix rest; /* what earlier panels have left of the matrix */
    nf_matrix rows;
    double *left;  /* the diagonal of what remains, kept up to date */
    double *least; /* becomes infinite as a column is taken */
    int64_t *pivots;
} nf_cholesky_panel;

/* Reduces up to NF_PANEL rows by Householder reflections: rows (I - V^T F V) = [R^T 0]. V replaces
 * the rows. R and F are upper triangular, and must come as zeros. */
typedef struct nf_qr_panel {
    nf_matrix rows, R, F;
} nf_qr_panel;

/* Rotates each pair of rows once, unless the cosine between them is within `tolerance`. */
typedef struct nf_sweep {
    nf_matrix rows;       /* an even number of whole blocks, and whole grains of columns */
    const int64_t *order; /* on the device: the rows that make up the blocks */
    double tolerance;
    double *latest; /* on the device; becomes `number` if another sweep is needed */
    double number;
} nf_sweep;

typedef struct nf_linalg_ops {
    nf_status (*transfer)(nf_context *context, const nf_transfer *transfer);
    nf_status (*multiply)(nf_context *context, const nf_product *product);
    nf_status (*column_stats)(nf_context *context, const nf_matrix *matrix, nf_stats *on_host);
    nf_status (*cholesky_panel)(nf_context *context, const nf_cholesky_panel *panel);
    nf_status (*qr_panel)(nf_context *context, const nf_qr_panel *panel);
    nf_status (*sweep)(nf_context *context, const nf_sweep *sweep);

    /* LAPACK or cuSOLVER. The first loads nothing. Matrices are contiguous, and `values` are on
     * the host. */
    bool (*find_direct)(nf_library_path *path);
    /* The rows of `matrix` become its eigenvectors. Values ascend. The result is valid only if
     * `sound`. */
    nf_status (*direct_eigen)(nf_context *context, nf_matrix matrix, double *values, bool *sound);
    /* wide = short_vectors diag(values) long_vectors, which destroys `wide`. Values descend. */
    nf_status (*direct_svd)(nf_context *context, nf_matrix wide, double *values,
                            nf_matrix short_vectors, nf_matrix long_vectors);

    /* For "auto": whether a direct solver is there and beats Jacobi; and direct_eigen by that. */
    bool (*direct_is_faster)(nf_context *context, int64_t n);
    nf_status (*quick_eigen)(nf_context *context, nf_matrix matrix, double *values, bool *sound);
    /* Whether direct_svd is there, and beats nf_singular's Jacobi. */
    bool (*direct_svd_is_faster)(int64_t rows, int64_t columns);

    nf_status (*solve_stack)(nf_context *context, const nf_stack *stack);
} nf_linalg_ops;

extern const nf_linalg_ops nf_linalg_cpu_ops;

static inline const nf_linalg_ops *nf_linalg_on(const nf_context *context, nf_device device) {
    return device == NF_CUDA ? context->cuda->linalg : &nf_linalg_cpu_ops;
}

static inline const nf_linalg_ops *nf_linalg(const nf_context *context) {
    return nf_linalg_on(context, context->device);
}

NF_END_C

#endif
