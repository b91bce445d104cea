/* An nf_result as a capsule, and its parts. */
#include "binding.h"

#include <string.h>

#include "../../src/core/texts.h"

static const char CAPSULE_NAME[] = "nearfar.result";

static const char *const TYPESTRS[] = {
    [NF_FLOAT16] = "=f2", [NF_FLOAT32] = "=f4", [NF_FLOAT64] = "=f8", [NF_BFLOAT16] = "|V2",
    [NF_INT8] = "=i1",    [NF_INT16] = "=i2",   [NF_INT32] = "=i4",   [NF_INT64] = "=i8",
    [NF_UINT8] = "=u1",   [NF_UINT16] = "=u2",  [NF_UINT32] = "=u4",  [NF_UINT64] = "=u8",
};

static void free_result(PyObject *capsule) {
    nf_result_free(PyCapsule_GetPointer(capsule, CAPSULE_NAME));
}

PyObject *wrap_result(library_call *call) {
    PyObject *capsule = PyCapsule_New(call->result, CAPSULE_NAME, free_result);
    if (capsule) call->result = NULL;
    return capsule;
}

PyObject *summary_tuple(const nf_kmeans_summary *summary) {
    return Py_BuildValue("dLO", summary->inertia, (long long)summary->iterations,
                         summary->converged ? Py_True : Py_False);
}

nf_status place_output(void *user, const char *name, nf_array *array) {
    const placing *outputs = user;
    const char *dtype = array->dtype == NF_FLOAT32 ? "float32"
                        : array->dtype == NF_INT64 ? "int64"
                                                   : "float64";
    PyEval_RestoreThread(outputs->call->thread);
    PyObject *made =
        PyObject_CallFunction(outputs->place, array->ndim == 1 ? "ss(L)" : "ss(LL)", name, dtype,
                              (long long)array->shape[0], (long long)array->shape[1]);
    const bool placed = made && view_array(outputs->call, made, array);
    Py_XDECREF(made);
    call_detach(outputs->call);
    return placed ? NF_OK : NF_ERROR_MEMORY;
}

PyObject *decode_text(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

static PyObject *tuple_of(const int64_t *numbers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int at = 0; tuple && at < count; at++) {
        PyObject *number = PyLong_FromLongLong(numbers[at]);
        if (!number || PyTuple_SetItem(tuple, at, number) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *copy_array(const nf_array *array) {
    if (!array->data) return Py_NewRef(Py_None);
    PyObject *bytes =
        PyByteArray_FromStringAndSize(array->data, array->shape[0] * array->strides[0]);
    return call_python(
        "numpy", "ndarray",
        Py_BuildValue("NsN", tuple_of(array->shape, array->ndim), TYPESTRS[array->dtype], bytes));
}

static PyObject *core_result_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "Os", &capsule, &name)) return NULL;
    const nf_result *result = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    if (!result) return NULL;
    const nf_array *array = nf_result_array(result, name);
    if (!array) return Py_NewRef(Py_None);
    return Py_BuildValue("{s:i,s:(NO),s:s,s:N,s:N}", "version", 3, "data",
                         PyLong_FromVoidPtr(array->data), Py_False, "typestr",
                         TYPESTRS[array->dtype], "shape", tuple_of(array->shape, array->ndim),
                         "strides", tuple_of(array->strides, array->ndim));
}

/* The texts of a part: all of them, or else the `piece`th of `pieces` equal runs. */
static bool read_texts(PyObject *capsule, const char *name, Py_ssize_t piece, Py_ssize_t pieces,
                       const char *const **texts, int64_t *count) {
    const nf_result *result = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    if (!result) return false;
    *texts = piece >= 0 && piece < pieces ? nf_result_texts(result, name, count) : NULL;
    *count = *texts ? *count / pieces : 0;
    if (*texts) *texts += piece * *count;
    return true;
}

/* The texts lie end to end. */
static Py_ssize_t length_of(const char *const *texts, int64_t at, int64_t count) {
    return at + 1 < count ? texts[at + 1] - texts[at] - 1 : (Py_ssize_t)strlen(texts[at]);
}

/* A NumPy array of str; None unless the texts are all ASCII, and fill much of its width. A list of
 * str takes several times the time and memory. */
static PyObject *ascii_array(library_call *call, const char *const *texts, int64_t count) {
    if (count == 0) return Py_NewRef(Py_None);
    enum { OBJECT_OVERHEAD = 16 }; /* of a str, in characters of such an array */
    const char *end = strchr(texts[count - 1], '\0') + 1;
    Py_ssize_t width = 1;
    unsigned char bits = 0;
    for (const char *at = *texts; at < end; at++) bits |= (unsigned char)*at;
    for (int64_t at = 0; at < count; at++) width = Py_MAX(width, length_of(texts, at, count));
    if (bits > 127 || count * (width - OBJECT_OVERHEAD) > 2 * (end - *texts - count))
        return Py_NewRef(Py_None);
    PyObject *items =
        call_python("numpy", "zeros",
                    Py_BuildValue("LN", (long long)count, PyUnicode_FromFormat("U%zd", width)));
    Py_buffer room;
    if (!items || PyObject_GetBuffer(items, &room, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(items);
        return NULL;
    }
    call_detach(call);
    if (!call_attach(call, nf_widen_texts(call->context, texts, count, width, room.buf)))
        Py_CLEAR(items);
    PyBuffer_Release(&room);
    return items;
}

static PyObject *core_result_ascii(library_call *call) {
    PyObject *capsule;
    const char *name, *const *texts;
    Py_ssize_t piece, pieces;
    int64_t count;
    if (!call_read(call, NULL, NULL, "Osnn", &capsule, &name, &piece, &pieces) ||
        !read_texts(capsule, name, piece, pieces, &texts, &count))
        return NULL;
    return ascii_array(call, texts, count);
}

/* Of the first `count` C texts in some bytes. None also if there are fewer. */
static PyObject *core_ascii_array(library_call *call) {
    PyObject *bytes;
    int64_t count, found = 0;
    if (!call_read(call, NULL, NULL, "SL", &bytes, &count)) return NULL;
    const char **texts = PyMem_New(const char *, (size_t)count);
    if (!texts) return PyErr_NoMemory();
    for (const char *at = PyBytes_AsString(bytes), *end = at + PyBytes_Size(bytes);
         at < end && found < count; at += strlen(at) + 1)
        texts[found++] = at;
    PyObject *items = ascii_array(call, texts, found == count ? count : 0);
    PyMem_Free((void *)texts);
    return items;
}

static PyObject *core_result_texts(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    const char *name, *const *texts;
    Py_ssize_t piece = 0, pieces = 1;
    int64_t count;
    if (!PyArg_ParseTuple(arguments, "Os|nn", &capsule, &name, &piece, &pieces) ||
        !read_texts(capsule, name, piece, pieces, &texts, &count))
        return NULL;
    if (!texts) return Py_NewRef(Py_None);
    PyObject *list = PyList_New(count);
    for (int64_t at = 0; list && at < count; at++) {
        PyObject *text = decode_text(texts[at]);
        if (!text || PyList_SetItem(list, at, text) < 0) Py_CLEAR(list);
    }
    return list;
}

job_function result_jobs[] = {{JOB(result_ascii)}, {JOB(ascii_array)}, {.run = NULL}};

PyMethodDef result_functions[] = {
    {"result_array", core_result_array, METH_VARARGS, NULL},
    {"result_texts", core_result_texts, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
