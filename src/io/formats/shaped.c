/* A table that gives its shape first: M and N, and then M x N values, on lines of any length. */
#include "io/formats/formats.h"

typedef struct reader {
    nf_context *context;
    const nf_input *input;
    nf_cursor cursor;
    nf_notation notation;
    nf_dtype dtype;
    int64_t shape[2], count;
    bool certain; /* the file is of this kind, or else faulty */
    bool has_fractions;
} reader;

static bool next_cell(nf_cursor *cursor, nf_cell *cell) {
    if (!cursor->in_row && !nf_next_row(cursor)) return false;
    *cell = nf_next_cell(cursor);
    return true;
}

static bool read_shape(reader *file) {
    nf_cell cell;
    for (int axis = 0; axis < 2; axis++)
        if ((axis == 1 && !file->certain && !file->cursor.in_row) ||
            !next_cell(&file->cursor, &cell) || !nf_read_count(cell, &file->shape[axis]) ||
            file->shape[axis] == 0)
            return false;
    return file->certain || !file->cursor.in_row;
}

static int64_t width_of_next_row(nf_cursor cursor) {
    int64_t width = 0;
    for (nf_cell cell; (width == 0 || cursor.in_row) && next_cell(&cursor, &cell);) width++;
    return width;
}

/* Memory grows with the values that are there, not with those that the shape claims. */
static nf_status read_values(reader *file, double most, nf_bytes *storage, bool *whole) {
    const size_t size = nf_real_size(file->dtype);
    nf_progress_start(file->context, "values", most);
    *whole = false;
    for (nf_cell cell; next_cell(&file->cursor, &cell); file->count++) {
        double value;
        const bool is_word =
            nf_read_cell(cell, file->notation, file->dtype, &value) == NF_CELL_WORD;
        if (!file->certain && (is_word || (double)file->count >= most)) return NF_OK;
        if (is_word)
            return nf_fail_at(file, cell.begin, ", value %" PRId64 ": '%s' is not a number",
                              file->count, nf_excerpt_of_cell(cell).text);
        file->has_fractions |= value != floor(value);
        NF_TRY(nf_bytes_reserve(file->context, storage, (double)size));
        nf_set_real(storage->data, file->dtype, file->count, value);
        storage->size += size;
        if (file->count % NF_POLL_TURNS == 0)
            NF_TRY(nf_progress_reach(file->context, (double)file->count));
    }
    *whole = (double)file->count == most;
    return NF_OK;
}

nf_status nf_read_shaped(nf_context *context, const nf_input *input, const nf_load_options *options,
                         nf_loaded *loaded) {
    nf_bytes *storage = &loaded->storage;
    reader file = {context, input, {.at = input->begin, input->end, NF_BLANKS}, .count = 0};
    file.certain = options->kind == NF_KIND_SHAPED;
    file.notation = (nf_notation){*(options->decimal ? options->decimal : "."), options->decimal,
                                  options->missing_values};
    file.dtype = nf_text_dtype(options);
    if (!file.certain && options->header == NF_HEADER_NO) return NF_OK;
    if (!read_shape(&file))
        return file.certain ? nf_fail_in(context, input, NULL,
                                         "must start with its numbers of rows and columns")
                            : NF_OK;
    /* Above a table's row of another width, the two numbers cannot be a row themselves. */
    const int64_t width = width_of_next_row(file.cursor);
    const bool of_table = options->content == NF_CONTENT_TABLE;
    if (width == 2 && !of_table) return NF_OK;
    file.certain |= width != 2 && width > 0 && of_table && options->header == NF_HEADER_GUESS;
    bool whole;
    NF_TRY(read_values(&file, (double)file.shape[0] * (double)file.shape[1], storage, &whole));
    if (!whole && file.certain)
        return nf_fail_in(context, input, NULL,
                          "starts with the shape %" PRId64 " x %" PRId64 ", but holds %" PRId64
                          " values",
                          file.shape[0], file.shape[1], file.count);
    if (!whole) {
        nf_bytes_free(storage);
        return NF_OK;
    }
    if (!file.certain && !file.has_fractions && options->header == NF_HEADER_GUESS)
        return nf_fail_at(
            &file, input->begin,
            "this may be the table's shape or a row; give `header=True` for the first, "
            "or `header=False` for the second");
    nf_bytes_shrink(storage, storage->size);
    loaded->data = nf_array_of(storage->data, file.dtype, 2, file.shape);
    nf_remark(loaded, "; the shape comes first");
    return NF_OK;
}
