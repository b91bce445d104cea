/* The first row with numbers may be a header: pandas numbers the columns, and people use years. */
#ifndef NF_IO_FIRST_ROW_H
#define NF_IO_FIRST_ROW_H

#include "io/head.h"

/* Judges row `index` of the head. Where it is in doubt it warns, or fails and asks. It may leave
 * the kinds of the rows below in `kinds`. */
nf_status nf_judge_first_row(nf_context *context, const nf_input *input, const nf_head *head,
                             int64_t index, nf_column_kind *kinds, bool *is_header);

#endif
