#include "io/table/loaded.h"

void nf_loaded_free(nf_loaded *loaded) {
    nf_bytes_free(&loaded->storage);
    nf_bytes_free(&loaded->offsets);
    nf_bytes_free(&loaded->rows);
    nf_bytes_free(&loaded->point_rows);
    nf_bytes_free(&loaded->node_numbers);
    nf_bytes_free(&loaded->first_rows);
    nf_bytes_free(&loaded->weights);
    nf_bytes_free(&loaded->targets);
    nf_bytes_free(&loaded->pause_offsets);
    nf_time_steps_free(&loaded->steps);
    nf_texts_free(&loaded->columns);
    nf_texts_free(&loaded->times);
    nf_texts_free(&loaded->labels);
    nf_texts_free(&loaded->names);
    nf_texts_free(&loaded->carried_headings);
    nf_texts_free(&loaded->carried);
}

void nf_shape_collection(nf_loaded *loaded, nf_dtype dtype, int64_t channels) {
    const int64_t *offsets = (const int64_t *)loaded->offsets.data;
    const int64_t count = (int64_t)(loaded->offsets.size / sizeof *offsets) - 1;
    bool equal = true;
    for (int64_t at = 1; equal && at < count; at++)
        equal = offsets[at + 1] - offsets[at] == offsets[1];
    nf_bytes_shrink(&loaded->storage, (size_t)(offsets[count] * channels) * nf_real_size(dtype));
    const int64_t shape[] = {count, equal ? offsets[1] : offsets[count], channels};
    loaded->data = nf_array_of(loaded->storage.data, dtype, 1 + equal + (channels > 1),
                               equal ? shape : shape + 1);
    if (equal) nf_bytes_free(&loaded->offsets);
}

static double item_at(const nf_array *data, int64_t series, int64_t sample, int64_t channel) {
    const int64_t *strides = data->strides;
    return nf_element((const char *)data->data + series * strides[0] + sample * strides[1] +
                          channel * strides[2],
                      (nf_dtype)data->dtype);
}

int64_t nf_unpadded_length(const nf_array *data, int64_t series) {
    for (int64_t length = data->shape[1]; length > 1; length--)
        for (int64_t channel = 0; channel < (data->ndim > 2 ? data->shape[2] : 1); channel++)
            if (!isnan(item_at(data, series, length - 1, channel))) return length;
    return 1;
}

nf_status nf_pack_series(nf_context *context, nf_loaded *loaded) {
    const nf_array data = loaded->data;
    const nf_dtype dtype = (nf_dtype)data.dtype;
    const int64_t channels = data.ndim > 2 ? data.shape[2] : 1, size = (int64_t)nf_real_size(dtype);
    const bool in_place = data.data == loaded->storage.data && data.strides[1] == channels * size;
    nf_bytes padded = {0};
    if (!in_place) nf_bytes_move(&padded, &loaded->storage);
    nf_status status =
        in_place ? NF_OK : nf_bytes_reserve(context, &loaded->storage, (double)padded.size);
    int64_t total = 0;
    for (int64_t series = 0; status == NF_OK && series <= data.shape[0]; series++) {
        status = nf_bytes_append_int64(context, &loaded->offsets, total);
        if (status == NF_OK) status = nf_poll(context, series);
        const int64_t length = series < data.shape[0] ? nf_unpadded_length(&data, series) : 0;
        for (int64_t at = 0; at < length; at++, total++)
            for (int64_t channel = 0; channel < channels; channel++)
                nf_set_real(loaded->storage.data, dtype, total * channels + channel,
                            item_at(&data, series, at, channel));
    }
    nf_bytes_free(&padded);
    NF_TRY(status);
    if (total < data.shape[0] * data.shape[1]) nf_remark(loaded, "; padding left out");
    nf_shape_collection(loaded, dtype, channels);
    return NF_OK;
}

int64_t nf_loaded_count(const nf_loaded *loaded) {
    if (!loaded->offsets.data) return loaded->data.shape[0];
    return (int64_t)(loaded->offsets.size / sizeof(int64_t)) - 1;
}

nf_status nf_add_query_pauses(nf_context *context, const nf_bytes *judged, nf_loaded *loaded) {
    nf_bytes *offsets = &loaded->pause_offsets;
    if (offsets->size == 0) NF_TRY(nf_bytes_append_int64(context, offsets, 0));
    if (judged->size > 0)
        NF_TRY(nf_bytes_append(context, &loaded->steps.judged, judged->data, judged->size));
    return nf_bytes_append_int64(context, offsets, nf_pauses_of(&loaded->steps).shape[0]);
}

nf_status nf_refuse_table_options(nf_context *context, const char *name, const char *what,
                                  const nf_load_options *options) {
    const char *option = options->columns                          ? "columns"
                         : options->ignore_columns                 ? "ignore_columns"
                         : nf_names_column(options->label_column)  ? "label_column"
                         : nf_names_column(options->weight_column) ? "weight_column"
                         : options->id_column                      ? "id_column"
                         : options->time_column                    ? "time_column"
                         : options->layout > NF_LAYOUT_ROWS        ? "layout"
                                                                   : NULL;
    if (!option) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "`%s` does not apply to %s, which is %s", option, name,
                   what);
}

void nf_swap_last_axes(nf_array *data) {
    const nf_array before = *data;
    for (int axis = data->ndim - 2, other = axis + 1; axis < data->ndim; axis++, other--) {
        data->shape[axis] = before.shape[other];
        data->strides[axis] = before.strides[other];
    }
}

nf_status nf_put_channels_last(nf_context *context, const char *name,
                               const nf_load_options *options, nf_array *data) {
    if (data->ndim < 2) return NF_OK;
    const int64_t length = data->shape[data->ndim - 2], channels = data->shape[data->ndim - 1];
    if (options->channels_first == NF_YES) nf_swap_last_axes(data);
    if (options->channels_first != NF_UNSET || channels <= length) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s would have %" PRId64 " channels of %" PRId64 " sample%s; give "
                   "`channels_first=True` if it is the other way round, as in aeon and sktime, or "
                   "else `channels_first=False`",
                   name, channels, length, nf_plural(length));
}
