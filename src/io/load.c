/* nf_load and nf_load_frame. */
#include <sys/stat.h>

#include "core/result.h"
#include "io/formats/formats.h"

static const char *const ITEMS[] = {"series", "series", "row", "node"}; /* by nf_content */

/* Names that the file itself gave become a carried column. */
static nf_status carry_own_names(nf_context *context, nf_loaded *loaded) {
    if (loaded->names.count == 0) return NF_OK;
    NF_TRY(nf_texts_add_string(context, &loaded->carried_headings, "source_name"));
    NF_TRY(nf_bytes_append(context, &loaded->carried.chars, loaded->names.chars.data,
                           loaded->names.chars.size));
    loaded->carried.count += loaded->names.count;
    nf_texts_free(&loaded->names);
    return NF_OK;
}

static nf_status apply_names(nf_context *context, const char *name, const nf_load_options *options,
                             nf_texts *names, nf_loaded *loaded) {
    const char *path = options->names;
    NF_TRY(nf_read_names(context, path, options->encoding, names));
    const int64_t count = loaded->is_series ? 1 : nf_loaded_count(loaded);
    const int64_t *rows = loaded->is_series ? NULL : (const int64_t *)loaded->rows.data;
    const int64_t needed = rows ? loaded->rows_before_dropping : count;
    if (names->count != needed)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`names`: %s has %" PRId64 " names, but %s has %" PRId64 " %s%s", path,
                       names->count, name, needed, ITEMS[options->content],
                       options->content < NF_CONTENT_TABLE ? "" : nf_plural(needed));
    if (options->content == NF_CONTENT_GRAPH) nf_texts_free(&loaded->names);
    NF_TRY(carry_own_names(context, loaded));
    const char **items;
    NF_TRY(nf_texts_index(context, names, &items));
    for (int64_t at = 0; at < count; at++)
        NF_TRY(nf_texts_add_string(context, &loaded->names, items[rows ? rows[at] : at]));
    nf_remark(loaded, "; names from %s", path);
    return NF_OK;
}

static nf_status add_summary(nf_context *context, const char *name, int32_t content,
                             const nf_loaded *loaded, nf_result *result) {
    const nf_array *data = &loaded->data;
    const int64_t *offsets = (const int64_t *)loaded->offsets.data;
    const int64_t count = loaded->is_series ? 1 : nf_loaded_count(loaded);
    const int64_t edges = (int64_t)(loaded->targets.size / sizeof(int32_t));
    const int axis = loaded->is_series || offsets ? 0 : 1;
    int64_t shortest = data->shape[axis], longest = offsets ? 0 : shortest;
    for (int64_t at = 0; offsets && at < count; at++) {
        shortest = nf_min(shortest, offsets[at + 1] - offsets[at]);
        longest = nf_max(longest, offsets[at + 1] - offsets[at]);
    }
    const bool of_series = content < NF_CONTENT_TABLE, sparse = loaded->targets.data;
    char text[4 * NF_MESSAGE_SIZE] = "";
    nf_print(text, "%s: %s%" PRId64 " %s%s", name,
             content == NF_CONTENT_GRAPH && !sparse ? "a matrix of " : "", count, ITEMS[content],
             of_series ? "" : nf_plural(count));
    if (sparse) nf_print(text, " and %" PRId64 " edge%s", edges, nf_plural(edges));
    if (content != NF_CONTENT_GRAPH) nf_print(text, " of %" PRId64, shortest);
    if (of_series && shortest < longest) nf_print(text, " to %" PRId64, longest);
    if (content != NF_CONTENT_GRAPH)
        nf_print(text, " %s%s", of_series ? "sample" : "column", nf_plural(longest));
    if (data->ndim > axis + 1 && data->shape[axis + 1] > 1)
        nf_print(text, ", %" PRId64 " channels", data->shape[axis + 1]);
    nf_print(text, ", %s%s", nf_dtype_name(data->dtype), loaded->remarks);
    return nf_result_copy_texts(context, result, "summary", (const char *const[]){text}, 1);
}

