/* A series that is streamed from a file. It has a context of its own, so it can feed a search. */
#ifndef CLI_INPUT_RECORDING_H
#define CLI_INPUT_RECORDING_H

#include "../../src/io/holes.h"
#include "session.h"

/* Start it zeroed. */
typedef struct recording {
    const char *name;        /* for messages */
    const char *part, *copy; /* of a converted file: which part, and the path that is read */
    message summary;
    bool has_flags;    /* so that advice may name them */
    bool blanks_holes; /* the sample after each is read as a gap */
    int64_t position;
    nf_context *context;
    nf_stream *stream;
    nf_stream_info info;
    struct outline *shape; /* if set, all that is read is added to it */
} recording;

/* How the settings say to read the series. */
nf_stream_options stream_options(const settings *given);

/* Sets the name and the context. */
void prepare_recording(const session *job, const char *path, recording *file);

/* The second only returns the status, so that the caller may try again. */
void open_recording(const session *job, const char *path, const nf_stream_options *options,
                    recording *file);
nf_status try_recording(recording *file, const char *path, const nf_stream_options *options);
void close_recording(recording *file);

/* Reports the warnings or the error of a call on the stream. */
void check_recording(const recording *file, nf_status status);

/* Brings `info` up to date. */
void describe_recording(recording *file);

void seek_recording(recording *file, int64_t position);
int64_t read_recording(recording *file, double *samples, int64_t room);

/* Goes to the position, and gives its time until the next call; NULL past the end. */
const char *time_at(recording *file, int64_t position);

/* The times of some positions, from a second pass that parses only the blocks that hold them. */
const void *times_at(session *job, recording *file, const int64_t *positions, int64_t count);

/* Fails, naming the time, if the hole has rows. */
void refuse_hole(recording *file, nf_hole hole, nf_window_kind kind);

/* Once the file has been read: fails if these samples lack too many rows, unless --missing-rows
 * settles that. */
void refuse_holes(const session *job, recording *file, int64_t first, int64_t length,
                  nf_window_kind kind);

/* Fails under --drop-missing. */
void refuse_dropping(const settings *given);

_Noreturn void fail_short(const recording *file, int64_t held, int64_t needed);

/* Fails, naming the place, if the query holds a gap. It starts at `first` in the file. */
void check_query(const recording *file, const nf_array *query, int64_t first);

/* Fails if the series is known to be shorter than a query. */
void check_fit(const session *job, recording *series);

/* Searches the series for the session's first input, and sets the session's result. With a
 * `needed` other than 0, only that many samples are read, and fewer are an error. */
void search_recording(session *job, recording *series, int64_t needed,
                      const nf_search_options *options);

/* Makes room for `count` items in memory from malloc, keeping those that it holds. */
typedef struct buffer {
    void *data;
    size_t capacity;
} buffer;
void grow(const session *job, buffer *memory, double count, size_t size);

/* Reads on, up to `most` samples, and returns their number. */
int64_t read_samples(const session *job, recording *file, int64_t most, buffer *samples);

static inline heading_list channel_headings(const recording *file) {
    return (heading_list){file->info.columns, file->info.columns ? file->info.channels : 0, true};
}

#endif
