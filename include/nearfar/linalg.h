/* PCA, singular values and symmetric eigenvalues. Part of nearfar.h.
 *
 * Matrices may have any real type and strides, and must be finite. Sums and rotations are in
 * float64; outputs have the working type unless a function says otherwise. A solver that does not
 * converge fails with NF_ERROR_VALUE. */
#ifndef NEARFAR_LINALG_H
#define NEARFAR_LINALG_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* AUTO and JACOBI keep small values relatively accurate if the matrix is well conditioned after
 * scaling its columns (for nf_eigh: positive definite, and after scaling it on both sides).
 * Otherwise, and under DIRECT, the error is about n eps |A|. */
typedef enum nf_solver {
    NF_SOLVER_AUTO = 0,   /* the fastest route that keeps the requested values accurate */
    NF_SOLVER_DIRECT = 1, /* LAPACK or cuSOLVER; NF_ERROR_DEVICE if that is missing */
    NF_SOLVER_JACOBI = 2  /* needs no library; the same bits on every run and thread count */
} nf_solver;

typedef struct nf_solver_options {
    uint64_t struct_size;
    int32_t solver;     /* nf_solver */
    int32_t max_sweeps; /* of Jacobi, before it reports failure */
} nf_solver_options;
#define NF_SOLVER_OPTIONS_INIT                                                                     \
    { sizeof(nf_solver_options), NF_SOLVER_AUTO, 60 }

/* A = V diag(w) V^T for the symmetric (n, n) matrix A. `w` has shape (n) and ascends. `V` has shape
 * (n, n), with the eigenvectors as columns, or is NULL. A matrix whose two halves differ by more
 * than rounding is refused.
 *
 * Here and in nf_svd, A may be a stack of matrices along one more leading axis, which the outputs
 * then have too. */
NF_API nf_status nf_eigh(nf_context *context, const nf_array *A, const nf_solver_options *options,
                         const nf_array *w, const nf_array *V);

/* The thin A = U diag(s) Vt of the (m, n) matrix A. With r = min(m, n), `U` has shape (m, r), `s`
 * has shape (r) and descends, and `Vt` has shape (r, n). `U` and `Vt` may each be NULL. They are
 * orthonormal whatever the rank of A. */
NF_API nf_status nf_svd(nf_context *context, const nf_array *A, const nf_solver_options *options,
                        const nf_array *U, const nf_array *s, const nf_array *Vt);

typedef struct nf_largest_options {
    uint64_t struct_size;
    double tol;       /* each |A v - w v| is at most tol |A| */
    int64_t max_iter; /* restarts, before it reports failure */
    int64_t solver;   /* nf_solver, for the small problems within */
} nf_largest_options;
#define NF_LARGEST_OPTIONS_INIT                                                                    \
    { sizeof(nf_largest_options), 1e-12, 1000, NF_SOLVER_AUTO }

/* The k algebraically largest eigenvalues of the symmetric (n, n) matrix A, which may be
 * indefinite. `w` has shape (k) and descends. `V` has shape (n, k), or is NULL; its columns follow
 * the sign rule of nf_pca. A step multiplies A by a few more than k vectors. If that stalls in a
 * cluster of values, it takes more of them. */
NF_API nf_status nf_eigh_largest(nf_context *context, const nf_array *A, int64_t k,
                                 const nf_largest_options *options, const nf_array *w,
                                 const nf_array *V);

/* Give `k` or `retain`. With neither, all min(n, d) components are kept. */
typedef struct nf_pca_options {
    uint64_t struct_size;
    int64_t k;               /* components; 0 if not given */
    double retain;           /* the fewest components with this share of variance; 0 if not given */
    nf_place_callback place; /* or NULL */
    void *place_user;
    int32_t center;
    int32_t scale;  /* divide columns by their deviation; a constant one is left alone */
    int32_t whiten; /* scores have variance 1, or are 0 for a component without variance */
    int32_t scores; /* 0 leaves them out */
    int64_t solver; /* nf_solver */
} nf_pca_options;
#define NF_PCA_OPTIONS_INIT                                                                        \
    { sizeof(nf_pca_options), 0, 0.0, NULL, NULL, 1, 0, 0, 1, NF_SOLVER_AUTO }

/* Principal components of the table X, of shape (n, d). The outputs, in the result unless `place`
 * takes them, are:
 *
 *   "scores"           (n, k)   what nf_pca_transform gives for X
 *   "components"       (k, d)   orthonormal rows
 *   "variances"        (k)      float64, descending; they divide by n - 1, or by 1 for one row
 *   "variance_ratios"  (k)      float64: shares of the total variance
 *   "mean"             (d)      float64; zeros without `center`
 *   "scale"            (d)      float64: deviations about the true mean; ones without `scale`
 *
 * The largest entry of each component is positive; of entries within 1e-4 of it, relatively, the
 * first. A tall table is never copied, and streams through the GPU if it does not fit there. */
NF_API nf_status nf_pca(nf_context *context, const nf_array *X, const nf_pca_options *options,
                        nf_result **result);

/* The outputs of nf_pca that define a projection, of any real type and on any device. */
typedef struct nf_pca_model {
    uint64_t struct_size;
    const nf_array *components; /* (k, d) */
    const nf_array *mean;       /* (d), or NULL for zeros */
    const nf_array *scale;      /* (d), or NULL for ones */
    const nf_array *variances;  /* (k) to whiten, or else NULL */
} nf_pca_model;
#define NF_PCA_MODEL_INIT                                                                          \
    { sizeof(nf_pca_model), NULL, NULL, NULL, NULL }

/* Rows (n, d) to scores (n, k), and back. The first argument alone sets the working type. */
NF_API nf_status nf_pca_transform(nf_context *context, const nf_array *X, const nf_pca_model *model,
                                  const nf_array *scores);
NF_API nf_status nf_pca_inverse_transform(nf_context *context, const nf_array *scores,
                                          const nf_pca_model *model, const nf_array *X);

#ifdef __cplusplus
}
#endif

#endif
