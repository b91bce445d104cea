/* Reading new rows with the columns that a file of centres or components names. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../../src/io/text/json.h"
#include "input/headings.h"
#include "input/held.h"
#include "model/model.h"
#include "output/digits.h"
#include "picks.h"

/* The headings as a value of `columns`; NULL if there are too many to look up one by one. */
static const char *join_headings(session *job, heading_list list, bool *has_numbers) {
    enum { MOST_JOINED = 2000 };
    if (list.count > MOST_JOINED) return NULL;
    size_t size = 0;
    for (int64_t at = 0; at < list.count; at++) size += strlen(list.texts[at]) + 1;
    char *joined = allocate(job, (double)size, 1, "the headings"), *end = joined;
    for (int64_t at = 0; at < list.count; at++) {
        end = stpcpy(stpcpy(end, at ? "," : ""), without_formula_guard(list.texts[at]));
        *has_numbers |= is_number(list.texts[at]);
    }
    return joined;
}

/* Asks for the model's columns alone, so that a gap in another is no error. `columns` takes a
 * number for a position, and splits at commas. So the outcome is checked, and the fallback is to
 * read all. */
static nf_status try_wanted_columns(session *job, nf_load_options options) {
    input *table = &job->inputs[0];
    const heading_list wanted = job->inputs[1].columns;
    bool has_numbers = false;
    options.columns = join_headings(job, wanted, &has_numbers);
    if (!options.columns) return try_input(job, 0, &options);
    hold_pipe(job, table);
    const nf_status status = try_input(job, 0, &options);
    if (status == NF_OK ? pair_headings(job, wanted, table->columns).found == wanted.count
                        : !has_numbers && !mentions(&table->said, "columns"))
        return status;
    options.columns = NULL;
    return try_input(job, 0, &options);
}

/* Its columns, and then those that the reader set aside, such as year. */
static heading_list list_all_columns(session *job, const input *source) {
    int64_t carried = 0;
    const char *const *headings = NULL;
    if (source->loaded && !source->columns.are_channels)
        headings = nf_result_texts(source->loaded, "carried_headings", &carried);
    const int64_t own = source->columns.count;
    const char **texts = allocate(job, (double)(own + carried), sizeof *texts, "the headings");
    for (int64_t at = 0; at < own; at++) texts[at] = source->columns.texts[at];
    for (int64_t at = 0; headings && at < carried; at++) texts[own + at] = headings[at];
    return (heading_list){texts, own + carried, source->columns.are_channels};
}

static void parse_carried(const input *source, int64_t carried, const char *heading, int64_t to) {
    const int64_t rows = source->series.count;
    const char *const *cells = nf_result_texts(source->loaded, "carried", NULL) + carried * rows;
    for (int64_t row = 0; row < rows; row++) {
        if (!is_number(cells[row]))
            fail("%s, row %" PRId64 ", column %s: '%s' is not a number", source->name, row, heading,
                 cells[row]);
        set_cell(&source->series.values, row, to, strtod(cells[row], NULL));
    }
}

/* Leaves `source` with the columns of `other`, and returns the places that they came from. */
static const int64_t *pick_columns(session *job, input *source, const input *other) {
    const heading_list wanted = other->columns, own = source->columns;
    const pairing of_values = pair_headings(job, wanted, own);
    if (of_values.is_identity) return of_values.places;
    const pairing pairs = pair_headings(job, wanted, list_all_columns(job, source));
    if (pairs.found < wanted.count) fail_on_mismatch(job, other, source);
    nf_array *values = &source->series.values;
    if (own.are_channels && own.count == 1) fail_on_mismatch(job, other, source);
    if (!own.are_channels && (source->series.offsets || values->shape[1] != own.count))
        fail("%s has rows that end early, so its columns must be those of %s, in "
             "their order; or give --by-position",
             source->name, other->name);
    take_places(job, values, of_values.places, wanted.count);
    for (int64_t at = 0; at < wanted.count; at++)
        if (of_values.places[at] < 0)
            parse_carried(source, pairs.places[at] - own.count, wanted.texts[at], at);
    source->columns = wanted;
    tell("columns of %s matched by name to those of %s", source->name, other->name);
    return pairs.places;
}

