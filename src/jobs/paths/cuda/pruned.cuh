/* Pruned min-plus product:
 *     C[i, j] = min(C[i, j], A[i, k] + B[k, j]) for k with A[i, k] + min_j B[k, j] < max_j C[i, j],
 * where j runs over a span. jobs/paths/ops.h says why that is exact. The panels are as in
 * product.cuh.
 *
 * A warp keeps some rows of a tile in registers, 16 bytes of each per lane. Its lanes test one
 * pivot each, and then all apply those that passed. */
#ifndef NF_JOBS_PATHS_CUDA_PRUNED_CUH
#define NF_JOBS_PATHS_CUDA_PRUNED_CUH

#include "jobs/paths/cuda/kernels.cuh"

namespace nf::paths {

constexpr int PRUNED_THREADS = 512, SAMPLED_ROWS = TILE_THREADS / WARP;

template <class Real>
struct alignas(16) slice {
    static constexpr int SIZE = 16 / sizeof(Real), SPAN_COLUMNS = WARP * SIZE;
    Real at[SIZE];

    static __device__ slice of(const Real *words) {
        return *reinterpret_cast<const slice *>(words);
    }

    __device__ Real most_in_warp() const {
        Real most = at[0];
#pragma unroll
        for (int c = 1; c < SIZE; c++) most = max(most, at[c]);
        return warp_max(most);
    }

    __device__ Real least_in_warp() const {
        slice opposite;
#pragma unroll
        for (int c = 0; c < SIZE; c++) opposite.at[c] = -at[c];
        return -opposite.most_in_warp();
    }
};

/* A block takes a span of columns. It finds the least of each of the round's lines there, and
 * counts the pivots that some of the pivots' own rows would keep. */
template <class Real>
__global__ void __launch_bounds__(TILE_THREADS)
    survey_round(panel<Real> left_of_pivots, panel<Real> pivot_rows, panel<Real> right,
                 panel<Real> minima, form_statistics *statistics) {
    using slice = slice<Real>;
    __shared__ Real least[BLOCK];
    const int warp = int(threadIdx.x / WARP);
    const int64_t place = int64_t(blockIdx.x) * slice::SPAN_COLUMNS + lane_id() * slice::SIZE;
    slice lines[BLOCK / SAMPLED_ROWS];
#pragma unroll
    for (int at = 0; at < BLOCK / SAMPLED_ROWS; at++)
        lines[at] = slice::of(right.from(at * SAMPLED_ROWS + warp, place).words);
    const int row = (warp * BLOCK / SAMPLED_ROWS + blockIdx.x) % BLOCK;
    const Real most = slice::of(pivot_rows.from(row, place).words).most_in_warp();
#pragma unroll
    for (int at = 0; at < BLOCK / SAMPLED_ROWS; at++) {
        const Real found = lines[at].least_in_warp();
        if (lane_id() == 0) least[at * SAMPLED_ROWS + warp] = found;
    }
    __syncthreads();
    if (threadIdx.x < BLOCK) *minima.from(blockIdx.x, threadIdx.x).words = least[threadIdx.x];
    int kept = 0;
#pragma unroll
    for (int k = lane_id(); k < BLOCK; k += WARP)
        kept += *left_of_pivots.from(k, row).words + least[k] < most;
    kept = lanes_sum(kept);
    if (lane_id() == 0) atomicAdd(&statistics->kept, kept);
}

template <class Real>
class pruned_tile {
    using slice = paths::slice<Real>;

  public:
    static constexpr int SIDE = slice::SPAN_COLUMNS, ROWS = SIDE * WARP / PRUNED_THREADS;

    /* The lines of WARP pivots. A left line's slices are XOR-swizzled, so that the lanes, which
     * read down a column, meet different banks. */
    struct stage {
        slice lefts[WARP][WARP], rights[WARP][WARP];
    };
    static_assert(2 * sizeof(stage) <= 64 << 10, "all that compute capability 7.5 gives a block");

    __device__ pruned_tile(matrix_view<Real> matrix, int64_t top, int64_t edge)
        : n_(matrix.n), first_row_(int(threadIdx.x / WARP) * ROWS),
          rows_(int(nf_min(SIDE, n_ - top)) - first_row_), columns_(int(nf_min(SIDE, n_ - edge))),
          corner_(matrix.cells + (top + first_row_) * n_ + edge) {
        each_cell(
            [&](Real &own, Real *cell, bool inside, int) { own = inside ? *cell : -INFINITY; });
    }

