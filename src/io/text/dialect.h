/* How a delimited file is written. */
#ifndef NF_IO_TEXT_DIALECT_H
#define NF_IO_TEXT_DIALECT_H

#include "io/text/values.h"

typedef struct nf_dialect {
    char separator;
    nf_notation notation;
    nf_comments comments;
    bool of_graph;    /* a row need hold no number, and may end in a comment */
    bool has_numbers; /* in the first rows */
    /* If names lead the rows, their cells: a comment that has as many may be a row. Otherwise 0. */
    int64_t named_width;
    const char *body;         /* the first row of data */
    const char *below_header; /* the same, or comments and empty rows before it */
    int64_t title_rows;       /* above it, other than the header and comments */
} nf_dialect;

/* What a value of the option `separator` stands for, or 0. */
char nf_separator_named(const char *text);

static inline nf_cursor nf_cursor_over(const nf_dialect *dialect, const char *begin,
                                       const char *end) {
    return (nf_cursor){begin, end, dialect->separator, dialect->comments, false, 0};
}

/* Whether the rest of an edge's row is a comment. */
static inline bool nf_starts_comment(const nf_dialect *dialect, nf_cell cell, int64_t column) {
    return dialect->of_graph && column >= 2 && !cell.quoted &&
           nf_is_comment(cell.begin, cell.end, &dialect->comments);
}

/* Asks about a comment among the lines from `line` to `end` that may be a row, such as #7,1.5. */
nf_status nf_check_comments(nf_context *context, const nf_input *input, const nf_dialect *dialect,
                            const char *line, const char *end);

#endif
