/* A libFuzzer target for each reader: nearfar-fuzz --reader=NAME CORPUS tests/samples/NAME */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checks.h"
#include "io/formats/signatures.h"
#include "nearfar/barcodes.h"

/* The input lies in memory, behind links in a scratch folder that is the working one. */
#define PLAIN "a.csv"
#define LABELLED "a_train.csv"

static nf_context *context;
static char scratch[PATH_MAX];
static int input_file;

/* clang-format off */
static const nf_load_options SERIES_OPTIONS[] = {
    {.content = NF_CONTENT_SERIES},
    {.content = NF_CONTENT_SERIES, .drop_missing = 1},
    {.content = NF_CONTENT_TABLE},
    {.content = NF_CONTENT_TABLE, .drop_missing = 1, .weight_column = "-1"},
    {.content = NF_CONTENT_TABLE, .layout = NF_LAYOUT_COLUMNS, .header = NF_HEADER_YES},
    {.content = NF_CONTENT_TABLE, .kind = NF_KIND_SHAPED, .dtype = NF_FLOAT32},
    {.layout = NF_LAYOUT_COLUMNS, .drop_missing = 1},
    {.layout = NF_LAYOUT_LONG},
    {.layout = NF_LAYOUT_LONG, .id_column = "0", .time_column = "1", .drop_missing = 1},
    {.label_column = "-1", .dtype = NF_FLOAT32, .drop_missing = 1},
    {.label_column = "none", .layout = NF_LAYOUT_ROWS, .header = NF_HEADER_NO},
    {.columns = "a-c", .separator = ";", .decimal = ","},
    {.ignore_columns = "0", .separator = "blanks", .decimal = "."},
    {.skip_rows = 1, .skip_footer = 1, .comment = "//", .missing_values = "-1,x,none"},
    {.encoding = "cp1252", .comment = "none", .content = NF_CONTENT_TABLE},
    {.content = NF_CONTENT_SERIES, .channels_first = NF_YES, .missing_values = "0"},
    {.channels_first = NF_YES},
};

static const nf_load_options GRAPH_OPTIONS[] = {
    {.kind = NF_KIND_EDGES, .drop_missing = 1},
    {.kind = NF_KIND_MATRIX, .dtype = NF_FLOAT32},
    {.columns = "1,0", .weight_column = "none", .header = NF_HEADER_YES},
    {.weight_column = "-1", .header = NF_HEADER_NO, .decimal = ","},
    {.separator = "blanks", .dtype = NF_FLOAT32},
    {.directed = NF_NO, .comment = "none", .missing_values = "1", .drop_missing = 1},
    {.skip_rows = 1, .skip_footer = 1, .encoding = "UTF-16BE"},
};
/* clang-format on */

/* The size picks the options, so that any ordinary file is a seed. */
static size_t pick(const nf_input *input, size_t count) {
    return (size_t)(input->end - input->begin) % count;
}

static void load_series(const nf_input *input) {
    check_load(context, LABELLED, (nf_load_options)NF_LOAD_OPTIONS_INIT);
    check_load(context, PLAIN, SERIES_OPTIONS[pick(input, NF_COUNT_OF(SERIES_OPTIONS))]);
}

static void load_graph(const nf_input *input) {
    nf_load_options options = GRAPH_OPTIONS[pick(input, NF_COUNT_OF(GRAPH_OPTIONS))];
    options.content = NF_CONTENT_GRAPH;
    check_load(context, PLAIN, (nf_load_options){.content = NF_CONTENT_GRAPH});
    check_load(context, PLAIN, options);
}

static void fuzz_text(const nf_input *input) {
    check_number(input->begin, input->end);
    load_series(input);
}

static void fuzz_npy(const nf_input *input) {
    if (!nf_is_npy(input)) return;
    load_series(input);
    load_graph(input);
    check_stream(context, PLAIN, (nf_stream_options){0}, 0);
}

static void fuzz_ts(const nf_input *input) {
    if (nf_is_ts(input)) load_series(input);
}

static void fuzz_arff(const nf_input *input) {
    if (nf_is_arff(input)) load_series(input);
}

static void fuzz_records(const nf_input *input) {
    if (nf_is_market(input) || nf_is_dimacs(input)) load_graph(input);
}