    __device__ void multiply(stage *stages, panel<Real> left, panel<Real> right, const Real *minima,
                             int pivots) {
        fetch(stages[0], left, right, 0);
        for (int line = 0, now = 0; line < pivots; line += WARP, now ^= 1) {
            const Real least = minima[line + lane_id()];
            if (line % BLOCK == 0) {
#pragma unroll
                for (int r = 0; r < ROWS; r++) most_[r] = own_[r].most_in_warp();
            }
            __pipeline_wait_prior(0);
            __syncthreads();
            if (line + WARP < pivots) fetch(stages[now ^ 1], left, right, line + WARP);
            relax(stages[now], least);
        }
    }

    __device__ void store() {
        asm volatile("" : "+l"(corner_), "+r"(rows_)); /* or every address stays in a register */
        each_cell([&](Real &own, Real *cell, bool inside, int r) {
            if (inside && touched_ >> r & 1) *cell = own;
        });
    }

  private:
    template <class Visit>
    __device__ void each_cell(Visit visit) {
#pragma unroll
        for (int at = 0; at < ROWS * slice::SIZE; at++) {
            const int r = at / slice::SIZE, c = at % slice::SIZE;
            const int column = column_at_place(lane_id() * slice::SIZE + c);
            visit(own_[r].at[c], corner_ + r * n_ + column, r < rows_ && column < columns_, r);
        }
    }

    /* The panels have one pitch, and far fewer than 2^32 words. */
    static __device__ void fetch(stage &to, panel<Real> left, panel<Real> right, int line) {
        const unsigned pitch = unsigned(left.pitch); /* 64 bits would take twice the instructions */
#pragma unroll
        for (int pass = 0; pass < WARP; pass += PRUNED_THREADS / WARP) {
            const int k = pass + int(threadIdx.x / WARP);
            const unsigned at = (line + k) * pitch + lane_id() * slice::SIZE;
            __pipeline_memcpy_async(&to.lefts[k][lane_id() ^ k], left.words + at, 16);
            __pipeline_memcpy_async(&to.rights[k][lane_id()], right.words + at, 16);
        }
        __pipeline_commit();
    }

    __device__ void relax(const stage &from, Real least) {
#pragma unroll
        for (int part = 0; part < ROWS / slice::SIZE; part++) {
            const slice to = from.lefts[lane_id()][(first_row_ / slice::SIZE + part) ^ lane_id()];
#pragma unroll
            for (int at = 0; at < slice::SIZE; at++) {
                const int r = part * slice::SIZE + at;
                unsigned kept = __ballot_sync(ALL_LANES, to.at[at] + least < most_[r]);
                if (!kept) continue;
                touched_ |= 1U << r;
                do {
                    const int k = WARP - 1 - __clz(int(kept));
                    kept ^= 1U << k;
                    const Real there = __shfl_sync(ALL_LANES, to.at[at], k);
                    const slice onward = from.rights[k][lane_id()];
#pragma unroll
                    for (int c = 0; c < slice::SIZE; c++)
                        own_[r].at[c] =
                            any_reals<Real>::lesser(own_[r].at[c], there + onward.at[c]);
                } while (kept);
            }
        }
    }

    const int64_t n_;
    int first_row_, rows_, columns_;
    Real *corner_;
    slice own_[ROWS];
    Real most_[ROWS];
    unsigned touched_ = 0;
};

template <class Real>
__global__ void __launch_bounds__(PRUNED_THREADS, 2)
    update_pruned(matrix_view<Real> matrix, region cells, panel<Real> left, panel<Real> right,
                  panel<Real> minima, int pivots, form_choice choice, const int *abandoned) {
    using tile = pruned_tile<Real>;
    extern __shared__ int4 stages[];
    int64_t top, edge;
    if (!cells.find_tile(tile::SIDE, &top, &edge) || !matrix.keeps(top, edge)) return;
    if (choice.chosen() != form::pruned || is_abandoned(abandoned)) return;
    tile own(matrix, top, edge);
    own.multiply(reinterpret_cast<typename tile::stage *>(stages), left.from(0, top),
                 right.from(0, edge), minima.from(edge / tile::SIDE, 0).words, pivots);
    own.store();
}

} // namespace nf::paths

#endif
