/* The backend ops behind nf_kmeans and nf_assign. The CPU and the CUDA module each fill this table.
 * Pointers lead to the device that computes, unless a comment says otherwise.
 *
 * Ops that take rows work on any block of them, and leave partial results that do not depend on how
 * the table was cut: exact sums (sums.h), or one value for each tile. */
#ifndef NF_JOBS_KMEANS_OPS_H
#define NF_JOBS_KMEANS_OPS_H

#include <float.h>

#include "data/source.h"
#include "engines/nearest/frame.h"
#include "jobs/kmeans/plus_plus.h"
#include "jobs/kmeans/sums.h"

NF_BEGIN_C

enum { NF_TILE_ROWS = 256, NF_NO_LABEL = -1, NF_NOWHERE = -1 };

typedef struct nf_kmeans_job {
    int64_t n, d, k;
    nf_dtype dtype; /* of the rows */
    nf_frame frame;
    bool keeps_sums; /* not for nf_assign */
    nf_sum_grid grid;
    double *centers; /* (k, d) */
    void *state;     /* the backend's own */
} nf_kmeans_job;

/* Rows `first` to `first + count - 1`, where `first` starts a tile. */
typedef struct nf_rows {
    int64_t first, count;
    const void *values;
    const double *weights; /* or NULL; read them through nf_row_weight */
    int32_t *labels;       /* NF_NO_LABEL at first; the sums always agree with them */
    double *closest;       /* while starting: squared distances to the centres so far */
    const int64_t *ranks;  /* for `sample`: among the rows with weight; NULL if all have it */
    void *own;             /* NULL at first; what `label` keeps between its calls */
} nf_rows;

typedef struct nf_memory_needs {
    double fixed, bytes_per_row;
    int64_t most_rows; /* that an op takes at once */
    int64_t own_size;  /* unless 0, nf_rows.own is just an item of this size for each row */
} nf_memory_needs;

typedef struct nf_cluster {
    double mass;  /* summed weights; 0 if it is empty */
    double shift; /* the squared distance from its centre to its mean */
} nf_cluster;

/* Squared distances from a tile's rows to their centres. */
typedef struct nf_tile_errors {
    double sum;                 /* weighted */
    double farthest, runner_up; /* of the rows that have weight */
    int64_t row;                /* the first that is farthest, numbered in the table */
} nf_tile_errors;

typedef struct nf_measuring {
    const double *common_center; /* stands in for every centre, unless NULL */
    nf_tile_errors *tiles;       /* on the host, for the whole table */
    /* Unless NULL, each row adds its error, in whole `error_unit`s, to its cluster's. */
    uint64_t *cluster_errors;
    double error_unit;
    double too_far; /* unless 0, rows with this error or more cannot be the farthest */
} nf_measuring;

/* (k, d) centres to be brought to unit norm and rounded to `dtype`, and their k squared shifts. */
typedef struct nf_projection {
    int64_t k, d;
    nf_dtype dtype;
    const double *earlier;
    double *centers, *shifts;
} nf_projection;

/* For k-means++. The points are (count, d). */
typedef struct nf_lowering {
    const double *points;
    int64_t count;
    double *potentials; /* on the host: a sum for each tile of the whole table */
} nf_lowering;

typedef struct nf_seed_listing {
    const double *points;
    int64_t count;
    const nf_sampled_row *sample; /* on the host */
    int64_t first, end;           /* the places in it whose rows are at hand */
    nf_gains *gains;
} nf_seed_listing;

typedef struct nf_kmeans_ops {
    /* What `begin` and `label` will allocate. */
    nf_memory_needs (*needs)(nf_context *context, const nf_kmeans_job *job);

    /* Widens the host's `extent` to cover `count` values. */
    nf_status (*scan)(nf_context *context, const void *values, nf_dtype dtype, int64_t count,
                      nf_extent *extent);

    /* Allocates the state, in the call's scope. The ops below need it. */
    nf_status (*begin)(nf_context *context, nf_kmeans_job *job);

    /* Takes note of job->centers, for the pass of `label` over all rows that follows. */
    nf_status (*set_centers)(nf_context *context, const nf_kmeans_job *job);

    /* Gives each row its nearest centre. It may allocate in the current scope, which must last as
     * long as `rows`. */
    nf_status (*label)(nf_context *context, const nf_kmeans_job *job, nf_rows *rows);

    /* Makes a row, numbered in the table, the centre of an empty cluster, and its member. */
    nf_status (*reseed)(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        int64_t row, int32_t label);

    /* Writes the means, rounded to the table's type; an empty cluster's is its centre. On the host
     * it describes the clusters, and counts the rows with weight that moved since `set_centers`. */
    nf_status (*average)(nf_context *context, const nf_kmeans_job *job, double *means,
                         nf_cluster *clusters, int64_t *moved);

    /* Gives the clusters' sums, (k, limbs, d + 1). */
    nf_status (*sums)(nf_context *context, const nf_kmeans_job *job, const uint64_t **sums);

    nf_status (*measure)(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                         const nf_measuring *measuring);

    nf_status (*widen_labels)(nf_context *context, const nf_rows *rows, int64_t *to);

    nf_status (*project)(nf_context *context, const nf_projection *all);

    /* The passes of k-means++ (plus_plus.h). The first lowers `closest` to the points' distances,
     * the second fills an empty sample, and the third adds to the gains. The CPU's samples are in
     * the order of their rows. */
    nf_status (*lower)(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                       const nf_lowering *lowering);
    nf_status (*sample)(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const nf_sampling *rule, nf_row_sample *sample);
    nf_status (*list)(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const nf_seed_listing *listing);

    /* Copies the rows that the host's `picks` name, as float64. */
    nf_status (*gather)(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const int64_t *picks, int64_t count, double *to);
} nf_kmeans_ops;

extern const nf_kmeans_ops nf_kmeans_cpu_ops;

NF_INLINE int64_t nf_tiles_of(int64_t rows) {
    return nf_ceil_div(rows, NF_TILE_ROWS);
}

NF_INLINE const void *nf_row_values(const nf_kmeans_job *job, const nf_rows *rows, int64_t at) {
    return (const char *)rows->values + (size_t)(at * job->d) * nf_real_size(job->dtype);
}

NF_INLINE double nf_row_weight(const nf_kmeans_job *job, const nf_rows *rows, int64_t at) {
    return rows->weights ? nf_grid_weight(&job->grid, rows->weights[at]) : 1;
}

NF_INLINE nf_sampled_row nf_row_to_sample(const nf_kmeans_job *job, const nf_rows *rows,
                                          const nf_sampling *rule, int64_t at) {
    const nf_sampled_row row = {
        rows->first + at, rows->closest[at], nf_row_weight(job, rows, at) * rows->closest[at],
        nf_uniform_of(rule, rows->ranks ? rows->ranks[at] : rows->first + at)};
    return row;
}

NF_INLINE bool nf_may_be_farthest(const nf_measuring *how, double weight, double error) {
    return weight > 0 && (how->too_far == 0 || error < how->too_far);
}

NF_END_C

#endif
