/* Spherical and scaled k-means, and tables of 16 bits, against plain loops on the mapped rows. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "checker.h"
#include "vector_reference.h"

typedef enum mapping { PLAIN, SPHERICAL, SCALED } mapping;

typedef struct mapped_trial {
    trial base;
    int64_t n, d, k;
    nf_dtype stored, dtype;
    mapping kind;
    double *values, *mean, *scale;
    nf_array X;
} mapped_trial;

static void print_case(const trial *base) {
    const mapped_trial *it = (const mapped_trial *)base;
    printf("  %" PRId64 " x %" PRId64 " %s, k %" PRId64 ", mapping %d\n", it->n, it->d,
           nf_dtype_name((int32_t)it->stored), it->k, it->kind);
}

static buffer open_table(mapped_trial *it) {
    checker *run = it->base.run;
    const int64_t n = it->n, d = it->d, size = (int64_t)nf_dtype_size((int32_t)it->stored);
    const bool by_columns = one_in(run, 4);
    const int64_t offset = one_in(run, 3) ? 20 : 0, steps = one_in(run, 3) ? 2 : 1000;
    const buffer memory = buffer_open(run, random_place(&it->base), n * d * size);
    for (int64_t at = 0; at < n * d; at++) {
        double value = (double)random_between(run, -steps, steps) / (double)steps + (double)offset;
        if (at % d == 0 && value == 0) value = 1;
        it->values[at] = as_stored(it->stored, value * (double)(1 + at % d % 3));
        store_real(memory.host, it->stored, by_columns ? at % d * n + at / d : at, it->values[at]);
    }
    buffer_send(run, &memory);
    it->X = nf_array_2d(memory.data, it->stored, n, d);
    it->X.device = (int32_t)memory.device;
    if (by_columns) {
        it->X.strides[0] = size;
        it->X.strides[1] = n * size;
    }
    return memory;
}

static bool check_scales(const mapped_trial *it, const nf_array *mean, const nf_array *scale) {
    if (!succeeded(&it->base, "scales",
                   nf_column_scales(it->base.on->context, &it->X, NULL, mean, scale)))
        return false;
    for (int64_t column = 0; column < it->d; column++) {
        long double sum = 0, squares = 0;
        for (int64_t row = 0; row < it->n; row++) sum += it->values[row * it->d + column];
        sum /= it->n;
        for (int64_t row = 0; row < it->n; row++)
            squares += powl(it->values[row * it->d + column] - sum, 2);
        const long double deviation = squares > 0 ? sqrtl(squares / it->n) : 1;
        if (!(fabsl(it->mean[column] - sum) <= 1e-12 &&
              fabsl(it->scale[column] / deviation - 1) <= 1e-11))
            return fail(&it->base, "column %" PRId64 " has mean %.17g and scale %.17g", column,
                        it->mean[column], it->scale[column]);
    }
    return true;
}

static void map_rows(const mapped_trial *it, double *rows, int64_t count) {
    void *unit = allocate(it->d, sizeof(double));
    for (double *row = rows; row < rows + count * it->d; row += it->d) {
        for (int64_t at = 0; at < it->d; at++)
            nf_set_real(unit, it->dtype, at,
                        it->kind == SCALED ? (row[at] - it->mean[at]) / it->scale[at] : row[at]);
        if (it->kind == SPHERICAL) make_unit(unit, it->dtype, it->d);
        for (int64_t at = 0; at < it->d; at++) row[at] = nf_get_real(unit, it->dtype, at);
    }
    free(unit);
}

/* Of mapped rows and centres. */
static bool are_nearest(const mapped_trial *it, const double *centers, const int64_t *labels,
                        double *inertia) {
    *inertia = 0;
    for (int64_t row = 0; row < it->n; row++) {
        double least = INFINITY;
        int64_t nearest = 0;
        for (int64_t center = 0; center < it->k; center++) {
            double sum = 0;
            for (int64_t at = 0; at < it->d; at++) {
                const double apart = it->values[row * it->d + at] - centers[center * it->d + at];
                sum += apart * apart;
            }
            if (sum < least) nearest = center;
            least = fmin(least, sum);
        }
        if (!same(&it->base, "label", row, 0, (double)labels[row], (double)nearest)) return false;
        *inertia += it->kind == SPHERICAL ? least / 2 : least;
    }
    return true;
}

/* Rounding a centre may hand a tied row to another, so this only asks that moving to the means
 * gains next to nothing. */
