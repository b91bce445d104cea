/* SIMD template: one round of blocked Floyd-Warshall. For the pivots K, in min-plus products,
 *     P = D[K, K]*,   D = min(D, D[:, K] (P D[K, :])).
 * D is row-major. The left panel is (n, block), and the right one is strips of (block, WIDTH). */
#include "jobs/paths/cpu/minplus.h"

#include "jobs/paths/cpu/pruned.h"

static void update(const nf_floyd_round *round, nf_patch patch, bool narrow) {
    if (round->minima && pruning_pays(round, patch, narrow)) {
        const int64_t rest = (patch.column_end - patch.column) % SPAN;
        patch.column_end -= rest;
        relax_pruned(round, patch);
        __atomic_store_n(round->pruned, true, __ATOMIC_RELAXED);
        patch.column = patch.column_end;
        patch.column_end += rest;
        narrow = false; /* the rest need not start on a narrow strip */
    }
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
    const int64_t block = round->block, start = node * block, size = NF_NODE_BLOCK * block;
    const nf_real *to = round->to_pivots, *from = round->from_pivots;
    if (!fits_narrow(to + start, size) || !fits_narrow(from + start, size)) return false;
    for (int64_t at = start; at < start + size; at++)
        round->narrow_to[at] = narrowed(to[at]) * 0x10001U;
    for (int64_t column = node; column < node + NF_NODE_BLOCK; column += WIDTH) {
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
    if (round->minima) find_minima(round, column);
    if (column >= matrix->n || (matrix->symmetric && column < first)) return;
    for (int64_t k = 0; k < round->count; k++)
        copy_cells(nf_cell_at(matrix, first + k, column), strip + k * WIDTH,
                   nf_min(WIDTH, matrix->n - column));
}

/* These cache lines are in other cores' caches, and stores would wait for one line after
 * another. */
static void prefetch_for_writing(target of) {
    for (int64_t r = 0; r < of.rows; r++) {
        const nf_real *line = of.cells + r * of.pitch;
        for (int64_t c = 0; c < of.columns; c += NF_LINE) nf_prefetch_to_write(line + c);
        nf_prefetch_to_write(line + of.columns - 1);
    }
}

static void prefetch_node_block(const nf_floyd_round *round, int64_t node) {
    const nf_paths_matrix *matrix = round->matrix;
    const int64_t start = node * round->block, size = NF_NODE_BLOCK * round->block;
    if (node < matrix->n && (!matrix->symmetric || node >= round->first))
        prefetch_for_writing((target){nf_cell_at(matrix, round->first, node), matrix->n,
                                      round->count, nf_min(NF_NODE_BLOCK, matrix->n - node)});
    prefetch_for_writing((target){(nf_real *)round->to_pivots + start, 0, 1, size});
    prefetch_for_writing((target){(nf_real *)round->from_pivots + start, 0, 1, size});
}

static bool fill_panels(const nf_floyd_round *round, int64_t node) {
    const int64_t block = round->block;
    nf_real *rows = (nf_real *)round->to_pivots + node * block;
    prefetch_node_block(round, node);
    if (node >= round->first && node < round->first + block)
        fill_infinity(rows, NF_NODE_BLOCK * block); /* other tasks are writing those cells */
    else
        gather(round->matrix, node, round->first, (target){rows, block, NF_NODE_BLOCK, block});
    for (int64_t column = node; column < node + NF_NODE_BLOCK; column += WIDTH)
        fill_strip(round, column);
    return round->narrow_to && narrow_panels(round, node);
}

const nf_minplus_kernels NF_VARIANT(nf_minplus_kernels_for) = {WIDTH, take_next, close_next,
                                                               fill_panels, update};
