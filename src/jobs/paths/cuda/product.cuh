/* The min-plus (tropical) GEMM for one square tile: C[i, j] = min_k A[i, k] + B[k, j]. Both panels
 * hold one line of nodes per pivot k. They pass through shared memory, double-buffered, and C stays
 * in registers. */
#ifndef NF_JOBS_PATHS_CUDA_PRODUCT_CUH
#define NF_JOBS_PATHS_CUDA_PRODUCT_CUH

#include <cuda_pipeline.h>

#include "jobs/paths/cuda/ops.cuh"

namespace nf::paths {

/* An Arithmetic gives the type of a panel's word, which holds PIVOTS pivots; `relax`, which is
 * min(least, a + b, c + d); and the distance that a sum stands for. */
template <class Real>
struct any_reals {
    using word = Real;
    static constexpr int PIVOTS = 1;
    static constexpr Real NONE = INFINITY;
    static __device__ Real relax(Real least, Real a, Real b, Real c, Real d) {
        return lesser(lesser(least, a + b), c + d);
    }
    static __device__ Real distance(Real sum) {
        return sum;
    }
    /* For doubles, min would spend instructions on NaN. */
    static __device__ Real lesser(Real a, Real b) {
        return sizeof(Real) == sizeof(float) ? min(a, b) : b < a ? b : a;
    }
};

/* Non-negative floats order as integers, whose minimum of three is one instruction on Hopper. */
struct unsigned_floats : any_reals<float> {
    static __device__ float relax(float least, float a, float b, float c, float d) {
        return __int_as_float(
            __vimin3_s32(__float_as_int(least), __float_as_int(a + b), __float_as_int(c + d)));
    }
};

/* The two 16-bit lanes are neighbouring pivots, so tiles keep their shape and the matrix its type.
 */
struct narrow_pairs {
    using word = unsigned;
    static constexpr int PIVOTS = 2;
    static constexpr unsigned NONE = NF_NARROW_INFINITY * 0x10001U;
    static __device__ word relax(word least, word a, word b, word c, word d) {
        return __viaddmin_u16x2(c, d, __viaddmin_u16x2(a, b, least));
    }
    static __device__ float distance(word sums) {
        const unsigned sum = min(sums & 0xffffU, sums >> 16);
        return sum < NF_NARROW_INFINITY ? float(sum) : INFINITY;
    }
};

/* A block is ACROSS x ACROSS threads. Each holds QUADS x QUADS squares of 4 x 4 sums, which lie
 * SPAN apart in the panels. */
constexpr int ACROSS = 16, TILE_THREADS = ACROSS * ACROSS, SPAN = 4 * ACROSS;
constexpr int STAGE_WORDS = 16; /* of depth */

__device__ inline int thread_row() {
    return int(threadIdx.x / ACROSS);
}

__device__ inline int thread_column() {
    return int(threadIdx.x % ACROSS);
}

/* Where a column lies in a right panel. A thread's quad is then four columns ACROSS apart, so that
 * a warp touches the matrix in whole runs, however its rows are aligned. */
__device__ inline int64_t place_of_column(int64_t column) {
    const int within = int(column % SPAN);
    return column - within + within % ACROSS * 4 + within / ACROSS;
}

__device__ inline int column_at_place(int place) {
    const int within = place % SPAN;
    return place - within + within % 4 * ACROSS + within / 4;
}

/* Pivot by pivot: a line of `pitch` words, one a node. */
template <class Word>
struct panel {
    Word *words;
    int64_t pitch;

    __host__ __device__ panel from(int64_t line, int64_t node) const {
        return {words + line * pitch + node, pitch};
    }
};

template <class Arithmetic, int QUADS>
struct tile {
    using word = typename Arithmetic::word;
    static constexpr int SIDE = QUADS * SPAN, OWN = 4 * QUADS;
    using stage = word[STAGE_WORDS][SIDE];

    word sums[OWN][OWN];

    /* `depth` is in words, and a multiple of STAGE_WORDS. */
    __device__ __forceinline__ void multiply(panel<word> left, panel<word> right, int depth) {
        __shared__ __align__(16) stage lefts[2], rights[2];
#pragma unroll
        for (int at = 0; at < OWN * OWN; at++) sums[at / OWN][at % OWN] = Arithmetic::NONE;
        fetch(lefts[0], left, rights[0], right, 0);
        for (int line = 0, now = 0; line < depth; line += STAGE_WORDS, now ^= 1) {
            __pipeline_wait_prior(0);
            __syncthreads();
            if (line + STAGE_WORDS < depth)
                fetch(lefts[now ^ 1], left, rights[now ^ 1], right, line + STAGE_WORDS);
#pragma unroll
            for (int k = 0; k < STAGE_WORDS; k += 2) relax_two(lefts[now], rights[now], k);
        }
    }

  private:
    static __device__ void fetch(stage &lefts, panel<word> left, stage &rights, panel<word> right,
                                 int line) {
        constexpr int PIECE = 16 / sizeof(word), PIECES_PER_LINE = SIDE / PIECE;
        const int node = threadIdx.x % PIECES_PER_LINE * PIECE;
#pragma unroll
        for (int pass = 0; pass < STAGE_WORDS; pass += TILE_THREADS / PIECES_PER_LINE) {
            const int k = pass + threadIdx.x / PIECES_PER_LINE;
            __pipeline_memcpy_async(&lefts[k][node], left.from(line + k, node).words, 16);
            __pipeline_memcpy_async(&rights[k][node], right.from(line + k, node).words, 16);
        }
        __pipeline_commit();
    }

    __device__ __forceinline__ void relax_two(const stage &lefts, const stage &rights, int k) {
        quad<word> to[2][QUADS], onward[2][QUADS];
#pragma unroll
        for (int at = 0; at < 2 * QUADS; at++) {
            const int line = at % 2, part = at / 2;
            to[line][part] = quad_at(&lefts[k + line][part * SPAN + 4 * thread_row()]);
            onward[line][part] = quad_at(&rights[k + line][part * SPAN + 4 * thread_column()]);
        }
#pragma unroll
        for (int at = 0; at < OWN * OWN; at++) {
            const int r = at / OWN, c = at % OWN;
            sums[r][c] =
                Arithmetic::relax(sums[r][c], to[0][r / 4].at[r % 4], onward[0][c / 4].at[c % 4],
                                  to[1][r / 4].at[r % 4], onward[1][c / 4].at[c % 4]);
        }
    }
};

} // namespace nf::paths

#endif
