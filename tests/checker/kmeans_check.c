/* nf_assign and nf_kmeans against plain loops, on tables that are full of ties or badly scaled. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "core/array.h"

typedef enum table_kind {
    NOISE,
    BLOBS,    /* far apart, so that centres in one blob nearly tie */
    LATTICE,  /* exact ties, and repeated rows */
    OFFSET,   /* a mean far beyond the spread */
    OUTLIERS, /* a few rows of another size altogether */
    GIANTS,   /* and of such a size that the filters see nothing else */
    MIXED,    /* columns over many decades */
    KIND_COUNT
} table_kind;

typedef struct kmeans_case {
    int64_t n, d, k, max_iter;
    table_kind kind;
    nf_dtype dtype;
    double scale;
    int32_t init;
    bool is_given_start, refines;
    uint64_t seed;
    double *values, *weights, *start; /* weights may be NULL */
} kmeans_case;

typedef struct kmeans_trial {
    trial base;
    const kmeans_case *of;
} kmeans_trial;

typedef struct clustering {
    int64_t *labels;
    double *centers;
    nf_kmeans_summary summary;
} clustering;

static void print_case(const trial *it) {
    const kmeans_case *of = ((const kmeans_trial *)it)->of;
    printf("  %" PRId64 " x %" PRId64 " %s of kind %d and scale %g, k %" PRId64
           ", max_iter %" PRId64 ", init %d, given %d, weights %d, refine %d\n",
           of->n, of->d, nf_dtype_name((int32_t)of->dtype), of->kind, of->scale, of->k,
           of->max_iter, of->init, of->is_given_start, of->weights != NULL, of->refines);
}

static double noise(checker *run) {
    const int64_t first = random_between(run, 0, 1 << 30);
    return (double)(first - random_between(run, 0, 1 << 30)) * 0x1.3p-30;
}

static double random_value(checker *run, const kmeans_case *of, int64_t row, int64_t column) {
    const double giant = of->dtype == NF_FLOAT32 ? 1e37 / fmax(1, of->scale) : 1e100;
    switch (of->kind) {
    case BLOBS: return noise(run) + 300 * sin((double)(row % 5 * 37 + 1) * (double)(column + 1));
    case LATTICE: return (double)random_between(run, 0, column < 3 ? 2 : 0) / 10;
    case OFFSET: return 1e5 + noise(run);
    case OUTLIERS: return noise(run) * (row % 97 == 3 ? 1e12 : 1);
    case GIANTS: return noise(run) * (row % 97 == 3 ? giant : 1);
    case MIXED: return noise(run) * pow(10, (double)(column % 9 - 4));
    default: return noise(run);
    }
}

static double rounded(const kmeans_case *of, double value) {
    return of->dtype == NF_FLOAT32 ? (double)(float)value : value;
}

static void fill_case(checker *run, kmeans_case *of) {
    const int64_t n = of->n, d = of->d;
    of->values = allocate(n * d, sizeof(double));
    for (int64_t at = 0; at < n * d; at++)
        of->values[at] = rounded(of, of->scale * random_value(run, of, at / d, at % d));
    of->start = allocate(of->k * d, sizeof(double));
    for (int64_t at = 0; at < of->k; at++)
        memcpy(of->start + at * d, of->values + random_between(run, 0, n - 1) * d,
               (size_t)d * sizeof(double));
    if (!one_in(run, 3)) return;
    of->weights = allocate(n, sizeof(double));
    for (int64_t row = 0; row < n; row++)
        of->weights[row] = row >= of->k && one_in(run, 5) ? 0 : exp(8 * noise(run));
}

static kmeans_case random_case(checker *run, double work) {
    static const int64_t widths[] = {1,  2,  3,  4,  5,   7,   8,   9,  16,
                                     17, 33, 64, 65, 128, 200, 257, 530};
    static const int64_t counts[] = {1, 2, 3, 5, 16, 17, 63, 65, 128, 129, 300, 700};
    static const double scales[] = {1, 1, 1, 1e19, 1e-24, 3e-36};
    static const int64_t limits[] = {0, 1, 3, 8};
    kmeans_case of = {.d = RANDOM_OF(run, widths),
                      .k = RANDOM_OF(run, counts),
                      .max_iter = RANDOM_OF(run, limits),
                      .kind = (table_kind)random_between(run, 0, KIND_COUNT - 1),
                      .dtype = one_in(run, 2) ? NF_FLOAT32 : NF_FLOAT64,
                      .scale = RANDOM_OF(run, scales),
                      .init = one_in(run, 3) ? NF_INIT_RANDOM : NF_INIT_PLUS_PLUS,
                      .is_given_start = one_in(run, 2),
                      .refines = one_in(run, 8),
                      .seed = (uint64_t)random_between(run, 0, 1000)};
    while ((double)(of.k * of.k * of.d) > work) of.k = of.k / 2 + 1;
    of.n = of.k + random_between(run, 0, nf_min(6000, (int64_t)(work / (double)(of.k * of.d))));
    if (of.k <= 17 && one_in(run, 2)) of.max_iter = 300;
    if (of.k > 17) of.refines = false;
    fill_case(run, &of);
    return of;
}

