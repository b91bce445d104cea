/* Reading delimited text into a table. */
#ifndef NF_IO_FORMATS_DELIMITED_H
#define NF_IO_FORMATS_DELIMITED_H

#include "io/table/table.h"
#include "io/text/sniffer.h"

/* Sets up an empty table, with the dialect and the columns that the first rows show. Free it
 * afterwards, whether or not this fails. */
nf_status nf_start_table(nf_context *context, const nf_input *input, const nf_load_options *options,
                         nf_table *table);

/* The columns, once the header and the body are settled. */
nf_status nf_take_columns(const nf_sniffer *file, nf_columns *columns);

/* Asks about last rows before `end` that hold no number, or sum up the others. */
nf_status nf_check_footer(nf_context *context, const nf_table *table, const char *end);

/* Whether the file is named *_TRAIN or *_TEST. */
bool nf_is_ucr_split(const char *path, bool any_case);

/* Gives the columns of a started table their roles, and reads all its rows. */
nf_status nf_read_rows(nf_context *context, const nf_load_options *options, nf_table *table);

/* Replaces the rows with those from dialect.body up to `end`. The columns have their roles. */
nf_status nf_read_block(nf_context *context, nf_table *table, const char *end, int64_t *lines);

#endif
