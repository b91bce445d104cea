/* The GEMM filter's operands and epilogue. The epilogue forms the scores |c|^2 / 2 - x.c, and keeps
 * the centres within the error bound of the least (margins.h).
 *
 * Operands lie in tiles, as (tiles, depth / 8, rows of a tile, 8), which is how tensor cores read
 * them. Each row is scaled by its own power of two, and the centres by one for all. With 3 parts, a
 * value is split into a high and a low half, and the depth holds the three products that matter. */
#ifndef NF_JOBS_KMEANS_CUDA_PRODUCTS_CUH
#define NF_JOBS_KMEANS_CUDA_PRODUCTS_CUH

#include "jobs/kmeans/cuda/state.cuh"

namespace nf::kmeans {

constexpr int ROW_TILE = 128, DEPTH_STEP = 16, MOST_PARTS = 3;

/* Eight halves are one uint4. */
__host__ __device__ inline int octets_of(int64_t d) {
    return int(nf_round_up(d, DEPTH_STEP) / 8);
}

/* A power of two that brings `norm` to just under 2^15. */
__device__ inline float half_scale(float norm) {
    constexpr int EXPONENT_ONE = 1 << 23, BIAS = 127;
    return __int_as_float((2 * BIAS + 14 - __float_as_int(norm) / EXPONENT_ONE) * EXPONENT_ONE);
}

/* A centre's rounding is taken relative to its norm plus this share of the largest, because float16
 * loses more of small ones. */
constexpr float SMALL_CENTER = 0x1p-20F;

/* A warp multiplies 16 rows by a span of centres. Four lanes share two rows, and each sees a stream
 * of 32 centres: two in every eight. */
constexpr int WARP_ROWS = 16, SPAN = 128, STREAMS = 4, STREAM_CENTERS = SPAN / STREAMS;
constexpr int SPAN_PRODUCTS = 2 * STREAM_CENTERS;

__device__ inline int rank_in_stream(unsigned stream, int place) {
    return int(stream / STREAMS * SPAN + stream % STREAMS * 2) + place / 2 * 8 + place % 2;
}

/* Biases lie so that the lanes of a row read neighbouring float4s. */
__device__ inline int bias_place(int rank) {
    return rank / 16 * 16 + rank % 8 / 2 * 4 + rank % 16 / 8 * 2 + rank % 2;
}

struct gemm_job {
    labelling work;
    const uint4 *centers;
    const float *biases, *span_norms;
    const pass_stats *stats;
    list_lengths *lengths;
    const int *abandoned;
    int count, spans, octets; /* the last for all parts */
    float sum_error, reference_error;
};

/* What a lane needs of a span besides the products. */
struct span_terms {
    unsigned stream;
    float most_norm;
    float4 biases[STREAM_CENTERS / 4];

    __device__ span_terms(const gemm_job &job, int span)
        : stream(unsigned(span * STREAMS + lane_id() % STREAMS)),
          most_norm(__ldg(job.span_norms + span)) {
        const float4 *first =
            reinterpret_cast<const float4 *>(job.biases) + span * (SPAN / 4) + lane_id() % STREAMS;
#pragma unroll
        for (int quad = 0; quad < STREAM_CENTERS / 4; quad++)
            biases[quad] = __ldg(first + quad * STREAMS);
    }
};

/* Each lane lists the groups of centres that might have been nearest when it met them. */
constexpr int LANE_GROUPS = 4;

/* One lane's part in finding the centres that may be nearest to one row. */
template <int LANES_LISTING>
class row_epilogue {
  public:
    /* `list` is in shared memory, and has a place every LANES_LISTING. */
    __device__ row_epilogue(const gemm_job &job, const pass_stats &centers, half_row x,
                            center_group *list)
        : list_(list) {
        const float relative = __uint_as_float(centers.rounding) + job.sum_error;
        reach_ = 2 * x.norm + centers.least_norm;
        slope_ = 1.01F * (x.rounding + (x.norm + x.rounding) * relative + SCORE_ERROR * x.norm);
        floor_ = slope_ * centers.most_norm * SMALL_CENTER + job.reference_error * x.norm * x.norm;
        factor_ = -inverse_of(half_scale(x.norm)) * inverse_of(half_scale(centers.most_norm));
    }

    /* Turns a lane's products into scores. They come in pairs, interleaved with another row's. */
    __device__ float score(float *products, const span_terms &span) const {
        float least[2] = {INFINITY, INFINITY};
#pragma unroll
        for (int place = 0; place < STREAM_CENTERS; place++) {
            float &own = products[place / 2 * 4 + place % 2];
            own = fmaf(own, factor_, (&span.biases[place / 4].x)[place % 4]);
            least[place % 2] = fminf(least[place % 2], own);
        }
        return fminf(least[0], least[1]);
    }

    /* Given each lane's least score, returns the highest that may be the nearest centre's. */
    __device__ float limit_for(float least, const span_terms &span) {
        least = fminf(least, __shfl_xor_sync(ALL_LANES, least, 1));
        least = fminf(least, __shfl_xor_sync(ALL_LANES, least, 2));
        const float norm = fminf(span.most_norm, reach_);
        const float error = fmaf(norm, fmaf(norm, SCORE_ERROR, slope_), floor_);
        if (least + error < at_least_) listed_ = 0;
        at_least_ = fminf(at_least_, least - error);
        at_most_ = fminf(at_most_, least + error);
        return at_most_ + error;
    }

