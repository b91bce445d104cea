/* Greedy k-means++ on the GPU. A candidate c leaves the potential sum of w min(closest, |x - c|^2)
 * over the rows x, and the least wins. A block takes a tile of rows, and potentials are (trials,
 * tiles). No round waits for the host. */
#include "engines/nearest/reference.h"
#include "jobs/kmeans/cuda/tile.cuh"

namespace nf::kmeans {
namespace {

/* EXACT serves a job that has a seeding unit. */
template <class T, bool EXACT>
struct round_job {
    framed_rows<T> framed;
    nf_kmeans_job job;
    nf_rows rows;
    nf_seeding seeding;

    /* From the tile that starts at row `first`, to the points from `point` on. */
    __device__ tile_distances measure(int64_t first, int point, int count) const {
        const double *points = seeding.points + point * job.d;
        const auto row_at = [&](int at) { return nf_min(first + at, rows.count - 1); };
        if constexpr (EXACT) {
            const T *row = framed.values + row_at(int(threadIdx.x)) * job.d;
            tile_distances squares = {};
            for (int at = 0; at < count; at++)
                squares.to[at] = nf_in_seeding_units(
                    &job, nf_squared_distance(row, job.dtype, points + at * job.d, job.d));
            __syncthreads(); /* callers count on the barrier in measure_tile */
            return squares;
        } else {
            return measure_tile(framed, row_at, points, count);
        }
    }

    __device__ double weight(int64_t row) const {
        return row < rows.count ? nf_row_weight(&job, &rows, row) : 0;
    }

