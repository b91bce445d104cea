/* Packing for product.h. Both operands become (panels, NF_DEPTH, WIDTH), so that SYRK packs its
 * table once. But a left operand whose terms are contiguous stays so, as (rows, NF_DEPTH). Part of
 * kernels.c. */
#ifndef NF_ENGINES_LINALG_CPU_PACK_H
#define NF_ENGINES_LINALG_CPU_PACK_H

#include "core/memory.h"
#include "engines/linalg/cpu/product.h"

#if NF_REAL_BITS == 64
#include "engines/linalg/cpu/runs.h"
#endif

#if NF_REAL_BITS == 32

/* For nf_sums_in_single. A shift is taken in two parts, so that a large mean costs no digits. */
NF_ALWAYS_INLINE void pack_single(const nf_matrix *block, bool as_runs, float *packed) {
    _Alignas(NF_ALIGNMENT) float high[NF_TILE] = {0}, low[NF_TILE] = {0}, factors[NF_TILE] = {0};
    _Alignas(NF_ALIGNMENT) float last[NF_LANES] = {0};
    const int64_t rows = block->rows, columns = block->columns;
    for (int64_t at = 0; at < columns; at++) {
        const double shift = block->shift ? block->shift[at] : 0;
        high[at] = (float)shift;
        low[at] = (float)(shift - high[at]);
        factors[at] = block->factor ? (float)block->factor[at] : 1;
    }
    for (int64_t k = 0; k < rows; k++) {
        const float *row = (const float *)nf_matrix_at(block, k, 0);
        NF_UNROLL for (int at = 0; at < NF_TILE; at += NF_LANES) {
            if (at >= columns) break;
            const float *from = row + at;
            if (at + NF_LANES > columns)
                from = memcpy(last, from, (size_t)(columns - at) * sizeof *from);
            const nf_vec centred =
                nf_vec_load(from) - nf_vec_load(high + at) - nf_vec_load(low + at);
            const int64_t place = as_runs ? k * NF_DEPTH + at
                                          : at / WIDTH * WIDTH * NF_DEPTH + k * WIDTH + at % WIDTH;
            nf_vec_store(packed + place, centred * nf_vec_load(factors + at));
        }
    }
}

static void pack(const nf_matrix *block, void *packed) {
    pack_single(block, false, packed);
}

static void pack_left(const nf_matrix *block, void *to, bool *as_runs) {
    float *packed = to;
    const nf_matrix transposed = nf_transposed(*block);
    *as_runs = block->by_row;
    if (!*as_runs) {
        pack(block, packed);
        return;
    }
    pack_single(&transposed, true, packed);
    for (int64_t row = transposed.rows; row % HEIGHT != 0; row++)
        memset(packed + row * NF_DEPTH, 0, (size_t)transposed.columns * sizeof *packed);
}

#else

enum { ROWS_AHEAD = 12 };

NF_ALWAYS_INLINE void prefetch_row(const nf_matrix *matrix, int64_t row) {
    if (matrix->column_step <= (int64_t)sizeof(double))
        nf_prefetch(matrix->data, row * matrix->row_step, matrix->columns * matrix->column_step);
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

static void pack(const nf_matrix *block, void *packed) {
    (nf_iterates_by_row(block) ? pack_rows : pack_columns)(block, packed);
}

static void pack_left(const nf_matrix *block, void *to, bool *as_runs) {
    double *packed = to;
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

#endif

#endif
