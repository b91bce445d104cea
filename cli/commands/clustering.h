/* What kmeans and assign share between tables and, under --metric dtw, series. */
#ifndef CLI_COMMANDS_CLUSTERING_H
#define CLI_COMMANDS_CLUSTERING_H

#include "model/model.h"

static inline bool warps(const settings *given) {
    return given->center_metric == NF_METRIC_DTW;
}

/* Reads the first input, and makes room for its labels. `centers` is an open file of centres, whose
 * rows become the second input; or NULL. */
outcome read_rows(session *job, model *centers, nf_array *labels);

/* `start_count` is that of the centres of --init FILE, or 0. */
outcome settle_k(const session *job, int64_t start_count, int64_t *k);
nf_init init_method(const settings *given);

outcome write_labels(session *job, const nf_array *labels);
void tell_fit(const session *job, int64_t k, const nf_kmeans_summary *summary);

/* A line of the summary: how many of the int64 `labels` are 0, 1, ..., k - 1. */
outcome tell_sizes(session *job, const nf_array *labels, int64_t k);

/* ---- kmeans_series.c ---- */

/* Takes the measure from the notes, as far as no flag sets it. */
outcome adopt_measure(session *job, const model *centers);

outcome cluster_series(session *job, const nf_array *labels);
outcome assign_series(session *job, const nf_array *labels);

#endif
