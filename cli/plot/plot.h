/* --plot. Each of these draws from the session's inputs, and writes to its plot sink. */
#ifndef CLI_PLOT_H
#define CLI_PLOT_H

#include "input/recording.h"
#include "plot/outline.h"

/* `matrix` may be condensed. */
void plot_distances(session *job, const nf_array *matrix);

/* `sources` are the nodes of the rows, or NULL for all. */
void plot_paths(session *job, const nf_array *matrix, const int64_t *sources,
                const int64_t *targets);

/* `distances` is the row of the route's first node. */
void plot_route(session *job, const nf_array *route, const nf_array *distances);

void plot_neighbors(session *job, const nf_array *indices, const nf_array *distances);

/* These take the job's result from the session. */
void plot_pairs(session *job);
void plot_warping(session *job);
void plot_picks(session *job);
void plot_scores(session *job, const nf_pca_options *options);
void plot_map(session *job);

/* Of transform. */
void plot_new_scores(session *job, const nf_array *scores);

/* `shape` is the outline of the recording, which must be open to a second visit. */
void plot_matches(session *job, recording *series, const outline *shape, int64_t own_position);
void plot_profile(session *job, recording *series, const outline *shape, const outline *distances,
                  int64_t own_position);

/* The session's first input above its matrix profile. Either kind of extreme may be NULL. */
typedef struct profile_findings {
    int64_t length;
    int32_t normalize;
    const nf_result *profile, *motifs, *discords;
} profile_findings;
void plot_matrix_profile(session *job, recording *series, const profile_findings *found);

/* `table` and `centers` are in the units that were clustered. */
void plot_clusters(session *job, const nf_array *table, const nf_array *labels,
                   const nf_array *centers);
void plot_series_clusters(session *job, const nf_array *labels, const nf_collection *centers);

/* `clusters` is int64, or NULL for the input's labels. */
void plot_silhouettes(session *job, const nf_array *clusters);

#endif
