/* Converts framed rows and centres to the GEMM filter's fp16 operands, h = fp16(s x) for a power of
 * two s, and bounds the rounding error |x - h / s|. products.cuh has the layout. */
#include <cuda_fp16.h>

#include "jobs/kmeans/cuda/products.cuh"

namespace nf::kmeans {
namespace {

constexpr int POINT_LANES = 4;

/* Covers the rounding of a norm, for as many columns as the GEMM filter takes. */
constexpr float ROUNDED_UP = 1.005F;

/* Returns two halves, and leaves their residuals in `a` and `b`. */
__device__ unsigned take_halves(float &a, float &b) {
    const __half2 pair = __floats2half2_rn(a, b);
    a -= __low2float(pair);
    b -= __high2float(pair);
    return *reinterpret_cast<const unsigned *>(&pair);
}

__device__ uint4 take_octet(float4 &a, float4 &b) {
    return {take_halves(a.x, a.y), take_halves(a.z, a.w), take_halves(b.x, b.y),
            take_halves(b.z, b.w)};
}

__device__ float4 operator*(float4 x, float scale) {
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

template <class T>
__global__ void write_rows(framed_rows<T> rows, int64_t count, operand to, half_row *half_rows) {
    const int64_t row = first_item() / POINT_LANES;
    const auto quad_at = [&](int quad) {
        return row < count && quad < quads_of(rows.d) ? rows.quad(row, quad) : float4{};
    };
    const float norm = norm_of(quad_at, to.octets) * ROUNDED_UP + NF_UNDERFLOW;
    const float rounding = write_point<ROW_TILE, 0>(to, row, quad_at, norm, half_scale(norm));
    if (lane_id() % POINT_LANES == 0) half_rows[row] = {norm, rounding};
}

__global__ void write_centers(state gpu, int k, int quads, operand to) {
    const int64_t rank = first_item() / POINT_LANES, center = rank < k ? gpu.by_norm[rank] : 0;
    const auto quad_at = [&](int quad) {
        return rank < k && quad < quads ? gpu.framed[center * quads + quad] : float4{};
    };
    const float most = gpu.stats->most_norm, norm = norm_of(quad_at, to.octets);
    const float rounding = write_point<CENTER_TILE, 1>(to, rank, quad_at, norm, half_scale(most));
    const unsigned relative =
        warp_max(__float_as_uint(rounding / (norm / ROUNDED_UP + most * SMALL_CENTER)));
    if (lane_id() == 0) atomicMax(&gpu.stats->rounding, relative);
}

} // namespace

nf_status centers_to_fp16(nf_context *context, const nf_kmeans_job *job) {
    constexpr int BLOCK_THREADS = 64; /* there are few centres, so spread them out */
    const state &gpu = state_of(job);
    return launch(context, write_centers,
                  unsigned(nf_round_up(job->k, CENTER_TILE) * POINT_LANES / BLOCK_THREADS),
                  BLOCK_THREADS, gpu, int(job->k), int(quads_of(job->d)),
                  operand{gpu.half_centers, octets_of(job->d), gpu.parts});
}

nf_status rows_to_fp16(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                       const labelling &work) {
    return with_real(job->dtype, [&](auto real) {
        using T = decltype(real);
        return launch(context, write_rows<T>,
                      unsigned(nf_round_up(rows->count, ROW_TILE) * POINT_LANES / THREADS), THREADS,
                      framed_rows<T>(job, rows), rows->count,
                      operand{work.halves, octets_of(job->d), work.parts}, work.half_rows);
    });
}

} // namespace nf::kmeans
