/* What the CPU's ops share. */
#ifndef NF_JOBS_KMEANS_CPU_STATE_H
#define NF_JOBS_KMEANS_CPU_STATE_H

#include "jobs/kmeans/cpu/kernels.h"

/* A worker's scratch memory. */
typedef struct nf_kmeans_worker {
    float *panel;
    float *scores; /* for products */
    nf_near_tie *ties;
    int64_t moved;
    int panels_in_float32; /* still to come, as int8 left too many ties */
} nf_kmeans_worker;

typedef struct nf_kmeans_cpu {
    const nf_row_kernels *row_kernels, *center_kernels; /* the second in float64 */
    const nf_packing_kernels *row_packing, *center_packing;
    const nf_panel_kernels *filter;
    int worker_count;
    nf_kmeans_worker *workers;

    nf_center_pack centers, int8_centers; /* the second may have no products */
    bool seeds_in_float32;                /* as int8 passed too many pairs in k-means++ */
    double *previous_centers;             /* the centres of the latest pass; NULL for nf_assign */
    double *drifts; /* how far each moved before it, and its norm: framed, (k, 2) */
    float *losses;  /* the most that those moves took from a gap, by label */

    /* Workers add to copies of the sums. If they must share, a cluster's have a lock. */
    int copies;
    uint64_t *sums;
    bool *locks;
} nf_kmeans_cpu;

static inline bool nf_uses_gemm(const nf_kmeans_job *job) {
    return job->d > NF_MOST_DIRECT_D;
}

/* A time for one core, to choose the number of workers by. */
static inline double nf_seconds_to_read(double values) {
    return values / 1e9;
}

int nf_kmeans_workers(nf_context *context, const nf_kmeans_job *job, int64_t tasks, double seconds);

static inline nf_points nf_points_at(const nf_kmeans_job *job, const void *values) {
    return (nf_points){values, job->d, job->frame};
}

/* assign.c: the nearest centres of `count` rows, and their gaps. `picks` is as for packing. */
void nf_assign_panel(const nf_kmeans_job *job, const void *values, const int32_t *picks, int count,
                     nf_kmeans_worker *own, nf_assignments *found);

/* label.c */
nf_status nf_cpu_set_centers(nf_context *context, const nf_kmeans_job *job);
nf_status nf_cpu_label(nf_context *context, const nf_kmeans_job *job, nf_rows *rows);
nf_status nf_cpu_reseed(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        int64_t row, int32_t label);

/* seeding.c */
nf_status nf_cpu_lower(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                       const nf_lowering *lowering);
nf_status nf_cpu_list(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const nf_seed_listing *listing);

/* picks.c */
nf_status nf_cpu_sample(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const nf_sampling *rule, nf_row_sample *sample);
nf_status nf_cpu_gather(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const int64_t *picks, int64_t count, double *to);

#endif
