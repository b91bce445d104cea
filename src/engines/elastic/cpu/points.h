/* Neighbours among series that have only their diagonal, and so are points of `width` elements.
 * Two methods may spare most pairs: a tree for few dimensions, and a screen for many. */
#ifndef NF_ENGINES_ELASTIC_CPU_POINTS_H
#define NF_ENGINES_ELASTIC_CPU_POINTS_H

#include "engines/elastic/ops.h"

/* ---- A k-d tree (tree.c, over the template boxes.c) ---- */

bool nf_tree_may_pay(const nf_dtw_measure *measure, int64_t queries, int64_t candidates,
                     int64_t width, int64_t k);

/* Serves the first rows of the block, and the others if that paid. Tells how many it served. */
nf_status nf_search_tree(nf_context *context, const nf_dtw_block *block,
                         const nf_dtw_nearest *nearest, int64_t *served_rows);

enum { NF_TREE_FAN = 16 };

/* The children of a node, as (width, NF_TREE_FAN) reals. Points have one array for both. */
typedef struct nf_boxes {
    const void *lower, *upper;
} nf_boxes;

typedef struct nf_box_kernels {
    /* Writes the sum from `query` to each box, unless all exceed `cutoff`. It takes the steps of
     * the diagonal kernel, and rounding keeps order, so no point in a box has a smaller sum. */
    bool (*measure)(bool absolute, int64_t width, const void *query, nf_boxes boxes, double cutoff,
                    double *sums);
} nf_box_kernels;
const nf_box_kernels *nf_box_kernels_for(nf_isa isa, nf_dtype dtype);

/* ---- A screen of float32 products (screen.c, over the template products.c) ---- */

bool nf_screen_may_pay(const nf_dtw_measure *measure, int64_t queries, int64_t candidates,
                       int64_t width, int64_t k);

/* Serves the columns of the block for as long as that pays, and tells how many. */
nf_status nf_screen(nf_context *context, const nf_dtw_block *block, const nf_dtw_nearest *nearest,
                    int64_t *served_columns);

enum { NF_MOST_BAND_ROWS = 12, NF_WIDEST_PANEL = 32 };

/* A band of queries, of (depth, rows) floats, against panels of (depth, columns) floats. */
typedef struct nf_products {
    const float *band, *panels;
    int64_t depth;
    const float *limits; /* by row */
    unsigned passing;    /* a bit for each row that has a product within its limit */
    float values[NF_MOST_BAND_ROWS][NF_WIDEST_PANEL];
} nf_products;

typedef struct nf_product_kernels {
    int rows, columns;
    /* Returns the first panel from `first` on with a passing row, whose products it writes; or
     * else `end`. */
    int64_t (*find)(nf_products *products, int64_t first, int64_t end);
} nf_product_kernels;
const nf_product_kernels *nf_product_kernels_for(nf_isa isa);

#endif
