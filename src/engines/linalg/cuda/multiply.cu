/* GEMM on float64 tensor cores: to (+)= alpha left right, for any strides, in the tiles of
 * tiles.cuh. Operands pass through registers, where they are widened and centred, into one of two
 * stages in shared memory. */
#include "engines/linalg/cuda/tiles.cuh"

namespace nf::linalg {
namespace {

constexpr int PITCH = DEPTH + 4; /* 4 rows of 4 terms fall in different banks */
constexpr int SQUARE_THREADS = 512, NARROW_THREADS = 256;

/* One thread's share of SIDE x DEPTH entries: one term of rows that lie APART. */
template <int SIDE, int THREADS>
struct feed {
    static constexpr int APART = THREADS / DEPTH, ITEMS = SIDE / APART;
    const char *from;
    int row, term, items;
    double held[ITEMS]; /* a float stays as its bits, so that nothing waits for the load */

    __device__ feed(const nf_matrix &matrix, int64_t top, int64_t first) {
        const int thread = int(threadIdx.x), lane = lane_id(), warp = thread / WARP;
        const bool along_terms = nf_is_row_major(&matrix);
        row = along_terms ? thread / DEPTH : lane % 4 + lane / 16 * 4 + warp % (APART / 8) * 8;
        term = along_terms ? thread % DEPTH : lane / 4 % 4 + warp / (APART / 8) * 4;
        items = int(nf_min(ITEMS, (matrix.rows - top - row + APART - 1) / APART));
        from = nf_matrix_at(&matrix, top + row, first + term);
    }

    /* `live` counts the entries that exist. Nearly always it is the constant ITEMS. */
    __device__ __forceinline__ void load(const nf_matrix &matrix, int live) {
        const char *next = from;
        const int64_t step = APART * matrix.row_step;
        if (matrix.dtype == NF_FLOAT64) {
#pragma unroll
            for (int at = 0; at < ITEMS; at++, next += step)
                held[at] = at < live ? __ldcg(reinterpret_cast<const double *>(next)) : 0;
        } else {
#pragma unroll
            for (int at = 0; at < ITEMS; at++, next += step)
                held[at] =
                    __hiloint2double(0, at < live ? __ldg(reinterpret_cast<const int *>(next)) : 0);
        }
        from += DEPTH * matrix.column_step;
    }

    /* Each thread takes another of its items, so that together they touch every line. */
    __device__ void prefetch(const nf_matrix &matrix, int stages) const {
        const int item = (nf_is_row_major(&matrix) ? term : row) % ITEMS;
        if (item < items)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(from + item * APART * matrix.row_step +
                                                          stages * DEPTH * matrix.column_step));
    }

    template <class Change>
    __device__ __forceinline__ void adjust(const double *by, bool by_row, int live, int64_t top,
                                           int64_t first, Change change) {
        if (!by || live <= 0) return;
        if (by_row) {
#pragma unroll
            for (int at = 0; at < ITEMS; at++)
                if (at < live) held[at] = change(held[at], __ldg(by + top + row + APART * at));
        } else {
            const double same = __ldg(by + first + term);
#pragma unroll
            for (int at = 0; at < ITEMS; at++) held[at] = change(held[at], same);
        }
    }

    __device__ __forceinline__ void stash(const nf_matrix &matrix, int64_t top, int64_t first,
                                          int live, double *stage) {
        if (matrix.dtype != NF_FLOAT64) {
#pragma unroll
            for (int at = 0; at < ITEMS; at++) held[at] = __int_as_float(__double2loint(held[at]));
        }
        adjust(matrix.shift, matrix.by_row, live, top, first,
               [](double value, double shift) { return value - shift; });
        adjust(matrix.factor, matrix.by_row, live, top, first,
               [](double value, double factor) { return value * factor; });
#pragma unroll
        for (int at = 0; at < ITEMS; at++) stage[(row + APART * at) * PITCH + term] = held[at];
    }

    __device__ int live_of(int terms) const {
        return term < terms ? items : 0;
    }

    __device__ bool is_whole(int terms) const {
        return live_of(terms) == ITEMS;
    }
};

template <int DOWN>
__device__ void add_terms(double (&sums)[DOWN][ACROSS][4], const double *left,
                          const double *right) {
    double b[ACROSS][2];
#pragma unroll
    for (int j = 0; j < ACROSS; j++) {
        b[j][0] = right[8 * j * PITCH];
        b[j][1] = right[8 * j * PITCH + 4];
    }
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
        const double *upper = left + 16 * i * PITCH, *lower = upper + 8 * PITCH;
        const double a[4] = {upper[0], lower[0], upper[4], lower[4]};
#pragma unroll
        for (int j = 0; j < ACROSS; j++) mma(sums[i][j], a, b[j][0], b[j][1]);
    }
}

