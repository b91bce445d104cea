/* A scenario for each way through the jobs that allocates differently. */
#include <math.h>

#include "core/array.h"
#include "faults.h"

enum {
    VALUES = 40000,
    SERIES = 40,
    LENGTH = 48,
    NODES = 150,
    DEGREE = 4,
    ROWS = 600,
    COLUMNS = 12
};

static double values[VALUES], sizes[VALUES], symmetric[LENGTH * LENGTH];
static int64_t ragged_offsets[SERIES + 1], edge_offsets[NODES + 1], edge_targets[NODES * DEGREE];

void make_job_inputs(void) {
    for (int64_t at = 0; at < VALUES; at++) {
        values[at] = sin((double)(at * at % 10007)) + sin((double)at / 9);
        sizes[at] = 3 + values[at];
    }
    for (int64_t at = 0; at <= SERIES; at++) ragged_offsets[at] = 30 * at + at * at % 17;
    for (int64_t at = 0; at <= NODES; at++) edge_offsets[at] = at * DEGREE;
    for (int64_t at = 0; at < NODES * DEGREE; at++)
        edge_targets[at] = (at * at + at / DEGREE + 1) % NODES;
    for (int64_t at = 0; at < LENGTH * LENGTH; at++)
        symmetric[at] = values[at] + values[at % LENGTH * LENGTH + at / LENGTH];
}

/* Sizes only, since the sign of an eigenvector is free. */
double digest_of(const nf_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->ndim; axis++) count *= array->shape[axis];
    double sum = 0;
    for (int64_t at = 0; at < count; at++) {
        const char *item = (const char *)array->data + (size_t)at * nf_dtype_size(array->dtype);
        sum += fmin(fabs(nf_element(item, (nf_dtype)array->dtype)), 1e4) * (double)(1 + at % 7);
    }
    return sum;
}

nf_status digest_result(nf_status status, nf_result *const *result, const char *name,
                        double *digest) {
    if (status == NF_OK) *digest += digest_of(nf_result_array(*result, name));
    nf_result_free(*result);
    return status;
}

static nf_status digest_output(nf_status status, const nf_array *output, double *digest) {
    if (status == NF_OK) *digest += digest_of(output);
    return status;
}

enum { PLAIN, RAGGED, BANDED };

static nf_collection collection_of(int variant) {
    if (variant != RAGGED)
        return (nf_collection){.values = nf_array_2d(values, NF_FLOAT64, SERIES, LENGTH)};
    return (nf_collection){nf_array_1d(values, NF_FLOAT64, VALUES), ragged_offsets, SERIES};
}

static nf_measure measure_of(int variant) {
    nf_measure measure = NF_MEASURE_INIT;
    measure.normalize = variant == RAGGED ? NF_NORMALIZE_Z : NF_NORMALIZE_NONE;
    measure.radius = variant == BANDED ? 3 : NF_NO_RADIUS;
    return measure;
}

static nf_status run_pair(nf_context *context, int aligns, double *digest) {
    const nf_array x = nf_array_1d(values, NF_FLOAT64, 700),
                   y = nf_array_1d(sizes, NF_FLOAT64, 600);
    nf_result *result;
    if (!aligns) return nf_dtw(context, &x, &y, NULL, digest);
    return digest_result(nf_align(context, &x, &y, NULL, &result), &result, "path", digest);
}

static nf_status run_distances(nf_context *context, int variant, double *digest) {
    double cells[SERIES * SERIES];
    const nf_collection X = collection_of(variant);
    const nf_measure measure = measure_of(variant);
    const nf_distances_options options = {sizeof options, &measure, 0};
    const nf_array matrix = nf_array_2d(cells, NF_FLOAT64, SERIES, SERIES);
    return digest_output(nf_distances(context, &X, NULL, &options, &matrix), &matrix, digest);
}

