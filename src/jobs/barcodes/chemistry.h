/* What turns a barcode into its expected signal: the pore model and the flanks. Bases are 0 to 3
 * for ACGT, and levels are scaled to mean 0 and deviation 1 over all k-mers. */
#ifndef NF_JOBS_BARCODES_CHEMISTRY_H
#define NF_JOBS_BARCODES_CHEMISTRY_H

#include <math.h>
#include <string.h>

#include "core/random.h"
#include "jobs/barcodes/ops.h"
#include "nearfar/barcodes.h"

enum {
    NF_SHORTEST_BARCODE = 4,
    NF_LONGEST_FLANK = 100,
    NF_LONGEST_CONSTRUCT = NF_LONGEST_BARCODE + 2 * NF_LONGEST_FLANK,
    NF_MOST_BARCODES = 100000
};

typedef struct nf_barcode {
    uint8_t bases[NF_LONGEST_BARCODE];
} nf_barcode;

typedef struct nf_flank {
    uint8_t bases[NF_LONGEST_FLANK];
    int length;
} nf_flank;

typedef struct nf_flanks {
    nf_flank front, rear;
    nf_flank adapter; /* what the pore reads before the front flank, where that is known */
    int strands;      /* 2 if a read ends with the reverse complement */
} nf_flanks;

typedef struct nf_chemistry {
    nf_flanks flanks;
    int k, length; /* of a k-mer, and of a barcode */
    int states;    /* the k-mers that take in a base of the barcode */
    float *levels;
} nf_chemistry;

nf_status nf_read_flanks(nf_context *context, const char *text, nf_flanks *flanks);

/* Those of the options, or else of the kit, or NULL. */
static inline const char *nf_flanks_of(const char *given, const nf_kit *kit) {
    return given || !kit ? given : kit->flanks;
}
nf_status nf_read_chemistry(nf_context *context, const nf_array *pore_model, const char *flanks,
                            int length, nf_chemistry *chemistry);

/* Checks a kit, and encodes it with room for `room` barcodes, if that is more. */
nf_status nf_read_kit(nf_context *context, const nf_kit *kit, int64_t room, nf_barcode **barcodes,
                      int *length);

/* Names the first barcode that repeats an earlier one. */
nf_status nf_refuse_repeats(nf_context *context, const nf_kit *kit, const nf_barcode *barcodes);

void nf_reverse_complement(const uint8_t *bases, int count, uint8_t *to);

/* Writes the letters and a terminator, and returns the end of both. */
char *nf_spell_bases(const uint8_t *bases, int count, char *to);

/* A barcode between its flanks. Strand 1 is the reverse complement. */
typedef struct nf_construct {
    uint8_t bases[NF_LONGEST_CONSTRUCT];
    int length, first; /* the barcode starts at `first` */
} nf_construct;

/* With at most `reach` bases on each side. The adapter counts as a part of strand 0's front. */
void nf_build_construct(const nf_chemistry *chemistry, const nf_barcode *barcode, int strand,
                        int reach, bool with_adapter, nf_construct *construct);

/* The level of each k-mer; returns how many there are. */
int nf_levels_of(const nf_chemistry *chemistry, const uint8_t *bases, int count, float *levels);

/* Those of the barcode's states. */
void nf_expected_signal(const nf_chemistry *chemistry, const nf_barcode *barcode, int strand,
                        float *levels);

/* How levels become whole numbers. To pass over a level costs least + slope d^2, up to `most`,
 * where d is its difference from the nearer neighbour: alike levels merge into one event. */
typedef struct nf_quantizer {
    float unit; /* steps for one deviation */
    float least, slope, most;
} nf_quantizer;

void nf_quantize(const nf_quantizer *how, const float *levels, int count, nf_state *states);

/* A table of all-zero barcodes, and setting one of them. */
nf_status nf_open_table(nf_context *context, int64_t count, int states, nf_state_table *table);
void nf_set_states(const nf_state_table *table, int64_t barcode, const nf_state *states);

/* Independent streams of random numbers, so that no result depends on the order of tasks. */
typedef struct nf_draws {
    uint64_t seed, drawn;
} nf_draws;

static inline nf_draws nf_draws_for(uint64_t seed, uint64_t stream) {
    return (nf_draws){(uint64_t)(nf_random_at(seed, stream) * 0x1p53), 0};
}

static inline double nf_draw(nf_draws *draws) {
    return nf_random_at(draws->seed, draws->drawn++);
}

static inline int64_t nf_draw_below(nf_draws *draws, int64_t end) {
    return (int64_t)(nf_draw(draws) * (double)end);
}

static inline void nf_draw_bases(nf_draws *draws, int count, uint8_t *bases) {
    for (int at = 0; at < count; at++) bases[at] = (uint8_t)nf_draw_below(draws, 4);
}

static inline nf_barcode nf_draw_barcode(nf_draws *draws, int length) {
    nf_barcode barcode = {{0}};
    nf_draw_bases(draws, length, barcode.bases);
    return barcode;
}

#endif
