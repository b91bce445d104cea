/* The library's side of nearfar.distributed, which has checked the terms by a single-machine call.
 * Each function takes the keyword options and a CUDA stream first. */
#include "../../src/distributed/partial.h"

#include <string.h>

#include "binding.h"

static PyObject *finish(library_call *call, nf_status status, nf_result *result) {
    return call_end(call, wrap_result(call_attach(call, status), result));
}

static PyObject *core_partial(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *given;
    const char *step;
    library_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O!OsO!", &PyDict_Type, &options, &stream, &step,
                          &PyTuple_Type, &given) ||
        !call_begin(&call, step, options, stream, NULL))
        return call_end(&call, NULL);

    nf_array views[NF_MOST_PARTIAL_ARRAYS];
    const nf_array *arrays[NF_MOST_PARTIAL_ARRAYS] = {NULL};
    for (Py_ssize_t at = 0; at < PyTuple_Size(given) && at < NF_MOST_PARTIAL_ARRAYS; at++) {
        PyObject *array = PyTuple_GetItem(given, at);
        if (array == Py_None) continue;
        if (!view_array(&call, array, &views[at])) return call_end(&call, NULL);
        arrays[at] = &views[at];
    }
    nf_result *result = NULL;
    call_detach(&call);
    const nf_status status = nf_partial(call.context, step, arrays, &result);
    return finish(&call, status, result);
}

static PyObject *core_partial_neighbors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *first, *second, *first_lists, *second_lists;
    library_call call = {0};
    nf_measure measure = NF_MEASURE_INIT;
    nf_collection X, Y;
    nf_array indices, distances;
    if (!PyArg_ParseTuple(arguments, "O!OOOOO", &PyDict_Type, &options, &stream, &first, &second,
                          &first_lists, &second_lists) ||
        !call_begin(&call, "neighbors", options, stream, &measure) ||
        !view_collection(&call, first, &X) ||
        (second != Py_None && !view_collection(&call, second, &Y)) ||
        !view_array(&call, first_lists, &indices) || !view_array(&call, second_lists, &distances))
        return call_end(&call, NULL);

    call_detach(&call);
    const nf_status status = nf_partial_neighbors(call.context, &X, second == Py_None ? NULL : &Y,
                                                  &measure, &indices, &distances);
    return call_end(&call, call_attach(&call, status) ? Py_NewRef(Py_None) : NULL);
}

static PyObject *core_partial_search(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *given_query, *given_part;
    long long first;
    library_call call = {0};
    nf_search_options job = NF_SEARCH_OPTIONS_INIT;
    nf_array query, part;
    if (!PyArg_ParseTuple(arguments, "O!OOOL(LpdLiiLL)", &PyDict_Type, &options, &stream,
                          &given_query, &given_part, &first, &job.k, &job.has_max_distance,
                          &job.max_distance, &job.exclusion, &job.normalize, &job.metric,
                          &job.radius, &job.own_position) ||
        !call_begin(&call, "search", options, stream, NULL) ||
        !view_array(&call, given_query, &query) || !view_array(&call, given_part, &part))
        return call_end(&call, NULL);

    nf_result *result = NULL;
    call_detach(&call);
    const nf_status status = nf_partial_search(call.context, &query, &part, first, &job, &result);
    return finish(&call, status, result);
}

/* ---- The drivers on the client ---- */

typedef struct asking {
    library_call call;
    PyObject *table; /* has `stand_in`, and a method for each question */
    nf_remote remote;
} asking;

static PyObject *call_table(PyObject *table, const char *question, const nf_numbers *given) {
    PyObject *copies = PyList_New(0);
    for (; copies && given->count >= 0; given++) {
        PyObject *copy =
            given->values ? PyBytes_FromStringAndSize((const char *)given->values, given->count * 8)
                          : Py_NewRef(Py_None);
        if (!copy || PyList_Append(copies, copy) < 0) Py_CLEAR(copies);
        Py_XDECREF(copy);
    }
    return copies ? PyObject_CallMethod(table, "answer", "sN", question, copies) : NULL;
}

static nf_status ask(void *user, const char *question, const nf_numbers *given, void *answer,
                     int64_t count) {
    asking *it = user;
    PyEval_RestoreThread(it->call.thread);
    PyObject *bytes = call_table(it->table, question, given);
    const bool fits = bytes && PyBytes_Size(bytes) == count * 8;
    if (fits && count > 0) memcpy(answer, PyBytes_AsString(bytes), (size_t)count * 8);
    if (bytes && !fits)
        PyErr_Format(PyExc_RuntimeError, "the workers' answer to '%s' has the wrong size",
                     question);
    Py_XDECREF(bytes);
    call_detach(&it->call);
    return fits ? NF_OK : NF_CANCELLED;
}

static bool begin_asking(asking *it, const char *function, PyObject *options, PyObject *stream,
                         PyObject *stand_in) {
    it->remote = (nf_remote){.ask = ask, .user = it};
    return call_begin(&it->call, function, options, stream, NULL) &&
           view_array(&it->call, stand_in, &it->remote.shape);
}

static PyObject *core_remote_kmeans(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *stand_in, *count, *given_start, *output;
    asking it = {0};
    nf_kmeans_options job = NF_KMEANS_OPTIONS_INIT;
    int64_t k;
    nf_array start, centers;
    if (!PyArg_ParseTuple(arguments, "O!OOO(OpLLdKp)OO", &PyDict_Type, &options, &stream, &it.table,
                          &stand_in, &count, &job.init, &job.n_init, &job.max_iter, &job.tol,
                          &job.seed, &job.refine, &given_start, &output) ||
        !begin_asking(&it, "kmeans", options, stream, stand_in) || !read_whole("k", count, 1, &k) ||
        (given_start != Py_None && !view_array(&it.call, given_start, &start)) ||
        !view_array(&it.call, output, &centers))
        return call_end(&it.call, NULL);

    job.start = given_start == Py_None ? NULL : &start;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    call_detach(&it.call);
    if (!call_attach(&it.call,
                     nf_remote_kmeans(it.call.context, &it.remote, k, &job, &centers, &summary)))
        return call_end(&it.call, NULL);
    return call_end(&it.call, Py_BuildValue("dLO", summary.inertia, (long long)summary.iterations,
                                            summary.converged ? Py_True : Py_False));
}

static PyObject *core_remote_pca(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *stand_in, *k;
    asking it = {0};
    nf_pca_options job = NF_PCA_OPTIONS_INIT;
    if (!PyArg_ParseTuple(arguments, "O!OOO(OdpppL)", &PyDict_Type, &options, &stream, &it.table,
                          &stand_in, &k, &job.retain, &job.center, &job.scale, &job.whiten,
                          &job.solver) ||
        !begin_asking(&it, "pca", options, stream, stand_in) ||
        (k != Py_None && !read_whole("k", k, 1, &job.k)))
        return call_end(&it.call, NULL);

    job.scores = 0;
    nf_result *result = NULL;
    call_detach(&it.call);
    const nf_status status = nf_remote_pca(it.call.context, &it.remote, &job, &result);
    return finish(&it.call, status, result);
}

PyMethodDef partial_functions[] = {
    {"partial", core_partial, METH_VARARGS, NULL},
    {"partial_neighbors", core_partial_neighbors, METH_VARARGS, NULL},
    {"partial_search", core_partial_search, METH_VARARGS, NULL},
    {"remote_kmeans", core_remote_kmeans, METH_VARARGS, NULL},
    {"remote_pca", core_remote_pca, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
