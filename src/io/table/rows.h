/* Passes over the rows of a table, shared among threads. */
#ifndef NF_IO_TABLE_ROWS_H
#define NF_IO_TABLE_ROWS_H

#include "io/bytes.h"

/* The first row for which `holds`, or `rows`. It is called for every row before that one. */
nf_status nf_find_row(nf_context *context, int64_t rows, bool (*holds)(void *job, int64_t row),
                      void *job, int64_t *found);

/* Adds one cell of each row. They lie `stride` apart. */
nf_status nf_append_cells(nf_context *context, const char **cells, int64_t stride, int64_t rows,
                          nf_texts *to);

#endif
