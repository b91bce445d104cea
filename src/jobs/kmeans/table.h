/* The caller's table as the ops need it: checked, framed, and on the device that computes, whole or
 * a block at a time. */
#ifndef NF_JOBS_KMEANS_TABLE_H
#define NF_JOBS_KMEANS_TABLE_H

#include "data/set.h"
#include "jobs/kmeans/ops.h"

typedef struct nf_weights {
    const double *values; /* on the host; NULL if every row weighs 1 */
    nf_source source;
    int64_t positive; /* rows */
    nf_extent extent; /* 0 if every row weighs 1 */
} nf_weights;

static inline bool nf_has_weights(const nf_weights *weights) {
    return weights->extent.most > 0;
}

/* What the chunks of a table on several machines have in common. */
typedef struct nf_kmeans_plan {
    double scale; /* of the frame */
    nf_sum_grid grid;
    double origin[];
} nf_kmeans_plan;

enum { NF_PLAN_FIGURES = sizeof(nf_kmeans_plan) / sizeof(double) }; /* before the origin */

typedef struct nf_kmeans_table {
    nf_kmeans_job job;
    const nf_kmeans_ops *ops;
    nf_source source;
    nf_weights weights;
    const nf_kmeans_plan *plan; /* NULL unless the table is such a chunk */
    bool is_seeded;             /* by k-means++, which needs `closest` */
    bool has_tiny_values;       /* whose differences have no square in float64 */
    int64_t block_rows;
    double working_bytes; /* on the device, that a pass may still allocate */
    nf_rows whole;    /* if the table streams, only labels, closest and maybe own, on the host */
    int64_t own_size; /* of a row's part of that, or 0 if it is not kept */
    bool has_own;     /* once all rows have been labelled */
} nf_kmeans_table;

/* open.c: completes a table that has its source, weights and is_seeded, and the job's k and
 * keeps_sums. `centers`, which may be NULL, become the job's. */
nf_status nf_kmeans_table_open(nf_context *context, nf_kmeans_table *table, nf_source *centers);

/* Its parts before and after the job gets its frame and grid. */
nf_status nf_kmeans_table_place(nf_context *context, nf_kmeans_table *table, nf_source *centers);
nf_status nf_kmeans_table_begin(nf_context *context, nf_kmeans_table *table, nf_source *centers);

/* seeding.c: the least that k-means++ needs, beside `closest` and a pass's own. */
double nf_seeding_bytes(const nf_kmeans_table *table);

static inline bool nf_table_streams(const nf_kmeans_table *table) {
    return table->block_rows < table->job.n;
}

/* What a visit reads or writes besides values and weights. */
typedef enum nf_row_state { NF_NO_STATE, NF_LABELS, NF_CLOSEST } nf_row_state;

typedef struct nf_visit {
    nf_status (*to)(nf_context *context, const nf_kmeans_table *table, nf_rows *rows, void *user);
    void *user;
    nf_row_state state;
} nf_visit;

nf_status nf_visit_all(nf_context *context, nf_kmeans_table *table, nf_visit visit);

/* Visits some rows that hold the tile. */
nf_status nf_visit_tile(nf_context *context, nf_kmeans_table *table, int64_t tile, nf_visit visit);

static inline nf_set_form nf_rows_form(const nf_context *context, nf_dtype dtype) {
    return (nf_set_form){.device = context->device, .dtype = dtype};
}

/* Brings the values and weights of these rows to the device that computes. */
nf_status nf_bring_rows(nf_context *context, const nf_kmeans_table *table, nf_rows *rows);

/* Copies rows as float64 to `to`, on `device`. */
nf_status nf_fetch_rows(nf_context *context, const nf_source *source, int64_t first, int64_t count,
                        nf_device device, double *to);

/* Labels on the CPU without opening a table. It leaves them not `done` if there are many rows, near
 * ties, or values that may be invalid. */
nf_status nf_label_few_rows(nf_context *context, const nf_source *x, const nf_source *centers,
                            int64_t *labels, bool *done);

/* Writes all labels to the caller's output. */
nf_status nf_write_labels(nf_context *context, nf_kmeans_table *table, const nf_array *labels);

static inline double nf_table_weight(const nf_kmeans_table *table, int64_t row) {
    const double *weights = table->weights.values;
    return weights ? nf_grid_weight(&table->job.grid, weights[row]) : 1;
}

#endif
