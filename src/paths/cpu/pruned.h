/* Min-plus products that leave out the pivots which can lower nothing; paths/steps.h has the bound.
 * A span of one row stays in registers. Part of minplus.c. */
#ifndef NF_PATHS_CPU_PRUNED_H
#define NF_PATHS_CPU_PRUNED_H

#include "paths/cpu/tiles.h"

enum { SPAN_VECTORS = 4, SPAN = SPAN_VECTORS * NF_LANES, STRIPS = SPAN / WIDTH };

/* Pivots go in runs, whose strips fit the first cache. */
enum { RUN = NF_PATCH, WORDS = 2, WORD_PIVOTS = RUN / WORDS };

_Static_assert(SPAN % WIDTH == 0 && WIDTH * sizeof(nf_real) >= NF_LEAST_STRIP_BYTES, "whole strips");

#define EACH_OF_SPAN(v) NF_UNROLL for (int(v) = 0; (v) < SPAN_VECTORS; (v)++)

static inline nf_real *nearest_in_strip(const nf_floyd_round *round, int64_t column) {
    return (nf_real *)round->nearest + column / WIDTH * round->block;
}

static inline void find_nearest(const nf_floyd_round *round, int64_t column) {
    const nf_real *line = (nf_real *)round->from_pivots + column * round->block;
    nf_real *nearest = nearest_in_strip(round, column);
    for (int64_t k = 0; k < round->block; k++, line += WIDTH) {
        nf_vec least = nf_vec_load(line);
        EACH_VECTOR(v) least = nf_vec_min(least, nf_vec_load(line + v * NF_LANES));
        nearest[k] = nf_vec_least(least);
    }
}

NF_ALWAYS_INLINE void nearest_in_span(const nf_floyd_round *round, int64_t column, int64_t pivot,
                                      nf_real nearest[RUN]) {
    const nf_real *first = nearest_in_strip(round, column) + pivot;
    for (int k = 0; k < RUN; k += NF_LANES) {
        nf_vec least = nf_vec_load(first + k);
        for (int strip = 1; strip < STRIPS; strip++)
            least = nf_vec_min(least, nf_vec_load(first + strip * round->block + k));
        nf_vec_store(nearest + k, least);
    }
}

typedef struct pivot_set {
    uint64_t words[WORDS];
} pivot_set;

NF_ALWAYS_INLINE pivot_set useful_pivots(const nf_real *cells, const nf_real *left,
                                         const nf_real nearest[RUN]) {
    nf_vec most = nf_vec_load(cells);
    NF_UNROLL for (int at = NF_LANES; at < SPAN; at += NF_LANES)
        most = nf_vec_max(most, nf_vec_load(cells + at));
    most = nf_vec_splat(nf_vec_greatest(most));
    pivot_set useful = {{0}};
    NF_UNROLL for (int word = 0; word < WORDS; word++) {
        NF_UNROLL for (int bit = 0; bit < WORD_PIVOTS; bit += NF_LANES) {
            const int k = word * WORD_PIVOTS + bit;
            const nf_vec bound = nf_vec_load(left + k) + nf_vec_load(nearest + k);
            useful.words[word] |= (uint64_t)nf_lanes_below(bound, most) << bit;
        }
    }
    return useful;
}

/* Or GCC builds each address anew from its parts, which takes more instructions than the sums. */
NF_ALWAYS_INLINE const nf_real *opaque(const nf_real *address) {
    __asm__("" : "+r"(address));
    return address;
}

