/* DTW k-means: one pass against means along the reference's paths, and whole runs against the
 * reference's labels and against each other. */
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

#include "dtw_case.h"

typedef struct fit_case {
    dtw_case data; /* its y is the start */
    double *weights;
    nf_kmeans_series_options options;
} fit_case;

typedef struct fit_trial {
    trial base;
    const fit_case *of;
} fit_trial;

typedef struct outcome {
    nf_result *centers;
    nf_kmeans_summary summary;
} outcome;

static void print_case(const trial *it) {
    dtw_case_print(&((const fit_trial *)it)->of->data);
}

static double weight_of(const fit_case *made, int64_t series) {
    return made->weights ? made->weights[series] : 1;
}

static int64_t nearest_of(const dtw_case *data, int64_t series) {
    int64_t nearest;
    expected_neighbors(data, series, 1, &nearest);
    return nearest;
}

/* Without normalising. Returns false if the cluster is empty. */
static bool expected_mean(const fit_case *made, int64_t cluster, double *mean) {
    const dtw_case *data = &made->data;
    const int64_t channels = data->shape.channels, length = side_length(&data->y, cluster);
    int64_t *path = allocate(2 * (data->shape.x.longest + length), sizeof *path);
    double *mass = allocate(length, sizeof *mass);
    for (int64_t series = 0; series < data->x.count; series++) {
        if (nearest_of(data, series) != cluster) continue;
        const void *values = side_series(data, &data->x, data->x.values, series);
        for (int64_t step = expected_path(data, series, cluster, path); step-- > 0;) {
            const int64_t i = path[2 * step], j = path[2 * step + 1];
            mass[j] += weight_of(made, series);
            for (int64_t channel = 0; channel < channels; channel++)
                mean[j * channels + channel] +=
                    weight_of(made, series) *
                    nf_get_real(values, data->shape.dtype, i * channels + channel);
        }
    }
    const bool filled = mass[0] > 0;
    for (int64_t at = 0; filled && at < length * channels; at++) mean[at] /= mass[at / channels];
    free(mass);
    free(path);
    return filled;
}

static double largest_of(const dtw_case *data, const side *of) {
    double largest = 0;
    for (int64_t at = 0; at < of->offsets[of->count] * data->shape.channels; at++) {
        const double size = fabs(nf_get_real(of->values, data->shape.dtype, at));
        if (size > largest) largest = size; /* fmax here crashes GCC 12 for Arm */
    }
    return largest;
}

static bool keeps_every_cluster(const fit_case *made, const double *means) {
    dtw_case after = made->data;
    const int64_t values = after.y.offsets[after.y.count] * after.shape.channels;
    after.y.compared = allocate(values, sizeof(double));
    for (int64_t at = 0; at < values; at++)
        nf_set_real(after.y.compared, after.shape.dtype, at, means[at]);
    after.distances = expected_distances(&after);
    uint64_t filled = 0;
    for (int64_t series = 0; series < after.x.count; series++)
        filled |= (uint64_t)(weight_of(made, series) > 0) << nearest_of(&after, series);
    free(after.distances);
    free(after.y.compared);
    return __builtin_popcountll(filled) == after.y.count;
}

/* NULL if a cluster starts or ends empty, and so takes a series. */
static double *expected_means(const fit_case *made) {
    const side *start = &made->data.y;
    const int64_t channels = made->data.shape.channels;
    double *means = allocate(start->offsets[start->count] * channels, sizeof *means);
    bool filled = true;
    for (int64_t cluster = 0; filled && cluster < start->count; cluster++)
        filled = expected_mean(made, cluster, means + start->offsets[cluster] * channels);
    if (filled && keeps_every_cluster(made, means)) return means;
    free(means);
    return NULL;
}

static bool has_means(const fit_trial *it, const nf_result *found, const double *means) {
    const dtw_case *data = &it->of->data;
    const nf_dtype dtype = data->shape.dtype;
    const double margin = (dtype == NF_FLOAT32 ? FLT_EPSILON : 1e-12) *
                          fmax(largest_of(data, &data->x), largest_of(data, &data->y));
    const void *values = nf_result_array(found, "data")->data;
    for (int64_t at = 0; at < data->y.offsets[data->y.count] * data->shape.channels; at++)
        if (!(fabs(nf_get_real(values, dtype, at) - means[at]) <= margin))
            return fail(&it->base, "value %" PRId64 " of the centres is %.17g, not %.17g", at,
                        nf_get_real(values, dtype, at), means[at]);
    return true;
}

