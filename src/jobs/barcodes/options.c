/* The options of the barcode calls. */
#include "core/options.h"
#include "jobs/barcodes/rules.h"

// clang-format off
#define FLANKS \
    {NF_OPTION(flanks), NF_TEXT("native|rapid|FRONT,REAR"), \
     .help = "the bases before and after each barcode; by default the kit's own, or native"}
#define CONSTRAINTS \
    {NF_OPTION(gc), NF_TEXT("LEAST-MOST"), .help = "the share of G and C; 0.4-0.6 by default"}, \
    {NF_OPTION(max_run), NF_WHOLE("N", 1), .help = "of one base, across the junctions too"}, \
    {NF_OPTION(max_repeat), NF_WHOLE("N", 1), .help = "copies of two bases in a row, likewise"}, \
    {NF_OPTION(max_stem), NF_WHOLE("N", 1), .help = "base pairs of a hairpin, with the flanks too"}, \
    {NF_OPTION(min_edit), NF_WHOLE("N", 1), \
     .help = "the least edit distance, also to reverse complements; by default from the count " \
             "and length"}, \
    {NF_OPTION(avoid), NF_TEXT("MOTIF,..."), \
     .help = "such as restriction sites, in IUPAC letters; on both strands"}
#define NOISE \
    {NF_OPTION(noise), NF_NUMBER("X", 0, 10, "from 0 to 10"), \
     .help = "multiplies the errors of a usual read"}
#define SHARE(member, text) {NF_OPTION(member), NF_NUMBER("P", 0, 1, "from 0 to 1"), .help = (text)}
// clang-format on

static nf_status check_texts(nf_context *context, const char *flanks, const char *gc,
                             const char *avoid) {
    nf_flanks parsed;
    nf_rules rules;
    NF_TRY(nf_read_flanks(context, flanks, &parsed));
    return nf_read_rules(context, gc, avoid, 1, 1, 1, &rules);
}

#define NF_OPTIONS_TYPE nf_design_options
static const nf_option DESIGN_ROWS[] = {
    FLANKS,
    CONSTRAINTS,
    {NF_OPTION(seed), NF_SEED, .help = "the same seed gives the same kit"},
    {NF_OPTION(rounds), NF_WHOLE("N", 1),
     .help =
         "each tries 15 mutations of each barcode; by default 100, falling to 30 for large kits"},
};

static nf_status check_design(nf_context *context, const void *given) {
    const nf_design_options *options = given;
    return check_texts(context, options->flanks, options->gc, options->avoid);
}

const nf_option_table nf_design_table = {
    NF_TABLE("options", NF_DESIGN_OPTIONS_INIT, rounds, DESIGN_ROWS), .check = check_design};
#undef NF_OPTIONS_TYPE

#define NF_OPTIONS_TYPE nf_review_options
static const nf_option REVIEW_ROWS[] = {
    FLANKS,
    CONSTRAINTS,
    {NF_OPTION(reads), NF_WHOLE("N", 1), .help = "to simulate"},
    NOISE,
    {NF_OPTION(seed), NF_SEED, .help = "of the reads and the random kit"},
};

static nf_status check_review(nf_context *context, const void *given) {
    const nf_review_options *options = given;
    return check_texts(context, options->flanks, options->gc, options->avoid);
}

const nf_option_table nf_review_table = {
    NF_TABLE("options", NF_REVIEW_OPTIONS_INIT, noise, REVIEW_ROWS), .check = check_review};
#undef NF_OPTIONS_TYPE

#define NF_OPTIONS_TYPE nf_simulate_options
static const nf_option SIMULATE_ROWS[] = {
    FLANKS,
    {NF_OPTION(insert), .kind = NF_OPTION_WHOLE, .placeholder = "N",
     .range = {0, 1e6, "from 0 to 1000000"}, .help = "the mean number of bases after the barcode"},
    NOISE,
    SHARE(foreign, "the share of reads with a barcode from outside the kit"),
    SHARE(blank, "the share of reads with no barcode"),
    {NF_OPTION(seed), NF_SEED, .help = "the same seed gives the same reads"},
    {NF_OPTION(first), NF_WHOLE("N", 0)},
};

static nf_status check_simulate(nf_context *context, const void *given) {
    const nf_simulate_options *options = given;
    if (options->foreign + options->blank > 1)
        return nf_fail(context, NF_ERROR_VALUE, "{foreign} and {blank} add up to more than 1");
    return check_texts(context, options->flanks, NULL, NULL);
}

const nf_option_table nf_simulate_table = {
    NF_TABLE("options", NF_SIMULATE_OPTIONS_INIT, first, SIMULATE_ROWS), .check = check_simulate};
#undef NF_OPTIONS_TYPE

#define NF_OPTIONS_TYPE nf_demux_options
static const nf_option DEMUX_ROWS[] = {
    FLANKS,
    {NF_OPTION(min_score), NF_NUMBER("S", -INFINITY, INFINITY, "a number"),
     .help = "the least log-odds of a barcode over one from outside the kit"},
    {NF_OPTION(min_margin), NF_NONNEGATIVE("M"), .help = "the least log-odds over the runner-up"},
};

static nf_status check_demux(nf_context *context, const void *given) {
    return check_texts(context, ((const nf_demux_options *)given)->flanks, NULL, NULL);
}

const nf_option_table nf_demux_table = {
    NF_TABLE("options", NF_DEMUX_OPTIONS_INIT, min_margin, DEMUX_ROWS), .check = check_demux};
