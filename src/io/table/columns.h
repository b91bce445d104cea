/* What each column of a table is for. This knows nothing of files: it sees the columns' headings,
 * kinds and first values. */
#ifndef NF_IO_TABLE_COLUMNS_H
#define NF_IO_TABLE_COLUMNS_H

#include "io/text/values.h"

enum { NF_NO_COLUMN = -1 };

typedef enum nf_role {
    NF_ROLE_VALUE,   /* computed on */
    NF_ROLE_CARRIED, /* kept as text */
    NF_ROLE_IGNORED,
    NF_ROLE_CODES, /* carried, and must hold no number */
    NF_ROLE_BLANK  /* has no heading, and must stay empty */
} nf_role;

typedef struct nf_columns {
    /* Set by the reader. Columns from kind_count on are taken to hold numbers. */
    const char *source; /* its name, for messages */
    int64_t count, kind_count;
    const nf_column_kind *kinds;
    const char **headings; /* NULL without a header */
    nf_texts heading_texts;
    int64_t index_count; /* a frame's index leads, is no data, and has no numbers */
    bool has_levels;     /* several rows head it, so its first column may be an index */
    bool label_first;    /* as in the UCR archive, unless an option says otherwise */
    /* (first_rows, kind_count). Times count seconds, and any other word is NaN. */
    const double *first_values;
    int64_t first_rows;

    /* Set by nf_assign_roles. */
    nf_role *roles;
    int64_t value_count, carried_count;
    int64_t label, id, time, weight; /* carried columns, or NF_NO_COLUMN */
    bool time_has_parts;             /* `time` is only the first */
    int64_t finer_parts;             /* the columns after it that each hold the next smaller unit */
} nf_columns;

static inline bool nf_is_carried(nf_role role) {
    return role == NF_ROLE_CARRIED || role == NF_ROLE_CODES;
}

/* Fails, and names the option, if a heading and its values leave a column's role in doubt. */
nf_status nf_assign_roles(nf_context *context, const nf_load_options *options, nf_columns *columns);

/* The one column that `name`, the value of `option`, stands for. */
nf_status nf_find_column(nf_context *context, const nf_columns *columns, const char *option,
                         nf_cell name, int64_t *column);

/* Gives the role to the columns of a list with commas and ranges. */
nf_status nf_give_role(nf_context *context, const nf_columns *columns, const char *option,
                       const char *list, nf_role role);

/* The column of the values in this place, and a carried column's place among its like. */
int64_t nf_value_column(const nf_columns *columns, int64_t place);
int64_t nf_carried_place(const nf_columns *columns, int64_t column);

/* "column 3" or "column 3 (mass)". */
typedef struct nf_column_text {
    char text[200];
} nf_column_text;
nf_column_text nf_name_column(const nf_columns *columns, int64_t column);

/* Whether series, or observations, are the rows of the table. */
static inline bool nf_wants_rows(const nf_load_options *options) {
    return options->layout == NF_LAYOUT_ROWS ||
           (options->layout == NF_LAYOUT_DEFAULT && options->content != NF_CONTENT_SERIES);
}

/* The type that numbers in text are read as. */
static inline nf_dtype nf_text_dtype(const nf_load_options *options) {
    return options->dtype == NF_FLOAT32 ? NF_FLOAT32 : NF_FLOAT64;
}

/* Whether an option that may be "none" names a column. */
static inline bool nf_names_column(const char *option) {
    return option && strcmp(option, "none") != 0;
}

#endif
