/* Working out how a delimited file is written, from its first rows. */
#ifndef NF_IO_DIALECT_H
#define NF_IO_DIALECT_H

#include "io/columns.h"
#include "io/values.h"

typedef struct nf_dialect {
    char separator;
    nf_notation notation;
    nf_comments comments;
    const char *body;         /* the first row of data */
    const char *below_header; /* the same, or comments and empty rows before it */
    int64_t title_rows;       /* above it, other than the header and comments */
} nf_dialect;

static inline nf_cursor nf_cursor_over(const nf_dialect *dialect, const char *begin,
                                       const char *end) {
    return (nf_cursor){begin, end, dialect->separator, dialect->comments, false, 0};
}

/* Fills `dialect`, and the count, kinds and headings of `columns`. */
nf_status nf_find_dialect(nf_context *context, const nf_input *input,
                          const nf_load_options *options, nf_dialect *dialect, nf_columns *columns);

/* Its first step: the separator and the notation. */
nf_status nf_find_marks(nf_context *context, const nf_input *input, const nf_load_options *options,
                        nf_dialect *dialect);

#endif
