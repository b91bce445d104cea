/* Python's buffers and DLPack capsules as nf_array views. */
#include "binding.h"

#include <string.h>

/* The layout of DLPack's DLTensor, which a capsule named "dltensor" starts with. */
typedef struct dlpack_tensor {
    char *data;
    int32_t device_type, device_index;
    int32_t ndim;
    uint8_t kind, bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* elements; NULL if C-contiguous */
    uint64_t byte_offset;
} dlpack_tensor;

enum { DLPACK_CUDA = 2, DLPACK_CUDA_MANAGED = 13 };
enum { KIND_INT = 0, KIND_UINT = 1, KIND_FLOAT = 2, KIND_BFLOAT = 4, KIND_COUNT = 5 };

/* 0, which the library refuses, if there is no such type. */
static int32_t dtype_of(int kind, Py_ssize_t size) {
    static const int32_t dtypes[KIND_COUNT][9] = {
        [KIND_INT] = {[1] = NF_INT8, [2] = NF_INT16, [4] = NF_INT32, [8] = NF_INT64},
        [KIND_UINT] = {[1] = NF_UINT8, [2] = NF_UINT16, [4] = NF_UINT32, [8] = NF_UINT64},
        [KIND_FLOAT] = {[2] = NF_FLOAT16, [4] = NF_FLOAT32, [8] = NF_FLOAT64},
        [KIND_BFLOAT] = {[2] = NF_BFLOAT16},
    };
    return kind < KIND_COUNT && size <= 8 ? dtypes[kind][size] : 0;
}

static int kind_of_format(const char *format) {
    if (strcmp(format, "T{H:bfloat16:}") == 0) return KIND_BFLOAT; /* BFLOAT16 of _host.py */
    format += strspn(format, PY_LITTLE_ENDIAN ? "@=<" : "@=>");
    if (strlen(format) != 1) return KIND_COUNT;
    if (strchr("efd", *format)) return KIND_FLOAT;
    if (strchr("bhilq", *format)) return KIND_INT;
    return strchr("BHILQ", *format) ? KIND_UINT : KIND_COUNT;
}

/* The GPU comes with the capsule, since DLPack calls all managed memory device 0. */
static bool view_capsule(PyObject *pair, nf_array *array) {
    PyObject *capsule;
    int gpu;
    if (!PyArg_ParseTuple(pair, "Oi", &capsule, &gpu)) return false;
    const dlpack_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor) return false;
    if (tensor->device_type != DLPACK_CUDA && tensor->device_type != DLPACK_CUDA_MANAGED) {
        PyErr_SetString(PyExc_TypeError, "an array is on a GPU that is not a CUDA device");
        return false;
    }
    const uint64_t size = tensor->bits / 8;
    *array = (nf_array){
        .data = tensor->data ? tensor->data + tensor->byte_offset : NULL,
        .dtype = tensor->lanes == 1 ? dtype_of(tensor->kind, (Py_ssize_t)size) : 0,
        .ndim = tensor->ndim,
        .device = NF_CUDA,
        .device_index = gpu,
    };
    if (tensor->ndim > NF_MAX_DIMS) return true; /* the library refuses it by name */
    uint64_t packed = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        array->shape[axis] = tensor->shape[axis];
        array->strides[axis] =
            (int64_t)(size * (tensor->strides ? (uint64_t)tensor->strides[axis] : packed));
        packed *= (uint64_t)tensor->shape[axis];
    }
    return true;
}

bool view_array(library_call *call, PyObject *object, nf_array *array) {
    if (PyTuple_Check(object)) return view_capsule(object, array);
    Py_buffer *buffer = &call->buffers[call->buffer_count];
    if (PyObject_GetBuffer(object, buffer, PyBUF_RECORDS_RO) < 0) return false;
    call->buffer_count++;
    *array = (nf_array){
        .data = buffer->buf,
        .dtype = dtype_of(kind_of_format(buffer->format), buffer->itemsize),
        .ndim = buffer->ndim,
    };
    for (int axis = 0; axis < buffer->ndim && axis < NF_MAX_DIMS; axis++) {
        array->shape[axis] = buffer->shape[axis];
        array->strides[axis] = buffer->strides[axis];
    }
    return true;
}

bool view_collection(library_call *call, PyObject *object, nf_collection *collection) {
    PyObject *values, *offsets;
    *collection = (nf_collection){.offsets = NULL};
    if (!PyArg_ParseTuple(object, "OO", &values, &offsets) ||
        !view_array(call, values, &collection->values))
        return false;
    if (offsets == Py_None) return true;
    nf_array bounds;
    if (!view_array(call, offsets, &bounds)) return false;
    collection->offsets = bounds.data;
    collection->count = bounds.shape[0] - 1;
    return true;
}
