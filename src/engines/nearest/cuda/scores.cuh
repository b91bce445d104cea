/* What the GEMM filter's epilogues share: turning products into scores, and the error bound. */
#ifndef NF_ENGINES_NEAREST_CUDA_SCORES_CUH
#define NF_ENGINES_NEAREST_CUDA_SCORES_CUH

#include "engines/nearest/cuda/operands.cuh"

namespace nf::gemm {

struct operands {
    const uint4 *rows, *columns;
    const float *biases; /* |c|^2 / 2, where bias_place puts them */
    const int *abandoned;
    int count, spans, octets; /* of rows; of columns; and for all parts */
};

/* The bias of the columns that pad a tile. */
constexpr float NEVER_LEAST = 0x1p126F;

/* Tensor cores truncate: each product and each partial sum, of at least four, may lose a last place
 * of the largest. The small products of a split come first, and its fourth is left out. */
inline float sum_error_of(int64_t d) {
    return float(1.3 * double(8 * octets_of(d)) + 4) * 0x1p-23F;
}

/* How far a row's score may be from the true one. */
struct score_bound {
    static constexpr float SCORE_ERROR = 8 * NF_ROUNDOFF_FLOAT32; /* of biases, scores and limits */
    float slope, floor;

    __device__ score_bound(half_row x, const column_stats &columns, float sum_error) {
        const float relative = __uint_as_float(columns.rounding) + sum_error;
        slope = 1.01F * (x.rounding + (x.norm + x.rounding) * relative + SCORE_ERROR * x.norm);
        floor = slope * columns.most_norm * SMALL_COLUMN;
    }

    /* For a column of at most this norm. */
    __device__ float error(float norm) const {
        return fmaf(norm, fmaf(norm, SCORE_ERROR, slope), floor);
    }
};

/* What undoes the scales of a row's products, and negates them. */
__device__ inline float score_factor(half_row x, const column_stats &columns) {
    const auto inverse_of = [](float power_of_two) {
        return __int_as_float(2 * __float_as_int(1) - __float_as_int(power_of_two));
    };
    return -inverse_of(half_scale(x.norm)) * inverse_of(half_scale(columns.most_norm));
}

template <class Points>
static __global__ void write_squares(Points points, int64_t count, float *squares,
                                     column_stats *stats, bool is_dot) {
    const int point = int(first_item() / POINT_LANES);
    double sum = 0;
#pragma unroll 4
    for (int quad = lane_id() % POINT_LANES; point < count && quad < quads_of(points.d);
         quad += POINT_LANES) {
        const float4 x = points.quad(point, quad);
        sum += double(x.x) * x.x + double(x.y) * x.y + double(x.z) * x.z + double(x.w) * x.w;
    }
    sum = lanes_sum(sum, POINT_LANES);
    squares[stats ? bias_place(point) : point] = point >= count ? NEVER_LEAST
                                                 : is_dot       ? 0
                                                                : float(sum / 2);
    const float norm = warp_max(float(sqrt(sum)) * (1 + 4 * NF_ROUNDOFF_FLOAT32) + NF_UNDERFLOW);
    if (stats && lane_id() == 0 && norm > stats->most_norm)
        atomicMax(reinterpret_cast<int *>(&stats->most_norm), __float_as_int(norm));
}

/* |x|^2 / 2 of each point, padded to a tile of columns; 0 under dot. With `stats`, which get their
 * norm, they are columns, and these their biases. */
template <class Points>
nf_status find_squares(nf_context *context, Points points, int64_t count, float *squares,
                       column_stats *stats, bool is_dot = false) {
    return launch(context, write_squares<Points>,
                  unsigned(nf_round_up(count, COLUMN_TILE) * POINT_LANES / ITEM_THREADS),
                  ITEM_THREADS, points, count, squares, stats, is_dot);
}

/* A row's terms in a threshold epilogue. */
struct row_limit {
    float factor, limit;
};

/* Passes every column within `cutoff`, a framed squared distance. `dot_error` is 0 under L2.
 *
 * |x - c|^2 = |x|^2 + 2 score, and a column within the cutoff has |c| <= |x| + sqrt(cutoff).
 * Squares come from the framed floats, so each is off by up to 3 roundings; 4 cover the limit's
 * too. */
__device__ inline row_limit limit_within(double cutoff, half_row x, float square,
                                         const column_stats &columns, float sum_error,
                                         double dot_error = 0) {
    const float most = columns.most_norm;
    const float reach =
        dot_error > 0 ? most : fminf(most, float(x.norm + sqrt(cutoff)) * ROUNDED_UP);
    const double error = score_bound(x, columns, sum_error).error(reach) +
                         dot_error * x.norm * reach +
                         4 * NF_ROUNDOFF_FLOAT32 * (double(square) + double(reach) * reach);
    return {score_factor(x, columns), __double2float_ru(cutoff / 2 - square + error)};
}

/* A lane's part of a span. Its products come in pairs, interleaved with another row's. */
struct lane_span {
    unsigned stream;
    float4 biases[STREAM_COLUMNS / 4];

