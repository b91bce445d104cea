/* A SIMD template. float32 entries are widened as they are read, so float32 has only the product.
 */
#include "engines/linalg/cpu/kernels.h"

#include "engines/linalg/cpu/pack.h"

#if NF_REAL_BITS == 64

#include "engines/linalg/cpu/rotate.h"
#include "engines/linalg/cpu/runs.h"
#include "engines/linalg/cpu/stack.h"
#include "engines/linalg/cpu/tridiagonal.h"

const nf_linalg_kernels NF_VARIANT(nf_linalg_kernels_for) = {
    read_run, write_run, stats_of_run, stats_of_each, dot,         add_scaled,
    pack,     pack_left, gemm_packed,  rotate,        solve_small, solve_stack,
};

#else
const nf_linalg_kernels NF_VARIANT(nf_linalg_kernels_for) = {
    .pack = pack, .pack_left = pack_left, .multiply = gemm_packed};
#endif
