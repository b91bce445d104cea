#include "io/text/values.h"

#include "core/array.h"

/* The length of the first of `marks` that stands at `at`, or 0. */
static size_t mark_at(const char *at, const char *end, const char *const *marks) {
    while (*marks && !nf_starts_with(at, end, *marks)) marks++;
    return *marks ? strlen(*marks) : 0;
}

static size_t group_mark_at(const char *at, const char *end, nf_notation notation) {
    static const char *const marks[] = {" ",      "'",      "\xA0",   "\u00A0",
                                        "\u202F", "\u2009", "\u2019", NULL};
    if (at < end && *at == (notation.decimal == '.' ? ',' : '.')) return notation.certain;
    return mark_at(at, end, marks);
}

/* Copies an unsigned number without its thousands marks, and with e for Fortran's D. */
static size_t strip_grouping(const char *at, const char *end, nf_notation notation, char *plain) {
    size_t length = (size_t)nf_count_digits(at, end);
    memcpy(plain, at, length);
    const bool may_group = length >= 1 && length <= 3 && *at != '0';
    at += length;
    for (size_t mark; may_group && (mark = group_mark_at(at, end, notation)) > 0 &&
                      nf_count_digits(at + mark, end) == 3;
         at += mark + 3, length += 3)
        memcpy(plain + length, at + mark, 3);
    const bool has_point = at < end && *at == notation.decimal;
    for (; at < end; at++, length++) {
        plain[length] = *at;
        if (has_point && (*at == 'D' || *at == 'd')) plain[length] = 'e';
    }
    return length;
}

static bool read_size(const char *at, const char *end, nf_notation notation, nf_dtype dtype,
                      double *size) {
    enum { LONGEST_GROUPED = 120 };
    *size = INFINITY;
    if (at == end || !(nf_is_digit(*at) || *at == notation.decimal))
        return nf_cell_is((nf_cell){.begin = at, .end = end}, "inf|infinity|\u221E");
    if (nf_scan_real(at, end, notation.decimal, dtype, size) == end) return true;
    if (end - at > LONGEST_GROUPED) return false;
    char plain[LONGEST_GROUPED];
    const char *plain_end = plain + strip_grouping(at, end, notation, plain);
    return nf_scan_real(plain, plain_end, notation.decimal, dtype, size) == plain_end;
}

bool nf_take_item(const char **list, nf_cell *item) {
    if (!*list) return false;
    const char *end = strchrnul(*list, ',');
    *item = nf_trimmed(*list, end);
    *list = *end ? end + 1 : NULL;
    return true;
}

nf_cell_kind nf_read_cell(nf_cell cell, nf_notation notation, nf_dtype dtype, double *value) {
    static const char *const minus_signs[] = {"-", "\u2212", "\u2013", NULL};
    const bool is_unsigned = cell.begin < cell.end && nf_is_digit(*cell.begin);
    const size_t minus = is_unsigned ? 0 : mark_at(cell.begin, cell.end, minus_signs);
    const size_t sign = minus ? minus : cell.begin < cell.end && *cell.begin == '+';
    if (read_size(cell.begin + sign, cell.end, notation, dtype, value)) {
        if (minus) *value = -*value;
        union {
            float f32;
            double f64;
        } rounded;
        nf_set_real(&rounded, dtype, 0, *value);
        if (!nf_blank_missing(notation.missing, &rounded, dtype, 1)) return NF_CELL_NUMBER;
        *value = NAN;
        return NF_CELL_MISSING;
    }
    *value = NAN;
    for (nf_cell item; nf_take_item(&notation.missing, &item);)
        if (nf_cells_match(cell, item)) return NF_CELL_MISSING;
    return nf_cell_is(cell, "|na|nan|?|n/a|#n/a|<na>|null|none|-|--|-nan|missing") ? NF_CELL_MISSING
                                                                                   : NF_CELL_WORD;
}

nf_cell_kind nf_kind_of_cell(nf_cell cell, nf_notation notation) {
    return nf_read_cell(cell, notation, NF_FLOAT64, &(double){0});
}

bool nf_blank_missing(const char *missing, void *values, nf_dtype dtype, int64_t count) {
    bool found = false;
    double code;
    for (nf_cell item; nf_take_item(&missing, &item);) {
        if (nf_read_cell(item, NF_POINT_NOTATION, dtype, &code) != NF_CELL_NUMBER) continue;
        for (int64_t at = 0; at < count; at++) {
            if (nf_get_real(values, dtype, at) != code) continue;
            nf_set_real(values, dtype, at, NAN);
            found = true;
        }
    }
    return found;
}

bool nf_resembles_number(nf_cell cell) {
    enum { LONGEST_UNIT = 5 };
    static const char *const before[] = {"(", "$", "\u20AC", "\u00A3", "\u00A5", "<", ">", "~",
                                         "-", "+", "\u2212", " ",      "'",      "[", NULL};
    static const char *const after[] = {")",      "]",      "%",      "-", " ",
                                        "\u00A0", "\u00B0", "\u20AC", NULL};
    const char *at = cell.begin;
    for (size_t mark; (mark = mark_at(at, cell.end, before)) > 0;) at += mark;
    if (nf_count_digits(at, cell.end) == 0) return false;
    while (at < cell.end && (nf_is_digit(*at) || *at == '.' || *at == ',')) at++;
    if (at == cell.end) return true;
    if (cell.end - at > LONGEST_UNIT || mark_at(at, cell.end, after) == 0) return false;
    while (at < cell.end && !nf_is_digit(*at)) at++;
    return at == cell.end;
}

nf_status nf_texts_add_label(nf_context *context, nf_texts *texts, nf_cell cell,
                             nf_notation notation) {
    double value;
    if (!memchr(cell.begin, notation.decimal, (size_t)(cell.end - cell.begin)) ||
        nf_read_cell(cell, notation, NF_FLOAT64, &value) != NF_CELL_NUMBER ||
        value != floor(value) || fabs(value) > 1e15)
        return nf_texts_add_cell(context, texts, cell);
    return nf_texts_add_string(context, texts, nf_number_as_text(value).text);
}