NF_ALWAYS_INLINE void relax_span(bool by_fma, nf_real *cells, const nf_real *left,
                                 const nf_real *right, int64_t block, pivot_set useful, nf_vec one) {
    if (!(useful.words[0] | useful.words[1])) return;
    nf_vec least[SPAN_VECTORS];
    EACH_OF_SPAN(v) least[v] = nf_vec_load(cells + v * NF_LANES);
    NF_UNROLL for (int word = 0; word < WORDS; word++) {
        const nf_real *to = opaque(left + word * WORD_PIVOTS), *strips[STRIPS];
        NF_UNROLL for (int at = 0; at < STRIPS; at++)
            strips[at] = opaque(right + (at * block + word * WORD_PIVOTS) * WIDTH);
        for (uint64_t bits = useful.words[word]; bits; bits &= bits - 1) {
            const size_t k = (unsigned)__builtin_ctzll(bits);
            const nf_vec there = nf_vec_splat(to[k]);
            const nf_real *lines[STRIPS];
            NF_UNROLL for (int at = 0; at < STRIPS; at++) lines[at] = opaque(strips[at] + k * WIDTH);
            EACH_OF_SPAN(v) {
                const nf_vec onward = nf_vec_load(lines[v / TILE_VECTORS] + v % TILE_VECTORS * NF_LANES);
                least[v] =
                    nf_vec_min(nf_vec_add(by_fma, there, onward, one), least[v]);
            }
        }
    }
    EACH_OF_SPAN(v) nf_vec_store(cells + v * NF_LANES, least[v]);
}

/* A row's pivots are found one row ahead, so that the branches on them resolve early. */
NF_ALWAYS_INLINE void relax_run(bool by_fma, const nf_floyd_round *round, nf_patch patch,
                                int64_t column, int64_t pivot) {
    enum { ROWS_AHEAD = 6 };
    const int64_t n = round->matrix->n, block = round->block;
    const nf_real *left = (nf_real *)round->to_pivots + patch.row * block + pivot;
    const nf_real *right = (nf_real *)round->from_pivots + column * block + pivot * WIDTH;
    const nf_vec one = nf_hidden_one();
    nf_real *cells = nf_cell_at(round->matrix, patch.row, column);
    _Alignas(NF_VECTOR_BYTES) nf_real nearest[RUN];
    nearest_in_span(round, column, pivot, nearest);
    pivot_set next = useful_pivots(cells, left, nearest);
    for (int64_t rest = patch.row_end - patch.row - 1;; rest--, cells += n, left += block) {
        const pivot_set useful = next;
        if (rest >= ROWS_AHEAD) prefetch_cells(cells + ROWS_AHEAD * n, SPAN);
        if (rest > 0) next = useful_pivots(cells + n, left + block, nearest);
        relax_span(by_fma, cells, left, right, block, useful, one);
        if (rest == 0) return;
    }
}

/* The patch is a whole number of spans wide. */
static inline void relax_pruned(const nf_floyd_round *round, nf_patch patch) {
    for (int64_t column = patch.column; column < patch.column_end; column += SPAN)
        for (int64_t pivot = 0; pivot < round->count; pivot += RUN) {
            if (NF_CAN_ADD_BY_FMA && round->adds_by_fma)
                relax_run(true, round, patch, column, pivot);
            else
                relax_run(false, round, patch, column, pivot);
        }
}

/* By the share of the pivots that a few spans along the patch's diagonal keep. */
static inline bool pruning_repays(const nf_floyd_round *round, nf_patch patch, bool narrow) {
    enum { SAMPLES = 8 };
    const int64_t spans = (patch.column_end - patch.column) / SPAN;
    if (spans == 0 || round->always_prunes) return spans > 0;
    int useful = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const int64_t row = patch.row + (patch.row_end - patch.row) * sample / SAMPLES;
        const int64_t column = patch.column + spans * sample / SAMPLES * SPAN;
        _Alignas(NF_VECTOR_BYTES) nf_real nearest[RUN];
        nearest_in_span(round, column, 0, nearest);
        const pivot_set found = useful_pivots(nf_cell_at(round->matrix, row, column),
                                              (nf_real *)round->to_pivots + row * round->block, nearest);
        for (int word = 0; word < WORDS; word++) useful += __builtin_popcountll(found.words[word]);
    }
    return useful < (narrow ? NF_BY_PRECISION(0.25, 0.05) : 0.6) * SAMPLES * RUN;
}

#endif
