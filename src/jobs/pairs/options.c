/* The options of nf_pairs. */
#include "core/options.h"
#include "core/context.h"

#define NF_OPTIONS_TYPE nf_pairs_options
static const nf_option ROWS[] = {
    {NF_OPTION(max_distance), NF_NUMBER("D", -INFINITY, INFINITY, "a number"),
     NF_HAS(has_max_distance), .help = "keep the pairs at most this far apart; required"},
    {NF_OPTION(reserved), NF_RESERVED},
};

static nf_status check(nf_context *context, const void *given) {
    const nf_pairs_options *options = given;
    if (options->has_max_distance) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "pairs needs {max_distance}");
}

const nf_option_table nf_pairs_table = {NF_TABLE("options", NF_PAIRS_OPTIONS_INIT, reserved, ROWS),
                                        NF_TAKES_MEASURE, .check = check};
