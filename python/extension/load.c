/* Reading files and data frames. */
#include "binding.h"

#include "../../src/io/frame.h"
#include "../../src/io/holes.h"

static PyObject *core_load(library_call *call) {
    nf_load_options options;
    const char *path;
    if (!call_begin(call, &nf_load_table, &options, "y", &path)) return NULL;
    options.keep_gaps = true;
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

static nf_status ask_for_bytes(frame_source *source, const char *method, int64_t first,
                               int64_t second, const char **texts) {
    PyEval_RestoreThread(source->call->thread);
    PyObject *bytes =
        PyObject_CallMethod(source->frame, method, "LL", (long long)first, (long long)second);
    *texts = bytes ? PyBytes_AsString(bytes) : NULL;
    return keep_answer(source, bytes);
}

static nf_status ask_texts(void *user, int64_t column, int64_t rows, const char **texts) {
    return ask_for_bytes(user, "texts", column, rows, texts);
}

static nf_status ask_to_join(void *user, int64_t first, int64_t last, const char **texts) {
    return ask_for_bytes(user, "join", first, last, texts);
}

static nf_status ask_to_spell(void *user, int64_t column, int64_t first, int64_t rows,
                              const char **texts) {
    frame_source *source = user;
    PyEval_RestoreThread(source->call->thread);
    PyObject *bytes = PyObject_CallMethod(source->frame, "spell", "LLL", (long long)column,
                                          (long long)first, (long long)rows);
    *texts = bytes ? PyBytes_AsString(bytes) : NULL;
    return keep_answer(source, bytes);
}

static nf_status ask_times(void *user, int64_t column, const double **times) {
    frame_source *source = user;
    PyEval_RestoreThread(source->call->thread);
    PyObject *array = PyObject_CallMethod(source->frame, "times", "L", (long long)column);
    nf_array view;
    *times = array && array != Py_None && view_array(source->call, array, &view) ? view.data : NULL;
    return keep_answer(source, array);
}

static nf_status ask_keys(void *user, int64_t column, int exact, const int64_t **keys) {
    frame_source *source = user;
    PyEval_RestoreThread(source->call->thread);
    PyObject *array = PyObject_CallMethod(source->frame, "keys", "Li", (long long)column, exact);
    nf_array view; /* the call holds its buffer */
    *keys = array && array != Py_None && view_array(source->call, array, &view) ? view.data : NULL;
    return keep_answer(source, array);
}

/* The answer is a list of 2-D arrays, which stand side by side. */
static nf_status ask_values(void *user, nf_array columns, int32_t dtype, int64_t first,
                            int64_t rows, nf_frame_cells *cells) {
    frame_source *source = user;
    PyEval_RestoreThread(source->call->thread);
    Py_CLEAR(source->answer);
    PyObject *parts =
        PyObject_CallMethod(source->frame, "values", "NsLL", copy_array(&columns),
                            dtype == NF_FLOAT32 ? "f4" : "f8", (long long)first, (long long)rows);
    Py_buffer view;
    for (Py_ssize_t at = 0;
         parts && at < PyList_Size(parts) &&
         PyObject_GetBuffer(PyList_GetItem(parts, at), &view, PyBUF_STRIDES) == 0;
         at++) {
        for (Py_ssize_t column = 0; column < view.shape[1]; column++)
            *cells++ =
                (nf_frame_cells){(char *)view.buf + column * view.strides[1], view.strides[0]};
        PyBuffer_Release(&view);
    }
    return keep_answer(source, parts);
}

static PyObject *core_load_frame(library_call *call) {
    nf_load_options options;
    frame_source source = {call, NULL, NULL};
    nf_data_frame frame = {.texts = ask_texts,
                           .spell = ask_to_spell,
                           .join = ask_to_join,
                           .times = ask_times,
                           .keys = ask_keys,
                           .values = ask_values,
                           .user = &source};
    PyObject *headings;
    if (!call_read(call, &nf_load_table, &options, "OsLLOsALLs", &source.frame, &frame.name,
                   &frame.rows, &frame.index_count, &headings, &frame.types, &frame.head,
                   &options.keep_gaps, &options.as_queries, &frame.first_lines) ||
        (headings != Py_None && !(frame.headings = PyBytes_AsString(headings))))
        return NULL;
    frame.count = frame.head->shape[1];
    call_detach(call);
    PyObject *result =
        call_finish(call, nf_load_frame(call->context, &frame, &options, &call->result));
    Py_XDECREF(source.answer);
    return result;
}

/* The source's `frame` is a function that fills a memoryview. */
static nf_status ask_to_unpack(void *user, char *to, int64_t size) {
    frame_source *source = user;
    PyEval_RestoreThread(source->call->thread);
    PyObject *room = PyMemoryView_FromMemory(to, size, PyBUF_WRITE);
    return keep_answer(source, PyObject_CallFunction(source->frame, "N", room));
}

static PyObject *core_load_member(library_call *call) {
    nf_load_options options;
    frame_source source = {call, NULL, NULL};
    nf_archive_member member = {.unpack = ask_to_unpack, .user = &source};
    if (!call_begin(call, &nf_load_table, &options, "yLO", &member.name, &member.size,
                    &source.frame))
        return NULL;
    options.keep_gaps = true;
    PyObject *result =
        call_finish(call, nf_load_member(call->context, &member, &options, &call->result));
    Py_XDECREF(source.answer);
    return result;
}

static PyObject *core_check_junction(library_call *call) {
    PyObject *bytes;
    int64_t count, position;
    if (!call_read(call, NULL, NULL, "SLL", &bytes, &count, &position)) return NULL;
    const char *times = PyBytes_AsString(bytes);
    call_detach(call);
    return call_finish(call, nf_check_junction(call->context, times, count, position));
}

static PyObject *core_find_holes(library_call *call) {
    PyObject *bytes;
    int64_t count;
    if (!call_read(call, NULL, NULL, "SL", &bytes, &count)) return NULL;
    const char *times = PyBytes_AsString(bytes);
    call_detach(call);
    return call_finish(call, nf_find_holes(call->context, times, count, &call->result));
}

static PyObject *tuple_of(nf_hole hole) {
    return Py_BuildValue("LL", (long long)hole.position, (long long)hole.rows);
}

static PyObject *core_barring_hole(library_call *call) {
    const nf_array *holes, *starts;
    int64_t length;
    int kind;
    if (!call_read(call, NULL, NULL, "AALi", &holes, &starts, &length, &kind)) return NULL;
    return tuple_of(nf_barring_hole(holes->data, holes->shape[0], starts->data, starts->shape[0],
                                    length, (nf_window_kind)kind));
}

static PyObject *core_barring_pause(library_call *call) {
    const nf_array *pauses, *schedule;
    int64_t length;
    if (!call_read(call, NULL, NULL, "AAL", &pauses, &schedule, &length)) return NULL;
    return tuple_of(
        nf_barring_pause(*pauses, schedule ? *schedule : nf_pause_array(NULL, 0), length));
}

static PyObject *core_refuse_hole(library_call *call) {
    const char *name, *time;
    nf_hole hole;
    int kind;
    if (!call_begin(call, NULL, NULL, "sLLsi", &name, &hole.position, &hole.rows, &time, &kind))
        return NULL;
    return call_finish(call, nf_refuse_hole(call->context, name, hole, time, (nf_window_kind)kind));
}

job_function load_jobs[] = {{JOB(load)},           {JOB(load_frame)},  {JOB(load_member)},
                            {JOB(check_junction)}, {JOB(find_holes)},  {JOB(barring_hole)},
                            {JOB(barring_pause)},  {JOB(refuse_hole)}, {.run = NULL}};
