/* Holding a frame's times to the rules of io/table/timing.h. */
#include "core/progress.h"
#include "core/result.h"
#include "io/formats/formats.h"

typedef struct watcher {
    nf_context *context;
    const nf_data_frame *frame;
    const nf_table *table;
    nf_time_steps *steps;
} watcher;

static const char *next_text(const char *text) {
    return text + strlen(text) + 1;
}

static nf_status read_head(const void *source, int64_t column, int64_t rows, nf_cell *cells) {
    const nf_data_frame *frame = source;
    const char *text;
    NF_TRY(frame->spell(frame->user, column, 0, rows, &text));
    for (int64_t row = 0; row < rows; row++, text = next_text(text)) cells[row] = nf_cell_of(text);
    return NF_OK;
}

static nf_status watch_texts(watcher *own) {
    enum { BATCH = 1 << 16 }; /* whose copies stay in the cache */
    const nf_data_frame *frame = own->frame;
    const nf_table *table = own->table;
    const int64_t column = table->columns.time;
    const char *text = "";
    if (table->joined_columns > 0)
        NF_TRY(frame->join(frame->user, column, column + table->joined_columns, &text));
    for (int64_t position = 0, row = 0; position < table->rows; row++) {
        if (row % BATCH == 0) NF_TRY(nf_progress_add(own->context, 0, 0));
        if (row % BATCH == 0 && table->joined_columns == 0)
            NF_TRY(frame->spell(frame->user, column, row, nf_min(BATCH, frame->rows - row), &text));
        const char *begin = text;
        text = next_text(text);
        if (row < nf_source_row(table, position)) continue;
        NF_TRY(nf_watch_text(own->context, table, own->steps, nf_trimmed(begin, text - 1),
                             position++));
    }
    return NF_OK;
}

static nf_status spell_mark(const watcher *own, nf_time_mark *mark) {
    const nf_data_frame *frame = own->frame;
    const char *text;
    if (mark->position == 0) return NF_OK;
    NF_TRY(frame->spell(frame->user, own->table->columns.time,
                        nf_source_row(own->table, mark->position), 1, &text));
    mark->time = nf_excerpt_of_string(text);
    return NF_OK;
}

/* Spelling every time would take longer than a search, so only those of a message are spelt. */
static nf_status watch_numbers(watcher *own, const double *times) {
    const nf_table *table = own->table;
    const bool is_plain = !table->kept_rows && !table->has_compact_dates;
    for (int64_t position = 0, turn = 0; position < table->rows; position++) {
        const int64_t row = nf_source_row(table, position);
        if (!isfinite(times[row])) continue;
        nf_stamp stamp = {.text = "", .understood = true};
        if (!table->has_compact_dates || !nf_read_compact_number(times[row], &stamp.instant))
            stamp.instant = (nf_instant){0, times[row]};
        NF_TRY(nf_watch_time(own->context, own->steps, &stamp, position));
        if (is_plain) position = nf_skip_known_steps(own->steps, times, table->rows);
        NF_TRY(nf_poll(own->context, turn++));
    }
    NF_TRY(spell_mark(own, &own->steps->by_order->first_uneven));
    return spell_mark(own, &own->steps->by_order->restart);
}

nf_status nf_check_frame_times(nf_context *context, const nf_data_frame *frame,
                               const nf_load_options *options, nf_table *table,
                               nf_time_steps *steps) {
    const int64_t column = table->columns.time;
    NF_TRY(nf_inspect_times(context, table, options, frame->rows, read_head, frame));
    if (!nf_prepare_steps(table, steps)) return NF_OK;
    watcher own = {context, frame, table, steps};
    const double *times = NULL;
    if (table->joined_columns == 0) NF_TRY(frame->times(frame->user, column, &times));
    steps->counts_seconds |= times && frame->types[column] == NF_DATES;
    NF_TRY(times ? watch_numbers(&own, times) : watch_texts(&own));
    return nf_judge_steps(context, &table->columns, options, steps);
}

/* The first of the times is at `position`. `before` gets the steps without the last. */
static nf_status watch_spelt(nf_context *context, const char *times, int64_t count,
                             int64_t position, nf_time_steps *steps, nf_time_steps *before) {
    nf_table plain = {.dialect.notation = NF_POINT_NOTATION, .has_compact_dates = true};
    const char *time = times;
    for (int64_t at = 0; plain.has_compact_dates && at < count; at++, time = next_text(time))
        plain.has_compact_dates = nf_read_compact_date(nf_cell_of(time), &(nf_instant){0});
    steps->counts_seconds = plain.has_compact_dates || (count > 0 && strchr(times, ' '));
    for (int64_t at = 0; at < count; at++, times = next_text(times)) {
        nf_stamp stamp;
        nf_read_stamp(&plain, nf_cell_of(times), &stamp);
        if (before && at == count - 1) *before = *steps;
        NF_TRY(nf_watch_time(context, steps, &stamp, position + at));
    }
    return NF_OK;
}

/* Bare clocks may fall, and a time may repeat or fall as far as the old ones did. */
static nf_status check_junction(nf_context *context, const char *times, int64_t count,
                                int64_t position, nf_time_steps *steps) {
    nf_time_steps before = {0};
    NF_TRY(watch_spelt(context, times, count, position + 1 - count, steps, &before));
    const nf_steps_seen *seen = nf_likely_steps(steps),
                        *old = before.by_order + (seen - steps->by_order);
    const bool ends_summer_time =
        seen->pace.autumns > old->pace.autumns && nf_is_time_of_change(seen, seen->latest);
    if (seen->has_step && !seen->are_clocks && !ends_summer_time && seen->least <= 0 &&
        (!old->has_step || seen->least < old->least)) {
        for (int64_t at = 2; at < count; at++) times = next_text(times);
        return nf_fail(
            context, NF_ERROR_VALUE,
            "values start at %s, but the series has reached %s; append only later samples",
            nf_excerpt_of_string(next_text(times)).text, nf_excerpt_of_string(times).text);
    }
    if (seen->first_uneven.position == position)
        nf_warn(context, "the longer series %s", nf_describe_steps(steps).text);
    return NF_OK;
}

nf_status nf_check_junction(nf_context *context, const char *times, int64_t count,
                            int64_t position) {
    NF_TRY(nf_call_begin(context));
    nf_time_steps steps = {0};
    const nf_status status = check_junction(context, times, count, position, &steps);
    nf_time_steps_free(&steps);
    return nf_call_end(context, status);
}

nf_status nf_find_holes(nf_context *context, const char *times, int64_t count, nf_result **result) {
    NF_TRY(nf_result_call_begin(context, result));
    nf_time_steps steps = {0};
    nf_status status = watch_spelt(context, times, count, 0, &steps, NULL);
    if (status == NF_OK) status = nf_list_holes(context, &steps);
    if (status == NF_OK && steps.holes.size > 0)
        status = nf_result_copy_array(context, *result, "holes", nf_holes_of(&steps));
    nf_time_steps_free(&steps);
    return nf_result_call_end(context, result, status);
}
