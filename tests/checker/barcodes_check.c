/* The barcode ops against the recurrences of ops.h, edit distances against the plain table, and
 * whole calls, whose bits must be those of the first back end. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "core/device.h"
#include "jobs/barcodes/chemistry.h"

typedef struct kit_trial {
    trial base;
    int64_t count;
    int size; /* states, or bases */
} kit_trial;

static void print_case(const trial *base) {
    const kit_trial *it = (const kit_trial *)base;
    printf("    %" PRId64 " barcodes of size %d\n", it->count, it->size);
}

static int least(int a, int b) {
    return a < b ? a : b;
}

static int draw(checker *run, int low, int high) {
    return (int)random_between(run, low, high);
}

/* Barcodes that stray from one signal by up to `spread`, so that both near and far ones occur. */
static nf_state *draw_states(checker *run, int64_t count, int states, int farthest, int most_skip) {
    const int spread = one_in(run, 3) ? 2 * farthest : draw(run, 0, 12);
    nf_state *all = allocate(count * states, sizeof *all);
    for (int64_t at = 0; at < count * states; at++) {
        const int level =
            at < states ? draw(run, -farthest, farthest)
                        : all[(at + at / states % 3) % states].level + draw(run, -spread, spread);
        all[at] = (nf_state){(int16_t)-least(-least(level, farthest), farthest),
                             (int16_t)draw(run, 1, most_skip)};
    }
    return all;
}

static nf_state_table table_of(const nf_state *all, int64_t count, int states) {
    nf_state_table table = {.count = count, .states = states};
    table.rows = allocate(nf_table_rows(&table), sizeof *table.rows);
    for (int64_t at = 0; at < count; at++) nf_set_states(&table, at, all + at * states);
    return table;
}

static const nf_barcode_ops *open_ops(nf_context *context) {
    require(context, nf_call_begin(context));
    require(context, nf_choose_device(context, NULL, 0, (nf_job_size){.core_seconds = 0}));
    return nf_barcode_ops_of(context);
}

static int plain_distance(const nf_state *a, const nf_state *b, int states) {
    int D[NF_MOST_STATES + 1][NF_MOST_STATES + 1];
    for (int i = 0; i <= states; i++)
        for (int j = 0; j <= states; j++) {
            if (abs(i - j) > NF_BAND) {
                D[i][j] = NF_OUTSIDE_BAND;
            } else if (i == 0 || j == 0) {
                D[i][j] = i ? D[i - 1][0] + a[i - 1].skip : j ? D[0][j - 1] + b[j - 1].skip : 0;
            } else {
                const int gap = a[i - 1].level - b[j - 1].level, warp = gap * gap + NF_WARP_COST;
                D[i][j] = least(D[i - 1][j - 1] + gap * gap,
                                least(D[i - 1][j] + least(warp, a[i - 1].skip),
                                      D[i][j - 1] + least(warp, b[j - 1].skip)));
            }
        }
    return least(D[states][states], NF_OUTSIDE_BAND);
}

static void check_confusion(checker *run, int64_t count, int states) {
    enum { PROBES = 3 };
    nf_state *all = draw_states(run, count + PROBES, states, 63, 192);
    const nf_state_table table = table_of(all, count, states);
    nf_level_probe probes[PROBES];
    uint64_t wanted[PROBES] = {0};
    const int horizon =
        plain_distance(all, all + count * states, states) + draw(run, 1, 20 * NF_HALVING);
    for (int probe = 0; probe < PROBES; probe++) {
        const nf_state *own = all + (count + probe) * states;
        probes[probe] = (nf_level_probe){.own = draw(run, 0, (int)count)};
        for (int at = 0; at < states + 2 * NF_BAND; at++)
            probes[probe].padded[at] = at < NF_BAND || at >= NF_BAND + states
                                           ? (nf_state){NF_FAR_LEVEL, 0}
                                           : own[at - NF_BAND];
        for (int64_t at = 0; at < count; at++)
            if (at != probes[probe].own)
                wanted[probe] +=
                    nf_confusion(plain_distance(all + at * states, own, states), horizon);
    }
    for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
        const kit_trial it = {trial_open(run, on, print_case), count, states};
        uint64_t sums[PROBES];
        const nf_status status =
            open_ops(on->context)
                ->sum_confusion(on->context, &table, probes, PROBES, horizon, sums);
        bool ok = succeeded(&it.base, "sum_confusion", nf_call_end(on->context, status));
        for (int at = 0; ok && at < PROBES; at++)
            ok = same(&it.base, "confusion", at, 0, (double)sums[at], (double)wanted[at]);
        count_check(&it.base, ok);
        trial_close(&it.base);
    }
    free(table.rows);
    free(all);
}

