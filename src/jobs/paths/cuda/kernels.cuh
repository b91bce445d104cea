/* One round of blocked Floyd-Warshall. For the pivots K, in min-plus products,
 *     P = D[K, K]*,   D = min(D, D[:, K] (P D[K, :])).
 * D is row-major, and the panels are as in product.cuh. The cross of K is its rows and columns. */
#ifndef NF_JOBS_PATHS_CUDA_KERNELS_CUH
#define NF_JOBS_PATHS_CUDA_KERNELS_CUH

#include "jobs/paths/cuda/product.cuh"

namespace nf::paths {

/* Pivots per round; and the side of the squares that a symmetric matrix keeps whole or not at
 * all. */
constexpr int BLOCK = 2 * SPAN;

template <class Real>
struct matrix_view {
    Real *cells;
    int64_t n;
    bool symmetric;

    __device__ Real at(int64_t row, int64_t column) const {
        return row < n && column < n ? cells[row * n + column] : INFINITY;
    }

    __device__ bool keeps(int64_t row, int64_t column) const {
        return !symmetric || row / BLOCK <= column / BLOCK;
    }
};

/* An update is launched in every form that may suit, and those that the panels rule out return at
 * once. So the host need not wait for the panels. */
enum class form { whole, narrow, pruned };

struct form_statistics {
    int too_large; /* for 16 bits */
    int kept;      /* of the sampled pivots */
};

struct form_choice {
    const form_statistics *statistics; /* NULL leaves no choice */
    bool may_narrow;
    int kept_against_whole, kept_against_narrow; /* pruning pays below these */

    __device__ form chosen() const {
        return statistics ? chosen_by(*statistics) : form::whole;
    }

    __host__ __device__ form chosen_by(form_statistics found) const {
        const bool narrow = may_narrow && !found.too_large;
        if (found.kept < (narrow ? kept_against_narrow : kept_against_whole)) return form::pruned;
        return narrow ? form::narrow : form::whole;
    }
};

/* With floats, opening a round fits beside a block of the update that is still running. */
template <class Word>
constexpr int BLOCKS_PER_MULTIPROCESSOR = sizeof(Word) == sizeof(double) ? 1 : 2;

/* The block stays in registers. For each pivot, its row and column go through shared memory. */
template <class Real>
__device__ void close_block(matrix_view<Real> matrix, int64_t first, panel<Real> closed,
                            int *cycle_node) {
    constexpr int OWN = BLOCK / ACROSS;
    __shared__ quad<Real> rows[2][2][ACROSS], columns[2][2][ACROSS];
    const int y = thread_row(), x = thread_column(), count = int(nf_min(BLOCK, matrix.n - first));
    Real own[OWN][OWN];
#pragma unroll
    for (int at = 0; at < OWN * OWN; at++)
        own[at / OWN][at % OWN] =
            matrix.at(first + at / OWN * ACROSS + x, first + at % OWN * ACROSS + y);
#pragma unroll
    for (int part = 0; part < OWN; part++) {
#pragma unroll 1
        for (int owner = 0; owner < ACROSS && part * ACROSS < count; owner++) {
            const int now = owner % 2;
#pragma unroll
            for (int half = 0; half < 2; half++) {
                const int h = 4 * half;
                if (x == owner)
                    rows[now][half][y] = {own[part][h], own[part][h + 1], own[part][h + 2],
                                          own[part][h + 3]};
                if (y == owner)
                    columns[now][half][x] = {own[h][part], own[h + 1][part], own[h + 2][part],
                                             own[h + 3][part]};
            }
            if (x == owner && y == owner && own[part][part] < 0)
                atomicMin(cycle_node, int(first) + part * ACROSS + owner);
            __syncthreads();
            const quad<Real> to[2] = {columns[now][0][x], columns[now][1][x]};
            const quad<Real> onward[2] = {rows[now][0][y], rows[now][1][y]};
#pragma unroll
            for (int at = 0; at < OWN * OWN; at++) {
                const int r = at / OWN, c = at % OWN;
                own[r][c] = any_reals<Real>::lesser(own[r][c],
                                                    to[r / 4].at[r % 4] + onward[c / 4].at[c % 4]);
            }
        }
    }
#pragma unroll
    for (int at = 0; at < OWN * OWN; at++) {
        const int row = at / OWN * ACROSS + x, column = at % OWN * ACROSS + y;
        *closed.from(column, row).words = row == column ? 0 : own[at / OWN][at % OWN];
    }
}

/* Copies the distances between the pivots and WARP nodes into a panel. */
template <class Real>
__device__ void copy_to_panel(matrix_view<Real> matrix, int64_t first, int64_t node,
                              bool from_pivots, panel<Real> to) {
    constexpr int TURNS = BLOCK * WARP / TILE_THREADS;
    __shared__ Real staged[BLOCK][WARP + 1];
    const bool in_pivot_rows =
        matrix.symmetric && node / BLOCK != first / BLOCK ? node > first : from_pivots;
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        const int at = turn * TILE_THREADS + threadIdx.x;
        if (in_pivot_rows)
            staged[at / WARP][at % WARP] = matrix.at(first + at / WARP, node + at % WARP);
        else
            staged[at % BLOCK][at / BLOCK] = matrix.at(node + at / BLOCK, first + at % BLOCK);
    }
    __syncthreads();
    const int64_t place = from_pivots ? place_of_column(node + lane_id()) : node + lane_id();
    for (int k = threadIdx.x / WARP; k < BLOCK; k += TILE_THREADS / WARP)
        *to.from(k, place).words = staged[k][lane_id()];
}

