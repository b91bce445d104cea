/* nf_barcodes_design, and its first kit: each barcode by a min-conflicts walk from a random one. */
#include "jobs/barcodes/design.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"

void nf_mutate(nf_draws *draws, int length, nf_barcode *barcode) {
    enum { FARTHEST = 6 };
    const double moved_share = 0.2;
    uint8_t *bases = barcode->bases;
    const int first = (int)nf_draw_below(draws, length);
    if (nf_draw(draws) < moved_share) {
        const int step = nf_draw(draws) < 0.5 ? 1 : -1;
        const int64_t far = first + step * (1 + nf_draw_below(draws, FARTHEST));
        const int last = (int)nf_max(0, nf_min(length - 1, far));
        for (int at = first; at != last; at += step) bases[at] = bases[at + step];
        nf_draw_bases(draws, 1, bases + last);
        return;
    }
    bases[first] = (uint8_t)((bases[first] + 1 + nf_draw_below(draws, 3)) % 4);
    nf_draw_bases(draws, (int)nf_min(nf_draw_below(draws, NF_WIDEST_MUTATION), length - 1 - first),
                  bases + first + 1);
}

int64_t nf_missing_edits(const nf_spaced_kit *kit, int64_t count, const nf_barcode *barcode,
                         int least, uint8_t *scratch) {
    nf_edit_distances(kit, count, barcode, count, scratch);
    int sum = 0;
    for (int64_t at = 0; at <= count; at++) sum += scratch[at] < least ? least - scratch[at] : 0;
    return sum;
}

/* Any breach of the other constraints outweighs the edits, which are then not measured. */
static const int64_t BREACH = (int64_t)1 << 32;

static int64_t conflicts_of(const nf_design *design, const nf_barcode *barcode, int64_t index,
                            uint8_t *scratch) {
    int breaches[NF_CONSTRAINT_COUNT];
    const int sum = nf_count_breaches(&design->rules, &design->chemistry, barcode, breaches);
    return sum ? sum * BREACH
               : nf_missing_edits(&design->kit, index, barcode, design->min_edit, scratch);
}

/* Sets `*binding` to NF_CONSTRAINT_COUNT if it finds barcode `index`, and otherwise to the
 * constraint at which most walks ended. */
static nf_status find_barcode(nf_context *context, const nf_design *design, int64_t index,
                              uint8_t *scratch, nf_constraint *binding) {
    const int length = design->chemistry.length;
    const int64_t steps = 20 * (int64_t)length, walks = 4 + 8000 / (index + 100);
    nf_draws draws = nf_draws_for(design->options.seed, (uint64_t)index);
    int blames[NF_CONSTRAINT_COUNT] = {0};
    for (int64_t walk = 0; walk < walks; walk++) {
        nf_barcode best = nf_draw_barcode(&draws, length);
        int64_t least = conflicts_of(design, &best, index, scratch);
        for (int64_t step = 0; step < steps && least > 0; step++) {
            nf_barcode next = best;
            nf_mutate(&draws, length, &next);
            const int64_t conflicts = conflicts_of(design, &next, index, scratch);
            if (conflicts <= least) best = next;
            least = nf_min(least, conflicts);
        }
        if (least == 0) {
            nf_set_barcode(&design->kit, index, &best);
            *binding = NF_CONSTRAINT_COUNT;
            return NF_OK;
        }
        int breaches[NF_CONSTRAINT_COUNT];
        const int sum = nf_count_breaches(&design->rules, &design->chemistry, &best, breaches);
        breaches[NF_CONSTRAINT_EDIT] = sum == 0;
        for (int at = 0; at < NF_CONSTRAINT_COUNT; at++) blames[at] += breaches[at] > 0;
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    *binding = NF_CONSTRAINT_EDIT;
    for (int at = 0; blames[NF_CONSTRAINT_EDIT] == 0 && at < NF_CONSTRAINT_EDIT; at++)
        if (blames[at] > blames[*binding]) *binding = (nf_constraint)at;
    return NF_OK;
}

static nf_status give_up(nf_context *context, const nf_design *design, int64_t reached,
                         nf_constraint binding) {
    static const char *const causes[] = {
        NF_NAME("gc") " binds; widen it",
        NF_NAME("max_run") " binds, at the junctions with the flanks too; raise it",
        NF_NAME("max_repeat") " binds, at the junctions with the flanks too; raise it",
        NF_NAME("max_stem") " binds; raise it",
        NF_NAME("avoid") " binds, on both strands and at the junctions too; avoid less"};
    char cause[160];
    if (binding != NF_CONSTRAINT_EDIT)
        (void)snprintf(cause, sizeof cause, "%s", causes[binding]);
    else
        (void)snprintf(cause, sizeof cause,
                       NF_NAME("min_edit") " %" PRId64 " binds; %sraise " NF_NAME("length"),
                       nf_max(design->min_edit, design->options.min_edit),
                       design->min_edit > 1 ? "lower it, or " : "");
    return nf_fail(context, NF_ERROR_VALUE,
                   "reached only %" PRId64 " of %" PRId64 " barcodes of %d bases: %s", reached,
                   design->kit.room, design->chemistry.length, cause);
}

nf_status nf_fill_kit(nf_context *context, nf_design *design) {
    const int64_t count = design->kit.room;
    uint8_t *scratch;
    NF_TRY(nf_alloc(context, NF_CPU, count + NF_BLOCK, 1, "the edit distances", &scratch));
    nf_progress_start(context, "barcodes", (double)count);
    for (int64_t index = design->kept; index < count;) {
        nf_constraint binding;
        NF_TRY(find_barcode(context, design, index, scratch, &binding));
        if (binding == NF_CONSTRAINT_COUNT)
            NF_TRY(nf_progress_reach(context, (double)++index));
        else if (binding == NF_CONSTRAINT_EDIT && !design->options.min_edit && design->min_edit > 1)
            design->min_edit--;
        else
            return give_up(context, design, index, binding);
    }
    return NF_OK;
}

static nf_job_size estimate(const nf_context *context, const nf_design *design, int64_t count) {
    const double probes = 16.0 * design->chemistry.flanks.strands * (double)design->options.rounds *
                          (double)(count - design->kept);
    const double cells = probes * (double)count * design->chemistry.states * (2 * NF_BAND + 1);
    return (nf_job_size){
        .core_seconds = cells / (4 * nf_core_rates_of(context->isa).float32_dtw_cells),
        .gpu = {.latency = 5e-3 * (double)design->options.rounds, .h100_seconds = cells / 3e12},
        .moved_bytes = probes * sizeof(nf_level_probe),
        .resident_bytes = 100e6,
    };
}

static nf_status take_request(nf_context *context, int64_t count, int64_t length,
                              const nf_kit *keep, nf_barcode **barcodes) {
    if (count < 1 || count > NF_MOST_BARCODES)
        return nf_fail(context, NF_ERROR_VALUE, "{count} must be 1 to %d, not %" PRId64,
                       NF_MOST_BARCODES, count);
    if (length < NF_SHORTEST_BARCODE || length > NF_LONGEST_BARCODE)
        return nf_fail(context, NF_ERROR_VALUE, "{length} must be %d to %d, not %" PRId64,
                       NF_SHORTEST_BARCODE, NF_LONGEST_BARCODE, length);
    if (!keep) return nf_alloc_zeros(context, count, sizeof **barcodes, "the kit", barcodes);
    int kept_length = 0;
    NF_TRY(nf_read_kit(context, keep, count, barcodes, &kept_length));
    if (kept_length != length)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{length} is %" PRId64 ", but the barcodes of {keep} have %d bases", length,
                       kept_length);
    if (keep->count > count)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{count} is %" PRId64 ", but {keep} already holds %" PRId64
                       " barcodes, which count too",
                       count, keep->count);
    return nf_refuse_repeats(context, keep, *barcodes);
}

