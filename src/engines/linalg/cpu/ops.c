#include "engines/linalg/cpu/ops.h"

NF_DEFINE_DISPATCH(nf_linalg_kernels, nf_linalg_kernels_for)

const nf_linalg_ops nf_linalg_cpu_ops = {
    nf_cpu_transfer,         nf_cpu_gemm,        nf_cpu_column_stats,
    nf_cpu_cholesky_panel,   nf_cpu_qr_panel,    nf_cpu_sweep,
    nf_lapack_find,          nf_lapack_eigen,    nf_lapack_svd,
    nf_cpu_direct_is_faster, nf_cpu_quick_eigen, nf_cpu_direct_svd_is_faster,
    nf_cpu_solve_stack,
};