    __device__ float closest(int64_t row) const {
        return row < rows.count ? rows.closest[row] : 0;
    }
};

template <class Round>
__global__ void __launch_bounds__(THREADS, 3) try_on_tile(Round round, const int *abandoned) {
    __shared__ float lowered[TILE_POINTS][THREADS];
    __shared__ double weights[THREADS];
    const int64_t first = int64_t(blockIdx.x) * THREADS, row = first + threadIdx.x;
    float closest = round.closest(row);
    weights[threadIdx.x] = round.weight(row);
    if (is_abandoned(abandoned)) return;

    const int points = 1 + round.seeding.trials;
    double *potentials = round.seeding.potentials + round.rows.first / NF_TILE_ROWS + blockIdx.x;
    for (int point = 0; point < points; point += TILE_POINTS) {
        const int count = min(TILE_POINTS, points - point);
        const tile_distances squares = round.measure(first, point, count);
        if (point == 0) closest = fminf(closest, squares.to[0]);
#pragma unroll
        for (int at = 0; at < TILE_POINTS; at++)
            if (at < count) lowered[at][threadIdx.x] = fminf(closest, squares.to[at]);
        __syncthreads();
        for (int at = int(threadIdx.x) / WARP + (point == 0); at < count; at += THREADS / WARP) {
            double sum = 0;
#pragma unroll
            for (int place = lane_id(); place < THREADS; place += WARP)
                sum = fma(weights[place], double(lowered[at][place]), sum);
            sum = lanes_sum(sum);
            if (lane_id() == 0) potentials[(point + at - 1) * nf_tiles_of(round.job.n)] = sum;
        }
    }
    if (row < round.rows.count) round.rows.closest[row] = closest;
}

/* In these three, a block takes a trial. */
__global__ void __launch_bounds__(THREADS) sum_potentials(nf_seeding seeding, int64_t tiles) {
    double sum = 0;
#pragma unroll 8
    for (int64_t tile = threadIdx.x; tile < tiles; tile += THREADS)
        sum += seeding.potentials[blockIdx.x * tiles + tile];
    sum = block_sum(sum);
    if (threadIdx.x == 0) seeding.totals[blockIdx.x] = sum;
}

__global__ void __launch_bounds__(THREADS)
    choose_and_draw_tile(const __grid_constant__ nf_seeding seeding, int64_t tiles, int64_t d,
                         double *center) {
    __shared__ double runs[THREADS];
    const int trial = int(blockIdx.x);
    int best = 0;
    for (int other = 1; other < seeding.trials; other++)
        if (seeding.totals[other] < seeding.totals[best]) best = other;
    for (int64_t column = threadIdx.x; column < d; column += THREADS) {
        const double value = seeding.points[(1 + best) * d + column];
        if (trial != best)
            seeding.points[(1 + trial) * d + column] = value;
        else
            center[column] = seeding.points[column] = value;
    }

    /* First a run of tiles is drawn, and then a tile in it. */
    const double *potentials = seeding.potentials + best * tiles;
    const int64_t run = nf_ceil_div(tiles, THREADS), end = nf_min(tiles, (threadIdx.x + 1) * run);
    double sum = 0;
#pragma unroll 8
    for (int64_t tile = threadIdx.x * run; tile < end; tile++) sum += potentials[tile];
    runs[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x > 0) return;
    nf_draw drawn = nf_draw_among(runs, THREADS, seeding.uniforms[trial] * seeding.totals[best]);
    if (drawn.place != NF_NOWHERE) {
        const int64_t first = drawn.place * run;
        drawn = nf_draw_among(potentials + first, nf_min(run, tiles - first), drawn.passed);
        drawn.place += first;
    }
    seeding.draws[trial] = drawn;
}

template <class Round>
__global__ void __launch_bounds__(THREADS) draw_row(Round round) {
    __shared__ double potentials[THREADS];
    __shared__ int64_t drawn;
    const nf_draw tile = round.seeding.draws[blockIdx.x];
    const int64_t first = tile.place * NF_TILE_ROWS - round.rows.first, row = first + threadIdx.x;
    if (first < 0 || first >= round.rows.count) return;
    potentials[threadIdx.x] =
        round.weight(row) * fminf(round.closest(row), round.measure(first, 0, 1).to[0]);
    __syncthreads();
    if (threadIdx.x == 0) drawn = nf_draw_among(potentials, THREADS, tile.passed).place;
    __syncthreads();
    if (drawn == NF_NOWHERE) return;
    const int64_t d = round.job.d;
    for (int64_t column = threadIdx.x; column < d; column += THREADS)
        round.seeding.points[(1 + blockIdx.x) * d + column] =
            round.framed.values[(first + drawn) * d + column];
}

template <class Use>
nf_status with_round(const nf_kmeans_job *job, const nf_rows *rows, const nf_seeding *seeding,
                     Use use) {
    return with_real(job->dtype, [&](auto real) {
        using T = decltype(real);
        if (job->seeding_unit != 0)
            return use(round_job<T, true>{frame_rows<T>(job, rows), *job, *rows, *seeding});
        return use(round_job<T, false>{frame_rows<T>(job, rows), *job, *rows, *seeding});
    });
}

} // namespace

nf_status try_candidates(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                         const nf_seeding *seeding) {
    if (job->d <= ALWAYS_NARROW_D && job->seeding_unit == 0)
        return try_narrow(context, job, rows, seeding);
    return with_round(job, rows, seeding, [&](auto round) {
        return launch(context, try_on_tile<decltype(round)>, unsigned(nf_tiles_of(rows->count)),
                      THREADS, round, context->gpu->abandoned);
    });
}

nf_status choose(nf_context *context, const nf_kmeans_job *job, const nf_seeding *seeding,
                 double *center) {
    const int64_t tiles = nf_tiles_of(job->n);
    NF_TRY(launch(context, sum_potentials, unsigned(seeding->trials), THREADS, *seeding, tiles));
    return launch(context, choose_and_draw_tile, unsigned(seeding->trials), THREADS, *seeding,
                  tiles, job->d, center);
}

nf_status draw(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
               const nf_seeding *seeding) {
    return with_round(job, rows, seeding, [&](auto round) {
        return launch(context, draw_row<decltype(round)>, unsigned(seeding->trials), THREADS,
                      round);
    });
}

} // namespace nf::kmeans
