/* Greedy k-means++ (Arthur and Vassilvitskii, 2007), under any distance.
 *
 * A row's potential is its weight times `closest`, its distance to the nearest centre so far. For
 * each centre, some candidates are drawn by potential, and the one that gains most wins.
 *
 * Centres are chosen in epochs, and only an epoch's end reads all rows. It starts with a sample of
 * the rows by potential. The candidates are drawn from the same, stale potentials, and each is
 * accepted with the share of its potential that is left, which makes the draws exact. Gains are
 * estimated on the sample (Horvitz and Thompson, 1952). A row that holds much potential is always
 * in it, so a small, far cluster is never missed. */
#ifndef NF_JOBS_KMEANS_PLUS_PLUS_H
#define NF_JOBS_KMEANS_PLUS_PLUS_H

#include "core/context.h"
#include "core/random.h"

NF_BEGIN_C

/* Takes a row with the probability min(1, size * potential / total). */
typedef struct nf_sampling {
    uint64_t seed, first_uniform;
    double total, size;
} nf_sampling;

typedef struct nf_sampled_row {
    int64_t row;
    double closest, potential, uniform;
} nf_sampled_row;

/* A row's uniform goes by its rank among the rows with weight, so the others have no effect. */
NF_INLINE double nf_uniform_of(const nf_sampling *rule, int64_t rank) {
    return nf_random_at(rule->seed, rule->first_uniform + (uint64_t)rank);
}

NF_INLINE bool nf_is_sampled(const nf_sampling *rule, nf_sampled_row row) {
    return row.uniform * rule->total < row.potential * rule->size;
}

/* On the host. The order of its rows has no effect on the centres. */
typedef struct nf_row_sample {
    nf_sampled_row *rows;
    int64_t count, room;
} nf_row_sample;

/* A candidate that is nearer than `closest` to the row at a place in the sample. */
typedef struct nf_gain {
    int32_t candidate, place;
    float share; /* their distance over `closest` */
} nf_gain;

/* On the host, in any order. `count` goes on past `room`, and the items are then of no use. */
typedef struct nf_gains {
    nf_gain *items;
    int64_t count, room;
} nf_gains;

/* The rows and their distance. */
typedef struct nf_seeder {
    /* Makes rows the centres from `first` on. Unless `total` is NULL, it then lowers `closest`, and
     * sums the potentials. */
    nf_status (*add)(nf_context *context, void *user, const int64_t *rows, int64_t first,
                     int64_t count, double *total);
    /* These two fill empty lists. Candidates are rows, and a gain numbers them from 0. */
    nf_status (*sample)(nf_context *context, void *user, const nf_sampling *rule,
                        nf_row_sample *sample);
    nf_status (*list)(nf_context *context, void *user, const nf_row_sample *sample,
                      const int64_t *candidates, int64_t count, nf_gains *gains);
    void *user;

    int64_t n, k; /* the first counts the rows with weight */
    uint64_t seed, *uniforms_drawn;
    int64_t least_sample; /* or 0 */
    /* For a call of `list`; they change only the speed. The first is at least 2, and the second at
     * least twice nf_sample_room. */
    int64_t most_candidates, gain_room;
} nf_seeder;

int nf_trials_for(int64_t k);
int64_t nf_sample_room(const nf_seeder *seeder);
double nf_plus_plus_bytes(const nf_seeder *seeder);

/* Goes on from one centre, which leaves the potential `total`. Fewer than k centres are `placed` if
 * no potential is left. */
nf_status nf_plus_plus(nf_context *context, const nf_seeder *seeder, double total, int64_t *placed);

NF_END_C

#endif