__device__ double earlier_value(const plan &job, int64_t row, int64_t column) {
    const bool reads = job.adds && row < job.to.rows && column < job.to.columns;
    return reads ? nf_get_real(nf_matrix_at(&job.to, row, column), job.to.dtype, 0) : 0;
}

__device__ void store(const plan &job, int64_t row, int64_t column, double value, bool mirrored) {
    if (row >= job.to.rows || column >= job.to.columns) return;
    nf_matrix_set(&job.to, row, column, value, false);
    if (mirrored) nf_matrix_set(&job.to, column, row, value, false);
}

/* All loads come before the first store, so that they overlap. */
__device__ void store_strip(const plan &job, double (&sums)[ACROSS][4], int64_t top, int64_t left,
                            bool mirrored) {
#pragma unroll
    for (int at = 0; at < 4 * ACROSS; at++)
        sums[at / 4][at % 4] =
            job.alpha * sums[at / 4][at % 4] +
            earlier_value(job, top + mma_row(at % 4), left + at / 4 * 8 + mma_column(at % 4));
#pragma unroll
    for (int at = 0; at < 4 * ACROSS; at++)
        store(job, top + mma_row(at % 4), left + at / 4 * 8 + mma_column(at % 4),
              sums[at / 4][at % 4], mirrored);
}

/* The same for contiguous float64 rows, where all 16 x 32 entries exist. */
__device__ void store_plain_strip(double (&sums)[ACROSS][4], double *to, int64_t pitch,
                                  double alpha, bool adds) {
    double2 *places[2] = {reinterpret_cast<double2 *>(to + mma_row(0) * pitch + mma_column(0)),
                          reinterpret_cast<double2 *>(to + mma_row(2) * pitch + mma_column(2))};
    double2 values[2 * ACROSS];
#pragma unroll
    for (int at = 0; at < 2 * ACROSS; at++)
        values[at] = adds ? places[at % 2][at / 2 * 4] : double2{0, 0};
#pragma unroll
    for (int at = 0; at < 2 * ACROSS; at++)
        places[at % 2][at / 2 * 4] = {alpha * sums[at / 2][at % 2 * 2] + values[at].x,
                                      alpha * sums[at / 2][at % 2 * 2 + 1] + values[at].y};
}

__device__ bool is_plain(const nf_matrix &to) {
    return to.dtype == NF_FLOAT64 && to.column_step == sizeof(double) && !to.shift &&
           (uintptr_t(to.data) | uintptr_t(to.row_step)) % sizeof(double2) == 0;
}

