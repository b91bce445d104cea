/* SIMD template: packs row-major points as the operands of the GEMM filter, in the frame. gemm.h
 * has the layouts. */
#include "engines/nearest/cpu/gemm.h"
#include "simd/simd.h"

enum {
    PANEL_ROWS = NF_PANEL_VECTORS * NF_VECTOR_BYTES / sizeof(float),
    LINE_VALUES = 64 / sizeof(nf_real),
};

typedef float lanes_as_floats __attribute__((vector_size(NF_LANES * sizeof(float))));

NF_ALWAYS_INLINE void store_framed(float *to, nf_vec values, nf_real scale, double origin) {
    const lanes_as_floats framed =
        __builtin_convertvector(values * scale - (nf_real)origin, lanes_as_floats);
    memcpy(to, &framed, sizeof framed);
}

static void pack_panel(const nf_points *points, const int32_t *picks, nf_column_range columns,
                       float *panel) {
    const nf_real *values = (const nf_real *)points->values + columns.first;
    const nf_real scale = (nf_real)points->frame.scale;
    const double *origin = points->frame.origin + columns.first;
    const int64_t d = points->d;
    for (int first = 0; first < PANEL_ROWS; first += NF_LANES) {
        const nf_real *rows[NF_LANES];
        for (int lane = 0; lane < NF_LANES; lane++) rows[lane] = values + picks[first + lane] * d;
        const int32_t *ahead = picks + PANEL_ROWS + first;
        int64_t column = 0;
        for (; column + NF_TRANSPOSE_RUN <= columns.count; column += NF_TRANSPOSE_RUN) {
            if (column % LINE_VALUES == 0)
                for (int lane = 0; lane < NF_LANES; lane++)
                    __builtin_prefetch(values + ahead[lane] * d + column, 0, 2);
            nf_vec run[NF_TRANSPOSE_RUN];
            nf_vec_transpose(rows, column, run);
            NF_UNROLL
            for (int at = 0; at < NF_TRANSPOSE_RUN; at++)
                store_framed(panel + (column + at) * PANEL_ROWS + first, run[at], scale,
                             origin[column + at]);
        }
        for (; column < columns.count; column++) {
            nf_vec lanes = {0};
            NF_UNROLL
            for (int lane = 0; lane < NF_LANES; lane++) lanes[lane] = rows[lane][column];
            store_framed(panel + column * PANEL_ROWS + first, lanes, scale, origin[column]);
        }
    }
}

static double pack_point(const nf_points *points, int64_t row, int group, double sign,
                         int64_t place, float *groups) {
    const nf_frame frame = points->frame;
    const int64_t d = points->d;
    const nf_real *point = (const nf_real *)points->values + row * d;
    float *to = groups + place / group * group * d + place % group;
    double even = 0, odd = 0; /* two sums halve the dependency chain */
    for (int64_t column = 0; column < d; column++) {
        const double framed = nf_framed(frame, point[column], column), sum = even + framed * framed;
        to[column * group] = (float)(sign * framed);
        even = odd;
        odd = sum;
    }
    return even + odd;
}

const nf_packing_kernels NF_VARIANT(nf_packing_kernels_for) = {pack_panel, pack_point};
