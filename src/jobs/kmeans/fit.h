/* A fit in progress. It works on the job's centres. */
#ifndef NF_JOBS_KMEANS_FIT_H
#define NF_JOBS_KMEANS_FIT_H

#include "core/device.h"
#include "core/random.h"
#include "jobs/kmeans/table.h"
#include "nearfar/kmeans.h"

/* It has no row for Python or the command. */
extern const struct nf_option_table nf_assign_table;

typedef struct nf_fit nf_fit;
struct nf_fit {
    nf_kmeans_table table;
    nf_kmeans_options options;
    uint64_t uniforms_drawn;
    double least_shift; /* that keeps a run going; negative until it is known */
    double *means;      /* (k, d), on the device */

    /* On the host, for the latest labels. */
    nf_cluster *clusters;
    nf_tile_errors *tiles;

    /* nf_draw_rows and nf_reseed, unless the rows lie on other machines. */
    nf_status (*draw_rows)(nf_context *context, nf_fit *fit, int64_t count, double *to);
    nf_status (*reseed)(nf_context *context, nf_fit *fit, int64_t *count);
};

typedef struct nf_outcome {
    double inertia; /* under the grid's weights */
    int64_t iterations;
    bool converged;
} nf_outcome;

static inline double nf_random_uniform(nf_fit *fit) {
    return nf_random_at(fit->options.seed, fit->uniforms_drawn++);
}

static inline int64_t nf_center_bytes(const nf_kmeans_job *job) {
    return job->k * job->d * (int64_t)sizeof(double);
}

/* kmeans.c, in their order: checks the request, without reading X; allocates for a table that is
 * open; and makes all runs and writes the outputs, of which `labels` may be NULL. */
nf_status nf_describe_fit(nf_context *context, const nf_array *X, int64_t k,
                          const nf_kmeans_options *given, nf_fit *fit, nf_source *start);
nf_status nf_allocate_fit(nf_context *context, nf_fit *fit);
nf_status nf_run_fit(nf_context *context, nf_fit *fit, const nf_array *labels,
                     const nf_array *centers, nf_kmeans_summary *summary);

nf_status nf_check_k(nf_context *context, int64_t k, int64_t rows, const char *kind);

/* `passes` label all rows, and `reads` only read them. */
nf_job_size nf_kmeans_size(const nf_source *x, int64_t k, double passes, double reads);

/* start.c: sets the centres by options.init. */
nf_status nf_start_centers(nf_context *context, nf_fit *fit);

/* Draws different rows by weight. After nf_sampler_most_rejections repeats, it sums the remaining
 * weights anew. */
nf_status nf_draw_rows(nf_context *context, nf_fit *fit, int64_t count, double *to);
int64_t nf_sampler_most_rejections(const nf_kmeans_table *table);

/* seeding.c: sets the centres by k-means++; and two of its passes, for points on the device. */
nf_status nf_seed_centers(nf_context *context, nf_fit *fit);
nf_status nf_lower_closest(nf_context *context, nf_kmeans_table *table, const double *points,
                           int64_t count, double *total);
nf_status nf_list_gains(nf_context *context, nf_kmeans_table *table, const nf_row_sample *sample,
                        const double *points, int64_t count, nf_gains *gains);

/* Allocates nf_rows.ranks for `n` weights on the host. */
nf_status nf_rank_rows(nf_context *context, const nf_sum_grid *grid, const double *weights,
                       int64_t n, nf_device device, int64_t **ranks);

/* lloyd.c: one pass that gives each row its nearest centre; the same with the clusters' means and
 * masses; and a run from the present centres, after which labels and clusters belong to the
 * centres that it leaves. */
nf_status nf_label_rows(nf_context *context, nf_kmeans_table *table);
nf_status nf_label_and_average(nf_context *context, nf_fit *fit, int64_t *moved);
nf_status nf_run_lloyd(nf_context *context, nf_fit *fit, nf_outcome *outcome);

/* A visit that takes an nf_measuring. */
nf_status nf_measure_block(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                           void *measuring);

/* Fills fit->tiles, and sums them. */
nf_status nf_measure_errors(nf_context *context, nf_fit *fit, nf_measuring measuring, double *sum);

int64_t nf_count_empty(const nf_fit *fit);

/* reseed.c: gives the empty clusters the farthest rows, as members and as centres, and counts
 * those that got one. */
nf_status nf_reseed(nf_context *context, nf_fit *fit, int64_t *count);

/* The rows that nf_reseed would consider for `count` empty clusters, copies too. */
typedef struct nf_farthest {
    const int64_t *clusters;
    int64_t count; /* becomes that of the rows */
    double too_far;
    int64_t *rows;
    double *errors;
} nf_farthest;
nf_status nf_list_farthest(nf_context *context, nf_fit *fit, nf_farthest *list);

/* refine.c: improves on a finished run, and leaves the fit as a run does. */
nf_status nf_refine(nf_context *context, nf_fit *fit, nf_outcome *outcome);

#endif
