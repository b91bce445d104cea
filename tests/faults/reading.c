/* A scenario for each reader. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "faults.h"

#define BYTES(text) text, sizeof(text) - 1

enum { LONG_ROWS = 12000 };

/* A long file goes on with rows of three numbers, so that it is read in pieces. */
static const struct {
    const char *name, *bytes;
    size_t size;
    bool is_long;
} FILES[] = {
    {"table.csv", BYTES("name;year;a;b\n\"x\";2020;1,5;2\ny;2021;NA;4\nz;2022;5;6,5\n"), false},
    {"long.csv", BYTES("id,time,value\n"), true},
    {"series.csv", BYTES("a,time,b\n"), true},
    {"wide.txt",
     BYTES("\xff\xfe"
           "1\0 \0"
           "2\0\n\0"
           "3\0 \0"
           "4\0\n\0"),
     false},
    {"names.fa", BYTES(">one\nACGT\n>two\nTTGA\n"), false},
    {"pore.model", BYTES("kmer\tlevel_mean\nA\t1.5\nC\t2.5\nG\t0.5\nT\t4.5\n"), false},
    {"series.ts", BYTES("@problemName p\n@classLabel true a b\n@data\n1,2,3:a\n4,5:b\n"), false},
    {"stamped.ts", BYTES("@timeStamps true\n@data\n(0,1),(1,2):(0,3),(1,4)\n"), false},
    {"flat.arff",
     BYTES("@relation r\n@attribute 'a\\'' real\n@attribute b {x,y}\n@data\n1,x\n{1 y}\n"), false},
    {"bags.arff",
     BYTES("@relation r\n@attribute n string\n@attribute s relational\n@attribute t real\n@end "
           "s\n@attribute b {x}\n@data\np,'1\\n2',x\n"),
     false},
    {"a_train.txt", BYTES("1 0.5 1.5\n2 2.5 0.5\n1 3.5 4.5\n"), false},
    {"array.npy",
     BYTES("\x93NUMPY\1\0\x3b\0{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }\n"
           "\0\1\0\2\0\3\0\4"),
     false},
    {"packed.csv.gz",
     BYTES("\37\213\10\0\0\0\0\0\2\3\63\324\61\342\62\326\61\341\62\325\61\347\2\0\336\335\203\321"
           "\14\0\0\0"),
     false},
    {"folder/s_0.txt", BYTES("1\n2\n3\n"), false},
    {"folder/s_1.txt", BYTES("4\n5\n"), false},
    {"edges.csv", BYTES("from,to,weight\na,b,1\nb,c,2.5\nc,a,4\n"), false},
    {"graph.mtx", BYTES("%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 2 2\n"),
     false},
    {"networkx.txt", BYTES("a b {'weight': 2}\nb c {'weight': 1}\n"), false},
    {"graph.gr", BYTES("p sp 3 2\na 1 2 5\na 2 3 7\n"), false},
};

void write_reading_inputs(void) {
    if (mkdir("folder", 0700) != 0) abort();
    for (size_t at = 0; at < NF_COUNT_OF(FILES); at++) {
        FILE *file = fopen(FILES[at].name, "wb");
        if (!file || fwrite(FILES[at].bytes, FILES[at].size, 1, file) != 1) abort();
        for (int row = 0; FILES[at].is_long && row < LONG_ROWS; row++)
            (void)fprintf(file, "%d,%d,%d.2500000000000000000000000000000000000000\n", row % 5, row,
                          row % 91);
        if (fclose(file) != 0) abort();
    }
}

void remove_reading_inputs(void) {
    for (size_t at = 0; at < NF_COUNT_OF(FILES); at++) (void)remove(FILES[at].name);
    (void)remove("folder");
}

