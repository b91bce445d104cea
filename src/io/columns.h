/* What each column of a table is for. */
#ifndef NF_IO_COLUMNS_H
#define NF_IO_COLUMNS_H

#include "io/cells.h"

enum { NF_NO_COLUMN = -1 };

/* What a column holds in the first rows. */
typedef enum nf_column_kind {
    NF_COLUMN_NUMBERS,
    NF_COLUMN_MIXED, /* more words than numbers */
    NF_COLUMN_WORDS,
    NF_COLUMN_TIMES,
    NF_COLUMN_EMPTY
} nf_column_kind;

static inline bool nf_holds_words(nf_column_kind kind) {
    return kind == NF_COLUMN_WORDS || kind == NF_COLUMN_MIXED;
}

typedef enum nf_role {
    NF_ROLE_VALUE,   /* computed on */
    NF_ROLE_CARRIED, /* kept as text */
    NF_ROLE_IGNORED,
    NF_ROLE_BLANK /* has no heading, and must stay empty */
} nf_role;

typedef struct nf_columns {
    /* Set by the reader. Columns from kind_count on are taken to hold numbers. */
    int64_t count, kind_count;
    const nf_column_kind *kinds;
    const char **headings; /* NULL without a header */
    nf_texts heading_texts;

    /* Set by nf_assign_roles. */
    nf_role *roles;
    int64_t value_count, carried_count;
    int64_t label, id, time, weight; /* carried columns, or NF_NO_COLUMN */
} nf_columns;

typedef enum nf_meaning {
    NF_HEADING_PLAIN,
    NF_HEADING_TIME,
    NF_HEADING_ID,
    NF_HEADING_INDEX,
    NF_HEADING_LABEL,
    NF_HEADING_DOUBTFUL /* computed on, though it may not be meant to be */
} nf_meaning;
nf_meaning nf_heading_meaning(nf_cell heading);

/* `path` names the file in messages, and tells the UCR archive's files. */
nf_status nf_assign_roles(nf_context *context, const char *path, const nf_load_options *options,
                          nf_columns *columns);

/* For each column, whether only the words in its first rows set it aside. */
nf_status nf_find_wordy_columns(nf_context *context, const nf_columns *columns, bool **wordy);

/* Whether the file is named *_TRAIN or *_TEST. */
bool nf_is_ucr_split(const char *path, bool any_case);

/* The one column that `name`, the value of `option`, stands for. */
nf_status nf_find_column(nf_context *context, const char *path, const nf_columns *columns,
                         const char *option, nf_cell name, int64_t *column);

/* A column's place among those with its role, and the column in a place. */
int64_t nf_place_of_column(const nf_columns *columns, int64_t column);
int64_t nf_column_in_place(const nf_columns *columns, nf_role role, int64_t place);

/* "column 3" or "column 3 (mass)". */
typedef struct nf_column_text {
    char text[160];
} nf_column_text;
nf_column_text nf_name_column(const nf_columns *columns, int64_t column);

/* Whether series, or observations, are the rows of the table. */
bool nf_wants_rows(const nf_load_options *options);

/* Whether an option that may be "none" names a column. */
bool nf_names_column(const char *option);

#endif
