/* Brute-force argmin of |x - c|^2 in float64, for so few rows that checking, framing and packing
 * the centres would cost more. Rows and centres are row-major. */
#include "core/memory.h"
#include "core/progress.h"
#include "data/set.h"
#include "engines/nearest/reference.h"
#include "jobs/kmeans/cpu/kernels.h"
#include "jobs/kmeans/ranges.h"

enum { MOST_ROWS = 8, MOST_BLOCK_CENTERS = 256, BLOCK_VALUES = 1 << 15 };

/* If the rows' sizes and their distances stay below this, all centres are valid too. */
static const double SAFE_SIZE = NF_LARGEST_SIZE / 10;

static bool has_ordinary_size(const nf_row_kernels *kernels, const double *values, int64_t count) {
    nf_extent extent = {.least = INFINITY};
    kernels->scan(values, count, &extent);
    return extent.most >= NF_SMALLEST_SIZE && extent.most <= SAFE_SIZE;
}

static nf_status rank_centers(nf_context *context, const double *rows, int64_t count,
                              const nf_source *centers, nf_top_two *rankings, bool *valid) {
    const nf_set_form form = {NF_CPU, nf_vector_type(centers->dtype), NF_AS_GIVEN};
    const nf_row_kernels *kernels = nf_row_kernels_for(context->isa, form.dtype);
    const int64_t d = centers->longest;
    const int64_t block = nf_min(MOST_BLOCK_CENTERS, nf_ceil_div(BLOCK_VALUES, d));
    for (int64_t first = 0; *valid && first < centers->count; first += block) {
        const nf_scope scope = nf_scope_open(context);
        nf_series_set set;
        NF_TRY(nf_set_prepare(context, centers, first, nf_min(block, centers->count - first), form,
                              &set));
        for (int64_t row = 0; row < count; row++) {
            double errors[MOST_BLOCK_CENTERS];
            kernels->errors(set.values, set.count, d, rows + row * d, NULL, errors);
            for (int64_t at = 0; at < set.count; at++) {
                *valid &= errors[at] < SAFE_SIZE * SAFE_SIZE;
                nf_top_two_insert(&rankings[row], errors[at], (int32_t)(first + at));
            }
        }
        nf_scope_close(context, scope);
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return NF_OK;
}

nf_status nf_label_few_rows(nf_context *context, const nf_source *x, const nf_source *centers,
                            int64_t *labels, bool *done) {
    const int64_t count = x->count, d = x->longest;
    *done = count <= MOST_ROWS;
    if (!*done) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    nf_series_set set;
    NF_TRY(
        nf_set_prepare(context, x, 0, count, (nf_set_form){NF_CPU, NF_FLOAT64, NF_AS_GIVEN}, &set));
    *done = has_ordinary_size(nf_row_kernels_for(context->isa, NF_FLOAT64), set.values, count * d);

    nf_top_two rankings[MOST_ROWS];
    for (int64_t row = 0; row < count; row++) rankings[row] = (nf_top_two)NF_EMPTY_TOP_TWO;
    NF_TRY(rank_centers(context, set.values, count, centers, rankings, done));
    for (int64_t row = 0; row < count; row++) *done &= nf_top_two_is_certain(rankings[row], d);
    for (int64_t row = 0; *done && row < count; row++) labels[row] = rankings[row].center;
    nf_scope_close(context, scope);
    return NF_OK;
}
