/* Maps of collections. */
#include "binding.h"

static PyObject *core_embed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_embed_options options;
    const nf_collection *X;
    placing outputs = {&call, NULL};
    if (!call_begin(&call, "embed", arguments, &nf_embed_table, &options, "CO", &X, &outputs.place))
        return call_end(&call, NULL);
    options.place = place_output;
    options.place_user = &outputs;
    return call_finish(&call, CALL_RUN(&call, nf_embed(call.context, X, &options, &call.result)));
}

PyMethodDef embed_functions[] = {
    {"embed", core_embed, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