static double distance_to(const kmeans_case *of, int64_t row, const double *center) {
    double sum = 0;
    for (int64_t column = 0; column < of->d; column++) {
        const double apart = of->values[row * of->d + column] - center[column];
        sum += apart * apart;
    }
    return sum;
}

static int64_t *nearest_centers(const kmeans_case *of, const double *centers) {
    int64_t *labels = allocate(of->n, sizeof *labels);
    for (int64_t row = 0; row < of->n; row++) {
        double least = INFINITY;
        for (int64_t at = 0; at < of->k; at++) {
            const double distance = distance_to(of, row, centers + at * of->d);
            if (distance < least) labels[row] = at;
            least = fmin(least, distance);
        }
    }
    return labels;
}

/* A copy of `rows` rows in the case's type, now and then in Fortran order. */
static buffer open_table(const kmeans_trial *it, const double *values, int64_t rows,
                         int64_t columns, nf_dtype dtype, nf_array *view) {
    const int64_t size = (int64_t)nf_real_size(dtype);
    const bool by_columns = one_in(it->base.run, 4);
    const buffer memory = buffer_open(it->base.run, random_place(&it->base), rows * columns * size);
    for (int64_t at = 0; at < rows * columns; at++)
        nf_set_real(memory.host, dtype, by_columns ? at % columns * rows + at / columns : at,
                    values[at]);
    buffer_send(it->base.run, &memory);
    *view = nf_array_2d(memory.data, dtype, rows, columns);
    view->device = (int32_t)memory.device;
    if (by_columns) {
        view->strides[0] = size;
        view->strides[1] = rows * size;
    }
    return memory;
}

static bool labels_agree(const kmeans_trial *it, const int64_t *got, const int64_t *expected) {
    for (int64_t row = 0; row < it->of->n; row++)
        if (!same(&it->base, "label", row, 0, (double)got[row], (double)expected[row]))
            return false;
    return true;
}

static void check_assign(const kmeans_trial *it, const int64_t *expected) {
    const kmeans_case *of = it->of;
    nf_array X, centers, labels = nf_array_1d(NULL, NF_INT64, of->n);
    const buffer held[] = {
        open_table(it, of->values, of->n, of->d, of->dtype, &X),
        open_table(it, of->start, of->k, of->d, one_in(it->base.run, 3) ? NF_FLOAT64 : of->dtype,
                   &centers),
        open_output(&it->base, &labels),
    };
    const nf_status status = nf_assign(it->base.on->context, &X, &centers, NULL, &labels);
    if (status != NF_ERROR_MEMORY || !it->base.may_run_short)
        count_check(&it->base, succeeded(&it->base, "assign", status) &&
                                   intact(&it->base, "labels", &held[2]) &&
                                   labels_agree(it, held[2].host, expected));
    for (size_t at = 0; at < NF_COUNT_OF(held); at++) buffer_close(&held[at]);
}

/* Returns false, with nothing to free, if there is no result. */
static bool run_kmeans(const kmeans_trial *it, clustering *found) {
    const kmeans_case *of = it->of;
    nf_array X, start, weights, labels = nf_array_1d(NULL, NF_INT64, of->n);
    nf_array centers = nf_array_2d(NULL, of->dtype, of->k, of->d);
    const buffer held[] = {
        open_output(&it->base, &labels),
        open_output(&it->base, &centers),
        open_table(it, of->values, of->n, of->d, of->dtype, &X),
        open_table(it, of->start, of->k, of->d, of->dtype, &start),
        open_table(it, of->weights ? of->weights : of->values, of->n, 1, NF_FLOAT64, &weights),
    };
    weights.ndim = 1;
    nf_kmeans_options options = NF_KMEANS_OPTIONS_INIT;
    options.start = of->is_given_start ? &start : NULL;
    options.weights = of->weights ? &weights : NULL;
    options.n_init = of->is_given_start || of->k > 17 ? 1 : 1 + (int64_t)(of->seed % 3);
    options.max_iter = of->max_iter;
    options.tol = of->seed % 2 ? 0 : 1e-3;
    options.seed = of->seed;
    options.init = of->init;
    options.refine = of->refines;
    *found = (clustering){.summary = NF_KMEANS_SUMMARY_INIT};
    const nf_status status =
        nf_kmeans(it->base.on->context, &X, of->k, &options, &labels, &centers, &found->summary);
    const bool ok = succeeded(&it->base, "kmeans", status) &&
                    intact(&it->base, "labels", &held[0]) && intact(&it->base, "centers", &held[1]);
    if (ok) {
        found->labels = memcpy(allocate(held[0].bytes, 1), held[0].host, (size_t)held[0].bytes);
        found->centers = allocate(of->k * of->d, sizeof(double));
        for (int64_t at = 0; at < of->k * of->d; at++)
            found->centers[at] = nf_get_real(held[1].host, of->dtype, at);
    } else if (status != NF_ERROR_MEMORY || !it->base.may_run_short) {
        count_check(&it->base, false);
    }
    for (size_t at = 0; at < NF_COUNT_OF(held); at++) buffer_close(&held[at]);
    return ok;
}

