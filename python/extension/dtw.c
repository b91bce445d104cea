/* DTW and selection. Each function takes the keyword options and a CUDA stream first. */
#include "binding.h"

static PyObject *core_dtw(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *first, *second;
    library_call call = {0};
    nf_measure measure = NF_MEASURE_INIT;
    nf_array x, y;
    if (!PyArg_ParseTuple(arguments, "O!OOO", &PyDict_Type, &options, &stream, &first, &second) ||
        !call_begin(&call, "dtw", options, stream, &measure) || !view_array(&call, first, &x) ||
        !view_array(&call, second, &y))
        return call_end(&call, NULL);

    double distance = 0;
    call_detach(&call);
    const bool done = call_attach(&call, nf_dtw(call.context, &x, &y, &measure, &distance));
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
    PyObject *options, *stream, *first, *second;
    library_call call = {0};
    nf_measure measure = NF_MEASURE_INIT;
    nf_array x, y;
    if (!PyArg_ParseTuple(arguments, "O!OOO", &PyDict_Type, &options, &stream, &first, &second) ||
        !call_begin(&call, "align", options, stream, &measure) || !view_array(&call, first, &x) ||
        !view_array(&call, second, &y))
        return call_end(&call, NULL);

    nf_result *result = NULL;
    call_detach(&call);
    const bool done = call_attach(&call, nf_align(call.context, &x, &y, &measure, &result));
    PyObject *alignment = done ? copy_alignment(result) : NULL;
    nf_result_free(result);
    return call_end(&call, alignment);
}

static PyObject *core_distances(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *first, *second, *output;
    int condensed;
    library_call call = {0};
    nf_measure measure = NF_MEASURE_INIT;
    nf_collection X, Y;
    nf_array distances;
    if (!PyArg_ParseTuple(arguments, "O!OOOpO", &PyDict_Type, &options, &stream, &first, &second,
                          &condensed, &output) ||
        !call_begin(&call, "distances", options, stream, &measure) ||
        !view_collection(&call, first, &X) ||
        (second != Py_None && !view_collection(&call, second, &Y)) ||
        !view_array(&call, output, &distances))
        return call_end(&call, NULL);

    nf_distances_options job = NF_DISTANCES_OPTIONS_INIT;
    job.measure = &measure;
    job.condensed = condensed;
    call_detach(&call);
    const bool done = call_attach(
        &call, nf_distances(call.context, &X, second == Py_None ? NULL : &Y, &job, &distances));
    return call_end(&call, done ? Py_NewRef(Py_None) : NULL);
}

static PyObject *core_neighbors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *first, *second, *k, *first_output, *second_output;
    library_call call = {0};
    nf_measure measure = NF_MEASURE_INIT;
    nf_neighbors_options job = NF_NEIGHBORS_OPTIONS_INIT;
    nf_collection X, Y;
    nf_array indices, distances;
    if (!PyArg_ParseTuple(arguments, "O!OOOOOO", &PyDict_Type, &options, &stream, &first, &second,
                          &k, &first_output, &second_output) ||
        !call_begin(&call, "neighbors", options, stream, &measure) ||
        !read_whole("k", k, 1, &job.k) || !view_collection(&call, first, &X) ||
        (second != Py_None && !view_collection(&call, second, &Y)) ||
        !view_array(&call, first_output, &indices) || !view_array(&call, second_output, &distances))
        return call_end(&call, NULL);

    job.measure = &measure;
    call_detach(&call);
    const bool done =
        call_attach(&call, nf_neighbors(call.context, &X, second == Py_None ? NULL : &Y, &job,
                                        &indices, &distances));
    return call_end(&call, done ? Py_NewRef(Py_None) : NULL);
}

static PyObject *core_sample(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static const char *const rules[] = {"", "chain", "maxmin", NULL};
    PyObject *options, *stream, *candidates, *count, *threshold, *rule, *first_picks;
    library_call call = {0};
    nf_measure measure = NF_MEASURE_INIT;
    nf_sample_options job = NF_SAMPLE_OPTIONS_INIT;
    nf_collection X;
    nf_array start;
    if (!PyArg_ParseTuple(arguments, "O!OOOOOO", &PyDict_Type, &options, &stream, &candidates,
                          &count, &threshold, &rule, &first_picks) ||
        !call_begin(&call, "sample", options, stream, &measure) ||
        (count != Py_None && !read_whole("count", count, 1, &job.count)) ||
        (threshold != Py_None && !read_real("threshold", threshold, &job.threshold)) ||
        !read_choice("rule", rule, rules, &job.rule) || !view_collection(&call, candidates, &X) ||
        !view_array(&call, first_picks, &start))
        return call_end(&call, NULL);

    job.measure = &measure;
    job.has_threshold = threshold != Py_None;
    job.start = start.data;
    job.start_count = start.shape[0];
    nf_result *result = NULL;
    call_detach(&call);
    const bool done = call_attach(&call, nf_sample(call.context, &X, &job, &result));
    return call_end(&call, wrap_result(done, result));
}

PyMethodDef dtw_functions[] = {
    {"dtw", core_dtw, METH_VARARGS, NULL},
    {"align", core_align, METH_VARARGS, NULL},
    {"distances", core_distances, METH_VARARGS, NULL},
    {"neighbors", core_neighbors, METH_VARARGS, NULL},
    {"sample", core_sample, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
