#include "jobs/kmeans/plus_plus.h"

#include "core/memory.h"
#include "core/random.h"

nf_status nf_seeding_open(nf_context *context, nf_device device, int trials, int64_t places,
                          nf_seeding *seeding) {
    const char *what = "the start";
    *seeding = (nf_seeding){.trials = trials};
    NF_TRY(nf_alloc(context, device, trials * places, sizeof(double), what, &seeding->potentials));
    NF_TRY(nf_alloc(context, device, trials, sizeof(double), what, &seeding->totals));
    return nf_alloc(context, device, trials, sizeof(nf_draw), what, &seeding->draws);
}

int nf_choose_candidate(const nf_seeding *seeding, int64_t places) {
    double totals[NF_MOST_TRIALS] = {0};
    for (int64_t place = 0; place < places; place++)
        for (int trial = 0; trial < seeding->trials; trial++)
            totals[trial] += seeding->potentials[trial * places + place];
    int best = 0;
    for (int trial = 0; trial < seeding->trials; trial++)
        if ((seeding->totals[trial] = totals[trial]) < totals[best]) best = trial;
    for (int trial = 0; trial < seeding->trials; trial++)
        seeding->draws[trial] = nf_draw_among(seeding->potentials + best * places, places,
                                              seeding->uniforms[trial] * totals[best]);
    return best;
}

nf_status nf_plus_plus(nf_context *context, const nf_seeder *seeder, int64_t k,
                       nf_seeding *seeding) {
    for (int64_t round = 0; round < k; round++) {
        for (int trial = 0; trial < seeding->trials; trial++)
            seeding->uniforms[trial] = nf_random_at(seeder->seed, (*seeder->uniforms_drawn)++);
        NF_TRY(seeder->measure(context, seeder->user, seeding, round));
        NF_TRY(seeder->choose(context, seeder->user, seeding, round));
        if (round + 1 < k) NF_TRY(seeder->draw(context, seeder->user, seeding, round));
    }
    return NF_OK;
}
