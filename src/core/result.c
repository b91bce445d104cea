#include "core/result.h"

#include <stdlib.h>
#include <string.h>

#include "core/array.h"
#include "core/memory.h"
#include "core/texts.h"
#include "nearfar/files.h"

typedef struct part {
    struct part *next;
    const char *name;
    nf_array array; /* for texts: the pointers, with no element type */
    void (*release)(void *);
    void *owner;
} part;

struct nf_result {
    part *parts;
};

static nf_status fail_short(nf_context *context, const char *name) {
    return nf_fail(context, NF_ERROR_MEMORY, "out of memory for the %s", name);
}

nf_status nf_result_call_begin(nf_context *context, nf_result **result) {
    if (result) *result = NULL;
    NF_TRY(nf_call_begin(context));
    if (!result) {
        (void)nf_call_end(context, NF_ERROR_VALUE);
        return nf_fail(context, NF_ERROR_VALUE, "result is NULL");
    }
    *result = calloc(1, sizeof **result);
    return *result ? NF_OK : nf_call_end(context, fail_short(context, "result"));
}

nf_status nf_result_call_end(nf_context *context, nf_result **result, nf_status status) {
    status = nf_call_end(context, status);
    if (status != NF_OK) {
        nf_result_free(*result);
        *result = NULL;
    }
    return status;
}

nf_status nf_result_adopt_array(nf_context *context, nf_result *result, const char *name,
                                nf_array array, void (*release)(void *), void *owner) {
    part *added = malloc(sizeof *added);
    if (!added) {
        release(owner);
        return fail_short(context, name);
    }
    *added = (part){result->parts, name, array, release, owner};
    result->parts = added;
    return NF_OK;
}

nf_status nf_result_copy_array(nf_context *context, nf_result *result, const char *name,
                               nf_array array) {
    const size_t bytes = (size_t)nf_element_count(&array) * nf_dtype_size(array.dtype);
    void *copy = malloc(bytes + 1);
    if (!copy) return fail_short(context, name);
    if (bytes > 0) memcpy(copy, array.data, bytes);
    array.data = copy;
    return nf_result_adopt_array(context, result, name, array, free, copy);
}

nf_status nf_result_copy_texts(nf_context *context, nf_result *result, const char *name,
                               const char *const *texts, int64_t count) {
    size_t bytes = (size_t)count * sizeof(char *) + 1;
    for (int64_t at = 0; at < count; at++) bytes += strlen(texts[at]) + 1;
    char **copies = malloc(bytes);
    if (!copies) return fail_short(context, name);
    char *next = (char *)(copies + count);
    for (int64_t at = 0; at < count; at++) {
        copies[at] = next;
        next = stpcpy(next, texts[at]) + 1;
    }
    const nf_array pointers = {.data = copies, .ndim = 1, .shape = {count}};
    return nf_result_adopt_array(context, result, name, pointers, free, copies);
}

static void free_texts(void *owner) {
    free(*(char **)owner);
    free(owner);
}

nf_status nf_result_adopt_texts(nf_context *context, nf_result *result, const char *name,
                                char **chars, size_t size, int64_t count) {
    char **texts = nf_host_block((size_t)(count + 1) * sizeof *texts);
    if (!texts) return fail_short(context, name);
    texts[0] = *chars;
    *chars = NULL;
    const nf_array pointers = {.data = texts, .ndim = 1, .shape = {count}};
    NF_TRY(nf_result_adopt_array(context, result, name, pointers, free_texts, texts));
    return nf_find_texts(context, texts[0], size, count, (const char **)texts);
}

static const nf_array *find(const nf_result *result, const char *name, bool texts) {
    for (const part *at = result && name ? result->parts : NULL; at; at = at->next)
        if ((at->array.dtype == 0) == texts && strcmp(at->name, name) == 0) return &at->array;
    return NULL;
}

const nf_array *nf_result_array(const nf_result *result, const char *name) {
    return find(result, name, false);
}

const char *const *nf_result_texts(const nf_result *result, const char *name, int64_t *count) {
    const nf_array *pointers = find(result, name, true);
    if (count) *count = pointers ? pointers->shape[0] : 0;
    return pointers ? pointers->data : NULL;
}

void nf_result_free(nf_result *result) {
    if (!result) return;
    while (result->parts) {
        part *gone = result->parts;
        result->parts = gone->next;
        gone->release(gone->owner);
        free(gone);
    }
    free(result);
}

static nf_status keep_in_result(nf_context *context, nf_result *result, const char *name,
                                nf_array *array) {
    const size_t bytes = (size_t)(array->shape[0] * array->strides[0]);
    NF_TRY(nf_check_host_memory(context, (double)bytes, name));
    array->data = nf_host_block(bytes);
    if (!array->data)
        return nf_fail(context, NF_ERROR_MEMORY, "%s of memory is needed for the %s",
                       nf_format_size((double)bytes).text, name);
    return nf_result_adopt_array(context, result, name, *array, free, array->data);
}

nf_status nf_place_output(nf_context *context, const nf_placing *outputs, const char *name,
                          nf_array *array) {
    const nf_array wanted = *array;
    if (outputs->place) context->may_retry = false;
    const nf_status status = outputs->place ? outputs->place(outputs->user, name, array) : NF_OK;
    if (status != NF_OK) return nf_fail(context, status, "no place was found for the %s", name);
    if (!array->data) {
        *array = wanted;
        NF_TRY(keep_in_result(context, outputs->result, name, array));
    }
    NF_TRY(nf_check_output(context, name, array, wanted));
    if (array->device == NF_CUDA &&
        (context->device != NF_CUDA || array->device_index != context->gpu_index))
        return nf_fail(context, NF_ERROR_VALUE, "%s is on cuda:%d, but the call computes on %s",
                       name, array->device_index, context->device_used);
    return NF_OK;
}

nf_collection nf_result_collection(const nf_result *result) {
    const nf_array *data = nf_result_array(result, "data");
    const nf_array *offsets = nf_result_array(result, "offsets");
    if (!data) return (nf_collection){.count = 0};
    if (!offsets) return (nf_collection){*data, NULL, data->shape[0]};
    return (nf_collection){*data, offsets->data, offsets->shape[0] - 1};
}

nf_graph nf_result_graph(const nf_result *result) {
    const nf_array *targets = nf_result_array(result, "targets");
    if (!targets) return (nf_graph){sizeof(nf_graph), nf_result_array(result, "data"), NULL, NULL};
    return (nf_graph){sizeof(nf_graph), nf_result_array(result, "weights"),
                      nf_result_array(result, "offsets"), targets};
}
