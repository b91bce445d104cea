/* SIMD template, float32 only: the top two of all centres c for each row x of a panel.
 *
 *   direct filter   |x - c|^2, for narrow rows
 *   GEMM filter     |c|^2 / 2 - x.c
 *
 * A panel is (d, PANEL_ROWS), one row a lane. kernels.h has the centres' layout, and margins.h the
 * error bounds. Hamerly's bound update is here too. */
#include "engines/nearest/margins.h"
#include "jobs/kmeans/cpu/kernels.h"
#include "simd/across.h"
#include "simd/approx.h"

/* Without a broadcast inside an instruction, loading whole vectors is cheaper. */
#if defined(NF_SIMD_AVX512) || defined(NF_SIMD_NEON)
enum { DIRECT_COPIES = 1 };
#else
enum { DIRECT_COPIES = NF_LANES };
#endif

enum { VECTORS = NF_PANEL_VECTORS, PANEL_ROWS = VECTORS * NF_LANES };

#define EACH_VECTOR NF_UNROLL for (int v = 0; v < VECTORS; v++)

/* The two least values so far, and the centre of the first. */
typedef struct top_two {
    nf_vec best, second;
    nf_vec_bits center;
} top_two;

NF_ALWAYS_INLINE top_two empty_top_two(void) {
    const nf_vec infinity = nf_vec_splat(NF_REAL_INFINITY);
    return (top_two){infinity, infinity, {0}};
}

/* Centres are inserted in rising order. */
NF_ALWAYS_INLINE void insert(top_two *top, nf_vec value, nf_vec_bits center) {
#if defined(NF_SIMD_AVX512)
    top->center = (nf_vec_bits)_mm512_mask_mov_epi32(
        (__m512i)top->center, _mm512_cmp_ps_mask(value, top->best, _CMP_LT_OQ), (__m512i)center);
#elif defined(NF_SIMD_AVX2)
    top->center = (nf_vec_bits)_mm256_max_epi32((__m256i)top->center,
                                                (__m256i)(center & (value < top->best)));
#else
    top->center ^= (top->center ^ center) & (value < top->best);
#endif
    top->second = nf_vec_min(top->second, nf_vec_max(top->best, value));
    top->best = nf_vec_min(top->best, value);
}

NF_ALWAYS_INLINE nf_vec panel_column(const float *panel, int64_t column, int v) {
    return nf_vec_load(panel + (column * VECTORS + v) * NF_LANES);
}

/* Only each group's minimum is ranked, and the minimum at each place in a group. The two argmins
 * add up to the nearest centre, and the second nearest differs from it in group or in place. */
NF_ALWAYS_INLINE top_two join_top_two(top_two groups, const nf_vec *by_place, int size) {
    top_two places = empty_top_two();
    NF_UNROLL
    for (int at = 0; at < size; at++) insert(&places, by_place[at], at + (nf_vec_bits){0});
    return (top_two){groups.best, nf_vec_min(groups.second, places.second),
                     groups.center + places.center};
}

NF_ALWAYS_INLINE void report(nf_assignments *found, int64_t v, nf_vec_bits nearest,
                             nf_vec_bits doubtful, nf_vec gaps) {
    memcpy(found->nearest + v * NF_LANES, &nearest, sizeof nearest);
    found->doubtful = (v ? found->doubtful : 0) | nf_lanes_set(doubtful) << v * NF_LANES;
    nf_vec_store(found->gaps + v * NF_LANES, gaps);
}

/* ---- Direct filter ---- */

/* With `d` known, a vector of rows stays in registers. */
NF_ALWAYS_INLINE top_two top_two_direct(const nf_center_pack *centers, const nf_vec *row, int d) {
    top_two groups = empty_top_two();
    nf_vec by_place[NF_DIRECT_GROUP];
    NF_UNROLL
    for (int at = 0; at < NF_DIRECT_GROUP; at++) by_place[at] = groups.best;
    const float *values = centers->values;
    nf_vec_bits first = {0};
    _Pragma("GCC unroll 2") for (int64_t left = centers->k; left > 0;
                                 left -= NF_DIRECT_GROUP, first += NF_DIRECT_GROUP) {
        nf_vec least = {0};
        NF_UNROLL
        for (int at = 0; at < NF_DIRECT_GROUP; at++) {
            nf_vec sum = {0};
            NF_UNROLL
            for (int column = 0; column < d; column++, values += DIRECT_COPIES) {
                const nf_vec apart =
                    row[column] - (DIRECT_COPIES > 1 ? nf_vec_load(values) : nf_vec_splat(*values));
                sum = column == 0 ? apart * apart : nf_vec_multiply_add(apart, apart, sum);
            }
            least = at == 0 ? sum : nf_vec_min_bits(least, sum);
            by_place[at] = nf_vec_min_bits(by_place[at], sum);
        }
        insert(&groups, least, first);
    }
    return join_top_two(groups, by_place, NF_DIRECT_GROUP);
}

