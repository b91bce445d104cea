/* PCA, singular values and eigenvalues. */
#include "binding.h"

static PyObject *core_eigh(library_call *call) {
    nf_solver_options options;
    const nf_array *A, *w, *V;
    if (!call_begin(call, &nf_solver_table, &options, "AAA", &A, &w, &V)) return NULL;
    return call_finish(call, nf_eigh(call->context, A, &options, w, V));
}

static PyObject *core_svd(library_call *call) {
    nf_solver_options options;
    const nf_array *A, *U, *s, *Vt;
    if (!call_begin(call, &nf_solver_table, &options, "AAAA", &A, &U, &s, &Vt)) return NULL;
    return call_finish(call, nf_svd(call->context, A, &options, U, s, Vt));
}

static PyObject *core_pca(library_call *call) {
    nf_pca_options options;
    const nf_array *X;
    placing outputs = {call, NULL};
    int scores;
    if (!call_begin(call, &nf_pca_table, &options, "AOp", &X, &outputs.place, &scores)) return NULL;
    options.scores = scores;
    options.place = place_output;
    options.place_user = &outputs;
    return call_finish(call, nf_pca(call->context, X, &options, &call->result));
}

static PyObject *project(library_call *call, __typeof__(nf_pca_transform) *job) {
    nf_pca_model model = NF_PCA_MODEL_INIT;
    const nf_array *input, *output;
    if (!call_begin(call, NULL, NULL, "AAAAAA", &input, &output, &model.components, &model.mean,
                    &model.scale, &model.variances))
        return NULL;
    return call_finish(call, job(call->context, input, &model, output));
}

static PyObject *core_transform(library_call *call) {
    return project(call, nf_pca_transform);
}

static PyObject *core_inverse_transform(library_call *call) {
    return project(call, nf_pca_inverse_transform);
}

job_function linalg_jobs[] = {
    {JOB(eigh)}, {JOB(svd)}, {JOB(pca)}, {JOB(transform)}, {JOB(inverse_transform)}, {.run = NULL}};
