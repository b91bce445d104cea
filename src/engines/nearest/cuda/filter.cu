/* Exact k nearest neighbours under L2: the GEMM filter with a threshold epilogue.
 *
 * Candidates come in growing runs, and the first is measured directly. In each later one, a row
 * lists the columns whose score |c|^2 / 2 - x.c may put them within its k-th distance so far, and
 * only those are measured. A row whose list overflows, as among ties, is measured directly.
 *
 * Under dot, the origin and the biases are 0, so that the score is the distance. */
#include <type_traits>

#include "core/progress.h"
#include "core/trace.h"
#include "engines/nearest/cuda/gemm.cuh"
#include "engines/nearest/cuda/neighbors.cuh"
#include "engines/nearest/frame.h"
#include "engines/topk/cuda/long_list.cuh"

namespace nf {
namespace {

using namespace gemm;

constexpr int64_t GROWTH = 3, LONGEST_RUN = 1 << 19, MOST_ROWS = 1 << 17;

struct filter_job : operands {
    const row_limit *row_terms;
    const column_stats *stats;
    int *lengths, *listed; /* (rows), and (rows, room) */
    int room, spans_per_piece;

    __device__ span_range own_spans() const {
        return spans_of_piece(spans, spans_per_piece);
    }
};

struct threshold_epilogue {
    using job = filter_job;
    using span = lane_span;
    struct shared {};

    const filter_job &own;
    row_pair<row_limit> rows;

    __device__ threshold_epilogue(const filter_job &job, const column_stats &,
                                  const row_pair<row_limit> &pair, shared &, int)
        : own(job), rows(pair) {}

    __device__ void list(int row, row_limit &terms, const lane_span &span,
                         const float *scores) const {
        unsigned places = places_within(terms.limit, scores);
        int at = atomicAdd(own.lengths + row, __popc(places));
        if (at + __popc(places) > own.room) terms.limit = -INFINITY, places = 0;
#pragma unroll 1
        for (; places; places &= places - 1)
            own.listed[int64_t(row) * own.room + at++] =
                rank_in_stream(span.stream, __ffs(int(places)) - 1);
    }

    __device__ void take(const lane_span &span, float *products) {
        const float upper = span.score(products, rows.upper.factor);
        const float lower = span.score(products + 2, rows.lower.factor);
        if (upper <= rows.upper.limit) list(rows.upper_row, rows.upper, span, products);
        if (lower <= rows.lower.limit)
            list(rows.upper_row + WARP_ROWS / 2, rows.lower, span, products + 2);
        __syncwarp();
    }

    __device__ int finish(const filter_job &) const {
        return 0;
    }

    __device__ static void report(const filter_job &, int) {}
};

/* The mean of a sample, so that a common offset costs no precision. */
template <class T>
__global__ void find_origin(nf_series_set set, int64_t d, T scale, T *origin) {
    constexpr int SAMPLES = 64;
    for (int64_t at = first_item(); at < 4 * quads_of(d); at += item_stride()) {
        T sum = 0;
        for (int sample = 0; at < d && sample < SAMPLES; sample++)
            sum +=
                static_cast<const T *>(set.values)[set.count * sample / SAMPLES * d + at] * scale;
        origin[at] = sum / SAMPLES;
    }
}

/* What a search keeps on the GPU, for some rows and a run of columns. */
struct workspace {
    nf_topk_lists lists;
    nf_margin margin;
    double scale;
    int64_t d;
    int room;

