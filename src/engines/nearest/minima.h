/* The least estimate from each of a few queries to a tile of rows, summed in any order:
 *
 *   L2       |x - y|^2
 *   dot      -x.y
 *   cosine   -x.y / |y|, for x of unit norm
 */
#ifndef NF_ENGINES_NEAREST_MINIMA_H
#define NF_ENGINES_NEAREST_MINIMA_H

#include "data/pairs.h"

NF_BEGIN_C

enum { NF_MINIMA_ROWS = 16, NF_LEAST_MINIMA_WIDTH = 16, NF_MOST_MINIMA_QUERIES = 16 };

/* Squares outside these sizes may have overflowed or lost digits. */
#define NF_LEAST_SAFE_SQUARE 1e-25
#define NF_MOST_SAFE_SQUARE 1e30

typedef struct nf_minima_tile {
    const nf_pair_measure *measure;
    const void *queries, *rows; /* contiguous, in the working type */
    int64_t query_count, row_count, width;
    void *minima;
    int64_t stride; /* between the queries' minima, in reals */
} nf_minima_tile;

typedef struct nf_minima_kernels {
    /* Returns the largest |y|^2, or under L2 the first query's largest estimate. That is infinity
     * if any is NaN, or under cosine too small. */
    double (*find)(const nf_minima_tile *tile);
} nf_minima_kernels;
const nf_minima_kernels *nf_minima_kernels_for(nf_isa isa, nf_dtype dtype);

typedef struct nf_minima_ops {
    /* The GPU takes all rows at once, in their `stored` type. The stride is the number of tiles. */
    nf_status (*find)(nf_context *context, const nf_minima_tile *all, nf_dtype stored,
                      double *largest);
} nf_minima_ops;

NF_END_C

#endif
