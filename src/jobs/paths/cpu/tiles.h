/* The min-plus (tropical) GEMM micro-kernel: C[i, j] = min(C[i, j], min_k A[i, k] + B[k, j]), on a
 * tile of registers, in reals or in 16-bit lanes. A and C are row-major, and B is packed in strips
 * of (block, WIDTH). Part of minplus.c. */
#ifndef NF_JOBS_PATHS_CPU_TILES_H
#define NF_JOBS_PATHS_CPU_TILES_H

#include "jobs/paths/cpu/lanes.h"
#include "jobs/paths/cpu/minplus.h"

/* The tile's sums fill the registers. Of the vectors that each row adds, HELD_VECTORS are loaded
 * once, and the others are operands in memory: on Zen 1 a load into a register takes the place of
 * an addition, and a broadcast that of two. */
#if defined(NF_SIMD_AVX2)
enum { TILE_ROWS = 3, TILE_VECTORS = 4, HELD_VECTORS = 1 };
#else
enum { TILE_ROWS = 6, TILE_VECTORS = 2, HELD_VECTORS = 2 };
#endif
enum { WIDTH = TILE_VECTORS * NF_LANES, NARROW_WIDTH = TILE_VECTORS * NF_NARROW_LANES };
_Static_assert(NF_PATCH % TILE_ROWS == 0 && NF_NODE_BLOCK % WIDTH == 0, "tiles divide a patch");
_Static_assert(NF_WIDE_PATCH % NARROW_WIDTH == 0, "narrow tiles divide a wide patch");

#define EACH_ROW(r) NF_UNROLL for (int(r) = 0; (r) < TILE_ROWS; (r)++)
#define EACH_VECTOR(v) NF_UNROLL for (int(v) = 0; (v) < TILE_VECTORS; (v)++)

/* The same address, but the compiler cannot share loads from it with earlier ones. */
NF_ALWAYS_INLINE const void *force_reload(const void *address) {
    if (HELD_VECTORS < TILE_VECTORS) __asm__ volatile("" : "+r"(address));
    return address;
}

NF_ALWAYS_INLINE void lower(nf_real *cells, nf_vec values) {
    nf_vec_store(cells, nf_vec_min(values, nf_vec_load(cells)));
}

/* The cells that a tile lowers. At the matrix's edge they are fewer than the tile's. */
typedef struct target {
    nf_real *cells;
    int64_t pitch, rows, columns;
} target;

NF_ALWAYS_INLINE void prefetch_cells(const nf_real *cells, int width) {
    for (int at = 0; at < width; at += NF_LINE) __builtin_prefetch(cells + at);
    __builtin_prefetch(cells + width - 1);
}

NF_ALWAYS_INLINE void prefetch(target to, int width) {
    if (to.rows < TILE_ROWS || to.columns < width) return;
    EACH_ROW(r) prefetch_cells(to.cells + r * to.pitch, width);
}

/* `left` is TILE_ROWS rows of the round's block size, and `right` is a strip. */
NF_ALWAYS_INLINE void relax_tile(bool by_fma, const nf_floyd_round *round, const nf_real *left,
                                 const nf_real *right, target to) {
    const int64_t pitch = round->block, depth = round->count;
    const nf_vec one = nf_hidden_one();
    nf_vec least[TILE_ROWS][TILE_VECTORS];
    prefetch(to, WIDTH);
    EACH_ROW(r) EACH_VECTOR(v) least[r][v] = nf_vec_splat(NF_REAL_INFINITY);
    for (int64_t k = 0; k < depth; k++, right += WIDTH) {
        nf_vec onward[TILE_VECTORS];
        EACH_ROW(r) {
            const nf_vec there = nf_vec_splat(left[r * pitch + k]);
            right = force_reload(right);
            EACH_VECTOR(v) {
                if (r == 0 || v >= HELD_VECTORS) onward[v] = nf_vec_load(right + v * NF_LANES);
                least[r][v] = nf_vec_min(least[r][v], nf_vec_add(by_fma, there, onward[v], one));
            }
        }
    }
    if (to.rows >= TILE_ROWS && to.columns >= WIDTH) {
        EACH_ROW(r) EACH_VECTOR(v) lower(to.cells + r * to.pitch + v * NF_LANES, least[r][v]);
        return;
    }
    nf_real sums[TILE_ROWS][WIDTH];
    EACH_ROW(r) EACH_VECTOR(v) nf_vec_store(&sums[r][v * NF_LANES], least[r][v]);
    for (int64_t r = 0; r < nf_min(to.rows, TILE_ROWS); r++)
        for (int64_t c = 0; c < nf_min(to.columns, WIDTH); c++)
            to.cells[r * to.pitch + c] = nf_lesser(sums[r][c], to.cells[r * to.pitch + c]);
}

