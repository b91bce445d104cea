/* Text in memory: its lines, and messages about a place in it. */
#ifndef NF_IO_TEXT_LINES_H
#define NF_IO_TEXT_LINES_H

#include <inttypes.h>

#include "io/bytes.h"

typedef struct nf_input {
    const char *name;        /* for messages */
    const char *begin, *end; /* the content, within `bytes` */
    nf_bytes bytes;
    int64_t lines_before; /* if the content is a part of the file */
} nf_input;

static inline bool nf_is_line_end(char character) {
    return character == '\n' || character == '\r';
}

static inline bool nf_is_blank(char character) {
    return character == ' ' || character == '\t';
}

static inline bool nf_starts_with(const char *at, const char *end, const char *prefix) {
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* Where the line holding `at` starts and ends, and where the next starts. */
const char *nf_line_start(const char *begin, const char *at);
const char *nf_line_end(const char *at, const char *end);
const char *nf_next_line(const char *at, const char *end);

/* The start of the line before the one that starts at `line`. */
const char *nf_previous_line(const char *begin, const char *line);

/* Where the last `lines` lines start. Empty lines at the very end do not count. */
const char *nf_footer_start(const char *begin, const char *end, int64_t lines);

/* The number, from 1, of the line holding `at`. It reads all that comes before. */
int64_t nf_line_number(const nf_input *input, const char *at);

/* Fails with the file's name and the line that holds `at` before the message, which may go on with
 * ", column ...". `reader` is any struct with a context and an input. nf_refuse gives the name
 * alone. */
#define nf_fail_at(reader, ...) nf_fail_in((reader)->context, (reader)->input, __VA_ARGS__)
#define nf_refuse(reader, ...) nf_fail_at(reader, NULL, __VA_ARGS__)
#define nf_fail_in(...) (nf_record_fault(__VA_ARGS__), NF_ERROR_VALUE)
void nf_record_fault(nf_context *context, const nf_input *input, const char *at, const char *format,
                     ...) NF_PRINTF(4);

/* Adds to a text in an array, whole or not at all, so that no character is cut in two. */
#define nf_print(array, ...) nf_print_more(array, sizeof(array), __VA_ARGS__)
void nf_print_more(char *text, size_t size, const char *format, ...) NF_PRINTF(3);

/* The start of a piece of input, with control characters spelt out, to stand in a message. */
typedef struct nf_excerpt {
    char text[168];
} nf_excerpt;
nf_excerpt nf_excerpt_of(const char *from, const char *to);
nf_excerpt nf_excerpt_of_string(const char *text);
nf_excerpt nf_excerpt_of_line(const nf_input *input, const char *line);

static inline const char *nf_plural(int64_t count) {
    return count == 1 ? "" : "s";
}

/* ---- Cutting delimited text into chunks of whole rows, for threads to read ---- */

typedef struct nf_chunk {
    const char *begin, *end;
    int64_t lines; /* at least as many as its rows */
    bool odd_quotes, is_text;
} nf_chunk;

/* `chunks` comes from nf_alloc. It fails if they are not UTF-8. */
nf_status nf_cut_chunks(nf_context *context, const nf_input *input, const char *begin,
                        const char *end, nf_chunk **chunks, int64_t *count);

#endif
