/* PCA, singular values and eigenvalues. Each function takes the keyword options and a CUDA stream
 * first. */
#include "binding.h"

static bool read_solver(PyObject *value, int32_t *solver) {
    static const char *const solvers[] = {"auto", "direct", "jacobi", NULL};
    return read_choice("solver", value, solvers, solver);
}

static PyObject *finish(library_call *call, nf_status status) {
    return call_end(call, call_attach(call, status) ? Py_NewRef(Py_None) : NULL);
}

/* `arrays` is a tuple of `count` of them. */
static bool view_arrays(library_call *call, PyObject *arrays, nf_array *views, int count) {
    for (int at = 0; at < count; at++) {
        PyObject *array = PyTuple_GetItem(arrays, at);
        if (!array || !view_array(call, array, &views[at])) return false;
    }
    return true;
}

static bool begin_solving(library_call *call, const char *function, PyObject *arguments,
                          nf_solver_options *job, nf_array *views, int count) {
    PyObject *options, *stream, *solver, *arrays;
    return PyArg_ParseTuple(arguments, "O!OOO!", &PyDict_Type, &options, &stream, &solver,
                            &PyTuple_Type, &arrays) &&
           call_begin(call, function, options, stream, NULL) && read_solver(solver, &job->solver) &&
           view_arrays(call, arrays, views, count);
}

static PyObject *core_eigh(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_solver_options job = NF_SOLVER_OPTIONS_INIT;
    nf_array views[3];
    if (!begin_solving(&call, "eigh", arguments, &job, views, 3)) return call_end(&call, NULL);
    call_detach(&call);
    return finish(&call, nf_eigh(call.context, &views[0], &job, &views[1], &views[2]));
}

static PyObject *core_svd(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_solver_options job = NF_SOLVER_OPTIONS_INIT;
    nf_array views[4];
    if (!begin_solving(&call, "svd", arguments, &job, views, 4)) return call_end(&call, NULL);
    call_detach(&call);
    return finish(&call, nf_svd(call.context, &views[0], &job, &views[1], &views[2], &views[3]));
}

/* The library takes 0 for "not given". */
static bool read_retain(PyObject *value, double *retain) {
    if (!read_real("retain", value, retain)) return false;
    if (*retain > 0 && *retain <= 1) return true;
    PyErr_Format(PyExc_ValueError,
                 "retain is a share of the variance, so it must be above 0 and at most 1, not %S",
                 value);
    return false;
}

static PyObject *core_pca(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *table, *k, *retain, *center, *scale, *whiten, *solver_name;
    library_call call = {0};
    placing outputs = {&call, NULL};
    nf_pca_options job = NF_PCA_OPTIONS_INIT;
    int32_t solver;
    nf_array X;
    if (!PyArg_ParseTuple(arguments, "O!OO(OOOOOO)O", &PyDict_Type, &options, &stream, &table, &k,
                          &retain, &center, &scale, &whiten, &solver_name, &outputs.place) ||
        !call_begin(&call, "pca", options, stream, NULL) ||
        (k != Py_None && !read_whole("k", k, 1, &job.k)) ||
        (retain != Py_None && !read_retain(retain, &job.retain)) ||
        !read_flag("center", center, &job.center) || !read_flag("scale", scale, &job.scale) ||
        !read_flag("whiten", whiten, &job.whiten) || !read_solver(solver_name, &solver) ||
        !view_array(&call, table, &X))
        return call_end(&call, NULL);

    job.solver = solver;
    job.place = place_output;
    job.place_user = &outputs;
    nf_result *nothing_left = NULL;
    call_detach(&call);
    const nf_status status = nf_pca(call.context, &X, &job, &nothing_left);
    nf_result_free(nothing_left);
    return finish(&call, status);
}

static PyObject *core_pca_transform(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *arrays;
    int back, whiten;
    library_call call = {0};
    nf_array views[6];
    if (!PyArg_ParseTuple(arguments, "O!OppO!", &PyDict_Type, &options, &stream, &back, &whiten,
                          &PyTuple_Type, &arrays) ||
        !call_begin(&call, back ? "inverse_transform" : "transform", options, stream, NULL) ||
        !view_arrays(&call, arrays, views, 6))
        return call_end(&call, NULL);

    const nf_pca_model model = {sizeof model, &views[2], &views[3], &views[4],
                                whiten ? &views[5] : NULL};
    call_detach(&call);
    return finish(&call, (back ? nf_pca_inverse_transform
                               : nf_pca_transform)(call.context, &views[0], &model, &views[1]));
}

PyMethodDef linalg_functions[] = {
    {"eigh", core_eigh, METH_VARARGS, NULL},
    {"pca", core_pca, METH_VARARGS, NULL},
    {"pca_transform", core_pca_transform, METH_VARARGS, NULL},
    {"svd", core_svd, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
