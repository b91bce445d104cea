#include "io/text/cells.h"

#include "io/text/standard.h"

/* Spreadsheets translate these, but keep their form. */
bool nf_starts_with_sheet_error(const char *at, const char *end) {
    if (at == end || *at != '#') return false;
    nf_cell word = {.begin = at, .end = at + 1};
    while (word.end < end && !strchr(",;|\t\r\n !?", *word.end)) word.end++;
    const char *next = word.end + (word.end < end && strchr("!?", *word.end));
    if (end - next > 1 && *next == ' ' && next[1] >= 'A') return false; /* a sentence */
    if (nf_cell_is(word, "#n/a|#na|#nv|#n/d|#n/b|#i/t")) return true;
    bool capitals = word.end - at > 2, hashes = capitals;
    for (at++; at < word.end; at++) {
        capitals &= *at != '#' && (*at < 'a' || *at > 'z');
        hashes &= *at == '#'; /* a cell too narrow for its number */
    }
    if (word.end == end) return false;
    return *word.end == '!' || *word.end == '?' ? capitals : hashes && strchr(",;", *word.end);
}

bool nf_is_comment(const char *row, const char *end, const nf_comments *comments) {
    while (row < end && *row == ' ') row++;
    if (comments->given) return *comments->mark && nf_starts_with(row, end, comments->mark);
    if (row < end && *row == '#') return !nf_starts_with_sheet_error(row, end);
    return nf_starts_with(row, end, "%") || nf_starts_with(row, end, "```"); /* pasted Markdown */
}

static bool is_empty_row(const nf_cursor *cursor) {
    const char *at = cursor->at;
    while (at < cursor->end) {
        if (*at == cursor->separator || nf_is_blank(*at))
            at++;
        else if (*at == '"' && nf_starts_with(at, cursor->end, "\"\""))
            at += 2;
        else
            break;
    }
    /* A lone "" is how a file of one column writes a missing cell. */
    const bool lone_cell = at == cursor->at + 2 && *cursor->at == '"';
    return !lone_cell && (at == cursor->end || nf_is_line_end(*at));
}

bool nf_next_row(nf_cursor *cursor) {
    while (cursor->in_row) (void)nf_next_cell(cursor);
    /* Nearly all rows start with a number. */
    cursor->in_row = cursor->at < cursor->end && *cursor->at >= '-' && *cursor->at <= '9' &&
                     *cursor->at != cursor->separator && *cursor->at != *cursor->comments.mark;
    if (cursor->in_row) return true;
    for (; cursor->at < cursor->end; cursor->at = nf_next_line(cursor->at, cursor->end)) {
        if (is_empty_row(cursor)) {
            cursor->empty_rows++;
        } else if (!nf_is_comment(cursor->at, cursor->end, &cursor->comments)) {
            cursor->in_row = true;
            return true;
        }
    }
    return false;
}

nf_cell nf_trimmed_of_any_form(const char *begin, const char *end) {
    static const char no_break_space[] = "\xC2\xA0";
    for (;;) {
        if (begin < end && nf_is_blank(*begin))
            begin++;
        else if (begin < end && nf_is_blank(end[-1]))
            end--;
        else if (nf_starts_with(begin, end, no_break_space))
            begin += 2;
        else if (end - begin >= 2 && nf_starts_with(end - 2, end, no_break_space))
            end -= 2;
        else
            return (nf_cell){begin, end, false, false};
    }
}

nf_cell nf_cell_of(const char *text) {
    return nf_trimmed(text, text + strlen(text));
}

static const char *skip_padding(const nf_cursor *cursor, const char *at) {
    while (at < cursor->end && (*at == ' ' || (*at == '\t' && cursor->separator != '\t'))) at++;
    return at;
}

static bool ends_cell(const nf_cursor *cursor, const char *at) {
    return at == cursor->end || *at == cursor->separator || nf_is_line_end(*at) ||
           (*at == '\t' && cursor->separator == NF_BLANKS);
}

static const char *closing_quote(const char *at, const char *end) {
    for (;; at += 2) {
        at = memchr(at, '"', (size_t)(end - at));
        if (!at || at + 1 == end || at[1] != '"') return at;
    }
}

static void step_past_cell(nf_cursor *cursor, const char *at) {
    if (cursor->separator == NF_BLANKS) at = skip_padding(cursor, at);
    cursor->in_row = at < cursor->end && !nf_is_line_end(*at);
    if (!cursor->in_row)
        cursor->at = nf_next_line(at, cursor->end);
    else
        cursor->at = cursor->separator == NF_BLANKS ? at : at + 1;
}

nf_cell nf_next_cell_of_any_form(nf_cursor *cursor) {
    const char *begin = skip_padding(cursor, cursor->at);
    bool unclosed = false;
    if (begin < cursor->end && *begin == '"') {
        const char *close = closing_quote(begin + 1, cursor->end);
        unclosed = !close;
        const char *after = close ? close + 1 : begin;
        if (cursor->separator != NF_BLANKS) after = skip_padding(cursor, after);
        if (close && ends_cell(cursor, after)) {
            nf_cell cell = nf_trimmed(begin + 1, close);
            cell.quoted = true;
            step_past_cell(cursor, after);
            return cell;
        }
    }
    const char *end = nf_skip_plain_words(cursor, begin);
    while (!ends_cell(cursor, end)) end++;
    nf_cell cell = nf_trimmed(begin, end);
    cell.unclosed = unclosed;
    step_past_cell(cursor, end);
    return cell;
}

static int lower_case(char character) {
    return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character;
}

bool nf_cell_is(nf_cell cell, const char *words) {
    for (const char *at = cell.begin;; words++, at = cell.begin) {
        while (*words && *words != '|' && at < cell.end && lower_case(*at) == *words) words++, at++;
        if (at == cell.end && (!*words || *words == '|')) return true;
        words = strchr(words, '|');
        if (!words) return false;
    }
}

int nf_compare_caseless(const char *text, const char *other, size_t most) {
    for (size_t at = 0; at < most; at++)
        if (!text[at] || lower_case(text[at]) != lower_case(other[at]))
            return lower_case(text[at]) - lower_case(other[at]);
    return 0;
}

bool nf_cells_match(nf_cell cell, nf_cell other) {
    return cell.end - cell.begin == other.end - other.begin &&
           memcmp(cell.begin, other.begin, (size_t)(cell.end - cell.begin)) == 0;
}

bool nf_read_count(nf_cell cell, int64_t *count) {
    enum { MOST_DIGITS = 18 };
    *count = 0;
    if (nf_cell_is_empty(cell) || cell.end - cell.begin > MOST_DIGITS) return false;
    for (const char *at = cell.begin; at < cell.end; at++) {
        if (!nf_is_digit(*at)) return false;
        *count = 10 * *count + (*at - '0');
    }
    return true;
}

nf_status nf_texts_add_cell(nf_context *context, nf_texts *texts, nf_cell cell) {
    const size_t start = texts->chars.size;
    NF_TRY(nf_texts_add(context, texts, cell.begin, (size_t)(cell.end - cell.begin)));
    if (!cell.quoted || !nf_has_quote(cell.begin, cell.end)) return NF_OK;
    char *to = texts->chars.data + start;
    for (const char *from = to; *from; from += from[0] == '"' && from[1] == '"' ? 2 : 1)
        *to++ = *from;
    *to++ = '\0';
    texts->chars.size = (size_t)(to - texts->chars.data);
    return NF_OK;
}
