/* The factorisations behind the public calls. Matrices lie on the device that computes, with
 * entries near 1 (see nf_unit_for). Vectors are rows. Values are on the host, and descend. */
#ifndef NF_ENGINES_LINALG_SOLVERS_H
#define NF_ENGINES_LINALG_SOLVERS_H

#include "core/result.h"
#include "data/source.h"
#include "engines/linalg/ops.h"
#include "nearfar/linalg.h"

/* ---- cholesky.c ---- */

/* Writes rows with rows^T rows = A - rest, taking the largest pivot first, until only rounding is
 * left of each diagonal entry. `rest` comes as A. `order` lists the pivots, then the other columns,
 * and `rank` counts the pivots. */
nf_status nf_cholesky(nf_context *context, nf_matrix rest, nf_matrix rows, int64_t **order,
                      int64_t *rank);

/* ---- qr.c and cholesky_qr.c: all destroy `rows`, which has no more rows than columns ---- */

/* The contiguous upper triangle with R^T R = rows rows^T. */
nf_status nf_qr_triangle(nf_context *context, nf_matrix rows, nf_matrix R);

/* What Gram-Schmidt would make of the rows, but orthonormal at any rank. `basis` is contiguous. */
nf_status nf_orthonormalize(nf_context *context, nf_matrix rows, nf_matrix basis);

/* The same for a few long rows, and faster if the result may be that many `roundings` further from
 * orthonormal. */
nf_status nf_orthonormalize_within(nf_context *context, double roundings, nf_matrix rows,
                                   nf_matrix basis);

/* ---- jacobi.c ---- */

/* An (n, n) matrix of zeros, with the padding that nf_jacobi needs. */
nf_status nf_jacobi_matrix(nf_context *context, int64_t n, nf_matrix *rows);

/* Rotates the rows until they are orthogonal, and gives their squared norms and their directions:
 * the eigenpairs of rows^T rows. */
nf_status nf_jacobi(nf_context *context, nf_solver_options options, nf_matrix rows, double *squares,
                    nf_matrix vectors);

/* Up to this size, "auto" takes Jacobi wherever that is any more accurate. */
enum { NF_CHEAP_FOR_JACOBI = 64 };

/* ---- eigen.c: `vectors` is contiguous, and A is left as it is ---- */

/* Jacobi takes over where the direct solver's vectors are not sound. */
nf_status nf_eigen_direct(nf_context *context, int32_t solver, nf_matrix A, double *values,
                          nf_matrix vectors);

/* `shifted` tells that A was indefinite, so that small values are not relatively accurate. */
nf_status nf_eigen_jacobi(nf_context *context, nf_solver_options options, nf_matrix A,
                          double *values, nf_matrix vectors, bool *shifted);

/* Whether Jacobi may be much the more accurate. */
nf_status nf_is_graded(nf_context *context, nf_matrix A, bool *graded);

/* By whichever of those the options call for. */
nf_status nf_eigen(nf_context *context, nf_solver_options options, nf_matrix A, double *values,
                   nf_matrix vectors);

/* ---- singular.c ---- */

/* tall = left^T diag(values) right. Both are contiguous; `left` may have NULL as data. */
nf_status nf_singular(nf_context *context, nf_solver_options options, nf_matrix tall,
                      double *values, nf_matrix left, nf_matrix right);

/* ---- stack.c ---- */

typedef struct nf_stack_call {
    const nf_array *A;          /* (count, m, n); it and the outputs are checked */
    const nf_array *outputs[3]; /* the values, U and Vt, as in nf_stack */
    bool symmetric;
    nf_solver_options options;
    /* For one matrix, on the device that is chosen. */
    nf_status (*solve_one)(nf_context *context, const nf_array *A, nf_solver_options options,
                           const nf_array *const *outputs);
} nf_stack_call;

/* Chooses the device, and solves each matrix. */
nf_status nf_solve_stack(nf_context *context, const nf_stack_call *call);

/* ---- lanczos.c ---- */

/* Takes from the rows their parts along an orthonormal basis. */
nf_status nf_project_out(nf_context *context, nf_matrix rows, nf_matrix basis);

/* As many of the largest eigenpairs as `vectors` has rows. `residual` is the worst one, relative
 * to |A|: above the tolerance if the restarts ran out. */
nf_status nf_lanczos(nf_context *context, const nf_largest_options *options, nf_matrix A,
                     double *values, nf_matrix vectors, double *residual);

/* The same for table^T table, which is not formed. */
typedef struct nf_table_lanczos {
    nf_matrix table; /* on the device that computes */
    double trace;    /* its sum of squares */
    double tol;
    int64_t most_steps; /* it gives up once its pace shows that these will not do */
    double *values;
    nf_matrix vectors;
    bool is_gram; /* `table` is that product itself */
} nf_table_lanczos;
int64_t nf_table_lanczos_width(const nf_context *context, int64_t k);
nf_status nf_lanczos_on_table(nf_context *context, const nf_table_lanczos *job, bool *found);

/* The vectors that it multiplies at a time, and those that it keeps. */
int64_t nf_lanczos_width(int64_t k);
int64_t nf_lanczos_basis_size(int64_t width);

/* ---- signs.c ---- */

/* Applies the sign rule of nf_pca to rows of length 1, as their factor. */
nf_status nf_fix_signs(nf_context *context, nf_matrix *vectors);

/* ---- arguments.c: what the public calls share ---- */

/* Divides the values by `unit`, and writes them. Fails if one is too large for the output. */
nf_status nf_write_values(nf_context *context, const char *what, double *values, double unit,
                          const nf_array *output);

nf_solver_options nf_options_for(int64_t solver);

/* The first matrix of a stack (count, m, n), which need not exist; or A itself if it is no stack.
 */
nf_status nf_first_of_stack(nf_context *context, const nf_array *A, nf_array *first);

/* That an output has the working type, and shape (rows, columns), or (rows) without
 * columns, for each matrix of A. */
nf_status nf_check_solution(nf_context *context, const char *name, const nf_array *output,
                            const nf_array *A, int64_t rows, int64_t columns);

/* nf_source_of_table for a square matrix. */
nf_status nf_source_of_square(nf_context *context, const nf_array *A, nf_source *source);

/* A call's size, roughly. */
typedef struct nf_linalg_work {
    double flops;  /* of its products */
    int64_t order; /* of the matrix that it finds all eigenpairs of, or 0 */
    int64_t solver;
    double resident_bytes;
} nf_linalg_work;

/* Chooses the device, and checks that it can reach the outputs. `arrays` holds `inputs` inputs and
 * then the outputs, `count` in all, with NULLs allowed. */
nf_status nf_linalg_choose_device(nf_context *context, const nf_array *const *arrays, size_t inputs,
                                  size_t count, nf_linalg_work work);

/* ---- input.c ---- */

/* The caller's matrix, finite, on the device that computes, and multiplied by `unit`. */
typedef struct nf_scaled_matrix {
    nf_matrix matrix;
    double unit;
    double magnitude; /* of the largest entry, after that */
} nf_scaled_matrix;
nf_status nf_open_input(nf_context *context, nf_source *source, nf_scaled_matrix *input);

/* The same for a symmetric matrix. It refuses halves that differ by more than rounding, and takes
 * their mean if they differ by more than `harmless` times the largest entry. */
nf_status nf_open_symmetric(nf_context *context, nf_source *source, double harmless,
                            nf_scaled_matrix *input);

#endif
