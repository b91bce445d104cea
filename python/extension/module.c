/* The module, and its questions about the machine. */
#include "binding.h"

static PyObject *core_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return decode_text(nf_version());
}

static PyObject *core_require_memory(library_call *call) {
    double bytes;
    const char *what;
    const bool fits = call_read(call, NULL, NULL, "ds", &bytes, &what) &&
                      call_check(call, nf_require_memory(call->context, bytes, what));
    return fits ? Py_NewRef(Py_None) : NULL;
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

static PyObject *core_info(library_call *call) {
    nf_system_info system = NF_SYSTEM_INFO_INIT;
    if (!call_begin(call, NULL, NULL, "") || !call_attach(call, nf_info(call->context, &system)))
        return NULL;
    PyObject *info = Py_BuildValue(
        "{s:s,s:s,s:i,s:N,s:N,s:N,s:N,s:N}", "version", nf_version(), "isa", system.isa, "threads",
        system.threads, "gpu_problem", text_or_none(system.gpu_problem), "lapack",
        text_or_none(system.lapack), "cusolver", text_or_none(system.cusolver), "zlib",
        PyBool_FromLong(system.has_zlib), "fast_float", PyBool_FromLong(system.has_fast_float));
    PyObject *gpus = info ? list_gpus(call, system.gpu_count) : NULL;
    if (!gpus || PyDict_SetItemString(info, "gpus", gpus) < 0) Py_CLEAR(info);
    Py_XDECREF(gpus);
    return info;
}

static PyObject *core_info_host(library_call *call) {
    nf_system_info host = NF_SYSTEM_INFO_INIT;
    if (!call_begin(call, NULL, NULL, "") || !call_attach(call, nf_info_host(call->context, &host)))
        return NULL;
    return Py_BuildValue("{s:i,s:N}", "threads", host.threads, "lapack", text_or_none(host.lapack));
}

static PyObject *core_warn(PyObject *module, PyObject *text) {
    (void)module;
    const char *lines = PyUnicode_AsUTF8AndSize(text, NULL);
    return lines && pass_on_warnings(lines) ? Py_NewRef(Py_None) : NULL;
}

static job_function machine_jobs[] = {
    {JOB(info)}, {JOB(info_host)}, {JOB(require_memory)}, {.run = NULL}};
static PyMethodDef functions[] = {{"version", core_version, METH_NOARGS, NULL},
                                  {"warn", core_warn, METH_O, NULL},
                                  {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "nearfar._core",
    .m_doc = "The C library behind nearfar. Private.",
    .m_methods = functions,
};

static bool add_job(PyObject *module, job_function *job) {
    PyObject *self = PyCapsule_New(job, NULL, NULL);
    PyObject *function = self ? PyCFunction_New(&job->definition, self) : NULL;
    const bool added = PyModule_AddObjectRef(module, job->definition.ml_name, function) == 0;
    Py_XDECREF(self);
    Py_XDECREF(function);
    return added;
}

PyMODINIT_FUNC PyInit__core(void) {
    job_function *const lists[] = {machine_jobs, dtw_jobs,    search_jobs,  kmeans_jobs,
                                   paths_jobs,   linalg_jobs, embed_jobs,   load_jobs,
                                   partial_jobs, remote_jobs, barcode_jobs, matrix_profile_jobs,
                                   medoids_jobs, result_jobs};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddFunctions(module, result_functions) < 0) Py_CLEAR(module);
    for (size_t at = 0; at < sizeof lists / sizeof lists[0]; at++)
        for (job_function *job = lists[at]; module && job->run; job++)
            if (!add_job(module, job)) Py_CLEAR(module);
    return module;
}
