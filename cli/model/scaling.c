#include "model/scaling.h"

#include <math.h>

static double weight_of(const nf_array *weights, int64_t row) {
    return weights ? ((const double *)weights->data)[row] : 1;
}

scaling measure_columns(session *job, const nf_array *table, const nf_array *weights) {
    const int64_t rows = table->shape[0], width = table->shape[1];
    double total = 0;
    double *means = allocate(job, (double)width, sizeof *means, "the scales");
    double *sums = allocate(job, (double)width, sizeof *sums, "the scales");
    double *reaches = allocate(job, (double)width, sizeof *reaches, "the scales");
    /* A running mean is exact for a constant column. Squares are taken in units of the column's
     * reach, so that they neither overflow nor vanish. */
    for (int64_t row = 0; row < rows; row++) {
        const double weight = weight_of(weights, row), before = total;
        total += weight;
        for (int64_t at = 0; weight > 0 && at < width; at++) {
            const double gap = cell_at(table, row, at) - means[at];
            means[at] += gap * (weight / total);
            if (before > 0) reaches[at] = fmax(reaches[at], fabs(gap));
        }
    }
    for (int64_t row = 0; row < rows; row++) {
        const double share = weight_of(weights, row) / total;
        for (int64_t at = 0; share > 0 && at < width; at++) {
            const double gap =
                reaches[at] > 0 ? (cell_at(table, row, at) - means[at]) / reaches[at] : 0;
            sums[at] += share * gap * gap;
        }
    }
    for (int64_t at = 0; at < width; at++)
        sums[at] = sums[at] > 0 ? reaches[at] * sqrt(sums[at]) : 1;
    return (scaling){means, sums};
}

void scale_table(session *job, scaling by, nf_array *table) {
    const int64_t rows = table->shape[0], width = table->shape[1];
    nf_array scaled = allocate_matrix(job, table->dtype, rows, width, "the scaled table");
    for (int64_t row = 0; row < rows; row++)
        for (int64_t at = 0; at < width; at++)
            set_cell(&scaled, row, at,
                     (cell_at(table, row, at) - by.means[at]) / by.deviations[at]);
    *table = scaled;
}

void unscale_table(scaling by, const nf_array *table) {
    for (int64_t row = 0; row < table->shape[0]; row++)
        for (int64_t at = 0; at < table->shape[1]; at++)
            set_cell(table, row, at, cell_at(table, row, at) * by.deviations[at] + by.means[at]);
}