static void release(void *owner) {
    nf_bytes_free(owner);
    free(owner);
}

static nf_status add_array(nf_context *context, nf_result *result, const char *name, nf_array array,
                           nf_bytes *storage) {
    if (!storage->data) return NF_OK;
    nf_bytes *owner = calloc(1, sizeof *owner);
    if (!owner) return nf_fail(context, NF_ERROR_MEMORY, "out of memory for the %s", name);
    nf_bytes_move(owner, storage);
    return nf_result_adopt_array(context, result, name, array, release, owner);
}

static nf_status add_numbers(nf_context *context, nf_result *result, const char *name,
                             nf_bytes *numbers) {
    const int64_t count = (int64_t)(numbers->size / sizeof(int64_t));
    return add_array(context, result, name, nf_array_1d(numbers->data, NF_INT64, count), numbers);
}

static nf_status add_texts(nf_context *context, nf_result *result, const char *name,
                           nf_texts *texts) {
    if (texts->count == 0) return NF_OK;
    nf_bytes_shrink(&texts->chars, texts->chars.size);
    return nf_result_adopt_texts(context, result, name, &texts->chars.data, texts->chars.size,
                                 texts->count);
}

static nf_status add_line(nf_context *context, nf_result *result, const char *name,
                          const char *line) {
    return *line ? nf_result_copy_texts(context, result, name, &line, 1) : NF_OK;
}

static nf_status hand_over(nf_context *context, const char *name, int32_t content,
                           nf_loaded *loaded, nf_result *result) {
    const bool sparse = loaded->targets.data;
    const int64_t count =
        sparse ? (int64_t)(loaded->targets.size / sizeof(int32_t)) : nf_loaded_count(loaded);
    const nf_dtype weighing = sparse ? (nf_dtype)loaded->data.dtype : NF_FLOAT64;
    NF_TRY(add_summary(context, name, content, loaded, result));
    NF_TRY(add_array(context, result, "targets", nf_array_1d(loaded->targets.data, NF_INT32, count),
                     &loaded->targets));
    NF_TRY(add_array(context, result, "weights", nf_array_1d(loaded->weights.data, weighing, count),
                     &loaded->weights));
    NF_TRY(add_texts(context, result, "columns", &loaded->columns));
    NF_TRY(add_array(context, result, "data", loaded->data, &loaded->storage));
    NF_TRY(add_numbers(context, result, "offsets", &loaded->offsets));
    NF_TRY(add_numbers(context, result, "rows", &loaded->rows));
    NF_TRY(add_numbers(context, result, "point_rows", &loaded->point_rows));
    NF_TRY(add_numbers(context, result, "first_rows", &loaded->first_rows));
    NF_TRY(add_texts(context, result, "times", &loaded->times));
    NF_TRY(add_array(context, result, "holes", nf_holes_of(&loaded->steps), &loaded->steps.holes));
    NF_TRY(
        add_array(context, result, "pauses", nf_pauses_of(&loaded->steps), &loaded->steps.judged));
    NF_TRY(add_numbers(context, result, "pause_offsets", &loaded->pause_offsets));
    NF_TRY(add_line(context, result, "uneven", nf_describe_steps(&loaded->steps).text));
    NF_TRY(add_line(context, result, "unchecked", nf_describe_unchecked(&loaded->steps).text));
    NF_TRY(add_texts(context, result, "labels", &loaded->labels));
    NF_TRY(add_texts(context, result, "names", &loaded->names));
    NF_TRY(add_texts(context, result, "carried_headings", &loaded->carried_headings));
    return add_texts(context, result, "carried", &loaded->carried);
}

/* Series make a table if they have one length and one channel. */
static nf_status check_table(nf_context *context, const char *name, const nf_loaded *loaded) {
    if (!loaded->offsets.data && loaded->data.ndim == 2) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s is no table: %s", name,
                   loaded->offsets.data ? "its series differ in length" : "it has 3 dimensions");
}

