/* Which flags each group has: the rows of the library's tables, and the command's own. */
#include "flags/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/message.h"
#include "output/terminal.h"

const settings DEFAULT_SETTINGS = {
    .device = "auto",
    .measure = NF_MEASURE_INIT,
    .reading = NF_LOAD_OPTIONS_INIT,
    .distances = NF_DISTANCES_OPTIONS_INIT,
    .neighbors = NF_NEIGHBORS_OPTIONS_INIT,
    .pairs = NF_PAIRS_OPTIONS_INIT,
    .sample = NF_SAMPLE_OPTIONS_INIT,
    .start = "0",
    .search = NF_SEARCH_OPTIONS_INIT,
    .matrix_profile = NF_MATRIX_PROFILE_OPTIONS_INIT,
    .motifs = NF_MOTIFS_OPTIONS_INIT,
    .discords = NF_DISCORDS_OPTIONS_INIT,
    .kmeans = NF_KMEANS_OPTIONS_INIT,
    .kmeans_series = NF_KMEANS_SERIES_OPTIONS_INIT,
    .init = "k-means++",
    .center_metric = NF_METRIC_EUCLIDEAN,
    .kmedoids = NF_KMEDOIDS_OPTIONS_INIT,
    .silhouette = NF_SILHOUETTE_OPTIONS_INIT,
    .pca = NF_PCA_OPTIONS_INIT,
    .paths = NF_PATHS_OPTIONS_INIT,
    .embed = NF_EMBED_OPTIONS_INIT,
    .design = NF_DESIGN_OPTIONS_INIT,
    .review = NF_REVIEW_OPTIONS_INIT,
    .simulate = NF_SIMULATE_OPTIONS_INIT,
    .demux = NF_DEMUX_OPTIONS_INIT,
};

typedef struct section {
    unsigned group;
    const nf_option_table *table;
    size_t base;
    const char *only, *except; /* names of rows, with spaces between */
    nf_option row;             /* in place of a table */
} section;

#define NF_OPTIONS_TYPE settings
#define TABLE(name, member) .table = &(name), .base = offsetof(settings, member)
#define OWN(name, member, kind, ...) .row = {NF_OPTION_AS(name, member), kind, .help = __VA_ARGS__}