static bool are_settled(const mapped_trial *it, const double *centers, const int64_t *labels,
                        double inertia) {
    const int64_t d = it->d;
    double *means = allocate(it->k * d, sizeof *means), *sizes = allocate(it->k, sizeof *sizes),
           gain = 0;
    for (int64_t row = 0; row < it->n; row++) sizes[labels[row]]++;
    for (int64_t at = 0; at < it->n * d; at++)
        means[labels[at / d] * d + at % d] += it->values[at] / sizes[labels[at / d]];
    for (int64_t center = 0; center < it->k; center++) {
        double squares = 0;
        for (int64_t at = center * d; at < (center + 1) * d; at++) squares += means[at] * means[at];
        const double norm = it->kind == SPHERICAL ? sqrt(squares) : 1;
        for (int64_t at = center * d; norm > 1e-6 && at < (center + 1) * d; at++)
            gain += sizes[center] * pow(means[at] / norm - centers[at], 2);
    }
    free(means);
    free(sizes);
    return gain <= 1e-2 * inertia + 1e-9 * (double)(it->n * d) ||
           fail(&it->base, "the means would gain %g of %g", gain, inertia);
}

static bool check_fit(mapped_trial *it, const nf_array *mean, const nf_array *scale) {
    nf_context *context = it->base.on->context;
    nf_kmeans_options options = NF_KMEANS_OPTIONS_INIT;
    options.metric = it->kind == SPHERICAL ? NF_METRIC_COSINE : NF_METRIC_EUCLIDEAN;
    options.mean = it->kind == SCALED ? mean : NULL;
    options.scale = it->kind == SCALED ? scale : NULL;
    options.tol = 0;
    options.refine = it->k < 8 && one_in(it->base.run, 4);
    const nf_assign_options as_fitted = {
        sizeof as_fitted, options.mean, options.scale, options.metric, 0, NULL, NULL};
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    nf_array labels = nf_array_1d(NULL, NF_INT64, it->n), assigned = labels;
    nf_array centers = nf_array_2d(NULL, it->dtype, it->k, it->d);
    const buffer held[] = {open_output(&it->base, &labels), open_output(&it->base, &assigned),
                           open_output(&it->base, &centers)};
    bool ok =
        succeeded(&it->base, "kmeans",
                  nf_kmeans(context, &it->X, it->k, &options, &labels, &centers, &summary)) &&
        succeeded(&it->base, "assign", nf_assign(context, &it->X, &centers, &as_fitted, &assigned));
    for (size_t at = 0; ok && at < NF_COUNT_OF(held); at++)
        ok = intact(&it->base, "an output", &held[at]);
    double *found = allocate(it->k * it->d, sizeof *found), inertia;
    if (ok) {
        for (int64_t at = 0; at < it->k * it->d; at++)
            found[at] = nf_get_real(held[2].host, it->dtype, at);
        map_rows(it, found, it->k);
        map_rows(it, it->values, it->n);
        ok = are_nearest(it, found, held[1].host, &inertia) &&
             are_nearest(it, found, held[0].host, &inertia) &&
             (fabs(summary.inertia - inertia) <= 1e-4 * inertia + 1e-9 * (double)(it->n * it->d) ||
              fail(&it->base, "the inertia is %.17g, not %.17g", summary.inertia, inertia)) &&
             (summary.converged || fail(&it->base, "it did not converge")) &&
             are_settled(it, found, held[0].host, inertia);
    }
    free(found);
    for (size_t at = 0; at < NF_COUNT_OF(held); at++) buffer_close(&held[at]);
    return ok;
}

static void check_on(checker *run, backend *on) {
    static const int64_t widths[] = {1, 2, 3, 8, 17, 31, 32, 33, 70, 130};
    static const nf_dtype types[] = {NF_FLOAT32, NF_FLOAT64, NF_FLOAT16, NF_BFLOAT16};
    mapped_trial it = {trial_open(run, on, print_case), .d = RANDOM_OF(run, widths),
                       .k = random_between(run, 1, 20), .stored = RANDOM_OF(run, types),
                       .kind = (mapping)random_between(run, PLAIN, SCALED)};
    it.n = it.k + random_between(run, 0, one_in(run, 3) ? 1500 : 200);
    it.dtype = nf_vector_type(it.stored);
    it.values = allocate(it.n * it.d, sizeof(double));
    it.mean = allocate(2 * it.d, sizeof(double));
    it.scale = it.mean + it.d;
    const nf_array mean = nf_array_1d(it.mean, NF_FLOAT64, it.d),
                   scale = nf_array_1d(it.scale, NF_FLOAT64, it.d);
    const buffer table = open_table(&it);
    count_check(&it.base, check_scales(&it, &mean, &scale) && check_fit(&it, &mean, &scale));
    buffer_close(&table);
    free(it.mean);
    free(it.values);
    trial_close(&it.base);
}

void check_mapped_kmeans(checker *run) {
    for (int turn = 0; turn < (run->quick ? 20 : 100); turn++)
        for (int at = 0; at < run->backend_count; at++) check_on(run, &run->backends[at]);
}