static nf_status run_neighbors(nf_context *context, int variant, double *digest) {
    enum { K = 3 };
    int64_t nearest[SERIES * K];
    double apart[SERIES * K];
    const nf_collection X = collection_of(variant);
    const nf_measure measure = measure_of(variant);
    const nf_neighbors_options options = {sizeof options, &measure, K};
    const nf_array indices = nf_array_2d(nearest, NF_INT64, SERIES, K),
                   distances = nf_array_2d(apart, NF_FLOAT64, SERIES, K);
    return digest_output(nf_neighbors(context, &X, NULL, &options, &indices, &distances), &indices,
                         digest);
}

static nf_status run_points(nf_context *context, int width, double *digest) {
    int64_t nearest[ROWS];
    double apart[ROWS];
    const nf_collection X = {.values = nf_array_2d(values, NF_FLOAT64, ROWS, width)};
    nf_measure measure = NF_MEASURE_INIT;
    measure.metric = NF_METRIC_EUCLIDEAN;
    const nf_neighbors_options options = {sizeof options, &measure, 1};
    const nf_array indices = nf_array_2d(nearest, NF_INT64, ROWS, 1),
                   distances = nf_array_2d(apart, NF_FLOAT64, ROWS, 1);
    return digest_output(nf_neighbors(context, &X, NULL, &options, &indices, &distances), &indices,
                         digest);
}

static nf_status run_vectors(nf_context *context, int metric, double *digest) {
    enum { QUERIES = 60 };
    int64_t nearest[QUERIES];
    double apart[QUERIES];
    const nf_collection X = {.values = nf_array_2d(sizes, NF_FLOAT64, QUERIES, COLUMNS)},
                        Y = {.values = nf_array_2d(values, NF_FLOAT64, ROWS, COLUMNS)};
    nf_measure measure = NF_MEASURE_INIT;
    measure.metric = metric;
    const nf_neighbors_options options = {sizeof options, &measure, 1};
    const nf_array indices = nf_array_2d(nearest, NF_INT64, QUERIES, 1),
                   distances = nf_array_2d(apart, NF_FLOAT64, QUERIES, 1);
    return digest_output(nf_neighbors(context, &X, &Y, &options, &indices, &distances), &indices,
                         digest);
}

static nf_status run_shortlist(nf_context *context, int metric, double *digest) {
    enum { WIDTH = 16, COPIES = 4 };
    int64_t nearest;
    double apart;
    double table[COPIES * VALUES];
    for (int64_t at = 0; at < COPIES * VALUES; at++) table[at] = values[at % VALUES];
    const nf_collection X = {.values = nf_array_2d(sizes, NF_FLOAT64, 1, WIDTH)},
                        Y = {.values =
                                 nf_array_2d(table, NF_FLOAT64, COPIES * VALUES / WIDTH, WIDTH)};
    nf_measure measure = NF_MEASURE_INIT;
    measure.metric = metric;
    const nf_neighbors_options options = {sizeof options, &measure, 1};
    const nf_array indices = nf_array_2d(&nearest, NF_INT64, 1, 1),
                   distances = nf_array_2d(&apart, NF_FLOAT64, 1, 1);
    return digest_output(nf_neighbors(context, &X, &Y, &options, &indices, &distances), &indices,
                         digest);
}

static nf_status run_sample(nf_context *context, int variant, double *digest) {
    const nf_collection X = collection_of(variant);
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.count = 6;
    options.rule = variant == RAGGED ? NF_RULE_MAXMIN : NF_RULE_CHAIN;
    nf_result *result;
    return digest_result(nf_sample(context, &X, &options, &result), &result, "indices", digest);
}

static nf_status run_pack(nf_context *context, int variant, double *digest) {
    const nf_collection X = collection_of(variant);
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.rule = NF_RULE_PACK;
    options.threshold = 6;
    options.has_threshold = true;
    nf_result *result;
    return digest_result(nf_sample(context, &X, &options, &result), &result, "indices", digest);
}

enum { DESIGN, REVIEW, SIMULATE, DEMUX };

