/* Working out how delimited text is written, from its first rows. Tables, searched series and
 * graphs all start here. Where those rows allow two readings, it fails and names the option. */
#ifndef NF_IO_TEXT_SNIFFER_H
#define NF_IO_TEXT_SNIFFER_H

#include "io/text/dialect.h"

/* ---- The first rows of a delimited file, split into cells, for the guesses made about it ---- */

enum { NF_HEAD_ROWS = 500 };

typedef struct nf_head_cell {
    nf_cell text;
    nf_cell_kind kind;
    double value;
} nf_head_cell;

typedef struct nf_head_row {
    const char *begin;
    const nf_head_cell *cells;
    int64_t count; /* of cells */
    int64_t width; /* the same, without the empty ones at its end */
    int64_t numbers, words;
    bool after_gap; /* an empty row comes before it */
} nf_head_row;

typedef struct nf_head {
    nf_head_row *rows;
    int64_t count;
    int64_t widest;
    bool of_graph;
} nf_head;

/* Reads at most `most` rows from `begin` on; fewer if they are long. Memory is from nf_alloc. */
nf_status nf_read_head(nf_context *context, const nf_input *input, const char *begin,
                       const char *end, const nf_dialect *dialect, int64_t most, nf_head *head);

/* Fails for the row at `row`, which has more than NF_MOST_COLUMNS cells. */
nf_status nf_fail_too_wide(nf_context *context, const nf_input *input, const char *row);

/* Fails if `bytes` of text are too few for their short or sparse rows to fill `cells`. */
nf_status nf_check_filling(nf_context *context, const char *name, double cells, double bytes);

int64_t nf_widest_from(const nf_head *head, int64_t first);

/* Sets `head->widest` kinds, by the rows from `first` on; of a table, by those with a number. */
void nf_head_kinds(const nf_head *head, int64_t first, nf_column_kind *kinds);

/* Whether a column holds row numbers from row `first` on: n, n + 1, ..., or any that differ. */
bool nf_head_is_index(const nf_head *head, int64_t first, int64_t column, bool any_order);

/* Its words above numbers, and those above times that are none. */
int64_t nf_misplaced_words(const nf_head_row *row, const nf_column_kind *kinds);

bool nf_has_units(const nf_head_row *row);
int64_t nf_count_known_headings(const nf_head_row *row);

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
