#include "data/views.h"

#include "core/memory.h"

nf_status nf_check_indices(nf_context *context, const char *name, const nf_array *array) {
    NF_TRY(nf_check_array(context, name, array));
    if (array->dtype != NF_INT32 && array->dtype != NF_INT64)
        return nf_fail(context, NF_ERROR_TYPE, "%s must be int32 or int64, not %s", name,
                       nf_dtype_name(array->dtype));
    if (array->ndim != 1)
        return nf_fail(context, NF_ERROR_VALUE, "%s must have 1 dimension, not %d", name,
                       array->ndim);
    return NF_OK;
}

nf_array nf_array_part(const nf_array *array, int64_t first, int64_t count) {
    nf_array part = *array;
    part.data = (char *)part.data + first * part.strides[0];
    part.shape[0] = count;
    return part;
}

nf_array nf_array_item(const nf_array *array, int64_t index) {
    nf_array item = nf_array_part(array, index, 1);
    item.ndim--;
    for (int axis = 0; axis < item.ndim; axis++) {
        item.shape[axis] = array->shape[axis + 1];
        item.strides[axis] = array->strides[axis + 1];
    }
    return item;
}

/* The bytes that a view reaches, counted from its data. */
typedef struct span {
    int64_t low, high;
} span;

static span span_of(const nf_array *array) {
    span reach = {0, (int64_t)nf_dtype_size(array->dtype)};
    for (int axis = 0; axis < array->ndim; axis++) {
        if (array->shape[axis] == 0) return (span){0, 0};
        const int64_t last = (array->shape[axis] - 1) * array->strides[axis];
        *(last < 0 ? &reach.low : &reach.high) += last;
    }
    return reach;
}

bool nf_arrays_overlap(const nf_array *a, const nf_array *b) {
    const span of_a = span_of(a), of_b = span_of(b);
    const int64_t apart = (int64_t)((uintptr_t)b->data - (uintptr_t)a->data);
    return a->device == b->device &&
           nf_max(of_a.low, apart + of_b.low) < nf_min(of_a.high, apart + of_b.high);
}

nf_status nf_array_move(nf_context *context, nf_device device, nf_array *array) {
    const span reach = span_of(array);
    const int64_t bytes = reach.high - reach.low;
    if (array->device == (int32_t)device || bytes == 0) return NF_OK;
    char *copy;
    NF_TRY(nf_alloc(context, device, bytes, 1, "a copy of the input", &copy));
    NF_TRY(nf_copy(context, device, copy, (nf_device)array->device,
                   (const char *)array->data + reach.low, bytes));
    array->data = copy - reach.low;
    array->device = (int32_t)device;
    return NF_OK;
}
