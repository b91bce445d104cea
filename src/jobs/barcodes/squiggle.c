#include "jobs/barcodes/squiggle.h"

#include <math.h>

/* Deviations are in the model's scale, and times in samples. */
static const double MODEL_ERROR = 0.06, VISIT_ERROR = 0.13, SAMPLE_ERROR = 0.13;
static const double MEAN_DWELL = 9, STEP_BACK = 0.01, SENSOR_LAG = 0.25, HISS_MEMORY = 0.3;

/* Of deviation 1, from a uniform number. Its tails are heavier than a normal one's. */
static double logistic(double uniform) {
    return 0.5513 * log((uniform + 0x1p-54) / (1 - uniform));
}

/* Nearly normal, as the sum of four uniform numbers. */
static double bell(nf_draws *draws) {
    const uint64_t bits = (uint64_t)(nf_draw(draws) * 0x1p48);
    const uint64_t sum = (bits & 4095) + (bits >> 12 & 4095) + (bits >> 24 & 4095) + (bits >> 36);
    return ((double)sum - 8190) * (1.7320508 / 4096);
}

nf_squiggle nf_start_squiggle(const nf_chemistry *chemistry, uint64_t pore_seed, double noise,
                              nf_draws *draws, float *samples, int64_t room) {
    const uint64_t seed = (uint64_t)(nf_draw(draws) * 0x1p53);
    return (nf_squiggle){
        chemistry, pore_seed,   noise, nf_draws_for(seed, 0), nf_draws_for(seed, 1),
        samples,   .room = room};
}

void nf_hold_level(nf_squiggle *signal, double level, int64_t samples) {
    const int64_t end = nf_min(signal->count + samples, signal->room);
    const double fresh = sqrt(1 - HISS_MEMORY * HISS_MEMORY) * SAMPLE_ERROR * signal->noise;
    for (int64_t at = signal->count; signal->samples && at < end; at++) {
        signal->sensed = level + SENSOR_LAG * (signal->sensed - level);
        signal->hiss = HISS_MEMORY * signal->hiss + fresh * bell(&signal->errors);
        signal->samples[at] = (float)(signal->sensed + signal->hiss);
    }
    signal->count = end;
}

/* A dwell is the sum of a short wait and a long one. One under half a sample is a skip. */
static void visit(nf_squiggle *signal, uint32_t kmer) {
    const double quick = -0.2 * log(1 - nf_draw(&signal->timing));
    const double slow = -0.8 * log(1 - nf_draw(&signal->timing));
    double level = signal->chemistry->levels[kmer];
    if (signal->samples)
        level += signal->noise * (MODEL_ERROR * logistic(nf_random_at(signal->pore_seed, kmer)) +
                                  VISIT_ERROR * logistic(nf_draw(&signal->errors)));
    nf_hold_level(signal, level, (int64_t)(MEAN_DWELL * (quick + slow) + 0.5));
}

void nf_pass_bases(nf_squiggle *signal, const uint8_t *bases, int count) {
    const int k = signal->chemistry->k;
    for (int at = 0; at < count; at++) {
        signal->last_kmer = signal->kmer;
        signal->kmer = (signal->kmer << 2 | bases[at]) & ((1U << 2 * k) - 1);
        signal->bases += signal->bases <= k;
        if (signal->bases < k) continue;
        visit(signal, signal->kmer);
        if (signal->bases == k || nf_draw(&signal->timing) >= STEP_BACK) continue;
        visit(signal, signal->last_kmer);
        visit(signal, signal->kmer);
    }
}

void nf_pass_random_bases(nf_squiggle *signal, int64_t count) {
    for (int64_t at = 0; at < count; at++) {
        uint8_t base;
        nf_draw_bases(&signal->timing, 1, &base);
        nf_pass_bases(signal, &base, 1);
    }
}
