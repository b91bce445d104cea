/* PCA, singular values and eigenvalues. */
#include "binding.h"

static PyObject *core_eigh(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_solver_options options;
    const nf_array *A, *w, *V;
    return call_finish(&call, call_begin(&call, "eigh", arguments, &nf_solver_table, &options,
                                         "AAA", &A, &w, &V) &&
                                  CALL_RUN(&call, nf_eigh(call.context, A, &options, w, V)));
}

static PyObject *core_svd(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_solver_options options;
    const nf_array *A, *U, *s, *Vt;
    return call_finish(&call, call_begin(&call, "svd", arguments, &nf_solver_table, &options,
                                         "AAAA", &A, &U, &s, &Vt) &&
                                  CALL_RUN(&call, nf_svd(call.context, A, &options, U, s, Vt)));
}

static PyObject *core_pca(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_pca_options options;
    const nf_array *X;
    placing outputs = {&call, NULL};
    if (!call_begin(&call, "pca", arguments, &nf_pca_table, &options, "AO", &X, &outputs.place))
        return call_end(&call, NULL);
    options.place = place_output;
    options.place_user = &outputs;
    return call_finish(&call, CALL_RUN(&call, nf_pca(call.context, X, &options, &call.result)));
}

static PyObject *project(const char *function, PyObject *arguments,
                         __typeof__(nf_pca_transform) *job) {
    library_call call = {0};
    nf_pca_model model = NF_PCA_MODEL_INIT;
    const nf_array *input, *output;
    return call_finish(&call,
                       call_begin(&call, function, arguments, NULL, NULL, "AAAAAA", &input, &output,
                                  &model.components, &model.mean, &model.scale, &model.variances) &&
                           CALL_RUN(&call, job(call.context, input, &model, output)));
}

static PyObject *core_transform(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return project("transform", arguments, nf_pca_transform);
}

static PyObject *core_inverse_transform(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return project("inverse_transform", arguments, nf_pca_inverse_transform);
}

PyMethodDef linalg_functions[] = {
    {"eigh", core_eigh, METH_VARARGS, NULL},
    {"svd", core_svd, METH_VARARGS, NULL},
    {"pca", core_pca, METH_VARARGS, NULL},
    {"transform", core_transform, METH_VARARGS, NULL},
    {"inverse_transform", core_inverse_transform, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
