/* Greedy k-means++ (Arthur and Vassilvitskii, 2007), under any distance.
 *
 * A point's potential is its weight times its distance to the closest centre so far. Each round
 * draws 2 + ln k candidates by potential, and keeps the one that leaves the least. Potentials are
 * summed by place: a tile of a table's rows, or one series. */
#ifndef NF_JOBS_KMEANS_PLUS_PLUS_H
#define NF_JOBS_KMEANS_PLUS_PLUS_H

#include <math.h>

#include "core/context.h"

NF_BEGIN_C

enum { NF_MOST_TRIALS = 23, NF_NOWHERE = -1 };

typedef struct nf_draw {
    int64_t place; /* NF_NOWHERE if no potential is left */
    double passed; /* how far into that place's potential */
} nf_draw;

/* The first place where the running sum exceeds `passed`. If rounding prevents that, the last
 * place that has potential. */
NF_INLINE nf_draw nf_draw_among(const double *potentials, int64_t count, double passed) {
    nf_draw draw = {NF_NOWHERE, 0};
    for (int64_t at = 0; at < count && passed >= 0; at++) {
        if (potentials[at] == 0) continue;
        draw.place = at;
        draw.passed = passed;
        passed -= potentials[at];
    }
    return draw;
}

/* The arrays lie on the device that chooses. */
typedef struct nf_seeding {
    int trials;
    double *points;     /* of a table, (1 + trials, d): the latest centre, then the candidates */
    double *potentials; /* (trials, places): what each candidate would leave */
    double *totals;     /* (trials): their sums */
    nf_draw *draws;     /* (trials), among the places */
    double uniforms[NF_MOST_TRIALS]; /* random, from 0 up to 1 */
} nf_seeding;

/* Allocates all but the points. */
nf_status nf_seeding_open(nf_context *context, nf_device device, int trials, int64_t places,
                          nf_seeding *seeding);

static inline int nf_trials_for(int64_t k) {
    return 2 + (int)log((double)k);
}

/* On the host: returns the candidate that leaves least, and turns the uniforms into draws. */
int nf_choose_candidate(const nf_seeding *seeding, int64_t places);

/* The distance, as three steps of a round. In round 0 all candidates are one random point. */
typedef nf_status (*nf_seeding_step)(nf_context *context, void *user, nf_seeding *seeding,
                                     int64_t round);
typedef struct nf_seeder {
    nf_seeding_step measure; /* writes the potentials */
    nf_seeding_step choose;  /* makes the best candidate centre `round`, and draws places */
    nf_seeding_step draw;    /* makes candidates of the draws */
    void *user;
    uint64_t seed, *uniforms_drawn;
} nf_seeder;

nf_status nf_plus_plus(nf_context *context, const nf_seeder *seeder, int64_t k,
                       nf_seeding *seeding);

NF_END_C

#endif
