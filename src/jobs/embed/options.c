/* The options of nf_embed. */
#include "core/options.h"
#include "engines/pairs/measure.h"

#define NF_OPTIONS_TYPE nf_embed_options
static const nf_option ROWS[] = {
    {NF_OPTION(dims), NF_WHOLE("N", 1), .help = "dimensions of the map"},
    {NF_OPTION(neighbors), NF_WHOLE("N", 1),
     .help = "neighbours of each series in the graph; fewer follow curves more closely, but may "
             "leave it in "
             "parts"},
    {NF_OPTION(clusters), NF_WHOLE("N", 1), .help = "also run k-means on the map"},
    {NF_OPTION(landmarks), NF_WHOLE("N", 1),
     .help = "lay out N series that lie far apart, and place the rest by them; by default all, if "
             "they fit"},
    {NF_OPTION(seed), NF_SEED, .help = "the seed of k-means"},
    {NF_OPTION(geodesics), NF_SWITCH, .help = "also return the geodesics"},
};

static nf_status check(nf_context *context, const void *given) {
    const nf_embed_options *options = given;
    NF_TRY(nf_require_distance(context, options->measure, "embed"));
    return nf_require_symmetry(context, options->measure, "embed");
}

const nf_option_table nf_embed_table = {NF_TABLE("options", NF_EMBED_OPTIONS_INIT, geodesics, ROWS),
                                        NF_TAKES_MEASURE, .check = check};
