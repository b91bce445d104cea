/* What the stages of Isomap share: the neighbour graph, geodesics and classical MDS. They only call
 * the other jobs, so none has a kernel. */
#ifndef NF_JOBS_EMBED_JOB_H
#define NF_JOBS_EMBED_JOB_H

#include "engines/linalg/solvers.h"
#include "engines/pairs/job.h"
#include "nearfar/embed.h"
#include "nearfar/paths.h"

typedef struct nf_embed_job {
    const nf_collection *X;
    nf_embed_options options;
    nf_pair_job pairs;
    int64_t n;
    nf_dtype dtype;
    const int64_t *landmarks; /* on the host; NULL if every series is one */
    nf_matrix geodesics;      /* (landmarks, n), on the device that computes */
    bool holds_distances;     /* until the paths are found, `geodesics` holds all distances */
} nf_embed_job;

static inline nf_array nf_array_of_matrix(const nf_context *context, nf_matrix matrix) {
    nf_array array = nf_array_2d(matrix.data, matrix.dtype, matrix.rows, matrix.columns);
    array.device = (int32_t)matrix.device;
    array.device_index = matrix.device == NF_CUDA ? context->gpu_index : 0;
    return array;
}

/* ---- nearest.c: answers lie on the host, in the current scope ---- */

typedef struct nf_embed_nearest {
    int64_t *indices;
    void *distances; /* of the working type, or that of the permuted series */
} nf_embed_nearest;

/* Each series' neighbours, of shape (n, options.neighbors). */
nf_status nf_embed_neighbors(nf_context *context, nf_embed_job *job, nf_embed_nearest *found);

/* The series in another order, for nf_embed_nearest_of. An approximate copy for a float64 job is
 * measured in float32. */
typedef struct nf_embed_permuted {
    const int64_t *order;
    nf_dtype dtype;
    nf_measure measure;
    nf_collection copy; /* on the host, as the measure sees it; unused if the job holds distances */
} nf_embed_permuted;
nf_status nf_embed_permute(nf_context *context, const nf_embed_job *job, const int64_t *order,
                           nf_dtype dtype, nf_embed_permuted *permuted);

typedef struct nf_embed_range {
    int64_t first, count;
} nf_embed_range;

/* For each of `rows`, the k nearest of `columns`, counted from their first. A neighbour beyond the
 * row's bound may get that bound and the index INT64_MAX. `bounds` may be NULL. */
nf_status nf_embed_nearest_of(nf_context *context, const nf_embed_job *job,
                              const nf_embed_permuted *permuted, nf_embed_range rows,
                              nf_embed_range columns, int64_t k, const double *bounds,
                              nf_embed_nearest *found);

/* ---- bridges.c ---- */

/* The graph's connected components. The series of part p are order[starts[p]] up to
 * order[starts[p + 1]], in ascending order. */
typedef struct nf_parts {
    int64_t count;
    int64_t *order, *starts;
    int64_t *part_of; /* each series */
} nf_parts;

typedef struct nf_edge {
    int64_t from, to;
    double length;
} nf_edge;

/* One for each two parts, between their closest series. */
nf_status nf_embed_bridges(nf_context *context, const nf_embed_job *job, const nf_parts *parts,
                           nf_edge *bridges);

/* From the first series of each part, up to options.neighbors edges: to its nearest series in each
 * of the nearest other parts. They leave at most three quarters as many parts. Adds to `*count`. */
nf_status nf_embed_links(nf_context *context, const nf_embed_job *job, const nf_parts *parts,
                         nf_edge *links, int64_t *count);

/* ---- graph.c ---- */

/* Fills job->geodesics. It may leave the call on the CPU. */
nf_status nf_embed_geodesics(nf_context *context, nf_embed_job *job);

/* ---- scaling.c ---- */

/* Classical MDS, which destroys the geodesics. `axes` has a unit row for each dimension, and
 * `lengths`, on the host, are the norms of the coordinates: 0 where there is no spread. */
nf_status nf_embed_scale(nf_context *context, const nf_embed_job *job, nf_matrix axes,
                         double *lengths);

#endif
