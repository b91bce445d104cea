/* What only the values can show: a row, column or cell that may be no data. Each of these fails,
 * and names the option that settles it. They look at tables from text alone. */
#ifndef NF_IO_TABLE_DOUBTS_H
#define NF_IO_TABLE_DOUBTS_H

#include "io/table/table.h"

/* All of the following that apply to a whole table. */
nf_status nf_check_values(nf_context *context, const nf_table *table,
                          const nf_load_options *options);

/* Whether the first column holds a few whole numbers, and the others do not. */
bool nf_has_leading_labels(const nf_table *table);

/* A channel that may be the time or a counter. */
nf_status nf_check_clocks(nf_context *context, const nf_table *table);

/* A channel that never changes may be a site's number or height. `steady` holds the value of each
 * channel in the series' first row, and becomes NaN where a row differs. */
void nf_watch_channels(const nf_table *table, double *steady);
nf_status nf_check_channels(nf_context *context, const nf_table *table, const double *steady,
                            int64_t length);

/* Unless `missing_values` lists none. */
bool nf_doubts_fill(const nf_load_options *options);

/* A quick look for a value that instruments write for a missing one, such as -9999, and that no
 * value near it in its column makes plausible. */
bool nf_has_fill(const void *values, nf_dtype dtype, int64_t rows, int64_t width);

/* Such a value far outside the others of its column, or else of the table. */
nf_status nf_check_fill(nf_context *context, const nf_table *table, bool by_column);

#endif
