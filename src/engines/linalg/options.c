/* The options of nf_eigh and nf_svd. */
#include "core/options.h"

#define NF_OPTIONS_TYPE nf_solver_options
static const nf_option ROWS[] = {
    {NF_OPTION(solver), NF_SOLVERS,
     .help = "auto takes the fastest that keeps the values accurate"},
    {NF_OPTION(max_sweeps), NF_WHOLE("N", 1)},
};
const nf_option_table nf_solver_table = {
    NF_TABLE("options", NF_SOLVER_OPTIONS_INIT, max_sweeps, ROWS)};
