/* The frame's origin: near the mean of most rows, however far off the others are. It is the mean of
 * those in a sample that lie nearest to its median. */
#include <stdlib.h>

#include "core/memory.h"
#include "jobs/kmeans/ranges.h"
#include "jobs/kmeans/reference.h"

enum {
    MOST_SAMPLED_ROWS = 256,
    MOST_SAMPLED_VALUES = 1 << 17,
    MEDIAN_ROWS = 15,
    MEDIAN_COLUMNS = 32
};

typedef struct sampled_row {
    const double *values;
    double distance;
} sampled_row;

static int by_distance(const void *left, const void *right) {
    const sampled_row *a = left, *b = right;
    if (a->distance != b->distance) return a->distance < b->distance ? -1 : 1;
    return a->values < b->values ? -1 : 1;
}

/* Bubbles up the larger half, for several columns at once and without a branch. */
static void find_medians(const sampled_row *rows, int64_t count, int64_t first, int64_t width,
                         double *medians) {
    const int64_t used = nf_min(count, MEDIAN_ROWS);
    double values[MEDIAN_ROWS][MEDIAN_COLUMNS] = {{0}};
    for (int64_t at = 0; at < used; at++)
        memcpy(values[at], rows[at * count / used].values + first, (size_t)width * sizeof(double));
    for (int64_t last = used - 1; last >= used / 2; last--) {
        for (int64_t at = 0; at < last; at++) {
            for (int column = 0; column < MEDIAN_COLUMNS; column++) {
                const double one = values[at][column], next = values[at + 1][column];
                values[at][column] = one < next ? one : next;
                values[at + 1][column] = one > next ? one : next;
            }
        }
    }
    memcpy(medians + first, values[used / 2], (size_t)width * sizeof(double));
}

static void find_middle(sampled_row *rows, int64_t count, int64_t d, double *middle) {
    for (int64_t first = 0; first < d; first += MEDIAN_COLUMNS)
        find_medians(rows, count, first, nf_min(MEDIAN_COLUMNS, d - first), middle);
    for (int64_t at = 0; at < count; at++)
        rows[at].distance = nf_squared_distance(rows[at].values, NF_FLOAT64, middle, d);
    qsort(rows, (size_t)count, sizeof *rows, by_distance);
    const int64_t kept = nf_ceil_div(count, 2);
    memset(middle, 0, (size_t)d * sizeof *middle);
    for (int64_t at = 0; at < kept; at++)
        for (int64_t column = 0; column < d; column++) middle[column] += rows[at].values[column];
    for (int64_t column = 0; column < d; column++) middle[column] /= (double)kept;
}

/* Takes evenly spaced rows, and for each that has no weight, the next that has. */
static nf_status take_sample(nf_context *context, const nf_kmeans_table *table, int64_t count,
                             double *values) {
    const int64_t n = table->job.n, step = n / count;
    nf_array spaced = *table->source.array;
    spaced.shape[0] = count;
    spaced.strides[0] *= step;
    nf_source source;
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), &spaced, &source));
    NF_TRY(nf_fetch_rows(context, &source, 0, count, NF_CPU, values));
    for (int64_t at = 0, row = 0; at < count; at++) {
        row = nf_max(row, at * step);
        while (nf_table_weight(table, row % n) == 0) row++;
        if (row != at * step)
            NF_TRY(nf_fetch_rows(context, &table->source, row % n, 1, NF_CPU,
                                 values + at * table->job.d));
    }
    return NF_OK;
}

int64_t nf_origin_rows(const nf_kmeans_job *job) {
    return nf_min(nf_min(job->n, MOST_SAMPLED_ROWS),
                  nf_max(MEDIAN_ROWS, MOST_SAMPLED_VALUES / job->d));
}

void nf_find_origin(const nf_kmeans_job *job, const double *sample, int64_t count, double *origin) {
    sampled_row rows[MOST_SAMPLED_ROWS] = {{0}};
    for (int64_t at = 0; at < count; at++) rows[at].values = sample + at * job->d;
    find_middle(rows, count, job->d, origin);
    for (int64_t column = 0; column < job->d; column++)
        origin[column] = nf_rounded_to(job->dtype, origin[column] * job->frame.scale);
}

nf_status nf_place_origin(nf_context *context, nf_kmeans_table *table) {
    nf_kmeans_job *job = &table->job;
    const int64_t d = job->d, count = nf_origin_rows(job), bytes = d * (int64_t)sizeof(double);
    double *origin, *values;
    NF_TRY(nf_alloc(context, context->device, bytes, 1, "the origin", &origin));
    job->frame.origin = origin;
    if (table->plan)
        return nf_copy(context, context->device, origin, NF_CPU, table->plan->origin, bytes);

    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, (count + 1) * d, sizeof *values, "the origin", &values));
    NF_TRY(take_sample(context, table, count, values));
    nf_find_origin(job, values, count, values + count * d);
    NF_TRY(nf_copy(context, context->device, origin, NF_CPU, values + count * d, bytes));
    nf_scope_close(context, scope);
    return NF_OK;
}
