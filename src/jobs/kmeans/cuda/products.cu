/* The GEMM filter for any GPU with tensor cores: scores |c|^2 / 2 - x.c by mma.sync, from fp16
 * operands with float32 sums. The operands (products.cuh) come straight through the L1 cache. */
#include "jobs/kmeans/cuda/products.cuh"

namespace nf::kmeans {
namespace {

static_assert(ROW_TILE == THREADS / WARP * WARP_ROWS, "a block takes a tile of rows");

__device__ void multiply_add(float *sums, unsigned upper_row, unsigned lower_row, unsigned center) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper_row), "r"(lower_row), "r"(center));
}

/* A lane's four halves of a step of 16. Their order is free, as long as both operands agree. */
__device__ const uint2 *lane_operand(const uint4 *first_row, int tile_rows) {
    const int stream = lane_id() % STREAMS;
    return reinterpret_cast<const uint2 *>(first_row + stream / 2 * tile_rows +
                                           lane_id() / STREAMS) +
           stream % 2;
}

__global__ void __launch_bounds__(THREADS, 2) gemm_filter_mma(gemm_job job) {
    __shared__ pair_epilogue<THREADS>::lists lists;
    if (is_abandoned(job.abandoned)) return;
    const int warp_row = int(threadIdx.x) / WARP * WARP_ROWS;
    const uint2 *rows = lane_operand(
        job.work.halves + int64_t(blockIdx.x) * job.octets * ROW_TILE + warp_row, ROW_TILE);
    pair_epilogue<THREADS> epilogue(job, *job.stats, {job, int(blockIdx.x) * ROW_TILE + warp_row},
                                    lists);
    for (int span = 0; span < job.spans; span++) {
        const int64_t tile = span * SPAN / CENTER_TILE;
        const uint2 *centers = lane_operand(
            job.centers + tile * job.octets * CENTER_TILE + span * SPAN % CENTER_TILE, CENTER_TILE);
        float products[SPAN_PRODUCTS] = {};
        for (int octet = 0; octet < job.octets; octet += 2) {
            const uint2 upper = __ldg(rows + 2 * octet * ROW_TILE);
            const uint2 lower = __ldg(rows + 2 * (octet * ROW_TILE + 8));
#pragma unroll
            for (int eight = 0; eight < SPAN / 8; eight++) {
                const uint2 center = __ldg(centers + 2 * (octet * CENTER_TILE + 8 * eight));
                multiply_add(products + 4 * eight, upper.x, lower.x, center.x);
                multiply_add(products + 4 * eight, upper.y, lower.y, center.y);
            }
        }
        epilogue.take({job, span}, products);
    }
    count_tied_centers(job, epilogue.finish(job));
}

/* Tensor cores truncate: each product and each partial sum, of at least four, may lose a last place
 * of the largest. The small products of a split come first, and its fourth is left out. */
float sum_error(int64_t d) {
    return float(1.3 * double(8 * octets_of(d)) + 4) * 0x1p-23F;
}

} // namespace

nf_status argmin_gemm(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const labelling &work) {
    const state &gpu = state_of(job);
    const gemm_job products = {work,
                               gpu.half_centers,
                               gpu.biases,
                               gpu.span_norms,
                               gpu.stats,
                               gpu.lengths,
                               context->gpu->abandoned,
                               int(rows->count),
                               int(nf_ceil_div(job->k, SPAN)),
                               work.parts * octets_of(job->d),
                               sum_error(job->d),
                               nf_reference_error(job->d)};
    if (has_hopper_gemm(context)) return launch_hopper_gemm(context, products);
    return launch(context, gemm_filter_mma, unsigned(nf_ceil_div(rows->count, ROW_TILE)), THREADS,
                  products);
}

} // namespace nf::kmeans
