/* Reading files. */
#include "binding.h"

static PyObject *core_load(library_call *call) {
    nf_load_options options;
    const char *path;
    if (!call_begin(call, &nf_load_table, &options, "y", &path)) return NULL;
    return call_finish(call, nf_load(call->context, path, &options, &call->result));
}

job_function load_jobs[] = {{JOB(load)}, {.run = NULL}};
