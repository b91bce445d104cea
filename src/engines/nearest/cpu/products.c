/* Template, in float32: the GEMM of the filter, with an epilogue that tests each row of a tile
 * against its limit. Both operands are packed depth first. */
#include "engines/nearest/cpu/kernels.h"
#include "simd/product.h"

enum { ROWS = NF_VECTOR_REGISTERS / 16 * 6, COLUMNS = 2 * NF_LANES };
_Static_assert((int)ROWS <= NF_MOST_BAND_ROWS && (int)COLUMNS <= NF_WIDEST_PANEL,
               "the products must have room");

static int64_t find(nf_products *products, int64_t first, int64_t end) {
    const int64_t depth = products->depth;
    for (; first < end; first++) {
        const float *band = products->band, *panel = products->panels + first * depth * COLUMNS;
        nf_tile_row sums[ROWS];
        NF_UNROLL for (int row = 0; row < ROWS; row++) {
            sums[row][0] = nf_vec_load(panel) * band[row];
            sums[row][1] = nf_vec_load(panel + NF_LANES) * band[row];
        }
        nf_add_products((nf_tile_shape){ROWS, 2, ROWS, 1, COLUMNS}, band + ROWS, panel + COLUMNS,
                        depth - 1, sums);
        unsigned passing = 0;
        NF_UNROLL for (int row = 0; row < ROWS; row++) {
            if (nf_vec_all_above(nf_vec_min(sums[row][0], sums[row][1]),
                                 nf_vec_splat(products->limits[row])))
                continue;
            passing |= 1U << row;
            nf_vec_store(products->values[row], sums[row][0]);
            nf_vec_store(products->values[row] + NF_LANES, sums[row][1]);
        }
        products->passing = passing;
        if (passing) break;
    }
    return first;
}

const nf_product_kernels NF_VARIANT(nf_product_kernels_for) = {ROWS, COLUMNS, find};
