/* Template: Floyd-Warshall's min-plus products, on a tile of registers. */
#include "paths/cpu/minplus.h"

#include "paths/cpu/lanes.h"

/* The tile's sums fill the registers. Of the vectors that each row adds, HELD_VECTORS are loaded
 * once, and the others are operands in memory: on Zen 1 a load into a register takes the place of
 * an addition, and a broadcast that of two. */
#if defined(NF_SIMD_AVX2)
enum { TILE_ROWS = 3, TILE_VECTORS = 4, HELD_VECTORS = 1 };
#else
enum { TILE_ROWS = 6, TILE_VECTORS = 2, HELD_VECTORS = 2 };
#endif
enum { WIDTH = TILE_VECTORS * NF_LANES, NARROW_WIDTH = TILE_VECTORS * NF_NARROW_LANES };
_Static_assert(NF_PATCH % TILE_ROWS == 0 && NF_SLAB % WIDTH == 0, "tiles divide a patch");
_Static_assert(NF_WIDE_PATCH % NARROW_WIDTH == 0, "narrow tiles divide a wide patch");

#define EACH_ROW(r) NF_UNROLL for (int(r) = 0; (r) < TILE_ROWS; (r)++)
#define EACH_VECTOR(v) NF_UNROLL for (int(v) = 0; (v) < TILE_VECTORS; (v)++)

