/* The main loop of the GEMM filter on any GPU with tensor cores: mma.sync, from fp16 operands with
 * float32 sums. gemm.cuh describes the epilogue.
 *
 * A block takes a tile of rows, and each of its warps 32 of them, against a span of columns in
 * steps of four octets. Both operands pass through a ring in shared memory: by cp.async from
 * compute capability 8.0 on, and before that by way of registers. Where two blocks fit on a
 * multiprocessor, one multiplies while the other runs its epilogue. */
#ifndef NF_ENGINES_NEAREST_CUDA_MMA_CUH
#define NF_ENGINES_NEAREST_CUDA_MMA_CUH

#include "engines/nearest/cuda/scores.cuh"

namespace nf::gemm {

constexpr int EPILOGUES = ROW_TILE / WARP_ROWS * WARP; /* that take a tile of rows */
constexpr int MMA_THREADS = EPILOGUES / 2, STEP_OCTETS = 4;
static_assert(MMA_THREADS == SPAN && SPAN == ROW_TILE, "a thread fetches a row and a column");

struct mma_stage {
    uint4 rows[STEP_OCTETS][SPAN], columns[STEP_OCTETS][SPAN];
};

__host__ __device__ constexpr int stages_for(int capability) {
    return capability >= 80 ? 3 : 2;
}

__device__ inline unsigned address_of(const void *shared) {
    return unsigned(__cvta_generic_to_shared(shared));
}

#ifdef __CUDA_ARCH__

constexpr int STAGES = stages_for(__CUDA_ARCH__ / 10);

/* Brings the steps of span after span. Octets past the last are zeros. */
class operand_ring {
  public:
    __device__ operand_ring(const operands &job, int tile, span_range spans, mma_stage *stages)
        : job_(job), spans_(spans), stages_(stages),
          rows_(job.rows + int64_t(tile) * job.octets * ROW_TILE + threadIdx.x) {
        start_span();
        for (int at = 0; at < STAGES - 1; at++) fetch(stages[at]);
    }

#if __CUDA_ARCH__ >= 800
    __device__ ~operand_ring() {
        asm volatile("cp.async.wait_all;" ::: "memory");
    }
#endif

    /* The whole block calls it, once it has read the stage before. */
    __device__ const mma_stage &next() {
        mma_stage &now = stages_[turn_ % STAGES];
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
#else
#pragma unroll
        for (int at = 0; at < STEP_OCTETS; at++) {
            now.rows[at][threadIdx.x] = held_[0][at];
            now.columns[at][threadIdx.x] = held_[1][at];
        }
#endif
        __syncthreads();
        fetch(stages_[(turn_++ + STAGES - 1) % STAGES]);
        return now;
    }

  private:
    __device__ void start_span() {
        const int span = min(spans_.first++, spans_.end - 1);
        columns_ = job_.columns + int64_t(span / TILE_SPANS) * job_.octets * COLUMN_TILE +
                   span % TILE_SPANS * SPAN + threadIdx.x;
        octet_ = 0;
    }

    __device__ void copy(uint4 &to, [[maybe_unused]] uint4 &held, const uint4 *from, bool exists) {
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address_of(&to)),
                     "l"(from), "r"(exists ? 16 : 0));
#else
        held = exists ? __ldg(from) : uint4{};
#endif
    }

    __device__ void fetch(mma_stage &to) {
        const uint4 *rows = rows_ + octet_ * ROW_TILE, *columns = columns_ + octet_ * COLUMN_TILE;
        const bool is_whole = octet_ + STEP_OCTETS <= job_.octets;
#pragma unroll
        for (int at = 0; at < STEP_OCTETS; at++) {
            const bool exists = at < DEPTH_STEP / 8 || is_whole;
            copy(to.rows[at][threadIdx.x], held_[0][at], rows + at * ROW_TILE, exists);
            copy(to.columns[at][threadIdx.x], held_[1][at], columns + at * COLUMN_TILE, exists);
        }
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.commit_group;");
#endif
        if ((octet_ += STEP_OCTETS) >= job_.octets) start_span();
    }

    const operands &job_;
    span_range spans_;
    mma_stage *stages_;
    const uint4 *rows_, *columns_;
    int octet_;
    unsigned turn_ = 0;
    uint4 held_[2][STEP_OCTETS];
};

