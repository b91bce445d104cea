/* SYRK on float64 tensor cores: X^T X for a row-major table X, which is most of the work in a tall
 * PCA. Rows are copied to shared memory as they are, two stages ahead, and centred on their way
 * into the tensor cores. The upper tiles go to plan::parts (tiles.cuh). */
#include <cuda_pipeline_primitives.h>

#include "engines/linalg/cuda/tiles.cuh"

namespace nf::linalg {
namespace {

constexpr int THREADS = 2 * SQUARE; /* each copies one column of the two operands */
constexpr int STAGES = 4, DOWN = 4;

template <class Real>
struct stage {
    static constexpr int PITCH = THREADS + 32 / sizeof(Real); /* spreads 4 terms over the banks */
    Real at[DEPTH][PITCH];
};

/* A lane reads two neighbouring columns at once. They serve as rows g and g + 8 of a, or as column
 * g of two b's. */
template <class Real, bool SCALED>
struct column_pair {
    struct alignas(2 * sizeof(Real)) stored {
        Real first, second;
    };
    double2 shift = {0, 0}, factor = {1, 1};

    __device__ void open(const nf_matrix &transposed, int64_t column) {
        const int64_t first = nf_min(column, transposed.rows - 1);
        const int64_t second = nf_min(column + 1, transposed.rows - 1);
        if (transposed.shift) shift = {transposed.shift[first], transposed.shift[second]};
        if (SCALED) factor = {transposed.factor[first], transposed.factor[second]};
    }

    __device__ double2 read(const Real *from) const {
        const stored both = *reinterpret_cast<const stored *>(from);
        const double2 centred = {both.first - shift.x, both.second - shift.y};
        return SCALED ? double2{centred.x * factor.x, centred.y * factor.y} : centred;
    }
};

template <int STRIPS, class Real, class Pair>
__device__ __forceinline__ void add_stage(double (&sums)[DOWN][ACROSS][4], const stage<Real> &terms,
                                          const Pair (&down)[DOWN], int own_left,
                                          const Pair (&across)[ACROSS / 2], int own_right) {
#pragma unroll
    for (int first = 0; first < DEPTH; first += 8) {
        const Real *early = terms.at[first + lane_t()], *late = terms.at[first + lane_t() + 4];
        double2 b[ACROSS / 2][2];
#pragma unroll
        for (int j = 0; j < ACROSS / 2; j++) {
            b[j][0] = across[j].read(early + own_right + 16 * j);
            b[j][1] = across[j].read(late + own_right + 16 * j);
        }
#pragma unroll
        for (int i = 0; i < STRIPS; i++) {
            const double2 one = down[i].read(early + own_left + 16 * i);
            const double2 other = down[i].read(late + own_left + 16 * i);
            const double a[4] = {one.x, one.y, other.x, other.y};
#pragma unroll
            for (int j = 0; j < ACROSS / 2; j++) {
                mma(sums[i][2 * j], a, b[j][0].x, b[j][1].x);
                mma(sums[i][2 * j + 1], a, b[j][0].y, b[j][1].y);
            }
        }
    }
}

__device__ void store_sums(const double (&sums)[DOWN][ACROSS][4], double *to) {
#pragma unroll
    for (int i = 0; i < DOWN; i++)
#pragma unroll
        for (int at = 0; at < 2 * ACROSS; at++) {
            const int j = at / 4, entry = at % 4, row = 16 * i + 2 * lane_g() + entry / 2;
            reinterpret_cast<double2 *>(to + row * SQUARE + 16 * j)[mma_column(entry)] = {
                sums[i][2 * j][entry], sums[i][2 * j + 1][entry]};
        }
}

template <class Real, bool SCALED>
__global__ void __launch_bounds__(THREADS, 1) syrk_tiles(const __grid_constant__ plan job) {
    extern __shared__ double2 memory[];
    stage<Real> *stages = reinterpret_cast<stage<Real> *>(memory);
    const nf_matrix &transposed = job.left;
    const nf_tile_index place = nf_tile_place(blockIdx.x, job.across, true);
    const int64_t top = place.row * SQUARE, left = place.column * SQUARE;
    const bool on_diagonal = top == left;
    /* Warps w and w + 4 share a tensor core, and so an even share of the upper triangle. */
    const int thread = int(threadIdx.x), warp = thread / WARP;
    const int warp_top = warp / 4 * 16 * DOWN, warp_left = (warp < 4 ? warp : 7 - warp) * STRIP;
    const int strips = on_diagonal ? (warp_left + STRIP - warp_top) / 16 : DOWN;
    const int own_left = warp_top + 2 * lane_g();
    const int own_right = (on_diagonal ? 0 : SQUARE) + warp_left + 2 * lane_g();
    column_pair<Real, SCALED> down[DOWN], across[ACROSS / 2];
#pragma unroll
    for (int i = 0; i < DOWN; i++) down[i].open(transposed, top + own_left + 16 * i);
#pragma unroll
    for (int j = 0; j < ACROSS / 2; j++)
        across[j].open(transposed, left + own_right % SQUARE + 16 * j);

    /* Columns past the table's last repeat it, and are dropped from the result. */
    const int64_t start = blockIdx.y * job.slice_depth;
    const int count = int(nf_min(job.slice_depth, transposed.columns - start) / DEPTH);
    const int64_t column = (thread < SQUARE ? top : left) + thread % SQUARE;
    const char *from = nf_matrix_at(&transposed, nf_min(column, transposed.rows - 1), start);
    const auto fetch_two = [&](int first) {
        for (int index = first; index < min(first + 2, count) && (thread < SQUARE || !on_diagonal);
             index++) {
#pragma unroll
            for (int term = 0; term < DEPTH; term++, from += transposed.column_step)
                __pipeline_memcpy_async(&stages[index % STAGES].at[term][thread], from,
                                        sizeof(Real));
        }
        __pipeline_commit();
    };

    double sums[DOWN][ACROSS][4] = {};
    fetch_two(0);
    for (int index = 0; index < count; index++) {
        const stage<Real> &terms = stages[index % STAGES];
        if (index % 2 == 0) {
            __pipeline_wait_prior(0);
            __syncthreads();
        }
        if (index % 2 == warp / 4) fetch_two(index / 2 * 2 + 2); /* its partner multiplies */
        if (strips >= DOWN)
            add_stage<DOWN>(sums, terms, down, own_left, across, own_right);
        else if (strips > 0)
            add_stage<DOWN / 2>(sums, terms, down, own_left, across, own_right);
    }
    const int64_t part = (blockIdx.y * job.tiles + blockIdx.x) * ROWS * SQUARE;
    store_sums(sums, job.parts + part + warp_top * SQUARE + warp_left);
}

} // namespace

bool suits_syrk(const nf_gpu *gpu, const plan &job) {
    const nf_matrix &transposed = job.left;
    return job.symmetric && !nf_is_row_major(&transposed) &&
           (transposed.by_row || (!transposed.shift && !transposed.factor)) &&
           size_t(gpu->most_shared_bytes) >= STAGES * sizeof(stage<double>);
}

nf_status launch_syrk(nf_context *context, const plan &job) {
    return with_real(job.left.dtype, [&](auto real) {
        using Real = decltype(real);
        return launch_shared(context,
                             job.left.factor ? syrk_tiles<Real, true> : syrk_tiles<Real, false>,
                             dim3(unsigned(job.tiles), unsigned(job.slices)), THREADS,
                             STAGES * sizeof(stage<Real>), job);
    });
}

} // namespace nf::linalg
