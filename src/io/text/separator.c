/* Finding the separator and the decimal mark. */
#include "io/text/sniffer.h"

enum { INSPECTED_BYTES = 128 << 10 };

/* What the start of the file is like when split at one separator. */
typedef struct trial {
    char separator;
    int64_t digits;                 /* in cells that are numbers */
    int64_t split_digits;           /* of those, in rows of several cells */
    int64_t split_rows, whole_rows; /* rows with numbers, of several cells and of one */
    bool seems_cut;                 /* one of the latter is last, and has no line end */
    int64_t words;                  /* in those rows */
    int64_t lone_words;             /* rows of one word */
    int64_t points, commas;         /* numbers that only this decimal mark explains */
    nf_cell either_with_point, either_with_comma; /* 1.234 and 1,234 */
    bool padded_fraction;                         /* 1,05 or -0,5: hardly two numbers */
    bool ends_in_zero, places_vary;               /* 1,50 beside 1,5: hardly one */
    int64_t places, header_cells;                 /* of the row above the first number */
    int64_t rows, cells, lone_cells;              /* with or without numbers */
    int64_t first_cells;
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
    if (!comma) return;
    seen->ends_in_zero |= cell.end[-1] == '0';
    seen->places_vary |= seen->places > 0 && seen->places != cell.end - comma;
    seen->places = cell.end - comma;
}

static trial try_from(const nf_sniffer *file, const char *first, char separator) {
    trial seen = {.separator = separator};
    nf_cursor cursor = {first, file->input->end, separator, file->dialect->comments, false, 0};
    if (!nf_next_row(&cursor)) return seen;
    /* A header may fill the bytes by itself, so each row gets only a share. */
    const char *limit = cursor.at + nf_min(cursor.end - cursor.at, INSPECTED_BYTES);
    for (int64_t row = 0; row < NF_HEAD_ROWS && (cursor.at < limit || row < 4); row++) {
        const char *begin = cursor.at;
        int64_t cells = 0, digits = 0, words = 0;
        for (; cursor.in_row && cursor.at - begin < INSPECTED_BYTES; cells++) {
            const nf_cell cell = nf_next_cell(&cursor);
            if (nf_starts_comment(file->dialect, cell, cells)) break;
            const bool by_point =
                nf_kind_of_cell(cell, (nf_notation){'.', true, NULL}) == NF_CELL_NUMBER;
            const bool by_comma =
                nf_kind_of_cell(cell, (nf_notation){',', true, NULL}) == NF_CELL_NUMBER;
            words += !by_point && !by_comma;
            if (!by_point && !by_comma) continue;
            for (const char *at = cell.begin; at < cell.end; at++) digits += nf_is_digit(*at);
            weigh_number(cell, by_point, by_comma, &seen);
        }
        seen.digits += digits;
        if (seen.digits == 0 || (row == 0 && *begin == separator)) seen.header_cells = cells;
        seen.words += digits > 0 ? words : 0;
        seen.split_digits += cells > 1 ? digits : 0;
        seen.split_rows += digits > 0 && cells > 1;
        seen.whole_rows += digits > 0 && cells == 1;
        seen.seems_cut = digits > 0 && cells == 1 && nf_line_end(begin, cursor.end) == cursor.end;
        seen.lone_words += digits == 0 && cells == 1;
        if (seen.rows++ == 0) seen.first_cells = cells;
        seen.cells += cells;
        seen.lone_cells += cells == 1;
        if (!nf_next_row(&cursor)) break;
    }
    return seen;
}

static trial try_separator(const nf_sniffer *file, char separator) {
    return try_from(file, file->input->begin, separator);
}

/* Every line reads both as two cells and as one number, as 1,5 does. */
static nf_status settle_lone_comma(const nf_sniffer *file, const trial *by_blanks,
                                   trial *by_comma) {
    const nf_load_options *options = file->options;
    if (options->decimal ? *options->decimal == ',' : by_blanks->padded_fraction) {
        *by_comma = *by_blanks;
        return NF_OK;
    }
    const bool headed = by_comma->header_cells == 2;
    const bool all_pairs =
        headed ? by_comma->whole_rows == (by_comma->seems_cut && by_comma->split_rows > 1)
               : by_comma->whole_rows == 0 && by_comma->lone_words == 0;
    /* One number a row would make no series. */
    const bool of_series =
        options->content == NF_CONTENT_COLLECTION && options->layout <= NF_LAYOUT_ROWS;
    if (options->decimal || (all_pairs && (headed || of_series || by_blanks->points > 0 ||
                                           (by_blanks->ends_in_zero && by_blanks->places_vary))))
        return NF_OK;
    return nf_refuse(file,
                     ": its commas may separate cells or lie within numbers; give "
                     "`separator=\",\"` for the first, or `separator=\"blanks\"` for the second");
}

