/* nearfar barcodes simulate. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "commands/kits.h"
#include "input/raw_reads.h"

enum { ID_SIZE = 40, BATCH_SAMPLES = 1 << 23, MOST_READS = 4096 };

typedef struct run_writer {
    session *job;
    nf_kit kit;
    const nf_array *levels;
    nf_simulate_options options;
    bool is_array; /* whose rows have numbers for ids */
    sink *truth;
    format truth_form;
} run_writer;

/* Into the session's result. Returns how many reads it holds. */
static int64_t simulate_batch(run_writer *run, int64_t first) {
    session *job = run->job;
    const int64_t fitting =
        1 + BATCH_SAMPLES / (9 * run->options.insert + BATCH_SAMPLES / MOST_READS + 1);
    const int64_t left = job->given.reads - first, count = left < fitting ? left : fitting;
    nf_result_free(job->result);
    run->options.first = first;
    const nf_status status = nf_barcodes_simulate(job->context, &run->kit, run->levels, count,
                                                  &run->options, &job->result);
    if (status != NF_OK) check_job(job, status);
    (void)show_progress(NULL, "reads", (double)first, (double)job->given.reads);
    return count;
}

/* POD5 needs a UUID. */
static void name_read(const run_writer *run, int64_t number, char *id) {
    if (run->is_array)
        (void)snprintf(id, ID_SIZE, "%" PRId64, number);
    else
        (void)snprintf(id, ID_SIZE, "%08" PRIx32 "-0000-4000-8000-%012" PRIx64,
                       (uint32_t)run->options.seed, (uint64_t)number);
}

static void write_truth(const run_writer *run, int64_t first, int64_t count) {
    const int64_t *barcodes = nf_result_array(run->job->result, "barcodes")->data;
    for (int64_t at = 0; run->truth && at < count; at++) {
        char id[ID_SIZE];
        name_read(run, first + at, id);
        const char *cells[] = {id, barcodes[at] < 0 ? "unclassified" : run->kit.names[barcodes[at]],
                               barcodes[at] == NF_BLANK_READ     ? "no_barcode"
                               : barcodes[at] == NF_FOREIGN_READ ? "other_barcode"
                                                                 : ""};
        column columns[] = {{.heading = "read_id", TEXTS, cells},
                            {.heading = "barcode", TEXTS, cells + 1},
                            {.heading = "reason", TEXTS, cells + 2}};
        const report row = {.rows = 1, .columns = columns, COUNT_OF(columns), first + at > 0};
        write_rows(run->truth, run->truth_form, &row);
    }
}

/* Rows end in NaN. The reads are made twice, as the header needs the longest. */
static void write_array(run_writer *run, sink *out) {
    const float padding = NAN;
    int64_t shape[] = {run->job->given.reads, 0};
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1) write_npy_header(out, NF_FLOAT32, 2, shape);
        for (int64_t first = 0, count; first < shape[0] && !out->error; first += count) {
            count = simulate_batch(run, first);
            const nf_collection reads = nf_result_collection(run->job->result);
            for (int64_t at = 0; at < count; at++) {
                int64_t length = reads.offsets[at + 1] - reads.offsets[at];
                if (length > shape[1]) shape[1] = length;
                if (pass == 0) continue;
                sink_write(out, (const float *)reads.values.data + reads.offsets[at],
                           (size_t)length * sizeof(float));
                for (; length < shape[1]; length++) sink_write(out, &padding, sizeof padding);
            }
            if (pass == 1) write_truth(run, first, count);
        }
    }
}

static void write_raw(run_writer *run, sink *out) {
    read_pipe raw = start_writing_raw(run->job->given.product);
    bool is_open = true;
    for (int64_t first = 0, count; first < run->job->given.reads && is_open; first += count) {
        count = simulate_batch(run, first);
        const nf_collection reads = nf_result_collection(run->job->result);
        for (int64_t at = 0; at < count && is_open; at++) {
            char id[ID_SIZE];
            name_read(run, first + at, id);
            is_open = send_read(&raw, id, (const float *)reads.values.data + reads.offsets[at],
                                reads.offsets[at + 1] - reads.offsets[at]);
        }
        write_truth(run, first, count);
    }
    finish_raw(&raw);
    copy_temporary_file(raw.file, out);
}

static bool names_array(const char *path) {
    return extension_of(path) && strcasecmp(extension_of(path), ".npy") == 0;
}

static void check(const settings *given) {
    const char *form = raw_format_of(given->product);
    if (!given->reads) fail_usage("barcodes simulate needs --reads");
    if (!names_array(given->product) && (!form || strcmp(form, "FAST5") == 0))
        fail_usage(
            "barcodes simulate needs an --output that ends in .pod5, .blow5, .slow5 or .npy");
    if (choose_format("truth", given->truth) > FORMAT_TSV)
        fail_usage("--truth must end in .csv or .tsv");
    require_pore_model(given);
}

static void run(session *job) {
    const settings *given = &job->given;
    run_writer writer = {job, .options = given->simulate, names_array(given->product)};
    sink *out = claim_output(job, "output", given->product);
    writer.truth = claim_output(job, "truth", given->truth);
    writer.truth_form = choose_format("truth", given->truth);
    writer.kit = read_kit(job, given->inputs[0]);
    writer.levels = read_pore_model(job);
    nf_context_set_progress(job->context, NULL, NULL);
    sink_open(out);
    if (writer.truth) sink_open(writer.truth);
    (writer.is_array ? write_array : write_raw)(&writer, out);
    sink_finish(out);
    if (writer.truth) sink_finish(writer.truth);
    check_job(job, NF_OK);
    tell("%" PRId64 " simulated read%s, %s", given->reads, plural(given->reads),
         describe_effort(job).text);
}

const command SIMULATE_COMMAND = {
    .name = "barcodes simulate",
    .operands = "KIT --pore-model FILE --reads N -o FILE",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_SIMULATE | FOR_KIT | FOR_ALL,
    .summary = "simulate raw reads",
    .details = "Writes raw reads that carry the kit's barcodes, for nearfar demux.",
    .check = check,
    .run = run,
};
