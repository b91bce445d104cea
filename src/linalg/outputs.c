/* Outputs that the caller places once their shape is known. */
#include <stdlib.h>

#include "core/result.h"
#include "linalg/solvers.h"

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