static nf_status run_barcodes(nf_context *context, int call, double *digest) {
    const nf_kit kit = {(const char *[]){"ACGTTGCAAG", "GGATCATCGT"}, (const char *[]){"K1", "K2"},
                        .count = 2};
    const nf_array model = nf_array_1d(values, NF_FLOAT64, 64);
    const nf_array signals[] = {nf_array_1d(values, NF_FLOAT64, 400),
                                nf_array_1d(sizes, NF_FLOAT64, 300)};
    nf_design_options design = NF_DESIGN_OPTIONS_INIT;
    nf_review_options review = NF_REVIEW_OPTIONS_INIT;
    design.rounds = 1;
    review.reads = 4;
    nf_result *result;
    const nf_status status =
        call == DESIGN     ? nf_barcodes_design(context, 4, 10, &kit, &model, &design, &result)
        : call == REVIEW   ? nf_barcodes_check(context, &kit, &model, &review, &result)
        : call == SIMULATE ? nf_barcodes_simulate(context, &kit, &model, 2, NULL, &result)
                           : nf_demux(context, signals, 2, &kit, &model, NULL, &result);
    static const char *const parts[] = {"levels", "distances", "offsets", "scores"};
    return digest_result(status, &result, parts[call], digest);
}

static nf_status run_pairs(nf_context *context, int width, double *digest) {
    const nf_collection X =
        width ? (nf_collection){.values = nf_array_2d(values, NF_FLOAT64, ROWS, width)}
              : collection_of(RAGGED);
    nf_measure measure = NF_MEASURE_INIT;
    measure.metric = width ? NF_METRIC_EUCLIDEAN : NF_METRIC_DTW;
    const nf_pairs_options options = {sizeof options, &measure,
                                      width == 1 ? 0.02
                                      : width    ? 1.8
                                                 : 6,
                                      true, 0};
    nf_result *result;
    return digest_result(nf_pairs(context, &X, NULL, &options, &result), &result, "second", digest);
}

enum { ONE_CLOUD, AT_ONCE, IN_TURN };

static nf_status run_clouds(nf_context *context, int variant, double *digest) {
    enum { CLOUDS = 3, PICKS = 20 };
    int64_t picks[CLOUDS * PICKS];
    double scores[CLOUDS * PICKS];
    nf_measure measure = NF_MEASURE_INIT;
    measure.metric = NF_METRIC_EUCLIDEAN;
    measure.normalize = variant == IN_TURN ? NF_NORMALIZE_Z : NF_NORMALIZE_NONE;
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.measure = &measure;
    options.count = PICKS;
    nf_collection X = {.values = nf_array_2d(values, NF_FLOAT64, ROWS, 3)};
    nf_result *result;
    if (variant == ONE_CLOUD)
        return digest_result(nf_sample(context, &X, &options, &result), &result, "indices", digest);
    X.offsets = (const int64_t[]){0, 300, 350, ROWS};
    X.count = CLOUDS;
    const nf_array indices = nf_array_2d(picks, NF_INT64, CLOUDS, PICKS),
                   distances = nf_array_2d(scores, NF_FLOAT64, CLOUDS, PICKS);
    return digest_output(nf_sample_many(context, &X, &options, &indices, &distances), &indices,
                         digest);
}

static nf_status run_search(nf_context *context, int metric, double *digest) {
    const nf_collection queries = {nf_array_1d(sizes, NF_FLOAT64, VALUES), ragged_offsets, 2};
    const nf_array series =
        nf_array_1d(values, NF_FLOAT64, metric == NF_METRIC_DTW ? VALUES / 20 : VALUES);
    nf_search_options options = NF_SEARCH_OPTIONS_INIT;
    options.k = 5;
    options.metric = metric;
    options.radius = metric == NF_METRIC_DTW ? 2 : NF_NO_RADIUS;
    nf_result *result;
    return digest_result(nf_search_many(context, &queries, &series, &options, &result), &result,
                         "positions", digest);
}

static nf_status run_profile(nf_context *context, int variant, double *digest) {
    (void)variant;
    double cells[VALUES / 4];
    const nf_array query = nf_array_1d(sizes, NF_FLOAT64, LENGTH),
                   series = nf_array_1d(values, NF_FLOAT64, VALUES / 4 + LENGTH - 1);
    const nf_array profile = nf_array_1d(cells, NF_FLOAT64, VALUES / 4);
    return digest_output(nf_distance_profile(context, &query, &series, NULL, &profile), &profile,
                         digest);
}

