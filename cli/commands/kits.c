/* nearfar barcodes, and what its parts share with demux. */
#include "commands/kits.h"

#include <inttypes.h>
#include <string.h>

#include "convert.h"
#include "input/watch.h"
#include "output/places.h"

void require_pore_model(const settings *given) {
    if (!given->pore_model)
        fail_usage("--pore-model is missing: a table of k-mer levels, such as those of "
                   "github.com/nanoporetech/kmer_models");
}

static void protect(const char *flag, const sink *out, const char *path) {
    const char *file = file_behind(out);
    if (path && file && same_file(file, path))
        fail_usage("--%s would overwrite the input %s", flag, path);
}

static void protect_inputs(const settings *given, const char *flag, const sink *out) {
    protect(flag, out, given->pore_model);
    protect(flag, out, given->kit);
    protect(flag, out, given->inputs[0]);
    for (int at = 0; at < given->run_count; at++) protect(flag, out, given->run[at]);
}

sink *claim_output(session *job, const char *flag, const char *path) {
    enum { MOST = 4 };
    static sink sinks[MOST];
    static const char *flags[MOST];
    static int count;
    if (!path) return NULL;
    sink *out = sinks + count;
    sink_prepare(out, path);
    sink_probe(out);
    protect_inputs(&job->given, flag, out);
    for (int at = 0; at < count; at++)
        if (same_sink(out, sinks + at))
            fail_usage("--%s and --%s must be different files", flags[at], flag);
    if (job->given.run_count > 0 && same_sink(out, &job->out))
        fail_usage("--output and --%s must be different files", flag);
    if (job->given.plot && same_sink(out, &job->plot_out))
        fail_usage("--plot and --%s must be different files", flag);
    flags[count++] = flag;
    return out;
}

/* These commands take none of the reading options that the messages may advise. */
static void check_reading(const session *job, nf_status status, const char *kit, const char *copy) {
    const bool is_kit = kit != NULL;
    const nf_message *said = nf_context_message(job->context, status);
    message spelt = spell_reading(said, is_kit && mentions(said, "encoding"));
    if (copy != kit) spelt = replace_text(spelt.text, copy, kit);
    clear_progress();
    if (status != NF_OK) fail("%s%s", is_kit ? "" : "--pore-model: ", spelt.text);
    print_warnings(spelt.text);
}

nf_kit read_kit(session *job, const char *path) {
    watch_input(path);
    const char *copy = converted_input(path, NULL);
    const char *encoding = copy == path ? job->given.reading.encoding : NULL;
    check_reading(job, nf_load_kit(job->context, copy, encoding, &job->kit), path, copy);
    const nf_kit kit = nf_result_kit(job->kit);
    tell("%s: %" PRId64 " barcode%s of %zu bases%s%s", path, kit.count, plural(kit.count),
         strlen(kit.sequences[0]), kit.flanks ? "; flanks " : "", kit.flanks ? kit.flanks : "");
    return kit;
}

const nf_array *read_pore_model(session *job) {
    const char *path = job->given.pore_model;
    protect_inputs(&job->given, "output", &job->out);
    if (job->given.plot) protect_inputs(&job->given, "plot", &job->plot_out);
    watch_input(path);
    check_reading(job, nf_load_pore_model(job->context, path, &job->pore_model), NULL, NULL);
    const nf_array *levels = nf_result_array(job->pore_model, "levels");
    tell("%s: %d-mers", path, __builtin_ctzll((uint64_t)levels->shape[0]) / 2);
    job->job_started = seconds_now();
    return levels;
}

static void check(const settings *given) {
    (void)given;
    fail_usage("the word after barcodes must be design, check or simulate");
}

const command BARCODES_COMMAND = {
    .name = "barcodes",
    .operands = "design|check|simulate",
    .choices = "design check simulate",
    .least_inputs = 1,
    .most_inputs = 2,
    .groups = FOR_DESIGN | FOR_REVIEW | FOR_SIMULATE | FOR_KIT | FOR_OUTPUT | FOR_ALL,
    .summary = "design or check a kit of nanopore barcodes, or simulate its reads",
    .details = "design makes a kit whose signals lie far apart, check judges any kit, and simulate "
               "writes raw reads with known barcodes. Each takes some of these options, which "
               "nearfar barcodes design --help and the like list.",
    .check = check,
    .parts = (const command *const[]){&DESIGN_COMMAND, &CHECK_COMMAND, &SIMULATE_COMMAND, NULL},
};
