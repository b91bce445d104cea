/* Fill values. */
#include "core/memory.h"
#include "io/table/doubts.h"

static bool is_fill(double value) {
    static const float fills[] = {
        -99,    -99.9F,  -99.99F, -999,   -999.9F,       -999.25F,       -9999,   -9999.9F,
        -99999, -999999, -32768,  -1e30F, -3.402823e38F, -3.4028235e38F, 999,     999.9F,
        9999,   9999.9F, 99999,   999999, 1e20F,         9.96921e36F,    9999999, -9999999};
    if (!(fabs(value) >= 99)) return false;
    int found = 0; /* without an early end, the loop takes whole vectors */
    for (size_t at = 0; at < NF_COUNT_OF(fills); at++) found |= (float)value == fills[at];
    return found;
}

bool nf_doubts_fill(const nf_load_options *options) {
    const char *list = options->missing_values;
    for (nf_cell item; nf_take_item(&list, &item);)
        if (nf_cell_is(item, "none")) return false;
    return true;
}

bool nf_has_fill(const void *values, nf_dtype dtype, int64_t count) {
    for (int64_t at = 0; at < count; at++)
        if (is_fill(nf_get_real(values, dtype, at))) return true;
    return false;
}

typedef struct range {
    double least, most;
} range;

static bool lies_far_outside(double fill, range others) {
    if (others.least > others.most) return false;
    return fill < 0 ? fill < 2 * others.least : fill > 2.5 * fmax(others.most, -others.least);
}

nf_status nf_check_fill(nf_context *context, const nf_table *table, bool by_column) {
    if (!table->has_fill) return NF_OK;
    const int64_t width = table->columns.value_count, groups = by_column ? width : 1;
    const nf_scope scope = nf_scope_open(context);
    range *ranges;
    NF_TRY(nf_alloc(context, NF_CPU, groups, sizeof *ranges, "the columns", &ranges));
    for (int64_t at = 0; at < groups; at++) ranges[at] = (range){INFINITY, -INFINITY};
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t row = 0; row < table->rows; row++) {
            for (int64_t place = 0; place < width; place++) {
                const double value = nf_table_value(table, row, place);
                range *others = &ranges[by_column ? place : 0];
                if (!is_fill(value)) {
                    others->least = value < others->least ? value : others->least;
                    others->most = value > others->most ? value : others->most;
                } else if (pass == 1 && lies_far_outside(value, *others)) {
                    const nf_number_text fill = nf_number_as_text(value);
                    return nf_fail_in_table(
                        context, table, row, nf_value_column(&table->columns, place),
                        "%s lies far from the other values; give `missing_values=%s` if it means "
                        "missing, or else add none to `missing_values`",
                        fill.text, fill.text);
                }
            }
        }
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
