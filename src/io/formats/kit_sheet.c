#include "io/formats/kit_sheet.h"

enum { MOST_COLUMNS = 64, LEAST_BASES = 4 };

typedef uint64_t column_set;

typedef struct row {
    nf_cell cells[MOST_COLUMNS];
    int count;
    column_set filled, of_bases;
} row;

/* Mostly, so that a mistyped barcode is refused, and not taken for a heading. */
static bool holds_bases(nf_cell cell) {
    int64_t bases = 0, others = 0;
    for (const char *at = cell.begin; at < cell.end; at++) {
        if (*at && strchr("ACGTNUacgt", *at))
            bases++;
        else
            others += !nf_is_blank(*at);
    }
    return bases >= LEAST_BASES && bases > 3 * others;
}

static row read_row(nf_cursor *cursor) {
    row found = {.count = 0};
    if (!nf_next_row(cursor)) return found;
    while (cursor->in_row) {
        const nf_cell cell = nf_next_cell(cursor);
        if (found.count == MOST_COLUMNS) continue;
        found.filled |= (column_set)!nf_cell_is_empty(cell) << found.count;
        found.of_bases |= (column_set)holds_bases(cell) << found.count;
        found.cells[found.count++] = cell;
    }
    return found;
}

/* A hint is a whole heading, or after a * a part of one. */
static bool fits(nf_cell heading, const char *hint) {
    if (*hint != '*') return nf_cell_is(heading, hint);
    const size_t length = strlen(++hint);
    for (const char *at = heading.begin; (size_t)(heading.end - at) >= length; at++)
        if (nf_compare_caseless(at, hint, length) == 0) return true;
    return false;
}

/* The one column that the first telling hint fits, or -1. The last hint is "". */
static int choose(const row *headings, column_set among, const char *const *hints) {
    for (; **hints && among & (among - 1); hints++) {
        column_set fitting = 0;
        for (int at = 0; at < headings->count; at++)
            fitting |= (column_set)fits(headings->cells[at], *hints) << at;
        if (among & fitting) among &= fitting;
    }
    return among && !(among & (among - 1)) ? __builtin_ctzll(among) : -1;
}

static nf_status choose_columns(nf_context *context, const nf_input *input, const row *headings,
                                const row *first, nf_kit_sheet *sheet) {
    const struct {
        nf_context *context;
        const nf_input *input;
    } file = {context, input};
    const char *place = first->cells[0].begin;
    sheet->barcodes = choose(headings, first->of_bases,
                             (const char *[]){"barcode", "sequence", "*barcode", "*seq", ""});
    if (sheet->barcodes < 0)
        return nf_fail_at(
            &file, place,
            "several columns hold bases; put the heading 'barcode' over the barcodes");
    column_set others = (first->filled | headings->filled) & ~first->of_bases;
    for (int at = 0; at < headings->count; at++)
        if (nf_cell_is(headings->cells[at], "flanks")) sheet->flanks = at;
    if (sheet->flanks >= 0) others &= ~((column_set)1 << sheet->flanks);
    sheet->names = choose(headings, others,
                          (const char *[]){"name", "*name", "*barcode", "id", "*_id", "* id", ""});
    if (sheet->names >= 0 || !others) return NF_OK;
    return nf_fail_at(&file, place,
                      "several columns could name the barcodes; put the heading 'name' over one");
}

static bool names_the_bases(const row *above, const row *own) {
    for (int at = 0; at < above->count; at++)
        if (own->of_bases >> at & 1 &&
            (fits(above->cells[at], "*barcode") || fits(above->cells[at], "*seq")))
            return own->count > 1 || !strchr("#;", *above->cells[0].begin);
    return false;
}

/* Finds the first row with bases, and leaves `rows` before it. A name may start with #, so no row
 * is a comment. */
static bool find_table(nf_cursor *rows, row *headings, row *first) {
    enum { MOST_TITLES = 20 };
    headings->count = 0;
    headings->filled = 0;
    for (int skipped = 0; skipped <= MOST_TITLES; skipped++) {
        nf_cursor next = *rows;
        *first = read_row(&next);
        if (first->count == 0 || (first->filled & 1 && *first->cells[0].begin == '>')) return false;
        if (first->of_bases)
            return names_the_bases(headings, first) ||
                   (first->count > 1 &&
                    (skipped == 0 || (skipped == 1 && headings->count >= first->count)));
        *headings = *first;
        *rows = next;
    }
    return false;
}

nf_status nf_find_kit_sheet(nf_context *context, const nf_input *input, nf_kit_sheet *sheet) {
    *sheet = (nf_kit_sheet){.barcodes = -1, -1, -1};
    row headings = {.count = 0}, first = {.count = 0};
    for (const char *separator = ",;\t"; *separator; separator++) {
        nf_cursor rows = {input->begin, input->end, *separator, .comments = {"", true}};
        row above, own;
        if (!find_table(&rows, &above, &own) || own.count <= first.count) continue;
        headings = above;
        first = own;
        sheet->rows = rows;
    }
    return first.count > 0 ? choose_columns(context, input, &headings, &first, sheet) : NF_OK;
}
