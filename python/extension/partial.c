/* The library's side of nearfar.distributed, which checks the arguments by a single-machine call.
 */
#include "binding.h"

#include <string.h>

#include "../../src/distributed/partial.h"

static PyObject *core_partial_neighbors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_measure measure;
    const nf_collection *X, *Y;
    const nf_array *indices, *distances;
    return call_finish(&call, call_begin(&call, "neighbors", arguments, &nf_measure_table, &measure,
                                         "CCAA", &X, &Y, &indices, &distances) &&
                                  CALL_RUN(&call, nf_partial_neighbors(call.context, X, Y, &measure,
                                                                       indices, distances)));
}

static PyObject *core_partial_search(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_search_options options;
    const nf_array *query, *part;
    int64_t first;
    return call_finish(&call,
                       call_begin(&call, "search", arguments, &nf_search_table, &options, "AALL",
                                  &query, &part, &first, &options.own_position) &&
                           CALL_RUN(&call, nf_partial_search(call.context, query, part, first,
                                                             &options, &call.result)));
}

static PyObject *core_partial_matches(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    const nf_array *positions, *distances;
    int64_t k, exclusion;
    int is_final;
    return call_finish(&call,
                       call_begin(&call, "search", arguments, NULL, NULL, "AALLp", &positions,
                                  &distances, &k, &exclusion, &is_final) &&
                           CALL_RUN(&call, nf_partial_matches(call.context, positions, distances, k,
                                                              exclusion, is_final, &call.result)));
}

static PyObject *core_partial_extent(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    const nf_array *values;
    return call_finish(&call,
                       call_begin(&call, "kmeans", arguments, NULL, NULL, "A", &values) &&
                           CALL_RUN(&call, nf_partial_extent(call.context, values, &call.result)));
}

static PyObject *core_partial_weights(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    const nf_array *weights;
    double heaviest;
    return call_finish(
        &call,
        call_begin(&call, "kmeans", arguments, NULL, NULL, "Ad", &weights, &heaviest) &&
            CALL_RUN(&call, nf_partial_weights(call.context, weights, heaviest, &call.result)));
}

static PyObject *core_partial_uniforms(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    uint64_t seed, first;
    int64_t count;
    return call_finish(
        &call,
        call_begin(&call, "kmeans", arguments, NULL, NULL, "KKL", &seed, &first, &count) &&
            CALL_RUN(&call, nf_partial_uniforms(call.context, seed, first, count, &call.result)));
}

static PyObject *core_partial_sums(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_kmeans_chunk chunk;
    return call_finish(&call,
                       call_begin(&call, "kmeans", arguments, NULL, NULL, "AAAA", &chunk.values,
                                  &chunk.weights, &chunk.plan, &chunk.centers) &&
                           CALL_RUN(&call, nf_partial_sums(call.context, &chunk, &call.result)));
}

static PyObject *core_partial_errors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_kmeans_chunk chunk;
    const nf_array *common_center, *unit;
    return call_finish(
        &call, call_begin(&call, "kmeans", arguments, NULL, NULL, "AAAAAA", &chunk.values,
                          &chunk.weights, &chunk.plan, &chunk.centers, &common_center, &unit) &&
                   CALL_RUN(&call, nf_partial_errors(call.context, &chunk, common_center,
                                                     unit ? unit->data : NULL, &call.result)));
}

static PyObject *core_partial_farthest(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_kmeans_chunk chunk;
    const nf_array *clusters;
    double too_far;
    return call_finish(
        &call, call_begin(&call, "kmeans", arguments, NULL, NULL, "AAAAAd", &chunk.values,
                          &chunk.weights, &chunk.plan, &chunk.centers, &clusters, &too_far) &&
                   CALL_RUN(&call, nf_partial_farthest(call.context, &chunk, clusters, too_far,
                                                       &call.result)));
}

static PyObject *core_partial_seeding(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_kmeans_chunk chunk;
    const nf_array *closest, *passed;
    return call_finish(&call,
                       call_begin(&call, "kmeans", arguments, NULL, NULL, "AAAAAA", &chunk.values,
                                  &chunk.weights, &chunk.plan, &chunk.centers, &closest, &passed) &&
                           CALL_RUN(&call, nf_partial_seeding(call.context, &chunk, closest, passed,
                                                              &call.result)));
}

static PyObject *core_partial_moments(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_pca_chunk chunk = {0};
    return call_finish(&call,
                       call_begin(&call, "pca", arguments, NULL, NULL, "AAAA", &chunk.values,
                                  &chunk.shift, &chunk.factor, &chunk.low) &&
                           CALL_RUN(&call, nf_partial_moments(call.context, &chunk, &call.result)));
}