static double weight_of(const kmeans_case *of, int64_t row) {
    return of->weights ? of->weights[row] : 1;
}

/* Each centre must be the mean of the rows that `labels` gives it, to its type's last place. */
static bool are_means(const kmeans_trial *it, const int64_t *labels, const double *centers) {
    const kmeans_case *of = it->of;
    const double last_place = of->dtype == NF_FLOAT32 ? 0x1p-24 : 0x1p-53;
    for (int64_t at = 0; at < of->k * of->d; at++) {
        long double sum = 0, size = 0, mass = 0;
        for (int64_t row = 0; row < of->n; row++) {
            if (labels[row] != at / of->d) continue;
            const long double term =
                (long double)weight_of(of, row) * of->values[row * of->d + at % of->d];
            sum += term;
            size += fabsl(term);
            mass += weight_of(of, row);
        }
        if (mass > 0 && fabsl(centers[at] - sum / mass) >
                            last_place * fabsl(sum / mass) + 0x1p-56 * size / mass + 0x1p-150)
            return fail(&it->base, "centre %" PRId64 " has %.17g, but the mean is %.17Lg",
                        at / of->d, centers[at], sum / mass);
    }
    return true;
}

static bool is_sound(const kmeans_trial *it, const clustering *found) {
    const kmeans_case *of = it->of;
    int64_t *expected = nearest_centers(of, found->centers), filled = 0;
    bool *is_filled = allocate(of->k, sizeof *is_filled);
    bool ok = labels_agree(it, found->labels, expected);
    double inertia = 0;
    for (int64_t row = 0; row < of->n; row++) {
        if (weight_of(of, row) == 0) continue;
        inertia +=
            weight_of(of, row) * distance_to(of, row, found->centers + expected[row] * of->d);
        filled += !is_filled[expected[row]];
        is_filled[expected[row]] = true;
    }
    if (ok && !(fabs(found->summary.inertia - inertia) <= 1e-12 * inertia))
        ok = fail(&it->base, "the inertia is %.17g, not %.17g", found->summary.inertia, inertia);
    if (ok && filled < of->k && inertia > 0) ok = fail(&it->base, "a cluster was left empty");
    if (ok && found->summary.converged && of->seed % 2)
        ok = are_means(it, expected, found->centers);
    free(expected);
    free(is_filled);
    return ok;
}

static bool is_repeat(const kmeans_trial *it, const clustering *again, const clustering *found) {
    const size_t bytes = (size_t)(it->of->k * it->of->d) * sizeof(double);
    return labels_agree(it, again->labels, found->labels) &&
           same(&it->base, "inertia", 0, 0, again->summary.inertia, found->summary.inertia) &&
           (memcmp(again->centers, found->centers, bytes) == 0 ||
            fail(&it->base, "the centres differ from those of the run before"));
}

/* The second turn has other threads, and often so little memory that the rows stream. */
static void check_case(checker *run, backend *on, const kmeans_case *of, const int64_t *nearest) {
    clustering found[2] = {{0}};
    for (int turn = 0; turn < 2; turn++) {
        kmeans_trial it = {trial_open(run, on, print_case), of};
        it.base.may_run_short = turn == 1 && !one_in(run, 3);
        const int64_t limit = (of->k + 32) * (of->d + 8) * 160 + 512 * (of->d + 24) * 8;
        require(on->context,
                nf_context_set_memory_limit(on->context, it.base.may_run_short ? limit : 0));
        check_assign(&it, nearest);
        if (run_kmeans(&it, &found[turn]))
            count_check(&it.base, turn == 1 && found[0].labels
                                      ? is_repeat(&it, &found[1], &found[0])
                                      : is_sound(&it, &found[turn]));
        trial_close(&it.base);
    }
    require(on->context, nf_context_set_memory_limit(on->context, 0));
    for (int turn = 0; turn < 2; turn++) {
        free(found[turn].labels);
        free(found[turn].centers);
    }
}

void check_kmeans(checker *run) {
    const bool on_gpu_alone = run->backend_count == 1 && run->gpu_memory;
    const int cases = run->quick ? 30 : on_gpu_alone ? 400 : 120;
    for (int turn = 0; turn < cases; turn++) {
        const bool large = on_gpu_alone ? turn % 3 == 0 : !run->quick && turn % 10 == 0;
        kmeans_case of = random_case(run, large ? (on_gpu_alone ? 4e7 : 4e6) : 2e5);
        int64_t *nearest = nearest_centers(&of, of.start);
        for (int at = 0; at < run->backend_count; at++)
            check_case(run, &run->backends[at], &of, nearest);
        free(nearest);
        free(of.values);
        free(of.weights);
        free(of.start);
    }
    check_mapped_kmeans(run);
}
