#include "jobs/paths/cpu/ops.h"

#include "core/threads.h"
#include "jobs/paths/cpu/minplus.h"
#include "jobs/paths/cpu/passes.h"
#include "jobs/paths/cpu/trees.h"

NF_DEFINE_DISPATCH(nf_minplus_kernels, nf_minplus_kernels_for)
NF_DEFINE_DISPATCH(nf_pass_kernels, nf_pass_kernels_for)
NF_DEFINE_DISPATCH(nf_tree_kernels, nf_tree_kernels_for)

static nf_status pick_row(void *argument, int64_t row, int worker) {
    (void)worker;
    const nf_picking picking = *(const nf_picking *)argument;
    for (int64_t column = 0; column < picking.columns; column++)
        nf_pick_cell(&picking, row, column);
    return NF_OK;
}

static nf_status pick(nf_context *context, const nf_picking *given) {
    nf_picking picking = *given;
    const double seconds = 1e-9 * (double)picking.rows * (double)picking.columns;
    return nf_parallel_for(context, nf_workers_for(context, picking.rows, seconds), picking.rows,
                           pick_row, &picking);
}

const nf_paths_ops nf_paths_cpu_ops = {nf_paths_cpu_survey, nf_paths_cpu_load, nf_paths_cpu_close,
                                       nf_paths_cpu_trace, pick};