static nf_status load(nf_context *context, const char *path, const nf_archive_member *member,
                      const nf_load_options *given, nf_loaded *loaded, nf_result *result) {
    nf_load_options options;
    NF_TRY(nf_read_load_options(context, given, &options));
    if (!path) return nf_fail(context, NF_ERROR_VALUE, "path is NULL");
    const bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    struct stat facts;
    if (options.file_prefix || (!standard && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)))
        NF_TRY(nf_read_folder(context, path, &options, loaded));
    else
        NF_TRY(nf_read_file(context, path, member, &options, loaded));
    if (options.content == NF_CONTENT_TABLE) NF_TRY(check_table(context, name, loaded));
    if (options.names) {
        nf_texts names = {0};
        const nf_status status = apply_names(context, name, &options, &names, loaded);
        nf_texts_free(&names);
        NF_TRY(status);
    }
    return hand_over(context, name, options.content, loaded, result);
}

static nf_status load_call(nf_context *context, const char *path, const nf_archive_member *member,
                           const nf_load_options *options, nf_result **result) {
    NF_TRY(nf_result_call_begin(context, result));
    nf_loaded loaded = {0};
    const nf_status status = load(context, path, member, options, &loaded, *result);
    nf_loaded_free(&loaded);
    return nf_result_call_end(context, result, status);
}

nf_status nf_load(nf_context *context, const char *path, const nf_load_options *options,
                  nf_result **result) {
    return load_call(context, path, NULL, options, result);
}

nf_status nf_load_member(nf_context *context, const nf_archive_member *member,
                         const nf_load_options *options, nf_result **result) {
    return load_call(context, member->name, member, options, result);
}

static nf_status add_roles(nf_context *context, const nf_table *table,
                           const nf_load_options *options, nf_result *result) {
    const nf_columns *columns = &table->columns;
    const int64_t name = options->layout == NF_LAYOUT_LONG
                             ? columns->id
                             : nf_names_of_rows(columns, options->content == NF_CONTENT_TABLE);
    const int64_t special[] = {name, columns->label, columns->time};
    int64_t *carried, count = 0;
    NF_TRY(nf_alloc(context, NF_CPU, columns->count, sizeof *carried, "the columns", &carried));
    for (int64_t at = 0; at < columns->count; at++)
        if (nf_is_carried(columns->roles[at])) carried[count++] = at;
    NF_TRY(nf_result_copy_array(context, result, "carried_columns",
                                nf_array_1d(carried, NF_INT64, count)));
    return nf_result_copy_array(context, result, "special_columns",
                                nf_array_1d(special, NF_INT64, NF_COUNT_OF(special)));
}

static nf_status load_frame(nf_context *context, const nf_data_frame *frame,
                            const nf_load_options *given, nf_table *table, nf_loaded *loaded,
                            nf_result *result) {
    nf_load_options options;
    NF_TRY(nf_read_load_options(context, given, &options));
    if (options.content == NF_CONTENT_GRAPH) {
        NF_TRY(nf_read_frame_graph(context, frame, &options, loaded));
        NF_TRY(add_numbers(context, result, "node_numbers", &loaded->node_numbers));
        return hand_over(context, frame->name, options.content, loaded, result);
    }
    NF_TRY(nf_read_frame(context, frame, &options, table, loaded));
    if (options.content == NF_CONTENT_TABLE) NF_TRY(check_table(context, frame->name, loaded));
    if (options.content == NF_CONTENT_SERIES && !loaded->is_series)
        NF_TRY(nf_take_only_series(context, frame->name, loaded));
    NF_TRY(add_roles(context, table, &options, result));
    return hand_over(context, frame->name, options.content, loaded, result);
}

nf_status nf_load_frame(nf_context *context, const nf_data_frame *frame,
                        const nf_load_options *options, nf_result **result) {
    NF_TRY(nf_result_call_begin(context, result));
    nf_table table = {0};
    nf_loaded loaded = {0};
    const nf_status status = load_frame(context, frame, options, &table, &loaded, *result);
    nf_table_free(&table);
    nf_loaded_free(&loaded);
    return nf_result_call_end(context, result, status);
}