enum { JOINED, APPENDED, MOTIFS, DISCORDS };

static nf_status run_matrix_profile(nf_context *context, int variant, double *digest) {
    enum { SAMPLES = 1500, WINDOW = 16 };
    const nf_array series = nf_array_1d(values, NF_FLOAT64, SAMPLES);
    const nf_array start = nf_array_1d(values, NF_FLOAT64, SAMPLES - 2);
    nf_result *result, *first;
    if (variant == MOTIFS || variant == DISCORDS) {
        const nf_array brief = nf_array_1d(values, NF_FLOAT64, 300);
        nf_motifs_options one = NF_MOTIFS_OPTIONS_INIT;
        one.count = 1;
        context->plan_for_large_job = true; /* so that they prune */
        const nf_status status = variant == MOTIFS
                                     ? nf_motifs(context, &brief, 60, NULL, &one, &result)
                                     : nf_discords(context, &brief, 60, NULL, NULL, &result);
        context->plan_for_large_job = false;
        return digest_result(status, &result, "positions", digest);
    }
    if (variant == JOINED)
        return digest_result(nf_matrix_profile(context, &series, WINDOW, &start, NULL, &result),
                             &result, "indices", digest);
    NF_TRY(nf_matrix_profile(context, &start, WINDOW, NULL, NULL, &first));
    const nf_known_profile known = {*nf_result_array(first, "distances"),
                                    *nf_result_array(first, "indices")};
    const nf_status status =
        nf_matrix_profile_append(context, &series, WINDOW, NULL, &known, NULL, &result);
    nf_result_free(first);
    return digest_result(status, &result, "indices", digest);
}

enum { SEEDED, REFINED, FROM_EQUAL_CENTERS, ASSIGNED, SPHERICAL, SCALED };

static nf_status run_kmeans(nf_context *context, int variant, double *digest) {
    enum { K = 14 };
    static const double zeros[K * COLUMNS];
    int64_t members[ROWS];
    double means[K * COLUMNS];
    const int64_t d = variant == REFINED ? 2 : COLUMNS;
    const nf_array X = nf_array_2d(values, NF_FLOAT64, ROWS, d),
                   weights = nf_array_1d(sizes, NF_FLOAT64, ROWS);
    const nf_array start = nf_array_2d(variant == ASSIGNED ? sizes : zeros, NF_FLOAT64, K, d);
    const nf_array labels = nf_array_1d(members, NF_INT64, ROWS),
                   centers = nf_array_2d(means, NF_FLOAT64, K, d);
    if (variant == ASSIGNED)
        return digest_output(nf_assign(context, &X, &start, NULL, &labels), &labels, digest);
    nf_kmeans_options options = NF_KMEANS_OPTIONS_INIT;
    options.max_iter = 2;
    options.start = variant == FROM_EQUAL_CENTERS ? &start : NULL;
    options.weights = variant == SEEDED ? &weights : NULL;
    options.n_init = variant == SEEDED ? 2 : 1;
    options.refine = variant == REFINED;
    if (variant == SPHERICAL) options.metric = NF_METRIC_COSINE;
    double moments[2][COLUMNS];
    const nf_array mean = nf_array_1d(moments[0], NF_FLOAT64, d),
                   scale = nf_array_1d(moments[1], NF_FLOAT64, d);
    if (variant == SCALED) {
        NF_TRY(nf_column_scales(context, &X, &weights, &mean, &scale));
        options.mean = &mean;
        options.scale = &scale;
    }
    return digest_output(nf_kmeans(context, &X, K, &options, &labels, &centers, NULL), &centers,
                         digest);
}

