/* Reading one file, whose content tells its format. */
#include <inttypes.h>

#include "core/array.h"
#include "io/encoding.h"
#include "io/graph/graph.h"
#include "io/loaded.h"
#include "io/npy.h"

typedef struct scratch {
    nf_input input;
    nf_table table;
} scratch;

static bool needs_table(const nf_load_options *options) {
    return options->columns || options->ignore_columns || options->id_column ||
           options->time_column || options->drop_missing || options->layout == NF_LAYOUT_LONG ||
           nf_names_column(options->label_column) || nf_names_column(options->weight_column);
}

/* Of an array without holes, in either order. */
static bool has_gaps(const nf_array *data) {
    bool found = false;
    for (int64_t at = 0, count = data->shape[0] * data->shape[1]; at < count; at++)
        found |= !isfinite(nf_get_real(data->data, (nf_dtype)data->dtype, at));
    return found;
}

static bool is_padded(const nf_array *data) {
    const char *last = (const char *)data->data + (data->shape[1] - 1) * data->strides[1];
    for (int64_t row = 0; row < data->shape[0]; row++)
        if (isnan(nf_element(last + row * data->strides[0], (nf_dtype)data->dtype))) return true;
    return false;
}

static void swap_first_axes(nf_array *array) {
    const nf_array before = *array;
    for (int axis = 0; axis < 2; axis++) {
        array->shape[axis] = before.shape[1 - axis];
        array->strides[axis] = before.strides[1 - axis];
    }
}

/* Applies the options to the array that `loaded` holds. */
static nf_status arrange_array(nf_context *context, const nf_load_options *options, scratch *file,
                               nf_loaded *loaded) {
    nf_array *data = &loaded->data;
    const char *name = file->input.name;
    const bool is_table = options->content == NF_CONTENT_TABLE;
    if (is_table && data->ndim == 1)
        *data = nf_array_2d(data->data, (nf_dtype)data->dtype, data->shape[0], 1);
    if (data->ndim == 3) {
        if (data->shape[2] > data->shape[1])
            nf_warn(
                context,
                "%s has more channels than samples; if its shape is (series, channels, length), "
                "as in aeon and sktime, swap the last two axes",
                name);
        if (options->drop_missing)
            return nf_fail(context, NF_ERROR_VALUE,
                           "`drop_missing` does not apply to %s, which has 3 dimensions", name);
        return nf_refuse_table_options(context, name, "an array of 3 dimensions", options);
    }
    const bool of_rows = options->content == NF_CONTENT_COLLECTION && nf_wants_rows(options);
    if (needs_table(options) || (is_table && has_gaps(data)) ||
        (of_rows && data->ndim == 2 && is_padded(data))) {
        nf_load_options own = *options;
        if (data->ndim == 1) own.layout = NF_LAYOUT_COLUMNS;
        NF_TRY(nf_table_of_array(context, name, data, &own, &file->table));
        nf_bytes_free(&loaded->storage);
        return nf_lay_out(context, &file->table, &own, loaded);
    }
    loaded->is_series = options->content == NF_CONTENT_SERIES &&
                        (data->ndim == 1 || (data->shape[0] > 1 && !nf_wants_rows(options)));
    if (loaded->is_series) return NF_OK;
    if (data->ndim == 1)
        *data = nf_array_2d(data->data, (nf_dtype)data->dtype, 1, data->shape[0]);
    else if (options->layout == NF_LAYOUT_COLUMNS)
        swap_first_axes(data);
    return NF_OK;
}

static nf_status take_only_series(nf_context *context, const char *name, nf_loaded *loaded) {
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

static nf_status read_delimited(nf_context *context, nf_load_options options, scratch *file,
                                nf_loaded *loaded) {
    const bool keep_cells = nf_wants_rows(&options) || options.layout == NF_LAYOUT_LONG;
    NF_TRY(nf_read_table(context, &file->input, &options, keep_cells, &file->table));
    if (nf_has_leading_labels(&file->table, &options)) {
        options.label_column = "0";
        nf_table_free(&file->table);
        NF_TRY(nf_read_table(context, &file->input, &options, keep_cells, &file->table));
    }
    return nf_lay_out(context, &file->table, &options, loaded);
}

static nf_status read_text(nf_context *context, const nf_load_options *options, scratch *file,
                           nf_loaded *loaded) {
    const nf_input *input = &file->input;
    if (nf_is_ts(input)) return nf_read_ts(context, input, options, loaded);
    if (nf_is_arff(input)) return nf_read_arff(context, input, options, loaded);
    if (nf_is_market(input) || nf_is_dimacs(input))
        return nf_fail(context, NF_ERROR_VALUE, "%s holds a graph, not series or a table",
                       input->name);
    if (nf_input_starts_with(input, "{\n  \""))
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s is JSON, which nearfar does not read; save it as .csv or .npy",
                       input->name);
    if (options->content == NF_CONTENT_TABLE)
        NF_TRY(nf_read_shaped(context, input, options, &loaded->data, &loaded->storage));
    if (loaded->data.data) {
        nf_remark(loaded, "; the shape comes first");
        return arrange_array(context, options, file, loaded);
    }
    return read_delimited(context, *options, file, loaded);
}

static nf_status read_file(nf_context *context, const char *path, const nf_load_options *options,
                           scratch *file, nf_loaded *loaded) {
    nf_input *input = &file->input;
    NF_TRY(nf_input_open(context, path, options->kind == NF_KIND_SHAPED, input));
    if (options->content == NF_CONTENT_GRAPH) return nf_read_graph(context, input, options, loaded);
    if (nf_is_npy(input)) {
        /* Ids and labels become text before the values are narrowed. */
        NF_TRY(nf_read_npy(context, input, needs_table(options) ? 0 : options->dtype, &loaded->data,
                           &loaded->storage));
        NF_TRY(arrange_array(context, options, file, loaded));
    } else {
        NF_TRY(nf_decode_text(context, input));
        NF_TRY(read_text(context, options, file, loaded));
    }
    if (options->content != NF_CONTENT_SERIES || loaded->is_series) return NF_OK;
    return take_only_series(context, input->name, loaded);
}

nf_status nf_read_file(nf_context *context, const char *path, const nf_load_options *options,
                       nf_loaded *loaded) {
    scratch file = {0};
    const nf_status status = read_file(context, path, options, &file, loaded);
    nf_table_free(&file.table);
    nf_bytes_free(&file.input.bytes);
    return status;
}
