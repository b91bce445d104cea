/* k-means. */
#include "binding.h"

static PyObject *core_kmeans(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_kmeans_options options;
    const nf_array *X, *labels, *centers;
    PyObject *count;
    int64_t k;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    const bool done =
        call_begin(&call, "kmeans", arguments, &nf_kmeans_options_table, &options, "AOAAAA", &X,
                   &count, &options.start, &options.weights, &labels, &centers) &&
        read_whole("k", count, 1, &k) &&
        CALL_RUN(&call, nf_kmeans(call.context, X, k, &options, labels, centers, &summary));
    return call_end(&call, done ? summary_tuple(&summary) : NULL);
}

static PyObject *core_kmeans_series(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_kmeans_series_options options;
    const nf_collection *X;
    const nf_array *labels;
    PyObject *count;
    int64_t k;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    const bool done = call_begin(&call, "kmeans", arguments, &nf_kmeans_series_table, &options,
                                 "COCAA", &X, &count, &options.start, &options.weights, &labels) &&
                      read_whole("k", count, 1, &k) &&
                      CALL_RUN(&call, nf_kmeans_series(call.context, X, k, &options, labels,
                                                       &call.result, &summary));
    return call_end(&call,
                    done ? Py_BuildValue("NN", wrap_result(&call), summary_tuple(&summary)) : NULL);
}

static PyObject *core_assign(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    const nf_array *X, *centers, *labels;
    return call_finish(
        &call, call_begin(&call, "assign", arguments, NULL, NULL, "AAA", &X, &centers, &labels) &&
                   CALL_RUN(&call, nf_assign(call.context, X, centers, NULL, labels)));
}

PyMethodDef kmeans_functions[] = {
    {"kmeans", core_kmeans, METH_VARARGS, NULL},
    {"kmeans_series", core_kmeans_series, METH_VARARGS, NULL},
    {"assign", core_assign, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