static nf_status run_kmeans_series(nf_context *context, int variant, double *digest) {
    enum { K = 3 };
    /* Sizes at which a distance might overflow take nf_align's method. */
    static const double far_start[K * 2] = {0, 1, 0, 1, 1e153, 1e153};
    int64_t members[SERIES];
    nf_collection X = collection_of(variant);
    if (variant == PLAIN) X.values.shape[0] = K + 2;
    const int64_t n = variant == PLAIN ? K + 2 : SERIES;
    const nf_collection start = {.values = nf_array_2d(far_start, NF_FLOAT64, K, 2)};
    const nf_array labels = nf_array_1d(members, NF_INT64, n),
                   weights = nf_array_1d(sizes, NF_FLOAT64, n);
    const nf_measure measure = measure_of(variant);
    nf_kmeans_series_options options = NF_KMEANS_SERIES_OPTIONS_INIT;
    options.measure = &measure;
    options.max_iter = options.passes = 1;
    options.start = variant == PLAIN ? &start : NULL;
    options.weights = variant == RAGGED ? &weights : NULL;
    options.init = variant == BANDED ? NF_INIT_RANDOM : NF_INIT_PLUS_PLUS;
    options.n_init = variant == BANDED ? 2 : 1;
    nf_result *result;
    return digest_result(nf_kmeans_series(context, &X, K, &options, &labels, &result, NULL),
                         &result, "data", digest);
}

enum { DENSE, SPARSE, UNWEIGHTED, NEGATIVE, CONTRACTED };

static nf_status run_paths(nf_context *context, int variant, double *digest) {
    double cells[NODES * NODES], some_negative[NODES * DEGREE];
    int32_t before[NODES * NODES];
    for (int at = 0; at < NODES * DEGREE; at++) {
        const int from = at / DEGREE;
        some_negative[at] = sizes[at] + 2 * (values[from] - values[edge_targets[at]]);
    }
    const nf_array offsets = nf_array_1d(edge_offsets, NF_INT64, NODES + 1),
                   targets = nf_array_1d(edge_targets, NF_INT64, NODES * DEGREE);
    const nf_array weights =
        variant == DENSE
            ? nf_array_2d(sizes, NF_FLOAT64, NODES, NODES)
            : nf_array_1d(variant == NEGATIVE ? some_negative : sizes, NF_FLOAT64, NODES * DEGREE);
    const nf_graph graph = {sizeof graph, &weights, variant == DENSE ? NULL : &offsets,
                            variant == DENSE ? NULL : &targets};
    nf_paths_options options = NF_PATHS_OPTIONS_INIT;
    options.method = variant == DENSE        ? NF_PATHS_FLOYD_WARSHALL
                     : variant == CONTRACTED ? NF_PATHS_HIERARCHY
                                             : NF_PATHS_DIJKSTRA;
    options.unweighted = variant == UNWEIGHTED;
    options.directed = variant != SPARSE;
    const nf_array distances = nf_array_2d(cells, NF_FLOAT64, NODES, NODES),
                   predecessors = nf_array_2d(before, NF_INT32, NODES, NODES);
    NF_TRY(
        digest_output(nf_shortest_paths(context, &graph, &options, &distances, &predecessors, NULL),
                      &distances, digest));
    const nf_array row = nf_array_1d(before, NF_INT32, NODES);
    nf_result *result;
    return digest_result(nf_route(context, &row, 0, 1, &result), &result, "nodes", digest);
}

static nf_status run_eigh(nf_context *context, int solver, double *digest) {
    double roots[LENGTH], vectors[LENGTH * LENGTH];
    const nf_array A = nf_array_2d(symmetric, NF_FLOAT64, LENGTH, LENGTH);
    const nf_array w = nf_array_1d(roots, NF_FLOAT64, LENGTH),
                   V = nf_array_2d(vectors, NF_FLOAT64, LENGTH, LENGTH);
    nf_solver_options options = NF_SOLVER_OPTIONS_INIT;
    options.solver = solver;
    return digest_output(nf_eigh(context, &A, &options, &w, &V), &w, digest);
}