    __device__ void list_within(float limit, const float *scores, const span_terms &span) {
        /* Each score shifts in the sign of its distance from the limit. */
        constexpr int HALF = STREAM_CENTERS / 2;
        unsigned above[2] = {};
#pragma unroll
        for (int place = HALF - 1; place >= 0; place--)
#pragma unroll
            for (int half = 0; half < 2; half++)
                above[half] = __funnelshift_l(
                    __float_as_uint(limit - scores[(half * HALF + place) / 2 * 4 + place % 2]),
                    above[half], 1);
        const unsigned mask = ~(above[1] << HALF | above[0]);
        if (mask != 0) list_[min(listed_++, LANE_GROUPS - 1) * LANES_LISTING] = {span.stream, mask};
    }

    /* Proposes a centre, or lists the row's near ties, or lists the row as overflowed. Returns this
     * lane's count of tied centres. */
    __device__ int finish(const gemm_job &job, int row) const {
        const int own = listed_ > LANE_GROUPS ? MOST_TIED_GROUPS + 1 : listed_;
        const int partner = __shfl_xor_sync(ALL_LANES, own, 1);
        const int other_pair = __shfl_xor_sync(ALL_LANES, own + partner, 2);
        const int total = own + partner + other_pair, stream = lane_id() % STREAMS;
        if (row >= job.count) return 0;
        if (total > MOST_TIED_GROUPS) {
            if (stream > 0) return 0;
            job.work.proposed[row] = 0;
            job.work.overflowed[atomicAdd(&job.lengths->overflowed, 1)] = row;
            return 0;
        }
        if (own == 0) return 0;
        const center_group first = list_[0];
        if (total == 1 && __popc(first.mask) == 1) {
            job.work.proposed[row] = rank_in_stream(first.stream, __ffs(int(first.mask)) - 1);
            return 0;
        }
        const int before = (stream % 2 ? partner : 0) + (stream / 2 ? other_pair : 0);
        center_group *tied = job.work.tied + int64_t(row) * MOST_TIED_GROUPS + before;
        int centers = 0;
#pragma unroll 1
        for (int at = 0; at < own; at++)
            centers += __popc((tied[at] = list_[at * LANES_LISTING]).mask);
        if (before == 0) job.work.proposed[row] = -total;
        return centers;
    }

  private:
    static constexpr float SCORE_ERROR = 8 * NF_ROUNDOFF_FLOAT32; /* of biases, scores and limits */

    __device__ static float inverse_of(float power_of_two) {
        return __int_as_float(2 * __float_as_int(1) - __float_as_int(power_of_two));
    }

    center_group *list_;
    int listed_ = 0;
    float factor_;
    float reach_, slope_, floor_;                    /* of a score's error */
    float at_least_ = INFINITY, at_most_ = INFINITY; /* bounds on the least true score so far */
};

/* A lane's two rows. */
struct row_pair {
    int upper_row;
    half_row upper, lower;

    __device__ row_pair(const gemm_job &job, int warps_first)
        : upper_row(warps_first + lane_id() / STREAMS), upper(job.work.half_rows[upper_row]),
          lower(job.work.half_rows[upper_row + WARP_ROWS / 2]) {}
};

/* LANES is the number of threads in the block that have one of these. */
template <int LANES>
class pair_epilogue {
  public:
    using lists = center_group[2][LANE_GROUPS][LANES];

    __device__ pair_epilogue(const gemm_job &job, const pass_stats &centers, const row_pair &rows,
                             lists &shared)
        : row_(rows.upper_row), upper_(job, centers, rows.upper, &shared[0][0][threadIdx.x]),
          lower_(job, centers, rows.lower, &shared[1][0][threadIdx.x]) {}

    __device__ void take(const span_terms &span, float *products) {
        const float upper = upper_.score(products, span), lower = lower_.score(products + 2, span);
        const float upper_limit = upper_.limit_for(upper, span),
                    lower_limit = lower_.limit_for(lower, span);
        if (!__any_sync(ALL_LANES, upper <= upper_limit || lower <= lower_limit)) return;
        upper_.list_within(upper_limit, products, span);
        lower_.list_within(lower_limit, products + 2, span);
    }

    __device__ int finish(const gemm_job &job) const {
        return upper_.finish(job, row_) + lower_.finish(job, row_ + WARP_ROWS / 2);
    }

  private:
    int row_;
    row_epilogue<LANES> upper_, lower_;
};

__device__ inline void count_tied_centers(const gemm_job &job, int count) {
    count = lanes_sum(count);
    if (lane_id() == 0 && count > 0)
        atomicAdd(&job.lengths->tied_centers, (unsigned long long)count);
}

/* halves.cu: these write the operands, with the state's and the work's number of parts. */
nf_status centers_to_fp16(nf_context *context, const nf_kmeans_job *job);
nf_status rows_to_fp16(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                       const labelling &work);

/* products.cu */
nf_status argmin_gemm(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const labelling &work);

/* products_hopper.cu */
bool has_hopper_gemm(const nf_context *context);
nf_status launch_hopper_gemm(nf_context *context, const gemm_job &job);

} // namespace nf::kmeans

#endif
