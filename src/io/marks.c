/* Finding the separator and the decimal mark. */
#include <inttypes.h>
#include <string.h>

#include "io/dialect.h"
#include "io/encoding.h"
#include "io/scan.h"

enum { INSPECTED_BYTES = 128 << 10, INSPECTED_ROWS = 500 };

/* What the start of the file is like when split at one separator. */
typedef struct trial {
    char separator;
    int64_t digits;                 /* in cells that are numbers */
    int64_t split_digits;           /* of those, in rows of several cells */
    int64_t split_rows, whole_rows; /* rows with numbers, of several cells and of one */
    int64_t words;                  /* in those rows */
    int64_t lone_words;             /* rows of one word */
    int64_t points, commas;         /* numbers that only this decimal mark explains */
    nf_cell either_with_point, either_with_comma; /* 1.234 and 1,234 */
    bool padded_fraction;                         /* 1,05 or -0,5: hardly two numbers */
} trial;

static void weigh_number(nf_cell cell, bool by_point, bool by_comma, trial *seen) {
    const size_t length = (size_t)(cell.end - cell.begin);
    const char *comma = memchr(cell.begin, ',', length);
    seen->points += !by_comma;
    seen->commas += !by_point;
    if (by_point && by_comma && comma) seen->either_with_comma = cell;
    if (by_point && by_comma && memchr(cell.begin, '.', length)) seen->either_with_point = cell;
    if (comma && ((cell.end - comma > 2 && comma[1] == '0' && nf_is_digit(comma[2])) ||
                  (comma == cell.begin + 2 && memcmp(cell.begin, "-0", 2) == 0)))
        seen->padded_fraction = true;
}

static trial try_separator(const nf_input *input, char separator) {
    trial seen = {.separator = separator};
    nf_cursor cursor = {input->begin, input->end, separator, NF_COMMENTS_AMID_NAMES, false, 0};
    if (!nf_next_row(&cursor)) return seen;
    /* A header may fill the bytes by itself, so each row gets only a share. */
    const char *limit = cursor.at + nf_min(cursor.end - cursor.at, INSPECTED_BYTES);
    for (int64_t row = 0; row < INSPECTED_ROWS && (cursor.at < limit || row < 4); row++) {
        const char *begin = cursor.at;
        int64_t cells = 0, digits = 0, words = 0;
        for (; cursor.in_row && cursor.at - begin < INSPECTED_BYTES; cells++) {
            const nf_cell cell = nf_next_cell(&cursor);
            double value;
            const bool by_point =
                nf_read_cell(cell, (nf_notation){'.', true}, NF_FLOAT64, &value) == NF_CELL_NUMBER;
            const bool by_comma =
                nf_read_cell(cell, (nf_notation){',', true}, NF_FLOAT64, &value) == NF_CELL_NUMBER;
            words += !by_point && !by_comma;
            if (!by_point && !by_comma) continue;
            for (const char *at = cell.begin; at < cell.end; at++) digits += nf_is_digit(*at);
            weigh_number(cell, by_point, by_comma, &seen);
        }
        seen.digits += digits;
        seen.words += digits > 0 ? words : 0;
        seen.split_digits += cells > 1 ? digits : 0;
        seen.split_rows += digits > 0 && cells > 1;
        seen.whole_rows += digits > 0 && cells == 1;
        seen.lone_words += digits == 0 && cells == 1;
        if (!nf_next_row(&cursor)) break;
    }
    return seen;
}

/* Every line reads both as two cells and as one number, as 1,5 does. */
static nf_status settle_lone_comma(nf_context *context, const nf_input *input,
                                   const nf_load_options *options, const trial *by_blanks,
                                   trial *by_comma) {
    if (options->decimal ? *options->decimal == ',' : by_blanks->padded_fraction) {
        *by_comma = *by_blanks;
    } else if (!options->decimal && (by_comma->whole_rows > 0 || by_comma->lone_words > 0)) {
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s: its commas may separate cells or lie within numbers; give "
                       "`separator=\",\"` for the first, or `separator=\"blanks\"` for the second",
                       input->name);
    } else if (!options->decimal && by_blanks->points == 0) {
        nf_warn(context,
                "%s is read as two columns of whole numbers; if its commas are decimal marks, give "
                "`decimal=\",\"`",
                input->name);
    }
    return NF_OK;
}