/* A warp's operands of two octets: 16 rows, or 16 columns, in each uint4. */
class fragments {
  public:
    __device__ fragments(const mma_stage &stage, int octet) {
        const int lane = lane_id(), first_row = int(threadIdx.x) - lane;
#pragma unroll
        for (int at = 0; at < 2; at++)
            rows_[at] = load(stage.rows[octet + lane / 16][first_row + 16 * at + lane % 16]);
#pragma unroll
        for (int at = 0; at < SPAN / 16; at++)
            columns_[at] =
                load(stage.columns[octet + lane / 8 % 2][16 * at + lane / 16 * 8 + lane % 8]);
    }

    __device__ void multiply(float (&sums)[2][SPAN_PRODUCTS]) const {
#pragma unroll
        for (int at = 0; at < SPAN / 16; at++)
#pragma unroll
            for (int half = 0; half < 2; half++) {
                multiply_add(sums[half] + 8 * at, rows_[half], columns_[at].x, columns_[at].y);
                multiply_add(sums[half] + 8 * at + 4, rows_[half], columns_[at].z, columns_[at].w);
            }
    }

  private:
    __device__ static uint4 load(const uint4 &lanes_row) {
        uint4 four;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(four.x), "=r"(four.y), "=r"(four.z), "=r"(four.w)
                     : "r"(address_of(&lanes_row))
                     : "memory");
        return four;
    }

    __device__ static void multiply_add(float *sums, uint4 rows, unsigned first, unsigned second) {
#if __CUDA_ARCH__ >= 800
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
            "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%8}, "
            "{%0, %1, %2, %3};\n"
            "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%9}, "
            "{%0, %1, %2, %3};"
#endif
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w), "r"(first), "r"(second));
    }

    uint4 rows_[2], columns_[SPAN / 16];
};

#endif

template <class Epilogue>
__global__ void __launch_bounds__(MMA_THREADS, 2)
    gemm_filter_mma([[maybe_unused]] const __grid_constant__ typename Epilogue::job job,
                    [[maybe_unused]] int first_tile) {
#ifdef __CUDA_ARCH__
    extern __shared__ mma_stage stages[];
    __shared__ typename Epilogue::shared shared;
    if (is_abandoned(job.abandoned)) return;
    const int tile = first_tile + int(blockIdx.x), own = int(threadIdx.x);
    const int first_row = tile * ROW_TILE + own - lane_id();
    const span_range spans = job.own_spans();
    operand_ring ring(job, tile, spans, stages);
    Epilogue upper(job, *job.stats, {job.row_terms, first_row}, shared, own);
    Epilogue lower(job, *job.stats, {job.row_terms, first_row + WARP_ROWS}, shared,
                   MMA_THREADS + own);
    const mma_stage *stage = &ring.next();
    for (int span = spans.first; span < spans.end; span++) {
        float sums[2][SPAN_PRODUCTS] = {};
        /* Each half of a step loads while the other multiplies. */
        fragments first(*stage, 0);
#pragma unroll 1
        for (int octet = 0; octet < job.octets; octet += STEP_OCTETS) {
            const fragments second(*stage, 2);
            first.multiply(sums);
            stage = &ring.next();
            first = {*stage, 0};
            second.multiply(sums);
        }
        const typename Epilogue::span terms = {job, span};
        upper.take(terms, sums[0]);
        lower.take(terms, sums[1]);
    }
    Epilogue::report(job, upper.finish(job) + lower.finish(job));
#endif
}

} // namespace nf::gemm

#endif
