/* One pass over the weights, which finds what is wrong with them and what the methods can use. */
#ifndef NF_JOBS_PATHS_SURVEY_H
#define NF_JOBS_PATHS_SURVEY_H

#include "jobs/paths/graph.h"

NF_BEGIN_C

enum { NF_FIND_ZERO, NF_FIND_HUGE, NF_FIND_NEGATIVE_LOOP, NF_FIND_NEGATIVE, NF_FIND_COUNT };
#define NF_NOT_FOUND INT64_MAX

/* Self-loops do not count as edges. */
typedef struct nf_survey {
    int64_t edges;
    double lightest, heaviest;
    int64_t first[NF_FIND_COUNT]; /* as from * n + to */
    bool whole;
} nf_survey;

NF_INLINE nf_survey nf_empty_survey(void) {
    nf_survey survey = {0, INFINITY, -INFINITY, {0}, true};
    for (int kind = 0; kind < NF_FIND_COUNT; kind++) survey.first[kind] = NF_NOT_FOUND;
    return survey;
}

NF_INLINE void nf_survey_find(nf_survey *survey, int kind, bool found, int64_t place) {
    if (found) survey->first[kind] = nf_min(survey->first[kind], place);
}

NF_INLINE void nf_survey_add(nf_survey *survey, const nf_paths_graph *graph, int64_t from,
                             int64_t to, double entry) {
    if (entry == INFINITY) return;
    const double weight = nf_weight_of(graph, entry);
    if (entry <= 0 || entry > graph->limit || from == to) {
        const int64_t place = from * graph->n + to;
        nf_survey_find(survey, NF_FIND_NEGATIVE_LOOP, from == to && weight < 0, place);
        if (from == to) return;
        nf_survey_find(survey, NF_FIND_ZERO, entry == 0, place);
        nf_survey_find(survey, NF_FIND_HUGE, fabs(weight) > graph->limit, place);
        nf_survey_find(survey, NF_FIND_NEGATIVE, weight < 0, place);
    }
    survey->edges++;
    survey->lightest = weight < survey->lightest ? weight : survey->lightest;
    survey->heaviest = weight > survey->heaviest ? weight : survey->heaviest;
    if (survey->whole) survey->whole = fabs(weight) >= 0x1p52 || weight == (double)(int64_t)weight;
}

NF_INLINE void nf_survey_merge(nf_survey *survey, const nf_survey *other) {
    survey->edges += other->edges;
    survey->lightest = fmin(survey->lightest, other->lightest);
    survey->heaviest = fmax(survey->heaviest, other->heaviest);
    survey->whole &= other->whole;
    for (int kind = 0; kind < NF_FIND_COUNT; kind++)
        nf_survey_find(survey, kind, true, other->first[kind]);
}

/* Fails for the first thing found that rules out an answer. */
nf_status nf_survey_check(nf_context *context, const nf_paths_graph *graph, const nf_survey *survey,
                          int64_t *cycle_node);

/* Fails, naming the node. */
nf_status nf_fail_negative_cycle(nf_context *context, int64_t node, int64_t *cycle_node);

NF_END_C

#endif
