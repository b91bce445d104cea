/* Reading files and data frames. */
#include "binding.h"

#include "../../src/io/frame.h"

static PyObject *core_load(library_call *call) {
    nf_load_options options;
    const char *path;
    if (!call_begin(call, &nf_load_table, &options, "y", &path)) return NULL;
    return call_finish(call, nf_load(call->context, path, &options, &call->result));
}

typedef struct frame_source {
    library_call *call;
    PyObject *frame;
    PyObject *answer; /* the latest, which the library may still read */
} frame_source;

static nf_status keep_answer(frame_source *source, PyObject *answer) {
    Py_XDECREF(source->answer);
    source->answer = answer;
    const bool failed = PyErr_Occurred();
    call_detach(source->call);
    return failed ? NF_CANCELLED : NF_OK;
}

static nf_status ask_texts(void *user, int64_t column, int64_t rows, const char **texts) {
    frame_source *source = user;
    PyEval_RestoreThread(source->call->thread);
    PyObject *bytes =
        PyObject_CallMethod(source->frame, "texts", "LL", (long long)column, (long long)rows);
    *texts = bytes ? PyBytes_AsString(bytes) : NULL;
    return keep_answer(source, bytes);
}

static nf_status ask_to_fill(void *user, nf_array columns, nf_array values) {
    frame_source *source = user;
    PyEval_RestoreThread(source->call->thread);
    PyObject *room =
        PyMemoryView_FromMemory(values.data, values.shape[0] * values.strides[0], PyBUF_WRITE);
    return keep_answer(source,
                       PyObject_CallMethod(source->frame, "fill", "NNs", copy_array(&columns), room,
                                           values.dtype == NF_FLOAT32 ? "f4" : "f8"));
}

static PyObject *core_load_frame(library_call *call) {
    nf_load_options options;
    frame_source source = {call, NULL, NULL};
    nf_data_frame frame = {.texts = ask_texts, .fill = ask_to_fill, .user = &source};
    PyObject *headings;
    if (!call_read(call, &nf_load_table, &options, "OsLLOsAp", &source.frame, &frame.name,
                   &frame.rows, &frame.index_count, &headings, &frame.types, &frame.head,
                   &frame.keeps_gaps) ||
        (headings != Py_None && !(frame.headings = PyBytes_AsString(headings))))
        return NULL;
    frame.count = frame.head->shape[1];
    call_detach(call);
    PyObject *result =
        call_finish(call, nf_load_frame(call->context, &frame, &options, &call->result));
    Py_XDECREF(source.answer);
    return result;
}

job_function load_jobs[] = {{JOB(load)}, {JOB(load_frame)}, {.run = NULL}};
