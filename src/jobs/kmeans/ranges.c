#include "jobs/kmeans/ranges.h"

#include <float.h>
#include <inttypes.h>

#include "core/memory.h"
#include "core/progress.h"
#include "data/set.h"
#include "jobs/kmeans/mapping.h"

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

/* Brings the heaviest to between 1/2 and 1, unless all are subnormal. */
double nf_weight_scale(double heaviest) {
    return ldexp(1, (int)nf_min(1023, -nf_exponent_above(heaviest)));
}

void nf_warn_of_light_weights(nf_context *context, const nf_weights *weights) {
    const nf_sum_grid grid = {.weight_scale = nf_weight_scale(weights->extent.most)};
    if (nf_has_weights(weights) && nf_grid_weight(&grid, weights->extent.least) == 0)
        nf_warn(context, "weights below about 1e-120 times the largest count as 0");
}

nf_status nf_read_weights(nf_context *context, const nf_array *array, int64_t rows,
                          nf_weights *weights) {
    *weights = (nf_weights){.positive = rows};
    if (!array) return NF_OK;
    NF_TRY(nf_check_array(context, "weights", array));
    if (array->ndim != 1)
        return nf_fail(context, NF_ERROR_VALUE, "weights must have 1 dimension, but has %d",
                       array->ndim);
    if (array->shape[0] != rows)
        return nf_fail(context, NF_ERROR_VALUE,
                       "weights has %" PRId64 " values, but {X} has %" PRId64 " rows",
                       array->shape[0], rows);
    nf_source series;
    nf_series_set set;
    NF_TRY(nf_source_of_recording(context, "weights", array, &series));
    weights->source = nf_source_channel(&series, 0);
    NF_TRY(nf_set_prepare(context, &weights->source, 0, rows,
                          (nf_set_form){.device = NF_CPU, .dtype = NF_FLOAT64}, &set));
    const double *values = weights->values = set.values;

    nf_extent extent = {.least = INFINITY};
    for (int64_t row = 0; row < rows; row++) {
        const double weight = values[row];
        if (!(weight >= 0 && weight <= DBL_MAX))
            return nf_fail(context, NF_ERROR_VALUE, "{weights} has %s at position " NF_INDEX,
                           isnan(weight) ? "NaN"
                           : weight < 0  ? "a negative value"
                                         : "infinity",
                           row);
        if (weight > extent.most) extent.most = weight;
        if (weight > 0 && weight < extent.least) extent.least = weight;
    }
    if (extent.most == 0) return nf_fail(context, NF_ERROR_VALUE, "weights are all 0");
    weights->extent = extent;

    const nf_sum_grid grid = {.weight_scale = nf_weight_scale(extent.most)};
    for (int64_t row = 0; row < rows; row++)
        weights->positive -= nf_grid_weight(&grid, values[row]) == 0;
    nf_warn_of_light_weights(context, weights);
    return NF_OK;
}

static nf_status check_size(nf_context *context, const nf_source *source, double size) {
    enum { BLOCK_VALUES = 1 << 20 };
    if (size <= NF_LARGEST_SIZE) return NF_OK;
    const int64_t d = source->longest, block = nf_ceil_div(BLOCK_VALUES, d);
    double *values;
    NF_TRY(nf_alloc(context, NF_CPU, block * d, sizeof *values, "checking the values", &values));
    for (int64_t first = 0; first < source->count; first += block) {
        const int64_t count = nf_min(block, source->count - first);
        NF_TRY(nf_fetch_rows(context, source, first, count, NF_CPU, values));
        for (int64_t at = 0; at < count * d; at++)
            if (fabs(values[at]) > NF_LARGEST_SIZE)
                return nf_fail(context, NF_ERROR_VALUE,
                               "%s has a value %s in row " NF_INDEX ", column " NF_INDEX
                               ", so squared distances overflow",
                               source->name,
                               source->map.scale ? "that is too large once scaled"
                                                 : "beyond " TEXT(NF_LARGEST_SIZE),
                               first + at / d, at % d);
    }
    return NF_OK;
}

