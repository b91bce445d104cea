/* What a reader produces, and the readers. */
#ifndef NF_IO_LOADED_H
#define NF_IO_LOADED_H

#include "io/table.h"

/* The parts of nf_load's result; see there. A zeroed struct is empty. */
typedef struct nf_loaded {
    nf_array data;  /* lies in `storage`; of a sparse graph, only the type is set */
    bool is_series; /* not a collection */
    nf_bytes storage, offsets, rows;
    nf_bytes weights, targets;
    int64_t rows_before_dropping;
    nf_texts labels, names, carried_headings, carried, columns;
    char remarks[NF_MESSAGE_SIZE / 2]; /* for the summary */
} nf_loaded;

void nf_loaded_free(nf_loaded *loaded);

static inline const char *nf_plural(int64_t count) {
    return count == 1 ? "" : "s";
}

/* Adds to the remarks. */
void nf_remark(nf_loaded *loaded, const char *format, ...) NF_PRINTF(2);

/* Sets `data` from the storage and the offsets, and drops the offsets if all lengths are equal. */
void nf_shape_collection(nf_loaded *loaded, nf_dtype dtype, int64_t channels);

/* The series of a collection, the rows of a table, or the nodes of a graph. */
int64_t nf_loaded_count(const nf_loaded *loaded);

/* Fails if an option for tables is set; `what` is the kind of input, such as "a .ts file". */
nf_status nf_refuse_table_options(nf_context *context, const char *name, const char *what,
                                  const nf_load_options *options);

/* Copies and checks the caller's options. */
nf_status nf_read_load_options(nf_context *context, const nf_load_options *given,
                               nf_load_options *options);

/* Any one file. */
nf_status nf_read_file(nf_context *context, const char *path, const nf_load_options *options,
                       nf_loaded *loaded);

nf_status nf_read_folder(nf_context *context, const char *path, const nf_load_options *options,
                         nf_loaded *loaded);

bool nf_is_ts(const nf_input *input);
nf_status nf_read_ts(nf_context *context, const nf_input *input, const nf_load_options *options,
                     nf_loaded *loaded);

bool nf_is_arff(const nf_input *input);
nf_status nf_read_arff(nf_context *context, const nf_input *input, const nf_load_options *options,
                       nf_loaded *loaded);

/* The numbers M and N, and then M x N values between blanks. `array` lies in `storage`; its data
 * stays NULL if the text is of another kind. */
nf_status nf_read_shaped(nf_context *context, const nf_input *input, const nf_load_options *options,
                         nf_array *array, nf_bytes *storage);

/* A name a line, or FASTA. */
nf_status nf_read_names(nf_context *context, const char *path, nf_texts *names);

/* Turns a table into series, as the layout says. It may take the table's values. */
nf_status nf_lay_out(nf_context *context, nf_table *table, const nf_load_options *options,
                     nf_loaded *loaded);
nf_status nf_lay_out_long(nf_context *context, const nf_table *table,
                          const nf_load_options *options, const int64_t *rows, int64_t count,
                          nf_loaded *loaded);

/* Adds `before`, and the column's heading or number. */
void nf_remark_on_column(nf_loaded *loaded, const nf_columns *columns, const char *before,
                         int64_t column);

void nf_remark_on_dialect(nf_loaded *loaded, const nf_dialect *dialect, bool headed);

/* Remarks on its columns and how it is written. */
void nf_remark_on_table(nf_loaded *loaded, const nf_table *table);

/* Stops at, or warns of, a last row that sums up the others. */
nf_status nf_check_total_row(nf_context *context, const nf_table *table, bool by_rows);

/* Whether a file named like a_train.csv bears out that its labels come first. */
bool nf_has_leading_labels(const nf_table *table, const nf_load_options *options);

/* Stops at a column of a headerless table that seems to hold labels or row numbers. */
nf_status nf_check_unnamed_columns(nf_context *context, const nf_table *table,
                                   const nf_load_options *options);

#endif
