/* Fill values. */
#include <float.h>

#include "io/table/doubts.h"

static const float FILLS[] = {-99,           -99.9F,       -99.99F, -999,        -999.9F, -999.25F,
                              -9999,         -9999.9F,     -99999,  -999999,     -32768,  -1e30F,
                              -3.402823e38F, -FLT_MAX,     999,     999.9F,      9999,    9999.9F,
                              99999,         999999,       1e20F,   9.96921e36F, 99,      99.99F,
                              -666666666.0F, -999999999.0F};

/* Every value is looked up, so a Bloom filter of one hash comes first. */
typedef struct fill_filter {
    bool marks[1 << 12];
} fill_filter;

static uint32_t hash_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits * 0x9E3779B1 >> 20;
}

static fill_filter make_filter(void) {
    fill_filter filter = {{false}};
    for (size_t at = 0; at < NF_COUNT_OF(FILLS); at++) filter.marks[hash_of(FILLS[at])] = true;
    return filter;
}

static inline bool is_fill(const fill_filter *filter, double value) {
    for (size_t at = 0; filter->marks[hash_of((float)value)] && at < NF_COUNT_OF(FILLS); at++)
        if ((float)value == FILLS[at]) return true;
    return false;
}

static bool lies_far_outside(double fill, double least, double most) {
    return least <= most && (fill < 0 ? fill < 2 * least : fill > 2.5 * fmax(most, -least));
}

bool nf_doubts_fill(const nf_load_options *options) {
    const char *list = options->missing_values;
    for (nf_cell item; nf_take_item(&list, &item);)
        if (nf_cell_is(item, "none")) return false;
    return true;
}

/* Whether all lie below 64 in size, where no fill value does. */
static inline bool are_small(const char *values, nf_dtype dtype, int64_t count) {
    const uint32_t least_large = dtype == NF_FLOAT32 ? 0x42800000 : 0x40500000;
    uint32_t carries = 0;
    for (int64_t at = 0; at < count; at++)
        carries |= (nf_top_bits(values, dtype, at) & INT32_MAX) + (0x80000000 - least_large);
    return carries >> 31 == 0;
}

static bool is_lone_fill(const fill_filter *filter, const void *values, nf_dtype dtype,
                         int64_t rows, int64_t width, int64_t at) {
    enum { ROWS_TO_TRY = 64 };
    const double fill = nf_get_real(values, dtype, at);
    bool is_alone = is_fill(filter, fill);
    for (int64_t row = 0; is_alone && row < nf_min(rows, ROWS_TO_TRY); row++) {
        const double other = nf_get_real(values, dtype, (at + row * width) % (rows * width));
        is_alone = isnan(other) || is_fill(filter, other) || lies_far_outside(fill, other, other);
    }
    return is_alone;
}

bool nf_has_fill(const void *values, nf_dtype dtype, int64_t rows, int64_t width) {
    enum { RUN = 256 };
    const fill_filter filter = make_filter();
    for (int64_t first = 0; first < rows * width; first += RUN) {
        const int64_t count = nf_min(RUN, rows * width - first);
        const char *run = (const char *)values + (size_t)first * nf_real_size(dtype);
        if (dtype == NF_FLOAT32 ? are_small(run, NF_FLOAT32, count)
                                : are_small(run, NF_FLOAT64, count))
            continue;
        for (int64_t at = first; at < first + count; at++)
            if (is_lone_fill(&filter, values, dtype, rows, width, at)) return true;
    }
    return false;
}

/* A count may well be 99. It is a survey's code only beside a short scale, and if the table holds
 * it more often than the numbers next to it. */
static bool favours_99(const nf_table *table) {
    enum { SURELY_COUNTS = -100 };
    int64_t excess = 0;
    for (int64_t at = 0; at < table->rows * table->columns.value_count && excess > SURELY_COUNTS;
         at++) {
        const double value = nf_get_real(table->values.data, table->dtype, at);
        excess += (value == 99) - 2 * (value == 98 || value == 100);
    }
    return excess > 0;
}

nf_status nf_check_fill(nf_context *context, const nf_table *table, bool by_column) {
    enum { MOST_ON_A_SCALE = 12, VALUES_TO_TELL = 10 };
    if (!table->has_fill) return NF_OK;
    const int64_t width = table->columns.value_count;
    const bool may_be_coded =
        table->rows * (by_column ? 1 : width) >= VALUES_TO_TELL && favours_99(table);
    const fill_filter filter = make_filter();
    const nf_scope scope = nf_scope_open(context);
    double(*ranges)[2]; /* the least and the most of the other values */
    NF_TRY(nf_alloc(context, NF_CPU, width, sizeof *ranges, "the columns", &ranges));
    for (int64_t at = 0; at < width; at++) ranges[at][1] = -(ranges[at][0] = INFINITY);
    for (int64_t turn = 0; turn < 2 * table->rows; turn++) { /* the ranges first, then the fills */
        for (int64_t row = turn % table->rows, place = 0; place < width; place++) {
            const double value = nf_table_value(table, row, place);
            double *others = ranges[by_column ? place : 0];
            if (!is_fill(&filter, value)) {
                others[0] = value < others[0] ? value : others[0];
                others[1] = value > others[1] ? value : others[1];
            } else if (turn > row && lies_far_outside(value, others[0], others[1]) &&
                       (value != 99 || others[1] != floor(others[1]) ||
                        (others[1] <= MOST_ON_A_SCALE && may_be_coded))) {
                const nf_number_text fill = nf_number_as_text(value);
                return nf_fail_in_table(
                    context, table, row, nf_value_column(&table->columns, place),
                    "%s lies far from the other values; give `missing_values=%s` if it means "
                    "missing, or else add none to `missing_values`",
                    fill.text, fill.text);
            }
        }
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
