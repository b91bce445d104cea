/* SCAMP's update and the test of pairs.h, for one channel. A block takes a tile.
 *
 * A thread keeps W neighbouring diagonals in registers, and slides the columns' terms through them:
 * a step loads one column and one row, for W pairs. The columns lie in a ring in shared memory, in
 * groups of W, which is odd so that the threads' loads fall in different banks.
 *
 * A group of W steps has no branch, and each step tests its W pairs against the greatest of their
 * reaches: reading registers bounds the speed, and that saves a quarter of the reads. The diagonals
 * on which a pair passed are then run again, pair by pair. What passes there waits in the warp's
 * queue until each lane can take one. */
#include "jobs/matrix_profile/cuda/pairs.cuh"

namespace nf::matrix_profile {
namespace {

constexpr int W = DIAGONALS_PER_THREAD, WARPS = TILE_THREADS / WARP;
constexpr int STAGED_GROUPS = TILE_THREADS / W, STAGED = STAGED_GROUPS * W; /* steps at once */
constexpr int RING_GROUPS = TILE_THREADS + STAGED_GROUPS, RING = RING_GROUPS * W;

constexpr int INFINITE_REACH = 0x7ff00000, NO_REACH = int(0xfe700000); /* -2^1000 */

struct terms {
    double df, dg;
    int reach;          /* the high half of a double, rounded up; these order as integers */
    double factor;      /* f of a column and m / f of a row; or, in the other test, the level */
    double half_weight; /* only in the other test */
};

template <bool BY_FACTORS, int COUNT>
struct staged {
    double2 steps[COUNT];
    double factors[COUNT], half_weights[BY_FACTORS ? 1 : COUNT];
    int reaches[COUNT];

    __device__ terms load(int at) const {
        const double2 step = steps[at];
        return {step.x, step.y, reaches[at], factors[at], BY_FACTORS ? 0 : half_weights[at]};
    }

    /* By factors, reaches are divided by m. A window outside the tile or the series never passes.
     */
    __device__ void stage(int at, const nf_mp_join &join, nf_mp_pass pass, nf_mp_tile tile,
                          bool is_row, int64_t window) {
        const nf_mp_series &series = is_row ? join.rows : join.columns;
        const double m = double(join.length);
        nf_mp_terms from = {};
        double reach = -1;
        from.size = NF_MP_MOST_SIZE;
        from.half_weight = 0x1p1000;
        if (window >= 0 && window < (is_row ? tile.row + tile.rows : series.windows)) {
            from = series.terms[window];
            reach = nf_mp_reach(&join, &series, int32_t(window),
                                is_row ? pass.to_rows : pass.to_columns,
                                is_row ? window + tile.offset : tile.row);
        }
        steps[at] = {from.df, from.dg};
        reaches[at] = reach < 0
                          ? NO_REACH
                          : int((nf_mp_bits(BY_FACTORS ? reach / m : reach) + 0xffffffffU) >> 32);
        factors[at] = !BY_FACTORS ? from.level : is_row ? m * from.size : from.factor;
        if (!BY_FACTORS) half_weights[at] = from.half_weight;
    }
};

struct waiting_pair {
    int32_t row, column;
    double product;
};

template <bool BY_FACTORS>
struct __align__(16) tile_memory {
    union {
        staged<BY_FACTORS, RING> columns;
        double first_products[TILE_DIAGONALS];
    };
    staged<BY_FACTORS, STAGED> rows;
    waiting_pair queues[WARPS][2 * WARP];
};

__device__ inline double step(double product, const terms &row, const terms &column) {
    return fma(row.df, column.dg, fma(column.df, row.dg, product));
}

/* The row's side of the test. */
template <bool BY_FACTORS>
__device__ inline double bar_of(const terms &row, int columns_reach) {
    const double reach = __hiloint2double(max(row.reach, columns_reach), 0);
    return BY_FACTORS ? fma(reach, row.factor, -row.factor) : reach - row.half_weight;
}

/* Negative if the pair fails the test. No sum here can be -0. */
template <bool BY_FACTORS>
__device__ inline int test(double product, const terms &row, const terms &column, double bar) {
    if (BY_FACTORS) return __double2hiint(fma(product, column.factor, bar));
    const double gap = row.factor - column.factor;
    return __double2hiint(bar - fma(gap, gap, column.half_weight - product));
}

/* The direct products of the tile's first row, by consecutive threads. */
__device__ void start(const nf_mp_join &join, nf_mp_tile tile, double *products) {
    const double *row = nf_mp_filtered(&join.rows, 0, tile.row);
    const double origin = row[0], mean = join.rows.terms[tile.row].mean;
    const double *columns[W];
    double origins[W], sums[W] = {};
#pragma unroll
    for (int d = 0; d < W; d++) {
        const int64_t column = int64_t(tile.row) + tile.offset + d * TILE_THREADS + threadIdx.x;
        columns[d] =
            nf_mp_filtered(&join.columns, 0, nf_max(0, nf_min(column, join.columns.windows - 1)));
        origins[d] = columns[d][0];
    }
    constexpr int RUN = 8; /* the series are padded, and samples past a window count for nothing */
    for (int left = int(join.length); left > 0; left -= RUN, row += RUN) {
#pragma unroll
        for (int at = 0; at < RUN; at++) {
            const double centred = at < left ? __ldg(row + at) - origin - mean : 0;
#pragma unroll
            for (int d = 0; d < W; d++)
                sums[d] = fma(centred, __ldg(columns[d] + at) - origins[d], sums[d]);
        }
#pragma unroll
        for (int d = 0; d < W; d++) columns[d] += RUN;
    }
#pragma unroll
    for (int d = 0; d < W; d++) products[d * TILE_THREADS + threadIdx.x] = sums[d];
}

/* A warp's pairs that passed. All its lanes call each function. */
struct queue {
    waiting_pair *pairs;
    int count;

