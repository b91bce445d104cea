/* The passes of k-means++ on the GPU. Lowering and listing both want the points that are nearer to
 * a row than its `closest`. The GEMM filter marks those that may be, a bit a pair, and they are
 * measured in float64. Narrow rows, and few points, skip the filter. */
#include "core/progress.h"
#include "engines/nearest/cuda/gemm.cuh"
#include "jobs/kmeans/cuda/state.cuh"

namespace nf::kmeans {
namespace {

/* The rows that a kernel takes: a run of the block's, or of the sample's. */
struct slab {
    const nf_sampled_row *sample; /* null when lowering */
    double *closest;
    int64_t first_row; /* of the block, in the table */
    int64_t first;
    int count;

    __device__ int64_t row(int64_t at) const {
        return sample ? sample[first + at].row - first_row : first + at;
    }

    __device__ double closest_of(int64_t at) const {
        return sample ? sample[first + at].closest : closest[first + at];
    }
};

template <class T>
struct framed_slab {
    framed_rows<T> rows;
    slab picks;
    int64_t d;

    __device__ float4 quad(int64_t at, int64_t index) const {
        return rows.quad(picks.row(at), index);
    }
};

struct framed_points {
    const double *values;
    nf_frame frame;
    int64_t d;

    __device__ float4 quad(int64_t point, int64_t index) const {
        const auto at = [&](int64_t column) {
            return column < d ? float(nf_framed(frame, values[point * d + column], column)) : 0.0F;
        };
        return {at(4 * index), at(4 * index + 1), at(4 * index + 2), at(4 * index + 3)};
    }
};

/* ---- Marking ---- */

struct marking_job : operands {
    const row_limit *row_terms;
    const column_stats *stats;
    unsigned *marks; /* (rows, streams) */
    int spans_per_piece;

    __device__ span_range own_spans() const {
        return spans_of_piece(spans, spans_per_piece);
    }
};

struct marking_epilogue {
    using job = marking_job;
    using span = lane_span;
    struct shared {};

    const marking_job &own;
    row_pair<row_limit> rows;

    __device__ marking_epilogue(const marking_job &job, const column_stats &,
                                const row_pair<row_limit> &pair, shared &, int)
        : own(job), rows(pair) {}

    __device__ void mark(int row, row_limit terms, const lane_span &span, float *products) const {
        const bool passes = span.score(products, terms.factor) <= terms.limit;
        own.marks[int64_t(row) * own.spans * STREAMS + span.stream] =
            passes ? places_within(terms.limit, products) : 0;
    }

    __device__ void take(const lane_span &span, float *products) const {
        mark(rows.upper_row, rows.upper, span, products);
        mark(rows.upper_row + WARP_ROWS / 2, rows.lower, span, products + 2);
        __syncwarp();
    }

    __device__ int finish(const marking_job &) const {
        return 0;
    }

