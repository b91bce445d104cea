#include "options.h"

#include <math.h>

const settings DEFAULT_SETTINGS = {
    .device = "auto",
    .measure = NF_MEASURE_INIT,
    .reading = NF_LOAD_OPTIONS_INIT,
    .k = 1,
    .threshold = NAN,
    .start = "0",
};

#define AT(member) offsetof(settings, member)

// clang-format off
const option OPTIONS[] = {
    {FOR_DISTANCES, 0, "condensed", NULL, SWITCH, 1, AT(condensed),
     "only the pairs i < j, row by row, one a line"},

    {FOR_NEIGHBORS, 'k', "k", "N", WHOLE, 1, AT(k),
     "neighbours for each series"},

    {FOR_SAMPLE, 0, "count", "N", WHOLE, 1, AT(count),
     "stop at this many picks"},
    {FOR_SAMPLE, 0, "threshold", "T", REAL, -1, AT(threshold),
     "keep picks at least this far apart"},
    {FOR_SAMPLE, 0, "rule", "chain|maxmin", CHOICE, NF_RULE_CHAIN, AT(rule),
     "pick the farthest from the latest pick, or from its nearest pick; chain with --threshold, "
     "otherwise maxmin"},
    {FOR_SAMPLE, 0, "start", "I[,J...]", TEXT, 0, AT(start),
     "the first picks, the latest last"},

    {FOR_MEASURE, 0, "metric", "dtw|euclidean", CHOICE, NF_METRIC_DTW, AT(measure.metric),
     "euclidean does not warp, and needs equal lengths"},
    {FOR_MEASURE, 0, "cost", "squared|absolute", CHOICE, NF_COST_SQUARED, AT(measure.cost),
     "of a pair of samples"},
    {FOR_MEASURE, 0, "root", NULL, SWITCH, 1, AT(measure.root),
     "with squared cost, take the square root"},
    {FOR_MEASURE, 0, "no-root", NULL, SWITCH, 0, AT(measure.root),
     "leave the sum as it is"},
    {FOR_MEASURE, 0, "radius", "R", WHOLE, 0, AT(measure.radius),
     "warp by at most R samples, beyond the difference in length"},
    {FOR_MEASURE, 0, "penalty", "P", REAL, 0, AT(measure.penalty),
     "added for each step off the diagonal"},
    {FOR_MEASURE, 0, "normalize", "none|z", CHOICE, NF_NORMALIZE_NONE, AT(measure.normalize),
     "z: each series and channel to mean 0 and deviation 1"},
    {FOR_MEASURE, 0, "open-ends", NULL, SWITCH, 1, AT(measure.open_ends),
     "match all of a series of A with any stretch of the other"},

    {FOR_READING, 0, "columns", "COLS", TEXT, 0, AT(reading.columns),
     "compute on these: names, or numbers from 0 (-1 is the last), as in 0,2-5"},
    {FOR_READING, 0, "ignore-columns", "COLS", TEXT, 0, AT(reading.ignore_columns),
     "leave these out"},
    {FOR_READING, 0, "label-column", "COL|none", TEXT, 0, AT(reading.label_column),
     "the class of each series"},
    {FOR_READING, 0, "header", NULL, SWITCH, NF_HEADER_YES, AT(reading.header),
     "the first row names the columns"},
    {FOR_READING, 0, "no-header", NULL, SWITCH, NF_HEADER_NO, AT(reading.header),
     "the first row is data"},
    {FOR_READING, 0, "drop-missing", NULL, SWITCH, 1, AT(reading.drop_missing),
     "drop rows with a missing cell, and add the input's row to the output"},
    {FOR_READING, 0, "layout", "rows|columns|long", CHOICE, NF_LAYOUT_ROWS, AT(reading.layout),
     "a series is a row, a column, or the rows that share an id"},
    {FOR_READING, 0, "id-column", "COL", TEXT, 0, AT(reading.id_column),
     "names each series"},
    {FOR_READING, 0, "time-column", "COL", TEXT, 0, AT(reading.time_column),
     "holds times, which order the long layout"},
    {FOR_READING, 0, "names", "FILE", PATH, 0, AT(reading.names),
     "a name a line, or FASTA, for the series of A"},
    {FOR_READING, 0, "separator", "MARK|tab|blanks", TEXT, 0, AT(reading.separator),
     "between cells; overrides the guess"},
    {FOR_READING, 0, "decimal", ".|,", TEXT, 0, AT(reading.decimal),
     "the decimal mark; overrides the guess"},

    {FOR_OUTPUT, 'o', "output", "FILE", PATH, 0, AT(output),
     "write .csv, .tsv, .json or .npy, not CSV to standard output"},

    {FOR_ALL, 0, "device", "auto|cpu|cuda[:N]", TEXT, 0, AT(device),
     "auto takes the GPU when the job repays its start"},
    {FOR_ALL, 0, "threads", "N", WHOLE, 1, AT(threads),
     "use N threads, not one for each CPU"},
    {FOR_ALL, 0, "precision", "single|double", CHOICE, NF_FLOAT32, AT(reading.dtype),
     "double, unless all inputs are float32 files"},
    {FOR_ALL, 'q', "quiet", NULL, SWITCH, 1, AT(quiet),
     "no progress and no summary"},
    {FOR_ALL, 'h', "help", NULL, SWITCH, 1, AT(help),
     "show this help"},
};
// clang-format on

const size_t OPTION_COUNT = COUNT_OF(OPTIONS);
