/* nearfar._core: the C API in Python's terms. The typed layer in python/nearfar converts inputs
 * and allocates outputs. Functions that return false or NULL have raised an exception. */
#ifndef NF_PYTHON_BINDING_H
#define NF_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <nearfar/nearfar.h>
#include <stdbool.h>

/* ---- options.c ---- */

/* Raises TypeError: "NAME must be WANTED, not TYPE". */
bool fail_type(const char *name, const char *wanted, PyObject *value);

bool read_flag(const char *name, PyObject *value, int32_t *flag);
bool read_real(const char *name, PyObject *value, double *real);
bool read_whole(const char *name, PyObject *value, int64_t least, int64_t *whole);
bool read_seed(PyObject *value, uint64_t *seed);
bool read_text(const char *name, PyObject *value, const char **text);

/* `choices` ends with NULL. An empty one stands for None. */
bool read_choice(const char *name, PyObject *value, const char *const *choices, int32_t *index);

/* How a call runs. Texts and objects are borrowed from the options. */
typedef struct run_settings {
    const char *device;
    int64_t threads, memory_limit;
    PyObject *progress; /* a callable, or NULL */
} run_settings;

/* Reads the keyword arguments of `function`. It takes measure options unless `measure` is NULL. */
bool read_options(const char *function, PyObject *options, run_settings *settings,
                  nf_measure *measure);

/* ---- call.c ---- */

enum { MOST_BUFFERS = 12 }; /* the arrays of one call, inputs and outputs */

/* One call of the library. Start it as {0}, and always finish it with call_end. */
typedef struct library_call {
    nf_context *context;
    PyObject *progress;
    PyThreadState *thread; /* while the GIL is released */
    long generation;
    int buffer_count;
    Py_buffer buffers[MOST_BUFFERS];
} library_call;

/* Takes a context and sets it up. `stream` is a CUDA stream's address, or NULL. */
bool call_begin(library_call *call, const char *function, PyObject *options, PyObject *stream,
                nf_measure *measure);

/* Raises the failure, if any. */
bool call_check(library_call *call, nf_status status);

/* These stand round the job. They release the GIL and take it back, and pass on its warnings. */
void call_detach(library_call *call);
bool call_attach(library_call *call, nf_status status);

/* Gives back the context and the buffers, and returns `value`. */
PyObject *call_end(library_call *call, PyObject *value);

/* ---- arrays.c ---- */

/* An array is a NumPy array that is native and aligned, or a DLPack capsule of GPU memory. A
 * collection is a pair of an array and its int64 offsets or None. Views last until call_end. */
bool view_array(library_call *call, PyObject *object, nf_array *array);
bool view_collection(library_call *call, PyObject *object, nf_collection *collection);

/* ---- results.c ---- */

/* Wraps the result in a capsule that owns it; frees it instead unless `succeeded`. */
PyObject *wrap_result(bool succeeded, nf_result *result);

/* An nf_place_callback, and its user. */
typedef struct placing {
    library_call *call;
    PyObject *place; /* from an output's name, type and shape to an array that it keeps alive */
} placing;
nf_status place_output(void *user, const char *name, nf_array *array);

PyObject *decode_text(const char *text);

/* ---- The module's functions, which _core.pyi describes ---- */

extern PyMethodDef dtw_functions[], search_functions[], kmeans_functions[], paths_functions[],
    linalg_functions[], embed_functions[], load_functions[], result_functions[],
    partial_functions[];

#endif
