/* The GEMM micro-kernel: a tile of outer products, summed in registers. Part of a SIMD template.
 *
 *     sums[i][v] += sum over k of left[k left_step + i left_apart] * right[k right_step + v lanes]
 *
 * Callers pack the operands, start the sums, and add their epilogue. All but `depth` must be
 * constants, so that the tile stays in registers. */
#ifndef NF_SIMD_PRODUCT_H
#define NF_SIMD_PRODUCT_H

#include "simd/approx.h"

enum { NF_WIDEST_TILE = 4 }; /* in vectors */
typedef nf_vec nf_tile_row[NF_WIDEST_TILE];

typedef struct nf_tile_shape {
    int rows, vectors;
    int64_t left_step, left_apart, right_step;
} nf_tile_shape;

NF_ALWAYS_INLINE void nf_add_outer_product(nf_tile_shape tile, const nf_real *left,
                                           const nf_real *right, nf_tile_row *sums) {
    nf_tile_row terms;
    NF_UNROLL for (int v = 0; v < tile.vectors; v++) terms[v] = nf_vec_load(right + v * NF_LANES);
    NF_UNROLL for (int i = 0; i < tile.rows; i++) {
        const nf_vec weight = nf_vec_splat(left[i * tile.left_apart]);
        NF_UNROLL for (int v = 0; v < tile.vectors; v++) sums[i][v] =
            nf_vec_multiply_add(weight, terms[v], sums[i][v]);
    }
}

NF_ALWAYS_INLINE void nf_add_products(nf_tile_shape tile, const nf_real *left, const nf_real *right,
                                      int64_t depth, nf_tile_row *sums) {
    _Pragma("GCC unroll 2") for (int64_t k = 0; k < depth; k++)
        nf_add_outer_product(tile, left + k * tile.left_step, right + k * tile.right_step, sums);
}

#endif
