/* The life of a call: its context, the GIL, progress, errors and warnings. */
#include "binding.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../src/core/message.h"

enum { MOST_IDLE = 16 };

/* A context keeps the GPU's start-up and staging buffers, so calls hand them on. A context in use
 * is not in here, which makes threads and calls from a callback safe. The GIL guards this. */
static struct {
    nf_context *idle[MOST_IDLE];
    int count;
    long generation; /* rises when the earlier contexts are of no more use */
    pid_t process;
    char isa[32];
} pool;

static nf_context *take_context(void) {
    const pid_t process = getpid();
    if (process != pool.process) { /* GPU state does not survive a fork, even to be freed */
        pool.process = process;
        pool.count = 0;
        pool.generation++;
    }
    const char *isa = getenv("NEARFAR_ISA"); /* a context reads it only once */
    if (!isa) isa = "";
    if (strncmp(isa, pool.isa, sizeof pool.isa - 1) != 0) {
        (void)snprintf(pool.isa, sizeof pool.isa, "%s", isa);
        while (pool.count > 0) nf_context_free(pool.idle[--pool.count]);
        pool.generation++;
    }
    return pool.count > 0 ? pool.idle[--pool.count] : nf_context_create();
}

static void give_back_context(const library_call *call) {
    nf_context_set_stream(call->context, NULL); /* its owner may now destroy it */
    if (call->generation == pool.generation && pool.count < MOST_IDLE)
        pool.idle[pool.count++] = call->context;
    else
        nf_context_free(call->context);
}

static int report_progress(void *user, const char *unit, double done, double total) {
    library_call *call = user;
    /* Only the main thread handles signals, so the others need not queue for the GIL. */
    if (!call->progress && syscall(SYS_gettid) != getpid()) return 0;
    PyEval_RestoreThread(call->thread);
    bool stop = PyErr_CheckSignals() < 0;
    if (!stop && call->progress) {
        PyObject *answer = PyObject_CallFunction(call->progress, "dds", done, total, unit);
        stop = !answer;
        Py_XDECREF(answer);
    }
    call->thread = PyEval_SaveThread();
    return stop;
}

static bool read_keywords(library_call *call, PyObject *keywords, const nf_option_table *table,
                          void *options, run_settings *settings) {
    const bool takes_measure = table && table->measure_offset;
    if (table) memcpy(options, table->defaults, table->size);
    if (takes_measure) {
        call->measure = (nf_measure)NF_MEASURE_INIT;
        *(const nf_measure **)((char *)options + table->measure_offset) = &call->measure;
    }
    PyObject *key, *value, *metric_params = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        int found = name ? read_run_setting(name, value, settings) : -1;
        if (!found && table) found = read_keyword(table, name, value, options);
        if (!found && takes_measure)
            found = read_keyword(&nf_measure_table, name, value, &call->measure);
        if (!found && (takes_measure || table == &nf_measure_table) &&
            strcmp(name, "metric_params") == 0) {
            metric_params = value;
            continue;
        }
        if (!found)
            PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R",
                         call->function, key);
        if (found != 1) return false;
    }
    return read_metric_params(metric_params, takes_measure ? &call->measure : options);
}

static bool read_argument(library_call *call, char letter, PyObject *given, void *to) {
    nf_collection *view = &call->views[call->view_count];
    const bool is_none = given == Py_None;
    switch (letter) {
    case 'A':
        call->view_count++;
        *(const nf_array **)to = is_none ? NULL : &view->values;
        return is_none || view_array(call, given, &view->values);
    case 'C':
        call->view_count++;
        *(const nf_collection **)to = is_none ? NULL : view;
        return is_none || view_collection(call, given, view);
    case 'k': return read_whole("k", given, 1, to);
    default: return PyArg_Parse(given, (char[]){letter, '\0'}, to);
    }
}

