/* Python values as options. The library checks what depends on the data. */
#include "binding.h"

#include <stdio.h>
#include <string.h>

bool fail_type(const char *name, const char *wanted, PyObject *value) {
    PyErr_Clear();
    PyObject *type = PyType_GetName(Py_TYPE(value));
    if (type) PyErr_Format(PyExc_TypeError, "%s must be %s, not %U", name, wanted, type);
    Py_XDECREF(type);
    return false;
}

bool read_flag(const char *name, PyObject *value, int32_t *flag) {
    *flag = PyNumber_Check(value) ? PyObject_IsTrue(value) : -1;
    return *flag >= 0 || fail_type(name, "True or False", value);
}

bool read_real(const char *name, PyObject *value, double *real) {
    *real = PyFloat_AsDouble(value);
    if (!PyErr_Occurred()) return true;
    if (!PyErr_ExceptionMatches(PyExc_OverflowError)) return fail_type(name, "a number", value);
    PyErr_Format(PyExc_ValueError, "%s is too large", name);
    return false;
}

bool read_whole(const char *name, PyObject *value, int64_t least, int64_t *whole) {
    PyObject *number = PyBool_Check(value) ? NULL : PyNumber_Index(value);
    if (!number) return fail_type(name, "a whole number", value);
    int overflow;
    *whole = PyLong_AsLongLongAndOverflow(number, &overflow);
    Py_DECREF(number);
    if (overflow) *whole = overflow > 0 ? INT64_MAX : INT64_MIN;
    if (*whole >= least) return true;
    PyErr_Format(PyExc_ValueError, "%s must be %d or more, not %S", name, (int)least, value);
    return false;
}

bool read_seed(PyObject *value, uint64_t *seed) {
    int64_t clamped;
    if (!read_whole("seed", value, 0, &clamped)) return false;
    PyObject *number = PyNumber_Index(value);
    if (!number) return false;
    *seed = PyLong_AsUnsignedLongLong(number);
    Py_DECREF(number);
    if (!PyErr_Occurred()) return true;
    PyErr_Format(PyExc_ValueError, "seed must be below 2**64, not %S", value);
    return false;
}

bool read_text(const char *name, PyObject *value, const char **text) {
    if (!PyUnicode_Check(value)) return fail_type(name, "a str", value);
    Py_ssize_t size;
    *text = PyUnicode_AsUTF8AndSize(value, &size);
    if (!*text) return false;
    if (strlen(*text) == (size_t)size) return true;
    PyErr_Format(PyExc_ValueError, "%s holds a null character", name);
    return false;
}

static bool is_choice(PyObject *value, const char *choice) {
    if (!choice[0]) return value == Py_None;
    return PyUnicode_Check(value) && PyUnicode_CompareWithASCIIString(value, choice) == 0;
}

bool read_choice(const char *name, PyObject *value, const char *const *choices, int32_t *index) {
    for (*index = 0; choices[*index]; ++*index)
        if (is_choice(value, choices[*index])) return true;
    char list[128] = "";
    for (const char *const *choice = choices; *choice; choice++) {
        const char *joint = choice == choices ? "" : choice[1] ? ", " : " or ";
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, **choice ? "%s'%s'" : "%sNone%s", joint,
                       *choice);
    }
    PyErr_Format(PyExc_ValueError, "%s must be %s, not %R", name, list, value);
    return false;
}

static bool fail_unknown(const char *function, const char *name) {
    PyObject *text = PyUnicode_FromString(name);
    if (text)
        PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", function, text);
    Py_XDECREF(text);
    return false;
}

static bool read_measure_option(const char *function, const char *name, PyObject *value,
                                nf_measure *measure) {
    static const char *const metrics[] = {"dtw", "euclidean", NULL};
    static const char *const costs[] = {"squared", "absolute", NULL};
    static const char *const normalizations[] = {"", "z", NULL};
    if (strcmp(name, "metric") == 0) return read_choice(name, value, metrics, &measure->metric);
    if (strcmp(name, "cost") == 0) return read_choice(name, value, costs, &measure->cost);
    if (strcmp(name, "root") == 0) return read_flag(name, value, &measure->root);
    if (strcmp(name, "penalty") == 0) return read_real(name, value, &measure->penalty);
    if (strcmp(name, "open_ends") == 0) return read_flag(name, value, &measure->open_ends);
    if (strcmp(name, "radius") == 0)
        return value == Py_None || read_whole(name, value, 0, &measure->radius);
    if (strcmp(name, "normalize") == 0)
        return read_choice(name, value, normalizations, &measure->normalize);
    return fail_unknown(function, name);
}

static bool read_threads(PyObject *value, int64_t *threads) {
    if (!read_whole("threads", value, 1, threads)) return false;
    if (*threads <= INT32_MAX) return true;
    PyErr_Format(PyExc_ValueError, "threads is too large: %S", value);
    return false;
}

static bool read_memory_limit(PyObject *value, int64_t *limit) {
    double bytes; /* so that 2e9 works */
    if (!read_real("memory_limit", value, &bytes)) return false;
    if (!(bytes >= 1)) {
        PyErr_Format(PyExc_ValueError, "memory_limit must be 1 byte or more, not %S", value);
        return false;
    }
    *limit = bytes < 0x1p62 ? (int64_t)bytes : 0;
    return true;
}

static bool read_option(const char *function, const char *name, PyObject *value,
                        run_settings *settings, nf_measure *measure) {
    if (strcmp(name, "device") == 0) return read_text(name, value, &settings->device);
    if (strcmp(name, "threads") == 0)
        return value == Py_None || read_threads(value, &settings->threads);
    if (strcmp(name, "memory_limit") == 0)
        return value == Py_None || read_memory_limit(value, &settings->memory_limit);
    if (strcmp(name, "progress") == 0) { /* the typed layer turns True into a callable */
        if (value == Py_False || value == Py_None) return true;
        settings->progress = value;
        return PyCallable_Check(value) || fail_type(name, "True, False or a callable", value);
    }
    return measure ? read_measure_option(function, name, value, measure)
                   : fail_unknown(function, name);
}

bool read_options(const char *function, PyObject *options, run_settings *settings,
                  nf_measure *measure) {
    *settings = (run_settings){.device = "auto"};
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(options, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name || !read_option(function, name, value, settings, measure)) return false;
    }
    return true;
}
