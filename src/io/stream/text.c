/* Streaming delimited text, in blocks of whole rows. */
#include "core/threads.h"
#include "io/stream/stream.h"
#include "io/table/doubts.h"

enum { LONGEST_LINE = 32 << 20 };

static const nf_landmark *landmark_at(const nf_text_stream *text, int64_t block) {
    return (const nf_landmark *)text->landmarks.data + block;
}

static int64_t blocks_met(const nf_text_stream *text) {
    return (int64_t)(text->landmarks.size / sizeof(nf_landmark)) - 1;
}

/* Holds `size` bytes from `offset` on. Those read already are kept, as a pipe gives them once. */
static nf_status fill(nf_context *context, nf_stream *stream, int64_t offset, int64_t size,
                      bool *last) {
    nf_text_stream *text = &stream->text;
    nf_input *input = &text->input;
    nf_bytes *bytes = &input->bytes;
    const int64_t used = offset - text->offset;
    const int64_t kept = used < 0 ? 0 : nf_max(0, (int64_t)bytes->size - used);
    if (kept > 0) memmove(bytes->data, bytes->data + used, (size_t)kept);
    bytes->size = (size_t)kept;
    text->offset = offset;
    *last = false;
    if (kept < size)
        NF_TRY(nf_infile_append(context, &stream->source, offset + kept, size - kept, bytes, last));
    text->table.dialect.body = input->begin = bytes->data;
    /* No more is shown, so that a block ends at one place however it is reached. */
    input->end = bytes->data + nf_min(size, (int64_t)bytes->size);
    if (*last && bytes->size > 0 && input->end[-1] == NF_DOS_END_MARK) input->end--;
    /* Any lines at the end of what is in hand may turn out to be the footer. */
    input->end = nf_footer_start(input->begin, input->end, stream->options.skip_footer);
    return NF_OK;
}

/* If `end` lies within a quoted cell, the start of that cell's row. */
static const char *leave_open_quote(const char *begin, const char *end) {
    enum { LONGEST_QUOTED = 64 << 10 };
    if (end <= begin || !memchr(begin, '"', (size_t)(end - begin))) return end;
    uint8_t quotes = 0;
    for (const char *at = begin; at < end; at++) quotes = (uint8_t)(quotes + (*at == '"'));
    if (quotes % 2 == 0) return end;
    for (const char *at = end - 1; at > begin && end - at < LONGEST_QUOTED; at--) {
        quotes = (uint8_t)(quotes + (*at == '"'));
        if (quotes % 2 == 0 && nf_is_line_end(at[-1])) return at;
    }
    return end; /* a stray quote, as in 5" */
}

/* The end of the whole rows in hand. Empty lines wait for the next block, since they are no gaps
 * if the file ends with them. */
static const char *cut_rows(const nf_table *table, bool last) {
    const nf_input *input = table->input;
    if (last) return nf_end_of_body(&table->dialect, input->end);
    if (input->end == input->begin) return input->end;
    const char *end = nf_line_start(input->begin, input->end - (input->end[-1] == '\r'));
    end = leave_open_quote(input->begin, end);
    const char *filled = nf_end_of_body(&table->dialect, end);
    return filled > input->begin ? filled : end;
}

/* Puts the whole cells of a single row one a line, and sets `*cut` to their end. */
static nf_status cut_cells(nf_context *context, nf_text_stream *text, bool last, const char **cut) {
    const nf_dialect *dialect = &text->table.dialect;
    char *begin = text->input.bytes.data;
    const char *end = nf_line_end(begin, text->input.end);
    nf_cursor rest = nf_cursor_over(dialect, end, text->input.end);
    if (nf_next_row(&rest))
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s: line %" PRId64 " is read as a series in a single row, but more rows "
                       "follow; save the series without a header, or as a column",
                       text->input.name, text->table.turned_line);
    *cut = begin;
    bool quoted = false;
    for (char *at = begin; at < end; at++) {
        quoted ^= *at == '"';
        const bool ends_cell = dialect->separator == NF_BLANKS
                                   ? nf_is_blank(*at) && at > *cut && !nf_is_blank(at[-1])
                                   : *at == dialect->separator;
        if (!ends_cell || quoted) continue;
        *at = '\n';
        *cut = at + 1;
    }
    if (last) *cut = nf_end_of_body(dialect, text->input.end);
    return NF_OK;
}

static nf_status cut_block(nf_context *context, nf_stream *stream, nf_landmark start, bool *last) {
    nf_text_stream *text = &stream->text;
    text->input.lines_before = start.lines_before;
    for (int64_t size = text->block_size; size <= LONGEST_LINE; size *= 2) {
        NF_TRY(fill(context, stream, start.offset, size, last));
        const char *cut;
        if (text->table.turned_line)
            NF_TRY(cut_cells(context, text, *last, &cut));
        else
            cut = cut_rows(&text->table, *last);
        if (cut == text->input.begin && !*last) continue;
        text->input.end = cut;
        return NF_OK;
    }
    return nf_fail(context, NF_ERROR_VALUE, "%s, line %" PRId64 " is too long for a row",
                   text->input.name, start.lines_before + 1);
}