    __device__ lane_span(const operands &job, int span)
        : stream(unsigned(span * STREAMS + lane_id() % STREAMS)) {
        const float4 *first =
            reinterpret_cast<const float4 *>(job.biases) + span * (SPAN / 4) + lane_id() % STREAMS;
#pragma unroll
        for (int quad = 0; quad < STREAM_COLUMNS / 4; quad++)
            biases[quad] = __ldg(first + quad * STREAMS);
    }

    /* Turns one row's products into scores, and returns the least. */
    __device__ float score(float *products, float factor) const {
        float least[4];
#pragma unroll
        for (int place = 0; place < STREAM_COLUMNS; place++) {
            float &own = products[place / 2 * 4 + place % 2];
            own = fmaf(own, factor, (&biases[place / 4].x)[place % 4]);
            least[place % 4] = place < 4 ? own : fminf(least[place % 4], own);
        }
        return fminf(fminf(least[0], least[1]), fminf(least[2], least[3]));
    }
};

/* A bit for each place whose score is within the limit. */
__device__ inline unsigned places_within(float limit, const float *scores) {
    /* Each score shifts in the sign of its distance from the limit. */
    constexpr int HALF = STREAM_COLUMNS / 2;
    unsigned above[2] = {};
#pragma unroll
    for (int place = HALF - 1; place >= 0; place--)
#pragma unroll
        for (int half = 0; half < 2; half++)
            above[half] = __funnelshift_l(
                __float_as_uint(limit - scores[(half * HALF + place) / 2 * 4 + place % 2]),
                above[half], 1);

    return ~(above[1] << HALF | above[0]);
}

/* A lane's two rows, and what an epilogue keeps of each. */
template <class Row>
struct row_pair {
    int upper_row;
    Row upper, lower;

    __device__ row_pair(const Row *rows, int warps_first)
        : upper_row(warps_first + lane_id() / STREAMS), upper(rows[upper_row]),
          lower(rows[upper_row + WARP_ROWS / 2]) {}
};

struct span_range {
    int first, end; /* the first starts a tile */
};

/* Few rows cannot fill the GPU, so the spans are cut into pieces. Whole waves of blocks waste
 * least. */
inline int spans_per_piece(const nf_context *context, int64_t rows, int spans) {
    const int64_t wanted =
        nf_ceil_div(8 * context->gpu->multiprocessors, nf_ceil_div(rows, ROW_TILE));
    return int(nf_round_up(nf_ceil_div(spans, wanted), 4 * TILE_SPANS));
}

__device__ inline span_range spans_of_piece(int spans, int per_piece) {
    const int first = int(blockIdx.y) * per_piece;
    return {first, min(spans, first + per_piece)};
}

} // namespace nf::gemm

#endif
