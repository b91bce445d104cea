/* The measures beside DTW's own kernels, by whole matrices, as their papers have them. */
#ifndef CHECKER_RULE_REFERENCE_H
#define CHECKER_RULE_REFERENCE_H

#include "dtw_case.h"

/* One pair of a case. MSM is left to dtw_reference.h. */
typedef struct plain_pair {
    const nf_measure *measure;
    nf_dtype dtype;
    int64_t n, m, channels;
    double *x, *y;
    double *sums;        /* (n + 1, m + 1), with the borders first */
    unsigned char *from; /* the move into each cell, laid out alike */
    double distance;
    int64_t end; /* the path's last column */
} plain_pair;

plain_pair plain_pair_of(const dtw_case *made, int64_t i, int64_t j);
void plain_pair_free(const plain_pair *pair);

/* Returns the count of steps, which it writes from the last. */
int64_t plain_path(const plain_pair *pair, int64_t *path);

/* Adds soft-DTW's gradients. */
void plain_gradients(const plain_pair *pair, double *of_x, double *of_y);

#endif
