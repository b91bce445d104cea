/* The options of nf_pca. */
#include "core/options.h"
#include "core/context.h"

#define NF_OPTIONS_TYPE nf_pca_options
static const nf_option ROWS[] = {
    {NF_OPTION(k), NF_WHOLE("N", 1), .help = "keep this many components"},
    {NF_OPTION(retain),
     NF_NUMBER("SHARE", DBL_TRUE_MIN, 1, "a share above 0 and at most 1, such as 0.9"),
     .help = "keep the fewest that reach this share of the variance, such as 0.9"},
    {NF_OPTION(scale), NF_SWITCH, .help = "first divide each column by its deviation"},
    {NF_OPTION(whiten), NF_SWITCH, .help = "give the scores variance 1"},
    {NF_OPTION(center), NF_SWITCH, .help = "first subtract each column's mean",
     .off = {"no_center", "leave the means in"}},
    {NF_OPTION(solver), NF_SOLVERS,
     .help = "auto takes the fastest that keeps the components accurate"},
};

static nf_status check(nf_context *context, const void *given) {
    const nf_pca_options *options = given;
    if (options->k == 0 || options->retain == 0) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "give {k} or {retain}, not both");
}

const nf_option_table nf_pca_table = {NF_TABLE("options", NF_PCA_OPTIONS_INIT, solver, ROWS),
                                      .check = check};
