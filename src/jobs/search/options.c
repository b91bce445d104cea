/* The options of the searches, and of nf_distance_profile. */
#include "core/options.h"
#include "core/context.h"

#define NORMALIZE                                                                                  \
    NF_OPTION(normalize), NF_CHOICE("none", "z", "mean"),                                          \
        .help = "z ignores level and scale, and mean only the level"

#define NF_OPTIONS_TYPE nf_search_options
static const nf_option SEARCH[] = {
    {NF_OPTION(k), NF_WHOLE("N", 1), .help = "the most matches; 1, or all with a maximum distance"},
    {NF_OPTION(max_distance), NF_NUMBER("D", 0, INFINITY, "0 or more"), NF_HAS(has_max_distance),
     .help = "only matches at most this far away"},
    {NF_OPTION(exclusion), NF_WHOLE("N", 0),
     .help = "a match bars the positions at most N from it; by default a quarter of the query"},
    {NORMALIZE},
    {NF_OPTION(metric), NF_CHOICE("dtw", "euclidean"), .help = "dtw lets a match warp",
     .why_no_other = "a search skips most windows by lower bounds, which the others lack"},
    NF_RADIUS_ROWS("under dtw, warp by at most R samples, or a share of the query such as 7%"),
    {NF_OPTION(own_position), NF_WHOLE("N", 0)},
    {NF_OPTION(reserved), NF_RESERVED},
};

static nf_status check(nf_context *context, const void *given) {
    const nf_search_options *options = given;
    if (options->radius != NF_NO_RADIUS && options->radius_percent >= 0)
        return nf_fail(context, NF_ERROR_VALUE, "{radius} is given both in samples and as a share");
    if (options->metric != NF_METRIC_EUCLIDEAN ||
        (options->radius <= 0 && options->radius_percent <= 0))
        return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "{radius} needs `metric=\"dtw\"`");
}

const nf_option_table nf_search_table = {
    NF_TABLE("options", NF_SEARCH_OPTIONS_INIT, reserved, SEARCH), .check = check};
#undef NF_OPTIONS_TYPE

#define NF_OPTIONS_TYPE nf_profile_options
static const nf_option PROFILE[] = {{NORMALIZE}};
const nf_option_table nf_profile_table = {
    NF_TABLE("options", NF_PROFILE_OPTIONS_INIT, normalize, PROFILE)};
