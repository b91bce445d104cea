/* A sweep of one-sided block Jacobi, as two kernels a round. In the first, several thread blocks
 * form G = A A^T for a pair's NF_PAIR contiguous rows A, and the last of them to finish rotates
 * that into J G J^T. The second sets A = J A, as one GEMM. */
#include "engines/linalg/cuda/mma.cuh"
#include "engines/linalg/cuda/ops.cuh"

namespace nf::linalg {
namespace {

constexpr int THREADS = NF_BLOCK * NF_BLOCK, WARPS = THREADS / WARP;
constexpr int TILES = 6; /* of mma, which cover the upper triangle of a pair's Gram matrix */
constexpr int SUMS = TILES * 4 * WARP, OWN_SUMS = SUMS / THREADS;
constexpr int MOST_SHARES = 8,
              LEAST_COLUMNS_PER_SHARE = 128; /* of the blocks that measure a pair */
constexpr int FINDERS_PER_PROCESSOR = 2, APPLIERS_PER_PROCESSOR = 3;

struct alignas(128) pair_state {
    double rotation[NF_PAIR][NF_PAIR];
    double sums[MOST_SHARES][SUMS];
    unsigned arrived;
    int rotates;
};

struct round_job {
    nf_sweep sweep;
    pair_state *pairs;
    int round;
};

/* On sm_90 a kernel starts while the one before it still runs, and waits here for its end. */
__device__ void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ double *row_of_pair(const round_job &job, int row) {
    const nf_block_pair met = nf_pair_of(2 * int(gridDim.y), job.round, int(blockIdx.y));
    const int block = row < NF_BLOCK ? met.low : met.high;
    return nf_matrix_row(&job.sweep.rows, job.sweep.order[block * NF_BLOCK + row % NF_BLOCK]);
}

__device__ int tile_top(int tile) {
    return tile < 4 ? 0 : 16;
}

__device__ int tile_left(int tile) {
    return 8 * (tile < 4 ? tile : tile - 2);
}

/* The warps take runs of 8 columns in turn. */
__device__ void measure_columns(const round_job &job, double (&sums)[TILES][4]) {
    const double2 *rows[4];
#pragma unroll
    for (int at = 0; at < 4; at++)
        rows[at] =
            reinterpret_cast<const double2 *>(row_of_pair(job, 8 * at + lane_g())) + lane_t();
    await_earlier_kernel();
    constexpr int AHEAD = 4;
    const int runs = int(job.sweep.rows.columns / 8), stride = WARPS * int(gridDim.x);
    for (int run = int(first_item() / WARP); run < runs; run += AHEAD * stride) {
        double2 v[AHEAD][4];
#pragma unroll
        for (int at = 0; at < 4 * AHEAD; at++) {
            const int here = run + at / 4 * stride;
            v[at / 4][at % 4] = here < runs ? __ldcg(rows[at % 4] + 4 * here) : double2{0, 0};
        }
#pragma unroll
        for (int at = 0; at < AHEAD; at++) {
            if (run + at * stride >= runs) break;
#pragma unroll
            for (int tile = 0; tile < TILES; tile++) {
                const double2 upper = v[at][tile_top(tile) / 8],
                              lower = v[at][tile_top(tile) / 8 + 1];
                const double2 b = v[at][tile_left(tile) / 8];
                mma(sums[tile], {upper.x, lower.x, upper.y, lower.y}, b.x, b.y);
            }
        }
    }
}

/* Leaves a thread with the block's totals of sums threadIdx.x, and every THREADS further. */
__device__ void add_warps(const double (&sums)[TILES][4], double (*buffer)[SUMS],
                          double (&totals)[OWN_SUMS]) {
    const int warp = int(threadIdx.x) / WARP;
    double *own = buffer[warp / 2] + lane_id();
    for (int turn = 0; turn < 2; turn++) {
        if (warp % 2 == turn) {
#pragma unroll
            for (int at = 0; at < 4 * TILES; at++)
                own[at * WARP] = sums[at / 4][at % 4] + (turn ? own[at * WARP] : 0);
        }
        __syncthreads();
    }
#pragma unroll
    for (int at = 0; at < OWN_SUMS; at++) {
        const int sum = at * THREADS + int(threadIdx.x);
        totals[at] = (buffer[0][sum] + buffer[1][sum]) + (buffer[2][sum] + buffer[3][sum]);
    }
}

/* Returns whether this block is the pair's last, which then holds the totals of all, added in a
 * fixed order. */
__device__ bool add_blocks(pair_state *pair, double (&totals)[OWN_SUMS]) {
    bool last = gridDim.x == 1;
    if (!last) {
#pragma unroll
        for (int at = 0; at < OWN_SUMS; at++)
            __stcg(&pair->sums[blockIdx.x][at * THREADS + threadIdx.x], totals[at]);
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            last = atomicInc(&pair->arrived, gridDim.x - 1) == gridDim.x - 1;
            __threadfence();
        }
    }
    if (!__syncthreads_or(last)) return false;
    if (gridDim.x == 1) return true;
#pragma unroll
    for (int at = 0; at < OWN_SUMS; at++) {
        double shares[MOST_SHARES];
#pragma unroll
        for (unsigned share = 0; share < MOST_SHARES; share++)
            shares[share] =
                share < gridDim.x ? __ldcg(&pair->sums[share][at * THREADS + threadIdx.x]) : 0;
        totals[at] = ((shares[0] + shares[1]) + (shares[2] + shares[3])) +
                     ((shares[4] + shares[5]) + (shares[6] + shares[7]));
    }
    return true;
}

using square = double[NF_PAIR][NF_PAIR + 1];

__device__ void rotate_two(nf_rotation by, double &p, double &q) {
    const double new_p = fma(by.c, p, -by.s * q);
    q = fma(by.c, q, by.s * p);
    p = new_p;
}

/* Thread (i, j) takes the four entries where the two rows of rotation i cross the two columns of
 * rotation j. Each warp works out all the rotations of a turn for itself, so one barrier a turn is
 * enough. */
__device__ __forceinline__ void take_turn(int turn, double tolerance, const square &gram,
                                          square &next, square &rotation) {
    const int i = int(threadIdx.x) / NF_BLOCK, j = int(threadIdx.x) % NF_BLOCK;
    const int p = nf_lower_row(j, turn), q = p ^ turn;
    const int top = nf_lower_row(i, turn), bottom = top ^ turn;
    const double pp = gram[p][p], qq = gram[q][q], pq = gram[p][q];
    double entries[2][2] = {{gram[top][p], gram[top][q]}, {gram[bottom][p], gram[bottom][q]}};
    double rotated[2][2] = {{rotation[top][j], rotation[top][j + NF_BLOCK]},
                            {rotation[bottom][j], rotation[bottom][j + NF_BLOCK]}};
    nf_rotation across = nf_rotation_for(pp, qq, pq);
    if (!nf_needs_rotation(pp, qq, pq, tolerance)) across = {1, 0};
    const nf_rotation down = {__shfl_sync(ALL_LANES, across.c, i),
                              __shfl_sync(ALL_LANES, across.s, i)};
#pragma unroll
    for (int side = 0; side < 2; side++) rotate_two(across, entries[side][0], entries[side][1]);
#pragma unroll
    for (int side = 0; side < 2; side++) {
        rotate_two(down, entries[0][side], entries[1][side]);
        rotate_two(down, rotated[0][side], rotated[1][side]);
        next[top][side ? q : p] = entries[0][side];
        next[bottom][side ? q : p] = entries[1][side];
        rotation[top][j + side * NF_BLOCK] = rotated[0][side];
        rotation[bottom][j + side * NF_BLOCK] = rotated[1][side];
    }
    __syncthreads();
}

/* Turn t reads grams[t % 2]. The masks tell the compiler that the lower rows are the first block.
 */
__device__ void rotate_small(const round_job &job, square *grams, square &rotation) {
    const double tolerance = job.sweep.tolerance;
    for (int turn = nf_first_turn(job.round); turn < NF_BLOCK; turn++)
        take_turn(turn, tolerance, grams[turn % 2], grams[1 - turn % 2], rotation);
#pragma unroll 1
    for (int turn = 0; turn < NF_BLOCK; turn += 2) {
        take_turn(NF_BLOCK | (turn & (NF_BLOCK - 2)), tolerance, grams[0], grams[1], rotation);
        take_turn(NF_BLOCK | (turn & (NF_BLOCK - 2)) | 1, tolerance, grams[1], grams[0], rotation);
    }
}

/* Whether any of the rows that meet in this round need a rotation. */
__device__ bool has_work(const round_job &job, const square &gram) {
    bool needed = false;
    for (int at = int(threadIdx.x); at < NF_PAIR * NF_PAIR; at += THREADS) {
        const int p = at / NF_PAIR, q = at % NF_PAIR;
        if (p < q && (p ^ q) >= nf_first_turn(job.round))
            needed |= nf_needs_rotation(gram[p][p], gram[q][q], gram[p][q], job.sweep.tolerance);
    }
    return __syncthreads_or(needed);
}

__global__ void __launch_bounds__(THREADS, FINDERS_PER_PROCESSOR)
    find_rotations(const __grid_constant__ round_job job) {
    __shared__ union {
        double buffer[WARPS / 2][SUMS];
        square squares[3]; /* the Gram matrix before and after a turn, and the rotation */
    } shared;
    pair_state *pair = job.pairs + blockIdx.y;
    double sums[TILES][4] = {}, totals[OWN_SUMS];
    measure_columns(job, sums);
    add_warps(sums, shared.buffer, totals);
    if (!add_blocks(pair, totals)) return;

    square &gram = shared.squares[nf_first_turn(job.round) % 2], &rotation = shared.squares[2];
#pragma unroll
    for (int at = 0; at < OWN_SUMS; at++) {
        const int entry = (at * THREADS + int(threadIdx.x)) / WARP;
        const int row = tile_top(entry / 4) + mma_row(entry % 4);
        const int column = tile_left(entry / 4) + mma_column(entry % 4);
        if (row <= column) gram[row][column] = gram[column][row] = totals[at];
    }
    for (int row = int(threadIdx.x) / WARP; row < NF_PAIR; row += WARPS)
        rotation[row][lane_id()] = row == lane_id();
    __syncthreads();

    const bool rotates = has_work(job, gram);
    if (threadIdx.x == 0) pair->rotates = rotates;
    if (!rotates) return;
    if (threadIdx.x == 0) *job.sweep.latest = job.sweep.number;
    rotate_small(job, shared.squares, rotation);
    for (int row = int(threadIdx.x) / WARP; row < NF_PAIR; row += WARPS)
        pair->rotation[row][lane_id()] = rotation[row][lane_id()];
}

constexpr int APPLY_THREADS = 128;

/* A warp takes grains of 16 columns: the even ones as one tile of mma, and the odd ones as another.
 * It reads all of a grain before it writes any. */
__global__ void __launch_bounds__(APPLY_THREADS, APPLIERS_PER_PROCESSOR)
    apply_rotations(const __grid_constant__ round_job job) {
    __shared__ double *rows[NF_PAIR];
    if (threadIdx.x < NF_PAIR) rows[threadIdx.x] = row_of_pair(job, int(threadIdx.x));
    __syncthreads();
    await_earlier_kernel();
    const pair_state *pair = job.pairs + blockIdx.y;
    const int rotates = __ldcg(&pair->rotates);
    double2 weights[4][4]; /* by 8 rows and 8 terms */
#pragma unroll
    for (int at = 0; at < 16; at++)
        weights[at / 4][at % 4] = *reinterpret_cast<const double2 *>(
            &pair->rotation[at / 4 * 8 + lane_g()][at % 4 * 8 + 2 * lane_t()]);
    if (!rotates) return;

    const int grains = int(job.sweep.rows.columns / NF_ROW_GRAIN);
    for (int grain = int(first_item() / WARP); grain < grains; grain += int(item_stride() / WARP)) {
        const int first = grain * NF_ROW_GRAIN;
        double2 before[4][2];
#pragma unroll
        for (int at = 0; at < 8; at++)
            before[at / 2][at % 2] = __ldcg(reinterpret_cast<const double2 *>(
                                                rows[at / 2 * 8 + 2 * lane_t() + at % 2] + first) +
                                            lane_g());
#pragma unroll
        for (int half = 0; half < 2; half++) {
            double even[4] = {}, odd[4] = {};
#pragma unroll
            for (int k = 0; k < 4; k++) {
                const double2 upper = weights[2 * half][k], lower = weights[2 * half + 1][k];
                const double a[4] = {upper.x, lower.x, upper.y, lower.y};
                mma(even, a, before[k][0].x, before[k][1].x);
                mma(odd, a, before[k][0].y, before[k][1].y);
            }
#pragma unroll
            for (int at = 0; at < 4; at++)
                reinterpret_cast<double2 *>(rows[16 * half + mma_row(at)] +
                                            first)[mma_column(at)] = {even[at], odd[at]};
        }
    }
}

nf_status launch_early(nf_context *context, void (*kernel)(round_job), dim3 blocks, int threads,
                       bool overlaps, const round_job &job) {
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {blocks, dim3(threads), 0, stream_of(context),
                                       &early, overlaps};
    return check(context, cudaLaunchKernelEx(&config, kernel, job));
}

} // namespace

