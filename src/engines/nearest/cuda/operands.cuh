/* The operands of the GEMM filter, which scores each row x against each column c, both points, as
 * |c|^2 / 2 - x.c. A point becomes h = fp16(s x) for a power of two s, with a bound on |x - h / s|.
 *
 * Operands lie in tiles, as (tiles, depth / 8, points of a tile, 8), which is how tensor cores read
 * them. Each row is scaled by its own power of two, and the columns by one for all. With 3 parts, a
 * value is split into a high and a low half, and the depth holds the three products that matter. */
#ifndef NF_ENGINES_NEAREST_CUDA_OPERANDS_CUH
#define NF_ENGINES_NEAREST_CUDA_OPERANDS_CUH

#include "cuda/gpu.cuh"
#include "engines/nearest/margins.h"
#include <cuda_fp16.h>

namespace nf::gemm {

constexpr int ROW_TILE = 128, COLUMN_TILE = 256, DEPTH_STEP = 16, MOST_PARTS = 3;

/* Eight halves are one uint4. */
__host__ __device__ inline int octets_of(int64_t d) {
    return int(nf_round_up(d, DEPTH_STEP) / 8);
}

/* A power of two that brings `norm` to just under 2^15. */
__device__ inline float half_scale(float norm) {
    constexpr int EXPONENT_ONE = 1 << 23, BIAS = 127;
    return __int_as_float((2 * BIAS + 14 - __float_as_int(norm) / EXPONENT_ONE) * EXPONENT_ONE);
}

/* A column's rounding is taken relative to its norm plus this share of the largest, because float16
 * loses more of small ones. */
constexpr float SMALL_COLUMN = 0x1p-20F;

/* A warp multiplies 16 rows by a span of columns. Four lanes share two rows, and each sees a stream
 * of 32 columns: two in every eight. */
constexpr int WARP_ROWS = 16, SPAN = 128, STREAMS = 4, STREAM_COLUMNS = SPAN / STREAMS;
constexpr int SPAN_PRODUCTS = 2 * STREAM_COLUMNS, TILE_SPANS = COLUMN_TILE / SPAN;

__device__ inline int rank_in_stream(unsigned stream, int place) {
    return int(stream / STREAMS * SPAN + stream % STREAMS * 2) + place / 2 * 8 + place % 2;
}

/* Biases lie so that the lanes of a row read neighbouring float4s. */
__device__ inline int bias_place(int rank) {
    return rank / 16 * 16 + rank % 8 / 2 * 4 + rank % 16 / 8 * 2 + rank % 2;
}

__host__ __device__ inline int64_t quads_of(int64_t d) {
    return nf_ceil_div(d, 4);
}

/* What the GEMM filter needs of a row besides its float16 values. */
struct half_row {
    float norm, rounding;
};

/* Floats that are not negative order as their bits. */
struct column_stats {
    float most_norm;
    unsigned rounding; /* the largest fp16 rounding error of a column, relative to its norm */
};

/* Points as the filters see them: the floats nearest to value * scale - origin. The origin is
 * padded to whole float4s. */
template <class T>
struct framed_rows {
    const T *values, *origin;
    T scale;
    int64_t d;
    bool is_aligned;

    framed_rows(const void *rows, const void *framed_origin, double factor, int64_t width)
        : values(static_cast<const T *>(rows)), origin(static_cast<const T *>(framed_origin)),
          scale(T(factor)), d(width),
          is_aligned(d % 4 == 0 && reinterpret_cast<uintptr_t>(values) % 16 == 0) {}

    struct alignas(16) four {
        T at[4];
    };

