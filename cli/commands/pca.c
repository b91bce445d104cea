/* nearfar pca and nearfar transform. */
#include <inttypes.h>
#include <math.h>

#include "../../src/io/text/json.h"
#include "model/model.h"
#include "output/columns.h"
#include "plot/plot.h"

static void check(const settings *given) {
    if (given->pca.k == 0 && given->pca.retain == 0) fail_usage("pca needs either -k or --retain");
}

static void write_scores(session *job, const nf_array *scores) {
    report result = {.rows = scores->shape[0], "scores", scores};
    result.matrix_headings = number_headings(job, "pc", scores->shape[1]);
    add_input_columns(job, &result, &job->inputs[0], "", NULL);
    write_report(&job->out, job->form, &result);
}

static const double *numbers_of(const session *job, const char *name) {
    return nf_result_array(job->result, name)->data;
}

static void write_components(session *job) {
    static const char *const kind = "components";
    static const char *const lists[] = {"mean", "scale", "variances", "variance_ratios"};
    note_list notes = start_notes(&kind);
    append_note(&notes, "whiten", TRUTHS, &job->given.pca.whiten, SINGLE);
    for (size_t at = 0; at < COUNT_OF(lists); at++) {
        const nf_array *list = nf_result_array(job->result, lists[at]);
        append_note(&notes, lists[at], NF_FLOAT64, list->data, list->shape[0]);
    }
    write_model(job, kind, nf_result_array(job->result, kind), notes);
}

static void tell_summary(const session *job) {
    const int64_t k = nf_result_array(job->result, "variances")->shape[0];
    const double *ratios = numbers_of(job, "variance_ratios");
    double kept = 0;
    for (int64_t at = 0; at < k; at++) kept += ratios[at];
    tell("%" PRId64 " component%s with %.2f%% of the variance, %s", k, plural(k), 100 * kept,
         describe_effort(job).text);
    tell_numbers("variances", numbers_of(job, "variances"), k);
    tell_numbers("variance ratios", ratios, k);
}

static void run(session *job) {
    const settings *given = &job->given;
    read_inputs(job, NF_CONTENT_TABLE);
    tell("columns: %scentred, %sscaled%s", given->pca.center ? "" : "not ",
         given->pca.scale ? "" : "not ", given->pca.whiten ? "; scores whitened" : "");
    check_job(job, nf_pca(job->context, &job->inputs[0].series.values, &given->pca, &job->result));
    if (given->model_output) write_components(job);
    write_scores(job, nf_result_array(job->result, "scores"));
    tell_summary(job);
    if (given->plot) plot_scores(job, &given->pca);
}

/* Sets `variances` if the scores are to be whitened. */
static void read_components(session *job, model *file, nf_array *variances) {
    const input *rows = &job->inputs[1];
    open_model(job, job->given.inputs[1], "components", file);
    if (!file->notes)
        fail("%s lacks the means and scales that new rows need, as do the components of an "
             "earlier nearfar; write it again with nearfar pca --components, from the same "
             "table and options",
             rows->name);
    read_model_rows(job, file, NF_CONTENT_TABLE);
    if (!file->mean.data) fail_on_note(job, "mean");
    const char *whiten = nf_json_member(file->notes, "whiten");
    if (nf_json_is_word(whiten, "false")) return;
    if (!nf_json_is_word(whiten, "true")) fail_on_note(job, "whiten");
    *variances = read_numbers(job, file->notes, "variances", rows->series.count);
    if (!variances->data) fail_on_note(job, "variances");
}

static void run_transform(session *job) {
    model file;
    nf_array variances = {0};
    read_components(job, &file, &variances);
    read_new_rows(job, &file, NF_CONTENT_TABLE);
    const nf_array *table = &job->inputs[0].series.values;
    nf_pca_model projection = NF_PCA_MODEL_INIT;
    projection.components = &job->inputs[1].series.values;
    projection.mean = &file.mean;
    projection.scale = &file.scale;
    projection.variances = variances.data ? &variances : NULL;
    const int64_t rows = table->shape[0], k = projection.components->shape[0];
    nf_array scores = allocate_matrix(job, table->dtype, rows, k, "the scores");
    check_job(job, nf_pca_transform(job->context, table, &projection, &scores));
    write_scores(job, &scores);
    tell("%" PRId64 " %sscore%s for each row, by the means and scales of %s, %s", k,
         variances.data ? "whitened " : "", plural(k), job->inputs[1].name,
         describe_effort(job).text);
    if (job->given.plot) plot_new_scores(job, &scores);
}

const command PCA_COMMAND = {
    .name = "pca",
    .operands = "TABLE -k N | --retain SHARE",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_PCA | FOR_READING | FOR_OUTPUT | FOR_ALL,
    .summary = "the principal components of a table",
    .details = "Writes pc0,pc1,...: the scores of each row of TABLE, and then the row's names, "
               "labels and other text. The summary gives the components' variances.",
    .check = check,
    .run = run,
};

const command TRANSFORM_COMMAND = {
    .name = "transform",
    .operands = "TABLE COMPONENTS",
    .least_inputs = 2,
    .most_inputs = 2,
    .groups = FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "the scores of new rows on principal components",
    .details = "Writes pc0,pc1,...: the scores of each row of TABLE, and then the row's names, "
               "labels and other text. The columns, means, scales and whitening are those of the "
               "pca run that wrote COMPONENTS. The reading options apply to TABLE alone.",
    .run = run_transform,
};