/* Block 0 closes the pivots' block, as a left panel. The others copy out the pivots' cross. */
template <class Real>
__global__ void __launch_bounds__(TILE_THREADS, BLOCKS_PER_MULTIPROCESSOR<Real>)
    open_round(matrix_view<Real> matrix, int64_t first, panel<Real> closed, panel<Real> to_pivots,
               panel<Real> from_pivots, int *cycle_node) {
    if (blockIdx.x == 0) return close_block(matrix, first, closed, cycle_node);
    const bool right = blockIdx.x % 2;
    copy_to_panel(matrix, first, int64_t(blockIdx.x - 1) / 2 * WARP, right,
                  right ? from_pivots : to_pivots);
}

/* The round's right panel: the closed block times the pivots' rows. */
template <class Arithmetic, class Real>
__global__ void __launch_bounds__(TILE_THREADS)
    finish_rows(panel<Real> closed, panel<Real> before, panel<Real> after) {
    const int64_t pivot = blockIdx.y * SPAN, place = int64_t(blockIdx.x) * SPAN;
    tile<Arithmetic, 1> own;
    own.multiply(closed.from(0, pivot), before.from(0, place), BLOCK);
#pragma unroll
    for (int r = 0; r < 4; r++)
        quad_at(after.from(pivot + 4 * thread_row() + r, place + 4 * thread_column()).words) = {
            own.sums[r][0], own.sums[r][1], own.sums[r][2], own.sums[r][3]};
}

/* Narrows a round's two panels, which the grid's z tells apart. */
template <class Real>
__global__ void narrow_panels(panel<Real> left, panel<Real> right, panel<unsigned> narrow_left,
                              panel<unsigned> narrow_right, form_statistics *statistics) {
    const panel<Real> from = blockIdx.z ? right : left;
    const panel<unsigned> to = blockIdx.z ? narrow_right : narrow_left;
    for (int line = blockIdx.y; line < BLOCK / 2; line += gridDim.y) {
        unsigned pair = 0;
        for (int half = 0; half < 2; half++) {
            const Real value = *from.from(2 * line + half, first_item()).words;
            if (value > NF_NARROW_MOST && value < INFINITY) statistics->too_large = 1;
            pair |= unsigned(min(value, Real(NF_NARROW_INFINITY))) << 16 * half;
        }
        *to.from(line, first_item()).words = pair;
    }
}

/* The cells whose row or column lies from `first` up to `end`; or all others. */
struct region {
    int64_t first, end;
    bool inside;

    __device__ bool holds(int64_t node) const {
        return node >= first && node < end;
    }

    dim3 grid(int64_t n, int side) const {
        return dim3(pieces(n, side), inside ? 2 * pieces(end - first, side) : pieces(n, side));
    }

    /* Returns whether this block has a tile. */
    __device__ bool find_tile(int side, int64_t *row, int64_t *column) const {
        const int64_t along = int64_t(blockIdx.x) * side;
        *row = inside ? first + blockIdx.y / 2 * side : int64_t(blockIdx.y) * side;
        *column = along;
        if (!inside) return !holds(*row) && !holds(*column);
        if (blockIdx.y % 2 == 0) return true;
        *column = *row;
        *row = along;
        return !holds(along);
    }
};

template <class Arithmetic, int QUADS, class Real, class Word>
__global__ void __launch_bounds__(TILE_THREADS, 2)
    update(matrix_view<Real> matrix, region cells, panel<Word> left, panel<Word> right, int pivots,
           form_choice choice, const int *abandoned) {
    using tile = tile<Arithmetic, QUADS>;
    int64_t top, edge;
    if (!cells.find_tile(tile::SIDE, &top, &edge) || !matrix.keeps(top, edge)) return;
    constexpr form OWN_FORM = Arithmetic::PIVOTS > 1 ? form::narrow : form::whole;
    if (choice.chosen() != OWN_FORM || is_abandoned(abandoned)) return;
    tile own;
    own.multiply(left.from(0, top), right.from(0, edge), pivots / Arithmetic::PIVOTS);

    const int rows = int(nf_min(tile::SIDE, matrix.n - top)) - 4 * thread_row();
    const int columns = int(nf_min(tile::SIDE, matrix.n - edge)) - thread_column();
    Real *corner = matrix.cells + (top + 4 * thread_row()) * matrix.n + edge + thread_column();
    /* Loads come in batches, ahead of the stores that might alias them. */
    constexpr int BATCH = QUADS == 1 || sizeof(Real) == sizeof(float) ? 4 : 2;
#pragma unroll
    for (int r = 0; r < tile::OWN; r += BATCH) {
        const int row = r / 4 * SPAN + r % 4;
        Real before[BATCH][tile::OWN];
#pragma unroll
        for (int at = 0; at < BATCH * tile::OWN; at++) {
            const int b = at / tile::OWN, c = at % tile::OWN;
            before[b][c] = row + b < rows && c * ACROSS < columns
                               ? corner[(row + b) * matrix.n + c * ACROSS]
                               : -INFINITY;
        }
#pragma unroll
        for (int at = 0; at < BATCH * tile::OWN; at++) {
            const int b = at / tile::OWN, c = at % tile::OWN;
            const Real after = Arithmetic::distance(own.sums[r + b][c]);
            if (after < before[b][c]) corner[(row + b) * matrix.n + c * ACROSS] = after;
        }
    }
}

} // namespace nf::paths

#endif
