/* DTW and selection. */
#include "binding.h"

#include "../../src/jobs/neighbors/kept_tree.h"

static PyObject *core_dtw(library_call *call) {
    nf_measure measure;
    const nf_array *x, *y;
    double distance = 0;
    if (!call_begin(call, &nf_measure_table, &measure, "AA", &x, &y)) return NULL;
    if (!call_attach(call, nf_dtw(call->context, x, y, &measure, &distance))) return NULL;
    return PyFloat_FromDouble(distance);
}

/* For short series, viewing the result's parts would take longer than finding them. */
static PyObject *copy_alignment(const nf_result *result) {
    const nf_array *path = nf_result_array(result, "path");
    const nf_array *normalized = nf_result_array(result, "normalized_distance");
    return Py_BuildValue(
        "NdN", PyByteArray_FromStringAndSize(path->data, path->shape[0] * path->strides[0]),
        *(const double *)nf_result_array(result, "distance")->data,
        normalized ? PyFloat_FromDouble(*(const double *)normalized->data) : Py_NewRef(Py_None));
}

static PyObject *core_align(library_call *call) {
    nf_measure measure;
    const nf_array *x, *y;
    if (!call_begin(call, &nf_measure_table, &measure, "AA", &x, &y)) return NULL;
    if (!call_attach(call, nf_align(call->context, x, y, &measure, &call->result))) return NULL;
    return copy_alignment(call->result);
}

static PyObject *core_align_costs(library_call *call) {
    nf_measure measure;
    const nf_array *costs;
    if (!call_begin(call, &nf_measure_table, &measure, "A", &costs)) return NULL;
    if (!call_attach(call, nf_align_costs(call->context, costs, &measure, &call->result)))
        return NULL;
    return copy_alignment(call->result);
}

static PyObject *core_soft_dtw(library_call *call) {
    nf_measure measure;
    const nf_collection *X, *Y;
    const nf_array *losses, *of_x, *of_y;
    if (!call_begin(call, &nf_measure_table, &measure, "CCAAA", &X, &Y, &losses, &of_x, &of_y))
        return NULL;
    return call_finish(call, nf_soft_dtw(call->context, X, Y, &measure, losses, of_x, of_y));
}

static PyObject *core_locate(library_call *call) {
    nf_measure measure;
    const nf_collection *X, *Y;
    const nf_array *indices, *starts, *ends;
    if (!call_begin(call, &nf_measure_table, &measure, "CCAAA", &X, &Y, &indices, &starts, &ends))
        return NULL;
    return call_finish(call, nf_locate(call->context, X, Y, &measure, indices, starts, ends));
}

static PyObject *core_best_radius(library_call *call) {
    nf_measure measure;
    const nf_collection *X;
    const nf_array *labels;
    if (!call_begin(call, &nf_measure_table, &measure, "CA", &X, &labels)) return NULL;
    return call_finish(call, nf_best_radius(call->context, X, labels, &measure, &call->result));
}

static PyObject *core_distances(library_call *call) {
    nf_distances_options options;
    const nf_collection *X, *Y;
    const nf_array *distances;
    if (!call_begin(call, &nf_distances_table, &options, "CCA", &X, &Y, &distances)) return NULL;
    return call_finish(call, nf_distances(call->context, X, Y, &options, distances));
}

static PyObject *core_neighbors(library_call *call) {
    nf_neighbors_options options;
    const nf_collection *X, *Y;
    const nf_array *indices, *distances;
    if (!call_begin(call, &nf_neighbors_table, &options, "CCAA", &X, &Y, &indices, &distances))
        return NULL;
    return call_finish(call, nf_neighbors(call->context, X, Y, &options, indices, distances));
}

static PyObject *core_tree(library_call *call) {
    nf_measure measure;
    const nf_collection *Y;
    if (!call_begin(call, &nf_measure_table, &measure, "C", &Y)) return NULL;
    return call_finish(call, nf_partial_tree(call->context, Y, &measure, &call->result));
}

static PyObject *core_neighbors_by_tree(library_call *call) {
    nf_neighbors_options options;
    const nf_collection *X, *Y;
    const nf_array *indices, *distances, *tree;
    double magnitude;
    if (!call_begin(call, &nf_neighbors_table, &options, "CCAAAd", &X, &Y, &indices, &distances,
                    &tree, &magnitude))
        return NULL;
    return call_finish(call, nf_partial_neighbors_by_tree(call->context, X, Y, tree, magnitude,
                                                          &options, indices, distances));
}

static PyObject *core_pairs(library_call *call) {
    nf_pairs_options options;
    const nf_collection *X, *Y;
    if (!call_begin(call, &nf_pairs_table, &options, "CC", &X, &Y)) return NULL;
    return call_finish(call, nf_pairs(call->context, X, Y, &options, &call->result));
}

static PyObject *core_sample(library_call *call) {
    nf_sample_options options;
    const nf_collection *X;
    const nf_array *start;
    if (!call_begin(call, &nf_sample_table, &options, "CA", &X, &start)) return NULL;
    options.start = start ? start->data : NULL;
    options.start_count = start ? start->shape[0] : 0;
    return call_finish(call, nf_sample(call->context, X, &options, &call->result));
}

static PyObject *core_sample_many(library_call *call) {
    nf_sample_options options;
    const nf_collection *clouds;
    const nf_array *start, *indices, *distances;
    if (!call_begin(call, &nf_sample_table, &options, "CAAA", &clouds, &start, &indices,
                    &distances))
        return NULL;
    options.start = start->data;
    options.start_count = start->shape[0];
    return call_finish(call, nf_sample_many(call->context, clouds, &options, indices, distances));
}

job_function dtw_jobs[] = {{JOB(dtw)},         {JOB(align)},
                           {JOB(distances)},   {JOB(neighbors)},
                           {JOB(tree)},        {JOB(neighbors_by_tree)},
                           {JOB(pairs)},       {JOB(sample)},
                           {JOB(sample_many)}, {JOB(align_costs), .shown_as = "align"},
                           {JOB(soft_dtw)},    {JOB(locate)},
                           {JOB(best_radius)}, {.run = NULL}};