nf_status nf_choose_row_type(nf_context *context, nf_kmeans_table *table, nf_source *centers) {
    table->job.dtype = nf_vector_type(table->source.dtype);
    if (!centers) return NF_OK;
    NF_TRY(nf_map_centers(context, table->source.map, centers));
    NF_TRY(nf_source_check_values(context, centers));
    NF_TRY(check_size(context, centers, centers->magnitude));
    if (table->job.dtype == NF_FLOAT64 || centers->magnitude <= (double)FLT_MAX) return NF_OK;
    if (table->job.keeps_sums)
        return nf_fail(context, NF_ERROR_VALUE, "%s has values too large for {X}'s type, float32",
                       centers->name);
    table->job.dtype = NF_FLOAT64;
    return NF_OK;
}

static bool differ_below_underflow(const double *a, const double *b, int64_t d) {
    bool differ = false;
    for (int64_t column = 0; column < d; column++) {
        if (fabs(a[column] - b[column]) >= sqrt(DBL_MIN)) return false;
        differ |= a[column] != b[column];
    }
    return differ;
}

nf_status nf_check_centers_apart(nf_context *context, const nf_source *centers) {
    if (!centers->has_tiny_values || centers->dtype != NF_FLOAT64) return NF_OK;
    const int64_t k = centers->count, d = centers->longest;
    const nf_scope scope = nf_scope_open(context);
    double *values;
    NF_TRY(nf_alloc(context, NF_CPU, k * d, sizeof *values, "checking the values", &values));
    NF_TRY(nf_fetch_rows(context, centers, 0, k, NF_CPU, values));
    for (int64_t row = 1; row < k; row++) {
        for (int64_t other = 0; other < row; other++)
            if (differ_below_underflow(values + row * d, values + other * d, d))
                return nf_fail(context, NF_ERROR_VALUE,
                               "the squared distance between rows %" PRId64 " and %" PRId64
                               " of %s underflows; scale the data up",
                               other, row, centers->name);
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status scan_rows(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                           void *extent) {
    return table->ops->scan(context, rows->values, table->job.dtype, rows->count * table->job.d,
                            extent);
}

static nf_sum_grid grid_for(const nf_kmeans_table *table, nf_extent extent) {
    enum { WIDEST_LIMB = 50, SUM_BITS = 62 };
    const nf_weights *weights = &table->weights;
    const int top = nf_exponent_above(extent.most);
    const int limb_bits =
        (int)nf_min(WIDEST_LIMB, SUM_BITS - nf_exponent_above((double)weights->positive));
    int bits = extent.most > 0 ? top - nf_exponent_above(extent.least) : 0;
    bits += table->job.dtype == NF_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    if (nf_has_weights(weights))
        bits += nf_exponent_above(weights->extent.most) - nf_exponent_above(weights->extent.least) +
                DBL_MANT_DIG;
    return (nf_sum_grid){.value_scale = ldexp(1, (int)nf_min(1023, -top)),
                         .weight_scale = nf_weight_scale(weights->extent.most),
                         .limb_unit = ldexp(1, -limb_bits),
                         .limbs = (int)nf_ceil_div(nf_min(bits, NF_MOST_SUM_BITS), limb_bits)};
}

nf_status nf_find_extent(nf_context *context, nf_kmeans_table *table, nf_extent *extent) {
    *extent = (nf_extent){.least = INFINITY};
    NF_TRY(nf_visit_all(context, table, (nf_visit){scan_rows, extent, NF_NO_STATE}));
    if (!isfinite(extent->most)) NF_TRY(nf_source_check_values(context, &table->source));
    return check_size(context, &table->source, extent->most);
}

nf_status nf_fit_ranges(nf_context *context, nf_kmeans_table *table, nf_extent extent,
                        double center_size) {
    /* The centres' size is a bound, and that of zeros is subnormal. */
    const double size = fmax(extent.most, center_size < DBL_MIN ? 0 : center_size);
    if (size > 0 && size < NF_SMALLEST_SIZE)
        return nf_fail(
            context, NF_ERROR_VALUE,
            "all values of {X} are below " TEXT(NF_SMALLEST_SIZE) ", so squared distances "
                                                                  "underflow; scale it up");

    nf_kmeans_job *job = &table->job;
    job->frame.scale = nf_frame_scale(job->dtype, job->d, size);
    job->grid = grid_for(table, extent);
    table->has_tiny_values = extent.least < nf_tiny_size(NF_FLOAT64);
    return NF_OK;
}
