/* nearfar demux. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "commands/kits.h"
#include "input/raw_reads.h"
#include "picks.h"
#include "plot/barcodes.h"

enum { BATCH = 2048, ID_ROOM = 64 * BATCH + LONGEST_FRAME_TEXT, LONGEST_READ = 2 * NF_DEMUX_REACH };

typedef struct sorter {
    session *job;
    nf_kit kit;
    const nf_array *levels;
    read_counts counts;
    int64_t files, damaged;

    /* The batch. */
    int64_t count;
    nf_array signals[BATCH];
    const char *ids[BATCH];
    int64_t cut_out[BATCH]; /* samples, from the middle */
    char id_chars[ID_ROOM];
    size_t id_size;
    float *samples;
    int64_t sample_count;
} sorter;

static void write_row(sorter *run, int64_t at) {
    session *job = run->job;
    const nf_result *calls = job->result;
    const int64_t barcode = ((const int64_t *)nf_result_array(calls, "barcodes")->data)[at];
    const int64_t reason = ((const int64_t *)nf_result_array(calls, "reasons")->data)[at];
    const double *score = (const double *)nf_result_array(calls, "scores")->data + at;
    const double *margin = (const double *)nf_result_array(calls, "margins")->data + at;
    int64_t span[] = {((const int64_t *)nf_result_array(calls, "starts")->data)[at],
                      ((const int64_t *)nf_result_array(calls, "ends")->data)[at]};
    for (int end = 1; end >= 0 && span[0] >= NF_DEMUX_REACH; end--) span[end] += run->cut_out[at];
    const char *texts[] = {barcode < 0 ? "unclassified" : run->kit.names[barcode],
                           nf_reason_name(reason), ""};
    column columns[] = {
        {.heading = "read_id", TEXTS, run->ids + at}, {.heading = "barcode", TEXTS, texts},
        {.heading = "score", NF_FLOAT64, score},      {.heading = "margin", NF_FLOAT64, margin},
        {.heading = "start", NF_INT64, span},         {.heading = "end", NF_INT64, span + 1},
        {.heading = "reason", TEXTS, texts + 1}};
    for (int cell = isnan(*score) ? 2 : 4; barcode < 0 && cell < 6; cell++)
        columns[cell] = (column){.heading = columns[cell].heading, TEXTS, texts + 2};
    const report row = {.rows = 1, .columns = columns, COUNT_OF(columns), run->counts.total > 0};
    write_rows(&job->out, job->form, &row);
    run->counts.total++;
    run->counts.by_reason[reason]++;
    if (barcode >= 0) run->counts.by_barcode[barcode]++;
}

static void sort_batch(sorter *run) {
    session *job = run->job;
    nf_result_free(job->result);
    const nf_status status = nf_demux(job->context, run->signals, run->count, &run->kit,
                                      run->levels, &job->given.demux, &job->result);
    if (status != NF_OK || run->counts.total == 0) {
        job->device_used[0] = '\0';
        check_job(job, status);
    }
    if (job->out.is_terminal) clear_progress();
    for (int64_t at = 0; at < run->count; at++) write_row(run, at);
    if (job->out.error) sink_finish(&job->out);
    run->count = run->sample_count = 0;
    run->id_size = 0;
    if (!job->out.is_terminal) (void)show_progress(NULL, "reads", (double)run->counts.total, 0);
}

static void add_read(sorter *run, const char *id, nf_array signal, int64_t length) {
    char *kept = run->id_chars + run->id_size;
    run->id_size +=
        (size_t)snprintf(kept, LONGEST_FRAME_TEXT, "%.*s", LONGEST_FRAME_TEXT - 1, id) + 1;
    run->ids[run->count] = kept;
    run->cut_out[run->count] = length - signal.shape[0];
    run->signals[run->count++] = signal;
    if (run->count == BATCH || run->id_size > ID_ROOM - LONGEST_FRAME_TEXT) sort_batch(run);
}

static void sort_raw_files(sorter *run) {
    const settings *given = &run->job->given;
    read_pipe raw = start_reading_raw(given->run, given->run_count);
    run->samples = allocate(run->job, (double)BATCH * LONGEST_READ, sizeof(float), "the reads");
    static char text[LONGEST_FRAME_TEXT];
    for (frame_header header; receive_frame(&raw, &header, text);) {
        run->files += header.kind == FRAME_FILE_DONE;
        run->damaged += header.kind == FRAME_DAMAGE;
        if (header.kind == FRAME_DAMAGE) tell_warning("%s", text);
        if (header.kind != FRAME_READ) continue;
        float *samples = run->samples + run->sample_count;
        receive_samples(&raw, samples, header.count);
        run->sample_count += header.count;
        add_read(run, text, nf_array_1d(samples, NF_FLOAT32, header.count), header.length);
    }
    finish_raw(&raw);
    sort_batch(run);
}

