/* k-means. Each function takes the keyword options and a CUDA stream first. */
#include "binding.h"

static bool read_terms(PyObject *terms, int64_t *k, nf_kmeans_options *job) {
    static const char *const starts[] = {
        [NF_INIT_PLUS_PLUS] = "k-means++", [NF_INIT_RANDOM] = "random", NULL};
    PyObject *count, *init, *n_init, *max_iter, *tol, *seed, *refine;
    return PyArg_ParseTuple(terms, "OOOOOOO", &count, &init, &n_init, &max_iter, &tol, &seed,
                            &refine) &&
           read_whole("k", count, 1, k) &&
           (init == Py_None || read_choice("init", init, starts, &job->init)) &&
           read_whole("n_init", n_init, 1, &job->n_init) &&
           read_whole("max_iter", max_iter, 0, &job->max_iter) &&
           read_real("tol", tol, &job->tol) && read_seed(seed, &job->seed) &&
           read_flag("refine", refine, &job->refine);
}

static PyObject *core_kmeans(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *table, *terms, *given_start, *given_weights;
    PyObject *first_output, *second_output;
    library_call call = {0};
    nf_kmeans_options job = NF_KMEANS_OPTIONS_INIT;
    int64_t k;
    nf_array X, start, weights, labels, centers;
    if (!PyArg_ParseTuple(arguments, "O!OOO!OOOO", &PyDict_Type, &options, &stream, &table,
                          &PyTuple_Type, &terms, &given_start, &given_weights, &first_output,
                          &second_output) ||
        !call_begin(&call, "kmeans", options, stream, NULL) || !read_terms(terms, &k, &job) ||
        !view_array(&call, table, &X) ||
        (given_start != Py_None && !view_array(&call, given_start, &start)) ||
        (given_weights != Py_None && !view_array(&call, given_weights, &weights)) ||
        !view_array(&call, first_output, &labels) || !view_array(&call, second_output, &centers))
        return call_end(&call, NULL);

    job.start = given_start == Py_None ? NULL : &start;
    job.weights = given_weights == Py_None ? NULL : &weights;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    call_detach(&call);
    if (!call_attach(&call, nf_kmeans(call.context, &X, k, &job, &labels, &centers, &summary)))
        return call_end(&call, NULL);
    return call_end(&call, Py_BuildValue("dLO", summary.inertia, (long long)summary.iterations,
                                         summary.converged ? Py_True : Py_False));
}

static bool read_series_terms(PyObject *terms, PyObject *passes, int64_t *k,
                              nf_kmeans_series_options *job) {
    nf_kmeans_options shared = NF_KMEANS_OPTIONS_INIT;
    if (!read_terms(terms, k, &shared)) return false;
    if (shared.refine) {
        PyErr_SetString(PyExc_ValueError,
                        "refine needs metric='euclidean': under DTW, the cost of merging two "
                        "clusters does not follow from their centres; raise n_init instead");
        return false;
    }
    job->init = shared.init;
    job->n_init = shared.n_init;
    job->max_iter = shared.max_iter;
    job->tol = shared.tol;
    job->seed = shared.seed;
    return passes == Py_None || read_whole("passes", passes, 1, &job->passes);
}

static PyObject *core_kmeans_series(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *series, *terms, *passes, *given_start, *given_weights, *output;
    library_call call = {0};
    nf_measure measure = NF_MEASURE_INIT;
    nf_kmeans_series_options job = NF_KMEANS_SERIES_OPTIONS_INIT;
    int64_t k;
    nf_collection X, start;
    nf_array weights, labels;
    if (!PyArg_ParseTuple(arguments, "O!OOO!OOOO", &PyDict_Type, &options, &stream, &series,
                          &PyTuple_Type, &terms, &passes, &given_start, &given_weights, &output) ||
        !call_begin(&call, "kmeans", options, stream, &measure) ||
        !read_series_terms(terms, passes, &k, &job) || !view_collection(&call, series, &X) ||
        (given_start != Py_None && !view_collection(&call, given_start, &start)) ||
        (given_weights != Py_None && !view_array(&call, given_weights, &weights)) ||
        !view_array(&call, output, &labels))
        return call_end(&call, NULL);

    job.measure = &measure;
    job.start = given_start == Py_None ? NULL : &start;
    job.weights = given_weights == Py_None ? NULL : &weights;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    nf_result *result = NULL;
    call_detach(&call);
    const bool done =
        call_attach(&call, nf_kmeans_series(call.context, &X, k, &job, &labels, &result, &summary));
    PyObject *centers = wrap_result(done, result);
    if (!centers) return call_end(&call, NULL);
    return call_end(&call,
                    Py_BuildValue("N(dLO)", centers, summary.inertia, (long long)summary.iterations,
                                  summary.converged ? Py_True : Py_False));
}

static PyObject *core_assign(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *table, *given_centers, *output;
    library_call call = {0};
    nf_array X, centers, labels;
    if (!PyArg_ParseTuple(arguments, "O!OOOO", &PyDict_Type, &options, &stream, &table,
                          &given_centers, &output) ||
        !call_begin(&call, "assign", options, stream, NULL) || !view_array(&call, table, &X) ||
        !view_array(&call, given_centers, &centers) || !view_array(&call, output, &labels))
        return call_end(&call, NULL);

    const nf_assign_options job = NF_ASSIGN_OPTIONS_INIT;
    call_detach(&call);
    const bool done = call_attach(&call, nf_assign(call.context, &X, &centers, &job, &labels));
    return call_end(&call, done ? Py_NewRef(Py_None) : NULL);
}

PyMethodDef kmeans_functions[] = {
    {"assign", core_assign, METH_VARARGS, NULL},
    {"kmeans", core_kmeans, METH_VARARGS, NULL},
    {"kmeans_series", core_kmeans_series, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