// clang-format off
static const section SECTIONS[] = {
    {FOR_DISTANCES, TABLE(nf_distances_table, distances)},
    {FOR_NEIGHBORS, TABLE(nf_neighbors_table, neighbors)},
    {FOR_PAIRS, TABLE(nf_pairs_table, pairs)},
    {FOR_SAMPLE, TABLE(nf_sample_table, sample)},
    {FOR_SAMPLE, OWN("start", start, NF_TEXT("I[,J...]"), "the first picks, the latest last")},
    {FOR_SAMPLE, OWN("many", many, NF_SWITCH,
        "A is a batch of point clouds, each sampled by itself, by default under the euclidean "
        "metric; adds the column cloud")},

    {FOR_SEARCH, TABLE(nf_search_table, search)},
    {FOR_SEARCH, OWN("query_at", query_at, NF_TEXT("POSITION|TIME"),
        "take the query from SERIES, and skip its own place; position=N and time=N say which a "
        "whole number is")},
    {FOR_SEARCH, OWN("length", length, NF_WHOLE("M", 1), "of that query, in samples")},
    {FOR_SEARCH, OWN("many", many, NF_SWITCH,
        "QUERY is a collection of queries; adds the column query")},
    {FOR_SEARCH, OWN("profile", profile, NF_SWITCH, "write the distance at every position")},
    {FOR_WINDOWS, OWN("length", window, NF_TEXT("M|DURATION"),
        "of a window; required. Samples, or with even times a duration such as 90s, 30min, 2h or 1d")},
    {FOR_MATRIX_PROFILE, TABLE(nf_matrix_profile_table, matrix_profile)},
    {FOR_MOTIFS, TABLE(nf_motifs_table, motifs)},
    {FOR_DISCORDS, TABLE(nf_discords_table, discords)},
    {FOR_SEARCH | FOR_WINDOWS, OWN("raw", raw, NF_CHOICE("", "float32", "float64"),
        "SERIES holds bare numbers, as .f32 and .f64 files do")},
    {FOR_SEARCH | FOR_WINDOWS, OWN("channels", channels, NF_WHOLE("N", 1), "that take turns in a raw file")},
    {FOR_SEARCH | FOR_WINDOWS, OWN("missing_rows", missing_rows, NF_CHOICE("", "gap", "ignore"),
        "where the times show them: make the next sample a gap, or let windows span them")},

    {FOR_KMEANS, OWN("k", clusters, NF_WHOLE("N", 1),
        "clusters; with --init FILE, by default its rows. Of a range, such as 2-8, the one with "
        "the best silhouette")},
    {FOR_KMEANS, OWN("scale", scale, NF_SWITCH,
        "first bring each column to mean 0 and deviation 1")},
    {FOR_KMEANS, OWN("init", init, NF_TEXT("k-means++|random|FILE"),
        "the start; FILE holds centres in the input's units, and brings their scales and measure")},
    {FOR_KMEANS, TABLE(nf_kmeans_options_table, kmeans), .except = "init"},
    {FOR_KMEANS, TABLE(nf_kmeans_series_table, kmeans_series), .except = "init"},
    {FOR_KMEANS, OWN("weight_column", reading.weight_column, NF_TEXT("COL"),
        "weighs each row; one of weight 0 only gets a label")},
    {FOR_KMEANS, OWN("centers", model_output, NF_TEXT("FILE"),
        "also write the centres, in the input's units, for nearfar assign")},
    {FOR_CENTERS, OWN("metric", center_metric, NF_CHOICE("dtw", "euclidean", "", "cosine"),
        "cosine is spherical k-means; dtw takes series, of any lengths and channels, and the next three options",
        .why_no_other = "a mean minimises no other. For adtw give dtw and --penalty, and for the rest use nearfar kmedoids")},
    {FOR_CENTERS, TABLE(nf_measure_table, measure), .only = "radius penalty normalize"},

    {FOR_KMEDOIDS, OWN("k", clusters, NF_WHOLE("N", 1),
        "clusters; of a range, such as 2-8, the one with the best silhouette")},
    {FOR_KMEDOIDS, TABLE(nf_kmedoids_table, kmedoids), .except = "max_k"},
    {FOR_SILHOUETTE, TABLE(nf_silhouette_table, silhouette)},
    {FOR_ALIGN, OWN("costs", costs, NF_SWITCH, "A is the matrix of the cells' costs, and there is no B")},

    {FOR_PATHS, OWN("from", from, NF_TEXT("NODE"), "write only the route from this node,")},
    {FOR_PATHS, OWN("to", to, NF_TEXT("NODE"), "to this one")},
    {FOR_PATHS, OWN("sources", sources, NF_TEXT("NODE[,NODE...]"),
        "write only the rows of these nodes")},
    {FOR_PATHS, OWN("targets", targets, NF_TEXT("NODE[,NODE...]"),
        "write only the columns of these nodes")},
    {FOR_PATHS, TABLE(nf_load_table, reading), .only = "directed"},
    {FOR_PATHS, TABLE(nf_paths_table, paths), .except = "directed"},

    {FOR_PCA, TABLE(nf_pca_table, pca)},
    {FOR_PCA, OWN("components", model_output, NF_TEXT("FILE"),
        "also write the components, one a row, for nearfar transform")},
    {FOR_EMBED, TABLE(nf_embed_table, embed), .except = "geodesics"},

    {FOR_DESIGN, OWN("count", kit_size, NF_WHOLE("N", 1), "barcodes, with those of --keep")},
    {FOR_DESIGN, OWN("length", length, NF_WHOLE("L", 1), "bases of a barcode, from 4 to 64")},
    {FOR_SIMULATE, OWN("reads", reads, NF_WHOLE("N", 1), "to simulate")},
    {FOR_DEMUX, OWN("kit", kit, NF_TEXT("FILE"), "FASTA of the barcodes, without their flanks")},
    {FOR_KIT, OWN("pore_model", pore_model, NF_TEXT("FILE"), "the level of each k-mer")},
    {FOR_DESIGN, TABLE(nf_design_table, design)},
    {FOR_DESIGN, OWN("keep", kit, NF_TEXT("FILE"), "extend the kit in this FASTA")},
    {FOR_DESIGN, OWN("output", product, NF_TEXT("FILE"),
        "write FASTA here; or, to .csv or .tsv, the table of --plate")},
    {FOR_DESIGN, OWN("plate", plate, NF_TEXT("FILE.csv"),
        "also write each barcode's well, and its two strands with the flanks")},
    {FOR_DESIGN, OWN("arrangement", arrangement, NF_TEXT("FILE.toml"),
        "also write the arrangement file for Dorado")},
    {FOR_REVIEW, TABLE(nf_review_table, review)},
    {FOR_SIMULATE, TABLE(nf_simulate_table, simulate)},
    {FOR_SIMULATE, OWN("output", product, NF_TEXT("FILE"), "write .pod5, .blow5, .slow5 or .npy")},
    {FOR_SIMULATE, OWN("truth", truth, NF_TEXT("FILE.csv"), "also write each read's barcode")},
    {FOR_DEMUX, TABLE(nf_demux_table, demux)},
    {FOR_DEMUX, OWN("output", output, NF_TEXT("FILE"), "write .csv or .tsv, not CSV to standard output")},
    {FOR_DEMUX, OWN("counts", counts, NF_TEXT("FILE"), "also write each barcode's count of reads")},
    {FOR_KIT, OWN("encoding", reading.encoding, NF_TEXT("NAME"), "of the kit, if not UTF-8")},

    {FOR_MEASURE, TABLE(nf_measure_table, measure)},

    {FOR_GRAPH_READING, OWN("kind", reading.kind, NF_CHOICE("", "edges", "matrix"),
        "a row is an edge, or a node; overrides the guess")},
    {FOR_GRAPH_READING, OWN("columns", reading.columns, NF_TEXT("FROM,TO"),
        "an edge's nodes: names, or numbers from 0; by default the first two")},
    {FOR_GRAPH_READING, OWN("weight_column", reading.weight_column, NF_TEXT("COL|none"),
        "by default the one headed weight, or else the third")},
    {FOR_GRAPH_READING, OWN("drop_missing", reading.drop_missing, NF_SWITCH,
        "drop edges that lack a node or the weight")},
    {FOR_GRAPH_READING, OWN("names", reading.names, NF_TEXT("FILE"),
        "a name a line, for the nodes in their order")},
    {FOR_GRAPH_READING, TABLE(nf_load_table, reading),
        .only = "header separator decimal encoding missing_values skip_rows skip_footer comment"},
    {FOR_READING, TABLE(nf_load_table, reading),
        .except = "weight_column directed precision content kind file_prefix mmap"},
    {FOR_READING | FOR_GRAPH_READING, OWN("part", part, NF_TEXT("NAME"),
        "the sheet of an Excel file, or the array of a .npz file")},
    {FOR_MATCHING, OWN("by_position", by_position, NF_SWITCH,
        "pair the two inputs' columns in order, not by their headings")},

    {FOR_OUTPUT, OWN("output", output, NF_TEXT("FILE"),
        "write .csv, .tsv, .json, .npy or .parquet, not CSV to standard output")},
    {FOR_OUTPUT, OWN("plot", plot, NF_TEXT("FILE.svg"), "also draw the result")},
    {FOR_ALL, OWN("device", device, NF_TEXT("auto|cpu|cuda[:N]"),
        "auto takes the GPU when the job repays its start")},
    {FOR_ALL, OWN("threads", threads, NF_WHOLE("N", 1), "use N threads, not one for each CPU")},
    {FOR_ALL, TABLE(nf_load_table, reading), .only = "precision"},
    {FOR_ALL, OWN("quiet", quiet, NF_SWITCH, "no progress and no summary")},
    {FOR_ALL | FOR_HELP, OWN("help", help, NF_SWITCH, "show this help")},
};
// clang-format on

