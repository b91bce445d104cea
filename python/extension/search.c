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

static PyObject *core_search(library_call *call) {
    nf_search_options options;
    const nf_array *query, *series;
    PyObject *query_at;
    if (!call_read(call, &nf_search_table, &options, "AAO", &query, &series, &query_at) ||
        !read_query_at(query_at, query, series, &options.own_position))
        return NULL;
    call_detach(call);
    return call_finish(call, nf_search(call->context, query, series, &options, &call->result));
}

static PyObject *core_search_many(library_call *call) {
    nf_search_options options;
    const nf_collection *queries;
    const nf_array *series;
    if (!call_begin(call, &nf_search_table, &options, "CA", &queries, &series)) return NULL;
    return call_finish(call,
                       nf_search_many(call->context, queries, series, &options, &call->result));
}

static PyObject *core_distance_profile(library_call *call) {
    nf_profile_options options;
    const nf_array *query, *series, *distances;
    if (!call_begin(call, &nf_profile_table, &options, "AAA", &query, &series, &distances))
        return NULL;
    return call_finish(call,
                       nf_distance_profile(call->context, query, series, &options, distances));
}

job_function search_jobs[] = {
    {JOB(search)}, {JOB(search_many)}, {JOB(distance_profile)}, {.run = NULL}};
