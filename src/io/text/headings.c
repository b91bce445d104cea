#include "io/text/headings.h"

#include "io/text/standard.h"

nf_meaning nf_heading_meaning(nf_cell heading) {
    static const char *const words[] = {
        [NF_HEADING_COUNT] = "obs|record|#",
        [NF_HEADING_STEP] = "t|sec|seconds|ms|millis|elapsed|epoch|step|sample|frame|day|week",
        [NF_HEADING_CLASS] = "class|target|labels",
        [NF_HEADING_KEY] = "no.|idx",
        [NF_HEADING_DATE] = "date|datetime|timestamp",
        [NF_HEADING_TIME] = "time",
        [NF_HEADING_YEAR] = "year|yyyy|yy|yr",
        [NF_HEADING_ID] = "id",
        [NF_HEADING_INDEX] = "index|row|rownames|unnamed: 0|unnamed: 0.1|...1",
        [NF_HEADING_LABEL] = "label",
        [NF_HEADING_NAME] = "name"};
    if (!nf_cell_is_empty(heading) && *heading.begin == '%') heading.begin++; /* a comment's mark */
    const char *unit = heading.begin;
    while (unit < heading.end && *unit != '(' && *unit != '[') unit++;
    heading = nf_trimmed(heading.begin, unit);
    for (size_t meaning = NF_HEADING_COUNT; meaning < NF_COUNT_OF(words); meaning++)
        if (nf_cell_is(heading, words[meaning])) return (nf_meaning)meaning;
    const int64_t length = heading.end - heading.begin;
    const nf_cell ending = {.begin = heading.end - nf_min(length, 3), .end = heading.end};
    const nf_cell start = {.begin = heading.begin, .end = heading.begin + nf_min(length, 5)};
    const bool camel_id = length > 3 && *ending.begin >= 'a' && ending.begin[1] == 'I' &&
                          (ending.begin[2] | ' ') == 'd';
    if (camel_id || nf_cell_is(ending, "_id| id")) return NF_HEADING_KEY;
    if (nf_cell_is(ending, "_no")) return NF_HEADING_COUNT;
    return nf_cell_is(start, "time_|time ") ? NF_HEADING_STEP : NF_HEADING_PLAIN;
}

bool nf_may_be_r_index(nf_cell heading) {
    return nf_cell_is(heading, "x|x.1|x.2|x.3") && *heading.begin == 'X';
}

bool nf_names_period(nf_cell heading) {
    return nf_cell_is(heading, "period|half|season|quarter|qtr|month|week|shift");
}

bool nf_resembles_unit(nf_cell cell) {
    for (const char *at = cell.begin; at < cell.end; at++)
        if (strchr("/[(%^", *at) || nf_starts_with(at, cell.end, "\u00B0") ||
            nf_starts_with(at, cell.end, "\u00B5"))
            return true;
    return nf_cell_is(cell, "s|ms|sec|min|h|dy|mo|m|mm|cm|km|nm|um|ft|in|g|kg|mg|ml|v|mv|ma|w|kw|"
                            "kwh|hz|k|pa|hpa|kpa|bar|deg|degc|rad|ppm|db|usd|eur|unit|units");
}

bool nf_names_total(nf_cell cell) {
    if (nf_cell_is_empty(cell) || nf_is_digit(cell.end[-1])) return false; /* as most ids end */
    if (cell.end - cell.begin > 6 && cell.end[-6] == ' ') cell.begin = cell.end - 5;
    return nf_cell_is(cell, "total|totals|total:|subtotal");
}
