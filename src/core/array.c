#include "core/array.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
    const char *name;
    size_t size;
} DTYPES[] = {
    [0] = {"unknown", 0},
    [NF_FLOAT32] = {"float32", 4},
    [NF_FLOAT64] = {"float64", 8},
    [NF_INT8] = {"int8", 1},
    [NF_INT16] = {"int16", 2},
    [NF_INT32] = {"int32", 4},
    [NF_INT64] = {"int64", 8},
    [NF_UINT8] = {"uint8", 1},
    [NF_UINT16] = {"uint16", 2},
    [NF_UINT32] = {"uint32", 4},
    [NF_UINT64] = {"uint64", 8},
    [NF_FLOAT16] = {"float16", 2},
    [NF_BFLOAT16] = {"bfloat16", 2},
};

static size_t dtype_row(int32_t dtype) {
    return dtype > 0 && (size_t)dtype < NF_COUNT_OF(DTYPES) ? (size_t)dtype : 0;
}

size_t nf_dtype_size(int32_t dtype) {
    return DTYPES[dtype_row(dtype)].size;
}

const char *nf_dtype_name(int32_t dtype) {
    return DTYPES[dtype_row(dtype)].name;
}

nf_array nf_array_of(const void *data, nf_dtype dtype, int ndim, const int64_t *shape) {
    nf_array array = {.data = (void *)data, .dtype = (int32_t)dtype, .ndim = ndim};
    uint64_t stride = nf_dtype_size((int32_t)dtype); /* may wrap; nf_check_array then refuses */
    for (int axis = ndim - 1; axis >= 0; axis--) {
        array.shape[axis] = shape[axis];
        array.strides[axis] = (int64_t)stride;
        stride *= (uint64_t)shape[axis];
    }
    return array;
}

nf_array nf_array_1d(const void *data, nf_dtype dtype, int64_t length) {
    return nf_array_of(data, dtype, 1, &length);
}

nf_array nf_array_2d(const void *data, nf_dtype dtype, int64_t rows, int64_t columns) {
    return nf_array_of(data, dtype, 2, (const int64_t[]){rows, columns});
}

nf_array nf_array_3d(const void *data, nf_dtype dtype, int64_t count, int64_t length,
                     int64_t channels) {
    return nf_array_of(data, dtype, 3, (const int64_t[]){count, length, channels});
}

int64_t nf_element_count(const nf_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->ndim; axis++) count *= array->shape[axis];
    return count;
}

nf_status nf_check_array(nf_context *context, const char *name, const nf_array *array) {
    if (!array) return nf_fail(context, NF_ERROR_VALUE, "%s is NULL", name);
    const int64_t size = (int64_t)nf_dtype_size(array->dtype);
    if (size == 0)
        return nf_fail(context, NF_ERROR_TYPE, "%s has the unknown element type %d", name,
                       array->dtype);
    if (array->ndim < 0 || array->ndim > NF_MAX_DIMS)
        return nf_fail(context, NF_ERROR_VALUE, "%s has %d dimensions", name, array->ndim);
    if (array->device != NF_CPU && (array->device != NF_CUDA || array->device_index < 0))
        return nf_fail(context, NF_ERROR_VALUE, "%s is on an unknown device", name);

    double elements = 1;
    bool aligned = (uintptr_t)array->data % (uintptr_t)size == 0;
    for (int axis = 0; axis < array->ndim; axis++) {
        if (array->shape[axis] < 0)
            return nf_fail(context, NF_ERROR_VALUE, "%s has a negative size on axis %d", name,
                           axis);
        elements *= (double)array->shape[axis];
        aligned &= array->shape[axis] < 2 || array->strides[axis] % size == 0;
    }
    if (elements == 0) return NF_OK;
    if (elements > 0x1p56) return nf_fail(context, NF_ERROR_VALUE, "%s is impossibly large", name);
    if (!array->data) return nf_fail(context, NF_ERROR_VALUE, "the data of %s is NULL", name);
    if (!aligned)
        return nf_fail(context, NF_ERROR_VALUE, "%s is not aligned to its element size", name);
    return NF_OK;
}

typedef struct shape_text {
    char text[NF_MAX_DIMS * 24];
} shape_text;

static shape_text format_shape(const nf_array *array) {
    shape_text shape = {""};
    size_t used = 0;
    for (int axis = 0; axis < array->ndim; axis++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRId64,
                                 axis ? ", " : "", array->shape[axis]);
    return shape;
}

nf_status nf_check_output(nf_context *context, const char *name, const nf_array *array,
                          nf_array wanted) {
    NF_TRY(nf_check_array(context, name, array));
    if (array->dtype != wanted.dtype)
        return nf_fail(context, NF_ERROR_TYPE, "%s must be %s, not %s", name,
                       nf_dtype_name(wanted.dtype), nf_dtype_name(array->dtype));
    if (array->ndim != wanted.ndim ||
        memcmp(array->shape, wanted.shape, (size_t)wanted.ndim * sizeof(int64_t)) != 0)
        return nf_fail(context, NF_ERROR_VALUE, "%s must have shape (%s), not (%s)", name,
                       format_shape(&wanted).text, format_shape(array).text);
    for (int axis = 0; axis < wanted.ndim; axis++)
        if (wanted.shape[axis] > 1 && array->strides[axis] != wanted.strides[axis])
            return nf_fail(context, NF_ERROR_VALUE, "%s must be C-contiguous", name);
    return NF_OK;
}

nf_status nf_check_output_device(nf_context *context, const char *name, const nf_array *array) {
    if (array->device == NF_CPU || context->device == NF_CUDA) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s is on a GPU, but the device is cpu", name);
}

/* With a constant type, the loop becomes vectors. */
static inline __attribute__((always_inline)) void convert(const char *restrict from, nf_dtype dtype,
                                                          int64_t size, int64_t count,
                                                          void *restrict to, nf_dtype real) {
    if (real == NF_FLOAT32)
        for (int64_t at = 0; at < count; at++)
            ((float *)to)[at] = (float)nf_element(from + at * size, dtype);
    else
        for (int64_t at = 0; at < count; at++)
            ((double *)to)[at] = nf_element(from + at * size, dtype);
}

void nf_convert_elements(const void *from, nf_dtype dtype, int64_t count, void *to, nf_dtype real) {
    switch (dtype) {
    case NF_FLOAT32: convert(from, NF_FLOAT32, 4, count, to, real); break;
    case NF_FLOAT64: convert(from, NF_FLOAT64, 8, count, to, real); break;
    case NF_FLOAT16: convert(from, NF_FLOAT16, 2, count, to, real); break;
    case NF_INT8: convert(from, NF_INT8, 1, count, to, real); break;
    case NF_UINT8: convert(from, NF_UINT8, 1, count, to, real); break;
    case NF_INT16: convert(from, NF_INT16, 2, count, to, real); break;
    case NF_UINT16: convert(from, NF_UINT16, 2, count, to, real); break;
    case NF_INT32: convert(from, NF_INT32, 4, count, to, real); break;
    case NF_INT64: convert(from, NF_INT64, 8, count, to, real); break;
    default: convert(from, dtype, (int64_t)nf_dtype_size((int32_t)dtype), count, to, real);
    }
}
