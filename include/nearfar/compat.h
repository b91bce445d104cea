/* libnearfar_compat: the function of the CUDA pca program. It is no part of nearfar.h. */
#ifndef NEARFAR_COMPAT_H
#define NEARFAR_COMPAT_H

#ifdef __cplusplus
extern "C" {
#endif

/* Factors the transpose of the row-major M x N matrix D as U diag(SIGMA) V_T, as nf_svd does. D is
 * not centred, and not changed. The outputs are row-major and from malloc, so free them:
 *
 *   U      N x N, orthogonal
 *   SIGMA  N values, descending; those from M on are 0. *SIGMAm is N, and *SIGMAn is M
 *   V_T    M x M; its rows past the rank are 0
 *   D_HAT  M x K: D times the first K columns of U
 *
 * K is the fewest components, at least 1, with `retention` percent or more of the squared values.
 * On failure the pointers are NULL, K is 0, and a line on standard error says why.
 *
 * The library also has the symbol that a C++ declaration without extern "C" asks for. */
__attribute__((visibility("default"))) void SVD_and_PCA(int M, int N, double *D, double **U,
                                                        double **SIGMA, double **V_T, int *SIGMAm,
                                                        int *SIGMAn, double **D_HAT, int *K,
                                                        int retention);

#ifdef __cplusplus
}
#endif

#endif
