/* The main loop of the GEMM filter on any GPU with tensor cores: mma.sync, from fp16 operands with
 * float32 sums. gemm.cuh describes the epilogue.
 *
 * A block takes a tile of rows, and each of its warps 32 of them, against a span of columns in
 * steps of four octets. The columns pass through a ring in shared memory, by cp.async from compute
 * capability 8.0 on, and before that by way of registers. A warp shares its rows with no other, so
 * they go straight to registers, a step ahead. Two blocks share a multiprocessor: one multiplies
 * while the other runs its epilogue. */
#ifndef NF_ENGINES_NEAREST_CUDA_MMA_CUH
#define NF_ENGINES_NEAREST_CUDA_MMA_CUH

#include <cuda_pipeline.h>

#include "engines/nearest/cuda/scores.cuh"

namespace nf::gemm {

constexpr int EPILOGUES = ROW_TILE / WARP_ROWS * WARP; /* that take a tile of rows */
constexpr int MMA_THREADS = EPILOGUES / 2, STEP_OCTETS = STREAMS;
static_assert(MMA_THREADS == SPAN, "a thread fetches a column");

#if __CUDA_ARCH__ >= 800
constexpr bool COPIES_ASYNC = true;
#else
constexpr bool COPIES_ASYNC = false;
#endif
constexpr int STAGES = COPIES_ASYNC ? 3 : 2;

/* Four halves of two rows and of a column. Their order is free, as long as the operands agree. */
__device__ inline void multiply_add(float *sums, uint2 upper, uint2 lower, uint2 column) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%8}, "
        "{%0, %1, %2, %3};\n"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%9}, "
        "{%0, %1, %2, %3};"
#endif
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x), "r"(column.y));
}

/* Swizzled, so that the four octets of two columns lie in different banks. */
__device__ inline int place_in_stage(int octet, int column) {
    return octet * SPAN + (column ^ 2 * octet);
}

/* Brings a thread's column of each step, span after span. */
class column_feed {
  public:
    __device__ column_feed(const operands &job, span_range spans) : job_(job), spans_(spans) {}

    /* Octets past the last repeat it, and meet zeros in the rows. */
    __device__ void start(uint4 *stage) {
        const int span = min(spans_.first, spans_.end - 1), own = int(threadIdx.x);
        const uint4 *column = job_.columns +
                              int64_t(span / TILE_SPANS) * job_.octets * COLUMN_TILE +
                              span % TILE_SPANS * SPAN + own;
#pragma unroll
        for (int at = 0; at < STEP_OCTETS; at++) {
            const uint4 *from = column + min(octet_ + at, job_.octets - 1) * COLUMN_TILE;
            if constexpr (COPIES_ASYNC)
                __pipeline_memcpy_async(stage + place_in_stage(at, own), from, sizeof *from);
            else
                held_[at] = __ldg(from);
        }
        if constexpr (COPIES_ASYNC) __pipeline_commit();
        if ((octet_ += STEP_OCTETS) >= job_.octets) octet_ = 0, spans_.first++;
    }

    /* After it and a barrier, the next step's stage is whole. */
    __device__ void finish(uint4 *stage) const {
        if constexpr (COPIES_ASYNC) {
            __pipeline_wait_prior(STAGES - 2);
        } else {
#pragma unroll
            for (int at = 0; at < STEP_OCTETS; at++)
                stage[place_in_stage(at, int(threadIdx.x))] = held_[at];
        }
    }

  private:
    const operands &job_;
    span_range spans_;
    int octet_ = 0;
    uint4 held_[STEP_OCTETS];
};

/* A lane's octet of a step, of every eighth of its warp's rows. */
struct row_octets {
    uint4 at[4];

    __device__ row_octets(const uint4 *lanes_first, int octet, int octets) {
        const bool exists = octet + lane_id() % STREAMS < octets;
#pragma unroll
        for (int row = 0; row < 4; row++)
            at[row] = exists ? __ldg(lanes_first + octet * ROW_TILE + 8 * row) : uint4{};
    }
};

__device__ inline void multiply_step(float (&sums)[2][SPAN_PRODUCTS], const row_octets &rows,
                                     const uint4 *stage) {
    stage += place_in_stage(lane_id() % STREAMS, lane_id() / STREAMS);
#pragma unroll
    for (int eight = 0; eight < SPAN / 8; eight++) {
        const uint4 c = stage[8 * eight];
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const uint4 a = rows.at[2 * half], b = rows.at[2 * half + 1];
            multiply_add(sums[half] + 4 * eight, {a.x, a.y}, {b.x, b.y}, {c.x, c.y});
            multiply_add(sums[half] + 4 * eight, {a.z, a.w}, {b.z, b.w}, {c.z, c.w});
        }
    }
}

template <class Epilogue>
__global__ void __launch_bounds__(MMA_THREADS, 2)
    gemm_filter_mma(const __grid_constant__ typename Epilogue::job job, int first_tile) {
    __shared__ uint4 stages[STAGES][STEP_OCTETS * SPAN];
    __shared__ typename Epilogue::shared shared;
    if (is_abandoned(job.abandoned)) return;
    const int tile = first_tile + int(blockIdx.x), own = int(threadIdx.x);
    const int warp_row = own / WARP * 2 * WARP_ROWS, first_row = tile * ROW_TILE + warp_row;
    const uint4 *rows = job.rows + (int64_t(tile) * job.octets + own % STREAMS) * ROW_TILE +
                        warp_row + lane_id() / STREAMS;
    const span_range spans = job.own_spans();
    column_feed feed(job, spans);
#pragma unroll
    for (int at = 0; at < STAGES - 1; at++) feed.start(stages[at]);
    row_octets next(rows, 0, job.octets);
    Epilogue upper(job, *job.stats, {job.row_terms, first_row}, shared, own);
    Epilogue lower(job, *job.stats, {job.row_terms, first_row + WARP_ROWS}, shared,
                   MMA_THREADS + own);
    feed.finish(stages[0]);

    int stage = 0, freed = STAGES - 1;
    for (int span = spans.first; span < spans.end; span++) {
        float sums[2][SPAN_PRODUCTS] = {};
#pragma unroll 1
        for (int octet = STEP_OCTETS; octet - STEP_OCTETS < job.octets; octet += STEP_OCTETS) {
            __syncthreads();
            const row_octets now = next;
            feed.start(stages[freed]);
            next = {rows, octet < job.octets ? octet : 0, job.octets};
            multiply_step(sums, now, stages[stage]);
            feed.finish(stages[freed]);
            freed = stage;
            stage = stage + 1 < STAGES ? stage + 1 : 0;
        }
        const typename Epilogue::span terms = {job, span};
        upper.take(terms, sums[0]);
        lower.take(terms, sums[1]);
    }
    Epilogue::report(job, upper.finish(job) + lower.finish(job));
    if constexpr (COPIES_ASYNC) __pipeline_wait_prior(0);
}

} // namespace nf::gemm

#endif
