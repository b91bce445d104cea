/* Handing over outputs, some of which the caller places once their shape is known. */
#include <float.h>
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

nf_status nf_write_values(nf_context *context, const char *what, double *values, double unit,
                          const nf_array *output) {
    const int64_t count = output->shape[0];
    for (int64_t at = 0; at < count; at++) {
        values[at] /= unit;
        if (fabs(values[at]) > (output->dtype == NF_FLOAT32 ? FLT_MAX : DBL_MAX))
            return nf_fail(context, NF_ERROR_VALUE, "%s of A is too large for %s", what,
                           nf_dtype_name(output->dtype));
    }
    return nf_matrix_export(context, nf_matrix_of(output),
                            nf_dense(values, NF_FLOAT64, NF_CPU, 1, count));
}
