/* Reading files. */
#include "binding.h"

static PyObject *core_load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_load_options options;
    const char *path;
    return call_finish(&call,
                       call_begin(&call, "load", arguments, &nf_load_table, &options, "y", &path) &&
                           CALL_RUN(&call, nf_load(call.context, path, &options, &call.result)));
}

PyMethodDef load_functions[] = {
    {"load", core_load, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