/* The right separator leaves the most digits in cells that are numbers. */
static nf_status guess_separator(nf_context *context, const nf_input *input,
                                 const nf_load_options *options, trial *best) {
    *best = try_separator(input, '\t');
    for (const char *separator = ";|,"; *separator; separator++) {
        const trial seen = try_separator(input, *separator);
        if (seen.split_digits > best->split_digits) *best = seen;
    }
    const trial by_blanks = try_separator(input, NF_BLANKS);
    const bool comma_inside =
        by_blanks.commas > 0 || by_blanks.either_with_comma.begin || by_blanks.points > 0;
    if (best->separator == ',' && by_blanks.split_rows == 0 && by_blanks.digits >= best->digits &&
        comma_inside)
        return settle_lone_comma(context, input, options, &by_blanks, best);
    /* Blanks also find numbers within cells, such as 1 Jan 2024, but then leave more words. */
    const bool rare = 2 * best->split_rows < by_blanks.split_rows + by_blanks.whole_rows;
    if (best->split_digits == 0 ||
        (by_blanks.digits > best->digits && (rare || by_blanks.words < best->words)))
        *best = by_blanks;
    return NF_OK;
}

static nf_status parse_separator(nf_context *context, const char *text, char *separator) {
    *separator = text[0];
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        *separator = '\t';
    else if (strcmp(text, "blanks") == 0)
        *separator = NF_BLANKS;
    else if (strlen(text) != 1 || !strchr(",;|\t :/!&*~^=@_$%", text[0]))
        return nf_fail(context, NF_ERROR_VALUE,
                       "`separator` must be tab, blanks or a mark such as , ; or |, not '%s'",
                       nf_excerpt_of_string(text).text);
    return NF_OK;
}

/* After whole numbers, a late 1.500 would pass for a fraction. */
static trial try_first_points(const nf_input *input) {
    enum { PIECE = 4 << 20 };
    nf_input rest = *input;
    for (const char *at = input->begin, *end; at < input->end; at = end) {
        end = at + nf_min(input->end - at, PIECE);
        for (; (at = memchr(at, '.', (size_t)(end - at))); at++) {
            if (at == input->begin || !nf_is_digit(at[-1])) continue;
            while (at > input->begin && !nf_is_line_end(at[-1])) at--;
            rest.begin = at;
            return try_separator(&rest, ';');
        }
        nf_bytes_done_with(&input->bytes, end - nf_min(end - input->begin, PIECE), end);
    }
    return (trial){.separator = ';'};
}

nf_status nf_find_marks(nf_context *context, const nf_input *input, const nf_load_options *options,
                        nf_dialect *dialect) {
    trial seen;
    if (options->separator) {
        NF_TRY(parse_separator(context, options->separator, &dialect->separator));
        seen = try_separator(input, dialect->separator);
    } else {
        NF_TRY(guess_separator(context, input, options, &seen));
        dialect->separator = seen.separator;
    }
    if (options->decimal) {
        dialect->notation = (nf_notation){*options->decimal, true};
        return NF_OK;
    }
    if (dialect->separator == ';' && seen.commas + seen.points == 0 &&
        !seen.either_with_comma.begin && !seen.either_with_point.begin)
        seen = try_first_points(input);
    dialect->notation = (nf_notation){seen.commas > seen.points ? ',' : '.', true};
    if (seen.commas + seen.points > 0) return NF_OK;

    dialect->notation = NF_POINT_NOTATION;
    /* Semicolons are the mark of places where a point groups thousands. */
    const nf_cell doubt = seen.either_with_comma.begin || dialect->separator != ';'
                              ? seen.either_with_comma
                              : seen.either_with_point;
    if (!doubt.begin) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s, line %" PRId64 ": the mark in '%s' may be a decimal mark or group "
                   "thousands; give `decimal=\".\"` or `decimal=\",\"`",
                   input->name, nf_line_number(input, doubt.begin),
                   nf_excerpt_of(doubt.begin, doubt.end).text);
}
