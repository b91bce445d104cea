/* From an array, as a .npy or shaped file holds it, to what the options ask for. */
#include "io/formats/formats.h"
#include "io/table/rows.h"

enum { RUN = 64 };

bool nf_needs_table(const nf_load_options *options) {
    return options->columns || options->ignore_columns || options->id_column ||
           options->time_column || options->drop_missing || options->layout == NF_LAYOUT_LONG ||
           nf_names_column(options->label_column) || nf_names_column(options->weight_column);
}

static bool is_padded(void *data, int64_t series) {
    return nf_unpadded_length(data, series) < ((nf_array *)data)->shape[1];
}

static bool has_gap(void *argument, int64_t run) {
    const nf_array *data = argument;
    const int64_t first = run * RUN, count = nf_min(RUN, nf_element_count(data) - first);
    const char *values = (char *)data->data + (size_t)first * nf_real_size((nf_dtype)data->dtype);
    return nf_has_gaps(values, (nf_dtype)data->dtype, count);
}

static nf_status holds_for_any(nf_context *context, int64_t count, bool (*holds)(void *, int64_t),
                               nf_array *data, bool *any) {
    int64_t first;
    NF_TRY(nf_find_row(context, count, holds, data, &first));
    *any = first < count;
    return NF_OK;
}

static nf_status lay_out_as_table(nf_context *context, const char *name, nf_load_options options,
                                  nf_loaded *loaded) {
    nf_table table;
    if (loaded->data.ndim == 1) options.layout = NF_LAYOUT_COLUMNS;
    nf_status status = nf_table_of_array(context, name, &loaded->data, &options, &table);
    nf_bytes_free(&loaded->storage);
    if (status == NF_OK) status = nf_lay_out(context, &table, &options, loaded);
    nf_table_free(&table);
    return status;
}

nf_status nf_arrange_array(nf_context *context, const char *name, const nf_load_options *options,
                           nf_loaded *loaded) {
    nf_array *data = &loaded->data;
    const nf_dtype dtype = (nf_dtype)data->dtype;
    const bool is_table = options->content == NF_CONTENT_TABLE;
    const int64_t count = nf_element_count(data);
    (void)nf_blank_missing(options->missing_values, data->data, dtype, count);
    bool is_ragged = false, has_gaps = false;
    if (data->ndim == 3) {
        if (is_table) return NF_OK; /* and is refused for that */
        if (options->drop_missing)
            return nf_fail(context, NF_ERROR_VALUE,
                           "`drop_missing` does not apply to %s, which has 3 dimensions", name);
        NF_TRY(nf_refuse_table_options(context, name, "an array of 3 dimensions", options));
        NF_TRY(nf_put_channels_last(context, name, options, data));
        if (options->content == NF_CONTENT_COLLECTION)
            NF_TRY(holds_for_any(context, data->shape[0], is_padded, data, &is_ragged));
        return is_ragged ? nf_pack_series(context, loaded) : NF_OK;
    }
    if (is_table && data->ndim == 1) *data = nf_array_2d(data->data, dtype, count, 1);
    if (is_table) NF_TRY(holds_for_any(context, nf_ceil_div(count, RUN), has_gap, data, &has_gaps));
    if (options->content == NF_CONTENT_COLLECTION && nf_wants_rows(options) && data->ndim == 2)
        NF_TRY(holds_for_any(context, data->shape[0], is_padded, data, &is_ragged));
    if (nf_needs_table(options) || has_gaps || is_ragged)
        return lay_out_as_table(context, name, *options, loaded);
    loaded->is_series = options->content == NF_CONTENT_SERIES &&
                        (data->ndim == 1 || (data->shape[0] > 1 && !nf_wants_rows(options)));
    if (loaded->is_series) return nf_put_channels_last(context, name, options, data);
    if (data->ndim == 1)
        *data = nf_array_2d(data->data, dtype, 1, count);
    else if (options->layout == NF_LAYOUT_COLUMNS)
        nf_swap_last_axes(data);
    return NF_OK;
}