bool call_read(library_call *call, const nf_option_table *table, void *options, const char *format,
               ...) {
    PyObject *arguments = call->arguments;
    if (PyTuple_Size(arguments) != 2 + (Py_ssize_t)strlen(format)) return PyErr_BadArgument();
    run_settings settings = {.device = "auto"};
    void *address = PyLong_AsVoidPtr(PyTuple_GetItem(arguments, 1));
    bool is_read = !PyErr_Occurred() &&
                   read_keywords(call, PyTuple_GetItem(arguments, 0), table, options, &settings);
    va_list targets;
    va_start(targets, format);
    for (Py_ssize_t at = 0; is_read && format[at]; at++)
        is_read = read_argument(call, format[at], PyTuple_GetItem(arguments, 2 + at),
                                va_arg(targets, void *));
    va_end(targets);
    if (!is_read) return false;

    nf_context *context = call->context = take_context();
    if (!context) {
        PyErr_NoMemory();
        return false;
    }
    call->generation = pool.generation;
    call->progress = settings.progress;
    nf_context_set_stream(context, address);
    nf_context_set_progress(context, report_progress, call);
    return call_check(call, nf_context_set_device(context, settings.device)) &&
           call_check(call, nf_context_set_threads(context, (int32_t)settings.threads)) &&
           call_check(call, nf_context_set_memory_limit(context, settings.memory_limit));
}

PyObject *call_python(const char *module, const char *function, PyObject *arguments) {
    PyObject *home = arguments ? PyImport_ImportModule(module) : NULL;
    PyObject *value = home ? PyObject_CallMethod(home, function, "O", arguments) : NULL;
    Py_XDECREF(home);
    Py_XDECREF(arguments);
    return value;
}

static PyObject *exception_for(nf_status status) {
    switch (status) {
    case NF_ERROR_VALUE: return PyExc_ValueError;
    case NF_ERROR_TYPE: return PyExc_TypeError;
    case NF_ERROR_MEMORY: return PyExc_MemoryError;
    case NF_ERROR_IO: return PyExc_OSError;
    default: return PyExc_RuntimeError;
    }
}

static PyObject *spell(const nf_message *said) {
    PyObject *spans = PyList_New(0);
    for (const nf_mention *at = said->mentions; spans && at < said->mentions + said->mention_count;
         at++) {
        PyObject *span = Py_BuildValue("ii", at->start, at->end);
        if (!span || (!at->is_quoted && PyList_Append(spans, span) < 0)) Py_CLEAR(spans);
        Py_XDECREF(span);
    }
    return call_python("nearfar._origins", "spell", Py_BuildValue("yN", said->text, spans));
}

bool call_check(library_call *call, nf_status status) {
    if (PyErr_Occurred()) return false; /* from a signal handler or the progress callable */
    if (status == NF_OK) return true;
    PyObject *text = spell(nf_context_message(call->context, status));
    if (text) PyErr_SetObject(exception_for(status), text);
    Py_XDECREF(text);
    return false;
}

static bool is_own(PyObject *frame) {
    PyObject *globals = PyObject_GetAttrString(frame, "f_globals");
    PyObject *name = globals ? PyDict_GetItemString(globals, "__name__") : NULL;
    const char *text = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    const bool own = text && strncmp(text, "nearfar.", strlen("nearfar.")) == 0;
    Py_XDECREF(globals);
    PyErr_Clear();
    return own;
}

/* The stack level of the first frame outside the package. */
static Py_ssize_t users_level(void) {
    Py_ssize_t level = 1;
    PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
    for (; frame && is_own(frame); level++) {
        PyObject *outer = PyObject_GetAttrString(frame, "f_back");
        Py_DECREF(frame);
        frame = outer;
    }
    Py_XDECREF(frame);
    return level;
}

bool pass_on_warnings(const char *lines) {
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        PyObject *line = PyUnicode_DecodeUTF8(lines, (Py_ssize_t)length, "replace");
        const bool warned =
            line && PyErr_WarnFormat(PyExc_UserWarning, users_level(), "%U", line) == 0;
        Py_XDECREF(line);
        if (!warned) return false;
        lines += length + (lines[length] != '\0');
    }
    return true;
}

void call_detach(library_call *call) {
    call->thread = PyEval_SaveThread();
}

bool call_attach(library_call *call, nf_status status) {
    PyEval_RestoreThread(call->thread);
    return call_check(call, status) && pass_on_warnings(nf_context_warning(call->context));
}

PyObject *call_finish(library_call *call, nf_status status) {
    if (!call_attach(call, status)) return NULL;
    return call->result ? wrap_result(call) : Py_NewRef(Py_None);
}

PyObject *run_job(PyObject *job, PyObject *arguments) {
    const job_function *function = PyCapsule_GetPointer(job, NULL);
    library_call call = {.function =
                             function->shown_as ? function->shown_as : function->definition.ml_name,
                         .arguments = arguments};
    PyObject *value = function->run(&call);
    if (call.context) give_back_context(&call);
    while (call.buffer_count > 0) PyBuffer_Release(&call.buffers[--call.buffer_count]);
    nf_result_free(call.result);
    return value;
}
