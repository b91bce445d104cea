/* The tables of the templates. */
#include "engines/elastic/cpu/kernels.h"

NF_DEFINE_DISPATCH(nf_bound_kernels, nf_bound_kernels_for)
NF_DEFINE_DISPATCH(nf_lane_kernels, nf_lane_kernels_for)
NF_DEFINE_DISPATCH(nf_wave_kernels, nf_wave_kernels_for)
