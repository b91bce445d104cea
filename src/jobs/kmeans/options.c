/* The options of nf_kmeans, nf_assign and nf_kmeans_series. */
#include "core/options.h"
#include "jobs/kmeans/fit.h"

// clang-format off
#define SHARED_ROWS                                                                                \
    {NF_OPTION(init), NF_CHOICE("k-means++", "random"), .help = "how the start is drawn"},         \
    {NF_OPTION(n_init), NF_WHOLE("N", 1), .help = "runs, of which the least inertia wins"},        \
    {NF_OPTION(max_iter), NF_WHOLE("N", 0), .help = "iterations a run, at most"},                  \
    {NF_OPTION(tol), NF_NONNEGATIVE("T"),                                                          \
     .help = "stop when the centres' summed squared shift is at most T times the mean column "     \
             "variance; under dtw, when the inertia falls by at most T of it"},                    \
    {NF_OPTION(seed), NF_SEED, .help = "the seed of the start"}
// clang-format on

#define METRIC_ROW                                                                                 \
    { NF_OPTION(metric), NF_CHOICE("", "euclidean", "", "cosine") }

static nf_status check_scaling(nf_context *context, int32_t metric, const nf_array *mean,
                               const nf_array *scale) {
    if (!mean != !scale)
        return nf_fail(context, NF_ERROR_VALUE, "give both mean and scale, or neither");
    if (scale && metric == NF_METRIC_COSINE)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{scale} cannot be combined with `metric=\"cosine\"`");
    return NF_OK;
}

static nf_status check_fit(nf_context *context, const void *given) {
    const nf_kmeans_options *options = given;
    return check_scaling(context, options->metric, options->mean, options->scale);
}

static nf_status check_assign(nf_context *context, const void *given) {
    const nf_assign_options *options = given;
    return check_scaling(context, options->metric, options->mean, options->scale);
}

#define NF_OPTIONS_TYPE nf_kmeans_options
static const nf_option OF_TABLES[] = {
    SHARED_ROWS,
    {NF_OPTION(refine), NF_SWITCH,
     .help = "then move the least useful centres to the worst clusters, while that pays"},
    METRIC_ROW,
    {NF_OPTION(reserved), NF_RESERVED},
};
const nf_option_table nf_kmeans_options_table = {
    NF_TABLE("options", NF_KMEANS_OPTIONS_INIT, refine, OF_TABLES), .check = check_fit};
#undef NF_OPTIONS_TYPE

#define NF_OPTIONS_TYPE nf_assign_options
static const nf_option OF_ASSIGN[] = {METRIC_ROW, {NF_OPTION(reserved), NF_RESERVED}};
const nf_option_table nf_assign_table = {
    NF_TABLE("options", NF_ASSIGN_OPTIONS_INIT, struct_size, OF_ASSIGN), .check = check_assign};
#undef NF_OPTIONS_TYPE

#define NF_OPTIONS_TYPE nf_kmeans_series_options
static const nf_option OF_SERIES[] = {
    SHARED_ROWS,
    {NF_OPTION(passes), NF_WHOLE("N", 1),
     .help = "under dtw, the most averaging passes in an iteration; by default as many as pay"},
    {NF_OPTION(reserved), NF_RESERVED},
};
const nf_option_table nf_kmeans_series_table = {
    NF_TABLE("options", NF_KMEANS_SERIES_OPTIONS_INIT, reserved, OF_SERIES), NF_TAKES_MEASURE};