static uint64_t plain_fit(const nf_state *own, int states, int64_t barcode, const nf_event *events,
                          int count) {
    int costs[NF_MOST_STATES];
    uint64_t best = UINT64_MAX;
    for (int s = 0; s < states; s++) costs[s] = NF_UNREACHED;
    for (int t = 0; t < count; t++) {
        int arrive = events[t].entry;
        for (int s = 0; s < states; s++) {
            const int gap = events[t].level - own[s].level, cost = costs[s];
            costs[s] = least(cost + events[t].stay,
                             arrive + events[t].step + (gap * gap * events[t].weight >> 16));
            arrive = least(cost, arrive + own[s].skip);
        }
        const uint64_t fit = nf_pack_fit(arrive + events[t].exit, barcode, t);
        if (fit < best) best = fit;
    }
    return best;
}

static void check_viterbi(checker *run, int64_t count, int states) {
    enum { SPANS = 3, POOL = 300, FARTHEST = 127, HEAVIEST = 22755 };
    nf_state *all = draw_states(run, count, states, FARTHEST, 38);
    const nf_state_table table = table_of(all, count, states);
    nf_event pool[POOL];
    for (int t = 0; t < POOL; t++)
        pool[t] = (nf_event){
            (int16_t)(one_in(run, 4) ? draw(run, -FARTHEST, FARTHEST) : all[t % states].level),
            (int16_t)draw(run, 0, HEAVIEST),
            (int16_t)draw(run, 0, 63),
            (int16_t)draw(run, -110, 40),
            (int16_t)draw(run, -200, 0),
            (int16_t)draw(run, -200, 0)};
    const nf_event_span spans[SPANS] = {
        {0, draw(run, 1, count > 100 ? 40 : POOL)}, {0, 0}, {draw(run, 0, 100), draw(run, 1, 9)}};
    const int64_t stride = nf_round_up(count, NF_BLOCK);
    uint64_t *wanted = allocate(SPANS * count, sizeof *wanted), fits[SPANS];
    int16_t *costs = allocate(SPANS * stride, sizeof *costs);
    for (int64_t at = 0; at < SPANS * count; at++)
        wanted[at] = plain_fit(all + at % count * states, states, at % count,
                               pool + spans[at / count].first, spans[at / count].count);
    for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
        const kit_trial it = {trial_open(run, on, print_case), count, states};
        nf_viterbi_work work = {
            &table, pool, POOL, spans, SPANS, fits, .costs = one_in(run, 4) ? NULL : costs};
        memset(costs, 0x7f, (size_t)(SPANS * stride) * sizeof *costs);
        const nf_barcode_ops *ops = open_ops(on->context);
        nf_status status = ops->start_viterbi(on->context, &work);
        if (status == NF_OK) status = ops->finish_viterbi(on->context, &work);
        bool ok = succeeded(&it.base, "viterbi", nf_call_end(on->context, status));
        for (int span = 0; ok && span < SPANS; span++) {
            uint64_t best = UINT64_MAX;
            for (int64_t at = 0; ok && spans[span].count > 0 && at < count; at++) {
                const uint64_t fit = wanted[span * count + at];
                if (fit < best) best = fit;
                ok = !work.costs || same(&it.base, "cost", span, at,
                                         costs[span * stride + at] + 32768, (double)(fit >> 48));
            }
            ok = ok && (fits[span] == best ||
                        fail(&it.base, "span %d has the fit %" PRIx64 ", not %" PRIx64, span,
                             fits[span], best));
        }
        count_check(&it.base, ok);
        trial_close(&it.base);
    }
    free(costs);
    free(wanted);
    free(table.rows);
    free(all);
}

static int plain_edits(const char *a, const char *b, int length, bool is_turned) {
    int D[NF_LONGEST_BARCODE + 1][NF_LONGEST_BARCODE + 1];
    for (int i = 0; i <= length; i++)
        for (int j = 0; j <= length; j++) {
            D[i][j] = i + j;
            if (i == 0 || j == 0) continue;
            const int other = is_turned ? "TGAC"[b[length - j] >> 1 & 3] : b[j - 1];
            D[i][j] =
                least(D[i - 1][j - 1] + (a[i - 1] != other), 1 + least(D[i - 1][j], D[i][j - 1]));
        }
    return D[length][length];
}

enum { MODEL_SIZE = 1024, DESIGNED = 0, CHECKED, SORTED, CALLS };

static bool same_part(const trial *it, const nf_result *got, const nf_result *first,
                      const char *name) {
    const nf_array *a = nf_result_array(got, name), *b = nf_result_array(first, name);
    return memcmp(a->data, b->data, (size_t)(a->shape[0] * a->strides[0])) == 0 ||
           fail(it, "%s differs from the first back end's", name);
}

static bool are_plain_edits(const kit_trial *it, const nf_kit *kit, const nf_result *review) {
    const int64_t *found = nf_result_array(review, "edit_distances")->data;
    bool ok = true;
    for (int64_t at = 0; ok && at < kit->count; at++) {
        int wanted = NF_LONGEST_BARCODE;
        for (int64_t other = 0; other < 2 * kit->count; other++)
            if (other != 2 * at)
                wanted = least(wanted, plain_edits(kit->sequences[at], kit->sequences[other / 2],
                                                   it->size, other % 2));
        ok = same(&it->base, "edit distance", at, 0, (double)found[at], wanted);
    }
    return ok;
}