template <int COLUMNS, int THREADS>
__global__ void __launch_bounds__(THREADS, COLUMNS == SQUARE ? 1 : 2)
    gemm_tiles(const __grid_constant__ plan job) {
    constexpr int WARPS_ACROSS = COLUMNS / STRIP, DOWN = ROWS / 16 * WARPS_ACROSS * WARP / THREADS;
    constexpr int STAGE = (ROWS + COLUMNS) * PITCH;
    extern __shared__ double stages[];
    const nf_tile_index place = nf_tile_place(blockIdx.x, job.across, job.symmetric);
    const int64_t top = place.row * ROWS, left = place.column * COLUMNS;
    const bool on_diagonal = job.symmetric && top == left;
    /* The skew shares the upper triangle evenly among the four tensor cores. */
    const int warp = int(threadIdx.x) / WARP, warp_row = warp / WARPS_ACROSS;
    const int warp_top = warp_row * 16 * DOWN, warp_left = (warp - warp_row) % WARPS_ACROSS * STRIP;
    const int own_left = (warp_top + lane_g()) * PITCH + lane_t();
    const int own_right = ((on_diagonal ? 0 : ROWS) + warp_left + lane_g()) * PITCH + lane_t();
    const bool idle = top + warp_top >= job.to.rows || left + warp_left >= job.to.columns ||
                      (on_diagonal && warp_top > warp_left);

    const int64_t start = blockIdx.y * job.slice_depth;
    const int depth = int(nf_min(job.slice_depth, job.left.columns - start));
    feed<ROWS, THREADS> from_left(job.left, top, start);
    feed<COLUMNS, THREADS> from_right(job.right, left, start);
    double sums[DOWN][ACROSS][4] = {};
    from_left.load(job.left, from_left.live_of(depth));
    if (!on_diagonal) from_right.load(job.right, from_right.live_of(depth));
    /* Puts the entries held, of the terms from `first` on, in their stage, and loads the next. */
    const auto fill = [&](int first) {
        if (first >= depth) return;
        double *stage = stages + (first & DEPTH ? STAGE : 0);
        const int now = depth - first, next = now - DEPTH;
        /* A narrow tile has too little arithmetic to hide a read from memory. */
        constexpr int AHEAD = 3;
        if (COLUMNS == NARROW && next >= (AHEAD + 1) * DEPTH) from_left.prefetch(job.left, AHEAD);
        const auto advance = [&](int left_now, int right_now, int left_next, int right_next) {
            from_left.stash(job.left, top, start + first, left_now, stage);
            if (!on_diagonal)
                from_right.stash(job.right, left, start + first, right_now, stage + ROWS * PITCH);
            from_left.load(job.left, left_next);
            if (!on_diagonal) from_right.load(job.right, right_next);
        };
        if (from_left.is_whole(next) && from_right.is_whole(next))
            advance(from_left.ITEMS, from_right.ITEMS, from_left.ITEMS, from_right.ITEMS);
        else
            advance(from_left.live_of(now), from_right.live_of(now), from_left.live_of(next),
                    from_right.live_of(next));
    };
    for (int first = -DEPTH; first < depth; first += DEPTH) {
        const double *stage = stages + (first & DEPTH ? STAGE : 0);
        if (first >= 0 && !idle) add_terms(sums, stage + own_left, stage + own_right);
        fill(first + DEPTH);
        if (first >= 0 && !idle) add_terms(sums, stage + own_left + 8, stage + own_right + 8);
        __syncthreads();
    }

    if (idle) return;
    const bool mirrored = job.symmetric && top + warp_top < left + warp_left;
    const bool plain = !mirrored && is_plain(job.to) && left + warp_left + STRIP <= job.to.columns;
    const int64_t part = (blockIdx.y * job.tiles + blockIdx.x) * ROWS * COLUMNS;
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
        const int row = warp_top + 16 * i;
        if (job.parts)
            store_plain_strip(sums[i], job.parts + part + row * COLUMNS + warp_left, COLUMNS, 1,
                              false);
        else if (plain && top + row + 16 <= job.to.rows)
            store_plain_strip(sums[i], nf_matrix_row(&job.to, top + row) + left + warp_left,
                              job.to.row_step / int64_t(sizeof(double)), job.alpha, job.adds);
        else
            store_strip(job, sums[i], top + row, left + warp_left, mirrored);
    }
}

__global__ void merge_parts(const __grid_constant__ plan job) {
    const int64_t tile_size = ROWS * job.columns, entries = job.tiles * tile_size;
    for (int64_t at = first_item(); at < entries; at += item_stride()) {
        const nf_tile_index place = nf_tile_place(at / tile_size, job.across, job.symmetric);
        const int64_t row = place.row * ROWS + at % tile_size / job.columns;
        const int64_t column = place.column * job.columns + at % job.columns;
        if (row >= job.to.rows || column >= job.to.columns) continue;
        if (job.symmetric && row / STRIP > column / STRIP) continue;
        double sum = 0;
#pragma unroll 8
        for (int slice = 0; slice < job.slices; slice++) sum += job.parts[slice * entries + at];
        store(job, row, column, job.alpha * sum + earlier_value(job, row, column),
              job.symmetric && row / STRIP < column / STRIP);
    }
}

constexpr size_t shared_bytes(int columns) {
    return 2 * size_t(ROWS + columns) * PITCH * sizeof(double);
}

/* Square tiles need the least traffic, but only a large product fills the GPU with them. */
bool takes_squares(const nf_context *context, const plan &job) {
    constexpr double LEAST_TERMS = 3e8;
    const int64_t depth = job.left.columns;
    const double terms = double(job.to.rows) * double(job.to.columns) * double(depth);
    return job.to.columns > 2 * NARROW && depth > 4 * DEPTH &&
           (terms >= LEAST_TERMS || context->plan_for_large_job) &&
           size_t(context->gpu->most_shared_bytes) >= shared_bytes(SQUARE);
}

/* Split-K: few tiles of many terms are split, into the fewest waves of blocks that are nearly
 * full. */
