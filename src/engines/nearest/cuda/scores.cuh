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
        float least[2] = {INFINITY, INFINITY};
#pragma unroll
        for (int place = 0; place < STREAM_COLUMNS; place++) {
            float &own = products[place / 2 * 4 + place % 2];
            own = fmaf(own, factor, (&biases[place / 4].x)[place % 4]);
            least[place % 2] = fminf(least[place % 2], own);
        }
        return fminf(least[0], least[1]);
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

} // namespace nf::gemm

#endif
