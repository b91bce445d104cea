/* Farthest-point sampling on the CPU, with lazy updates. ../ops.h defines the scores, which lie by
 * position in the pool.
 *
 * A round brings the contenders up to date and picks their argmax. Under the chain rule every live
 * candidate contends. Under max-min scores only fall, so contenders are those at or above a floor:
 * while one of them stays there, nothing below can win. Then the floor is lowered. */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/elastic/cpu/sweep.h"
#include "jobs/sample/cpu/buckets.h"
#include "jobs/sample/cpu/pool.h"

enum { TASKS_PER_WORKER = 8 };

typedef struct state {
    nf_context *context;
    nf_pool pool;
    nf_evaluators evaluators;
    double seconds_per_pair;

    int64_t *contenders; /* positions, in order */
    int64_t count;

    nf_round_outcome *outcomes; /* one a task */
    int64_t most_tasks, items_per_task;
} state;

static nf_status begin(nf_context *context, nf_selection *selection) {
    const nf_series_set *set = &selection->set;
    const nf_pair_measure *measure = &selection->measure;
    const int lanes = nf_lane_kernels_for(context->isa, measure->dtype)->lanes;
    const int64_t length = nf_set_slot(set, set->count / 2).length;
    const double cost = nf_lanes_cost(measure, lanes, length, length) / lanes + 15;
    state *own;
    NF_TRY(nf_alloc(context, NF_CPU, 1, sizeof *own, "the selection", &own));
    *own = (state){
        .context = context,
        .pool = {.selection = selection,
                 .margin = nf_margin_for(measure, set->longest, set->longest)},
        .seconds_per_pair = nf_cost_in_seconds(context, measure, cost),
    };
    if (nf_pair_is_diagonal(measure, set, set))
        own->pool.diagonal = nf_diagonal_kernels_for(context->isa, measure->dtype);
    selection->state = own;
    const double rounds = (double)nf_min(selection->limit, 10);
    const int workers =
        nf_workers_for(context, set->count, rounds * (double)set->count * own->seconds_per_pair);
    own->most_tasks = workers > 1 ? (int64_t)workers * TASKS_PER_WORKER : 1;
    NF_TRY(nf_alloc(context, NF_CPU, set->count, sizeof(nf_candidate), "the candidates' scores",
                    &own->pool.candidates));
    NF_TRY(nf_alloc(context, NF_CPU, set->count, sizeof(int64_t), "a list of candidates",
                    &own->contenders));
    NF_TRY(nf_alloc(context, NF_CPU, own->most_tasks, sizeof(nf_round_outcome), "the selection",
                    &own->outcomes));
    for (int64_t at = 0; at < set->count; at++)
        own->pool.candidates[at] = (nf_candidate){INFINITY, 0};
    for (int64_t at = 0; at < selection->picked; at++)
        own->pool.candidates[selection->picks[at]].score = NF_OUT;
    return nf_evaluators_open(context, measure, set->longest, set->longest, !own->pool.diagonal,
                              workers, 0, &own->evaluators);
}

/* Runs tasks that each leave their contenders at the front of their share of `items`, and joins
 * those shares. */
static nf_status run_tasks(state *own, nf_task task, int64_t items, double seconds,
                           nf_round_outcome *total) {
    const int lanes = own->evaluators.lanes;
    const int workers =
        (int)nf_min(own->evaluators.workers, nf_workers_for(own->context, items, seconds));
    const int64_t tasks =
        workers > 1 ? nf_min(own->most_tasks, (int64_t)workers * TASKS_PER_WORKER) : 1;
    /* Whole vectors, unless that would leave workers idle. */
    own->items_per_task =
        nf_min(nf_round_up(nf_ceil_div(items, tasks), lanes), nf_ceil_div(items, workers));
    const int64_t count = nf_ceil_div(items, own->items_per_task);
    NF_TRY(nf_parallel_for(own->context, workers, count, task, own));

    *total = (nf_round_outcome){.leader = {NF_OUT, -1}};
    for (int64_t at = 0; at < count; at++) {
        const nf_round_outcome *outcome = &own->outcomes[at];
        if (total->kept < at * own->items_per_task)
            memmove(own->contenders + total->kept, own->contenders + at * own->items_per_task,
                    (size_t)outcome->kept * sizeof *own->contenders);
        total->kept += outcome->kept;
        total->dropped += outcome->dropped;
        nf_update_argmax(&own->pool.selection->set, &total->leader, outcome->leader);
    }
    own->count = total->kept;
    return NF_OK;
}