void plan_slices(nf_context *context, plan *job) {
    constexpr int64_t LEAST_DEPTH = 4 * DEPTH, MOST_DEPTH = 1 << 30, MOST_WAVES = 3;
    const int64_t depth = job->left.columns;
    const int64_t wave = context->gpu->multiprocessors * (job->columns == SQUARE ? 1 : 2);
    int64_t waves = 1;
    while (waves < MOST_WAVES && 32 * (waves * wave % job->tiles) > waves * wave) waves++;
    const int64_t wanted = waves * wave / job->tiles;
    int64_t slices = nf_max(1, nf_min(wanted, depth / (waves * LEAST_DEPTH)));
    const double part_bytes = double(job->tiles * ROWS * job->columns * sizeof(double));
    while (slices > 1 && !nf_memory_fits(context, NF_CUDA, double(slices) * part_bytes))
        slices /= 2;
    job->slice_depth = nf_min(nf_round_up(nf_ceil_div(depth, slices), DEPTH), MOST_DEPTH);
    job->slices = int(nf_ceil_div(depth, job->slice_depth));
}

plan plan_product(nf_context *context, const nf_product &product) {
    plan job = {};
    const bool transposed = product.to.rows < product.to.columns && product.to.rows <= 2 * NARROW;
    job.left = transposed ? nf_transposed(product.right) : product.left;
    job.right = transposed ? product.left : nf_transposed(product.right);
    job.to = transposed ? nf_transposed(product.to) : product.to;
    job.alpha = product.alpha;
    job.adds = product.adds;
    job.columns = takes_squares(context, job) ? SQUARE : NARROW;
    job.symmetric = product.symmetric && job.columns == SQUARE;
    job.across = nf_ceil_div(job.to.columns, job.columns);
    job.tiles = nf_tile_count(nf_ceil_div(job.to.rows, ROWS), job.across, job.symmetric);
    plan_slices(context, &job);
    return job;
}

nf_status launch_gemm(nf_context *context, const plan &job) {
    const bool square = job.columns == SQUARE;
    return launch_shared(
        context, square ? gemm_tiles<SQUARE, SQUARE_THREADS> : gemm_tiles<NARROW, NARROW_THREADS>,
        dim3(unsigned(job.tiles), unsigned(job.slices)), square ? SQUARE_THREADS : NARROW_THREADS,
        shared_bytes(job.columns), job);
}

/* The same product, of the terms from `first` on, added to that of the others. */
nf_product remainder_of(nf_product product, int64_t first) {
    product.right = nf_rows(product.right, first, product.right.rows - first);
    product.left = nf_transposed(product.right);
    product.adds = true;
    return product;
}

/* In two halves of its rows, or of its terms. */
nf_status multiply_halves(nf_context *context, const nf_product &whole) {
    const bool by_rows = !whole.symmetric && whole.to.rows > whole.left.columns;
    const int64_t count = by_rows ? whole.to.rows : whole.left.columns, half = count / 2;
    for (int second = 0; second < 2; second++) {
        const int64_t first = second * half, size = second ? count - half : half;
        nf_product part = whole;
        if (by_rows) {
            part.to = nf_rows(whole.to, first, size);
            part.left = nf_rows(whole.left, first, size);
        } else {
            part.left = nf_part(whole.left, 0, whole.left.rows, first, size);
            part.right = nf_rows(whole.right, first, size);
            if (second) part.adds = true, part.to.shift = nullptr;
        }
        NF_TRY(multiply(context, &part));
    }
    return NF_OK;
}

} // namespace

nf_status multiply(nf_context *context, const nf_product *product) {
    const double terms =
        double(product->to.rows) * double(product->to.columns) * double(product->left.columns);
    if (nf_max(product->symmetric ? 0 : product->to.rows, product->left.columns) > 2 * ROWS &&
        nf_launches_for(context, {0, 0, terms, 0, 0}) > 1)
        return multiply_halves(context, *product);
    const scope held(context);
    plan job = plan_product(context, *product);
    const int64_t entries = job.tiles * ROWS * job.columns, depth = job.left.columns;
    const bool by_syrk = suits_syrk(context->gpu, job) &&
                         nf_memory_fits(context, NF_CUDA, double(entries * sizeof(double)));
    if (by_syrk || job.slices > 1)
        NF_TRY(allocate(context, job.slices * entries, "a product", &job.parts));
    NF_TRY(by_syrk ? launch_syrk(context, job) : launch_gemm(context, job));
    if (job.parts) NF_TRY(launch_items(context, merge_parts, entries, job));
    if (by_syrk && depth % DEPTH > 0) {
        const nf_product rest = remainder_of(*product, depth - depth % DEPTH);
        NF_TRY(multiply(context, &rest));
    }
    return wait_if_long(context, double(entries) * double(depth));
}

} // namespace nf::linalg
