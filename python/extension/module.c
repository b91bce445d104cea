/* The module, and its questions about the machine. */
#include "binding.h"

static PyObject *core_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return decode_text(nf_version());
}

static PyObject *core_require_memory(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    double bytes;
    const char *what;
    return call_finish(
        &call, call_begin(&call, "require_memory", arguments, NULL, NULL, "ds", &bytes, &what) &&
                   call_check(&call, nf_require_memory(call.context, bytes, what)));
}

static PyObject *list_gpus(library_call *call, int32_t count) {
    PyObject *gpus = PyList_New(count);
    for (int32_t index = 0; gpus && index < count; index++) {
        nf_gpu_info gpu = NF_GPU_INFO_INIT;
        PyObject *entry = NULL;
        if (call_check(call, nf_info_gpu(call->context, index, &gpu)))
            entry = Py_BuildValue("{s:N,s:L,s:(ii),s:i}", "name", decode_text(gpu.name), "memory",
                                  (long long)gpu.memory, "capability", gpu.capability / 10,
                                  gpu.capability % 10, "multiprocessors", gpu.multiprocessors);
        if (!entry || PyList_SetItem(gpus, index, entry) < 0) Py_CLEAR(gpus);
    }
    return gpus;
}

static PyObject *text_or_none(const char *text) {
    return *text ? decode_text(text) : Py_NewRef(Py_None);
}

static PyObject *core_info(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_system_info system = NF_SYSTEM_INFO_INIT;
    if (!call_begin(&call, "info", arguments, NULL, NULL, "") ||
        !CALL_RUN(&call, nf_info(call.context, &system)))
        return call_end(&call, NULL);
    PyObject *info = Py_BuildValue(
        "{s:s,s:s,s:i,s:N,s:N,s:N,s:N,s:N}", "version", nf_version(), "isa", system.isa, "threads",
        system.threads, "gpu_problem", text_or_none(system.gpu_problem), "lapack",
        text_or_none(system.lapack), "cusolver", text_or_none(system.cusolver), "zlib",
        PyBool_FromLong(system.has_zlib), "fast_float", PyBool_FromLong(system.has_fast_float));
    PyObject *gpus = info ? list_gpus(&call, system.gpu_count) : NULL;
    if (!gpus || PyDict_SetItemString(info, "gpus", gpus) < 0) Py_CLEAR(info);
    Py_XDECREF(gpus);
    return call_end(&call, info);
}

static PyMethodDef functions[] = {
    {"info", core_info, METH_VARARGS, NULL},
    {"require_memory", core_require_memory, METH_VARARGS, NULL},
    {"version", core_version, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "nearfar._core",
    .m_doc = "The C library behind nearfar. Private.",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__core(void) {
    PyMethodDef *const jobs[] = {dtw_functions,   search_functions, kmeans_functions,
                                 paths_functions, linalg_functions, embed_functions,
                                 load_functions,  result_functions, partial_functions};
    PyObject *module = PyModule_Create(&definition);
    for (size_t at = 0; module && at < sizeof jobs / sizeof jobs[0]; at++)
        if (PyModule_AddFunctions(module, jobs[at]) < 0) Py_CLEAR(module);
    return module;
}
