/* Maps of collections. */
#include "binding.h"

static PyObject *core_embed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *stream, *series, *dims, *neighbors, *clusters, *landmarks, *seed,
        *geodesics;
    library_call call = {0};
    placing outputs = {&call, NULL};
    nf_measure measure = NF_MEASURE_INIT;
    nf_embed_options job = NF_EMBED_OPTIONS_INIT;
    nf_collection X;
    int32_t with_geodesics;
    if (!PyArg_ParseTuple(arguments, "O!OO(OOOOOO)O", &PyDict_Type, &options, &stream, &series,
                          &dims, &neighbors, &clusters, &landmarks, &seed, &geodesics,
                          &outputs.place) ||
        !call_begin(&call, "embed", options, stream, &measure) ||
        !read_whole("dims", dims, 1, &job.dims) ||
        !read_whole("neighbors", neighbors, 1, &job.neighbors) ||
        (clusters != Py_None && !read_whole("clusters", clusters, 1, &job.clusters)) ||
        (landmarks != Py_None && !read_whole("landmarks", landmarks, 1, &job.landmarks)) ||
        !read_seed(seed, &job.seed) || !read_flag("geodesics", geodesics, &with_geodesics) ||
        !view_collection(&call, series, &X))
        return call_end(&call, NULL);

    job.measure = &measure;
    job.geodesics = with_geodesics;
    job.place = place_output;
    job.place_user = &outputs;
    nf_result *nothing_left = NULL;
    call_detach(&call);
    const nf_status status = nf_embed(call.context, &X, &job, &nothing_left);
    nf_result_free(nothing_left);
    return call_end(&call, call_attach(&call, status) ? Py_NewRef(Py_None) : NULL);
}

PyMethodDef embed_functions[] = {
    {"embed", core_embed, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
