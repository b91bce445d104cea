/* Reading one file, whose content tells its format. */
#include "io/formats/delimited.h"
#include "io/formats/formats.h"
#include "io/formats/npy.h"
#include "io/table/doubts.h"

nf_status nf_take_only_series(nf_context *context, const char *name, nf_loaded *loaded) {
    if (nf_loaded_count(loaded) != 1)
        return nf_fail(context, NF_ERROR_VALUE, "%s holds %" PRId64 " series, but one is needed",
                       name, nf_loaded_count(loaded));
    nf_array *data = &loaded->data;
    data->ndim--;
    loaded->is_series = true;
    for (int axis = 0; axis + 1 < NF_MAX_DIMS; axis++) {
        data->shape[axis] = data->shape[axis + 1];
        data->strides[axis] = data->strides[axis + 1];
    }
    nf_bytes_free(&loaded->rows);
    return NF_OK;
}

static nf_status read_delimited(nf_context *context, const nf_input *input, nf_load_options options,
                                nf_table *table, nf_loaded *loaded) {
    NF_TRY(nf_start_table(context, input, &options, table));
    NF_TRY(nf_read_rows(context, &options, table));
    /* Only the archive's capitals are taken on trust, since x_train.csv often has no labels. */
    if (!options.label_column && !options.columns && !options.ignore_columns &&
        nf_wants_rows(&options) && nf_is_ucr_split(input->name, true) &&
        nf_has_leading_labels(table)) {
        options.label_column = "0";
        nf_table_free(table);
        return read_delimited(context, input, options, table, loaded);
    }
    NF_TRY(nf_check_values(context, table, &options));
    return nf_lay_out(context, table, &options, loaded);
}

static nf_status read_values(nf_context *context, nf_file *file, const nf_load_options *options,
                             nf_loaded *loaded) {
    nf_input *input = &file->input;
    if (file->format == NF_FORMAT_TS) return nf_read_ts(context, input, options, loaded);
    if (file->format == NF_FORMAT_ARFF) return nf_read_arff(context, input, options, loaded);
    if (file->format >= NF_FORMAT_MARKET)
        return nf_fail_in(context, input, NULL, "holds a graph, not series or a table");
    /* Ids and labels become text before the values are narrowed. */
    int32_t dtype = nf_needs_table(options) ? 0 : options->dtype;
    if (options->as_vectors && !options->dtype) dtype = NF_AS_VECTORS;
    if (file->format == NF_FORMAT_NPY)
        NF_TRY(nf_read_npy(context, input, dtype, options->map, &loaded->data, &loaded->storage));
    else if (options->content != NF_CONTENT_SERIES)
        NF_TRY(nf_read_shaped(context, input, options, loaded));
    if (loaded->data.data) return nf_arrange_array(context, input->name, options, loaded);
    nf_table table;
    const nf_status status = read_delimited(context, input, *options, &table, loaded);
    nf_table_free(&table);
    return status;
}

nf_status nf_read_file(nf_context *context, const char *path, const nf_archive_member *member,
                       const nf_load_options *options, nf_loaded *loaded) {
    nf_file file;
    nf_status status = member ? nf_file_unpack(context, member, options, &file)
                              : nf_file_open(context, path, options, &file);
    if (status == NF_OK)
        status = (options->content == NF_CONTENT_GRAPH ? nf_read_graph : read_values)(
            context, &file, options, loaded);
    NF_TRY(nf_file_close(context, &file, status));
    if (options->content != NF_CONTENT_SERIES || loaded->is_series) return NF_OK;
    return nf_take_only_series(context, file.source.name, loaded);
}