    void *origin;
    uint4 *row_halves, *column_halves;
    half_row *half_rows;
    float *row_squares, *biases;
    row_limit *limits;
    column_stats *stats;
    int *lengths, *listed, *overflow_count;
    nf_slot *overflowed;
};

template <class T>
__global__ void set_limits(workspace own, nf_series_set rows, float sum_error) {
    for (int64_t row = first_item(); row < nf_round_up(rows.count, ROW_TILE);
         row += item_stride()) {
        own.lengths[row] = 0;
        own.limits[row] = {0, -INFINITY};
        if (row >= rows.count) continue;
        const half_row x = own.half_rows[row];
        const T kth = sorted_list<T>(own.lists, rows.first_index + row)[own.lists.k - 1].distance;
        const double cutoff = nf_cutoff(&own.margin, kth) * own.scale * own.scale;
        /* The rounding of the sum that defines dot is relative to |x| |c|. */
        const double dot_error = own.margin.is_dot ? double(own.d + 8) * FLT_EPSILON : 0;
        own.limits[row] =
            limit_within(cutoff, x, own.row_squares[row], *own.stats, sum_error, dot_error);
    }
}

/* In the order that defines the bits. Each thread reads a row of its own, so wide loads pay. */
template <bool DOT, int WIDTH, class T>
__device__ T sum_of_pair(const T *x, const T *c, int64_t d) {
    struct alignas(WIDTH * sizeof(T)) piece {
        T of[WIDTH];
    };
    T sum = 0;
#pragma unroll 8
    for (int64_t first = 0; first < d; first += WIDTH) {
        const piece a = *reinterpret_cast<const piece *>(x + first),
                    b = *reinterpret_cast<const piece *>(c + first);
#pragma unroll
        for (int at = 0; at < WIDTH; at++)
            sum = DOT ? fma(-a.of[at], b.of[at], sum)
                      : add_difference<false>(sum, a.of[at] - b.of[at]);
    }
    return sum;
}

/* A warp a row, or a block if the lists are LONG; and a thread a listed column. */
template <class T, bool DOT, bool LONG>
__global__ void verify(workspace own, nf_series_set rows, nf_series_set columns) {
    constexpr int TEAM = LONG ? ITEM_THREADS : WARP;
    static_assert(ITEM_THREADS >= LEAST_LIST_THREADS);
    const int64_t row = first_item() / TEAM;
    const int member = int(threadIdx.x) % TEAM;
    if (row >= rows.count) return;
    const int length = own.lengths[row];
    const nf_slot slot = nf_set_slot(&rows, row);
    if (length > own.room) {
        if (member == 0) own.overflowed[atomicAdd(own.overflow_count, 1)] = slot;
        return;
    }
    const T *x = static_cast<const T *>(rows.values) + row * own.d;
    std::conditional_t<LONG, long_list<T>, sorted_list<T>> list(own.lists, slot.index);
    for (int at = member; at - member < length; at += TEAM) {
        const int64_t column = at < length ? own.listed[row * own.room + at] : columns.count;
        const int64_t index = columns.first_index + column;
        const bool counts = column < columns.count && !(own.lists.skip_self && index == slot.index);
        const T *c = static_cast<const T *>(columns.values) + column * own.d;
        const int64_t d = counts ? own.d : 0;
        const T sum = (uintptr_t(x) | uintptr_t(c) | d * sizeof(T)) % 16 == 0
                          ? sum_of_pair<DOT, 16 / sizeof(T)>(x, c, d)
                          : sum_of_pair<DOT, 1>(x, c, d);
        list.offer({own.margin.root ? sqrt(sum) : sum, index}, counts);
    }
    if constexpr (LONG) list.merge();
}

template <class T, bool LONG>
nf_status verify_listed(nf_context *context, const workspace &own, const nf_pair_block &run) {
    return launch(context, own.margin.is_dot ? verify<T, true, LONG> : verify<T, false, LONG>,
                  unsigned(nf_ceil_div(run.rows.count, LONG ? 1 : ITEM_THREADS / WARP)),
                  ITEM_THREADS, own, run.rows, run.columns);
}

template <class T>
nf_status find_squares_of(nf_context *context, const workspace &own, const nf_series_set &set,
                          float *squares, column_stats *stats) {
    return find_squares(context, framed_rows<T>(set.values, own.origin, own.scale, own.d),
                        set.count, squares, stats, own.margin.is_dot);
}

template <class T>
nf_status filter_run(nf_context *context, const workspace &own, const nf_pair_block &run,
                     int *overflowed) {
    const nf_series_set &rows = run.rows, &columns = run.columns;
    const int octets = octets_of(own.d), spans = int(nf_ceil_div(columns.count, SPAN));
    NF_TRY(check(context, cudaMemsetAsync(own.stats, 0, sizeof *own.stats, stream_of(context))));
    NF_TRY(check(context, cudaMemsetAsync(own.overflow_count, 0, sizeof(int), stream_of(context))));
    NF_TRY(find_squares_of<T>(context, own, columns, own.biases, own.stats));
    NF_TRY(pack_columns(context, framed_rows<T>(columns.values, own.origin, own.scale, own.d),
                        columns.count, {own.column_halves, octets, 1}, own.stats));
    NF_TRY(launch_items(context, set_limits<T>, rows.count, own, rows, sum_error_of(own.d)));

    const int per_piece = spans_per_piece(context, rows.count, spans);
    const operands products = {own.row_halves,  own.column_halves,
                               own.biases,      context->gpu->abandoned,
                               int(rows.count), spans,
                               octets};
    NF_TRY(run_gemm<threshold_epilogue>(
        context, {products, own.limits, own.stats, own.lengths, own.listed, own.room, per_piece},
        int(nf_ceil_div(spans, per_piece))));
    NF_TRY((is_long_list(own.lists.k) ? verify_listed<T, true>
                                      : verify_listed<T, false>)(context, own, run));
    return download(context, overflowed, own.overflow_count, 1);
}

template <class T>
nf_status search_rows(nf_context *context, const workspace &own, const nf_pair_block &block,
                      int64_t longest_run) {
    const nf_series_set &rows = block.rows;
    NF_TRY(find_squares_of<T>(context, own, rows, own.row_squares, nullptr));
    NF_TRY(pack_rows(context, framed_rows<T>(rows.values, own.origin, own.scale, own.d), rows.count,
                     {own.row_halves, octets_of(own.d), 1}, own.half_rows));
    nf_pair_block run = block;
    for (int64_t first = 0; first < block.columns.count; first += run.columns.count) {
        const int64_t wanted =
            first ? nf_min(longest_run, GROWTH * first) : first_gemm_run(context, own.lists.k);
        run.columns =
            nf_set_slice(&block.columns, first, nf_min(wanted, block.columns.count - first));
        nf_pair_block rest = run;
        if (first > 0) {
            int overflowed;
            NF_TRY(filter_run<T>(context, own, run, &overflowed));
            rest.rows.slots = own.overflowed;
            rest.rows.count = overflowed;
        }
        if (rest.rows.count > 0) NF_TRY(offer_directly(context, rest, own.lists));
        NF_TRY(nf_progress_add(context, 0, double(rows.count * run.columns.count)));
    }
    return NF_OK;
}

nf_status allocate_workspace(nf_context *context, int64_t rows, int64_t columns, workspace *own) {
    const char *what = "the GEMM filter";
    NF_TRY(nf_alloc(context, NF_CUDA, 4 * quads_of(own->d), sizeof(double), what, &own->origin));
    NF_TRY(allocate(context, rows * octets_of(own->d), what, &own->row_halves));
    NF_TRY(allocate(context, columns * octets_of(own->d), what, &own->column_halves));
    NF_TRY(allocate(context, rows, what, &own->half_rows));
    NF_TRY(allocate(context, rows, what, &own->row_squares));
    NF_TRY(allocate(context, columns, what, &own->biases));
    NF_TRY(allocate(context, rows, what, &own->limits));
    NF_TRY(allocate(context, 1, what, &own->stats));
    NF_TRY(allocate(context, rows, what, &own->lengths));
    NF_TRY(allocate(context, rows * own->room, what, &own->listed));
    NF_TRY(allocate(context, 1, what, &own->overflow_count));
    return allocate(context, rows, what, &own->overflowed);
}

template <class T>
nf_status search(nf_context *context, const nf_pair_block &block, const nf_topk_lists &lists) {
    constexpr double MOST_BYTES = 256e6;
    const nf_pair_measure &measure = *block.measure;
    const int64_t length = block.columns.longest;
    workspace own = {};
    own.lists = lists;
    own.margin = nf_margin_for(&measure, length, length);
    own.d = length * measure.channels;
    own.scale = nf_frame_scale(measure.dtype, own.d, measure.magnitude);
    own.room = int(nf_max(128, 8 * GROWTH * lists.k));

    const double point_bytes = double(octets_of(own.d)) * sizeof(uint4) + 64;
    int64_t rows = nf_min(block.rows.count, MOST_ROWS),
            columns = nf_min(block.columns.count, LONGEST_RUN);
    const auto row_bytes = [&] {
        return double(nf_round_up(rows, COLUMN_TILE)) * (point_bytes + 4.0 * own.room);
    };
    const auto column_bytes = [&] {
        return double(nf_round_up(columns, COLUMN_TILE)) * point_bytes;
    };
    while (fmax(row_bytes(), column_bytes()) > MOST_BYTES ||
           !nf_memory_fits(context, NF_CUDA, 2 * (row_bytes() + column_bytes()))) {
        if (nf_max(rows, columns) <= COLUMN_TILE) return offer_directly(context, block, lists);
        int64_t &larger =
            columns <= COLUMN_TILE || (rows > COLUMN_TILE && row_bytes() > column_bytes())
                ? rows
                : columns;
        larger = nf_ceil_div(larger, 2);
    }
    nf_trace("the GEMM filter", true);
    const scope held(context);
    NF_TRY(allocate_workspace(context, nf_round_up(rows, COLUMN_TILE),
                              nf_round_up(columns, COLUMN_TILE), &own));
    NF_TRY(launch_items(context, find_origin<T>, own.d, block.columns, own.d,
                        T(own.margin.is_dot ? 0 : own.scale), static_cast<T *>(own.origin)));
    nf_pair_block part = block;
    for (int64_t first = 0; first < block.rows.count; first += rows) {
        part.rows = nf_set_slice(&block.rows, first, nf_min(rows, block.rows.count - first));
        NF_TRY(search_rows<T>(context, own, part, columns));
    }
    return NF_OK;
}

} // namespace

nf_status search_by_gemm(nf_context *context, const nf_pair_block &block,
                         const nf_topk_lists &lists) {
    return with_real(block.measure->dtype,
                     [&](auto real) { return search<decltype(real)>(context, block, lists); });
}

} // namespace nf