/* A collection, as the other commands read it. A read's id is its name, or else its number. */
static void sort_collection(sorter *run, const char *path) {
    session *job = run->job;
    job->given.inputs[0] = path;
    job->given.input_count = 1;
    read_inputs(job, NF_CONTENT_COLLECTION);
    const nf_collection *reads = &job->inputs[0].series;
    const char *const *names = nf_result_texts(job->inputs[0].loaded, "names", NULL);
    for (int64_t at = 0; at < reads->count; at++) {
        nf_array signal = series_view(reads, at);
        if (signal.shape[1] != 1) fail("%s has several channels, but a read has one", path);
        signal.ndim = 1;
        add_read(run, names ? names[at] : compose("%" PRId64, at).text, signal, signal.shape[0]);
    }
    run->files = 1;
    sort_batch(run);
}

static void write_counts(const sorter *run, sink *out) {
    const format form = choose_format("counts", run->job->given.counts);
    column columns[] = {{.heading = "barcode", TEXTS, run->kit.names},
                        {.heading = "reads", NF_INT64, run->counts.by_barcode}};
    write_report(out, form,
                 &(report){.rows = run->kit.count, .columns = columns, COUNT_OF(columns)});
}

static void tell_summary(const sorter *run) {
    enum { MOST_LISTED = 384, ENOUGH_TO_JUDGE = 50 };
    const read_counts *counts = &run->counts;
    int64_t seen = 0;
    for (int64_t at = 0; at < run->kit.count; at++)
        if (counts->by_barcode[at] > 0 && seen++ < MOST_LISTED)
            tell("%10" PRId64 "  %s", counts->by_barcode[at], run->kit.names[at]);
    if (seen > MOST_LISTED)
        tell("%10s  and %" PRId64 " more barcodes, which --counts lists", "", seen - MOST_LISTED);
    for (int reason = NF_REASON_NONE + 1; reason < NF_REASON_COUNT; reason++)
        if (counts->by_reason[reason] > 0)
            tell("%10" PRId64 "  unclassified: %s", counts->by_reason[reason],
                 nf_reason_name(reason));
    tell("%" PRId64 " of %" PRId64 " read%s in %" PRId64 " file%s sorted into %" PRId64
         " of %" PRId64 " barcode%s, %s",
         counts->by_reason[NF_REASON_NONE], counts->total, plural(counts->total), run->files,
         plural(run->files), seen, run->kit.count, plural(run->kit.count),
         describe_effort(run->job).text);
    if (counts->total >= ENOUGH_TO_JUDGE && counts->by_reason[NF_REASON_NONE] * 10 < counts->total)
        tell_warning(
            "few reads have a barcode; are --kit, --flanks and --pore-model those of the run?");
    if (run->damaged)
        tell_warning("%" PRId64 " file%s could not be read in full; see above", run->damaged,
                     plural(run->damaged));
}

static void check(const settings *given) {
    if (!given->kit) fail_usage("demux needs --kit");
    if (choose_format("output", given->output) > FORMAT_TSV)
        fail_usage("demux writes a row at a time, so --output must end in .csv or .tsv");
    (void)choose_format("counts", given->counts);
    require_pore_model(given);
}

static bool is_raw(const char *path) {
    struct stat facts;
    return raw_format_of(path) || (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode));
}

static void run(session *job) {
    const settings *given = &job->given;
    sink *counts = claim_output(job, "counts", given->counts);
    sorter *sorting = allocate(job, 1, sizeof *sorting, "the reads");
    sorting->job = job;
    sorting->kit = read_kit(job, given->kit);
    sorting->levels = read_pore_model(job);
    sorting->counts.by_barcode =
        allocate(job, (double)sorting->kit.count, sizeof(int64_t), "the kit");
    nf_context_set_progress(job->context, NULL, NULL);
    sink_open(&job->out);
    sort_batch(sorting); /* of no reads, so that a bad kit is refused at once */
    if (given->run_count > 1 || is_raw(given->run[0]))
        sort_raw_files(sorting);
    else
        sort_collection(sorting, given->run[0]);
    clear_progress();
    if (sorting->counts.total == 0) fail("no read was found");
    sink_finish(&job->out);
    job->job_seconds = seconds_now() - job->job_started;
    if (counts) write_counts(sorting, counts);
    tell_summary(sorting);
    if (given->plot) plot_counts(job, &sorting->kit, &sorting->counts);
}

const command DEMUX_COMMAND = {
    .name = "demux",
    .operands = "READS... --kit FILE --pore-model FILE",
    .least_inputs = 1,
    .most_inputs = MANY_INPUTS,
    .groups = FOR_DEMUX | FOR_KIT | FOR_OUTPUT | FOR_ALL,
    .summary = "sort raw nanopore reads by their barcodes",
    .details =
        "Writes read_id,barcode,score,margin,start,end,reason. READS are POD5, BLOW5 or "
        "SLOW5 files, or folders of them, which need pip install 'nearfar[nanopore]'; or one "
        "collection, such as a .npy file with a read in each row.",
    .check = check,
    .run = run,
};
