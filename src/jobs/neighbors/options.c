/* The options of nf_neighbors. */
#include "core/options.h"

#define NF_OPTIONS_TYPE nf_neighbors_options
static const nf_option ROWS[] = {
    {NF_OPTION(k), NF_WHOLE("N", 1), .help = "neighbours for each series"},
};
const nf_option_table nf_neighbors_table = {NF_TABLE("options", NF_NEIGHBORS_OPTIONS_INIT, k, ROWS),
                                            NF_TAKES_MEASURE};
