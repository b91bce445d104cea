/* Reading files. */
#include "binding.h"

static bool read_header(PyObject *value, int32_t *header) {
    if (value == Py_None) return true;
    if (!read_flag("header", value, header)) return false;
    *header = *header ? NF_HEADER_YES : NF_HEADER_NO;
    return true;
}

static PyObject *core_load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static const char *const precisions[] = {"", [NF_FLOAT32] = "single", [NF_FLOAT64] = "double",
                                             NULL};
    static const char *const layouts[] = {"", "rows", "columns", "long", NULL};
    static const char *const contents[] = {"collection", "series", "table", "graph", NULL};
    static const char *const kinds[] = {"", "edges", "matrix", "shaped", NULL};
    PyObject *options, *stream, *precision, *header, *layout, *content, *drop_missing, *kind;
    int32_t chosen_kind;
    const char *path;
    library_call call = {0};
    nf_load_options job = NF_LOAD_OPTIONS_INIT;
    if (!PyArg_ParseTuple(arguments, "O!OyzzzzzzzzzOOOOOzO", &PyDict_Type, &options, &stream, &path,
                          &job.columns, &job.ignore_columns, &job.label_column, &job.id_column,
                          &job.time_column, &job.names, &job.file_prefix, &job.separator,
                          &job.decimal, &precision, &header, &layout, &content, &drop_missing,
                          &job.weight_column, &kind) ||
        !call_begin(&call, "load", options, stream, NULL) ||
        !read_choice("precision", precision, precisions, &job.dtype) ||
        !read_header(header, &job.header) || !read_choice("layout", layout, layouts, &job.layout) ||
        !read_choice("content", content, contents, &job.content) ||
        !read_flag("drop_missing", drop_missing, &job.drop_missing) ||
        !read_choice("kind", kind, kinds, &chosen_kind))
        return call_end(&call, NULL);

    job.kind = chosen_kind;
    nf_result *result = NULL;
    call_detach(&call);
    const bool done = call_attach(&call, nf_load(call.context, path, &job, &result));
    return call_end(&call, wrap_result(done, result));
}

PyMethodDef load_functions[] = {
    {"load", core_load, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