/* The case with the returned centres as its y. */
static dtw_case measure_centers(const dtw_case *data, const nf_result *found) {
    const nf_collection centers = nf_result_collection(found);
    const int64_t channels = data->shape.channels, size = (int64_t)nf_real_size(data->shape.dtype);
    dtw_case after = *data;
    after.y.offsets = allocate(centers.count + 1, sizeof(int64_t));
    for (int64_t at = 0; at <= centers.count; at++)
        after.y.offsets[at] = centers.offsets ? centers.offsets[at] : at * centers.values.shape[1];
    after.y.values = centers.values.data;
    after.y.compared = allocate(after.y.offsets[centers.count] * channels, (size_t)size);
    dtw_side_compare(&after, &after.y);
    after.distances = expected_distances(&after);
    return after;
}

static bool has_labels(const fit_trial *it, const dtw_case *after, const int64_t *labels,
                       double inertia) {
    double sum = 0;
    for (int64_t series = 0; series < after->x.count; series++) {
        const int64_t nearest = nearest_of(after, series);
        if (!same(&it->base, "label", series, 0, (double)labels[series], (double)nearest))
            return false;
        sum += weight_of(it->of, series) * after->distances[series * after->y.count + nearest];
    }
    return fabs(inertia - sum) <= 1e-12 * sum + DBL_MIN ||
           fail(&it->base, "the inertia is %.17g, not %.17g", inertia, sum);
}

static bool has_bits_of(const fit_trial *it, outcome found, outcome first, int64_t samples) {
    const dtw_shape *shape = &it->of->data.shape;
    return same(&it->base, "inertia", 0, 0, found.summary.inertia, first.summary.inertia) &&
           (memcmp(nf_result_array(found.centers, "data")->data,
                   nf_result_array(first.centers, "data")->data,
                   (size_t)(samples * shape->channels) * nf_real_size(shape->dtype)) == 0 ||
            fail(&it->base, "the centres differ from the first back end's"));
}

/* What the first back end returned, and the reference's distances to that. */
typedef struct answer {
    outcome first;
    dtw_case after;
    const double *means;
} answer;

static nf_status run_fit(const fit_trial *it, const nf_array *labels, outcome *found) {
    checker *run = it->base.run;
    nf_context *context = it->base.on->context;
    const dtw_case *data = &it->of->data;
    const laid_out x = dtw_lay_out(run, data, &data->x, random_place(&it->base));
    const laid_out start = dtw_lay_out(run, data, &data->y, random_place(&it->base));
    const nf_array weights = nf_array_1d(it->of->weights, NF_FLOAT64, data->x.count);
    nf_kmeans_series_options options = it->of->options;
    options.measure = &data->shape.measure;
    options.start = options.n_init == 1 ? &start.collection : NULL;
    options.weights = it->of->weights ? &weights : NULL;
    /* A tight limit makes rounds of the GPU's pass, or leaves only a pair at a time. */
    nf_status status = NF_ERROR_MEMORY;
    for (int64_t limit = one_in(run, 3) ? 2000 : 0;
         status == NF_ERROR_MEMORY && limit<1 << 30; limit = limit> 0 ? limit * 3 / 2 : INT64_MAX) {
        require(context, nf_context_set_memory_limit(context, limit));
        status = nf_kmeans_series(context, &x.collection, data->y.count, &options, labels,
                                  &found->centers, &found->summary);
    }
    require(context, nf_context_set_memory_limit(context, 0));
    buffer_close(&x.memory);
    buffer_close(&start.memory);
    return status;
}

