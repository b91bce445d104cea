#include "engines/nearest/frame.h"

#include <stdlib.h>

#include "engines/nearest/reference.h"

enum {
    MOST_SAMPLED_ROWS = 256,
    MOST_SAMPLED_VALUES = 1 << 17,
    FEWEST_ROWS = 5,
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

int64_t nf_origin_rows(int64_t n, int64_t d) {
    /* A sampled value costs as much as some tens of the others. */
    const int64_t least = nf_max(FEWEST_ROWS, nf_min(MEDIAN_ROWS, n / 100));
    return nf_min(nf_min(n, MOST_SAMPLED_ROWS), nf_max(least, MOST_SAMPLED_VALUES / d));
}

void nf_find_origin(double *sample, int64_t count, int64_t d, nf_dtype dtype, double scale,
                    double *origin) {
    sampled_row rows[MOST_SAMPLED_ROWS] = {{0}};
    for (int64_t at = 0; at < count * d; at++) sample[at] *= scale;
    for (int64_t at = 0; at < count; at++) rows[at].values = sample + at * d;
    find_middle(rows, count, d, origin);
    for (int64_t column = 0; column < d; column++)
        origin[column] = nf_rounded_to(dtype, origin[column]);
}
