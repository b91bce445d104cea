/* Where output goes. Files are written as drafts, which replace earlier ones only when the whole
 * command has succeeded. */
#ifndef CLI_OUTPUT_SINK_H
#define CLI_OUTPUT_SINK_H

#include <limits.h>
#include <signal.h>

#include "base.h"

enum { SINK_BUFFER_SIZE = 512 << 10 };

typedef struct sink {
    const char *path;      /* as given; NULL for standard output */
    char target[PATH_MAX]; /* the file to replace; empty for a stream, device or pipe */
    char draft[PATH_MAX + 32];
    volatile sig_atomic_t draft_has_name;
    struct sink *volatile next_drafted;
    int stream; /* a descriptor that the caller opened, such as standard output; or -1 */
    int file;
    bool is_terminal;
    int error;   /* the first errno */
    int threads; /* that may turn its numbers into text */
    /* Set if this is one thread's part of another sink, which it returns once that is free. */
    struct sink *(*await_turn)(struct sink *part);
    size_t used, unsynced;
    char buffer[SINK_BUFFER_SIZE];
} sink;

/* Ends the process on SIGINT and its kin, and on SIGBUS, without leaving a draft behind. */
void handle_signals(void);

/* Keeps a draft from taking the number of a closed stream, and so its messages. */
void reserve_standard_streams(void);

/* These check, before the work, that `path` can be written, and then that its folder takes a draft.
 * NULL or "-" is standard output. */
void sink_prepare(sink *out, const char *path);
void sink_probe(sink *out);

/* The regular file that a prepared sink will change, also through standard output; or NULL. */
const char *file_behind(const sink *out);

/* Whether two prepared sinks would write over each other. */
bool same_sink(const sink *first, const sink *second);

/* Fails if an input has changed, as does settle_output. */
void sink_open(sink *out);

/* Errors wait for sink_finish. Long loops may stop early once out->error is set. */
void sink_write(sink *out, const void *bytes, size_t size);
void sink_print(sink *out, const char *text);

/* Text from an input. On a terminal, its control characters show as escapes. */
void sink_write_name(sink *out, const char *text, size_t size);

/* Room for a short piece, whose end then goes to sink_advance. */
char *sink_room(sink *out, size_t size);
void sink_advance(sink *out, const char *end);

/* Empties the buffer. */
void sink_drain(sink *out);

/* Writes what is left, and reports any error. */
void sink_finish(sink *out);

/* Goes back to write over the start. */
void sink_rewind(sink *out);

/* The last step of a command that succeeds: checks what went through stdio, and puts the drafts in
 * place. The last step of one that fails removes them. */
void settle_output(void);
void abandon_output(void);

#endif
