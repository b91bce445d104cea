/* Holding a frame's times to the rules of io/table/timing.h. */
#include "core/memory.h"
#include "core/progress.h"
#include "io/formats/formats.h"

typedef struct watcher {
    nf_context *context;
    const nf_data_frame *frame;
    const nf_table *table;
    double *clocks; /* for each of the frame's rows, or NULL */
    nf_time_steps steps;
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

static nf_status read_clocks(watcher *own) {
    const nf_data_frame *frame = own->frame;
    const char *text;
    NF_TRY(nf_alloc(own->context, NF_CPU, frame->rows, sizeof(double), "the times", &own->clocks));
    NF_TRY(frame->spell(frame->user, own->table->columns.time + 1, 0, frame->rows, &text));
    for (int64_t row = 0; row < frame->rows; row++, text = next_text(text))
        own->clocks[row] = nf_seconds_of_clock(own->table, text);
    return NF_OK;
}

static nf_status watch_texts(watcher *own) {
    const nf_data_frame *frame = own->frame;
    const nf_table *table = own->table;
    const char *text;
    NF_TRY(frame->spell(frame->user, table->columns.time, 0, frame->rows, &text));
    for (int64_t position = 0, row = 0; position < table->rows; position++) {
        for (; row < nf_source_row(table, position); row++) text = next_text(text);
        const nf_stamp stamp = nf_stamp_of(table, nf_cell_of(text));
        nf_watch_time(&own->steps, &stamp, own->clocks ? own->clocks[row] : 0, position);
        NF_TRY(nf_poll(own->context, position));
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
    const bool is_plain = !table->kept_rows && !table->has_compact_dates && !own->clocks;
    for (int64_t position = 0, turn = 0; position < table->rows; position++) {
        const int64_t row = nf_source_row(table, position);
        if (!isfinite(times[row])) continue;
        nf_stamp stamp = {.text = "", .understood = true};
        if (!table->has_compact_dates || !nf_read_compact_number(times[row], &stamp.instant))
            stamp.instant = (nf_instant){0, times[row]};
        nf_watch_time(&own->steps, &stamp, own->clocks ? own->clocks[row] : 0, position);
        if (is_plain) position = nf_skip_known_steps(&own->steps, times, table->rows);
        NF_TRY(nf_poll(own->context, turn++));
    }
    NF_TRY(spell_mark(own, &own->steps.by_order->first_uneven));
    return spell_mark(own, &own->steps.by_order->restart);
}

nf_status nf_check_frame_times(nf_context *context, const nf_data_frame *frame,
                               const nf_load_options *options, nf_table *table,
                               nf_steps_text *uneven) {
    const int64_t column = table->columns.time;
    NF_TRY(nf_inspect_times(context, table, options, frame->rows, read_head, frame));
    if (!nf_has_whole_times(table)) return NF_OK;
    watcher own = {context, frame, .table = table};
    if (table->clock_follows) NF_TRY(read_clocks(&own));
    const double *times;
    NF_TRY(frame->times(frame->user, column, &times));
    own.steps.counts_seconds =
        table->has_compact_dates || (times && frame->types[column] == NF_DATES);
    NF_TRY(times ? watch_numbers(&own, times) : watch_texts(&own));
    *uneven = nf_describe_steps(&own.steps);
    return nf_refuse_restart(context, &table->columns, options, &own.steps);
}

nf_status nf_warn_of_times(nf_context *context, const char *name, const char *times, int64_t first,
                           int64_t count) {
    NF_TRY(nf_call_begin(context));
    const nf_table plain = {.dialect.notation = NF_POINT_NOTATION};
    nf_time_steps steps = {0};
    for (int64_t at = 0; at < count; at++, times = next_text(times)) {
        const nf_stamp stamp = nf_stamp_of(&plain, nf_cell_of(times));
        nf_watch_time(&steps, &stamp, 0, first + at);
    }
    const nf_steps_text uneven = nf_describe_steps(&steps);
    if (*uneven.text) nf_warn(context, "%s %s", name, uneven.text);
    return nf_call_end(context, NF_OK);
}
