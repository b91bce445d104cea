/* Reading files. Part of nearfar.h. */
#ifndef NEARFAR_FILES_H
#define NEARFAR_FILES_H

#include "core.h"
#include "paths.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum nf_header { NF_HEADER_GUESS = 0, NF_HEADER_YES = 1, NF_HEADER_NO = 2 } nf_header;

typedef enum nf_layout {
    NF_LAYOUT_DEFAULT = 0, /* rows; but a file with a time column is refused */
    NF_LAYOUT_ROWS = 1,    /* a series is a row */
    NF_LAYOUT_COLUMNS = 2, /* a series is a column */
    NF_LAYOUT_LONG = 3     /* a series is the rows that share id_column, ordered by time_column */
} nf_layout;

typedef enum nf_content {
    NF_CONTENT_COLLECTION = 0,
    NF_CONTENT_SERIES = 1, /* one series: a single row, or a column for each channel */
    NF_CONTENT_TABLE = 2,  /* (n, d) finite values, with an observation a row */
    NF_CONTENT_GRAPH = 3
} nf_content;

/* For files that could be read in two ways. */
typedef enum nf_kind {
    NF_KIND_GUESS = 0,
    NF_KIND_EDGES = 1,  /* a graph, with an edge a row */
    NF_KIND_MATRIX = 2, /* a graph, with a row and a column for each node */
    NF_KIND_SHAPED = 3  /* a table: the numbers M and N, and then M x N values */
} nf_kind;

/* An option that may be left to the file. */
typedef enum nf_choice { NF_UNSET = 0, NF_YES = 1, NF_NO = 2 } nf_choice;

/* Columns are given by name or by number from 0 (-1 is the last); lists take commas and ranges,
 * as in "0,2-5". A NULL text leaves the option unset. */
typedef struct nf_load_options {
    uint64_t struct_size;
    const char *columns;
    const char *ignore_columns;
    const char *label_column; /* a column, or "none" */
    const char *id_column;
    const char *time_column;
    const char *names;       /* a file with a name a line, or FASTA, for the series */
    const char *file_prefix; /* of a folder, read only PREFIX_0.txt, PREFIX_1.txt, ... */
    int32_t dtype;           /* NF_FLOAT32 or NF_FLOAT64; 0 is float64, but for float32 files */
    int32_t header;          /* nf_header */
    int32_t layout;          /* nf_layout */
    int32_t content;         /* nf_content */
    int32_t drop_missing;    /* drop rows with a missing cell in a column in use */
    int32_t reserved;        /* 0 */
    const char *separator;   /* one character, "tab" or "blanks"; overrides the guess */
    const char *decimal;     /* "." or ","; overrides the guess */
    /* Of a table's rows, or of an edge list, where it is by default the third and may be "none". */
    const char *weight_column;
    int64_t kind; /* nf_kind */
    /* Any name that iconv knows. Text is UTF-8 by default, and a byte-order mark overrides this. */
    const char *encoding;
    const char *missing_values; /* further cells that mean missing, with commas; or "none" */
    const char *comment;        /* the mark that starts a comment line, or "none" */
    /* Lines to leave out at the start and at the end. With -1, one that may be no data is an error.
     */
    int64_t skip_rows, skip_footer;
    int32_t channels_first; /* nf_choice: a .npy file is (n, channels, length) */
    int32_t directed;       /* nf_choice: overrides what a list of edges declares */
    int32_t map; /* map a large .npy file, which then must not change while the result lives */
    /* With `dtype` 0, a .npy file of float16 gives float32, as in vector jobs. */
    int32_t as_vectors;
    /* The long layout holds clouds of points, which keep the file's order unless `time_column` is
     * set. */
    int64_t as_clouds;
    /* For the command and the Python package: the series are queries, whose times are read too. */
    int64_t as_queries;
    /* In NF_CONTENT_SERIES, a missing cell is NaN and keeps its position, as a search needs. */
    int64_t keep_gaps;
} nf_load_options;
#define NF_LOAD_OPTIONS_INIT                                                                       \
    {                                                                                              \
        sizeof(nf_load_options), NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, NULL, \
            NULL, NULL, 0, NULL, NULL, NULL, -1, -1, 0, 0, 0, 0, 0, 0, 0                           \
    }