nf_status sweep(nf_context *context, const nf_sweep *what) {
    const int64_t pairs = what->rows.rows / NF_PAIR, columns = what->rows.columns;
    const int64_t processors = context->gpu->multiprocessors;
    const int64_t shares = nf_min(nf_min(MOST_SHARES, columns / LEAST_COLUMNS_PER_SHARE),
                                  FINDERS_PER_PROCESSOR * processors / pairs);
    const int64_t appliers = nf_min(nf_ceil_div(columns, APPLY_THREADS / WARP * NF_ROW_GRAIN),
                                    APPLIERS_PER_PROCESSOR * processors / pairs);
    const bool overlaps = compiled_for(find_rotations) >= 90;

    const scope held(context);
    round_job job = {*what, nullptr, 0};
    NF_TRY(allocate_zeros(context, pairs, "a sweep", &job.pairs));
    for (int round = 0; round < 2 * pairs - 1; round++) {
        job.round = round;
        NF_TRY(launch_early(context, find_rotations,
                            dim3(unsigned(nf_max(1, shares)), unsigned(pairs)), THREADS,
                            overlaps && round > 0, job));
        NF_TRY(launch_early(context, apply_rotations,
                            dim3(unsigned(nf_max(1, appliers)), unsigned(pairs)), APPLY_THREADS,
                            overlaps, job));
        NF_TRY(wait_if_long(context, 2.0 * NF_PAIR * double(what->rows.rows) * double(columns)));
    }
    return NF_OK;
}

} // namespace nf::linalg