NF_ALWAYS_INLINE void lower_to_narrow(nf_real *cells, const uint16_t *sums, int64_t count) {
    const nf_vec none = nf_vec_splat(NF_NARROW_INFINITY), infinity = nf_vec_splat(NF_REAL_INFINITY);
    int64_t at = 0;
    for (; at + NF_LANES <= count; at += NF_LANES) {
        const nf_vec sum = nf_vec_widen(sums + at);
        lower(cells + at, nf_vec_max(sum, (nf_vec)((sum == none) & (nf_vec_bits)infinity)));
    }
    for (; at < count; at++)
        if (sums[at] < NF_NARROW_INFINITY) cells[at] = nf_lesser(sums[at], cells[at]);
}

NF_ALWAYS_INLINE void relax_narrow_tile(const nf_floyd_round *round, const uint32_t *left,
                                        const nf_narrow *right, target to) {
    const int64_t pitch = round->block, depth = round->count;
    nf_narrow least[TILE_ROWS][TILE_VECTORS];
    prefetch(to, NARROW_WIDTH);
    EACH_ROW(r) EACH_VECTOR(v) least[r][v] = (nf_narrow){0} + NF_NARROW_INFINITY;
    for (int64_t k = 0; k < depth; k++, right += TILE_VECTORS) {
        nf_narrow onward[TILE_VECTORS];
        EACH_ROW(r) {
            const nf_narrow there = (nf_narrow)((nf_narrow_pairs){0} + left[r * pitch + k]);
            right = force_reload(right);
            EACH_VECTOR(v) {
                if (r == 0 || v >= HELD_VECTORS) onward[v] = right[v];
                least[r][v] = nf_narrow_min(least[r][v], there + onward[v]);
            }
        }
    }
    uint16_t sums[TILE_ROWS][NARROW_WIDTH];
    EACH_ROW(r) EACH_VECTOR(v) {
        const nf_narrow sum = least[r][v];
        memcpy(&sums[r][v * NF_NARROW_LANES], &sum, sizeof sum);
    }
    for (int64_t r = 0; r < nf_min(to.rows, TILE_ROWS); r++) {
        if (to.columns >= NARROW_WIDTH)
            lower_to_narrow(to.cells + r * to.pitch, sums[r], NARROW_WIDTH);
        else
            lower_to_narrow(to.cells + r * to.pitch, sums[r], to.columns);
    }
}

/* Going along a row of tiles lets the processor prefetch their cells, but reads each strip from the
 * L2 cache. Only AVX-512's tile does enough with a line of it to repay that; the others go down, so
 * that a strip stays in the L1 cache. */
enum { GOES_ACROSS = NF_VECTOR_BYTES == 64 };

typedef struct corner {
    int64_t row, column;
} corner;

NF_ALWAYS_INLINE corner next_tile(corner at, target of, int width) {
    if (GOES_ACROSS)
        return at.column + width < of.columns ? (corner){at.row, at.column + width}
                                              : (corner){at.row + TILE_ROWS, 0};
    return at.row + TILE_ROWS < of.rows ? (corner){at.row + TILE_ROWS, at.column}
                                        : (corner){0, at.column + width};
}

#define EACH_TILE(at, of, width)                                                                   \
    for (corner at = {0, 0}; (at).row < (of).rows && (at).column < (of).columns;                   \
         (at) = next_tile(at, of, width))

NF_ALWAYS_INLINE target cells_from(target of, corner at) {
    return (target){of.cells + at.row * of.pitch + at.column, of.pitch, of.rows - at.row,
                    of.columns - at.column};
}

NF_ALWAYS_INLINE void relax_strips(bool by_fma, const nf_floyd_round *round, const nf_real *left,
                                   const nf_real *right, target to) {
    EACH_TILE(at, to, WIDTH) {
        relax_tile(by_fma, round, left + at.row * round->block, right + at.column * round->block,
                   cells_from(to, at));
    }
}

static inline void relax(const nf_floyd_round *round, const nf_real *left, const nf_real *right,
                         target to) {
    if (NF_CAN_ADD_BY_FMA && round->adds_by_fma)
        relax_strips(true, round, left, right, to);
    else
        relax_strips(false, round, left, right, to);
}

static inline void relax_narrow(const nf_floyd_round *round, const uint32_t *left,
                                const uint16_t *right, target to) {
    EACH_TILE(at, to, NARROW_WIDTH) {
        relax_narrow_tile(round, left + at.row * round->block,
                          (const nf_narrow *)(right + at.column * round->block),
                          cells_from(to, at));
    }
}

#endif
