/* The options of nf_sample. */
#include "core/options.h"
#include "engines/pairs/measure.h"

#define NF_OPTIONS_TYPE nf_sample_options
static const nf_option ROWS[] = {
    {NF_OPTION(count), NF_WHOLE("N", 1), .help = "stop at this many picks"},
    {NF_OPTION(threshold), NF_NUMBER("T", -INFINITY, INFINITY, "a number"), NF_HAS(has_threshold),
     .help = "keep picks at least this far apart"},
    {NF_OPTION(rule), NF_CHOICE("", "chain", "maxmin", "pack"),
     .help = "pick the farthest from the latest pick, or from its nearest pick, or pack in as "
             "many as possible; chain with a threshold, otherwise maxmin"},
};

static nf_status check(nf_context *context, const void *given) {
    const nf_sample_options *options = given;
    if (options->count == 0 && !options->has_threshold)
        return nf_fail(context, NF_ERROR_VALUE, "sample needs {count} or {threshold}");
    if (options->rule == NF_RULE_PACK && !options->has_threshold)
        return nf_fail(context, NF_ERROR_VALUE, "`rule=\"pack\"` needs {threshold}");
    NF_TRY(nf_require_distance(context, options->measure, "sample"));
    return nf_require_symmetry(context, options->measure, "sample");
}

const nf_option_table nf_sample_table = {NF_TABLE("options", NF_SAMPLE_OPTIONS_INIT, rule, ROWS),
                                         NF_TAKES_MEASURE, .check = check};