    __device__ static void report(const marking_job &, int) {}
};

struct filter {
    int spans;
    uint4 *row_halves, *column_halves;
    half_row *half_rows;
    float *squares, *biases;
    row_limit *limits;
    column_stats *stats;
    unsigned *marks; /* null without a filter */
};

__global__ void set_limits(filter own, slab rows, double scale, float sum_error) {
    for (int64_t at = first_item(); at < nf_round_up(rows.count, ROW_TILE); at += item_stride()) {
        const double closest = at < rows.count ? rows.closest_of(at) : 0;
        own.limits[at] = closest > 0 ? limit_within(closest * scale * scale, own.half_rows[at],
                                                    own.squares[at], *own.stats, sum_error)
                                     : row_limit{0, -INFINITY};
    }
}

double filter_bytes(int64_t d, int64_t rows, int64_t points) {
    const double halves = double(octets_of(d)) * sizeof(uint4) + 24;
    const double columns = double(nf_round_up(points, COLUMN_TILE));
    return double(rows) * (halves + columns / 8) + columns * halves;
}

/* `rows` is a multiple of COLUMN_TILE. */
nf_status open_filter(nf_context *context, framed_points points, int64_t count, int64_t rows,
                      filter *own) {
    const char *what = "the start";
    const int64_t columns = nf_round_up(count, COLUMN_TILE), octets = octets_of(points.d);
    own->spans = int(nf_ceil_div(count, SPAN));
    NF_TRY(allocate(context, rows * octets, what, &own->row_halves));
    NF_TRY(allocate(context, columns * octets, what, &own->column_halves));
    NF_TRY(allocate(context, rows, what, &own->half_rows));
    NF_TRY(allocate(context, rows, what, &own->squares));
    NF_TRY(allocate(context, columns, what, &own->biases));
    NF_TRY(allocate(context, rows, what, &own->limits));
    NF_TRY(allocate(context, rows * own->spans * STREAMS, what, &own->marks));
    NF_TRY(allocate_zeros(context, 1, what, &own->stats));
    NF_TRY(find_squares(context, points, count, own->biases, own->stats));
    return pack_columns(context, points, count, {own->column_halves, int(octets), 1}, own->stats);
}

template <class T>
nf_status mark(nf_context *context, const filter &own, const framed_slab<T> &rows) {
    const int count = rows.picks.count, octets = octets_of(rows.d);
    NF_TRY(find_squares(context, rows, count, own.squares, nullptr));
    NF_TRY(pack_rows(context, rows, count, {own.row_halves, octets, 1}, own.half_rows));
    NF_TRY(launch_items(context, set_limits, count, own, rows.picks, double(rows.rows.scale),
                        sum_error_of(rows.d)));
    const int per_piece = spans_per_piece(context, count, own.spans);
    const operands products = {
        own.row_halves, own.column_halves, own.biases, context->gpu->abandoned,
        count,          own.spans,         octets};
    return run_gemm<marking_epilogue>(context,
                                      {products, own.limits, own.stats, own.marks, per_piece},
                                      int(nf_ceil_div(own.spans, per_piece)));
}

/* ---- Measuring ---- */

struct gain_list {
    nf_gain *items;
    unsigned long long *count;
    int64_t room, first_place; /* that of the sample's copy on the GPU */
};

struct measuring {
    const void *values;
    const double *points;
    int64_t d;
    int point_count, row_lanes;
    gain_list gains;
};

constexpr int MOST_HELD = 8;

/* A group of `row_lanes` takes a row, and each keeps HELD of its values in registers. */
template <class T, int HELD>
__global__ void __launch_bounds__(THREADS)
    measure_pairs(measuring job, slab rows, filter marked, const int *abandoned) {
    const int lanes = HELD < MOST_HELD ? 1 : job.row_lanes, lane = lane_id() % lanes;
    const int64_t at = first_item() / lanes, d = HELD < MOST_HELD ? HELD : job.d;
    if (is_abandoned(abandoned) || at >= rows.count) return;
    const unsigned group = (ALL_LANES >> (WARP - lanes)) << (lane_id() - lane);
    const T *x = static_cast<const T *>(job.values) + rows.row(at) * d;
    double held[HELD], closest = rows.closest_of(at);
#pragma unroll
    for (int place = 0; place < HELD; place++)
        held[place] = lane + place * lanes < d ? x[lane + place * lanes] : 0;

    const auto measure = [&](int point) {
        const double *c = job.points + point * d;
        double sum = 0;
#pragma unroll
        for (int place = 0; place < HELD; place++) {
            if (HELD == MOST_HELD && lane + place * lanes >= d) break;
            const double apart = held[place] - __ldg(c + lane + place * lanes);
            sum = fma(apart, apart, sum);
        }
#pragma unroll 8
        for (int64_t column = lane + HELD * lanes; column < d; column += lanes) {
            const double apart = __ldg(x + column) - __ldg(c + column);
            sum = fma(apart, apart, sum);
        }
        sum = lanes_sum(sum, lanes, group);
        if (!rows.sample) closest = fmin(closest, sum);
        if (!(sum < closest) || lane > 0) return;
        const auto place = int64_t(atomicAdd(job.gains.count, 1));
        if (place < job.gains.room)
            job.gains.items[place] = {point, int(job.gains.first_place + rows.first + at),
                                      float(sum / closest)};
    };

    const int unfiltered = marked.marks ? 0 : job.point_count;
#pragma unroll(HELD < MOST_HELD ? 8 : 1)
    for (int point = 0; point < unfiltered; point++) measure(point);
    const int streams = HELD == MOST_HELD && marked.marks ? marked.spans * STREAMS : 0;
    for (int first = 0; first < streams; first += lanes) {
        const int stream = first + lane;
        unsigned own = stream < streams ? marked.marks[at * streams + stream] : 0;
        for (unsigned holders; (holders = __ballot_sync(group, own != 0) & group) != 0;) {
            const int holder = __ffs(int(holders)) - 1;
            const int point =
                __shfl_sync(group, rank_in_stream(unsigned(stream), __ffs(int(own)) - 1), holder);
            if (lane_id() == holder) own &= own - 1;
            if (point < job.point_count) measure(point);
        }
    }
    if (!rows.sample && lane == 0) rows.closest[rows.first + at] = closest;
}

/* `all` counts its rows in `count`. */
template <class T>
nf_status run_pass(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows, slab all,
                   int64_t count, const double *points, int64_t point_count, gain_list gains) {
    constexpr int FEW_POINTS = 4, MOST_D = 1 << 16;
    constexpr double MOST_BYTES = 96e6, MOST_TERMS = 1e11; /* of a slab */
    const int64_t d = job->d;
    const scope held(context);
    bool filters = d > ALWAYS_NARROW_D && d <= MOST_D && point_count > FEW_POINTS;
    int64_t size = nf_round_up(nf_min(count, 1 << 24), COLUMN_TILE);
    const auto fits = [&] {
        const double bytes = filter_bytes(d, size, point_count);
        return nf_memory_fits(context, NF_CUDA, bytes) &&
               (size == COLUMN_TILE || bytes - filter_bytes(d, 0, point_count) <= MOST_BYTES);
    };
    while (size > COLUMN_TILE &&
           (filters ? !fits() : double(size) * double(point_count * d) > MOST_TERMS))
        size = nf_round_up(size / 2, COLUMN_TILE);
    filters = filters && fits();
    filter own = {};
    if (filters) NF_TRY(open_filter(context, {points, job->frame, d}, point_count, size, &own));

    const measuring pairs = {
        rows->values, points, d, int(point_count), lanes_for(nf_ceil_div(d, MOST_HELD)), gains};
    const auto kernel = d == 2   ? measure_pairs<T, 2>
                        : d == 3 ? measure_pairs<T, 3>
                        : d == 4 ? measure_pairs<T, 4>
                                 : measure_pairs<T, MOST_HELD>;
    for (; all.first < count; all.first += size) {
        all.count = int(nf_min(size, count - all.first));
        if (filters) NF_TRY(mark<T>(context, own, {frame_rows<T>(job, rows), all, d}));
        NF_TRY(launch(context, kernel,
                      unsigned(nf_ceil_div(int64_t(all.count) * pairs.row_lanes, THREADS)), THREADS,
                      pairs, all, own, context->gpu->abandoned));
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return NF_OK;
}

template <class... Arguments>
nf_status run_pass_in(nf_context *context, const nf_kmeans_job *job, Arguments... arguments) {
    return with_real(job->dtype, [&](auto real) {
        return run_pass<decltype(real)>(context, job, arguments...);
    });
}

/* ---- Potentials ---- */

/* A block takes a tile. */
__global__ void __launch_bounds__(THREADS)
    sum_potentials(nf_kmeans_job job, nf_rows rows, double *sums) {
    const int64_t at = first_item();
    const double sum =
        block_sum(at < rows.count ? nf_row_weight(&job, &rows, at) * rows.closest[at] : 0);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void __launch_bounds__(THREADS)
    sample_rows(nf_kmeans_job job, nf_rows rows, nf_sampling rule, nf_row_sample to, int *count) {
    const nf_sampled_row row =
        nf_row_to_sample(&job, &rows, &rule, nf_min(first_item(), rows.count - 1));
    const bool is_taken = first_item() < rows.count && nf_is_sampled(&rule, row);
    const int place = append_place(count, is_taken);
    if (is_taken && place < to.room) to.rows[place] = row;
}

template <class T>
__global__ void gather_rows(nf_rows rows, int64_t d, const int64_t *picks, int64_t count,
                            double *to) {
    for (int64_t at = first_item(); at < count * d; at += item_stride())
        to[at] = static_cast<const T *>(rows.values)[(picks[at / d] - rows.first) * d + at % d];
}

} // namespace

nf_status lower(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                const nf_lowering *lowering) {
    const scope held(context);
    const int64_t tiles = nf_tiles_of(rows->count);
    double *sums;
    NF_TRY(allocate(context, tiles, "the start", &sums));
    NF_TRY(run_pass_in(context, job, rows, slab{nullptr, rows->closest, rows->first, 0, 0},
                       rows->count, lowering->points, lowering->count, gain_list{}));
    NF_TRY(launch(context, sum_potentials, unsigned(tiles), THREADS, *job, *rows, sums));
    return download(context, lowering->potentials + rows->first / NF_TILE_ROWS, sums, tiles);
}

nf_status sample(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                 const nf_sampling *rule, nf_row_sample *sample) {
    const scope held(context);
    nf_row_sample on_gpu = *sample;
    int *counter, count;
    NF_TRY(allocate(context, sample->room, "the start", &on_gpu.rows));
    NF_TRY(allocate_zeros(context, 1, "the start", &counter));
    NF_TRY(launch(context, sample_rows, unsigned(nf_tiles_of(rows->count)), THREADS, *job, *rows,
                  *rule, on_gpu, counter));
    NF_TRY(download(context, &count, counter, 1));
    sample->count = nf_min(count, sample->room);
    return download(context, sample->rows, on_gpu.rows, sample->count);
}

nf_status list(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
               const nf_seed_listing *listing) {
    const scope held(context);
    nf_gains *gains = listing->gains;
    const int64_t count = listing->end - listing->first;
    nf_sampled_row *part;
    gain_list on_gpu = {nullptr, nullptr, nf_max(0, gains->room - gains->count), listing->first};
    NF_TRY(upload(context, listing->sample + listing->first, count, "the start", &part));
    NF_TRY(allocate(context, on_gpu.room, "the start", &on_gpu.items));
    NF_TRY(allocate_zeros(context, 1, "the start", &on_gpu.count));
    NF_TRY(run_pass_in(context, job, rows, slab{part, nullptr, rows->first, 0, 0}, count,
                       listing->points, listing->count, on_gpu));
    unsigned long long found;
    NF_TRY(download(context, &found, on_gpu.count, 1));
    gains->count += int64_t(found);
    if (gains->count > gains->room) return NF_OK;
    return download(context, gains->items + gains->count - found, on_gpu.items, int64_t(found));
}

nf_status gather(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                 const int64_t *picks, int64_t count, double *to) {
    const scope held(context);
    int64_t *on_gpu;
    NF_TRY(upload(context, picks, count, "the start", &on_gpu));
    return with_real(job->dtype, [&](auto real) {
        return launch_items(context, gather_rows<decltype(real)>, count * job->d, *rows, job->d,
                            on_gpu, count, to);
    });
}

} // namespace nf::kmeans