static nf_status list_contenders(void *argument, int64_t task, int worker) {
    (void)worker;
    const state *own = argument;
    const int64_t first = task * own->items_per_task;
    const int64_t end = nf_min(first + own->items_per_task, own->pool.selection->set.count);
    const double floor = own->pool.floor;
    int64_t next = first;
    for (int64_t position = first; position < end; position++) {
        own->contenders[next] = position;
        next += own->pool.candidates[position].score >= floor;
    }
    own->outcomes[task] = (nf_round_outcome){.kept = next - first, .leader = {NF_OUT, -1}};
    return NF_OK;
}

static nf_status update_some(void *argument, int64_t task, int worker) {
    const state *own = argument;
    const int64_t first = task * own->items_per_task;
    return nf_pool_update(&own->pool, nf_evaluator_of(&own->evaluators, worker),
                          own->contenders + first, nf_min(own->items_per_task, own->count - first),
                          &own->outcomes[task]);
}

/* A floor with about the wanted number of candidates above it, judged from a sample. Fewer
 * contenders waste less work, but must repay the search for them and fill every worker's lanes. */
static double choose_floor(const state *own) {
    enum { CANDIDATES_PER_CONTENDER = 64, VECTORS_PER_WORKER = 4, SAMPLES_ABOVE = 8 };
    const nf_selection *selection = own->pool.selection;
    const int64_t n = selection->set.count;
    const int64_t wanted =
        nf_max(n / CANDIDATES_PER_CONTENDER,
               (int64_t)VECTORS_PER_WORKER * own->evaluators.workers * own->evaluators.lanes);
    if (selection->chain || wanted >= selection->live) return selection->threshold;

    double highest[SAMPLES_ABOVE + 1] = {0}; /* falling */
    const int64_t stride = nf_max(1, wanted / SAMPLES_ABOVE);
    for (int64_t at = 0; at < n / stride; at++) {
        const int64_t position = at * stride + (selection->picked + 7919 * at) % stride;
        const double score = own->pool.candidates[position].score;
        int rank = SAMPLES_ABOVE;
        if (score <= highest[rank]) continue;
        for (; rank > 0 && highest[rank - 1] < score; rank--) highest[rank] = highest[rank - 1];
        highest[rank] = score;
    }
    return fmax(selection->threshold, highest[SAMPLES_ABOVE]);
}

static nf_status advance(nf_context *context, nf_selection *selection) {
    (void)context;
    state *own = selection->state;
    const int64_t n = selection->set.count;
    nf_round_outcome outcome;
    double picks_lacking = 1;
    if (own->count == 0) {
        own->pool.floor = choose_floor(own);
        NF_TRY(run_tasks(own, list_contenders, n, 1e-9 * (double)n, &outcome));
        picks_lacking = sqrt((double)selection->picked);
    }
    NF_TRY(run_tasks(own, update_some, own->count,
                     (double)own->count * picks_lacking * own->seconds_per_pair, &outcome));
    selection->live -= outcome.dropped;
    if (outcome.kept == 0) return NF_OK;
    selection->picks[selection->picked] = outcome.leader.position;
    selection->scores[selection->picked++] = outcome.leader.score;
    own->pool.candidates[outcome.leader.position].score = NF_OUT;
    selection->live--;
    return NF_OK;
}

const nf_sample_ops nf_sample_cpu_ops = {begin, advance, nf_pick_in_clouds_on_cpu};
