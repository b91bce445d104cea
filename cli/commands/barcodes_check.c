/* nearfar barcodes check. */
#include <inttypes.h>
#include <string.h>

#include "commands/kits.h"
#include "output/columns.h"
#include "plot/barcodes.h"

static const void *part(const session *job, const char *name) {
    return nf_result_array(job->result, name)->data;
}

static void tell_closest(session *job, const nf_kit *kit) {
    enum { SHOWN = 3 };
    const int64_t *nearest = part(job, "nearest");
    const double *distances = part(job, "distances");
    bool *told = allocate(job, (double)kit->count, sizeof *told, "the summary");
    for (int turn = 0; turn < SHOWN; turn++) {
        int64_t best = -1;
        for (int64_t at = 0; at < kit->count; at++)
            if (!told[at] && (best < 0 || distances[at] < distances[best])) best = at;
        if (best < 0) break;
        told[best] = true;
        told[nearest[best]] |= nearest[nearest[best]] == best;
        tell("close in signal: %s and %s, at %.2f", kit->names[best], kit->names[nearest[best]],
             distances[best]);
    }
    const int64_t *edits = part(job, "edit_distances"), *others = part(job, "edit_nearest");
    int64_t best = 0;
    for (int64_t at = 1; at < kit->count; at++)
        if (edits[at] < edits[best]) best = at;
    tell("closest in edits: %s and %s, at %" PRId64, kit->names[best],
         others[best] == best ? "its own reverse complement" : kit->names[others[best]],
         edits[best]);
}

static void tell_broken(const session *job, const nf_kit *kit) {
    static const char *const names[][2] = {{"gc", "--gc"},
                                           {"max_run", "--max-run"},
                                           {"max_repeat", "--max-repeat"},
                                           {"max_stem", "--max-stem"},
                                           {"avoid", "--avoid"},
                                           {"min_edit", "--min-edit"}};
    const char *const *broken = nf_result_texts(job->result, "broken", NULL);
    bool any = false;
    for (size_t rule = 0; rule < COUNT_OF(names); rule++) {
        int64_t count = 0;
        for (int64_t at = 0; at < kit->count; at++)
            count += strstr(broken[at], names[rule][0]) != NULL;
        const phrase limit = rule + 1 < COUNT_OF(names)
                                 ? compose("%s", "")
                                 : compose(" %" PRId64, *(const int64_t *)part(job, "min_edit"));
        if (count)
            tell("%s%s is broken by %" PRId64 " barcode%s", names[rule][1], limit.text, count,
                 plural(count));
        any |= count > 0;
    }
    if (!any) tell("no constraint is broken");
}

static void run(session *job) {
    const nf_kit kit = read_kit(job, job->given.inputs[0]);
    const nf_array *levels = read_pore_model(job);
    check_job(job, nf_barcodes_check(job->context, &kit, levels, &job->given.review, &job->result));
    const column columns[] = {
        {.heading = "barcode", TEXTS, kit.names},
        {.heading = "nearest", TEXTS, kit.names, part(job, "nearest")},
        {.heading = "distance", NF_FLOAT64, part(job, "distances")},
        {.heading = "edit_nearest", TEXTS, kit.names, part(job, "edit_nearest")},
        {.heading = "edit_distance", NF_INT64, part(job, "edit_distances")},
        {.heading = "errors", NF_INT64, part(job, "errors")},
        {.heading = "broken", TEXTS, nf_result_texts(job->result, "broken", NULL)}};
    report result = {.rows = kit.count};
    for (size_t at = 0; at < COUNT_OF(columns); at++) add_column(job, &result, columns[at]);
    write_report(&job->out, job->form, &result);
    tell_closest(job, &kit);
    tell_broken(job, &kit);
    tell("misread in simulation: %.3g%% of %" PRId64 " reads, and %.3g%% with a random kit, %s",
         100 * *(const double *)part(job, "error"), job->given.review.reads,
         100 * *(const double *)part(job, "random_error"), describe_effort(job).text);
    if (job->given.plot) plot_review(job, &kit);
}

const command CHECK_COMMAND = {
    .name = "barcodes check",
    .operands = "KIT --pore-model FILE",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_REVIEW | FOR_KIT | FOR_OUTPUT | FOR_ALL,
    .summary = "judge a kit",
    .details = "Writes a row for each barcode: its nearest by expected signal and by edits, its "
               "errors in simulated reads, and the constraints that it breaks. The summary sets "
               "the kit beside a random one.",
    .check = require_pore_model,
    .run = run,
};
