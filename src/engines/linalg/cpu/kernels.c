/* A SIMD template. float32 entries are widened as they are read, so only float64 is compiled. */
#include "engines/linalg/cpu/kernels.h"

#include "simd/simd.h"

#if NF_REAL_BITS == 64

#include "engines/linalg/cpu/product.h"
#include "engines/linalg/cpu/rotate.h"
#include "engines/linalg/cpu/runs.h"
#include "engines/linalg/cpu/stack.h"
#include "engines/linalg/cpu/tridiagonal.h"

const nf_linalg_kernels NF_VARIANT(nf_linalg_kernels_for) = {
    read_run, write_run, stats_of_run, stats_of_each, dot,         add_scaled,
    pack,     pack_left, gemm_packed,  rotate,        solve_small, solve_stack,
};

#else
const nf_linalg_kernels NF_VARIANT(nf_linalg_kernels_for) = {0};
#endif