static int64_t count_gaps(const nf_table *table) {
    const int64_t width = table->columns.value_count;
    const double *values = (const double *)table->values.data;
    int64_t gaps = 0;
    for (int64_t row = 0; table->has_gaps && row < table->rows; row++) {
        bool whole = true;
        for (int64_t at = 0; at < width; at++) whole &= isfinite(values[row * width + at]) != 0;
        gaps += !whole;
    }
    return gaps;
}

/* Blocks are first met in order, so this sees each row once. */
static nf_status take_note(nf_context *context, nf_stream *stream, nf_landmark next, bool last) {
    nf_text_stream *text = &stream->text;
    const nf_table *table = &text->table;
    NF_TRY(nf_bytes_append(context, &text->landmarks, &next, sizeof next));
    text->gaps += count_gaps(table);
    text->empty_rows += table->empty_rows;
    const nf_stamp *stamps = (const nf_stamp *)table->stamps.data;
    for (int64_t row = 0; stamps && !table->lacks_parts && row < table->rows; row++)
        NF_TRY(
            nf_watch_time(context, &text->steps, stamps + row, next.position - table->rows + row));
    stream->expected_length = (int64_t)(nf_infile_expected_size(&stream->source) *
                                        (double)next.position / (double)nf_max(1, next.offset));
    NF_TRY(nf_check_fill(context, table, true));
    if (!text->steady.data && table->rows > 0)
        NF_TRY(nf_bytes_append(context, &text->steady, table->values.data,
                               (size_t)stream->channels * sizeof(double)));
    if (text->steady.data) nf_watch_channels(table, (double *)text->steady.data);
    if (!last) return NF_OK;
    stream->length = next.position;
    NF_TRY(nf_judge_steps(context, &table->columns, &stream->options, &text->steps));
    const nf_steps_text uneven = nf_describe_steps(&text->steps);
    const nf_steps_text unchecked = nf_describe_unchecked(&text->steps);
    if (*unchecked.text) nf_warn(context, "%s %s", stream->source.name, unchecked.text);
    if (*uneven.text) nf_warn(context, "%s %s", stream->source.name, uneven.text);
    if (text->steady.data && !stream->options.columns)
        NF_TRY(nf_check_channels(context, table, (double *)text->steady.data, stream->length));
    nf_array series = {.ndim = 2, .shape = {stream->length, stream->channels}};
    if (table->wants_stamps || stream->length == 0) return NF_OK;
    return nf_put_channels_last(context, stream->source.name, &stream->options, &series);
}

static nf_status take_block(nf_context *context, nf_stream *stream, int64_t block) {
    nf_text_stream *text = &stream->text;
    const nf_landmark start = *landmark_at(text, block);
    /* The cells of a single row were changed in place. */
    if (block != text->block + 1) text->input.bytes.size = 0;
    text->block = NF_UNKNOWN;
    bool last;
    int64_t lines;
    NF_TRY(cut_block(context, stream, start, &last));
    if (last && stream->options.skip_footer < 0 && !text->table.turned_line)
        NF_TRY(nf_check_footer(context, &text->table, text->input.end));
    NF_TRY(nf_read_block(context, &text->table, text->input.end, &lines));
    const nf_landmark next = {start.offset + (text->input.end - text->input.begin),
                              start.lines_before + lines, start.position + text->table.rows};
    if (block == blocks_met(text))
        NF_TRY(take_note(context, stream, next, last));
    else if (next.position != landmark_at(text, block + 1)->position)
        return nf_fail(context, NF_ERROR_IO, "%s changed while it was being read",
                       text->input.name);
    text->block = block;
    return NF_OK;
}

nf_status nf_open_text_stream(nf_context *context, nf_stream *stream) {
    enum { BYTES_PER_THREAD = 512 << 10, LARGEST_BLOCK = 4 << 20 };
    nf_text_stream *text = &stream->text;
    text->block_size = nf_min((int64_t)nf_thread_count(context) * BYTES_PER_THREAD, LARGEST_BLOCK);
    if (context->longest_chunk) text->block_size = context->longest_chunk; /* in tests */
    text->block = NF_UNKNOWN;
    NF_TRY(take_block(context, stream, 0));
    return stream->options.columns ? NF_OK : nf_check_clocks(context, &text->table);
}

/* The last block met that starts at or before `position`; the one after them all counts too. */
static int64_t find_block(const nf_text_stream *text, int64_t position) {
    int64_t low = 0, high = blocks_met(text);
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        if (landmark_at(text, middle)->position <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

nf_status nf_reach_text_row(nf_context *context, nf_stream *stream, int64_t *row) {
    nf_text_stream *text = &stream->text;
    while (stream->length == NF_UNKNOWN || stream->position < stream->length) {
        if (text->block != NF_UNKNOWN) {
            *row = stream->position - landmark_at(text, text->block)->position;
            if (*row >= 0 && *row < text->table.rows) return NF_OK;
        }
        NF_TRY(take_block(context, stream, find_block(text, stream->position)));
    }
    *row = NF_UNKNOWN;
    return NF_OK;
}