NF_ALWAYS_INLINE void argmin_direct_in(const nf_center_pack *centers, const float *panel, int d,
                                       nf_assignments *found) {
    for (int v = 0; v < VECTORS; v++) {
        nf_vec row[NF_MOST_DIRECT_D], squared_norm = {0};
        NF_UNROLL
        for (int column = 0; column < d; column++) {
            row[column] = panel_column(panel, column, v);
            squared_norm = nf_vec_multiply_add(row[column], row[column], squared_norm);
        }
        const top_two ranked = top_two_direct(centers, row, d);
        const nf_vec gaps = NF_DIRECT_GAP(nf_vec_sqrt(ranked.best), nf_vec_sqrt(ranked.second),
                                          nf_vec_sqrt(squared_norm), centers->error);
        report(found, v, ranked.center, gaps <= 0, gaps);
    }
}

static void argmin_direct(const nf_center_pack *centers, const float *panel,
                          nf_assignments *found) {
    _Static_assert(NF_MOST_DIRECT_D == 4, "each has its case");
    switch (centers->d) {
    case 1: argmin_direct_in(centers, panel, 1, found); break;
    case 2: argmin_direct_in(centers, panel, 2, found); break;
    case 3: argmin_direct_in(centers, panel, 3, found); break;
    default: argmin_direct_in(centers, panel, 4, found);
    }
}

/* ---- GEMM filter ---- */

NF_ALWAYS_INLINE top_two rank_scores(const float *scores, int64_t k, int v) {
    enum { GROUP = NF_RANKED_GROUP };
    top_two groups = empty_top_two();
    nf_vec by_place[GROUP];
    NF_UNROLL
    for (int at = 0; at < GROUP; at++) by_place[at] = groups.best;
    nf_vec_bits center = {0};
    for (int64_t first = 0; first < k; first += GROUP, center += GROUP) {
        nf_vec least = {0};
        NF_UNROLL
        for (int at = 0; at < GROUP; at++) {
            const nf_vec score = panel_column(scores, first + at, v);
            least = at == 0 ? score : nf_vec_min(least, score);
            by_place[at] = nf_vec_min(by_place[at], score);
        }
        insert(&groups, least, center);
    }
    return join_top_two(groups, by_place, GROUP);
}

/* A bound on a distance, from above if `side` is 1 and from below if it is -1. A squared distance
 * |x|^2 + 2 score is off by at most 8 error (|x|^2 + itself). */
NF_ALWAYS_INLINE nf_vec distance_bound(float error, nf_vec squared_norm, nf_vec score, float side) {
    if (error > NF_SMALL_ERROR) return nf_vec_splat(side > 0 ? INFINITY : 0);
    const float factor = 1 + side * 8 * error;
    return nf_vec_sqrt(nf_vec_max((squared_norm * factor + 2 * score) * factor, (nf_vec){0}));
}

/* How far the true scores of these centres may lie above those in int8. */
NF_ALWAYS_INLINE nf_vec int8_range(const nf_center_pack *centers, const float *panel, int v,
                                   nf_vec_bits chosen) {
    nf_vec norm = {0}, residual = {0};
    for (int lane = 0; lane < NF_LANES; lane++) {
        norm[lane] = centers->int8_sizes[chosen[lane]][0];
        residual[lane] = centers->int8_sizes[chosen[lane]][1];
    }
    const nf_vec rows_norm = panel_column(panel, NF_INT8_NORM, v);
    return 2 * (panel_column(panel, NF_INT8_RESIDUAL, v) * norm + rows_norm * residual) +
           centers->error * norm * (rows_norm + norm);
}

