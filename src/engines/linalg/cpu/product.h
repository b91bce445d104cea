/* The GEMM micro-kernel: tile (+)= left^T right, on the operands of pack.h. The tile is float64 in
 * either precision. Part of kernels.c. */
#ifndef NF_ENGINES_LINALG_CPU_PRODUCT_H
#define NF_ENGINES_LINALG_CPU_PRODUCT_H

#include "engines/linalg/cpu/kernels.h"
#include "simd/product.h"

/* The sums in registers are HEIGHT rows of up to VECTORS vectors. */
#if defined(NF_SIMD_AVX512)
enum { HEIGHT = 8, VECTORS = 3 };
#elif defined(NF_SIMD_AVX2)
enum { HEIGHT = 4, VECTORS = 3 };
#elif defined(NF_SIMD_NEON)
enum { HEIGHT = 4, VECTORS = 4 };
#else
enum { HEIGHT = 4, VECTORS = 2 };
#endif
enum { WIDTH = VECTORS * NF_LANES };

/* sums[i][v] = the sum over k of left[k left_step + i apart] right[k WIDTH + v] */
NF_ALWAYS_INLINE void micro_kernel(const nf_real *left, int64_t left_step, int64_t apart,
                                   const nf_real *right, int64_t depth, int vectors,
                                   nf_tile_row sums[HEIGHT]) {
    NF_UNROLL
    for (int i = 0; i < HEIGHT; i++) {
        NF_UNROLL
        for (int v = 0; v < vectors; v++) sums[i][v] = (nf_vec){0};
    }
    nf_add_products((nf_tile_shape){HEIGHT, vectors, left_step, apart, WIDTH}, left, right, depth,
                    sums);
}

/* HEIGHT rows of the tile, in `vectors` vectors that lie within one panel. */
NF_ALWAYS_INLINE void gemm_patch(const nf_packed_product *product, int64_t row,
                                 const nf_real *right, int vectors, double *corner) {
    const nf_real *left = product->left;
    nf_tile_row sums[HEIGHT];
    if (product->left_as_runs)
        micro_kernel(left + row * NF_DEPTH, 1, NF_DEPTH, right, product->depth, vectors, sums);
    else
        micro_kernel(left + row / WIDTH * WIDTH * NF_DEPTH + row % WIDTH, WIDTH, 1, right,
                     product->depth, vectors, sums);
    const bool adds = product->adds;
    NF_UNROLL
    for (int i = 0; i < HEIGHT; i++) {
        NF_UNROLL
        for (int v = 0; v < vectors; v++) {
            nf_wide *to = (nf_wide *)(corner + i * NF_TILE + v * NF_LANES);
            NF_UNROLL for (int part = 0; part < NF_WIDE_PARTS; part++) {
                const nf_wide sum = nf_wide_load(&sums[i][v], part);
                to[part] = adds ? to[part] + sum : sum;
            }
        }
    }
}

NF_ALWAYS_INLINE void fetch_some(nf_byte_runs *runs, int64_t most) {
    enum { LINE = 64, TO_L2 = 2 };
    for (; most > 0 && runs->count > 0; most--, runs->count--, runs->data += runs->step) {
        for (int64_t at = 0; at < runs->bytes; at += LINE)
            __builtin_prefetch(runs->data + at, 0, TO_L2);
        __builtin_prefetch(runs->data + runs->bytes - 1, 0, TO_L2);
    }
}

static void gemm_packed(const nf_packed_product *product) {
    nf_byte_runs upcoming[] = {product->upcoming[0], product->upcoming[1]};
    const int64_t patches =
        nf_ceil_div(product->columns, WIDTH) * nf_ceil_div(product->rows, HEIGHT);
    const int64_t share = nf_ceil_div(NF_TILE, patches) * (1 + (product->left == product->right));
    for (int64_t first = 0; first < product->columns; first += WIDTH) {
        const int64_t in_panel = nf_min(VECTORS, nf_ceil_div(product->columns - first, NF_LANES));
        for (int64_t row = 0; row < product->rows; row += HEIGHT) {
            const int64_t below =
                product->left == product->right ? nf_max(0, row - first) / NF_LANES : 0;
            const int64_t vectors = in_panel - below;
            if (vectors <= 0) break;
            fetch_some(&upcoming[0], share);
            fetch_some(&upcoming[1], share);
            const nf_real *right =
                (const nf_real *)product->right + first * NF_DEPTH + below * NF_LANES;
            double *corner = product->tile + row * NF_TILE + first + below * NF_LANES;
            if (vectors == VECTORS)
                gemm_patch(product, row, right, VECTORS, corner);
            else if (vectors == 1)
                gemm_patch(product, row, right, 1, corner);
            else if (vectors == 2)
                gemm_patch(product, row, right, 2, corner);
            else
                gemm_patch(product, row, right, VECTORS - 1, corner);
        }
    }
}

#endif