static const char WITH_LETTER[] = "k output quiet help";

static option flags[MOST_OPTIONS];
static int flag_count;

static bool is_among(const char *name, const char *list) {
    for (size_t length; list && *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length == strlen(name) && strncmp(list, name, length) == 0) return true;
    }
    return false;
}

static void hyphenate(const char *name, char *flag, size_t size) {
    (void)snprintf(flag, size, "%s", name);
    while ((flag = strchr(flag, '_'))) *flag = '-';
}

static void add_flag(const section *from, const nf_option *row, bool turns_off) {
    if (flag_count == MOST_OPTIONS) abort();
    option *flag = &flags[flag_count];
    *flag = (option){row,        from->base, from->group,
                     flag_count, turns_off,  .help = turns_off ? row->off.help : row->help};
    flag_count++;
    if (is_among(row->name, WITH_LETTER)) flag->letter = row->name[0];
    hyphenate(turns_off ? row->off.name : row->name, flag->name, sizeof flag->name);
    (void)snprintf(flag->value, sizeof flag->value, "%s", row->placeholder ? row->placeholder : "");
    for (const char *const *word = row->choices; word && *word; word++) {
        if (!**word) continue;
        const size_t used = strlen(flag->value);
        (void)snprintf(flag->value + used, sizeof flag->value - used, "%s%s", used ? "|" : "",
                       *word);
    }
}