static nf_status run_stack(nf_context *context, int variant, double *digest) {
    (void)variant;
    enum { SIDE = 3, COUNT = LENGTH * LENGTH / (SIDE * SIDE) };
    double roots[COUNT * SIDE], vectors[COUNT * SIDE * SIDE];
    const nf_array A = nf_array_3d(symmetric, NF_FLOAT64, COUNT, SIDE, SIDE),
                   U = nf_array_3d(vectors, NF_FLOAT64, COUNT, SIDE, SIDE),
                   s = nf_array_2d(roots, NF_FLOAT64, COUNT, SIDE);
    return digest_output(nf_svd(context, &A, NULL, &U, &s, NULL), &s, digest);
}

static nf_status run_largest(nf_context *context, int k, double *digest) {
    double roots[LENGTH];
    const nf_array A = nf_array_2d(symmetric, NF_FLOAT64, LENGTH, LENGTH),
                   w = nf_array_1d(roots, NF_FLOAT64, k);
    return digest_output(nf_eigh_largest(context, &A, k, NULL, &w, NULL), &w, digest);
}

static nf_status run_svd(nf_context *context, int solver, double *digest) {
    double left[ROWS * COLUMNS], singular[COLUMNS], right[COLUMNS * COLUMNS];
    const nf_array A = nf_array_2d(values, NF_FLOAT64, ROWS, COLUMNS),
                   U = nf_array_2d(left, NF_FLOAT64, ROWS, COLUMNS);
    const nf_array s = nf_array_1d(singular, NF_FLOAT64, COLUMNS),
                   Vt = nf_array_2d(right, NF_FLOAT64, COLUMNS, COLUMNS);
    nf_solver_options options = NF_SOLVER_OPTIONS_INIT;
    options.solver = solver;
    return digest_output(nf_svd(context, &A, &options, &U, &s, &Vt), &s, digest);
}

static nf_status run_pca(nf_context *context, int is_wide, double *digest) {
    const nf_array X =
        nf_array_2d(values, NF_FLOAT64, is_wide ? COLUMNS : ROWS, is_wide ? ROWS : COLUMNS);
    nf_pca_options options = NF_PCA_OPTIONS_INIT;
    options.retain = 0.8;
    options.scale = options.whiten = 1;
    nf_result *result;
    return digest_result(nf_pca(context, &X, &options, &result), &result, "scores", digest);
}

static nf_status run_projection(nf_context *context, int variant, double *digest) {
    (void)variant;
    enum { K = 3 };
    double projected[ROWS * K], restored[ROWS * COLUMNS];
    const nf_array X = nf_array_2d(values, NF_FLOAT64, ROWS, COLUMNS),
                   components = nf_array_2d(sizes, NF_FLOAT64, K, COLUMNS);
    const nf_array scores = nf_array_2d(projected, NF_FLOAT64, ROWS, K),
                   rows = nf_array_2d(restored, NF_FLOAT64, ROWS, COLUMNS);
    nf_pca_model model = NF_PCA_MODEL_INIT;
    model.components = &components;
    NF_TRY(nf_pca_transform(context, &X, &model, &scores));
    return digest_output(nf_pca_inverse_transform(context, &scores, &model, &rows), &rows, digest);
}

/* One neighbour leaves the graph in parts. */
static nf_status run_embed(nf_context *context, int landmarks, double *digest) {
    enum { COUNT = 12 };
    const nf_collection X = {.values = nf_array_2d(values, NF_FLOAT64, COUNT, LENGTH / 2)};
    nf_embed_options options = NF_EMBED_OPTIONS_INIT;
    options.neighbors = options.geodesics = 1;
    options.landmarks = landmarks;
    options.clusters = landmarks ? 0 : 1;
    nf_result *result;
    return digest_result(nf_embed(context, &X, &options, &result), &result, "coordinates", digest);
}

/* Pairs of equal points, which leave the graph in more parts than are joined each to each. */
static nf_status run_embed_of_copies(nf_context *context, int parts, double *digest) {
    double points[ROWS];
    for (int at = 0; at < 2 * parts; at++) {
        const int pair = at / 2;
        points[at] = pair * pair;
    }
    const nf_collection X = {.values = nf_array_2d(points, NF_FLOAT64, 2 * (int64_t)parts, 1)};
    nf_embed_options options = NF_EMBED_OPTIONS_INIT;
    options.neighbors = options.dims = 1;
    options.landmarks = 4;
    nf_result *result;
    return digest_result(nf_embed(context, &X, &options, &result), &result, "coordinates", digest);
}