/* Version 1 wrote headings such as 400,500,600 bare, so only the table tells them from a centre. */
static void settle_first_row(session *job, const model *opened) {
    const input *table = &job->inputs[0];
    input *file = &job->inputs[1];
    if (!opened->first_row.texts || !table->columns.texts) return;
    pairing pairs = pair_headings(job, opened->first_row, table->columns);
    if (2 * pairs.found <= opened->first_row.count) return;
    if (pairs.found < opened->first_row.count)
        fail("the first row of %s has most of the headings of %s, so it may be a header or "
             "a centre; put its cells in quotes, or put a header above it",
             file->name, table->name);
    file->columns = opened->first_row;
    file->series.values.data = cell_of(&file->series.values, 1, 0);
    file->series.count = --file->series.values.shape[0];
}

/* Text holds a float32 in its fewest digits, which are another number as a float64. */
static void restore_single_precision(session *job) {
    nf_array *values = &job->inputs[1].series.values;
    if (job->inputs[0].series.values.dtype != NF_FLOAT32 || values->dtype == NF_FLOAT32) return;
    const double *wide = values->data;
    const int64_t count = values->shape[0] * values->strides[0] / (int64_t)sizeof *wide;
    float *narrow = allocate(job, (double)count, sizeof *narrow, "the rows");
    for (int64_t at = 0; at < count; at++) {
        if (strtod(shortest_text(wide[at], NF_FLOAT32).text, NULL) != wide[at]) return;
        narrow[at] = (float)wide[at];
    }
    values->data = narrow;
    values->dtype = NF_FLOAT32;
    for (int axis = 0; axis < values->ndim; axis++) values->strides[axis] /= 2;
}

static void move_model_columns(session *job, model *opened) {
    const input *table = &job->inputs[0];
    input *file = &job->inputs[1];
    const int64_t width = table->columns.count;
    if (opened->notes && width != file->columns.count) fail_on_mismatch(job, table, file);
    move_scales(job, opened, pick_columns(job, file, table), width);
}

static void match_table(session *job, model *opened) {
    input *table = &job->inputs[0], *file = &job->inputs[1];
    const int64_t width = table->series.values.shape[1], own = file->series.values.shape[1];
    pairing pairs = pair_headings(job, file->columns, table->columns);
    /* An absent header passes for positions too. */
    if (job->given.by_position ||
        (pairs.found == 0 && (are_positions(file->columns) || are_positions(table->columns)))) {
        if (own == width) return;
        fail("%s has %" PRId64 " column%s, but %s has %" PRId64 "; choose with --columns",
             file->name, own, plural(own), table->name, width);
    }
    /* New centres are written in the table's order. Otherwise the model's gives the same sums. */
    const bool same_set = pairs.found == own && own == width;
    if (job->given.reading.columns ? !same_set || init_file(&job->given)
                                   : same_set && init_file(&job->given))
        move_model_columns(job, opened);
    else
        (void)pick_columns(job, table, file);
}

/* Series may be longer than those that were clustered, so the times of their samples choose
 * nothing, unless they were chosen then. */
static bool chooses_columns(const session *job, const model *opened, nf_content content) {
    const heading_list own = job->inputs[1].columns;
    const nf_load_options *reading = &job->given.reading;
    if (!own.texts || job->given.by_position || reading->columns) return false;
    if (content == NF_CONTENT_TABLE) return true;
    if (!opened->notes || own.are_channels != (reading->layout == NF_LAYOUT_LONG)) return false;
    if (own.are_channels) return nf_json_member(opened->notes, "channels") != NULL;
    return !are_numbered(own) || nf_json_is_word(nf_json_member(opened->notes, "chosen"), "true");
}

static void match_series(session *job, bool chooses) {
    input *table = &job->inputs[0];
    const input *file = &job->inputs[1];
    pairing pairs = pair_headings(job, file->columns, table->columns);
    if (chooses && pairs.found == file->columns.count)
        (void)pick_columns(job, table, file);
    else
        match_columns(job, file, table);
    const int64_t own = series_view(&file->series, 0).shape[1];
    const int64_t channels = series_view(&table->series, 0).shape[1];
    if (own != channels)
        fail("%s has %" PRId64 " channel%s, but %s has %" PRId64, file->name, own, plural(own),
             table->name, channels);
}

void read_new_rows(session *job, model *opened, nf_content content) {
    nf_load_options options = job->given.reading;
    options.content = (int32_t)content;
    const bool chooses = chooses_columns(job, opened, content);
    (void)name_input(job, 0);
    accept_input(job, 0, chooses ? try_wanted_columns(job, options) : try_input(job, 0, &options));
    settle_first_row(job, opened);
    if (opened->is_decimal) restore_single_precision(job);
    if (content == NF_CONTENT_TABLE)
        match_table(job, opened);
    else
        match_series(job, chooses);
    job->job_started = seconds_now();
}
