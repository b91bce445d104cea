/* What the GPU's k-means ops share. Narrow rows are labelled in narrow.cu. For the others, the
 * label comes from the first of these that is sure:
 *
 *   argmin.cu       float16 scores on the tensor cores, unless there are few centres
 *   ties.cu         float32 differences from the centres left as near ties
 *   differences.cu  float32 differences from all centres
 *   ties.cu         the reference */
#ifndef NF_JOBS_KMEANS_CUDA_STATE_CUH
#define NF_JOBS_KMEANS_CUDA_STATE_CUH

#include "engines/nearest/cuda/operands.cuh"
#include "jobs/kmeans/ops.h"

namespace nf::kmeans {

using namespace gemm;

constexpr int THREADS = NF_TILE_ROWS;

/* Narrow rows stay in registers. Products are faster for the widest of them, unless k is small. */
constexpr int MOST_NARROW_D = 16, ALWAYS_NARROW_D = 8;

inline bool is_narrow(const nf_kmeans_job *job) {
    constexpr int MOST_K = 128;
    return job->d <= (job->k <= MOST_K ? MOST_NARROW_D : ALWAYS_NARROW_D);
}

/* Cleared before each pass. */
struct pass_stats {
    float least_norm; /* of the framed centres */
    column_stats columns;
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

template <class T>
framed_rows<T> frame_rows(const nf_kmeans_job *job, const nf_rows *rows) {
    return {rows->values, state_of(job).origin, job->frame.scale, job->d};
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

/* label.cu */
bool uses_gemm(const nf_kmeans_job *job);
nf_status set_centers(nf_context *context, const nf_kmeans_job *job);
nf_status label(nf_context *context, const nf_kmeans_job *job, nf_rows *rows);

/* argmin.cu */
nf_status argmin_gemm(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const labelling &work);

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
nf_status lower(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                const nf_lowering *lowering);
nf_status sample(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                 const nf_sampling *rule, nf_row_sample *sample);
nf_status list(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
               const nf_seed_listing *listing);
nf_status gather(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                 const int64_t *picks, int64_t count, double *to);

} // namespace nf::kmeans

#endif
