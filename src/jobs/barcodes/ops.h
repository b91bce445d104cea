/* Barcodes: the loops that meet every barcode of a kit. The CPU and the CUDA module each fill
 * this table. All arguments lie on the host, and all arithmetic is on whole numbers. */
#ifndef NF_JOBS_BARCODES_OPS_H
#define NF_JOBS_BARCODES_OPS_H

#include "core/cuda_module.h"

NF_BEGIN_C

enum {
    NF_LONGEST_BARCODE = 64,
    NF_LONGEST_KMER = 10,
    NF_MOST_STATES = NF_LONGEST_BARCODE + NF_LONGEST_KMER - 1,
    NF_BLOCK = 32 /* barcodes, or reads, that lie side by side */
};

/* In deviations. Levels are clipped to it, so that a squared difference fits 16 bits. */
#define NF_FARTHEST_LEVEL 3.96f

/* A k-mer of an expected signal: its level, and the cost of passing over it. */
typedef struct nf_state {
    int16_t level, skip;
} nf_state;

typedef struct nf_state_row {
    int16_t levels[NF_BLOCK], skips[NF_BLOCK];
} nf_state_row;

/* One strand of a kit: for each block of barcodes, a row for each state. */
typedef struct nf_state_table {
    nf_state_row *rows;
    int64_t count;
    int states;
} nf_state_table;

NF_INLINE int64_t nf_table_rows(const nf_state_table *table) {
    return nf_ceil_div(table->count, NF_BLOCK) * table->states;
}

NF_INLINE nf_state_row *nf_rows_of(const nf_state_table *table, int64_t barcode) {
    return table->rows + barcode / NF_BLOCK * table->states;
}

/* ---- Design ----
 *
 * The distance between two expected signals a and b is D[states][states], where
 *     D[i][j] = min(D[i-1][j-1] + d, D[i-1][j] + min(d + NF_WARP_COST, skip a[i]),
 *                                    D[i][j-1] + min(d + NF_WARP_COST, skip b[j]))
 * with d = (a[i] - b[j])^2: DTW in which a level may also be lost. Row and column 0 sum the skips,
 * and |i - j| <= NF_BAND. Levels are in steps of 1/16, and D is capped at NF_OUTSIDE_BAND. */
enum {
    NF_BAND = 4,
    NF_WARP_COST = 13,
    NF_DISTANCE_UNIT = 256,
    NF_OUTSIDE_BAND = 10000,
    NF_FAR_LEVEL = 80
};

/* A candidate's signal on one strand, between NF_BAND states at NF_FAR_LEVEL, where nothing warps.
 */
typedef struct nf_level_probe {
    nf_state padded[NF_MOST_STATES + 2 * NF_BAND];
    int32_t own; /* the barcode that it would replace, and does not meet */
} nf_level_probe;

enum { NF_HALVING = 128, NF_OCTAVES = 36 };

/* Stands for the chance that two signals are confused: it halves with each NF_HALVING of distance,
 * and is 0 from `horizon` on. A kit's sum fits 64 bits, so its order does not matter. */
NF_INLINE uint64_t nf_confusion(int distance, int horizon) {
    if (distance >= horizon) return 0;
    const unsigned within = (unsigned)nf_min(horizon - distance, (int64_t)NF_OCTAVES * NF_HALVING);
    return (uint64_t)(NF_HALVING + within % NF_HALVING) << within / NF_HALVING;
}

/* ---- Decoding ----
 *
 * Viterbi over a barcode's states, in costs of 1/16 nat and levels of 1/32. An event is either
 * spurious, or the one emission of a later state. For each event, from arrive = entry, and for each
 * state in turn:
 *     V'     = min(V + stay, arrive + step + ((level - state.level)^2 weight >> 16))
 *     arrive = min(V, arrive + state.skip)
 * The barcode's cost is the least arrive + exit after its last state. Since stay >= 0, a path gains
 * only once a state, and no sum leaves 16 bits. */
enum { NF_NAT = 16, NF_LEVEL_UNIT = 32, NF_UNREACHED = 16384 };

typedef struct nf_event {
    int16_t level, weight, stay, step;
    int16_t entry, exit; /* of the flanks, if the barcode starts or ends just before this event */
} nf_event;

/* The events in which a barcode is sought, within a pool. There may be none. */
typedef struct nf_event_span {
    int32_t first, count;
} nf_event_span;

/* The least of these is the best fit: by cost, then barcode, then the event before which it ends.
 */
NF_INLINE uint64_t nf_pack_fit(int cost, int64_t barcode, int end) {
    return (uint64_t)(cost + 32768) << 48 | (uint64_t)barcode << 16 | (uint64_t)end;
}

NF_INLINE int64_t nf_barcode_of_fit(uint64_t fit) {
    return (uint32_t)(fit >> 16);
}

typedef struct nf_viterbi_work {
    const nf_state_table *table;
    const nf_event *pool;
    int64_t pool_size;
    const nf_event_span *spans;
    int64_t count;
    uint64_t *fits;                     /* for each span that has events */
    int16_t *costs;                     /* likewise, a row of whole blocks; or NULL */
    void *pending_fits, *pending_costs; /* on the GPU, between start and finish */
} nf_viterbi_work;

typedef struct nf_barcode_ops {
    /* Each probe's confusion, summed over the table. */
    nf_status (*sum_confusion)(nf_context *context, const nf_state_table *table,
                               const nf_level_probe *probes, int64_t count, int horizon,
                               uint64_t *sums);
    /* The host may do other work between these two, which lie within one scope. */
    nf_status (*start_viterbi)(nf_context *context, nf_viterbi_work *work);
    nf_status (*finish_viterbi)(nf_context *context, const nf_viterbi_work *work);
} nf_barcode_ops;

extern const nf_barcode_ops nf_barcode_cpu_ops;

static inline const nf_barcode_ops *nf_barcode_ops_of(const nf_context *context) {
    return context->device == NF_CUDA ? context->cuda->barcodes : &nf_barcode_cpu_ops;
}

NF_END_C

#endif
