/* What a delimited file may not mean as it is read. Each chunk keeps count, and the sum gives the
 * warnings. */
#ifndef NF_IO_ODDITIES_H
#define NF_IO_ODDITIES_H

#include "io/table.h"

typedef struct nf_sightings {
    int64_t count;
    const char *first; /* in the input */
} nf_sightings;

typedef struct nf_oddities {
    nf_sightings commented_rows, bare_rows;
    nf_sightings numbers; /* in the first column of text that has any */
    int64_t text_column;
} nf_oddities;

/* For a line that is neither a row nor a gap. */
void nf_note_skipped_line(nf_oddities *seen, const nf_dialect *dialect, const char *line,
                          const char *end);

/* For a cell of a column that only its words keep from being computed on. */
void nf_note_text_cell(nf_oddities *seen, const nf_dialect *dialect, nf_cell cell, int64_t column);

/* In the file's order. */
void nf_add_oddities(nf_oddities *sum, const nf_oddities *later);

/* Fails if a column of text has proved to be one of numbers. */
nf_status nf_report_oddities(nf_context *context, const nf_table *table, const nf_oddities *seen);

#endif
