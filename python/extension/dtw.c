/* DTW and selection. */
#include "binding.h"

static PyObject *core_dtw(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_measure measure;
    const nf_array *x, *y;
    double distance = 0;
    const bool done =
        call_begin(&call, "dtw", arguments, &nf_measure_table, &measure, "AA", &x, &y) &&
        CALL_RUN(&call, nf_dtw(call.context, x, y, &measure, &distance));
    return call_end(&call, done ? PyFloat_FromDouble(distance) : NULL);
}

/* For short series, viewing the result's parts would take longer than finding them. */
static PyObject *copy_alignment(const nf_result *result) {
    const nf_array *path = nf_result_array(result, "path");
    return Py_BuildValue(
        "Nd", PyByteArray_FromStringAndSize(path->data, path->shape[0] * path->strides[0]),
        *(const double *)nf_result_array(result, "distance")->data);
}

static PyObject *core_align(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_measure measure;
    const nf_array *x, *y;
    const bool done =
        call_begin(&call, "align", arguments, &nf_measure_table, &measure, "AA", &x, &y) &&
        CALL_RUN(&call, nf_align(call.context, x, y, &measure, &call.result));
    return call_end(&call, done ? copy_alignment(call.result) : NULL);
}

static PyObject *core_distances(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_distances_options options;
    const nf_collection *X, *Y;
    const nf_array *distances;
    return call_finish(&call,
                       call_begin(&call, "distances", arguments, &nf_distances_table, &options,
                                  "CCA", &X, &Y, &distances) &&
                           CALL_RUN(&call, nf_distances(call.context, X, Y, &options, distances)));
}

static PyObject *core_neighbors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_neighbors_options options;
    const nf_collection *X, *Y;
    const nf_array *indices, *distances;
    return call_finish(
        &call, call_begin(&call, "neighbors", arguments, &nf_neighbors_table, &options, "CCAA", &X,
                          &Y, &indices, &distances) &&
                   CALL_RUN(&call, nf_neighbors(call.context, X, Y, &options, indices, distances)));
}

static PyObject *core_sample(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_sample_options options;
    const nf_collection *X;
    const nf_array *start;
    if (!call_begin(&call, "sample", arguments, &nf_sample_table, &options, "CA", &X, &start))
        return call_end(&call, NULL);
    options.start = start->data;
    options.start_count = start->shape[0];
    return call_finish(&call, CALL_RUN(&call, nf_sample(call.context, X, &options, &call.result)));
}

PyMethodDef dtw_functions[] = {
    {"dtw", core_dtw, METH_VARARGS, NULL},
    {"align", core_align, METH_VARARGS, NULL},
    {"distances", core_distances, METH_VARARGS, NULL},
    {"neighbors", core_neighbors, METH_VARARGS, NULL},
    {"sample", core_sample, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
