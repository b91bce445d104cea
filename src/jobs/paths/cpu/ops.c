#include "jobs/paths/cpu/ops.h"

#include "jobs/paths/cpu/minplus.h"
#include "jobs/paths/cpu/passes.h"
#include "jobs/paths/cpu/trees.h"

NF_DEFINE_DISPATCH(nf_minplus_kernels, nf_minplus_kernels_for)
NF_DEFINE_DISPATCH(nf_pass_kernels, nf_pass_kernels_for)
NF_DEFINE_DISPATCH(nf_tree_kernels, nf_tree_kernels_for)

const nf_paths_ops nf_paths_cpu_ops = {nf_paths_cpu_survey, nf_paths_cpu_load, nf_paths_cpu_close,
                                       nf_paths_cpu_trace};
