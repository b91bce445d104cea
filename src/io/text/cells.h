/* Walking the rows and cells of delimited text (RFC 4180, with any separator and line end). */
#ifndef NF_IO_TEXT_CELLS_H
#define NF_IO_TEXT_CELLS_H

#include "io/text/lines.h"

enum { NF_BLANKS = ' ' }; /* as a separator: any run of spaces and tabs */

/* Without its padding and quotes. */
typedef struct nf_cell {
    const char *begin, *end;
    bool quoted;
    bool unclosed; /* its quote never closes */
} nf_cell;

/* What starts a comment line: # or %, unless a mark is given, which is empty for none. */
typedef struct nf_comments {
    char mark[7];
    bool given;
} nf_comments;

typedef struct nf_cursor {
    const char *at, *end;
    char separator;
    nf_comments comments;
    bool in_row;        /* the row has another cell */
    int64_t empty_rows; /* skipped so far */
} nf_cursor;

/* Such as #N/A or #DIV/0!. */
bool nf_starts_with_sheet_error(const char *at, const char *end);

bool nf_is_comment(const char *row, const char *end, const nf_comments *comments);

/* Moves to the next row, past comments and rows without content. False at the end. */
bool nf_next_row(nf_cursor *cursor);

/* Steps 8 bytes at a time, to the separator or a control character such as a tab or line end. */
static inline const char *nf_skip_plain_words(const nf_cursor *cursor, const char *at) {
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; cursor->end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        const uint64_t unlike = word ^ (ones * (unsigned char)cursor->separator);
        const uint64_t stops =
            (((unlike - ones) & ~unlike) | ((word - ones * ('\r' + 1)) & ~word)) & ones << 7;
        if (stops)
            return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? at + __builtin_ctzll(stops) / 8 : at;
    }
    return at;
}

/* Neither padding, nor a quote, nor part of a no-break space. */
static inline bool nf_is_plain(char character) {
    return (signed char)character > '"';
}

static inline bool nf_has_quote(const char *at, const char *end) {
    while (at < end && *at != '"') at++;
    return at < end;
}

nf_cell nf_next_cell_of_any_form(nf_cursor *cursor);

/* Call while cursor->in_row. Inline, a plain cell stays in registers. So does one between quotes,
 * as R and Arrow write all texts. */
static inline nf_cell nf_next_cell(nf_cursor *cursor) {
    const char *begin = cursor->at, *end = nf_skip_plain_words(cursor, begin);
    const bool quoted =
        end - begin > 2 && *begin == '"' && end[-1] == '"' && !nf_has_quote(begin + 1, end - 1);
    if (end == begin || cursor->end - end < 2 || !nf_is_plain(begin[quoted]) ||
        !nf_is_plain(end[-1 - quoted]))
        return nf_next_cell_of_any_form(cursor);
    const bool goes_on = cursor->separator == NF_BLANKS ? nf_is_blank(*end) && nf_is_plain(end[1])
                                                        : *end == cursor->separator;
    if (!goes_on && *end != '\n') return nf_next_cell_of_any_form(cursor);
    cursor->in_row = goes_on;
    cursor->at = end + 1;
    return (nf_cell){begin + quoted, end - quoted, quoted, false};
}

nf_cell nf_trimmed_of_any_form(const char *begin, const char *end);

static inline nf_cell nf_trimmed(const char *begin, const char *end) {
    if (begin < end && nf_is_plain(*begin) && nf_is_plain(end[-1]))
        return (nf_cell){begin, end, false, false};
    return nf_trimmed_of_any_form(begin, end);
}

nf_cell nf_cell_of(const char *text);

/* Whether the cell is one of `words`, in any case. They are in lower case, with | between them. */
bool nf_cell_is(nf_cell cell, const char *words);

/* As strncasecmp, but whatever the locale. */
int nf_compare_caseless(const char *text, const char *other, size_t most);

bool nf_cells_match(nf_cell cell, nf_cell other);

static inline bool nf_cell_is_empty(nf_cell cell) {
    return cell.begin == cell.end;
}

static inline nf_excerpt nf_excerpt_of_cell(nf_cell cell) {
    return nf_excerpt_of(cell.begin, cell.end);
}

/* Reads a cell of 1 to 18 digits and nothing else. */
bool nf_read_count(nf_cell cell, int64_t *count);

/* Adds the cell's text, with doubled quotes made single. */
nf_status nf_texts_add_cell(nf_context *context, nf_texts *texts, nf_cell cell);

#endif
