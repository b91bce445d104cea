/* The tables of the templates. */
#include "engines/nearest/cpu/gemm.h"
#include "engines/nearest/cpu/kernels.h"
#include "engines/nearest/minima.h"

NF_DEFINE_DISPATCH(nf_box_kernels, nf_box_kernels_for)
NF_DEFINE_DISPATCH(nf_diagonal_kernels, nf_diagonal_kernels_for)
NF_DEFINE_DISPATCH(nf_minima_kernels, nf_minima_kernels_for)
NF_DEFINE_DISPATCH(nf_packing_kernels, nf_packing_kernels_for)
NF_DEFINE_FLOAT_DISPATCH(nf_product_kernels, nf_product_kernels_for)
