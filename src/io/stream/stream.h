/* The inside of an nf_stream, and its two kinds. */
#ifndef NF_IO_STREAM_STREAM_H
#define NF_IO_STREAM_STREAM_H

#include "io/formats/delimited.h"
#include "io/formats/npy.h"
#include "io/table/loaded.h"

/* Where a block of text starts. */
typedef struct nf_landmark {
    int64_t offset, lines_before, position;
} nf_landmark;

typedef struct nf_text_stream {
    nf_table table; /* the rows of the block in hand */
    nf_input input; /* its text, and in `bytes` what has been read beyond that */
    int64_t block_size;
    int64_t block;      /* the one in hand, or NF_UNKNOWN */
    int64_t offset;     /* of input.bytes in the content */
    nf_bytes landmarks; /* of each block met, and of the one after */
    nf_bytes roles, headings, channel_names;
    nf_bytes steady;          /* for nf_watch_channels */
    int64_t gaps, empty_rows; /* so far */
    nf_time_steps steps;
    nf_texts time;
} nf_text_stream;

typedef struct nf_binary_stream {
    nf_npy_header format;
    bool is_raw;
    int64_t offset; /* of the values */
    int64_t width;  /* columns in the file */
    nf_bytes picks; /* the column of each channel, as int64 */
    nf_bytes scratch;
} nf_binary_stream;

struct nf_stream {
    char *path, *missing_values;
    nf_load_options options; /* once it is open, other texts only tell that they were given */
    nf_infile source;
    int64_t channels, position;
    int64_t length; /* or NF_UNKNOWN */
    int64_t expected_length;
    bool is_text;
    nf_text_stream text;
    nf_binary_stream binary;
    nf_loaded notes; /* only its remarks */
    char summary[4 * NF_MESSAGE_SIZE];
};

nf_status nf_open_npy_stream(nf_context *context, nf_stream *stream);
nf_status nf_open_raw_stream(nf_context *context, nf_stream *stream, nf_dtype dtype,
                             int64_t channels);
nf_status nf_read_binary_stream(nf_context *context, nf_stream *stream, double *to, int64_t room,
                                int64_t *count);

/* Sets up the table and the first landmark. */
nf_status nf_find_stream_dialect(nf_context *context, nf_stream *stream);
nf_status nf_open_text_stream(nf_context *context, nf_stream *stream);

/* Takes in hand the block that holds the stream's position, and sets `*row` to its row there, or
 * to NF_UNKNOWN past the end. */
nf_status nf_reach_text_row(nf_context *context, nf_stream *stream, int64_t *row);

#endif
