/* k-medoids and the silhouette. */
#include "binding.h"

static PyObject *core_kmedoids(library_call *call) {
    nf_kmedoids_options options;
    const nf_collection *X;
    int64_t k;
    if (!call_begin(call, &nf_kmedoids_table, &options, "Ck", &X, &k)) return NULL;
    return call_finish(call, nf_kmedoids(call->context, X, k, &options, &call->result));
}

static PyObject *core_silhouette(library_call *call) {
    nf_silhouette_options options;
    const nf_collection *X;
    const nf_array *labels;
    if (!call_begin(call, &nf_silhouette_table, &options, "CA", &X, &labels)) return NULL;
    return call_finish(call, nf_silhouette(call->context, X, labels, &options, &call->result));
}

job_function medoids_jobs[] = {{JOB(kmedoids)}, {JOB(silhouette)}, {.run = NULL}};
