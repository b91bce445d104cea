/* Template, in float32: the products of the screen. */
#include "engines/elastic/cpu/points.h"
#include "simd/approx.h"

enum { ROWS = NF_VECTOR_REGISTERS / 16 * 6, COLUMNS = 2 * NF_LANES };
_Static_assert((int)ROWS <= NF_MOST_BAND_ROWS && (int)COLUMNS <= NF_WIDEST_PANEL,
               "the products must have room");

static int64_t find(nf_products *products, int64_t first, int64_t end) {
    const int64_t depth = products->depth;
    const nf_vec *panel = (const nf_vec *)products->panels + 2 * first * depth;
    for (; first < end; first++) {
        nf_vec left[ROWS], right[ROWS];
        const float *band = products->band;
        NF_UNROLL for (int row = 0; row < ROWS; row++) {
            left[row] = panel[0] * band[row];
            right[row] = panel[1] * band[row];
        }
        panel += 2;
        for (int64_t at = 1; at < depth; at++, panel += 2) {
            band += ROWS;
            NF_UNROLL for (int row = 0; row < ROWS; row++) {
                left[row] = nf_vec_multiply_add(panel[0], nf_vec_splat(band[row]), left[row]);
                right[row] = nf_vec_multiply_add(panel[1], nf_vec_splat(band[row]), right[row]);
            }
        }
        unsigned passing = 0;
        NF_UNROLL for (int row = 0; row < ROWS; row++) {
            if (nf_vec_all_above(nf_vec_min(left[row], right[row]),
                                 nf_vec_splat(products->limits[row])))
                continue;
            passing |= 1U << row;
            nf_vec_store(products->values[row], left[row]);
            nf_vec_store(products->values[row] + NF_LANES, right[row]);
        }
        products->passing = passing;
        if (passing) break;
    }
    return first;
}

const nf_product_kernels NF_VARIANT(nf_product_kernels_for) = {ROWS, COLUMNS, find};
