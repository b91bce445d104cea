/* Pruned min-plus product:
 *     C[i, j] = min(C[i, j], A[i, k] + B[k, j]) for k with A[i, k] + min_j B[k, j] < max_j C[i, j],
 * where j runs over a span. jobs/paths/ops.h says why that is exact. A span of one row stays in
 * registers; A and B are as in tiles.h. Part of minplus.c. */
#ifndef NF_JOBS_PATHS_CPU_PRUNED_H
#define NF_JOBS_PATHS_CPU_PRUNED_H

#include "jobs/paths/cpu/tiles.h"

enum { SPAN_VECTORS = 4, SPAN = SPAN_VECTORS * NF_LANES, STRIPS = SPAN / WIDTH };

/* Pivots go in runs, whose lines fit the L1 cache, and whose bits fit a word. */
enum { RUN = NF_PATCH / 2 };

_Static_assert(RUN <= 64 && RUN % NF_LANES == 0, "a run is whole vectors, and fits a word");
_Static_assert(SPAN % WIDTH == 0, "a span is whole strips");

#define EACH_OF_SPAN(v) NF_UNROLL for (int(v) = 0; (v) < SPAN_VECTORS; (v)++)

static inline nf_real *minima_in_strip(const nf_floyd_round *round, int64_t column) {
    return (nf_real *)round->minima + column / WIDTH * round->block;
}

static inline void find_minima(const nf_floyd_round *round, int64_t column) {
    const nf_real *line = (nf_real *)round->from_pivots + column * round->block;
    nf_real *minima = minima_in_strip(round, column);
    for (int64_t k = 0; k < round->block; k++, line += WIDTH) {
        nf_vec least = nf_vec_load(line);
        EACH_VECTOR(v) least = nf_vec_min(least, nf_vec_load(line + v * NF_LANES));
        minima[k] = nf_vec_least(least);
    }
}

NF_ALWAYS_INLINE void minima_in_span(const nf_floyd_round *round, int64_t column, int64_t pivot,
                                     nf_real minima[RUN]) {
    const nf_real *first = minima_in_strip(round, column) + pivot;
    for (int k = 0; k < RUN; k += NF_LANES) {
        nf_vec least = nf_vec_load(first + k);
        for (int strip = 1; strip < STRIPS; strip++)
            least = nf_vec_min(least, nf_vec_load(first + strip * round->block + k));
        nf_vec_store(minima + k, least);
    }
}

NF_ALWAYS_INLINE uint64_t kept_pivots(const nf_real *cells, const nf_real *left,
                                      const nf_real minima[RUN]) {
    nf_vec most = nf_vec_load(cells);
    NF_UNROLL for (int v = 1; v < SPAN_VECTORS; v++) most =
        nf_vec_max(most, nf_vec_load(cells + v * NF_LANES));
    most = nf_vec_splat(nf_vec_greatest(most));
    uint64_t kept = 0;
    for (int k = 0; k < RUN; k += NF_LANES) {
        const nf_vec bound = nf_vec_load(left + k) + nf_vec_load(minima + k);
        kept |= (uint64_t)nf_lanes_below(bound, most) << k;
    }
    return kept;
}

/* Without this, GCC rebuilds each address from its parts, which takes more instructions than the
 * sums. */
NF_ALWAYS_INLINE const nf_real *opaque(const nf_real *address) {
    __asm__("" : "+r"(address));
    return address;
}

NF_ALWAYS_INLINE void relax_span(bool by_fma, nf_real *cells, const nf_real *left,
                                 const nf_real *const strips[STRIPS], uint64_t kept, nf_vec one) {
    nf_vec least[SPAN_VECTORS];
    EACH_OF_SPAN(v) least[v] = nf_vec_load(cells + v * NF_LANES);
    for (; kept; kept &= kept - 1) {
        const size_t k = (unsigned)__builtin_ctzll(kept);
        const nf_vec there = nf_vec_splat(left[k]);
        NF_UNROLL for (int strip = 0; strip < STRIPS; strip++) {
            const nf_real *line = opaque(strips[strip] + k * WIDTH);
            nf_vec *own = least + strip * TILE_VECTORS;
            EACH_VECTOR(v) {
                const nf_vec onward = nf_vec_load(line + v * NF_LANES);
                own[v] = nf_vec_min(nf_vec_add(by_fma, there, onward, one), own[v]);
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
    const nf_real *strips[STRIPS];
    NF_UNROLL for (int at = 0; at < STRIPS; at++) strips[at] = opaque(right + at * block * WIDTH);
    const nf_vec one = nf_hidden_one();
    nf_real *cells = nf_cell_at(round->matrix, patch.row, column);
    _Alignas(NF_VECTOR_BYTES) nf_real minima[RUN];
    minima_in_span(round, column, pivot, minima);
    uint64_t next = kept_pivots(cells, left, minima);
    for (int64_t rest = patch.row_end - patch.row - 1;; rest--, cells += n, left += block) {
        const uint64_t kept = next;
        if (rest >= ROWS_AHEAD) prefetch_cells(cells + ROWS_AHEAD * n, SPAN);
        if (rest > 0) next = kept_pivots(cells + n, left + block, minima);
        if (kept) relax_span(by_fma, cells, left, strips, kept, one);
        if (rest == 0) return;
    }
}

/* The patch is a whole number of spans wide. A last run may end in the panels' padding, which is
 * infinite. */
static inline void relax_pruned(const nf_floyd_round *round, nf_patch patch) {
    for (int64_t column = patch.column; column < patch.column_end; column += SPAN)
        for (int64_t pivot = 0; pivot < round->count; pivot += RUN) {
            if (NF_CAN_ADD_BY_FMA && round->adds_by_fma)
                relax_run(true, round, patch, column, pivot);
            else
                relax_run(false, round, patch, column, pivot);
        }
}

/* Pruning pays where it keeps less than these shares of the pivots. */
static const double SHARE_AGAINST_WHOLE = 0.6;
static const double SHARE_AGAINST_NARROW = NF_BY_PRECISION(NF_VECTOR_BYTES == 64 ? 0.25 : 0.1, 0);

/* Tries the first run of pivots on a few spans along the patch's diagonal. */
static inline bool pruning_pays(const nf_floyd_round *round, nf_patch patch, bool narrow) {
    enum { SAMPLES = 8 };
    const int64_t spans = (patch.column_end - patch.column) / SPAN;
    if (spans == 0 || round->always_prunes) return spans > 0;
    int kept = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const int64_t row = patch.row + (patch.row_end - patch.row) * sample / SAMPLES;
        const int64_t column = patch.column + spans * sample / SAMPLES * SPAN;
        _Alignas(NF_VECTOR_BYTES) nf_real minima[RUN];
        minima_in_span(round, column, 0, minima);
        const nf_real *left = (nf_real *)round->to_pivots + row * round->block;
        kept +=
            __builtin_popcountll(kept_pivots(nf_cell_at(round->matrix, row, column), left, minima));
    }
    return kept < (narrow ? SHARE_AGAINST_NARROW : SHARE_AGAINST_WHOLE) * SAMPLES * RUN;
}

#endif
