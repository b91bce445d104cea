/* From a series' samples to the terms of bounds.h. Shared by the CPU and GPU. */
#ifndef NF_JOBS_MATRIX_PROFILE_TERMS_H
#define NF_JOBS_MATRIX_PROFILE_TERMS_H

#include "jobs/matrix_profile/pairs.h"

/* The filter's samples are the caller's times the scale. Levels are taken from the centre. */
typedef struct nf_mp_units {
    double scale, centre;
} nf_mp_units;

/* A series whose terms are being found, on the device that computes. */
typedef struct nf_mp_draft {
    nf_mp_series series;
    const nf_mp_units *units; /* of each channel */
    nf_mp_terms *terms;       /* those of the series */
    nf_mp_form *forms;
    double *norms; /* each window's a; in time, its A */
} nf_mp_draft;

NF_INLINE void nf_mp_weigh_under_z(const nf_mp_join *join, double greatest, bool is_skipped,
                                   nf_mp_terms *terms) {
    const double m = (double)join->length;
    const bool varies = !is_skipped && terms->weight * NF_MP_MOST_SIZE * NF_MP_MOST_SIZE >= 1;
    terms->size = varies ? sqrt(terms->weight / m) : NF_MP_MOST_SIZE;
    terms->factor = varies ? 1 / terms->size : 0;
    terms->weight = varies ? m : is_skipped ? 0x1p1000 : 0;
    const double fall = greatest * terms->factor; /* sqrt(m) A / a */
    terms->slack = join->error * fall * fall;
    terms->margin = 2 * join->error * fall * sqrt(m) * NF_MP_MOST_FALL;
}

/* Completes terms that hold the mean, and a^2 as the weight. The flags and A are known. */
NF_INLINE void nf_mp_weigh(const nf_mp_join *join, const nf_mp_draft *draft, int64_t channel,
                           int64_t window) {
    const double *samples = nf_mp_filtered(&draft->series, channel, window);
    const int64_t at = channel * draft->series.windows + window;
    const int flags = draft->series.flags[window];
    const bool is_skipped = (flags & (NF_MP_SKIPPED | NF_MP_UNBOUNDED)) != 0;
    const double entering = samples[join->length - 1], greatest = draft->norms[at];
    nf_mp_terms *terms = &draft->terms[at];
    terms->df = window > 0 ? (entering - samples[-1]) / 2 : 0;
    terms->dg = window > 0 ? entering - samples[0] - terms->mean - terms[-1].mean : 0;
    if (flags & NF_MP_EXTREME) draft->forms[at].factor = NAN;
    if (join->normalize == NF_NORMALIZE_Z) {
        nf_mp_weigh_under_z(join, greatest, is_skipped, terms);
        return;
    }
    const double level = samples[0] - draft->units[channel].centre + terms->mean;
    terms->factor = 1;
    terms->slack = join->error * greatest * greatest;
    terms->level =
        join->normalize == NF_NORMALIZE_NONE ? level * sqrt((double)join->length / 2) : 0;
    /* A level errs by under 4u of itself, and g^2 >= (1 - share) rounded^2 - error^2 / share. */
    const double rounding = 0x1p-100 / NF_MP_LEVEL_SHARE * terms->level * terms->level;
    terms->half_weight = is_skipped ? 0x1p1000 : terms->weight / 2 - terms->slack - rounding;
}

#endif
