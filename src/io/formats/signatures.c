#include "io/formats/signatures.h"

#include <fnmatch.h>

static const char SAVE[] = "save the data as CSV or .npy", UNPACK[] = "unpack it first";
static const char DEMUX[] =
    "only demux reads it, unpacked, and under a name that ends in its format";
static const char BY_PYTHON[] =
    "save the data as CSV or .npy, or give the file by its name to the nearfar that pip installs";
static const char EDGES[] = "save its edges as CSV, or as Matrix Market";

/* Formats that nearfar names, but does not read. A text format also has a pattern for the rest of
 * its first bytes, since a heading may start in the same way. */
static const struct {
    const char *start, *rest, *name, *remedy;
} FOREIGN[] = {
    {"PK\3\4", NULL, "a zip archive, as .npz and .xlsx files are", BY_PYTHON},
    {"\xD0\xCF\x11\xE0", NULL, "an Excel .xls file", SAVE},
    {"PAR1", NULL, "Parquet", BY_PYTHON},
    {"ARROW1", NULL, "Feather (Arrow)", BY_PYTHON},
    {"\x89HDF", NULL, "HDF5, as FAST5 and netCDF-4 files are", SAVE},
    {"CDF", NULL, "netCDF", SAVE},
    {"MATLAB", NULL, "a MATLAB .mat file", SAVE},
    {"RDX", NULL, "R data", SAVE},
    {"SQLite format", NULL, "an SQLite database", SAVE},
    {"\x80\4\x95", NULL, "a Python pickle", SAVE},
    {"\x80\5\x95", NULL, "a Python pickle", SAVE},
    {"\x8BPOD", NULL, "POD5", DEMUX},
    {"BLOW5", NULL, "BLOW5", DEMUX},
    {"RIFF", NULL, "a RIFF file, such as WAV", SAVE},
    {"\x89PNG", NULL, "a PNG image", SAVE},
    {"BZh", NULL, "packed by bzip2", UNPACK},
    {"\xFD\x37zXZ", NULL, "packed by xz", UNPACK},
    {"\x28\xB5\x2F\xFD", NULL, "packed by zstd", UNPACK},
    {"#slow5_version", "*", "SLOW5", DEMUX},
    {">", "*\n[ACGTUNacgtun][ACGTUNacgtun][ACGTUNacgtun][!,;\t ]*", "FASTA",
     "it holds no numbers, but `names` takes it"},
    {"@", "*\n*\n+*", "FASTQ", SAVE},
    {"{", "[\" \t\r\n]*", "JSON", SAVE},
    {"[", "[[{\" \t\r\n]*", "JSON", SAVE},
    {"[", "[-0123456789]*,*", "JSON", SAVE},
    {"<", "*graphml*", "GraphML", EDGES},
    {"<", "*gexf*", "GEXF", EDGES},
    {"<", "[?!h][xDdt][mOo]*", "XML or HTML", SAVE},
    {"*", "[VvNn][Ee][RrTt][TtWw][IiOo]*", "a Pajek network", EDGES},
    {"graph", "[ \r\n][[]*", "GML", EDGES},
    {"Creator \"", "*graph*", "GML", EDGES},
    {"digraph", "*{*", "a Graphviz graph", EDGES},
    {"%PDF-", "*", "PDF", SAVE},
};

static nf_status refuse_foreign(nf_context *context, const nf_input *input, bool is_text) {
    char first[512] = "";
    memcpy(first, input->begin, (size_t)nf_min(input->end - input->begin, sizeof first - 1));
    for (size_t at = 0; at < NF_COUNT_OF(FOREIGN); at++) {
        const char *start = FOREIGN[at].start, *rest = FOREIGN[at].rest;
        if (nf_starts_with(input->begin, input->end, start) &&
            (is_text ? rest && fnmatch(rest, first + strlen(start), 0) == 0 : !rest))
            return nf_fail_in(context, input, NULL, "is %s; %s", FOREIGN[at].name,
                              FOREIGN[at].remedy);
    }
    return NF_OK;
}

const char *nf_format_name(nf_format format) {
    static const char *const names[] = {"delimited text", "a .npy file",          "a .ts file",
                                        "ARFF",           "a Matrix Market file", "a DIMACS file",
                                        "from networkx"};
    return names[format];
}

static bool is_binary(const nf_input *head) {
    enum { INSPECTED = 4096, LAST_CONTROL = 8 };
    const char *end = head->begin + nf_min(head->end - head->begin, INSPECTED), *at = head->begin;
    while (at < end && (unsigned char)*at > LAST_CONTROL) at++;
    return at < end && nf_find_non_text(head->begin, nf_line_end(end, head->end));
}

nf_status nf_identify_source(nf_context *context, nf_infile *source, const nf_load_options *options,
                             bool may_be_raw, nf_format *format) {
    nf_input head = nf_head_of(source);
    *format = nf_is_npy(&head) ? NF_FORMAT_NPY : NF_FORMAT_DELIMITED;
    if (*format == NF_FORMAT_NPY) return NF_OK;
    if (is_binary(&head)) NF_TRY(refuse_foreign(context, &head, false));
    const char *encoding = nf_find_encoding(&head, options->encoding);
    if (encoding) NF_TRY(nf_infile_spool(context, source, encoding));
    head = nf_head_of(source);
    if (!is_binary(&head)) return NF_OK;
    return nf_fail(
        context, may_be_raw ? NF_ERROR_TYPE : NF_ERROR_VALUE,
        "%s is neither text nor a .npy file; %sif it is UTF-16, give `encoding`", head.name,
        may_be_raw ? "if it holds raw numbers, give `raw=\"float64\"` or `raw=\"float32\"`; " : "");
}

nf_status nf_identify_text(nf_context *context, nf_input *input, bool is_whole,
                           const nf_load_options *options, nf_format *format) {
    enum { CHECKED = 64 << 10 };
    while (nf_starts_with(input->begin, input->end, "\xEF\xBB\xBF")) input->begin += 3;
    if (input->end > input->begin && input->end[-1] == NF_DOS_END_MARK) input->end--;
    for (; input->lines_before < options->skip_rows && input->begin < input->end;
         input->lines_before++)
        input->begin = nf_next_line(input->begin, input->end);
    if (is_whole) input->end = nf_footer_start(input->begin, input->end, options->skip_footer);
    if (input->begin == input->end && (options->skip_rows > 0 || options->skip_footer > 0))
        return nf_fail(context, NF_ERROR_VALUE, "`skip_rows` and `skip_footer` leave nothing of %s",
                       input->name);
    if (!options->separator) NF_TRY(refuse_foreign(context, input, true));
    const bool of_edges = options->content == NF_CONTENT_GRAPH && !options->columns;
    *format = nf_is_market(input)                 ? NF_FORMAT_MARKET
              : nf_is_ts(input)                   ? NF_FORMAT_TS
              : nf_is_arff(input)                 ? NF_FORMAT_ARFF
              : of_edges && nf_is_networkx(input) ? NF_FORMAT_NETWORKX
              : nf_is_dimacs(input)               ? NF_FORMAT_DIMACS
                                                  : NF_FORMAT_DELIMITED;
    /* So that no guess is made from garbled text. */
    const char *end = input->begin + nf_min(input->end - input->begin, CHECKED);
    return nf_check_text(context, input, input->begin, nf_line_end(end, input->end));
}
