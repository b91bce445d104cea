/* SIMD template: packs row-major points as the operands of the GEMM filter, in the frame. gemm.h
 * has the layouts. */
#include "engines/nearest/cpu/gemm.h"
#include "engines/nearest/margins.h"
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

enum { RUN = NF_INT8_RUN };

/* Pads the run with zeros. */
NF_ALWAYS_INLINE void frame_run(const nf_points *points, const nf_real *point, int64_t first,
                                double sign, float *run, double *squares) {
    const nf_frame frame = points->frame;
    const int64_t count = nf_min(RUN, points->d - first);
    memset(run, 0, RUN * sizeof *run);
    for (int64_t at = 0; at < count; at++) {
        const double framed = nf_framed(frame, point[first + at], first + at);
        squares[at] += framed * framed;
        run[at] = (float)(sign * framed);
    }
}

static void quantize(const nf_points *points, const nf_real *point, double sign, float largest,
                     int64_t size, int64_t place, float *group) {
    const float scale = nf_int8_scale(largest), inverse = 1 / scale;
    float run[RUN], residuals[RUN] = {0}, residual = 0;
    double unused[RUN] = {0};
    int32_t sum = 0;
    for (int64_t first = 0; first < points->d; first += RUN) {
        int8_t *to = (int8_t *)(group + NF_INT8_TERMS * size) + first * size + place * RUN;
        frame_run(points, point, first, sign, run, unused);
        for (int at = 0; at < RUN; at++) {
            const float whole = NF_NEAREST_WHOLE(run[at] * inverse), left = run[at] - whole * scale;
            residuals[at] += left * left;
            sum += (int32_t)whole;
            to[at] = (int8_t)(int32_t)whole;
        }
    }
    for (int at = 0; at < RUN; at++) residual += residuals[at];
    group[NF_INT8_SCALE * size + place] = scale;
    memcpy(group + NF_INT8_OFFSET * size + place, &(int32_t){-128 * sum}, sizeof sum);
    group[NF_INT8_RESIDUAL * size + place] = NF_RESIDUAL_BOUND(sqrtf(residual), scale);
}

static double pack_point(const nf_points *points, int64_t row, nf_group_form form, double sign,
                         int64_t place, float *groups) {
    const int64_t d = points->d, size = form.size;
    const nf_real *point = (const nf_real *)points->values + row * d;
    float *group = groups + place / size * size * nf_words_of(form, d);
    double squares[RUN] = {0};
    int32_t largest = 0; /* sizes order as their bits */
    for (int64_t first = 0; first < d; first += RUN) {
        float run[RUN];
        int32_t bits[RUN];
        frame_run(points, point, first, sign, run, squares);
        memcpy(bits, run, sizeof bits);
        for (int at = 0; form.is_int8 && at < RUN; at++)
            largest = (bits[at] & INT32_MAX) > largest ? bits[at] & INT32_MAX : largest;
        for (int64_t at = 0; !form.is_int8 && at < nf_min(RUN, d - first); at++)
            group[(first + at) * size + place % size] = run[at];
    }
    double square = 0;
    for (int64_t at = 0; at < nf_min(RUN, d); at++) square += squares[at];
    if (!form.is_int8) return square;
    float as_float;
    memcpy(&as_float, &largest, sizeof as_float);
    quantize(points, point, sign, as_float, size, place % size, group);
    group[NF_INT8_NORM * size + place % size] = NF_NORM_BOUND((float)sqrt(square));
    return square;
}

const nf_packing_kernels NF_VARIANT(nf_packing_kernels_for) = {pack_panel, pack_point};
