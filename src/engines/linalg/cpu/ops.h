/* The CPU's ops, which engines/linalg/ops.h describes. */
#ifndef NF_ENGINES_LINALG_CPU_OPS_H
#define NF_ENGINES_LINALG_CPU_OPS_H

#include "core/progress.h"
#include "core/threads.h"
#include "engines/linalg/cpu/kernels.h"

/* One core's rough pace, for choosing how many to start. */
#define NF_SECONDS_PER_ENTRY 1e-9
#define NF_SECONDS_PER_TERM 1e-10 /* of a product */

nf_status nf_cpu_transfer(nf_context *context, const nf_transfer *transfer);
nf_status nf_cpu_column_stats(nf_context *context, const nf_matrix *matrix, nf_stats *stats);
nf_status nf_cpu_gemm(nf_context *context, const nf_product *product);
nf_status nf_cpu_cholesky_panel(nf_context *context, const nf_cholesky_panel *panel);
nf_status nf_cpu_qr_panel(nf_context *context, const nf_qr_panel *panel);
nf_status nf_cpu_sweep(nf_context *context, const nf_sweep *sweep);
bool nf_cpu_direct_is_faster(nf_context *context, int64_t n);
nf_status nf_cpu_quick_eigen(nf_context *context, nf_matrix matrix, double *values, bool *sound);
bool nf_cpu_direct_svd_is_faster(int64_t rows, int64_t columns);
nf_status nf_cpu_solve_stack(nf_context *context, const nf_stack *stack);

bool nf_lapack_find(nf_library_path *path);
bool nf_lapack_is_faster(int64_t n, int64_t entries);
nf_status nf_lapack_eigen(nf_context *context, nf_matrix matrix, double *values, bool *sound);
nf_status nf_lapack_svd(nf_context *context, nf_matrix wide, double *values,
                        nf_matrix short_vectors, nf_matrix long_vectors);

#endif