static const struct {
    const char *path;
    nf_content content;
} LOADS[] = {
    {"table.csv", NF_CONTENT_TABLE},       {"long.csv", NF_CONTENT_COLLECTION},
    {"wide.txt", NF_CONTENT_COLLECTION},   {"series.ts", NF_CONTENT_COLLECTION},
    {"array.npy", NF_CONTENT_COLLECTION},  {"packed.csv.gz", NF_CONTENT_COLLECTION},
    {"folder", NF_CONTENT_COLLECTION},     {"edges.csv", NF_CONTENT_GRAPH},
    {"graph.mtx", NF_CONTENT_GRAPH},       {"graph.gr", NF_CONTENT_GRAPH},
    {"stamped.ts", NF_CONTENT_COLLECTION}, {"flat.arff", NF_CONTENT_COLLECTION},
    {"bags.arff", NF_CONTENT_COLLECTION},  {"a_train.txt", NF_CONTENT_COLLECTION},
    {"networkx.txt", NF_CONTENT_GRAPH},
};

static nf_status run_load(nf_context *context, int variant, double *digest) {
    const char *path = LOADS[variant].path;
    nf_load_options options = NF_LOAD_OPTIONS_INIT;
    options.content = (int32_t)LOADS[variant].content;
    options.drop_missing = options.content == NF_CONTENT_TABLE;
    if (strcmp(path, "wide.txt") == 0) options.names = "names.fa";
    if (strcmp(path, "long.csv") == 0) {
        options.layout = NF_LAYOUT_LONG;
        options.id_column = "id";
        options.time_column = "time";
    }
    nf_result *result;
    const char *part = options.content == NF_CONTENT_GRAPH ? "targets" : "data";
    return digest_result(nf_load(context, path, &options, &result), &result, part, digest);
}

static nf_status run_barcode_files(nf_context *context, int is_kit, double *digest) {
    nf_result *result;
    if (!is_kit)
        return digest_result(nf_load_pore_model(context, "pore.model", &result), &result, "levels",
                             digest);
    NF_TRY(nf_load_kit(context, "names.fa", NULL, &result));
    const nf_kit kit = nf_result_kit(result);
    *digest += (double)(strlen(kit.names[1]) + strlen(kit.sequences[1]));
    nf_result_free(result);
    return NF_OK;
}

static nf_status read_stream(nf_context *context, nf_stream *stream, double *digest) {
    enum { ROOM = 1000, MOST_CHANNELS = 3 };
    double samples[ROOM * MOST_CHANNELS];
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t count = ROOM; count == ROOM;) {
            NF_TRY(nf_stream_read(context, stream, samples, ROOM, &count));
            const nf_array read = nf_array_1d(samples, NF_FLOAT64, count);
            *digest += digest_of(&read);
        }
        NF_TRY(nf_stream_seek(context, stream, 1));
    }
    return NF_OK;
}

static nf_status run_stream(nf_context *context, int variant, double *digest) {
    static const char *const paths[] = {"series.csv", "packed.csv.gz", "array.npy"};
    nf_stream_options options = NF_STREAM_OPTIONS_INIT;
    nf_load_options reading = NF_LOAD_OPTIONS_INIT;
    reading.separator = ",";
    reading.columns = variant == 1 ? "0,1" : NULL;
    options.reading = &reading;
    options.revisit = NF_REVISIT_ALWAYS;
    nf_stream *stream;
    NF_TRY(nf_stream_open(context, paths[variant], &options, &stream));
    const nf_status status = read_stream(context, stream, digest);
    nf_stream_close(stream);
    return status;
}

const scenario reading_scenarios[] = {
    {"table", run_load, 0},
    {"long layout", run_load, 1},
    {"UTF-16 and names", run_load, 2},
    {".ts", run_load, 3},
    {".npy", run_load, 4},
    {"gzip", run_load, 5},
    {"folder", run_load, 6},
    {"edge list", run_load, 7},
    {"Matrix Market", run_load, 8},
    {"DIMACS", run_load, 9},
    {"time-stamped .ts", run_load, 10},
    {"flat ARFF", run_load, 11},
    {"relational ARFF", run_load, 12},
    {"labels first", run_load, 13},
    {"networkx", run_load, 14},
    {"pore model", run_barcode_files, 0},
    {"kit", run_barcode_files, 1},
    {"text stream", run_stream, 0},
    {"gzip stream", run_stream, 1},
    {".npy stream", run_stream, 2},
    {NULL, NULL, 0},
};