/* The same address, but the compiler cannot share loads from it with earlier ones. */
NF_ALWAYS_INLINE const void *anew(const void *address) {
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

NF_ALWAYS_INLINE void prefetch(target to, int width) {
    if (to.rows < TILE_ROWS || to.columns < width) return;
    EACH_ROW(r) {
        for (int at = 0; at < width; at += NF_LINE)
            __builtin_prefetch(to.cells + r * to.pitch + at);
        __builtin_prefetch(to.cells + r * to.pitch + width - 1);
    }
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
            right = anew(right);
            EACH_VECTOR(v) {
                if (r == 0 || v >= HELD_VECTORS) onward[v] = nf_vec_load(right + v * NF_LANES);
                const nf_vec sum = by_fma ? nf_vec_fma(there, one, onward[v]) : there + onward[v];
                least[r][v] = nf_vec_min(least[r][v], sum);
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
            right = anew(right);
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

/* A strip stays in the first cache while the rows of `left` pass by. */
NF_ALWAYS_INLINE void relax_strips(bool by_fma, const nf_floyd_round *round, const nf_real *left,
                                   const nf_real *right, target to) {
    for (int64_t c = 0; c < to.columns; c += WIDTH)
        for (int64_t r = 0; r < to.rows; r += TILE_ROWS)
            relax_tile(
                by_fma, round, left + r * round->block, right + c * round->block,
                (target){to.cells + r * to.pitch + c, to.pitch, to.rows - r, to.columns - c});
}

static void relax(const nf_floyd_round *round, const nf_real *left, const nf_real *right,
                  target to) {
    if (NF_CAN_ADD_BY_FMA && round->adds_by_fma)
        relax_strips(true, round, left, right, to);
    else
        relax_strips(false, round, left, right, to);
}

static void relax_narrow(const nf_floyd_round *round, const uint32_t *left, const uint16_t *right,
                         target to) {
    for (int64_t c = 0; c < to.columns; c += NARROW_WIDTH)
        for (int64_t r = 0; r < to.rows; r += TILE_ROWS)
            relax_narrow_tile(
                round, left + r * round->block, (const nf_narrow *)(right + c * round->block),
                (target){to.cells + r * to.pitch + c, to.pitch, to.rows - r, to.columns - c});
}

static void update(const nf_floyd_round *round, nf_patch patch, bool narrow) {
    const int64_t left = patch.row * round->block, right = patch.column * round->block;
    const target to = {nf_cell_at(round->matrix, patch.row, patch.column), round->matrix->n,
                       patch.row_end - patch.row, patch.column_end - patch.column};
    if (narrow)
        relax_narrow(round, round->narrow_to + left, round->narrow_from + right, to);
    else
        relax(round, (nf_real *)round->to_pivots + left, (nf_real *)round->from_pivots + right, to);
}

static void fill_infinity(nf_real *cells, int64_t count) {
    for (int64_t at = 0; at < count; at++) cells[at] = NF_REAL_INFINITY;
}

/* These runs are short, and GCC's memcpy would be slow to start. */
static inline void copy_cells(nf_real *to, const nf_real *from, int64_t count) {
    int64_t at = 0;
    for (; at + NF_LANES <= count; at += NF_LANES) nf_vec_store(to + at, nf_vec_load(from + at));
    for (; at < count; at++) to[at] = from[at];
}

/* Copies the cells from (row, column) on, with infinity past the matrix's edge. */
static void gather(const nf_paths_matrix *matrix, int64_t row, int64_t column, target to) {
    for (int64_t r = 0; r < to.rows; r++) {
        nf_real *line = to.cells + r * to.pitch;
        const int64_t inside =
            row + r < matrix->n ? nf_max(0, nf_min(to.columns, matrix->n - column)) : 0;
        const int64_t below = matrix->symmetric ? nf_max(0, nf_min(inside, row + r - column)) : 0;
        for (int64_t c = 0; c < below; c++) line[c] = *nf_cell_at(matrix, column + c, row + r);
        if (inside > below)
            copy_cells(line + below, nf_cell_at(matrix, row + r, column + below), inside - below);
        fill_infinity(line + inside, to.columns - inside);
    }
}

static target next_block(const nf_floyd_round *round) {
    return (target){round->next_pivots, round->block, round->block, round->block};
}

static void take_next(const nf_floyd_round *round) {
    const int64_t first = round->first + round->count;
    gather(round->matrix, first, first, next_block(round));
}

static int64_t close_next(const nf_floyd_round *round) {
    const int64_t first = round->first + round->count, pitch = round->block;
    const int64_t count = nf_min(pitch, round->matrix->n - first);
    nf_real *cells = round->next_pivots;
    if (round->count > 0)
        relax(round, (nf_real *)round->to_pivots + first * pitch,
              (nf_real *)round->from_pivots + first * pitch,
              (target){cells, pitch, count, nf_round_up(count, WIDTH)});
    for (int64_t k = 0; k < count; k++) {
        if (cells[k * pitch + k] < 0) return first + k;
        for (int64_t r = 0; r < count; r++) {
            const nf_vec there = nf_vec_splat(cells[r * pitch + k]);
            for (int64_t c = 0; c < count; c += NF_LANES)
                lower(cells + r * pitch + c, there + nf_vec_load(cells + k * pitch + c));
        }
    }
    /* Rounding can leave a trace of a cycle of weight 0. */
    for (int64_t k = 0; k < count; k++) cells[k * pitch + k] = 0;
    return NF_NO_NODE;
}

static inline uint16_t narrowed(nf_real value) {
    return (uint16_t)(int32_t)nf_lesser(value, NF_NARROW_INFINITY);
}

static bool fits_narrow(const nf_real *values, int64_t count) {
    nf_vec_bits too_large = {0};
    for (int64_t at = 0; at < count; at += NF_LANES) {
        const nf_vec value = nf_vec_load(values + at);
        too_large |= (value > nf_vec_splat(NF_NARROW_MOST)) & (value < NF_REAL_INFINITY);
    }
    return !nf_vec_any(too_large);
}

static bool narrow_panels(const nf_floyd_round *round, int64_t node) {
    const int64_t block = round->block, start = node * block, size = NF_SLAB * block;
    const nf_real *to = round->to_pivots, *from = round->from_pivots;
    if (!fits_narrow(to + start, size) || !fits_narrow(from + start, size)) return false;
    for (int64_t at = start; at < start + size; at++)
        round->narrow_to[at] = narrowed(to[at]) * 0x10001U;
    for (int64_t column = node; column < node + NF_SLAB; column += WIDTH) {
        const int64_t within = column % NARROW_WIDTH;
        uint16_t *strip = round->narrow_from + (column - within) * block + within;
        for (int64_t k = 0; k < round->count; k++)
            for (int c = 0; c < WIDTH; c++)
                strip[k * NARROW_WIDTH + c] = narrowed(from[column * block + k * WIDTH + c]);
    }
    return true;
}

static void fill_strip(const nf_floyd_round *round, int64_t column) {
    const nf_paths_matrix *matrix = round->matrix;
    const int64_t first = round->first, block = round->block;
    const nf_real *pivots = round->pivots;
    nf_real *strip = (nf_real *)round->from_pivots + column * block;
    if (column >= first && column < first + block) {
        for (int64_t k = 0; k < block; k++)
            copy_cells(strip + k * WIDTH, pivots + k * block + column - first, WIDTH);
    } else {
        _Alignas(NF_VECTOR_BYTES) nf_real before[NF_MOST_PIVOTS * WIDTH];
        gather(matrix, first, column, (target){before, WIDTH, round->count, WIDTH});
        fill_infinity(strip, block * WIDTH);
        relax(round, pivots, before, (target){strip, WIDTH, round->count, WIDTH});
    }
    if (column >= matrix->n || (matrix->symmetric && column < first)) return;
    for (int64_t k = 0; k < round->count; k++)
        copy_cells(nf_cell_at(matrix, first + k, column), strip + k * WIDTH,
                   nf_min(WIDTH, matrix->n - column));
}

/* Other cores hold the cells of the panels, and stores would wait for one line after another. */
static void claim_cells(target of) {
    for (int64_t r = 0; r < of.rows; r++) {
        const nf_real *line = of.cells + r * of.pitch;
        for (int64_t c = 0; c < of.columns; c += NF_LINE) nf_prefetch_to_write(line + c);
        nf_prefetch_to_write(line + of.columns - 1);
    }
}

static void claim_slab(const nf_floyd_round *round, int64_t node) {
    const nf_paths_matrix *matrix = round->matrix;
    const int64_t start = node * round->block, size = NF_SLAB * round->block;
    if (node < matrix->n && (!matrix->symmetric || node >= round->first))
        claim_cells((target){nf_cell_at(matrix, round->first, node), matrix->n, round->count,
                             nf_min(NF_SLAB, matrix->n - node)});
    claim_cells((target){(nf_real *)round->to_pivots + start, 0, 1, size});
    claim_cells((target){(nf_real *)round->from_pivots + start, 0, 1, size});
}

static bool fill_panels(const nf_floyd_round *round, int64_t node) {
    const int64_t block = round->block;
    nf_real *rows = (nf_real *)round->to_pivots + node * block;
    claim_slab(round, node);
    if (node >= round->first && node < round->first + block)
        fill_infinity(rows, NF_SLAB * block); /* other tasks are writing those cells */
    else
        gather(round->matrix, node, round->first, (target){rows, block, NF_SLAB, block});
    for (int64_t column = node; column < node + NF_SLAB; column += WIDTH) fill_strip(round, column);
    return round->narrow_to && narrow_panels(round, node);
}

const nf_minplus_kernels NF_VARIANT(nf_minplus_kernels_for) = {take_next, close_next, fill_panels,
                                                               update};
