/* The options of nf_kmeans and nf_kmeans_series. */
#include "core/options.h"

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

#define NF_OPTIONS_TYPE nf_kmeans_options
static const nf_option OF_TABLES[] = {
    SHARED_ROWS,
    {NF_OPTION(refine), NF_SWITCH,
     .help = "then move the least useful centres to the worst clusters, while that pays"},
};
const nf_option_table nf_kmeans_options_table = {
    NF_TABLE("options", NF_KMEANS_OPTIONS_INIT, refine, OF_TABLES)};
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