const scenario job_scenarios[] = {
    {"dtw", run_pair, 0},
    {"align", run_pair, 1},
    {"distances", run_distances, PLAIN},
    {"ragged distances", run_distances, RAGGED},
    {"ragged neighbors", run_neighbors, RAGGED},
    {"banded neighbors", run_neighbors, BANDED},
    {"neighbors in a tree", run_points, 1},
    {"screened neighbors", run_points, COLUMNS},
    {"cosine neighbors", run_vectors, NF_METRIC_COSINE},
    {"dot neighbors", run_vectors, NF_METRIC_DOT},
    {"shortlisted neighbors", run_shortlist, NF_METRIC_COSINE},
    {"kmedoids", run_measures, MEDOIDS},
    {"silhouette", run_measures, SILHOUETTE},
    {"best radius", run_measures, BEST_RADIUS},
    {"given costs", run_measures, GIVEN_COSTS},
    {"located matches", run_measures, LOCATED},
    {"soft-DTW's gradient", run_measures, SOFT_GRADIENT},
    {"chain sample", run_sample, PLAIN},
    {"max-min sample", run_sample, RAGGED},
    {"packed sample", run_pack, RAGGED},
    {"barcode design", run_barcodes, DESIGN},
    {"barcode check", run_barcodes, REVIEW},
    {"simulated reads", run_barcodes, SIMULATE},
    {"demux", run_barcodes, DEMUX},
    {"pairs", run_pairs, 0},
    {"pairs in a tree", run_pairs, 1},
    {"screened pairs", run_pairs, COLUMNS},
    {"sample in buckets", run_clouds, ONE_CLOUD},
    {"clouds at once", run_clouds, AT_ONCE},
    {"clouds in turn", run_clouds, IN_TURN},
    {"search", run_search, NF_METRIC_EUCLIDEAN},
    {"dtw search", run_search, NF_METRIC_DTW},
    {"profile", run_profile, 0},
    {"matrix profile", run_matrix_profile, JOINED},
    {"appended profile", run_matrix_profile, APPENDED},
    {"motifs", run_matrix_profile, MOTIFS},
    {"discords", run_matrix_profile, DISCORDS},
    {"seeded kmeans", run_kmeans, SEEDED},
    {"refined kmeans", run_kmeans, REFINED},
    {"reseeded kmeans", run_kmeans, FROM_EQUAL_CENTERS},
    {"spherical kmeans", run_kmeans, SPHERICAL},
    {"scaled kmeans", run_kmeans, SCALED},
    {"assign", run_kmeans, ASSIGNED},
    {"seeded dtw kmeans", run_kmeans_series, RAGGED},
    {"banded dtw kmeans", run_kmeans_series, BANDED},
    {"reseeded dtw kmeans", run_kmeans_series, PLAIN},
    {"floyd-warshall", run_paths, DENSE},
    {"dijkstra", run_paths, SPARSE},
    {"breadth-first", run_paths, UNWEIGHTED},
    {"johnson", run_paths, NEGATIVE},
    {"hierarchy", run_paths, CONTRACTED},
    {"stack", run_stack, 0},
    {"eigh", run_eigh, NF_SOLVER_AUTO},
    {"jacobi eigh", run_eigh, NF_SOLVER_JACOBI},
    {"largest eigenpairs", run_largest, 2},
    {"svd", run_svd, NF_SOLVER_AUTO},
    {"jacobi svd", run_svd, NF_SOLVER_JACOBI},
    {"tall pca", run_pca, 0},
    {"wide pca", run_pca, 1},
    {"projection", run_projection, 0},
    {"map", run_embed, 0},
    {"map by landmarks", run_embed, 4},
    {"map in many parts", run_embed_of_copies, ROWS / 2},
    {NULL, NULL, 0},
};
