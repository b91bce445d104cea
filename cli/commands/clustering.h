/* What kmeans and assign share between tables and, under --metric dtw, series. */
#ifndef CLI_COMMANDS_CLUSTERING_H
#define CLI_COMMANDS_CLUSTERING_H

#include "model/model.h"

static inline bool warps(const settings *given) {
    return given->center_metric == NF_METRIC_DTW;
}

/* Reads the first input, and makes room for its labels. `centers` is an open file of centres, whose
 * rows become the second input; or NULL. */
nf_array read_rows(session *job, model *centers);

/* -k, or else the centres of --init FILE. */
int64_t cluster_count(const session *job);
nf_init init_method(const settings *given);

void write_labels(session *job, const nf_array *labels);
void tell_fit(const session *job, int64_t k, const nf_kmeans_summary *summary);

/* A line of the summary: how many of the int64 `labels` are 0, 1, ..., k - 1. */
void tell_sizes(session *job, const nf_array *labels, int64_t k);

/* ---- choose_k.c ---- */

/* One of the two options is set. */
typedef struct k_trial {
    const nf_kmeans_options *of_rows;
    const nf_kmeans_series_options *of_series;
    nf_collection compared; /* the first input, scaled if it is clustered so */
} k_trial;

void check_range_of_k(const settings *given);

/* The k of the range that has the best silhouette. It overwrites the labels. */
int64_t choose_k(session *job, const k_trial *trial, const nf_array *labels);

/* `scores` are those of the range. */
void tell_silhouettes(const session *job, const double *scores, int64_t kept);

/* ---- kmeans_series.c ---- */

/* Takes the measure from the notes, as far as no flag sets it. */
void adopt_measure(session *job, const model *centers);

void cluster_series(session *job, const nf_array *labels);
void assign_series(session *job, const nf_array *labels);

#endif
