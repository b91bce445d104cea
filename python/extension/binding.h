/* nearfar._core: the C API in Python's terms. The typed layer in python/nearfar converts inputs
 * and allocates outputs. Functions that return false or NULL have raised an exception. */
#ifndef NF_PYTHON_BINDING_H
#define NF_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "../../src/core/options.h"

/* ---- options.c ---- */

bool read_whole(const char *name, PyObject *value, int64_t least, int64_t *whole);

/* How a call runs. Texts and objects are borrowed from the options. */
typedef struct run_settings {
    const char *device;
    int64_t threads, memory_limit;
    PyObject *progress; /* a callable, or NULL */
} run_settings;

/* Sets the option of `table` that has this keyword. Returns 1, 0 if there is none, or -1. */
int read_keyword(const nf_option_table *table, const char *name, PyObject *value, void *options);

/* For a measure that has its metric. `given` may be NULL. */
bool read_metric_params(PyObject *given, nf_measure *measure);

/* The same for the keywords that every call takes. */
int read_run_setting(const char *name, PyObject *value, run_settings *settings);

/* ---- call.c ---- */

enum { MOST_BUFFERS = 12 }; /* the arrays of one call, inputs and outputs */

/* One call of the library. It owns the context, the buffers and the result. */
typedef struct library_call {
    const char *function; /* its name in errors */
    PyObject *arguments;
    nf_context *context;
    PyObject *progress;
    PyThreadState *thread; /* while the GIL is released */
    long generation;
    nf_measure measure; /* of a job that takes one */
    nf_result *result;  /* of a job that has one */
    int buffer_count, view_count;
    Py_buffer buffers[MOST_BUFFERS];
    nf_collection views[MOST_BUFFERS];
} library_call;

/* A function of the module. Lists of them end with one that has no `run`. */
typedef struct job_function {
    PyMethodDef definition;
    PyObject *(*run)(library_call *call);
    const char *shown_as; /* in errors, if not by its own name */
} job_function;
#define JOB(name) .definition = {#name, run_job, METH_VARARGS, NULL}, .run = core_##name

/* `job` is a capsule of a job_function. */
PyObject *run_job(PyObject *job, PyObject *arguments);

/* Takes a context and sets it up. The arguments are the dict of keywords, a CUDA stream's address,
 * and one more for each letter of `format`, which is stored through the next pointer:
 *
 *   A  const nf_array *, NULL for None
 *   C  const nf_collection *, likewise
 *   k  int64_t, the argument k
 *   any other letter as in PyArg_Parse
 *
 * The keywords also fill `options`, the struct of `table`. Both are NULL for a job without one. */
bool call_read(library_call *call, const nf_option_table *table, void *options, const char *format,
               ...);

/* The same, and then releases the GIL. Continue with call_attach or call_finish. */
#define call_begin(call, ...) (call_read(call, __VA_ARGS__) && (call_detach(call), true))

/* Takes over the tuple `arguments`, which may be NULL after a failure. */
PyObject *call_python(const char *module, const char *function, PyObject *arguments);

/* Raises the failure, if any. */
bool call_check(library_call *call, nf_status status);

/* Each line becomes a UserWarning, from the first caller outside the package. */
bool pass_on_warnings(const char *lines);

/* Release the GIL before the job; retake it afterwards, and raise its error or warnings. */
void call_detach(library_call *call);
bool call_attach(library_call *call, nf_status status);

/* call_attach, and then the call's result in a capsule, or None without one. */
PyObject *call_finish(library_call *call, nf_status status);

/* ---- arrays.c ---- */

/* An array is a NumPy array that is native and aligned, or a DLPack capsule and its GPU. A
 * collection is a pair of an array and its int64 offsets or None. Views last as long as the call.
 */
bool view_array(library_call *call, PyObject *object, nf_array *array);
bool view_collection(library_call *call, PyObject *object, nf_collection *collection);

/* ---- results.c ---- */

/* A capsule that takes over the call's result. */
PyObject *wrap_result(library_call *call);

/* An nf_place_callback, and its user. */
typedef struct placing {
    library_call *call;
    PyObject *place; /* from an output's name, type and shape to an array that it keeps alive */
} placing;
nf_status place_output(void *user, const char *name, nf_array *array);

/* A NumPy array with a copy of a contiguous one, or None if that has no data. */
PyObject *copy_array(const nf_array *array);

PyObject *decode_text(const char *text);

/* (inertia, iterations, converged). */
PyObject *summary_tuple(const nf_kmeans_summary *summary);

/* ---- The module's functions, which _core.pyi describes ---- */

extern job_function dtw_jobs[], search_jobs[], kmeans_jobs[], paths_jobs[], linalg_jobs[],
    embed_jobs[], load_jobs[], partial_jobs[], remote_jobs[];
extern job_function barcode_jobs[], matrix_profile_jobs[], medoids_jobs[], result_jobs[];
extern PyMethodDef result_functions[];

#endif
