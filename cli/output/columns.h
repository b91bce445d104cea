/* Building the columns of a report. */
#ifndef CLI_OUTPUT_COLUMNS_H
#define CLI_OUTPUT_COLUMNS_H

#include "session.h"

/* Such as pc0, pc1, ... */
const char *const *number_headings(session *job, const char *start, int64_t count);

void add_column(session *job, report *result, column added);

/* Makes the headings distinct; the first of each keeps its own. */
void rename_repeats(session *job, report *result);

/* Adds the names, labels, row numbers and other carried columns of an input's series `pick`, or of
 * all in order if that is NULL. Their headings start with `prefix`, and are made distinct. */
void add_input_columns(session *job, report *result, const input *source, const char *prefix,
                       const int64_t *pick);

#endif
