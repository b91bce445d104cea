/* The options of nf_kmedoids and nf_silhouette. */
#include <string.h>

#include "core/options.h"
#include "engines/pairs/measure.h"

static nf_status check_measure(nf_context *context, const nf_measure *given, bool precomputed,
                               const char *user) {
    NF_TRY(nf_require_distance(context, given, user));
    NF_TRY(nf_require_symmetry(context, given, user));
    nf_measure measure;
    NF_TRY(nf_read_options(context, &nf_measure_table, given, &measure));
    for (size_t at = 0; precomputed && at < nf_measure_table.count; at++) {
        const nf_option *row = &nf_measure_table.rows[at];
        if (memcmp((const char *)&measure + row->offset,
                   (const char *)nf_measure_table.defaults + row->offset, row->size) != 0)
            return nf_fail(context, NF_ERROR_VALUE, "`%s` does not apply to precomputed distances",
                           row->offset == offsetof(nf_measure, radius_percent) ? "radius"
                                                                               : row->name);
    }
    return NF_OK;
}

#define PRECOMPUTED_ROW                                                                            \
    { NF_OPTION(precomputed), NF_SWITCH, .help = "the input is the square matrix of distances" }

#define NF_OPTIONS_TYPE nf_kmedoids_options
static const nf_option KMEDOIDS_ROWS[] = {
    {NF_OPTION(max_k), NF_WHOLE("N", 2),
     .help = "try each k up to N, and keep the one with the best silhouette"},
    {NF_OPTION(n_init), NF_WHOLE("N", 1), .help = "runs, of which the least inertia wins"},
    {NF_OPTION(max_iter), NF_WHOLE("N", 0), .help = "passes over the series in a run, at most"},
    {NF_OPTION(seed), NF_SEED, .help = "the seed of the starts"},
    PRECOMPUTED_ROW,
    {NF_OPTION(reserved), NF_RESERVED},
};

static nf_status check_kmedoids(nf_context *context, const void *given) {
    const nf_kmedoids_options *options = given;
    return check_measure(context, options->measure, options->precomputed, "kmedoids");
}

const nf_option_table nf_kmedoids_table = {
    NF_TABLE("options", NF_KMEDOIDS_OPTIONS_INIT, reserved, KMEDOIDS_ROWS), NF_TAKES_MEASURE,
    .check = check_kmedoids};

#undef NF_OPTIONS_TYPE
#define NF_OPTIONS_TYPE nf_silhouette_options
static const nf_option SILHOUETTE_ROWS[] = {PRECOMPUTED_ROW, {NF_OPTION(reserved), NF_RESERVED}};

static nf_status check_silhouette(nf_context *context, const void *given) {
    const nf_silhouette_options *options = given;
    return check_measure(context, options->measure, options->precomputed, "silhouette");
}

const nf_option_table nf_silhouette_table = {
    NF_TABLE("options", NF_SILHOUETTE_OPTIONS_INIT, reserved, SILHOUETTE_ROWS), NF_TAKES_MEASURE,
    .check = check_silhouette};
