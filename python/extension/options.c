/* Python's keywords, by the option tables. The library checks what depends on the data. */
#include "binding.h"

#include <stdio.h>
#include <string.h>

static bool fail_type(const char *name, const char *wanted, PyObject *value) {
    PyErr_Clear();
    PyObject *type = PyType_GetName(Py_TYPE(value));
    if (type) PyErr_Format(PyExc_TypeError, "%s must be %s, not %U", name, wanted, type);
    Py_XDECREF(type);
    return false;
}

static bool read_switch(const char *name, PyObject *value, int64_t *is_on) {
    *is_on = PyNumber_Check(value) ? PyObject_IsTrue(value) : -1;
    return *is_on >= 0 || fail_type(name, "True or False", value);
}

static bool read_real(const char *name, PyObject *value, double *real) {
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

static bool read_seed(const char *name, PyObject *value, int64_t *seed) {
    PyObject *number = read_whole(name, value, 0, seed) ? PyNumber_Index(value) : NULL;
    if (!number) return false;
    *seed = (int64_t)PyLong_AsUnsignedLongLong(number);
    Py_DECREF(number);
    if (!PyErr_Occurred()) return true;
    PyErr_Format(PyExc_ValueError, "%s must be below 2**64, not %S", name, value);
    return false;
}

static bool read_text(const char *name, PyObject *value, const char **text) {
    if (!PyUnicode_Check(value)) return fail_type(name, "a str", value);
    Py_ssize_t size;
    *text = PyUnicode_AsUTF8AndSize(value, &size);
    if (!*text) return false;
    if (strlen(*text) == (size_t)size) return true;
    PyErr_Format(PyExc_ValueError, "%s holds a null character", name);
    return false;
}

static bool means_none(const char *choice) {
    return !*choice || strcmp(choice, "none") == 0;
}

static bool read_choice(const nf_option *option, PyObject *value, int64_t *index) {
    const char *const *choices = option->choices;
    for (*index = 0; choices[*index]; ++*index)
        if (means_none(choices[*index])
                ? value == Py_None
                : PyUnicode_Check(value) &&
                      !PyUnicode_CompareWithASCIIString(value, choices[*index]))
            return true;
    char list[256] = "";
    for (const char *const *choice = choices; *choice; choice++) {
        const char *joint = choice == choices ? "" : choice[1] ? ", " : " or ";
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, means_none(*choice) ? "%sNone" : "%s'%s'",
                       joint, *choice);
    }
    PyErr_Format(PyExc_ValueError, "%s must be %s, not %R%s%s", option->name, list, value,
                 option->why_no_other ? ": " : "",
                 option->why_no_other ? option->why_no_other : "");
    return false;
}

static bool read_value(const nf_option *option, PyObject *value, nf_option_value *read) {
    switch (option->kind) {
    case NF_OPTION_SWITCH: return read_switch(option->name, value, &read->whole);
    case NF_OPTION_TRISTATE:
        if (!read_switch(option->name, value, &read->whole)) return false;
        read->whole = read->whole ? NF_YES : NF_NO;
        return true;
    case NF_OPTION_CHOICE: return read_choice(option, value, &read->whole);
    case NF_OPTION_WHOLE:
        return read_whole(option->name, value, (int64_t)option->range.least, &read->whole);
    case NF_OPTION_SEED: return read_seed(option->name, value, &read->whole);
    case NF_OPTION_TEXT: return read_text(option->name, value, &read->text);
    case NF_OPTION_REAL: break;
    }
    if (!read_real(option->name, value, &read->real)) return false;
    if (nf_option_allows(option, *read)) return true;
    PyErr_Format(PyExc_ValueError, "%s must be %s, not %S", option->name, option->range.text,
                 value);
    return false;
}

/* A text such as "7%". */
static bool read_percent(const nf_option *option, PyObject *value, void *options) {
    const nf_option *share = nf_percent_option(option);
    const char *text;
    if (!read_text(option->name, value, &text)) return false;
    char *end;
    const nf_option_value read = {.real = PyOS_string_to_double(text, &end, NULL)};
    PyErr_Clear();
    if (end > text && strcmp(end, "%") == 0 && nf_option_allows(share, read)) {
        nf_option_set(share, options, read);
        return true;
    }
    PyErr_Format(PyExc_ValueError, "%s must be a whole number, or a share %s, not %R%s",
                 option->name, share->range.text, value,
                 strcmp(text, "auto") == 0 ? "; best_radius(X, labels) chooses one" : "");
    return false;
}

int read_keyword(const nf_option_table *table, const char *name, PyObject *value, void *options) {
    for (const nf_option *option = table->rows; option < table->rows + table->count; option++) {
        if (!option->help || strcmp(option->name, name) != 0) continue;
        if (value == Py_None && !nf_option_has_value(option, table->defaults)) return 1;
        if (PyUnicode_Check(value) && nf_percent_option(option))
            return read_percent(option, value, options) ? 1 : -1;
        nf_option_value read;
        if (!read_value(option, value, &read)) return -1;
        nf_option_set(option, options, read);
        return 1;
    }
    return 0;
}

bool read_metric_params(PyObject *given, nf_measure *measure) {
    if (!given || given == Py_None) return true;
    if (!PyDict_Check(given)) return fail_type("metric_params", "a dict", given);
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(given, &at, &key, &value);) {
        const nf_option *row = nf_next_parameter(measure->metric, NULL);
        while (row && !(PyUnicode_Check(key) && !PyUnicode_CompareWithASCIIString(key, row->name)))
            row = nf_next_parameter(measure->metric, row);
        if (!row)
            PyErr_Format(PyExc_ValueError, "the metric %s has no parameter %R",
                         nf_metric_name(measure->metric), key);
        nf_option_value read;
        if (!row || !read_value(row, value, &read)) return false;
        nf_option_set(row, measure, read);
    }
    return true;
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

static bool read_progress(PyObject *value, PyObject **progress) {
    if (value == Py_False) return true; /* the typed layer turns True into a callable */
    *progress = value;
    return PyCallable_Check(value) || fail_type("progress", "True, False or a callable", value);
}

int read_run_setting(const char *name, PyObject *value, run_settings *settings) {
    bool is_read = value == Py_None;
    if (strcmp(name, "device") == 0)
        is_read = read_text(name, value, &settings->device);
    else if (strcmp(name, "threads") == 0)
        is_read = is_read || read_threads(value, &settings->threads);
    else if (strcmp(name, "memory_limit") == 0)
        is_read = is_read || read_memory_limit(value, &settings->memory_limit);
    else if (strcmp(name, "progress") == 0)
        is_read = is_read || read_progress(value, &settings->progress);
    else
        return 0;
    return is_read ? 1 : -1;
}