static void add_flags(const section *from) {
    const nf_option *rows = from->table ? from->table->rows : &from->row;
    for (const nf_option *row = rows; row < rows + (from->table ? from->table->count : 1); row++) {
        if (!row->help || is_among(row->name, from->except) ||
            (from->only && !is_among(row->name, from->only)))
            continue;
        add_flag(from, row, false);
        if (row->off.name) add_flag(from, row, true);
    }
}

static const option *next_of_groups(unsigned groups, const option *known) {
    if (flag_count == 0)
        for (size_t at = 0; at < COUNT_OF(SECTIONS); at++) add_flags(&SECTIONS[at]);
    for (known = known ? known + 1 : flags; known < flags + flag_count; known++)
        if (known->group & groups) return known;
    return NULL;
}

const option *find_option(unsigned groups, const char *name, const option *known) {
    char wanted[sizeof known->name + 1];
    hyphenate(name, wanted, sizeof wanted);
    do known = next_of_groups(groups, known);
    while (known && strcmp(known->name, wanted) != 0);
    return known;
}

const option *next_option(unsigned groups, const option *known) {
    do known = next_of_groups(groups, known);
    while (known && find_option(groups, known->name, NULL) != known);
    return known;
}

void settle_options(nf_context *context, unsigned groups, settings *given) {
    given->takes_vectors = nf_metric_takes_vectors(given->measure.metric);
    for (const section *each = SECTIONS; each < SECTIONS + COUNT_OF(SECTIONS); each++) {
        if (!each->table || !(each->group & groups)) continue;
        char *options = (char *)given + each->base;
        if (each->table->measure_offset)
            *(const nf_measure **)(options + each->table->measure_offset) = &given->measure;
        const nf_status status = nf_check_options(context, each->table, options);
        if (status != NF_OK)
            fail_usage("%s", spell_job(nf_context_message(context, status), "", "").text);
    }
}

bool was_given(const settings *given, size_t offset) {
    for (int at = 0; at < flag_count; at++)
        if (given->is_given[at] && flags[at].base + flags[at].row->offset == offset) return true;
    return false;
}