static nf_status report(nf_context *context, const nf_design *design, nf_result *result) {
    nf_nearest_barcodes nearest;
    NF_TRY(nf_find_nearest_barcodes(context, &design->kit, &nearest));
    int64_t least_edit = NF_LONGEST_BARCODE, breaking = 0;
    for (int64_t at = 0; at < design->kit.room; at++) {
        least_edit = nf_min(least_edit, nearest.edits[at]);
        breaking += at < design->kept && (nearest.edits[at] < design->options.min_edit ||
                                          !nf_meets_rules(&design->rules, &design->chemistry,
                                                          design->kit.barcodes + at));
    }
    if (breaking)
        nf_warn(context, "%" PRId64 " of the kept barcodes break a constraint; the new ones do not",
                breaking);
    NF_TRY(nf_result_copy_array(context, result, "least_distance",
                                nf_array_1d(nearest.distances + nearest.closest, NF_FLOAT64, 1)));
    return nf_result_copy_array(context, result, "least_edit",
                                nf_array_1d(&least_edit, NF_INT64, 1));
}

static nf_status add_levels(nf_context *context, const nf_design *design, nf_result *result) {
    const int states = design->chemistry.states;
    nf_array levels = nf_array_2d(NULL, NF_FLOAT32, design->kit.room, states);
    NF_TRY(nf_place_output(context, &(nf_placing){.result = result}, "levels", &levels));
    for (int64_t at = 0; at < design->kit.room; at++)
        nf_expected_signal(&design->chemistry, design->kit.barcodes + at, 0,
                           (float *)levels.data + at * states);
    return NF_OK;
}

static nf_status design_kit(nf_context *context, int64_t count, int64_t length, const nf_kit *keep,
                            const nf_array *pore_model, const nf_design_options *given,
                            nf_result *result) {
    nf_design design = {.kept = keep ? keep->count : 0};
    const nf_design_options *options = &design.options;
    nf_barcode *barcodes;
    NF_TRY(nf_read_options(context, &nf_design_table, given, &design.options));
    NF_TRY(take_request(context, count, length, keep, &barcodes));
    NF_TRY(nf_read_chemistry(context, pore_model, nf_flanks_of(options->flanks, keep), (int)length,
                             &design.chemistry));
    NF_TRY(nf_read_rules(context, options->gc, options->avoid, options->max_run,
                         options->max_repeat, options->max_stem, &design.rules));
    /* A round's time grows with the square of the count, and later rounds gain little. */
    if (!options->rounds) design.options.rounds = nf_max(30, nf_min(100, 400000 / count));
    NF_TRY(nf_choose_device(context, NULL, 0, estimate(context, &design, count)));
    design.min_edit = (int)nf_min(options->min_edit, length + 1);
    if (!design.min_edit)
        NF_TRY(nf_usual_min_edit(context, &design.chemistry, count, &design.min_edit));
    NF_TRY(
        nf_open_spaced_kit(context, &design.chemistry, barcodes, design.kept, count, &design.kit));
    NF_TRY(nf_fill_kit(context, &design));
    NF_TRY(nf_spread_kit(context, &design));
    NF_TRY(report(context, &design, result));
    NF_TRY(add_levels(context, &design, result));
    return nf_spell_kit(context, &design, keep, result);
}

nf_status nf_barcodes_design(nf_context *context, int64_t count, int64_t length, const nf_kit *keep,
                             const nf_array *pore_model, const nf_design_options *options,
                             nf_result **result) {
    NF_RETURN_RESULT(context, result,
                     design_kit(context, count, length, keep, pore_model, options, *result));
}
