/* Maps of collections. */
#include "binding.h"

static PyObject *core_embed(library_call *call) {
    nf_embed_options options;
    const nf_collection *X;
    placing outputs = {call, NULL};
    if (!call_begin(call, &nf_embed_table, &options, "CO", &X, &outputs.place)) return NULL;
    options.place = place_output;
    options.place_user = &outputs;
    return call_finish(call, nf_embed(call->context, X, &options, &call->result));
}

job_function embed_jobs[] = {{JOB(embed)}, {.run = NULL}};
