/* Template: the estimates of minima.h. Vectors run along the rows, so nothing is packed. */
#include "engines/nearest/minima.h"
#include "simd/across.h"

enum { ROWS = 4 }; /* that meet a query at a time */
enum { LEAST_AHEAD = 4096 / sizeof(nf_real) };

typedef enum terms { DIFFERENCES, PRODUCTS, PRODUCTS_AND_SQUARES } terms;

NF_ALWAYS_INLINE nf_real sum_lanes(nf_vec vector) {
    typedef nf_real part __attribute__((vector_size(16)));
    part parts[NF_VECTOR_BYTES / 16];
    memcpy(parts, &vector, sizeof vector);
    NF_UNROLL for (int at = 1; at < NF_VECTOR_BYTES / 16; at++) parts[0] += parts[at];
    return NF_BY_PRECISION((parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]),
                           parts[0][0] + parts[0][1]);
}

NF_ALWAYS_INLINE void add_terms(terms kind, nf_vec x, nf_vec y, nf_vec *sum, nf_vec *square) {
    *sum = kind == DIFFERENCES ? nf_vec_fma(x - y, x - y, *sum) : nf_vec_fma(-x, y, *sum);
    if (kind == PRODUCTS_AND_SQUARES) *square = nf_vec_fma(y, y, *square);
}

NF_ALWAYS_INLINE void sum_rows(terms kind, bool fetches, const nf_real *query,
                               const nf_real *const *rows, int64_t width, nf_real *sums,
                               nf_real *squares) {
    const nf_vec zero = nf_vec_splat(0);
    nf_vec running[ROWS], own[ROWS];
    NF_UNROLL for (int row = 0; row < ROWS; row++) running[row] = own[row] = zero;
    int64_t at = 0;
    for (; at + NF_LANES <= width; at += NF_LANES) {
        NF_UNROLL for (int row = 0; row < ROWS; row++) {
            if (fetches) __builtin_prefetch(rows[row] + nf_max(ROWS * width, LEAST_AHEAD) + at);
            add_terms(kind, nf_vec_load(query + at), nf_vec_load(rows[row] + at), &running[row],
                      &own[row]);
        }
    }
    if (at < width) { /* the last vector overlaps */
        const int64_t last = width - NF_LANES;
        nf_vec_bits is_new = {0};
        NF_UNROLL for (int lane = 0; lane < NF_LANES; lane++) is_new[lane] = lane;
        is_new = is_new >= (nf_real_bits)(at - last);
        NF_UNROLL for (int row = 0; row < ROWS; row++) {
            add_terms(kind, nf_vec_select(is_new, nf_vec_load(query + last), zero),
                      nf_vec_select(is_new, nf_vec_load(rows[row] + last), zero), &running[row],
                      &own[row]);
        }
    }
    NF_UNROLL for (int row = 0; row < ROWS; row++) {
        sums[row] = sum_lanes(running[row]);
        if (kind == PRODUCTS_AND_SQUARES) squares[row] = sum_lanes(own[row]);
    }
}

/* A few rows meet all queries while they are in the first-level cache. */
NF_ALWAYS_INLINE void sum_tile(bool is_l2, const nf_minima_tile *tile,
                               nf_real (*sums)[NF_MINIMA_ROWS], nf_real *squares) {
    const int64_t width = tile->width;
    const nf_real *queries = tile->queries;
    for (int first = 0; first < NF_MINIMA_ROWS; first += ROWS) {
        const nf_real *rows[ROWS];
        NF_UNROLL for (int row = 0; row < ROWS; row++) {
            rows[row] =
                (const nf_real *)tile->rows + nf_min(first + row, tile->row_count - 1) * width;
        }
        sum_rows(is_l2 ? DIFFERENCES : PRODUCTS_AND_SQUARES, true, queries, rows, width,
                 sums[0] + first, squares + first);
        for (int64_t at = 1; at < tile->query_count; at++)
            sum_rows(is_l2 ? DIFFERENCES : PRODUCTS, false, queries + at * width, rows, width,
                     sums[at] + first, NULL);
    }
}

static nf_real largest_of(const nf_real *squares, nf_real least) {
    nf_vec largest = nf_vec_splat(0);
    NF_UNROLL for (int row = 0; row < NF_MINIMA_ROWS; row += NF_LANES) {
        const nf_vec own = nf_vec_load(squares + row);
        largest =
            nf_vec_max(largest, nf_vec_select(own >= least, own, nf_vec_splat(NF_REAL_INFINITY)));
    }
    return nf_vec_greatest(largest);
}

static double find(const nf_minima_tile *tile) {
    const bool is_cosine = tile->measure->normalize == NF_UNIT_NORM;
    const bool is_l2 = !is_cosine && tile->measure->metric != NF_METRIC_DOT;
    nf_real sums[NF_MOST_MINIMA_QUERIES][NF_MINIMA_ROWS], factors[NF_MINIMA_ROWS],
        squares[NF_MINIMA_ROWS], largest;
    if (is_l2) {
        sum_tile(true, tile, sums, squares);
        largest = largest_of(sums[0], 0);
    } else {
        sum_tile(false, tile, sums, squares);
        largest = largest_of(squares, is_cosine ? (nf_real)NF_LEAST_SAFE_SQUARE : 0);
    }
    for (int row = 0; row < NF_MINIMA_ROWS; row++)
        factors[row] = is_cosine ? 1 / NF_BY_PRECISION(sqrtf, sqrt)(squares[row]) : 1;
    for (int64_t at = 0; at < tile->query_count; at++) {
        nf_vec lanes = nf_vec_splat(NF_REAL_INFINITY);
        NF_UNROLL for (int row = 0; row < NF_MINIMA_ROWS; row += NF_LANES) {
            lanes = nf_vec_min(lanes, nf_vec_load(sums[at] + row) * nf_vec_load(factors + row));
        }
        ((nf_real *)tile->minima)[at * tile->stride] = nf_vec_least(lanes);
    }
    return largest;
}

const nf_minima_kernels NF_VARIANT(nf_minima_kernels_for) = {find};