static PyObject *core_partial_square(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_pca_chunk chunk;
    int by_qr;
    return call_finish(
        &call, call_begin(&call, "pca", arguments, NULL, NULL, "AAAApp", &chunk.values,
                          &chunk.shift, &chunk.factor, &chunk.low, &chunk.is_transposed, &by_qr) &&
                   CALL_RUN(&call, nf_partial_square(call.context, &chunk, by_qr, &call.result)));
}

static PyObject *core_partial_combine(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_pca_chunk chunk = {.is_transposed = 1};
    const nf_array *weights;
    return call_finish(
        &call,
        call_begin(&call, "pca", arguments, NULL, NULL, "AAAAA", &chunk.values, &chunk.shift,
                   &chunk.factor, &chunk.low, &weights) &&
            CALL_RUN(&call, nf_partial_combine(call.context, &chunk, weights, &call.result)));
}

/* ---- The drivers on the client ---- */

typedef struct remote_table {
    library_call *call;
    PyObject *table; /* has a method for each question */
} remote_table;

static PyObject *call_table(PyObject *table, const char *question, const nf_numbers *given) {
    PyObject *copies = PyList_New(0);
    for (; copies && given->count >= 0; given++) {
        PyObject *copy =
            given->values ? PyBytes_FromStringAndSize((const char *)given->values, given->count * 8)
                          : Py_NewRef(Py_None);
        if (!copy || PyList_Append(copies, copy) < 0) Py_CLEAR(copies);
        Py_XDECREF(copy);
    }
    return copies ? PyObject_CallMethod(table, "answer", "sN", question, copies) : NULL;
}

static nf_status ask(void *user, const char *question, const nf_numbers *given, void *answer,
                     int64_t count) {
    const remote_table *remote = user;
    PyEval_RestoreThread(remote->call->thread);
    PyObject *bytes = call_table(remote->table, question, given);
    const bool fits = bytes && PyBytes_Size(bytes) == count * 8;
    if (fits && count > 0) memcpy(answer, PyBytes_AsString(bytes), (size_t)count * 8);
    if (bytes && !fits)
        PyErr_Format(PyExc_RuntimeError, "the workers' answer to '%s' has the wrong size",
                     question);
    Py_XDECREF(bytes);
    call_detach(remote->call);
    return fits ? NF_OK : NF_CANCELLED;
}

static PyObject *core_remote_kmeans(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_kmeans_options options;
    remote_table table = {&call, NULL};
    const nf_array *shape;
    const nf_array *centers;
    PyObject *count;
    int64_t k;
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    if (!call_begin(&call, "kmeans", arguments, &nf_kmeans_options_table, &options, "OAOAA",
                    &table.table, &shape, &count, &options.start, &centers) ||
        !read_whole("k", count, 1, &k))
        return call_end(&call, NULL);
    const nf_remote X = {*shape, ask, &table};
    const bool done =
        CALL_RUN(&call, nf_remote_kmeans(call.context, &X, k, &options, centers, &summary));
    return call_end(&call, done ? summary_tuple(&summary) : NULL);
}

static PyObject *core_remote_pca(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_pca_options options;
    remote_table table = {&call, NULL};
    const nf_array *shape;
    if (!call_begin(&call, "pca", arguments, &nf_pca_table, &options, "OA", &table.table, &shape))
        return call_end(&call, NULL);
    const nf_remote X = {*shape, ask, &table};
    options.scores = 0;
    return call_finish(&call,
                       CALL_RUN(&call, nf_remote_pca(call.context, &X, &options, &call.result)));
}

PyMethodDef partial_functions[] = {
    {"partial_neighbors", core_partial_neighbors, METH_VARARGS, NULL},
    {"partial_search", core_partial_search, METH_VARARGS, NULL},
    {"partial_matches", core_partial_matches, METH_VARARGS, NULL},
    {"partial_extent", core_partial_extent, METH_VARARGS, NULL},
    {"partial_weights", core_partial_weights, METH_VARARGS, NULL},
    {"partial_uniforms", core_partial_uniforms, METH_VARARGS, NULL},
    {"partial_sums", core_partial_sums, METH_VARARGS, NULL},
    {"partial_errors", core_partial_errors, METH_VARARGS, NULL},
    {"partial_farthest", core_partial_farthest, METH_VARARGS, NULL},
    {"partial_seeding", core_partial_seeding, METH_VARARGS, NULL},
    {"partial_moments", core_partial_moments, METH_VARARGS, NULL},
    {"partial_square", core_partial_square, METH_VARARGS, NULL},
    {"partial_combine", core_partial_combine, METH_VARARGS, NULL},
    {"remote_kmeans", core_remote_kmeans, METH_VARARGS, NULL},
    {"remote_pca", core_remote_pca, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
