/* Nanopore barcodes. */
#include "binding.h"

#include <string.h>

/* The texts of a tuple of str, which keeps them alive. */
static bool borrow_texts(PyObject *tuple, const char **texts) {
    for (Py_ssize_t at = 0; at < PyTuple_Size(tuple); at++) {
        Py_ssize_t size;
        texts[at] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(tuple, at), &size);
        if (!texts[at]) return false;
        if (strlen(texts[at]) == (size_t)size) continue;
        PyErr_Format(PyExc_ValueError, "barcode %zd holds a null character", at);
        return false;
    }
    return true;
}

/* Of a tuple: the sequences, their names or nothing, and the flanks or None. End with free_kit. */
static bool view_kit(PyObject *packed, nf_kit *kit) {
    PyObject *sequences, *names;
    const char *flanks;
    if (!PyArg_ParseTuple(packed, "O!O!z", &PyTuple_Type, &sequences, &PyTuple_Type, &names,
                          &flanks))
        return false;
    const Py_ssize_t count = PyTuple_Size(sequences), named = PyTuple_Size(names);
    const char **texts = PyMem_Calloc((size_t)(count + named + 1), sizeof *texts);
    if (!texts) return PyErr_NoMemory();
    *kit = (nf_kit){texts, named == count ? texts + count : NULL, count, flanks};
    return borrow_texts(sequences, texts) && borrow_texts(names, texts + count);
}

static PyObject *free_kit(const nf_kit *kit, PyObject *value) {
    PyMem_Free((void *)kit->sequences);
    return value;
}

static PyObject *core_load_kit(library_call *call) {
    const char *path, *encoding;
    if (!call_begin(call, NULL, NULL, "yz", &path, &encoding)) return NULL;
    return call_finish(call, nf_load_kit(call->context, path, encoding, &call->result));
}

static PyObject *core_load_pore_model(library_call *call) {
    const char *path;
    if (!call_begin(call, NULL, NULL, "y", &path)) return NULL;
    return call_finish(call, nf_load_pore_model(call->context, path, &call->result));
}

static PyObject *core_barcodes_design(library_call *call) {
    nf_design_options options;
    PyObject *given_count, *given_length, *kept;
    int64_t count, length;
    const nf_array *model;
    nf_kit keep = {.count = 0};
    if (!call_read(call, &nf_design_table, &options, "OOOA", &given_count, &given_length, &kept,
                   &model) ||
        !read_whole("count", given_count, 1, &count) ||
        !read_whole("length", given_length, 1, &length) ||
        (kept != Py_None && !view_kit(kept, &keep)))
        return free_kit(&keep, NULL);
    call_detach(call);
    const nf_status status = nf_barcodes_design(
        call->context, count, length, keep.count ? &keep : NULL, model, &options, &call->result);
    return free_kit(&keep, call_finish(call, status));
}

static PyObject *core_barcodes_check(library_call *call) {
    nf_review_options options;
    PyObject *packed;
    const nf_array *model;
    nf_kit kit = {.count = 0};
    if (!call_read(call, &nf_review_table, &options, "OA", &packed, &model) ||
        !view_kit(packed, &kit))
        return free_kit(&kit, NULL);
    call_detach(call);
    const nf_status status = nf_barcodes_check(call->context, &kit, model, &options, &call->result);
    return free_kit(&kit, call_finish(call, status));
}

static PyObject *core_barcodes_simulate(library_call *call) {
    nf_simulate_options options;
    PyObject *packed, *reads;
    int64_t count;
    const nf_array *model;
    nf_kit kit = {.count = 0};
    if (!call_read(call, &nf_simulate_table, &options, "OAO", &packed, &model, &reads) ||
        !read_whole("reads", reads, 1, &count) || !view_kit(packed, &kit))
        return free_kit(&kit, NULL);
    call_detach(call);
    const nf_status status =
        nf_barcodes_simulate(call->context, &kit, model, count, &options, &call->result);
    return free_kit(&kit, call_finish(call, status));
}

/* The tuple keeps the arrays alive, so their buffers need not be held. */
static bool view_signals(library_call *call, PyObject *tuple, nf_array *signals) {
    if (!signals) return PyErr_NoMemory();
    for (Py_ssize_t at = 0; at < PyTuple_Size(tuple); at++) {
        if (!view_array(call, PyTuple_GetItem(tuple, at), signals + at)) return false;
        if (signals[at].device == NF_CPU) PyBuffer_Release(&call->buffers[--call->buffer_count]);
    }
    return true;
}

static PyObject *core_demux(library_call *call) {
    nf_demux_options options;
    PyObject *tuple, *packed, *value = NULL;
    const nf_array *model;
    nf_kit kit = {.count = 0};
    if (!call_read(call, &nf_demux_table, &options, "OOA", &tuple, &packed, &model)) return NULL;
    const Py_ssize_t count = PyTuple_Size(tuple);
    nf_array *signals = PyMem_Calloc((size_t)count + 1, sizeof *signals);
    if (count >= 0 && view_signals(call, tuple, signals) && view_kit(packed, &kit)) {
        call_detach(call);
        value = call_finish(
            call, nf_demux(call->context, signals, count, &kit, model, &options, &call->result));
    }
    PyMem_Free(signals);
    return free_kit(&kit, value);
}

static PyObject *core_reason_names(library_call *call) {
    (void)call;
    PyObject *names = PyList_New(NF_REASON_COUNT);
    for (int at = 0; names && at < NF_REASON_COUNT; at++) {
        PyObject *name = decode_text(nf_reason_name(at));
        if (!name || PyList_SetItem(names, at, name) < 0) Py_CLEAR(names);
    }
    return names;
}

job_function barcode_jobs[] = {{JOB(load_kit)},
                               {JOB(load_pore_model)},
                               {JOB(barcodes_design), .shown_as = "design"},
                               {JOB(barcodes_check), .shown_as = "check"},
                               {JOB(barcodes_simulate), .shown_as = "simulate"},
                               {JOB(demux)},
                               {JOB(reason_names)},
                               {.run = NULL}};
