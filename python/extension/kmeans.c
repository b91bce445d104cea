/* k-means. */
#include "binding.h"

static PyObject *core_kmeans(library_call *call) {
    nf_kmeans_options options;
    const nf_array *X, *labels, *centers;
    int64_t k;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    if (!call_begin(call, &nf_kmeans_options_table, &options, "AkAAiAAAA", &X, &k, &options.start,
                    &options.weights, &options.metric, &options.mean, &options.scale, &labels,
                    &centers))
        return NULL;
    if (!call_attach(call, nf_kmeans(call->context, X, k, &options, labels, centers, &summary)))
        return NULL;
    return summary_tuple(&summary);
}

static PyObject *core_kmeans_series(library_call *call) {
    nf_kmeans_series_options options;
    const nf_collection *X;
    const nf_array *labels;
    int64_t k;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    if (!call_begin(call, &nf_kmeans_series_table, &options, "CkCAA", &X, &k, &options.start,
                    &options.weights, &labels))
        return NULL;
    if (!call_attach(
            call, nf_kmeans_series(call->context, X, k, &options, labels, &call->result, &summary)))
        return NULL;
    return Py_BuildValue("NN", wrap_result(call), summary_tuple(&summary));
}

static PyObject *core_assign(library_call *call) {
    const nf_array *X, *centers, *labels, *inertia;
    nf_assign_options options = NF_ASSIGN_OPTIONS_INIT;
    if (!call_begin(call, NULL, NULL, "AAiAAAAA", &X, &centers, &options.metric, &options.mean,
                    &options.scale, &labels, &options.weights, &inertia))
        return NULL;
    options.inertia = inertia ? inertia->data : NULL;
    return call_finish(call, nf_assign(call->context, X, centers, &options, labels));
}

static PyObject *core_column_scales(library_call *call) {
    const nf_array *X, *weights, *mean, *scale;
    if (!call_begin(call, NULL, NULL, "AAAA", &X, &weights, &mean, &scale)) return NULL;
    return call_finish(call, nf_column_scales(call->context, X, weights, mean, scale));
}

job_function kmeans_jobs[] = {{JOB(kmeans)},
                              {JOB(kmeans_series), .shown_as = "kmeans"},
                              {JOB(assign)},
                              {JOB(column_scales), .shown_as = "kmeans"},
                              {.run = NULL}};