/* Reads .npy, delimited text, .ts, ARFF, or a folder with one series a file; "-" is
 * standard input. The result holds the arrays
 *   "data"     the values of an nf_collection, or the series: float32 or float64, with any
 *              strides
 *   "offsets"  int64 (n + 1), if lengths differ
 *   "rows"     int64 (n), the input's row numbers, with drop_missing
 *   "point_rows"  int64, the same for each point, with as_clouds
 *   "first_rows"  int64 (n), in the long layout the row of each series' first sample
 *   "holes"    int64 (holes, 2), an nf_hole for each place where a single series lacks rows
 * and the texts
 *   "summary"  one line that says what was read
 *   "labels", "names"  one for each series, where the input has them
 *   "times"    one for each sample of a single series, where it has a time column
 *   "uneven"   if those times step unevenly, a line that says where, to follow the series' name
 *   "unchecked"  likewise, if some are not understood, and so cannot show holes
 *   "carried_headings", "carried"  further columns that were set aside, and their cells, n for
 *              each column in turn
 *   "columns"  with a header, the headings of the values' last axis: a table's columns, the samples
 *              of series that are rows, or the channels of one series or of the long layout
 * A table may add the float64 array "weights" (n).
 *
 * A graph comes from an edge list, Matrix Market, DIMACS, or a square of text or .npy. It is "data"
 * (n, n), or else the "offsets", "targets" and, if it has any, "weights" of an nf_graph, with the
 * lightest of parallel edges. "names" are its nodes' own names or numbers; a square may have none.
 *
 * Texts from the file are UTF-8. Messages count lines from 1 and columns from 0, and put options
 * between backticks. */
NF_API nf_status nf_load(nf_context *context, const char *path, const nf_load_options *options,
                         nf_result **result);

/* A view of the collection that nf_load read. */
NF_API nf_collection nf_result_collection(const nf_result *result);

/* The same of a graph. It points into the result. */
NF_API nf_graph nf_result_graph(const nf_result *result);

/* One series, read piece by piece in bounded memory: delimited text, .npy or raw numbers, any of
 * them gzipped. Missing cells are NaN, and keep their positions. To feed a search from it, give
 * its calls another context than the search's. After a failed call, only close it. */
typedef struct nf_stream nf_stream;

/* Whether the caller will go back. If so, a pipe is first copied to a file in TMPDIR. */
typedef enum nf_revisit {
    NF_REVISIT_NEVER = 0,
    NF_REVISIT_FOR_TIMES = 1, /* if the series has a time column */
    NF_REVISIT_ALWAYS = 2
} nf_revisit;

typedef struct nf_stream_options {
    uint64_t struct_size;
    /* NULL for the defaults. Only columns, ignore_columns, time_column, header, separator, decimal,
     * encoding, missing_values, comment, skip_rows, skip_footer and channels_first are read. */
    const nf_load_options *reading;
    int64_t channels; /* that take turns in a raw file; 0 means 1 */
    int32_t raw;      /* NF_FLOAT32 or NF_FLOAT64; with 0, only *.f32 and *.f64 files are raw */
    int32_t revisit;  /* nf_revisit */
} nf_stream_options;
#define NF_STREAM_OPTIONS_INIT                                                                     \
    { sizeof(nf_stream_options), NULL, 0, 0, NF_REVISIT_NEVER }

/* The times show that so many `rows` are missing before the sample at `position`. */
typedef struct nf_hole {
    int64_t position, rows;
} nf_hole;

typedef struct nf_stream_info {
    uint64_t struct_size;
    const char *summary; /* one line that says what has been read; valid until the next call */
    int64_t channels;
    int64_t length;          /* in samples; -1 until it is known */
    int64_t expected_length; /* a guess; 0 if there is none */
    int64_t has_times;
    const char *const *columns; /* a heading for each channel, or NULL; valid until it is closed */
    /* Seconds from one sample to the next, in what has been read. It is 0 unless the times are
     * dates or clocks that rise evenly, but for holes and summer time. */
    double time_step;
    /* In order, once the length is known; valid until it is closed. */
    const nf_hole *holes;
    int64_t hole_count;
} nf_stream_info;
#define NF_STREAM_INFO_INIT                                                                        \
    { sizeof(nf_stream_info), NULL, 0, 0, 0, 0, NULL, 0.0, NULL, 0 }

/* "-" is standard input. A binary file of no known format is an NF_ERROR_TYPE. */
NF_API nf_status nf_stream_open(nf_context *context, const char *path,
                                const nf_stream_options *options, nf_stream **stream);
NF_API void nf_stream_close(nf_stream *stream);
NF_API nf_status nf_stream_describe(nf_context *context, nf_stream *stream, nf_stream_info *info);

/* Writes the next samples, as (samples, channels). `*count` is less than `room` only at the end.
 * The call that first meets the end of the file warns of uneven time steps. */
NF_API nf_status nf_stream_read(nf_context *context, nf_stream *stream, double *samples,
                                int64_t room, int64_t *count);

/* Makes `position` the next sample; past the end there is none. Going back in a gzip file unpacks
 * it again, so visit positions in rising order. */
NF_API nf_status nf_stream_seek(nf_context *context, nf_stream *stream, int64_t position);

/* The next sample's time as the file spells it, valid until the next call; NULL at the end. */
NF_API nf_status nf_stream_time(nf_context *context, nf_stream *stream, const char **time);

/* Seeks the first sample whose time has this spelling or value, and fails if there is none. */
NF_API nf_status nf_stream_find_time(nf_context *context, nf_stream *stream, const char *time,
                                     int64_t *position);

#ifdef __cplusplus
}
#endif

#endif
