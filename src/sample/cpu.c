/* The CPU's table of selection steps. */
#include "core/memory.h"
#include "core/progress.h"
#include "dtw/reference.h"
#include "sample/steps.h"

typedef struct state {
    double *scores; /* negative once picked or dropped */
    double *row;
    int64_t applied;
} state;

static nf_status begin(nf_context *context, nf_selection *selection) {
    state *own;
    NF_TRY(nf_alloc(context, NF_CPU, 1, sizeof *own, "the selection", &own));
    NF_TRY(nf_alloc(context, NF_CPU, selection->set.count, sizeof(double), "scores", &own->scores));
    NF_TRY(
        nf_alloc(context, NF_CPU, selection->set.longest + 1, sizeof(double), "a row", &own->row));
    own->applied = 0;
    for (int64_t at = 0; at < selection->set.count; at++) own->scores[at] = INFINITY;
    for (int64_t at = 0; at < selection->picked; at++) own->scores[selection->picks[at]] = -1;
    selection->state = own;
    return NF_OK;
}

static nf_status advance(nf_context *context, nf_selection *selection) {
    state *own = selection->state;
    const nf_series_set *set = &selection->set;
    const nf_slot x = nf_set_slot(set, selection->picks[own->applied++]);
    int64_t best = -1;
    for (int64_t at = 0; at < set->count; at++) {
        if (own->scores[at] < 0) continue;
        const nf_slot y = nf_set_slot(set, at);
        const double distance =
            nf_dtw_reference(&selection->measure, nf_set_values(set, x), x.length,
                             nf_set_values(set, y), y.length, own->row);
        NF_TRY(nf_progress_add(context, 0, 0));
        own->scores[at] = selection->chain ? distance : fmin(distance, own->scores[at]);
        if (distance < selection->threshold) {
            own->scores[at] = -1;
            selection->live--;
        } else if (best < 0 || own->scores[at] > own->scores[best] ||
                   (own->scores[at] == own->scores[best] &&
                    y.index < nf_set_slot(set, best).index)) {
            best = at;
        }
    }
    if (best < 0 || own->applied < selection->picked) return NF_OK;
    selection->picks[selection->picked] = best;
    selection->scores[selection->picked++] = own->scores[best];
    own->scores[best] = -1;
    selection->live--;
    return NF_OK;
}

const nf_sample_steps nf_sample_cpu_steps = {begin, advance};
