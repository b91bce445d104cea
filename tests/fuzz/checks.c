#include "checks.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/array.h"
#include "io/stream/stream.h"
#include "io/text/encoding.h"
#include "io/text/scan.h"

void breach(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: not so: %s\n", file, line, condition);
    abort();
}

static bool succeeded(const nf_context *context, nf_status status) {
    REQUIRE(status == NF_OK || status == NF_ERROR_VALUE || status == NF_ERROR_TYPE);
    REQUIRE(status == NF_OK || *nf_context_error(context));
    return status == NF_OK;
}

/* Visits every value, so that a wrong shape or stride shows. */
static bool is_finite(const nf_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->ndim; axis++) count *= array->shape[axis];
    REQUIRE(count > 0);
    bool finite = true;
    for (int64_t at = 0; at < count; at++) {
        const char *item = array->data;
        for (int64_t axis = 0, rest = at; axis < array->ndim; rest /= array->shape[axis++])
            item += rest % array->shape[axis] * array->strides[axis];
        finite &= isfinite(nf_element(item, (nf_dtype)array->dtype)) != 0;
    }
    return finite;
}

static int64_t count_texts(const nf_result *result, const char *name) {
    enum { CHECKED = 64 };
    int64_t count;
    const char *const *texts = nf_result_texts(result, name, &count);
    for (int64_t at = 0; at < nf_min(count, CHECKED); at++)
        REQUIRE(!nf_find_non_text(texts[at], texts[at] + strlen(texts[at])));
    return count;
}

static int64_t check_offsets(const nf_array *offsets, int64_t least_step, int64_t total) {
    const int64_t *starts = offsets->data, count = offsets->shape[0] - 1;
    REQUIRE(starts[0] == 0 && starts[count] == total);
    for (int64_t at = 0; at < count; at++) REQUIRE(starts[at + 1] - starts[at] >= least_step);
    return count;
}

static void check_sparse_graph(const nf_result *result, const nf_array *targets) {
    const int64_t edges = targets->shape[0];
    const int64_t nodes = check_offsets(nf_result_array(result, "offsets"), 0, edges);
    const int32_t *ends = targets->data;
    for (int64_t at = 0; at < edges; at++) REQUIRE(ends[at] >= 0 && ends[at] < nodes);
    const nf_array *weights = nf_result_array(result, "weights");
    REQUIRE(!weights || edges == 0 || (weights->shape[0] == edges && is_finite(weights)));
    REQUIRE(count_texts(result, "names") == nodes);
}

static void check_dense(const nf_result *result, int32_t content) {
    const nf_array *data = nf_result_array(result, "data");
    const nf_array *offsets = nf_result_array(result, "offsets");
    const nf_array *rows = nf_result_array(result, "rows");
    REQUIRE(is_finite(data) || content != NF_CONTENT_TABLE);
    REQUIRE(content != NF_CONTENT_GRAPH || (data->ndim == 2 && data->shape[0] == data->shape[1]));
    if (content == NF_CONTENT_SERIES) return;
    const int64_t count = offsets ? check_offsets(offsets, 1, data->shape[0]) : data->shape[0];
    const int64_t names = count_texts(result, "names"), labels = count_texts(result, "labels");
    REQUIRE(names == 0 || names == count);
    REQUIRE(labels == 0 || labels == count);
    REQUIRE(!rows || rows->shape[0] == count);
    REQUIRE(count_texts(result, "carried") == count * count_texts(result, "carried_headings"));
}

void check_load(nf_context *context, const char *path, nf_load_options options) {
    nf_result *result;
    options.struct_size = sizeof options;
    if (!succeeded(context, nf_load(context, path, &options, &result))) return;
    const nf_array *targets = nf_result_array(result, "targets");
    if (targets)
        check_sparse_graph(result, targets);
    else
        check_dense(result, options.content);
    nf_result_free(result);
}

static void visit_stream(nf_context *context, nf_stream *stream) {
    enum { ROOM = 1 << 13 };
    static double first[ROOM], second[ROOM];
    const int64_t channels = stream->channels, room = ROOM / channels;
    int64_t count, again, position;
    if (room == 0 || !succeeded(context, nf_stream_read(context, stream, first, room, &count)) ||
        count == room)
        return;
    nf_stream_info info = NF_STREAM_INFO_INIT;
    REQUIRE(nf_stream_describe(context, stream, &info) == NF_OK && info.length == count);
    REQUIRE(nf_stream_seek(context, stream, count / 2) == NF_OK);
    REQUIRE(nf_stream_read(context, stream, second, room, &again) == NF_OK);
    REQUIRE(again == count - count / 2);
    REQUIRE(memcmp((const char *)(first + count / 2 * channels), (const char *)second,
                   (size_t)(again * channels) * sizeof *first) == 0);
    if (!info.has_times || count == 0) return;
    const char *time;
    REQUIRE(nf_stream_seek(context, stream, count - 1) == NF_OK);
    REQUIRE(nf_stream_time(context, stream, &time) == NF_OK && time);
    (void)succeeded(context, nf_stream_find_time(context, stream, time, &position));
}

void check_stream(nf_context *context, const char *path, nf_stream_options options,
                  int64_t block_size) {
    nf_stream *stream;
    options.struct_size = sizeof options;
    context->longest_chunk = block_size;
    if (!succeeded(context, nf_stream_open(context, path, &options, &stream))) return;
    visit_stream(context, stream);
    nf_stream_close(stream);
}

void check_number(const char *text, const char *end) {
    char copy[1024] = "";
    double wide;
    float narrow;
    const char *stop = nf_scan_number(text, end, '.', NF_FLOAT64, &wide);
    if (!stop || stop - text >= (ptrdiff_t)sizeof copy) return;
    memcpy(copy, text, (size_t)(stop - text));
    REQUIRE(wide == strtod(copy, NULL));
    REQUIRE(!nf_scan_number(text, end, '.', NF_FLOAT32, &narrow) || narrow == strtof(copy, NULL));
}
