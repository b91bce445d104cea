/* The options of nf_matrix_profile, nf_motifs and nf_discords. */
#include "core/options.h"

#define EXCLUSION                                                                                  \
    NF_OPTION(exclusion), NF_WHOLE("N", 0),                                                        \
        .help = "windows at most N apart are no neighbours; by default a quarter of their length"
#define NORMALIZE                                                                                  \
    NF_OPTION(normalize), NF_CHOICE("none", "z", "mean"),                                          \
        .help = "z ignores level and scale, and mean only the level"
#define SIDE                                                                                       \
    NF_OPTION(side), NF_CHOICE("none", "left", "right"),                                           \
        .help = "left takes only earlier windows as neighbours, and right only later ones"

#define NF_OPTIONS_TYPE nf_matrix_profile_options
static const nf_option PROFILE[] = {
    {NF_OPTION(k), NF_WHOLE("N", 1), .help = "the neighbours of each window"},
    {EXCLUSION},
    {NORMALIZE},
    {SIDE},
};
const nf_option_table nf_matrix_profile_table = {
    NF_TABLE("options", NF_MATRIX_PROFILE_OPTIONS_INIT, side, PROFILE)};
#undef NF_OPTIONS_TYPE

#define NF_OPTIONS_TYPE nf_motifs_options
static const nf_option MOTIFS[] = {
    {NF_OPTION(count), NF_WHOLE("N", 1), .help = "the most motifs"},
    {NF_OPTION(matches), NF_WHOLE("N", 2), .help = "the most positions in a motif"},
    {NF_OPTION(max_distance), NF_NUMBER("D", 0, INFINITY, "0 or more"), NF_HAS(has_max_distance),
     .help = "only matches at most this far from a motif's first window"},
    {EXCLUSION},
    {NORMALIZE},
};
const nf_option_table nf_motifs_table = {
    NF_TABLE("options", NF_MOTIFS_OPTIONS_INIT, normalize, MOTIFS)};
#undef NF_OPTIONS_TYPE

#define NF_OPTIONS_TYPE nf_discords_options
static const nf_option DISCORDS[] = {
    {NF_OPTION(count), NF_WHOLE("N", 1), .help = "the most discords"},
    {EXCLUSION},
    {NORMALIZE},
    {SIDE},
    {NF_OPTION(warmup), NF_WHOLE("N", 0),
     .help = "the first N windows are no discords, or with side right the last; by default 0, but "
             "with a side about four times their length"},
};
const nf_option_table nf_discords_table = {
    NF_TABLE("options", NF_DISCORDS_OPTIONS_INIT, warmup, DISCORDS)};
