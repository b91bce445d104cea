/* nearfar barcodes design. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "commands/kits.h"
#include "output/columns.h"

static void write_fasta(sink *out, const nf_kit *kit) {
    sink_open(out);
    for (int64_t at = 0; at < kit->count; at++) {
        sink_print(out, ">");
        sink_write_name(out, kit->names[at], strlen(kit->names[at]));
        if (strcmp(kit->flanks, "native") != 0) {
            sink_print(out, " flanks=");
            sink_print(out, kit->flanks);
        }
        sink_print(out, "\n");
        sink_print(out, kit->sequences[at]);
        sink_print(out, "\n");
    }
    sink_finish(out);
}

/* Plates of 96 wells, filled a column at a time. */
static void write_plates(session *job, sink *out, format form, const nf_kit *kit) {
    enum { ROWS = 8, WELLS = 96 };
    int64_t *plates = allocate(job, (double)kit->count, sizeof *plates, "the plates");
    int64_t *places = allocate(job, (double)kit->count, sizeof *places, "the plates");
    const char *wells[WELLS];
    for (int at = 0; at < WELLS; at++)
        wells[at] = keep_text(job, "%c%d", 'A' + at % ROWS, at / ROWS + 1);
    for (int64_t at = 0; at < kit->count; at++) {
        plates[at] = at / WELLS + 1;
        places[at] = at % WELLS;
    }
    report sheet = {.rows = kit->count};
    add_column(job, &sheet, (column){.heading = "plate", NF_INT64, plates});
    add_column(job, &sheet, (column){.heading = "well", TEXTS, wells, places});
    add_column(job, &sheet, (column){.heading = "name", TEXTS, kit->names});
    add_column(job, &sheet, (column){.heading = "barcode", TEXTS, kit->sequences});
    add_column(
        job, &sheet,
        (column){.heading = "forward", TEXTS, nf_result_texts(job->result, "forward", NULL)});
    add_column(
        job, &sheet,
        (column){.heading = "reverse", TEXTS, nf_result_texts(job->result, "reverse", NULL)});
    const int64_t *firsts = allocate(job, (double)kit->count, sizeof *firsts, "the plates");
    add_column(job, &sheet, (column){.heading = "flanks", TEXTS, &kit->flanks, firsts});
    write_report(out, form, &sheet);
}

static void write_arrangement(const session *job, sink *out) {
    const char *const *text = nf_result_texts(job->result, "arrangement", NULL);
    if (!text)
        fail("--arrangement needs the barcodes of %s named in order from 1, as BC01, BC02 and on",
             job->given.kit);
    sink_open(out);
    sink_print(out, *text);
    sink_finish(out);
}

static void check(const settings *given) {
    if (!given->kit_size || !given->length)
        fail_usage("barcodes design needs --count and --length");
    require_pore_model(given);
}

/* Any other name is one for FASTA. Those of other formats count, so that they are refused. */
static bool names_table(const char *path) {
    static const char *const known[] = {".csv", ".tsv",  ".json", ".parquet",
                                        ".npy", ".xlsx", ".gz"};
    const char *extension = extension_of(path);
    for (size_t at = 0; extension && at < COUNT_OF(known); at++)
        if (strcasecmp(extension, known[at]) == 0) return true;
    return false;
}

static format sheet_format(const char *flag, const char *path) {
    const format form = choose_format(flag, path);
    if (form == FORMAT_NPY) fail_usage("--%s cannot be .npy, which holds no text; use .csv", flag);
    return form;
}

static void run(session *job) {
    const settings *given = &job->given;
    const bool as_sheet = names_table(given->product);
    const format form = sheet_format("output", as_sheet ? given->product : NULL);
    const format plate_form = sheet_format("plate", given->plate);
    sink *out = claim_output(job, "output", given->product ? given->product : "-");
    sink *plate = claim_output(job, "plate", given->plate);
    sink *arrangement = claim_output(job, "arrangement", given->arrangement);
    const nf_kit keep = given->kit ? read_kit(job, given->kit) : (nf_kit){.count = 0};
    const nf_array *levels = read_pore_model(job);
    check_job(job,
              nf_barcodes_design(job->context, given->kit_size, given->length,
                                 given->kit ? &keep : NULL, levels, &given->design, &job->result));
    const nf_kit kit = nf_result_kit(job->result);
    if (arrangement) write_arrangement(job, arrangement);
    if (plate) write_plates(job, plate, plate_form, &kit);
    if (as_sheet)
        write_plates(job, out, form, &kit);
    else
        write_fasta(out, &kit);
    tell("%" PRId64 " barcode%s of %" PRId64 " bases, %s", kit.count, plural(kit.count),
         given->length, describe_effort(job).text);
    if (kit.count < 2) return;
    const int64_t least_edit = *(const int64_t *)nf_result_array(job->result, "least_edit")->data;
    tell("least distance between signals: %.2f; least edit distance: %" PRId64,
         *(const double *)nf_result_array(job->result, "least_distance")->data, least_edit);
}

const command DESIGN_COMMAND = {
    .name = "barcodes design",
    .operands = "--count N --length L --pore-model FILE",
    .groups = FOR_DESIGN | FOR_KIT | FOR_ALL,
    .summary = "design a kit",
    .details = "Writes FASTA of barcodes, without their flanks, whose expected signals lie far "
               "apart on each strand that is read.",
    .check = check,
    .run = run,
};
