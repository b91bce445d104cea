/* The client's drivers for nearfar.distributed. An operation calls the table's method of its name.
 */
#include "binding.h"

#include <string.h>

#include "../../src/distributed/partial.h"

typedef struct remote_table {
    library_call *call;
    PyObject *table;
} remote_table;

/* The method gets copies, since Dask and tracebacks keep them. Those after `inputs` come back. */
static nf_status request(const remote_table *remote, const char *method, int inputs,
                         const nf_array *arrays) {
    PyEval_RestoreThread(remote->call->thread);
    PyObject *copies = PyList_New(0);
    for (const nf_array *array = arrays; copies && array->ndim > 0; array++) {
        PyObject *copy = copy_array(array);
        if (!copy || PyList_Append(copies, copy) < 0) Py_CLEAR(copies);
        Py_XDECREF(copy);
    }
    PyObject *done =
        copies ? PyObject_CallMethod(remote->table, method, "N", PyList_AsTuple(copies)) : NULL;
    for (int at = inputs; done && arrays[at].ndim > 0; at++) {
        Py_buffer filled;
        if (!arrays[at].data || PyObject_GetBuffer(PyList_GetItem(copies, at), &filled, 0) < 0)
            continue;
        memcpy(arrays[at].data, filled.buf, (size_t)filled.len);
        PyBuffer_Release(&filled);
    }
    const bool failed = PyErr_Occurred();
    Py_XDECREF(copies);
    Py_XDECREF(done);
    call_detach(remote->call);
    return failed ? NF_CANCELLED : NF_OK;
}

#define REQUEST(inputs, ...) request(user, __func__, inputs, (const nf_array[]){__VA_ARGS__, {0}})

static nf_status survey(void *user, nf_array extents, nf_array counts) {
    return REQUEST(0, extents, counts);
}

static nf_status spaced_rows(void *user, nf_array rows) {
    return REQUEST(0, rows);
}

static nf_status random_rows(void *user, nf_array most_rejections, nf_array drawn, nf_array rows) {
    return REQUEST(1, most_rejections, drawn, rows);
}

static nf_status gather(void *user, nf_array picks, nf_array rows) {
    return REQUEST(1, picks, rows);
}

static nf_status lower(void *user, nf_array plan, nf_array points, nf_array totals) {
    return REQUEST(2, plan, points, totals);
}

static nf_status sample(void *user, nf_array plan, nf_array rule, nf_array rows, nf_array count) {
    return REQUEST(2, plan, rule, rows, count);
}

static nf_status gains(void *user, nf_array plan, nf_array points, nf_array items, nf_array count) {
    return REQUEST(2, plan, points, items, count);
}

static nf_status sums(void *user, nf_array plan, nf_array centers, nf_array sums) {
    return REQUEST(2, plan, centers, sums);
}

static nf_status errors(void *user, nf_array plan, nf_array centers, nf_array common, nf_array unit,
                        nf_array sum, nf_array errors) {
    return REQUEST(4, plan, centers, common, unit, sum, errors);
}

static nf_status farthest(void *user, nf_array plan, nf_array centers, nf_array clusters,
                          nf_array labels, nf_array weights, nf_array rows) {
    return REQUEST(3, plan, centers, clusters, labels, weights, rows);
}

static PyObject *core_remote_kmeans(library_call *call) {
    static const nf_remote_kmeans_ops ops = {survey, spaced_rows, random_rows, gather, lower,
                                             sample, gains,       sums,        errors, farthest};
    nf_kmeans_options options;
    remote_table table = {call, NULL};
    const nf_array *X, *centers;
    int64_t k;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    if (!call_begin(call, &nf_kmeans_options_table, &options, "OAkAiAAA", &table.table, &X, &k,
                    &options.start, &options.metric, &options.mean, &options.scale, &centers) ||
        !call_attach(
            call, nf_remote_kmeans(call->context, X, &ops, &table, k, &options, centers, &summary)))
        return NULL;
    return summary_tuple(&summary);
}

static nf_status first_row(void *user, nf_array row) {
    return REQUEST(0, row);
}

static nf_status moments(void *user, nf_centering by, nf_array moments) {
    return REQUEST(3, by.shift, by.factor, by.low, moments);
}

static nf_status gram(void *user, nf_centering by, nf_array square) {
    return REQUEST(3, by.shift, by.factor, by.low, square);
}

static nf_status triangle(void *user, nf_centering by, nf_array square) {
    return REQUEST(3, by.shift, by.factor, by.low, square);
}

static nf_status combine(void *user, nf_centering by, nf_array weights, nf_array sums) {
    return REQUEST(4, by.shift, by.factor, by.low, weights, sums);
}

static PyObject *core_remote_pca(library_call *call) {
    static const nf_remote_pca_ops ops = {first_row, moments, gram, triangle, combine};
    nf_pca_options options;
    remote_table table = {call, NULL};
    const nf_array *X;
    if (!call_begin(call, &nf_pca_table, &options, "OA", &table.table, &X)) return NULL;
    options.scores = 0;
    return call_finish(call,
                       nf_remote_pca(call->context, X, &ops, &table, &options, &call->result));
}

job_function remote_jobs[] = {{JOB(remote_kmeans)}, {JOB(remote_pca)}, {.run = NULL}};