static void check_on(checker *run, backend *on, const fit_case *made, answer *known) {
    const fit_trial it = {trial_open(run, on, print_case), made};
    nf_array labels = nf_array_1d(NULL, NF_INT64, made->data.x.count);
    const buffer memory = open_output(&it.base, &labels);
    outcome found = {NULL, NF_KMEANS_SUMMARY_INIT};
    bool ok = succeeded(&it.base, "kmeans_series", run_fit(&it, &labels, &found)) &&
              intact(&it.base, "the labels", &memory);
    if (ok && !known->first.centers) {
        known->first = found;
        known->after = measure_centers(&made->data, found.centers);
    }
    const side *centers = &known->after.y;
    ok = ok && has_bits_of(&it, found, known->first, centers->offsets[centers->count]) &&
         has_labels(&it, &known->after, memory.host, found.summary.inertia) &&
         (!known->means || has_means(&it, found.centers, known->means));
    count_check(&it.base, ok);
    if (found.centers != known->first.centers) nf_result_free(found.centers);
    buffer_close(&memory);
    trial_close(&it.base);
}

static void check_shape(checker *run, dtw_shape shape, bool is_one_pass) {
    fit_case made = {dtw_case_make(run, shape), NULL, NF_KMEANS_SERIES_OPTIONS_INIT};
    if (one_in(run, 2)) made.weights = allocate(shape.x.count, sizeof(double));
    for (int64_t at = 0; made.weights && at < shape.x.count; at++)
        made.weights[at] = 0.3 * (double)random_between(run, at < shape.y.count, 4);
    made.options.max_iter = is_one_pass ? 1 : random_between(run, 0, 3);
    made.options.passes = is_one_pass ? 1 : random_between(run, 0, 2);
    made.options.n_init = is_one_pass ? 1 : random_between(run, 1, 2);
    made.options.init = (int32_t)random_between(run, NF_INIT_PLUS_PLUS, NF_INIT_RANDOM);

    double *means = is_one_pass ? expected_means(&made) : NULL;
    answer known = {.means = means};
    for (int at = 0; at < run->backend_count; at++)
        check_on(run, &run->backends[at], &made, &known);
    nf_result_free(known.first.centers);
    free(known.after.y.offsets);
    free(known.after.y.compared);
    free(known.after.distances);
    free(means);
    free(made.weights);
    dtw_case_free(&made.data);
}

static side_shape random_side(checker *run, int64_t count, int64_t longest) {
    return (side_shape){count, one_in(run, 2) ? longest : random_between(run, 1, longest), longest};
}

static dtw_shape random_shape(checker *run, int64_t most_series, int64_t longest) {
    static const int64_t channels[] = {1, 1, 1, 1, 1, 1, 2, 3, 5, 9, 14};
    static const int64_t radii[] = {NF_NO_RADIUS, NF_NO_RADIUS, NF_NO_RADIUS, 0, 1, 4, 23};
    static const data_kind kinds[] = {WALKS, WALKS, TIES, TIES, COPIES, VAST};
    const int64_t count = random_between(run, (most_series + 1) / 2, most_series);
    const int64_t length = random_between(run, (longest + 1) / 2, longest);
    dtw_shape shape = {.x = random_side(run, count, length), .measure = NF_MEASURE_INIT};
    shape.y = random_side(run, random_between(run, 1, nf_min(count, 3)),
                          one_in(run, 2) ? length : random_between(run, 1, longest));
    shape.channels = RANDOM_OF(run, channels);
    shape.dtype = one_in(run, 2) ? NF_FLOAT32 : NF_FLOAT64;
    shape.data = RANDOM_OF(run, kinds);
    shape.measure.root = 0;
    shape.measure.radius = RANDOM_OF(run, radii);
    shape.measure.penalty = one_in(run, 3) ? 0.5 * (double)random_between(run, 1, 3) : 0;
    return shape;
}

void check_barycenter(checker *run) {
    static const struct {
        int64_t cases, most_series, longest;
    } SIZES[] = {{60, 3, 5}, {100, 40, 24}, {30, 12, 90}, {6, 2400, 5}, {6, 3, 700}};
    for (size_t size = 0; size < NF_COUNT_OF(SIZES); size++) {
        const int64_t cases = SIZES[size].cases * (run->gpu_memory ? 3 : 1) / (run->quick ? 6 : 1);
        for (int64_t at = 0; at < cases; at++) {
            dtw_shape shape = random_shape(run, SIZES[size].most_series, SIZES[size].longest);
            const bool is_one_pass = at % 3 < 2;
            shape.measure.normalize = !is_one_pass && one_in(run, 2);
            check_shape(run, shape, is_one_pass);
        }
    }
}