static void argmin_gemm(const nf_center_pack *centers, const float *panel, const float *scores,
                        nf_assignments *found) {
    const float relative = centers->error;
    EACH_VECTOR {
        top_two ranked = rank_scores(scores + PANEL_ROWS, centers->k, v);
        if (centers->int8_sizes) ranked.best += int8_range(centers, panel, v, ranked.center);
        const nf_vec squares = panel_column(scores, 0, v);
        const nf_vec norm = nf_vec_sqrt(squares) * (1 + relative) + NF_UNDERFLOW;
        const nf_vec reach =
            nf_vec_min(2 * norm + centers->least_norm, nf_vec_splat(centers->most_norm));
        const nf_vec error =
            relative * reach * (norm + reach / 2) + nf_reference_error(centers->d) * norm * norm;
        const nf_vec limit = ranked.best + 2 * error;
        nf_vec_store(found->limits + (int64_t)v * NF_LANES, limit);
        nf_vec_store(found->errors + (int64_t)v * NF_LANES, error);
        report(found, v, ranked.center, ranked.second <= limit,
               distance_bound(relative, squares, ranked.second, -1) -
                   distance_bound(relative, squares, ranked.best, 1) - NF_UNDERFLOW);
    }
}

static int64_t list_ties(const nf_center_pack *centers, const float *scores,
                         const nf_assignments *found, nf_near_tie *ties, float *others) {
    const nf_vec infinity = nf_vec_splat(NF_REAL_INFINITY);
    const unsigned doubtful = found->doubtful;
    nf_vec limits[VECTORS], least[VECTORS];
    EACH_VECTOR limits[v] = panel_column(found->limits, 0, v), least[v] = infinity;
    int64_t count = 0;
    for (int32_t center = 0, k = (int32_t)centers->k; center < k; center++) {
        unsigned rows = 0;
        EACH_VECTOR {
            const nf_vec score = panel_column(scores, 1 + center, v);
            const nf_vec_bits within = score <= limits[v];
            rows |= nf_lanes_set(within) << v * NF_LANES;
            least[v] = nf_vec_min(least[v], nf_vec_select(within, infinity, score));
        }
        ties[count] = (nf_near_tie){center, rows & doubtful};
        count += (rows & doubtful) != 0;
    }
    EACH_VECTOR nf_vec_store(
        others + (int64_t)v * NF_LANES,
        distance_bound(centers->error, panel_column(scores, 0, v), least[v], -1));
    return count;
}

static unsigned within(const float *scores, float limit) {
    unsigned rows = 0;
    EACH_VECTOR rows |= nf_lanes_set(panel_column(scores, 0, v) <= limit) << v * NF_LANES;
    return rows;
}

/* ---- Triangle bounds (Hamerly, 2010) ---- */

static int64_t shrink_gaps(const int32_t *labels, const float *losses, int64_t count, float *gaps,
                           int32_t *picks) {
    const float rounded_down = 1 - 4 * NF_ROUNDOFF_FLOAT32;
    int64_t picked = 0;
    int32_t at = 0;
#if defined(NF_SIMD_AVX512)
    nf_vec_bits rows = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (; at + NF_LANES <= count; at += NF_LANES, rows += (int32_t)NF_LANES) {
        const nf_vec lost = _mm512_i32gather_ps(_mm512_loadu_si512(labels + at), losses, 4);
        const nf_vec left = (nf_vec_load(gaps + at) - lost) * rounded_down;
        const __mmask16 spent = _mm512_cmp_ps_mask(left, (nf_vec){0}, _CMP_NGT_UQ);
        nf_vec_store(gaps + at, left);
        _mm512_storeu_si512(picks + picked, _mm512_maskz_compress_epi32(spent, (__m512i)rows));
        picked += __builtin_popcount(spent);
    }
#else
    /* The lanes whose bits are set, for each four bits, and how many they are. */
    typedef int32_t four __attribute__((vector_size(16)));
    static const four lanes[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                   {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                   {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    for (four rows = {0}; at + NF_LANES <= count; at += NF_LANES) {
        nf_vec lost = {0};
        NF_UNROLL
        for (int lane = 0; lane < NF_LANES; lane++) lost[lane] = losses[labels[at + lane]];
        const nf_vec left = (nf_vec_load(gaps + at) - lost) * rounded_down;
        nf_vec_store(gaps + at, left);
        unsigned spent = ~nf_lanes_set(left > 0);
        NF_UNROLL
        for (int first = 0; first < NF_LANES; first += 4, rows += 4, spent >>= 4) {
            const four listed = rows + lanes[spent % 16];
            memcpy(picks + picked, &listed, sizeof listed);
            picked += counts[spent % 16];
        }
    }
#endif
    for (; at < count; at++) {
        gaps[at] = (gaps[at] - losses[labels[at]]) * rounded_down;
        picks[picked] = at;
        picked += !(gaps[at] > 0);
    }
    return picked;
}

const nf_panel_kernels NF_VARIANT(nf_panel_kernels_for) = {
    PANEL_ROWS, DIRECT_COPIES, argmin_direct, argmin_gemm, list_ties, within, shrink_gaps,
};
