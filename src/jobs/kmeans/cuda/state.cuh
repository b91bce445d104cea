/* What the GPU's k-means ops share. Narrow rows are labelled in narrow.cu. For the others, the
 * label comes from the first of these that is sure:
 *
 *   products.cu     float16 scores on the tensor cores, unless there are few centres
 *   ties.cu         float32 differences from the centres left as near ties
 *   differences.cu  float32 differences from all centres
 *   ties.cu         the reference */
#ifndef NF_JOBS_KMEANS_CUDA_STATE_CUH
#define NF_JOBS_KMEANS_CUDA_STATE_CUH

#include "cuda/gpu.cuh"
#include "jobs/kmeans/margins.h"
#include "jobs/kmeans/ops.h"

namespace nf::kmeans {

constexpr int THREADS = NF_TILE_ROWS;

/* Narrow rows stay in registers. Products are faster for the widest of them, unless k is small. */
constexpr int MOST_NARROW_D = 16, ALWAYS_NARROW_D = 8;

inline bool is_narrow(const nf_kmeans_job *job) {
    constexpr int MOST_K = 128;
    return job->d <= (job->k <= MOST_K ? MOST_NARROW_D : ALWAYS_NARROW_D);
}

/* Centres are padded to whole tiles of the GEMM filter, and columns to whole float4s. */
constexpr int CENTER_TILE = 256;

__host__ __device__ inline int64_t quads_of(int64_t d) {
    return nf_ceil_div(d, 4);
}

/* Cleared before each pass. Floats that are not negative order as their bits. */
struct pass_stats {
    float least_norm, most_norm; /* of the framed centres */
    unsigned rounding; /* the largest fp16 rounding error of a centre, relative to its norm */
    unsigned most_drift;
    unsigned long long moved;
};

/* Cleared before each block of rows. */
struct list_lengths {
    int overflowed, doubtful;
    unsigned long long tied_centers;
};

struct state {
    void *origin;   /* in the table's type, padded */
    float4 *framed; /* the centres */
    float *drifts;  /* for narrow rows: how far each moved since the pass before */
    pass_stats *stats;
    list_lengths *lengths;

    /* The GEMM filter meets the centres in order of their norms. */
    int parts;           /* float16 terms for each product: 0 without products, 1, or 3 */
    float *half_squares; /* |c|^2 / 2 */
    int32_t *by_norm;
    float *biases;       /* the same, where bias_place puts them */
    float *span_norms;   /* the largest in each span */
    uint4 *half_centers; /* with room for 3 parts */

    uint64_t *sums;
    nf_cluster *clusters; /* and one more, whose mass counts the rows moved */
};

/* Some of 32 centres that one thread of the GEMM filter saw together. */
struct center_group {
    unsigned stream, mask;
};
constexpr int MOST_TIED_GROUPS = 8;

/* What the GEMM filter needs of a row besides its float16 values. */
struct half_row {
    float norm, rounding;
};

/* What `label` keeps for a block of rows. */
struct labelling {
    int32_t *proposed; /* a label; from products, a rank by norm or minus the tied groups */
    int32_t *doubtful; /* a list of the rows for the reference */

    int parts; /* of `halves`; 0 until they exist */
    uint4 *halves;
    half_row *half_rows;
    center_group *tied;  /* (rows, MOST_TIED_GROUPS) */
    int32_t *overflowed; /* a list of the rows with more ties than that */
};

inline state &state_of(const nf_kmeans_job *job) {
    return *static_cast<state *>(job->state);
}

/* Rows as the filters see them. */
template <class T>
struct framed_rows {
    const T *values, *origin;
    T scale;
    int64_t d;
    bool is_aligned;

    framed_rows(const nf_kmeans_job *job, const nf_rows *rows)
        : values(static_cast<const T *>(rows->values)),
          origin(static_cast<const T *>(state_of(job).origin)), scale(T(job->frame.scale)),
          d(job->d), is_aligned(d % 4 == 0 && reinterpret_cast<uintptr_t>(values) % 16 == 0) {}

    struct alignas(16) four {
        T at[4];
    };

    /* Columns 4 index to 4 index + 3, where the first must exist. Those beyond the row are 0. */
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

__device__ inline float4 operator-(float4 a, float4 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
}

/* The sum over a block of THREADS, in a fixed order, in every thread. Call it at most once in a
 * kernel. */
__device__ inline double block_sum(double value) {
    __shared__ double warps[THREADS / WARP];
    value = lanes_sum(value);
    if (lane_id() == 0) warps[threadIdx.x / WARP] = value;
    __syncthreads();
    value = 0;
    for (const double part : warps) value += part;
    return value;
}

/* The least power of two that is `count` or more, up to a warp. */
inline int lanes_for(int64_t count) {
    int lanes = 1;
    while (lanes < WARP && lanes < count) lanes *= 2;
    return lanes;
}

/* The two least squares so far. They order as their bits. */
struct top_two {
    int best = INT32_MAX, second = INT32_MAX, center = 0;

    __device__ void insert(int square, int whose) {
        if (square < best) center = whose;
        second = min(second, max(best, square));
        best = min(best, square);
    }

    /* Positive if `center` is the nearest for sure. */
    __device__ float gap(float squared_norm, float error) const {
        const float next = fminf(__int_as_float(second), INFINITY); /* none is NaN */
        return NF_DIRECT_GAP(sqrtf(__int_as_float(best)), sqrtf(next), sqrtf(squared_norm), error);
    }
};

/* narrow.cu */
nf_status set_centers_narrow(nf_context *context, const nf_kmeans_job *job);
nf_status label_narrow(nf_context *context, const nf_kmeans_job *job, nf_rows *rows);
nf_status try_narrow(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                     const nf_seeding *seeding);

/* label.cu */
bool uses_gemm(const nf_kmeans_job *job);
nf_status set_centers(nf_context *context, const nf_kmeans_job *job);
nf_status label(nf_context *context, const nf_kmeans_job *job, nf_rows *rows);

/* differences.cu: all rows if `list` is null. */
nf_status argmin_direct(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const labelling &work, const int32_t *list, int64_t count);

/* ties.cu */
nf_status break_ties(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                     const labelling &work);
nf_status verify_doubtful(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                          const labelling &work);

/* sums.cu */
nf_status adopt_labels(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                       const int32_t *proposed);
nf_status reseed(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows, int64_t row,
                 int32_t label);
nf_status average(nf_context *context, const nf_kmeans_job *job, double *means,
                  nf_cluster *clusters, int64_t *moved);

/* seeding.cu */
nf_status try_candidates(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                         const nf_seeding *seeding);
nf_status choose(nf_context *context, const nf_kmeans_job *job, const nf_seeding *seeding,
                 double *center);
nf_status draw(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
               const nf_seeding *seeding);

} // namespace nf::kmeans

#endif