/* The right separator leaves the most digits in cells that are numbers. */
static nf_status guess_separator(const nf_sniffer *file, trial *best) {
    const bool of_graph = file->dialect->of_graph;
    trial even = {0}; /* one that splits all rows alike, the first too */
    *best = (trial){0};
    for (const char *separator = "\t;|,"; *separator; separator++) {
        const trial seen = try_separator(file, *separator);
        /* A graph may have no numbers: then the first mark that splits half of its rows counts. */
        if (seen.split_digits > best->split_digits ||
            (of_graph && !best->separator && 2 * seen.lone_cells <= seen.rows))
            *best = seen;
        if (!even.separator && seen.rows > 2 && seen.lone_cells == 0 &&
            seen.cells == seen.rows * seen.first_cells)
            even = seen;
    }
    const trial by_blanks = try_separator(file, NF_BLANKS);
    const bool comma_inside =
        by_blanks.commas > 0 || by_blanks.either_with_comma.begin || by_blanks.points > 0;
    if (best->separator == ',' && by_blanks.split_rows == 0 && by_blanks.digits >= best->digits &&
        comma_inside && !of_graph)
        return settle_lone_comma(file, &by_blanks, best);
    /* Blanks also find numbers within cells, such as 1 Jan 2024, but then leave more words. */
    const bool rare = 2 * best->split_rows < by_blanks.split_rows + by_blanks.whole_rows;
    const bool more = best->digits > 0 && by_blanks.digits > best->digits;
    /* As in "a b 0,5", or "a b", a tab and "5": blanks make an edge of it, the mark only a pair. */
    const bool edges = of_graph && best->cells == 2 * best->rows &&
                       by_blanks.cells == 3 * best->rows &&
                       (more || (best->separator == '\t' && by_blanks.digits > 0));
    if (!best->separator || edges || (more && (rare || by_blanks.words < best->words)))
        *best = by_blanks;
    /* Under the header time,volts, the number in "20240131 09:00,0.5V" is no data. */
    if (even.separator && even.digits == 0 && by_blanks.first_cells == 1 &&
        by_blanks.lone_cells == 1 && by_blanks.commas == 0 && !by_blanks.either_with_comma.begin)
        *best = even;
    return NF_OK;
}

char nf_separator_named(const char *text) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) return '\t';
    if (strcmp(text, "blanks") == 0) return NF_BLANKS;
    if (strlen(text) == 1 && strchr(",;|\t :/!&*~^=@_$%", text[0])) return text[0];
    return '\0';
}

/* After whole numbers, a late 1.500 would pass for a fraction. */
static trial try_first_points(const nf_sniffer *file) {
    enum { PIECE = 4 << 20 };
    const nf_input *input = file->input;
    for (const char *piece = input->begin, *end; piece < input->end; piece = end) {
        end = piece + nf_min(input->end - piece, PIECE);
        for (const char *at = piece; (at = memchr(at, '.', (size_t)(end - at))); at++)
            if (at > input->begin && nf_is_digit(at[-1]))
                return try_from(file, nf_line_start(input->begin, at), ';');
        nf_bytes_done_with(&input->bytes, piece, end);
    }
    return (trial){.separator = ';'};
}

nf_status nf_find_separator(const nf_sniffer *file) {
    const nf_load_options *options = file->options;
    nf_dialect *dialect = file->dialect;
    trial seen = {0};
    if (options->separator) seen = try_separator(file, nf_separator_named(options->separator));
    if (!options->separator) NF_TRY(guess_separator(file, &seen));
    dialect->separator = seen.separator;
    dialect->notation =
        (nf_notation){*(options->decimal ? options->decimal : "."), true, options->missing_values};
    if (options->decimal) return NF_OK;
    if (dialect->separator == ';' && seen.commas + seen.points == 0 &&
        !seen.either_with_comma.begin && !seen.either_with_point.begin)
        seen = try_first_points(file);
    if (seen.commas > seen.points) dialect->notation.decimal = ',';
    dialect->notation.certain = seen.commas + seen.points > 0;
    /* Semicolons are the mark of places where a point groups thousands. */
    const nf_cell doubt = seen.either_with_comma.begin || dialect->separator != ';'
                              ? seen.either_with_comma
                              : seen.either_with_point;
    if (dialect->notation.certain || !doubt.begin) return NF_OK;
    return nf_fail_at(file, doubt.begin,
                      "the mark in '%s' may be a decimal mark or group thousands; give "
                      "`decimal=\".\"` or `decimal=\",\"`",
                      nf_excerpt_of_cell(doubt).text);
}