static bool sort_simulated(const kit_trial *it, const nf_kit *kit, const nf_array *model,
                           const char *flanks, nf_result **calls) {
    enum { READS = 35 };
    nf_context *context = it->base.on->context;
    nf_simulate_options making = NF_SIMULATE_OPTIONS_INIT;
    nf_demux_options sorting = NF_DEMUX_OPTIONS_INIT;
    making.flanks = sorting.flanks = flanks;
    making.insert = 150;
    nf_result *made;
    require(context, nf_barcodes_simulate(context, kit, model, READS, &making, &made));
    const nf_collection reads = nf_result_collection(made);
    nf_array signals[READS];
    for (int at = 0; at < READS; at++)
        signals[at] = nf_array_1d((float *)reads.values.data + reads.offsets[at], NF_FLOAT32,
                                  at == 3 ? 9 : reads.offsets[at + 1] - reads.offsets[at]);
    bool ok = succeeded(&it->base, "demux",
                        nf_demux(context, signals, READS, kit, model, &sorting, calls));
    int right = 0;
    for (int at = 0; ok && at < READS; at++)
        right += ((int64_t *)nf_result_array(*calls, "barcodes")->data)[at] ==
                 ((int64_t *)nf_result_array(made, "barcodes")->data)[at];
    nf_result_free(made);
    return ok &&
           (it->size < 20 || right > READS / 2 || fail(&it->base, "%d reads are right", right));
}

static bool run_calls(const kit_trial *it, const nf_array *model, const char *flanks,
                      nf_result **results) {
    nf_context *context = it->base.on->context;
    nf_design_options design = NF_DESIGN_OPTIONS_INIT;
    nf_review_options review = NF_REVIEW_OPTIONS_INIT;
    design.flanks = review.flanks = flanks;
    design.rounds = 1;
    review.reads = 10;
    if (!succeeded(&it->base, "design",
                   nf_barcodes_design(context, it->count, it->size, NULL, model, &design,
                                      results + DESIGNED)))
        return false;
    const nf_kit kit = nf_result_kit(results[DESIGNED]);
    return succeeded(&it->base, "check",
                     nf_barcodes_check(context, &kit, model, &review, results + CHECKED)) &&
           (it->base.on > it->base.run->backends || are_plain_edits(it, &kit, results[CHECKED])) &&
           sort_simulated(it, &kit, model, flanks, results + SORTED);
}

static void check_calls(checker *run, int64_t count, int length) {
    static const char *const all_flanks[] = {"native", "rapid", "ACGTTGCA,GA"};
    static const struct {
        int call;
        const char *name;
    } parts[] = {{DESIGNED, "levels"}, {CHECKED, "distances"}, {CHECKED, "edit_distances"},
                 {CHECKED, "errors"},  {SORTED, "barcodes"},   {SORTED, "scores"},
                 {SORTED, "margins"},  {SORTED, "starts"},     {SORTED, "reasons"}};
    double levels[MODEL_SIZE];
    for (int at = 0; at < MODEL_SIZE; at++) levels[at] = 20 * (at >> 4 & 3) + draw(run, 0, 40);
    const nf_array model = nf_array_1d(levels, NF_FLOAT64, MODEL_SIZE);
    const char *flanks = RANDOM_OF(run, all_flanks);
    nf_result *first[CALLS] = {NULL};
    for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
        const kit_trial it = {trial_open(run, on, print_case), count, length};
        nf_result *own[CALLS] = {NULL}, **results = on == run->backends ? first : own;
        bool ok = run_calls(&it, &model, flanks, results) && first[SORTED];
        for (size_t at = 0; ok && at < NF_COUNT_OF(parts); at++)
            ok =
                same_part(&it.base, results[parts[at].call], first[parts[at].call], parts[at].name);
        count_check(&it.base, ok);
        trial_close(&it.base);
        for (int at = 0; at < CALLS; at++) nf_result_free(own[at]);
    }
    for (int at = 0; at < CALLS; at++) nf_result_free(first[at]);
}

void check_barcodes(checker *run) {
    static const int lengths[] = {24, 33, 8, 32, 64, 15};
    for (int states = 4; states <= NF_MOST_STATES; states += run->quick ? 6 : 1) {
        const int64_t most = states == 28 ? 1300 : one_in(run, 4) ? 200 : 40;
        check_confusion(run, random_between(run, most > 40 ? most - 100 : 1, most), states);
        check_viterbi(run, random_between(run, 1, nf_min(most, 300)), states);
    }
    for (size_t at = 0; at < (run->quick ? 2 : NF_COUNT_OF(lengths)); at++)
        check_calls(run, random_between(run, 2, run->quick ? 8 : 40), lengths[at]);
}
