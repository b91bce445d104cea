/* The min-plus kernels of blocked Floyd-Warshall on the CPU. jobs/paths/ops.h has the formula, and
 * nf_floyd_round the layout. */
#ifndef NF_JOBS_PATHS_CPU_MINPLUS_H
#define NF_JOBS_PATHS_CPU_MINPLUS_H

#include "core/isa.h"
#include "jobs/paths/ops.h"

/* Work is cut at multiples of NF_PATCH, which the register tile of every instruction set divides.
 * Columns in 16-bit lanes are cut at multiples of NF_WIDE_PATCH. Neither depends on the
 * instruction set, so neither do the bits. */
enum { NF_PATCH = 96, NF_WIDE_PATCH = 2 * NF_PATCH, NF_MOST_PIVOTS = 2 * NF_PATCH };

/* The panels are filled in blocks of this many nodes, which the tile's width divides. */
enum { NF_NODE_BLOCK = NF_PATCH / 3 };

typedef struct nf_floyd_round {
    const nf_paths_matrix *matrix;
    /* Pivots in a full round: a multiple of NF_PATCH, or of NF_NODE_BLOCK if that holds all. */
    int64_t block;
    int64_t first, count; /* this round's */
    bool adds_by_fma, always_prunes;
    void *pivots; /* (block, block), closed */
    void *next_pivots;
    /* The panels, for n rounded up to NF_WIDE_PATCH: the distances to the pivots as (n, block), and
     * those from them as strips, each (block, the tile's width). */
    void *to_pivots, *from_pivots;
    /* The least of each line of each strip, as (strips, block). NULL prunes nothing. */
    void *minima;
    bool *pruned;        /* set once an update is; atomic */
    uint32_t *narrow_to; /* each number twice, to be broadcast by a plain load; or NULL */
    uint16_t *narrow_from;
} nf_floyd_round;

typedef struct nf_patch {
    int64_t row, row_end, column, column_end;
} nf_patch;

typedef struct nf_minplus_kernels {
    int64_t strip_width;
    /* Copies the next round's block from the matrix. */
    void (*take_next)(const nf_floyd_round *round);

    /* Applies this round to that block, and closes it. Returns a node on a negative cycle, or
     * NF_NO_NODE. */
    int64_t (*close_next)(const nf_floyd_round *round);

    /* Fills the panels for NF_NODE_BLOCK nodes, and finishes the pivots' rows in those columns.
     * Returns whether the narrow panels hold them exactly. */
    bool (*fill_panels)(const nf_floyd_round *round, int64_t node);

    /* Applies the round to a patch of other rows than the pivots'. */
    void (*update)(const nf_floyd_round *round, nf_patch patch, bool narrow);
} nf_minplus_kernels;

const nf_minplus_kernels *nf_minplus_kernels_for(nf_isa isa, nf_dtype dtype);

#endif
