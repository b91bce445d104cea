/* What kmeans and assign share between tables and, under --metric dtw, series. */
#ifndef CLI_CLUSTERING_H
#define CLI_CLUSTERING_H

#include "session.h"

/* Reads the first input, and makes room for its labels. */
outcome read_rows(session *job, nf_content content, nf_array *labels);

/* `start_count` is that of the centres of --init FILE, or 0. */
outcome settle_k(const session *job, int64_t start_count, int64_t *k);
nf_init init_method(const settings *given);

outcome write_labels(session *job, const nf_array *labels);
void tell_fit(const session *job, int64_t k, const nf_kmeans_summary *summary);

outcome cluster_series(session *job);
outcome assign_series(session *job);

#endif
