/* Working out how delimited text is written, from its first rows. Tables, searched series and
 * graphs all start here. Where those rows allow two readings, it fails and names the option. */
#ifndef NF_IO_TEXT_SNIFFER_H
#define NF_IO_TEXT_SNIFFER_H

#include "io/text/head.h"

typedef struct nf_sniffer {
    /* Set by the caller. */
    nf_context *context;
    const nf_input *input;
    const nf_load_options *options;
    nf_dialect *dialect;

    nf_head head;
    nf_column_kind *kinds;
    int64_t typical;           /* the median width of the rows */
    int64_t body;              /* the first row of the head that is data */
    const nf_head_row *header; /* or NULL */
    bool has_levels;           /* the header has several rows, as pandas writes them */
} nf_sniffer;

/* Finds the separator, the notation, the comments and the titles. A table's `body` then lies below
 * any rows of words; a graph's at the first that may be a header or an edge. */
nf_status nf_sniff(nf_sniffer *file);
nf_status nf_find_separator(const nf_sniffer *file);

/* The second step, for a table. */
nf_status nf_find_header(nf_sniffer *file);

/* NumPy and SNAP write the header as a comment. Sets `header` if there is one of words. */
nf_status nf_find_commented_header(nf_sniffer *file);

/* The last step, once the header and the body are settled. It completes the dialect. */
nf_status nf_finish_sniffing(nf_sniffer *file);

/* Whether a row of words has the width to head the rows from `body` on. */
bool nf_may_head(const nf_sniffer *file, const nf_head_row *row, int64_t body);

/* R leaves the column of row names without a heading. */
bool nf_lacks_index_heading(const nf_sniffer *file, const nf_head_row *row, int64_t body);

/* Whether the rows have a time, and this one has none. */
bool nf_lacks_time(const nf_sniffer *file, const nf_head_row *row);

#endif
