/* Subsequence search. */
#include "binding.h"

static bool read_query_at(PyObject *value, const nf_array *query, const nf_array *series,
                          int64_t *position) {
    if (value == Py_None) return true;
    if (!read_whole("query_at", value, 0, position)) return false;
    const long long last = series->shape[0] - query->shape[0];
    if (last < 0 || *position <= last) return true; /* the library refuses too long a query */
    PyErr_Format(PyExc_ValueError, "query_at is %S, but the last window is at %lld", value, last);
    return false;
}

static PyObject *core_search(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_search_options options;
    const nf_array *query, *series;
    PyObject *query_at;
    return call_finish(
        &call, call_begin(&call, "search", arguments, &nf_search_table, &options, "AAO", &query,
                          &series, &query_at) &&
                   read_query_at(query_at, query, series, &options.own_position) &&
                   CALL_RUN(&call, nf_search(call.context, query, series, &options, &call.result)));
}

static PyObject *core_search_many(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_search_options options;
    const nf_collection *queries;
    const nf_array *series;
    return call_finish(&call, call_begin(&call, "search_many", arguments, &nf_search_table,
                                         &options, "CA", &queries, &series) &&
                                  CALL_RUN(&call, nf_search_many(call.context, queries, series,
                                                                 &options, &call.result)));
}

static PyObject *core_distance_profile(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_profile_options options;
    const nf_array *query, *series, *distances;
    return call_finish(&call, call_begin(&call, "distance_profile", arguments, &nf_profile_table,
                                         &options, "AAA", &query, &series, &distances) &&
                                  CALL_RUN(&call, nf_distance_profile(call.context, query, series,
                                                                      &options, distances)));
}

PyMethodDef search_functions[] = {
    {"search", core_search, METH_VARARGS, NULL},
    {"search_many", core_search_many, METH_VARARGS, NULL},
    {"distance_profile", core_distance_profile, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
