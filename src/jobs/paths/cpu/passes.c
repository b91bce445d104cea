/* SIMD template: the single passes around Floyd-Warshall. They survey the weights, load the
 * row-major matrix D, and compare or combine it with its transpose: D = min(D, D^T) for an
 * undirected graph. Rows that are laid out as D's are read by the vector. */
#include "jobs/paths/cpu/passes.h"

#include "jobs/paths/cpu/lanes.h"

/* The entries of a row that whole vectors cover. */
static int64_t vector_entries(const nf_paths_graph *graph) {
    const bool plain = !graph->sparse && graph->weights.dtype == (int32_t)graph->dtype &&
                       graph->weights.strides[1] == sizeof(nf_real);
    return plain ? graph->n - graph->n % NF_LANES : 0;
}

/* As nf_entry and nf_weight_of. Returns which lanes are edges. */
NF_ALWAYS_INLINE nf_vec_bits read_vector(const nf_paths_graph *graph, int64_t row, int64_t at,
                                         nf_vec *entries, nf_vec *weights) {
    const nf_vec infinity = nf_vec_splat(NF_REAL_INFINITY);
    *entries = nf_vec_load((const nf_real *)nf_entry_address(graph, row, 0) + at) + 0;
    const nf_vec_bits edges = (*entries < infinity) & (*entries != (nf_real)graph->missing);
    *weights = nf_vec_select(edges, graph->unweighted ? nf_vec_splat(1) : *entries, infinity);
    return edges;
}

static void survey_entries(const nf_paths_graph *graph, int64_t row, int64_t start, int64_t end,
                           nf_survey *survey) {
    nf_survey own = *survey;
    for (int64_t at = start; at < end; at++)
        nf_survey_add(&own, graph, row, at, nf_entry(graph, row, at));
    *survey = own;
}

static void survey_dense_row(const nf_paths_graph *graph, int64_t row, nf_survey *survey) {
    /* All reals of this size are whole, so adding it rounds to a whole number. */
    const nf_vec rounder = nf_vec_splat(NF_BY_PRECISION(0x1p23F, 0x1p52));
    const nf_paths_graph own = *graph;
    const int64_t covered = vector_entries(graph);
    nf_vec lightest = nf_vec_splat(NF_REAL_INFINITY), heaviest = {0};
    nf_vec_bits counts = {0}, fractions = {0};
    for (int64_t at = 0; at < covered; at += NF_LANES) {
        nf_vec entries, weights;
        const nf_vec_bits edges = read_vector(&own, row, at, &entries, &weights);
        const nf_vec_bits notable = edges & ((entries <= 0) | (entries >= (nf_real)own.limit));
        if (nf_vec_any(notable) || (row >= at && row < at + NF_LANES)) {
            survey_entries(graph, row, at, at + NF_LANES, survey);
            continue;
        }
        counts -= edges;
        lightest = nf_vec_min(lightest, weights);
        heaviest = nf_vec_max(heaviest, (nf_vec)((nf_vec_bits)weights & edges));
        fractions |= (weights < rounder) & (weights + rounder - rounder != weights);
    }
    nf_survey lanes = nf_empty_survey();
    for (int lane = 0; lane < NF_LANES; lane++) lanes.edges += counts[lane];
    lanes.lightest = nf_vec_least(lightest);
    lanes.heaviest = -nf_vec_least(-heaviest);
    lanes.whole = !nf_vec_any(fractions);
    if (lanes.edges > 0) nf_survey_merge(survey, &lanes);
    survey_entries(graph, row, covered, own.n, survey);
}

static bool survey_band(const nf_paths_graph *graph, nf_row_band band, nf_survey *survey) {
    if (!graph->sparse) {
        for (int64_t row = band.first; row < band.end; row++) survey_dense_row(graph, row, survey);
        return true;
    }
    nf_survey own = *survey;
    for (int64_t row = band.first, at = nf_row_start(graph, row); row < band.end; row++) {
        for (const int64_t end = nf_row_end(graph, row); at < end; at++) {
            const int64_t to = nf_entry_target(graph, at);
            const double entry = nf_entry(graph, row, at);
            if (to < 0 || to >= graph->n || isinf(entry)) return false;
            nf_survey_add(&own, graph, row, to, entry);
        }
    }
    *survey = own;
    return true;
}

static void load_row(const nf_paths_graph *graph, int64_t row, const nf_paths_matrix *matrix) {
    const nf_paths_graph own = *graph;
    const int64_t covered = vector_entries(graph), end = nf_row_end(graph, row);
    nf_real *cells = nf_cell_at(matrix, row, 0);
    for (int64_t at = 0; at < covered; at += NF_LANES) {
        nf_vec entries, weights;
        read_vector(&own, row, at, &entries, &weights);
        nf_vec_store(cells + at, weights);
    }
    for (int64_t to = covered; to < own.n; to++) cells[to] = NF_REAL_INFINITY;
    for (int64_t at = nf_row_start(graph, row) + covered; at < end; at++) {
        nf_real *cell = cells + nf_entry_target(&own, at);
        *cell = nf_lesser((nf_real)nf_weight_of(&own, nf_entry(&own, row, at)), *cell);
    }
    cells[row] = 0;
}

static void load_band(const nf_paths_graph *graph, nf_row_band band,
                      const nf_paths_matrix *matrix) {
    for (int64_t row = band.first; row < band.end; row++) load_row(graph, row, matrix);
}

typedef enum pairing { COMPARE, TAKE_LESSER, MIRROR } pairing;

/* Goes in squares of a cache line's side. Returns false at the first pair that compares unequal. */
NF_ALWAYS_INLINE bool pair_up(const nf_paths_matrix *matrix, nf_row_band band, pairing how) {
    const int64_t n = matrix->n;
    for (int64_t column = band.first; column < n; column += NF_LINE) {
        for (int64_t r = band.first; r < band.end; r++) {
            for (int64_t c = nf_max(column, r + 1); c < nf_min(n, column + NF_LINE); c++) {
                nf_real *upper = nf_cell_at(matrix, r, c), *image = nf_cell_at(matrix, c, r);
                if (how == COMPARE && *upper != *image) return false;
                if (how == TAKE_LESSER) *upper = nf_lesser(*upper, *image);
                if (how == MIRROR) *image = *upper;
            }
        }
    }
    return true;
}

static bool is_symmetric(const nf_paths_matrix *matrix, nf_row_band band) {
    return pair_up(matrix, band, COMPARE);
}

static void take_lesser(const nf_paths_matrix *matrix, nf_row_band band) {
    pair_up(matrix, band, TAKE_LESSER);
}

static void mirror(const nf_paths_matrix *matrix, nf_row_band band) {
    pair_up(matrix, band, MIRROR);
}

const nf_pass_kernels NF_VARIANT(nf_pass_kernels_for) = {survey_band, load_band, is_symmetric,
                                                         take_lesser, mirror};
