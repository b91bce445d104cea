/* Reading files. */
#include "binding.h"

static bool read_unless_none(const char *name, PyObject *value, int32_t *choice) {
    if (value == Py_None) return true;
    if (!read_flag(name, value, choice)) return false;
    *choice = *choice ? NF_YES : NF_NO;
    return true;
}

static PyObject *core_load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static const char *const precisions[] = {"", [NF_FLOAT32] = "single", [NF_FLOAT64] = "double",
                                             NULL};
    static const char *const layouts[] = {"", "rows", "columns", "long", NULL};
    static const char *const contents[] = {"collection", "series", "table", "graph", NULL};
    static const char *const kinds[] = {"", "edges", "matrix", "shaped", NULL};
    PyObject *options, *stream, *precision, *header, *layout, *content, *drop_missing, *kind;
    PyObject *skip_rows, *skip_footer, *channels_first, *directed, *map;
    int32_t chosen_kind;
    const char *path;
    library_call call = {0};
    nf_load_options job = NF_LOAD_OPTIONS_INIT;
    if (!PyArg_ParseTuple(arguments, "O!OyzzzzzzzzzOOOOOzOzzzOOOOO", &PyDict_Type, &options,
                          &stream, &path, &job.columns, &job.ignore_columns, &job.label_column,
                          &job.id_column, &job.time_column, &job.names, &job.file_prefix,
                          &job.separator, &job.decimal, &precision, &header, &layout, &content,
                          &drop_missing, &job.weight_column, &kind, &job.encoding,
                          &job.missing_values, &job.comment, &skip_rows, &skip_footer,
                          &channels_first, &directed, &map) ||
        !call_begin(&call, "load", options, stream, NULL) ||
        !read_choice("precision", precision, precisions, &job.dtype) ||
        !read_unless_none("header", header, &job.header) ||
        !read_choice("layout", layout, layouts, &job.layout) ||
        !read_choice("content", content, contents, &job.content) ||
        !read_flag("drop_missing", drop_missing, &job.drop_missing) ||
        !read_choice("kind", kind, kinds, &chosen_kind) ||
        (skip_rows != Py_None && !read_whole("skip_rows", skip_rows, 0, &job.skip_rows)) ||
        (skip_footer != Py_None && !read_whole("skip_footer", skip_footer, 0, &job.skip_footer)) ||
        !read_unless_none("channels_first", channels_first, &job.channels_first) ||
        !read_unless_none("directed", directed, &job.directed) ||
        (map != Py_None && !read_flag("mmap", map, &job.map)))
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
