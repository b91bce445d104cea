/* The options of nf_distances. */
#include "core/options.h"
#include "engines/pairs/measure.h"

#define NF_OPTIONS_TYPE nf_distances_options
static const nf_option ROWS[] = {
    {NF_OPTION(condensed), NF_SWITCH, .help = "only the pairs i < j, row by row, as one vector"},
};

static nf_status check(nf_context *context, const void *given) {
    const nf_distances_options *options = given;
    if (!options->condensed) return NF_OK;
    return nf_require_symmetry(context, options->measure, NF_NAME("condensed"));
}

const nf_option_table nf_distances_table = {
    NF_TABLE("options", NF_DISTANCES_OPTIONS_INIT, condensed, ROWS), NF_TAKES_MEASURE,
    .check = check};
