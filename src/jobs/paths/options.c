/* The options of nf_shortest_paths. */
#include "core/options.h"

#define NF_OPTIONS_TYPE nf_paths_options
static const nf_option ROWS[] = {
    {NF_OPTION(directed), NF_SWITCH,
     .help = "an edge leads one way; otherwise both ways, and the lighter direction counts"},
    {NF_OPTION(unweighted), NF_SWITCH, .help = "count edges in place of adding weights"},
    {NF_OPTION(missing), NF_NUMBER("VALUE", 0), NF_HAS(has_missing),
     .help = "means no edge in a matrix, as inf and an empty cell do; needed if there are zeros "
             "off the diagonal"},
    {NF_OPTION(method), NF_CHOICE("auto", "floyd-warshall", "dijkstra", "", "", "hierarchy"),
     .help = "auto takes the fastest"},
    {NF_OPTION(max_distance), NF_NUMBER("D", 0, INFINITY, "0 or more"), NF_HAS(has_max_distance),
     .help = "a longer path counts as none"},
    {NF_OPTION(reserved), NF_RESERVED},
};
const nf_option_table nf_paths_table = {NF_TABLE("options", NF_PATHS_OPTIONS_INIT, method, ROWS)};
