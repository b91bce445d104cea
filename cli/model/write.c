/* Writing a file of centres or components. */
#include <string.h>
#include <strings.h>

#include "model/model.h"

void append_note(note_list *notes, const char *key, int32_t dtype, const void *items,
                 int64_t count) {
    notes->items[notes->count++] = (note){{.heading = key, dtype, items}, count};
}

note_list start_notes(const char *const *kind) {
    static const int64_t version = MODEL_VERSION;
    note_list notes = {.count = 0};
    append_note(&notes, "nearfar", TEXTS, (const void *)kind, SINGLE);
    append_note(&notes, "version", NF_INT64, &version, SINGLE);
    return notes;
}

bool names_rows(const char *heading) {
    static const char *const known[] = {"", "id", "index", "row", "label", "unnamed: 0"};
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (strcasecmp(heading, known[at]) == 0) return true;
    return false;
}

void write_model(session *job, const char *kind, const nf_array *rows, note_list notes) {
    const heading_list columns = job->inputs[0].columns;
    if (job->model_form == FORMAT_NPY && columns.texts)
        append_note(&notes, "columns", TEXTS, (const void *)columns.texts, columns.count);
    const bool is_text = job->model_form != FORMAT_NPY && job->model_form != FORMAT_JSON;
    for (int at = 0; is_text && columns.texts && at < notes.count; at++)
        if (strcmp(notes.items[at].values.heading, "mean") == 0)
            append_note(&notes, "order", TEXTS, (const void *)columns.texts, columns.count);
    bool needed = notes.count > start_notes(&kind).count;
    for (int64_t at = 0; columns.texts && at < columns.count; at++)
        needed |= names_rows(columns.texts[at]);
    const report result = {.rows = rows->shape[0],
                           kind,
                           rows,
                           columns.texts,
                           .quotes_numbers = true,
                           .notes = notes.items,
                           .note_count = needed ? notes.count : 0};
    write_report(&job->model_out, job->model_form, &result);
}
