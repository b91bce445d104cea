/* Subsequence search. Each function takes the keyword options and a CUDA stream first. */
#include "binding.h"

static bool read_normalize(PyObject *value, int32_t *normalize) {
    static const char *const normalizations[] = {"", "z", "mean", NULL};
    return read_choice("normalize", value, normalizations, normalize);
}

static bool read_search(PyObject *terms, nf_search_options *job) {
    static const char *const metrics[] = {"dtw", "euclidean", NULL};
    PyObject *k, *limit, *exclusion, *normalize, *metric, *radius;
    if (!PyArg_ParseTuple(terms, "OOOOOO", &k, &limit, &exclusion, &normalize, &metric, &radius))
        return false;
    job->has_max_distance = limit != Py_None;
    return (k == Py_None || read_whole("k", k, 1, &job->k)) &&
           (limit == Py_None || read_real("max_distance", limit, &job->max_distance)) &&
           (exclusion == Py_None || read_whole("exclusion", exclusion, 0, &job->exclusion)) &&
           read_normalize(normalize, &job->normalize) &&
           read_choice("metric", metric, metrics, &job->metric) &&
           (radius == Py_None || read_whole("radius", radius, 0, &job->radius));
}

static bool read_query_at(PyObject *value, const nf_array *query, const nf_array *series,
                          int64_t *position) {
    if (!read_whole("query_at", value, 0, position)) return false;
    const long long last = series->shape[0] - query->shape[0];
    if (last < 0 || *position <= last) return true; /* the library refuses too long a query */
    PyErr_Format(PyExc_ValueError, "query_at is %S, but the last window is at %lld", value, last);
    return false;
}

static PyObject *core_search(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *first, *second, *terms, *query_at;
    library_call call = {0};
    nf_search_options job = NF_SEARCH_OPTIONS_INIT;
    nf_array query, series;
    if (!PyArg_ParseTuple(arguments, "O!OOOOO", &PyDict_Type, &options, &stream, &first, &second,
                          &terms, &query_at) ||
        !call_begin(&call, "search", options, stream, NULL) || !read_search(terms, &job) ||
        !view_array(&call, first, &query) || !view_array(&call, second, &series) ||
        (query_at != Py_None && !read_query_at(query_at, &query, &series, &job.own_position)))
        return call_end(&call, NULL);

    nf_result *result = NULL;
    call_detach(&call);
    const bool done = call_attach(&call, nf_search(call.context, &query, &series, &job, &result));
    return call_end(&call, wrap_result(done, result));
}

static PyObject *core_search_many(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *first, *second, *terms;
    library_call call = {0};
    nf_search_options job = NF_SEARCH_OPTIONS_INIT;
    nf_collection queries;
    nf_array series;
    if (!PyArg_ParseTuple(arguments, "O!OOOO", &PyDict_Type, &options, &stream, &first, &second,
                          &terms) ||
        !call_begin(&call, "search_many", options, stream, NULL) || !read_search(terms, &job) ||
        !view_collection(&call, first, &queries) || !view_array(&call, second, &series))
        return call_end(&call, NULL);

    nf_result *result = NULL;
    call_detach(&call);
    const bool done =
        call_attach(&call, nf_search_many(call.context, &queries, &series, &job, &result));
    return call_end(&call, wrap_result(done, result));
}

static PyObject *core_distance_profile(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *first, *second, *choice, *output;
    library_call call = {0};
    int32_t normalize;
    nf_array query, series, distances;
    if (!PyArg_ParseTuple(arguments, "O!OOOOO", &PyDict_Type, &options, &stream, &first, &second,
                          &choice, &output) ||
        !call_begin(&call, "distance_profile", options, stream, NULL) ||
        !read_normalize(choice, &normalize) || !view_array(&call, first, &query) ||
        !view_array(&call, second, &series) || !view_array(&call, output, &distances))
        return call_end(&call, NULL);

    nf_profile_options job = NF_PROFILE_OPTIONS_INIT;
    job.normalize = normalize;
    call_detach(&call);
    const bool done =
        call_attach(&call, nf_distance_profile(call.context, &query, &series, &job, &distances));
    return call_end(&call, done ? Py_NewRef(Py_None) : NULL);
}

PyMethodDef search_functions[] = {
    {"search", core_search, METH_VARARGS, NULL},
    {"search_many", core_search_many, METH_VARARGS, NULL},
    {"distance_profile", core_distance_profile, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
