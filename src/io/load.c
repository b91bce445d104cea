/* nf_load. */
#include <stdlib.h>

#include "core/result.h"
#include "io/npy.h"

static void release(void *owner) {
    nf_bytes_free(owner);
    free(owner);
}

static nf_status load(nf_context *context, const char *path, const nf_load_options *given,
                      nf_input *input, nf_result *result) {
    nf_load_options options = NF_LOAD_OPTIONS_INIT;
    NF_TRY(nf_read_options(context, "options", given, sizeof options, &options));
    if (!path) return nf_fail(context, NF_ERROR_VALUE, "path is NULL");
    NF_TRY(nf_input_open(context, path, input));
    if (!nf_is_npy(input)) return nf_fail(context, NF_ERROR_VALUE, "%s is not .npy", input->name);
    nf_bytes *storage = calloc(1, sizeof *storage);
    if (!storage) return nf_fail(context, NF_ERROR_MEMORY, "out of memory");
    nf_array data;
    const nf_status status = nf_read_npy(context, input, options.dtype, &data, storage);
    if (status != NF_OK) {
        release(storage);
        return status;
    }
    NF_TRY(nf_result_adopt_array(context, result, "data", data, release, storage));
    return nf_result_copy_texts(context, result, "summary", &input->name, 1);
}

nf_status nf_load(nf_context *context, const char *path, const nf_load_options *options,
                  nf_result **result) {
    NF_TRY(nf_result_call_begin(context, result));
    nf_input input = {0};
    const nf_status status = load(context, path, options, &input, *result);
    nf_bytes_free(&input.bytes);
    return nf_result_call_end(context, result, status);
}
