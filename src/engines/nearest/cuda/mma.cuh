/* The main loop of the GEMM filter on any GPU with tensor cores: mma.sync, from fp16 operands with
 * float32 sums. The operands come straight through the L1 cache. gemm.cuh describes the epilogue.
 */
#ifndef NF_ENGINES_NEAREST_CUDA_MMA_CUH
#define NF_ENGINES_NEAREST_CUDA_MMA_CUH

#include "engines/nearest/cuda/scores.cuh"

namespace nf::gemm {

constexpr int MULTIPLIERS = ROW_TILE / WARP_ROWS * WARP; /* the threads that take a tile of rows */

__device__ inline void multiply_add(float *sums, unsigned upper_row, unsigned lower_row,
                                    unsigned column) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper_row), "r"(lower_row), "r"(column));
}

/* A lane's four halves of a step of 16. Their order is free, as long as both operands agree. */
__device__ inline const uint2 *lane_operand(const uint4 *first_row, int tile_rows) {
    const int stream = lane_id() % STREAMS;
    return reinterpret_cast<const uint2 *>(first_row + stream / 2 * tile_rows +
                                           lane_id() / STREAMS) +
           stream % 2;
}

template <class Epilogue>
__global__ void __launch_bounds__(MULTIPLIERS, 2) gemm_filter_mma(typename Epilogue::job job) {
    __shared__ typename Epilogue::shared shared;
    if (is_abandoned(job.abandoned)) return;
    const int warp_row = int(threadIdx.x) / WARP * WARP_ROWS;
    const uint2 *rows =
        lane_operand(job.rows + int64_t(blockIdx.x) * job.octets * ROW_TILE + warp_row, ROW_TILE);
    Epilogue epilogue(job, *job.stats, {job.row_terms, int(blockIdx.x) * ROW_TILE + warp_row},
                      shared);
    const span_range own = job.own_spans();
    for (int span = own.first; span < own.end; span++) {
        const int64_t tile = span * SPAN / COLUMN_TILE;
        const uint2 *columns = lane_operand(
            job.columns + tile * job.octets * COLUMN_TILE + span * SPAN % COLUMN_TILE, COLUMN_TILE);
        float products[SPAN_PRODUCTS] = {};
        for (int octet = 0; octet < job.octets; octet += 2) {
            const uint2 upper = __ldg(rows + 2 * octet * ROW_TILE);
            const uint2 lower = __ldg(rows + 2 * (octet * ROW_TILE + 8));
#pragma unroll
            for (int eight = 0; eight < SPAN / 8; eight++) {
                const uint2 column = __ldg(columns + 2 * (octet * COLUMN_TILE + 8 * eight));
                multiply_add(products + 4 * eight, upper.x, lower.x, column.x);
                multiply_add(products + 4 * eight, upper.y, lower.y, column.y);
            }
        }
        epilogue.take({job, span}, products);
    }
    Epilogue::report(job, epilogue.finish(job));
}

} // namespace nf::gemm

#endif
