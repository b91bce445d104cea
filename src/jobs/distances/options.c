/* The options of nf_distances. */
#include "core/options.h"

#define NF_OPTIONS_TYPE nf_distances_options
static const nf_option ROWS[] = {
    {NF_OPTION(condensed), NF_SWITCH, .help = "only the pairs i < j, row by row, as one vector"},
};
const nf_option_table nf_distances_table = {
    NF_TABLE("options", NF_DISTANCES_OPTIONS_INIT, condensed, ROWS), NF_TAKES_MEASURE};
