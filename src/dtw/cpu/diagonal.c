/* Template: distances along the diagonal alone. A sum must run in order, so latency is hidden by
 * measuring several series against one packed group. */
#include "dtw/cpu/cell.h"
#include "dtw/cpu/pack.h"

/* A packed piece and the running sums share the first-level cache. */
enum { PIECE = 256, MOST_SERIES = 128 };

NF_ALWAYS_INLINE void add_piece(bool absolute, int height, const nf_real *const *series,
                                int64_t first, int64_t count, const nf_vec *piece, nf_vec *sums) {
    const nf_real *values[NF_DTW_DIAGONAL_ROWS];
    nf_vec running[NF_DTW_DIAGONAL_ROWS];
    NF_UNROLL for (int row = 0; row < height; row++) {
        values[row] = series[row] + first;
        running[row] = first == 0 ? nf_vec_splat(0) : sums[row];
    }
    for (int64_t at = 0; at < count; at++) {
        NF_UNROLL for (int row = 0; row < height; row++) {
            running[row] = add_cost(absolute, running[row], piece[at] - values[row][at]);
        }
    }
    NF_UNROLL for (int row = 0; row < height; row++) sums[row] = running[row];
}

NF_ALWAYS_INLINE void add_piece_to_all(bool absolute, int rows, const nf_real *const *series,
                                       int64_t first, int64_t count, const nf_vec *piece,
                                       nf_vec *sums) {
    int row = 0;
    for (; row + NF_DTW_DIAGONAL_ROWS <= rows; row += NF_DTW_DIAGONAL_ROWS)
        add_piece(absolute, NF_DTW_DIAGONAL_ROWS, series + row, first, count, piece, sums + row);
    for (; row < rows; row++) add_piece(absolute, 1, series + row, first, count, piece, sums + row);
}

static nf_status measure_some(const nf_diagonal_tile *tile, int64_t first_row, int rows,
                              nf_pace *pace) {
    const nf_group *group = tile->group;
    const int64_t elements = group->longest * tile->measure->channels;
    const nf_real *series[MOST_SERIES];
    nf_vec piece[PIECE], sums[MOST_SERIES];
    for (int row = 0; row < rows; row++)
        series[row] = nf_span_at(tile->many, first_row + row).values;

    int64_t first = 0;
    do {
        const int64_t count = nf_min(PIECE, elements - first);
        pack_elements(group, first, count, piece);
        if (tile->measure->absolute)
            add_piece_to_all(true, rows, series, first, count, piece, sums);
        else
            add_piece_to_all(false, rows, series, first, count, piece, sums);
        NF_TRY(nf_pace_add(pace, rows * count,
                           (double)(count * rows * group->count) / (double)elements));
        first += count;
    } while (first < elements);

    for (int row = 0; row < rows; row++)
        store_distances(sums[row], tile->measure->root, group->count,
                        (nf_real *)tile->distances + (first_row + row) * tile->many_stride,
                        tile->lane_stride);
    return NF_OK;
}

static nf_status measure_tile(const nf_diagonal_tile *tile, nf_pace *pace) {
    for (int64_t row = 0; row < tile->many->count; row += MOST_SERIES)
        NF_TRY(measure_some(tile, row, (int)nf_min(MOST_SERIES, tile->many->count - row), pace));
    return NF_OK;
}

const nf_diagonal_kernels NF_VARIANT(nf_diagonal_kernels_for) = {measure_tile};
