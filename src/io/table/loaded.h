/* What a reader produces, and how a table becomes that. */
#ifndef NF_IO_TABLE_LOADED_H
#define NF_IO_TABLE_LOADED_H

#include "io/table/timing.h"

/* The parts of nf_load's result; see there. A zeroed struct is empty. */
typedef struct nf_loaded {
    nf_array data;  /* lies in `storage`; of a sparse graph, only the type is set */
    bool is_series; /* not a collection */
    nf_bytes storage, offsets, rows, point_rows, first_rows;
    nf_bytes node_numbers; /* int64: what the names of a graph spell, if all are numbers */
    nf_bytes weights, targets, pause_offsets;
    int64_t rows_before_dropping;
    nf_texts labels, names, carried_headings, carried, columns, times;
    nf_time_steps steps;               /* of the times */
    char remarks[NF_MESSAGE_SIZE / 2]; /* for the summary */
} nf_loaded;

void nf_loaded_free(nf_loaded *loaded);

#define nf_remark(loaded, ...) nf_print((loaded)->remarks, __VA_ARGS__)

/* Sets `data` from the storage and the offsets, and drops the offsets if all lengths are equal. */
void nf_shape_collection(nf_loaded *loaded, nf_dtype dtype, int64_t channels);

/* A series' length without the samples at its end that are NaN in every channel. */
int64_t nf_unpadded_length(const nf_array *data, int64_t series);

/* Puts the series of `data` one after another, each without that padding. */
nf_status nf_pack_series(nf_context *context, nf_loaded *loaded);

/* The series of a collection, the rows of a table, or the nodes of a graph. */
int64_t nf_loaded_count(const nf_loaded *loaded);

/* For the next of a collection's queries, each of which has its own times. */
nf_status nf_add_query_pauses(nf_context *context, const nf_bytes *judged, nf_loaded *loaded);

/* Fails if an option for tables is set; `what` is the kind of input, such as "a .ts file". */
nf_status nf_refuse_table_options(nf_context *context, const char *name, const char *what,
                                  const nf_load_options *options);

/* Swaps the samples and the channels, which are the last two axes, if `channels_first` says so.
 * Left unset, more channels than samples are refused. */
nf_status nf_put_channels_last(nf_context *context, const char *name,
                               const nf_load_options *options, nf_array *data);
void nf_swap_last_axes(nf_array *data);

/* Turns a table into series, as the layout says. It may take the table's values. */
nf_status nf_lay_out(nf_context *context, nf_table *table, const nf_load_options *options,
                     nf_loaded *loaded);
nf_status nf_lay_out_long(nf_context *context, const nf_table *table,
                          const nf_load_options *options, nf_loaded *loaded);

/* The headings of the values, as the loaded columns or names; and the cells that go with rows. */
nf_status nf_list_headings(nf_context *context, const nf_columns *columns, bool as_names,
                           nf_loaded *loaded);
nf_status nf_carry_cells(nf_context *context, nf_table *table, bool is_table, nf_loaded *loaded);
nf_status nf_carry_times(nf_context *context, nf_table *table, nf_loaded *loaded);

/* The column that names the rows, or NF_NO_COLUMN. */
int64_t nf_names_of_rows(const nf_columns *columns, bool is_table);

/* Adds `before`, and the column's heading or number. */
void nf_remark_on_column(nf_loaded *loaded, const nf_columns *columns, const char *before,
                         int64_t column);

void nf_remark_on_dialect(nf_loaded *loaded, const nf_dialect *dialect, bool headed);

/* Remarks on its columns and how it is written. */
void nf_remark_on_table(nf_loaded *loaded, const nf_table *table);

#endif
