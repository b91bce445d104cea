/* The matrix profile, motifs and discords. */
#include "../../src/distributed/partial.h"
#include "binding.h"

/* NULL if the arrays are None. */
static const nf_known_profile *known_of(const nf_array *distances, const nf_array *indices,
                                        nf_known_profile *known) {
    if (!distances || !indices) return NULL;
    *known = (nf_known_profile){*distances, *indices};
    return known;
}

/* The arguments that all the jobs start with. */
typedef struct windows {
    const nf_array *series, *distances, *indices;
    PyObject *given_length;
    int64_t m;
    nf_known_profile known;
} windows;

static bool read_length(library_call *call, windows *own) {
    if (!read_whole("m", own->given_length, INT64_MIN, &own->m)) return false;
    call_detach(call);
    return true;
}

static PyObject *core_matrix_profile(library_call *call) {
    nf_matrix_profile_options options;
    windows own;
    const nf_array *other;
    if (!call_read(call, &nf_matrix_profile_table, &options, "AOAAA", &own.series,
                   &own.given_length, &other, &own.distances, &own.indices) ||
        !read_length(call, &own))
        return NULL;
    const nf_known_profile *known = known_of(own.distances, own.indices, &own.known);
    return call_finish(call, known ? nf_matrix_profile_append(call->context, own.series, own.m,
                                                              other, known, &options, &call->result)
                                   : nf_matrix_profile(call->context, own.series, own.m, other,
                                                       &options, &call->result));
}

static bool begin_extremes(library_call *call, const nf_option_table *table, void *options,
                           windows *own) {
    return call_read(call, table, options, "AOAA", &own->series, &own->given_length,
                     &own->distances, &own->indices) &&
           read_length(call, own);
}

static PyObject *core_motifs(library_call *call) {
    nf_motifs_options options;
    windows own;
    if (!begin_extremes(call, &nf_motifs_table, &options, &own)) return NULL;
    return call_finish(call, nf_motifs(call->context, own.series, own.m,
                                       known_of(own.distances, own.indices, &own.known), &options,
                                       &call->result));
}

static PyObject *core_discords(library_call *call) {
    nf_discords_options options;
    windows own;
    if (!begin_extremes(call, &nf_discords_table, &options, &own)) return NULL;
    return call_finish(call, nf_discords(call->context, own.series, own.m,
                                         known_of(own.distances, own.indices, &own.known), &options,
                                         &call->result));
}

static PyObject *core_partial_matrix_profile(library_call *call) {
    nf_matrix_profile_options options;
    windows own;
    const nf_array *other;
    int64_t part, parts;
    if (!call_read(call, &nf_matrix_profile_table, &options, "AOALL", &own.series,
                   &own.given_length, &other, &part, &parts) ||
        !read_length(call, &own))
        return NULL;
    return call_finish(call, nf_partial_matrix_profile(call->context, own.series, own.m, other,
                                                       part, parts, &options, &call->result));
}

static PyObject *core_partial_merge_profiles(library_call *call) {
    const nf_array *arrays[4];
    if (!call_begin(call, NULL, NULL, "AAAA", &arrays[0], &arrays[1], &arrays[2], &arrays[3]))
        return NULL;
    const nf_known_profile one = {*arrays[0], *arrays[1]}, other = {*arrays[2], *arrays[3]};
    return call_finish(call, nf_partial_merge_profiles(call->context, &one, &other, &call->result));
}

job_function matrix_profile_jobs[] = {{JOB(matrix_profile)},
                                      {JOB(motifs)},
                                      {JOB(discords)},
                                      {JOB(partial_matrix_profile), .shown_as = "matrix_profile"},
                                      {JOB(partial_merge_profiles)},
                                      {.run = NULL}};