static void fuzz_stream(const nf_input *input) {
    static const nf_load_options by_time = {sizeof by_time, .time_column = "0"};
    static const nf_load_options one_column = {sizeof one_column, .columns = "-1"};
    static const nf_load_options cut = {sizeof cut, .skip_rows = 1, .skip_footer = 2,
                                        .missing_values = "1"};
    static const nf_load_options turned = {sizeof turned, .channels_first = NF_YES,
                                           .encoding = "cp1252"};
    static const nf_stream_options options[] = {{0},
                                                {.reading = &by_time},
                                                {.reading = &one_column},
                                                {.reading = &cut},
                                                {.reading = &turned},
                                                {.raw = NF_FLOAT32, .channels = 3},
                                                {.raw = NF_FLOAT64}};
    enum { SMALL_BLOCK = 32 };
    check_stream(context, PLAIN, options[0], SMALL_BLOCK);
    check_stream(context, PLAIN, options[pick(input, NF_COUNT_OF(options))],
                 SMALL_BLOCK * (int64_t)pick(input, 2));
}

static void fuzz_names(const nf_input *input) {
    (void)input;
    check_load(context, "three/rows.csv", (nf_load_options){.names = PLAIN, .drop_missing = 1});
}

static void fuzz_folder(const nf_input *input) {
    check_load(context, ".", (nf_load_options){.dtype = pick(input, 2) ? NF_FLOAT32 : 0});
}

static void fuzz_kit(const nf_input *input) {
    nf_result *result;
    const nf_status status = nf_load_kit(context, PLAIN, pick(input, 4) ? NULL : "cp1252", &result);
    REQUIRE(status == NF_OK || status == NF_ERROR_VALUE);
    int64_t count = 0;
    const char *const *bases =
        status == NF_OK ? nf_result_texts(result, "sequences", &count) : NULL;
    for (int64_t at = 0; at < count; at++)
        REQUIRE(*nf_result_texts(result, "names", NULL)[at] && *bases[at] &&
                !bases[at][strspn(bases[at], "ACGT")]);
    nf_result_free(result);
}

static void fuzz_pore_model(const nf_input *input) {
    (void)input;
    nf_result *result;
    if (nf_load_pore_model(context, PLAIN, &result) != NF_OK) return;
    const nf_array *levels = nf_result_array(result, "levels");
    for (int64_t at = 0; at < levels->shape[0]; at++)
        REQUIRE(isfinite(((double *)levels->data)[at]));
    nf_result_free(result);
}

/* Each has its seeds in the folder of that name in tests/samples. */
static const struct {
    const char *flag;
    void (*run)(const nf_input *input);
} TARGETS[] = {{"--reader=text", fuzz_text},
               {"--reader=npy", fuzz_npy},
               {"--reader=ts", fuzz_ts},
               {"--reader=arff", fuzz_arff},
               {"--reader=edges", load_graph},
               {"--reader=records", fuzz_records},
               {"--reader=stream", fuzz_stream},
               {"--reader=names", fuzz_names},
               {"--reader=folder", fuzz_folder},
               {"--reader=kit", fuzz_kit},
               {"--reader=pore_model", fuzz_pore_model}};

static void (*chosen)(const nf_input *input);

static void remove_scratch(void) {
    (void)unlink(PLAIN);
    (void)unlink(LABELLED);
    (void)unlink("three/rows.csv");
    (void)rmdir("three");
    (void)rmdir(scratch);
}

static void make_scratch(void) {
    const char *folder = getenv("TMPDIR");
    (void)snprintf(scratch, sizeof scratch, "%s/nearfar-fuzz-XXXXXX", folder ? folder : "/tmp");
    REQUIRE(mkdtemp(scratch) && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
    char behind[32];
    input_file = memfd_create("input", 0);
    (void)snprintf(behind, sizeof behind, "/proc/self/fd/%d", input_file);
    REQUIRE(symlink(behind, PLAIN) == 0 && symlink(behind, LABELLED) == 0);
    REQUIRE(mkdir("three", 0700) == 0);
    FILE *rows = fopen("three/rows.csv", "w");
    REQUIRE(rows && fputs("0.5,2.5\nNA,1\n1.5,4\n", rows) >= 0 && fclose(rows) == 0);
}

/* The working folder changes, so give libFuzzer absolute paths. */
int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    for (int at = 1; at < *count; at++)
        for (size_t target = 0; target < NF_COUNT_OF(TARGETS); target++)
            if (strcmp((*arguments)[at], TARGETS[target].flag) == 0) chosen = TARGETS[target].run;
    REQUIRE(chosen);
    context = nf_context_create();
    REQUIRE(context && nf_context_set_threads(context, 1) == NF_OK);
    make_scratch();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    REQUIRE(pwrite(input_file, data, size, 0) == (ssize_t)size);
    REQUIRE(ftruncate(input_file, (off_t)size) == 0);
    chosen(&(nf_input){.begin = (const char *)data, .end = (const char *)data + size});
    return 0;
}
