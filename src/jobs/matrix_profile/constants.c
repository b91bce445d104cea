/* Under z, a convention gives the distances of a constant window: 0 to another, and sqrt(m) to all
 * that vary. So only the first k of each kind can be its neighbours, and the filter leaves it out.
 */
#include "core/memory.h"
#include "jobs/matrix_profile/job.h"

static bool is_kind(const nf_mp_series *series, int64_t window, int kind) {
    return (series->flags[window] & NF_MP_SKIPPED) == kind;
}

static bool has_constants(const nf_mp_series *series) {
    bool found = false;
    for (int64_t window = 0; window < series->windows; window++)
        found |= is_kind(series, window, NF_MP_CONSTANT);
    return found;
}

/* For each column, and for the end, the first column of a kind from there on. */
static nf_status link_kind(nf_context *context, const nf_mp_series *columns, int kind,
                           int32_t **next) {
    NF_TRY(nf_alloc(context, NF_CPU, columns->windows + 1, sizeof **next, "the windows", next));
    (*next)[columns->windows] = columns->windows;
    for (int32_t window = columns->windows - 1; window >= 0; window--)
        (*next)[window] = is_kind(columns, window, kind) ? window : (*next)[window + 1];
    return NF_OK;
}

static void add_first(const nf_mp_join *join, int64_t row, const int32_t *next, double distance) {
    const int64_t columns = join->columns.windows;
    const int64_t zone_end = nf_min(columns, row + join->exclusion + 1);
    int64_t column = next[0];
    for (int64_t added = 0; added < join->k; added++, column = next[column + 1]) {
        if (join->exclusion >= 0 && !nf_mp_admits(join->side, join->exclusion, row, column))
            column = join->side == NF_SIDE_LEFT ? columns : next[zone_end];
        if (column == columns) return;
        nf_mp_insert(join->distances + row * join->k, join->indices + row * join->k, join->k,
                     distance, column);
    }
}

nf_status nf_mp_add_constants(nf_context *context, const nf_mp_join *join) {
    if (!has_constants(&join->rows) && !has_constants(&join->columns)) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    int32_t *next_constant, *next_varying;
    NF_TRY(link_kind(context, &join->columns, NF_MP_CONSTANT, &next_constant));
    NF_TRY(link_kind(context, &join->columns, 0, &next_varying));
    const double apart = sqrt((double)join->length);
    for (int64_t row = 0; row < join->rows.windows; row++) {
        if (is_kind(&join->rows, row, 0)) add_first(join, row, next_constant, apart);
        if (!is_kind(&join->rows, row, NF_MP_CONSTANT)) continue;
        add_first(join, row, next_constant, 0);
        add_first(join, row, next_varying, apart);
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