    /* Elements 4 index to 4 index + 3, where the first must exist. Those beyond the row are 0. */
    __device__ float4 quad(int64_t row, int64_t index) const {
        const T *from = values + row * d + 4 * index;
        four x = {};
        if (is_aligned) {
            x = *reinterpret_cast<const four *>(from);
        } else {
#pragma unroll
            for (int at = 0; at < 4; at++)
                if (4 * index + at < d) x.at[at] = from[at];
        }
        const four o = reinterpret_cast<const four *>(origin)[index];
        return {float(fma(x.at[0], scale, -o.at[0])), float(fma(x.at[1], scale, -o.at[1])),
                float(fma(x.at[2], scale, -o.at[2])), float(fma(x.at[3], scale, -o.at[3]))};
    }
};

__device__ inline float add_squares(float4 x, float sum) {
    return fmaf(x.w, x.w, fmaf(x.z, x.z, fmaf(x.y, x.y, fmaf(x.x, x.x, sum))));
}

constexpr int POINT_LANES = 4;

/* Covers the rounding of a norm, for as many elements as the GEMM filter takes. */
constexpr float ROUNDED_UP = 1.005F;

/* Returns two halves, and leaves their residuals in `a` and `b`. */
__device__ inline unsigned take_halves(float &a, float &b) {
    const __half2 pair = __floats2half2_rn(a, b);
    a -= __low2float(pair);
    b -= __high2float(pair);
    return *reinterpret_cast<const unsigned *>(&pair);
}

__device__ inline uint4 take_octet(float4 &a, float4 &b) {
    return {take_halves(a.x, a.y), take_halves(a.z, a.w), take_halves(b.x, b.y),
            take_halves(b.z, b.w)};
}

__device__ inline float4 operator*(float4 x, float scale) {
    return {x.x * scale, x.y * scale, x.z * scale, x.w * scale};
}

struct operand {
    uint4 *halves;
    int octets, parts; /* the first for one part */
};

/* POINT_LANES lanes write one point, and return a bound on the norm of its rounding error. A split
 * puts the low halves in part LOW_PART. */
template <int TILE, int LOW_PART, class QuadAt>
__device__ float write_point(operand to, int64_t point, QuadAt quad_at, float norm, float scale) {
    uint4 *first = to.halves + point / TILE * to.parts * to.octets * TILE + point % TILE;
    float residual = 0;
#pragma unroll 2
    for (int octet = lane_id() % POINT_LANES; octet < to.octets; octet += POINT_LANES) {
        float4 a = quad_at(2 * octet) * scale, b = quad_at(2 * octet + 1) * scale;
        const uint4 high = take_octet(a, b);
        for (int part = 0; part < to.parts; part++)
            first[(part * to.octets + octet) * TILE] =
                to.parts > 1 && part == LOW_PART ? take_octet(a, b) : high;
        residual = add_squares(a, add_squares(b, residual));
    }
    return sqrtf(lanes_sum(residual, POINT_LANES)) / scale * ROUNDED_UP +
           2 * NF_ROUNDOFF_FLOAT32 * norm;
}

template <class QuadAt>
__device__ float norm_of(QuadAt quad_at, int octets) {
    float sum = 0;
#pragma unroll 4
    for (int quad = lane_id() % POINT_LANES; quad < 2 * octets; quad += POINT_LANES)
        sum = add_squares(quad_at(quad), sum);
    return sqrtf(lanes_sum(sum, POINT_LANES));
}

template <class Points>
static __global__ void write_rows(Points rows, int64_t count, operand to, half_row *half_rows) {
    const int64_t row = first_item() / POINT_LANES;
    const auto quad_at = [&](int quad) {
        return row < count && quad < quads_of(rows.d) ? rows.quad(row, quad) : float4{};
    };
    const float norm = norm_of(quad_at, to.octets) * ROUNDED_UP + NF_UNDERFLOW;
    const float rounding = write_point<ROW_TILE, 0>(to, row, quad_at, norm, half_scale(norm));
    if (lane_id() % POINT_LANES == 0) half_rows[row] = {norm, rounding};
}

/* Here and below, `Points` is like framed_rows. */
template <class Points>
nf_status pack_rows(nf_context *context, Points rows, int64_t count, operand to,
                    half_row *half_rows) {
    constexpr int THREADS = 256;
    return launch(context, write_rows<Points>,
                  unsigned(nf_round_up(count, ROW_TILE) * POINT_LANES / THREADS), THREADS, rows,
                  count, to, half_rows);
}

template <class Points>
static __global__ void write_columns(Points points, int64_t count, operand to,
                                     column_stats *stats) {
    const int64_t column = first_item() / POINT_LANES;
    const auto quad_at = [&](int quad) {
        return column < count && quad < quads_of(points.d) ? points.quad(column, quad) : float4{};
    };
    const float most = stats->most_norm, norm = norm_of(quad_at, to.octets);
    const float rounding = write_point<COLUMN_TILE, 1>(to, column, quad_at, norm, half_scale(most));
    const unsigned relative =
        warp_max(__float_as_uint(rounding / (norm / ROUNDED_UP + most * SMALL_COLUMN)));
    if (lane_id() == 0 && relative > stats->rounding) atomicMax(&stats->rounding, relative);
}

/* The stats come with their norm, and get their rounding. */
template <class Points>
nf_status pack_columns(nf_context *context, Points points, int64_t count, operand to,
                       column_stats *stats) {
    constexpr int THREADS = 64; /* there may be few, so spread them out */
    return launch(context, write_columns<Points>,
                  unsigned(nf_round_up(count, COLUMN_TILE) * POINT_LANES / THREADS), THREADS,
                  points, count, to, stats);
}

} // namespace nf::gemm

#endif
