/* What a heading suggests. Whether the column plays that role depends on its values too. */
#ifndef NF_IO_TEXT_HEADINGS_H
#define NF_IO_TEXT_HEADINGS_H

#include "io/text/cells.h"

typedef enum nf_meaning {
    NF_HEADING_PLAIN,
    NF_HEADING_COUNT, /* obs or record, which may well be something else */
    NF_HEADING_STEP,  /* so may t or frame */
    NF_HEADING_CLASS, /* or target. From here on, a heading tells a header by itself */
    NF_HEADING_KEY,   /* site_id: it tells things apart, but not the rows */
    NF_HEADING_DATE,
    NF_HEADING_TIME, /* or a duration */
    NF_HEADING_YEAR,
    NF_HEADING_ID,
    NF_HEADING_INDEX, /* or a measure, such as of prices */
    NF_HEADING_LABEL,
    NF_HEADING_NAME
} nf_meaning;

nf_meaning nf_heading_meaning(nf_cell heading);

static inline bool nf_means_time(nf_meaning meaning) {
    return meaning >= NF_HEADING_DATE && meaning <= NF_HEADING_YEAR;
}

bool nf_may_be_r_index(nf_cell heading); /* X or X.1, as read.csv heads row names */
bool nf_names_period(nf_cell heading);   /* a part of a day or year, such as a shift */
bool nf_resembles_unit(nf_cell cell);    /* of measurement */
bool nf_names_total(nf_cell cell);       /* Total, or North Total */

#endif