    __device__ void push(bool has_pair, waiting_pair pair) {
        const unsigned pushing = __ballot_sync(ALL_LANES, has_pair);
        if (has_pair) pairs[count + lanes_before(pushing)] = pair;
        count += __popc(pushing);
    }

    __device__ void drain(const nf_mp_join &join, nf_mp_pass pass) {
        __syncwarp();
        const int taken = min(count, WARP);
        count -= taken;
        if (lane_id() < taken) {
            const waiting_pair pair = pairs[count + lane_id()];
            consider(join, pass, pair.row, pair.column, &pair.product, 1);
        }
        __syncwarp();
    }
};

/* The warp finds the direct product for each lane that needs one. */
__device__ double restart(const nf_mp_join &join, bool needs, int32_t row, int32_t column,
                          double product) {
    for (unsigned lanes = __ballot_sync(ALL_LANES, needs); lanes; lanes &= lanes - 1) {
        const int lane = __ffs(int(lanes)) - 1;
        const double direct = lanes_sum(nf_mp_direct_product(
            &join, 0, row, __shfl_sync(ALL_LANES, column, lane), lane_id(), WARP));
        if (lane == lane_id()) product = direct;
    }
    return product;
}

/* Where a thread's group of steps lies. */
struct group {
    int32_t row;
    int staged_row, columns, next_columns;
};

template <bool BY_FACTORS>
__device__ double run_again(const nf_mp_join &join, nf_mp_pass pass, nf_mp_tile tile,
                            const tile_memory<BY_FACTORS> &memory, group at, int d, double product,
                            queue &waiting) {
    const int diagonal = int(threadIdx.x) * W + d;
#pragma unroll 1
    for (int s = 0; s < W && at.row + s < tile.row + tile.rows; s++) {
        const terms row_terms = memory.rows.load(at.staged_row + s);
        const terms column_terms =
            memory.columns.load(s + d < W ? at.columns + s + d : at.next_columns + s + d - W);
        const int32_t row = at.row + s, column = row + tile.offset + diagonal;
        product = step(product, row_terms, column_terms);
        const double bar = bar_of<BY_FACTORS>(row_terms, column_terms.reach);
        const bool passes = test<BY_FACTORS>(product, row_terms, column_terms, bar) >= 0 &&
                            diagonal < tile.diagonals && column >= 0 &&
                            column < join.columns.windows;
        if (!__any_sync(ALL_LANES, passes)) continue;
        const bool restarts = passes &&
                              max(row_terms.reach, column_terms.reach) == INFINITE_REACH &&
                              nf_mp_restarts(&join, row, column);
        product = restart(join, restarts, row, column, product);
        waiting.push(passes, {row, column, product});
        if (waiting.count >= WARP) waiting.drain(join, pass);
    }
    return product;
}

/* Runs the staged steps, whose first is `row`. `ring_group` is where the thread's columns start. */
template <bool BY_FACTORS>
__device__ void run_staged(const nf_mp_join &join, nf_mp_pass pass, nf_mp_tile tile,
                           const tile_memory<BY_FACTORS> &memory, int32_t row, int ring_group,
                           double (&products)[W], queue &waiting) {
    const int steps = min(STAGED, tile.row + tile.rows - row);
    group at = {row, 0, 0, ring_group * W};
    while (at.staged_row < steps) {
        terms columns[W];
        double before[W];
        int failed[W], all_failed;
#pragma unroll
        for (int d = 0; d < W; d++) columns[d] = memory.columns.load(at.next_columns + d);
        for (;; at.staged_row += W) {
            at.columns = at.next_columns;
            at.next_columns = at.columns + W == RING ? 0 : at.columns + W;
#pragma unroll
            for (int d = 0; d < W; d++) before[d] = products[d], failed[d] = -1;
            /* Step s has the columns from s on, and the first s of the next group. */
            int rest[W], entered = NO_REACH;
#pragma unroll
            for (int s = W - 1; s >= 0; s--)
                rest[s] = max(columns[s].reach, s + 1 < W ? rest[s + 1] : NO_REACH);
#pragma unroll
            for (int s = 0; s < W; s++) {
                const terms row_terms = memory.rows.load(at.staged_row + s);
                const double bar = bar_of<BY_FACTORS>(row_terms, max(rest[s], entered));
#pragma unroll
                for (int d = 0; d < W; d++) {
                    products[d] = step(products[d], row_terms, columns[(s + d) % W]);
                    failed[d] &=
                        test<BY_FACTORS>(products[d], row_terms, columns[(s + d) % W], bar);
                }
                columns[s] = memory.columns.load(at.next_columns + s);
                entered = max(entered, columns[s].reach);
            }
            all_failed = -1;
#pragma unroll
            for (int d = 0; d < W; d++) all_failed &= failed[d];
            if (__any_sync(ALL_LANES, all_failed >= 0)) break;
            if (at.staged_row + W >= steps) return;
        }

        unsigned passed = 0;
#pragma unroll
        for (int d = 0; d < W; d++) passed |= __any_sync(ALL_LANES, failed[d] >= 0) ? 1U << d : 0;
        at.row = row + at.staged_row;
        for (; passed; passed &= passed - 1) {
            const int chosen = __ffs(int(passed)) - 1;
            double product = 0;
#pragma unroll
            for (int d = 0; d < W; d++) product = d == chosen ? before[d] : product;
            product = run_again(join, pass, tile, memory, at, chosen, product, waiting);
#pragma unroll
            for (int d = 0; d < W; d++) products[d] = d == chosen ? product : products[d];
        }
        at.staged_row += W;
    }
}

template <bool BY_FACTORS>
__global__ void __launch_bounds__(TILE_THREADS, TILES_PER_MULTIPROCESSOR)
    sweep_tiles(const __grid_constant__ nf_mp_join join, nf_mp_pass pass, const nf_mp_tile *tiles,
                const int *abandoned) {
    extern __shared__ double2 shared[];
    auto &memory = *reinterpret_cast<tile_memory<BY_FACTORS> *>(shared);
    const nf_mp_tile tile = tiles[blockIdx.x];
    const int thread = int(threadIdx.x);
    if (is_abandoned(abandoned)) return;

    double products[W];
    start(join, tile, memory.first_products);
    __syncthreads();
#pragma unroll
    for (int d = 0; d < W; d++) products[d] = memory.first_products[thread * W + d];
    __syncthreads();

    const auto stage_column = [&](int place) {
        memory.columns.stage(place % RING, join, pass, tile, false,
                             int64_t(tile.row) + tile.offset + place);
    };
    for (int place = thread; place < TILE_DIAGONALS; place += TILE_THREADS) stage_column(place);
    queue waiting = {memory.queues[thread / WARP], 0};
    for (int done = 0; done < tile.rows; done += STAGED) {
        if (thread < STAGED) {
            stage_column(done + TILE_DIAGONALS + thread);
            memory.rows.stage(thread, join, pass, tile, true, tile.row + done + thread);
            if (done + thread == 0) memory.rows.steps[0] = {0, 0}; /* the products are there */
        }
        if (is_abandoned(abandoned)) return;
        if (thread / WARP * WARP * W < tile.diagonals)
            run_staged(join, pass, tile, memory, tile.row + done, (done / W + thread) % RING_GROUPS,
                       products, waiting);
        __syncthreads();
    }
    waiting.drain(join, pass);
}

template <bool BY_FACTORS>
nf_status launch_with(nf_context *context, const nf_mp_join &join, nf_mp_pass pass,
                      const nf_mp_tile *tiles, int64_t count) {
    static_assert(sizeof(tile_memory<BY_FACTORS>) <= 64 << 10,
                  "compute capability 7.5 has no more");
    return launch_shared(context, sweep_tiles<BY_FACTORS>, unsigned(count), TILE_THREADS,
                         sizeof(tile_memory<BY_FACTORS>), join, pass, tiles,
                         context->gpu->abandoned);
}

} // namespace

nf_status launch_tiles(nf_context *context, const nf_mp_join &join, nf_mp_pass pass,
                       const nf_mp_tile *tiles, int64_t count) {
    return (nf_mp_tests_by_factors(&join) ? launch_with<true>
                                          : launch_with<false>)(context, join, pass, tiles, count);
}

} // namespace nf::matrix_profile
