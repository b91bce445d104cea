/* Template: L1, L2 or dot, as the sum of |x - y|, (x - y)^2 or -x y in index order. A group of
 * points is packed as (elements, lanes), and several others run against it to hide the latency. */
#include "engines/nearest/cpu/pack.h"

/* A packed piece and the running sums share the first-level cache. */
enum { PIECE = 256 };
enum { ROWS = 8 }; /* that meet the group at a time */

typedef enum term { SQUARE, SIZE, NEGATED_PRODUCT } term;

NF_ALWAYS_INLINE void add_piece(term kind, int height, const void *const *series, int64_t first,
                                int64_t count, const nf_vec *piece, nf_vec *sums) {
    const nf_real *values[ROWS];
    nf_vec running[ROWS];
    NF_UNROLL for (int row = 0; row < height; row++) {
        values[row] = (const nf_real *)series[row] + first;
        running[row] = first == 0 ? nf_vec_splat(0) : sums[row];
    }
    for (int64_t at = 0; at < count; at++) {
        NF_UNROLL for (int row = 0; row < height; row++) {
            running[row] = kind == NEGATED_PRODUCT
                               ? nf_vec_fma(-piece[at], nf_vec_splat(values[row][at]), running[row])
                               : add_cost(kind == SIZE, running[row], piece[at] - values[row][at]);
        }
    }
    NF_UNROLL for (int row = 0; row < height; row++) sums[row] = running[row];
}

NF_ALWAYS_INLINE void add_piece_to_all(term kind, int rows, const void *const *series,
                                       int64_t first, int64_t count, const nf_vec *piece,
                                       nf_vec *sums) {
    int row = 0;
    for (; row + ROWS <= rows; row += ROWS)
        add_piece(kind, ROWS, series + row, first, count, piece, sums + row);
    for (; row < rows; row++) add_piece(kind, 1, series + row, first, count, piece, sums + row);
}

static nf_status sum_tile(const nf_diagonal_tile *tile, nf_pace *pace, nf_vec *sums) {
    const nf_group *group = tile->group;
    const int64_t elements = group->longest * tile->measure->channels;
    const void *const *series = tile->many;
    const int rows = tile->count;
    nf_vec piece[PIECE];
    int64_t first = 0;
    do {
        const int64_t count = nf_min(PIECE, elements - first);
        pack_elements(group, first, count, piece);
        if (tile->measure->metric == NF_METRIC_DOT)
            add_piece_to_all(NEGATED_PRODUCT, rows, series, first, count, piece, sums);
        else if (tile->measure->absolute)
            add_piece_to_all(SIZE, rows, series, first, count, piece, sums);
        else
            add_piece_to_all(SQUARE, rows, series, first, count, piece, sums);
        NF_TRY(nf_pace_add(pace, rows * count,
                           tile->progress_per_pair * (double)(count * rows * group->count) /
                               (double)elements));
        first += count;
    } while (first < elements);
    return NF_OK;
}

static nf_status measure(const nf_diagonal_tile *tile, nf_pace *pace) {
    nf_vec sums[NF_MOST_DIAGONALS];
    NF_TRY(sum_tile(tile, pace, sums));
    for (int row = 0; row < tile->count; row++) {
        nf_real *to = (nf_real *)tile->distances + row * tile->many_stride;
        __builtin_prefetch((char *)to + 128, 1); /* for the groups to come */
        store_distances(sums[row], tile->measure->root, tile->group->count, to, tile->lane_stride);
    }
    return NF_OK;
}

static nf_status measure_least(const nf_diagonal_tile *tile, nf_pace *pace) {
    nf_vec sums[NF_MOST_DIAGONALS], least = nf_vec_splat(NF_REAL_INFINITY);
    NF_TRY(sum_tile(tile, pace, sums));
    for (int row = 0; row < tile->count; row++) least = nf_vec_min_bits(least, sums[row]);
    store_distances(least, tile->measure->root, tile->group->count, tile->distances,
                    tile->lane_stride);
    return NF_OK;
}

/* Each lane's nearest so far, in order. */
typedef struct lane_lists {
    nf_vec distances[NF_MOST_RANKED], columns[NF_MOST_RANKED];
} lane_lists;

NF_ALWAYS_INLINE void insert(lane_lists *lists, int64_t k, nf_vec distance, nf_vec column) {
    nf_vec_bits moves = (nf_vec_bits)(distance < lists->distances[k - 1]);
    for (int64_t at = k - 1; at > 0; at--) {
        const nf_vec_bits passes = (nf_vec_bits)(distance < lists->distances[at - 1]);
        lists->distances[at] = nf_vec_select(passes, lists->distances[at - 1],
                                             nf_vec_select(moves, distance, lists->distances[at]));
        lists->columns[at] = nf_vec_select(passes, lists->columns[at - 1],
                                           nf_vec_select(moves, column, lists->columns[at]));
        moves = passes;
    }
    lists->distances[0] = nf_vec_select(moves, distance, lists->distances[0]);
    lists->columns[0] = nf_vec_select(moves, column, lists->columns[0]);
}

static nf_status rank(const nf_pair_block *block, int64_t first, const nf_topk_lists *nearest,
                      nf_pace *pace) {
    const int64_t k = nearest->k;
    const void *many[NF_MOST_DIAGONALS];
    nf_vec sums[NF_MOST_DIAGONALS], column = {0};
    nf_group group;
    nf_group_take(&group, &block->rows, first, nf_min(NF_LANES, block->rows.count - first));
    if (group.count == 0) return NF_OK;
    nf_diagonal_tile tile = {block->measure, many, .group = &group, .progress_per_pair = 1};
    lane_lists lists;
    for (int64_t at = 0; at < k; at++)
        lists.distances[at] = lists.columns[at] = nf_vec_splat(NF_REAL_INFINITY);
    for (int64_t done = 0; done < block->columns.count; done += tile.count) {
        tile.count = (int)nf_min(NF_MOST_DIAGONALS, block->columns.count - done);
        for (int at = 0; at < tile.count; at++)
            many[at] = nf_span_at(&block->columns, done + at).values;
        NF_TRY(sum_tile(&tile, pace, sums));
        for (int at = 0; at < tile.count; at++, column += 1)
            insert(&lists, k, block->measure->root ? nf_vec_sqrt(sums[at]) : sums[at], column);
    }
    for (int lane = 0; lane < group.count; lane++) {
        const int64_t start = (block->rows.first_index + first + lane) * k;
        for (int64_t at = 0; at < k && lists.columns[at][lane] < NF_REAL_INFINITY; at++) {
            ((nf_real *)nearest->distances)[start + at] = lists.distances[at][lane];
            nearest->indices[start + at] = (int64_t)lists.columns[at][lane];
        }
    }
    return NF_OK;
}

const nf_diagonal_kernels NF_VARIANT(nf_diagonal_kernels_for) = {NF_LANES, measure, measure_least,
                                                                 rank};
