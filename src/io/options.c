/* The options of nf_load and nf_stream_open. */
#include "core/options.h"
#include "io/formats/formats.h"

#define NF_OPTIONS_TYPE nf_load_options
static const nf_option ROWS[] = {
    {NF_OPTION(columns), NF_TEXT("COL[,COL...]"),
     .help = "compute on these: names, or numbers from 0 (-1 is the last), as in 0,2-5"},
    {NF_OPTION(ignore_columns), NF_TEXT("COL[,COL...]"), .help = "leave these out"},
    {NF_OPTION(label_column), NF_TEXT("COL|none"), .help = "the class of each series or row"},
    {NF_OPTION(header), NF_TRISTATE, .help = "the first row names the columns",
     .off = {"no_header", "the first row is data"}},
    {NF_OPTION(drop_missing), NF_SWITCH, .help = "drop rows with a missing cell"},
    {NF_OPTION(layout), NF_CHOICE("", "rows", "columns", "long"),
     .help = "a series is a row, a column, or the rows that share an id"},
    {NF_OPTION(id_column), NF_TEXT("COL"), .help = "names each series or row"},
    {NF_OPTION(time_column), NF_TEXT("COL"),
     .help = "holds times, which order the long layout and date a search's matches"},
    {NF_OPTION(weight_column), NF_TEXT("COL"), .help = "weighs each row or edge"},
    {NF_OPTION(names), NF_TEXT("FILE"), .help = "a name a line, or FASTA, for the first input"},
    {NF_OPTION(separator), NF_TEXT("MARK|tab|blanks"), .help = "between cells, if not as guessed"},
    {NF_OPTION(decimal), NF_TEXT(".|,"), .help = "the decimal mark; overrides the guess"},
    {NF_OPTION(encoding), NF_TEXT("NAME"), .help = "if not UTF-8, such as cp1252; see iconv -l"},
    {NF_OPTION(missing_values), NF_TEXT("A[,B...]|none"), .help = "also missing, such as -9999"},
    {NF_OPTION(skip_rows), NF_WHOLE("N", 0), .help = "leave out the first N lines"},
    {NF_OPTION(skip_footer), NF_WHOLE("N", 0), .help = "leave out the last N lines"},
    {NF_OPTION(comment), NF_TEXT("MARK|none"), .help = "starts a line that is left out"},
    {NF_OPTION(channels_first), NF_TRISTATE,
     .help = "a .npy file is (n, channels, length), as in aeon and sktime",
     .off = {"no_channels_first", "it is (n, length, channels), whatever its shape"}},
    {NF_OPTION(directed), NF_TRISTATE,
     .help = "an edge leads one way; the default, unless the file declares otherwise",
     .off = {"undirected", "an edge leads both ways, and the lighter direction counts"}},
    {NF_OPTION_AS("precision", dtype), NF_CHOICE("", "single", "double"),
     .help = "double, unless all inputs are float32 files"},
    {NF_OPTION(content), NF_CHOICE("collection", "series", "table", "graph"),
     .help = "what the file holds"},
    {NF_OPTION(kind), NF_CHOICE("", "edges", "matrix", "shaped"), .help = "overrides the guess"},
    {NF_OPTION(file_prefix), NF_TEXT("PREFIX"), .help = "read only a folder's PREFIX_0.txt and on"},
    {NF_OPTION_AS("mmap", map), NF_SWITCH, .help = "map a large .npy file, without a copy"},
    {NF_OPTION(reserved), NF_RESERVED},
    {NF_OPTION(as_vectors), NF_SWITCH},
    {NF_OPTION(as_clouds), NF_SWITCH},
    {NF_OPTION(as_queries), NF_SWITCH},
    {NF_OPTION(keep_gaps), NF_SWITCH},
};

static nf_status check(nf_context *context, const void *given) {
    const nf_load_options *options = given;
    if (options->comment &&
        (!*options->comment || strlen(options->comment) >= sizeof(nf_comments){0}.mark))
        return nf_fail(context, NF_ERROR_VALUE, "`comment` must be none, or 1 to 6 bytes");
    if (options->decimal && (strlen(options->decimal) != 1 || !strchr(".,", *options->decimal)))
        return nf_fail(context, NF_ERROR_VALUE, "`decimal` must be . or ,");
    if (!options->separator || nf_separator_named(options->separator)) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "`separator` must be tab, blanks or a mark such as , ; or |, not '%s'",
                   nf_excerpt_of_string(options->separator).text);
}

const nf_option_table nf_load_table = {NF_TABLE("options", NF_LOAD_OPTIONS_INIT, kind, ROWS),
                                       .check = check};

nf_status nf_read_load_options(nf_context *context, const nf_load_options *given,
                               nf_load_options *options) {
    NF_TRY(nf_read_options(context, &nf_load_table, given, options));
    if (options->directed != NF_UNSET && options->content != NF_CONTENT_GRAPH)
        return nf_fail(context, NF_ERROR_VALUE, "`directed` applies to a graph");
    if (nf_names_column(options->weight_column) && options->content < NF_CONTENT_TABLE)
        return nf_fail(context, NF_ERROR_VALUE, "`weight_column` applies to a table or a graph");
    const bool of_table = options->kind == NF_KIND_SHAPED;
    if (options->kind != NF_KIND_GUESS &&
        options->content != (of_table ? NF_CONTENT_TABLE : NF_CONTENT_GRAPH))
        return nf_fail(context, NF_ERROR_VALUE, "that `kind` applies to a %s",
                       of_table ? "table" : "graph");
    return NF_OK;
}
