/* The GEMM micro-kernel and its packing: tile (+)= left^T right. Both operands are packed as
 * (panels, NF_DEPTH, WIDTH), so that SYRK packs its table once. But a left operand whose terms are
 * contiguous stays so, as (rows, NF_DEPTH). Part of kernels.c. */
#ifndef NF_ENGINES_LINALG_CPU_PRODUCT_H
#define NF_ENGINES_LINALG_CPU_PRODUCT_H

#include "engines/linalg/cpu/runs.h"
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
NF_ALWAYS_INLINE void micro_kernel(const double *left, int64_t left_step, int64_t apart,
                                   const double *right, int64_t depth, int vectors,
                                   nf_tile_row sums[HEIGHT]) {
    NF_UNROLL
    for (int i = 0; i < HEIGHT; i++) {
        NF_UNROLL
        for (int v = 0; v < vectors; v++) sums[i][v] = (nf_vec){0};
    }
    nf_add_products((nf_tile_shape){HEIGHT, vectors, left_step, apart, WIDTH}, left, right, depth,
                    sums);
}

enum { ROWS_AHEAD = 4 };

/* The `bytes` that lie `ahead` of `from`, which may be past the end. */
NF_ALWAYS_INLINE void prefetch_run(const void *from, int64_t ahead, int64_t bytes) {
    enum { LINE = 64 };
    for (int64_t at = 0; at < bytes; at += LINE)
        __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)(ahead + at)));
}

NF_ALWAYS_INLINE void prefetch_row(const nf_matrix *matrix, int64_t row) {
    if (matrix->column_step <= (int64_t)sizeof(double))
        prefetch_run(matrix->data, row * matrix->row_step, matrix->columns * matrix->column_step);
}

static void pack_rows(const nf_matrix *block, double *packed) {
    const int64_t padded = nf_round_up(block->columns, WIDTH);
    _Alignas(NF_ALIGNMENT) double run[NF_TILE];
    memset(run + block->columns, 0, (size_t)(padded - block->columns) * sizeof *run);
    for (int64_t k = 0; k < block->rows; k++) {
        prefetch_row(block, k + ROWS_AHEAD);
        read_run(block, k, 0, block->columns, run);
        for (int64_t first = 0; first < padded; first += WIDTH)
            memcpy(packed + first * NF_DEPTH + k * WIDTH, run + first, WIDTH * sizeof *run);
    }
}

static void pack_columns(const nf_matrix *block, double *packed) {
    const nf_matrix transposed = nf_transposed(*block);
    _Alignas(NF_ALIGNMENT) double runs[NF_LANES][NF_DEPTH] = {{0}};
    const double *from[NF_LANES];
    for (int lane = 0; lane < NF_LANES; lane++) from[lane] = runs[lane];
    for (int64_t first = 0; first < nf_round_up(block->columns, HEIGHT); first += NF_LANES) {
        for (int64_t lane = 0; lane < nf_min(NF_LANES, block->columns - first); lane++) {
            prefetch_row(&transposed, first + lane + ROWS_AHEAD);
            read_run(&transposed, first + lane, 0, block->rows, runs[lane]);
        }
        double *to = packed + first / WIDTH * WIDTH * NF_DEPTH + first % WIDTH;
        for (int64_t k = 0; k < block->rows; k += NF_TRANSPOSE_RUN) {
            nf_vec across[NF_TRANSPOSE_RUN];
            nf_vec_transpose(from, k, across);
            NF_UNROLL
            for (int at = 0; at < NF_TRANSPOSE_RUN; at++)
                nf_vec_store(to + (k + at) * WIDTH, across[at]);
        }
    }
}

static void pack(const nf_matrix *block, double *packed) {
    (nf_iterates_by_row(block) ? pack_rows : pack_columns)(block, packed);
}

static void pack_left(const nf_matrix *block, double *packed, bool *as_runs) {
    const nf_matrix transposed = nf_transposed(*block);
    *as_runs = !nf_iterates_by_row(block);
    if (!*as_runs) {
        pack_rows(block, packed);
        return;
    }
    for (int64_t row = 0; row < transposed.rows; row++) {
        prefetch_row(&transposed, row + ROWS_AHEAD);
        read_run(&transposed, row, 0, transposed.columns, packed + row * NF_DEPTH);
    }
    for (int64_t row = transposed.rows; row % HEIGHT != 0; row++)
        memset(packed + row * NF_DEPTH, 0, (size_t)transposed.columns * sizeof *packed);
}

/* HEIGHT rows of the tile, in `vectors` vectors that lie within one panel. */
NF_ALWAYS_INLINE void gemm_patch(const nf_packed_product *product, int64_t row, const double *right,
                                 int vectors, double *corner) {
    nf_tile_row sums[HEIGHT];
    if (product->left_as_runs)
        micro_kernel(product->left + row * NF_DEPTH, 1, NF_DEPTH, right, product->depth, vectors,
                     sums);
    else
        micro_kernel(product->left + row / WIDTH * WIDTH * NF_DEPTH + row % WIDTH, WIDTH, 1, right,
                     product->depth, vectors, sums);
    const bool adds = product->adds;
    NF_UNROLL
    for (int i = 0; i < HEIGHT; i++) {
        NF_UNROLL
        for (int v = 0; v < vectors; v++) {
            double *to = corner + i * NF_TILE + v * NF_LANES;
            nf_vec_store(to, adds ? nf_vec_load(to) + sums[i][v] : sums[i][v]);
        }
    }
}

static void gemm_packed(const nf_packed_product *product) {
    for (int64_t first = 0; first < product->columns; first += WIDTH) {
        const int64_t in_panel = nf_min(VECTORS, nf_ceil_div(product->columns - first, NF_LANES));
        for (int64_t row = 0; row < product->rows; row += HEIGHT) {
            const int64_t below =
                product->left == product->right ? nf_max(0, row - first) / NF_LANES : 0;
            const int64_t vectors = in_panel - below;
            if (vectors <= 0) break;
            const double *right = product->right + first * NF_DEPTH + below * NF_LANES;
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
