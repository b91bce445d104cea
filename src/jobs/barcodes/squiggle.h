/* Simulating the current of a strand of DNA. It has faults that neither the designer nor the
 * decoder assumes: errors of the model itself, heavy tails, steps back, a slow sensor and coloured
 * noise. */
#ifndef NF_JOBS_BARCODES_SQUIGGLE_H
#define NF_JOBS_BARCODES_SQUIGGLE_H

#include "jobs/barcodes/chemistry.h"

typedef struct nf_squiggle {
    const nf_chemistry *chemistry;
    uint64_t pore_seed; /* of the model's errors, which all reads share */
    double noise;
    nf_draws timing, errors;
    float *samples; /* in the model's scale; NULL only counts them */
    int64_t count, room;
    uint32_t kmer, last_kmer;
    int bases;
    double sensed, hiss;
} nf_squiggle;

nf_squiggle nf_start_squiggle(const nf_chemistry *chemistry, uint64_t pore_seed, double noise,
                              nf_draws *draws, float *samples, int64_t room);

void nf_hold_level(nf_squiggle *signal, double level, int64_t samples);
void nf_pass_bases(nf_squiggle *signal, const uint8_t *bases, int count);
void nf_pass_random_bases(nf_squiggle *signal, int64_t count);

#endif
