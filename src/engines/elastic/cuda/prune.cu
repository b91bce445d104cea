/* Nearest neighbours, measuring only the pairs that a lower bound cannot rule out: LB_Keogh in a
 * band, and otherwise that of ranges.cu.
 *
 * LB_Keogh needs no margin. A path meets every column in order, each time with a difference at
 * least as large as the bound's, and rounding keeps order; so the bound as computed is never above
 * the distance as computed. A pair is dropped only if its bound is strictly above the k-th best. */
#include "core/progress.h"
#include "core/trace.h"
#include "engines/elastic/cuda/batch.cuh"
#include "engines/nearest/cuda/direct.cuh"

namespace nf {
namespace {

/* Columns are taken in growing runs, so that each is judged by the best of all before it. */
constexpr int64_t FIRST_RUN = 64;
constexpr int64_t GROWTH = 2;
constexpr int64_t MOST_PAIRS = 1 << 24;
constexpr int64_t TRIAL_ROWS = 64;

template <class T>
__global__ void find_envelopes(batch pairs, T *lows, T *highs) {
    const int64_t length = pairs.rows.set.longest, channels = pairs.measure.channels;
    const int64_t radius = pairs.measure.radius, elements = length * channels;
    for (int64_t at = first_item(); at < pairs.rows.count * elements; at += item_stride()) {
        const T *channel =
            pairs.rows.values<T>(pairs.rows.slot(int(at / elements))) + at % channels;
        const int64_t centre = at % elements / channels;
        T low = T(INFINITY), high = -T(INFINITY);
        for (int64_t i = nf_max(0, centre - radius); i <= nf_min(length - 1, centre + radius);
             i++) {
            low = fmin(low, channel[i * channels]);
            high = fmax(high, channel[i * channels]);
        }
        lows[at] = low;
        highs[at] = high;
    }
}

/* The bound of a dropped pair stays in the block: it is too large to enter a list. */
template <class T>
__global__ void choose_pairs(batch bounds, nf_topk_lists nearest, int2 *chosen, int *count) {
    const int columns = bounds.columns.count, pairs = bounds.rows.count * columns;
    for (int at = int(first_item()); at - lane_id() < pairs; at += int(item_stride())) {
        const int2 pair = {at / columns, at % columns};
        const bool keeps =
            at < pairs &&
            *bounds.distance<T>(pair.x, pair.y) <=
                static_cast<const T *>(
                    nearest.distances)[(bounds.rows.slot(pair.x).index + 1) * nearest.k - 1];
        const int place = append_place(count, keeps);
        if (keeps) chosen[place] = pair;
    }
}

template <class T>
struct pruner {
    T *lows, *highs, *distances;
    int2 *chosen;
    int *chosen_count;
    bool banded;
    double seen = 0, survivors = 0;

    nf_status search_run(nf_context *context, const nf_pair_block &run,
                         const nf_topk_lists &nearest) {
        const batch pairs = batch_of(context, run);
        NF_TRY(banded ? bound_by_envelopes(context, pairs, lows, highs)
                      : bound_by_ranges(context, pairs));
        NF_TRY(check(context, cudaMemsetAsync(chosen_count, 0, sizeof(int), stream_of(context))));
        NF_TRY(launch_items(context, choose_pairs<T>, run.rows.count * run.columns.count, pairs,
                            nearest, chosen, chosen_count));
        int count;
        NF_TRY(copy(context, NF_CPU, &count, NF_CUDA, chosen_count, sizeof count));
        seen += double(run.rows.count * run.columns.count);
        survivors += count;
        if (count == 0) return NF_OK;
        /* Scattered pairs share no cache lines, and so cost up to twice as much each. */
        if (2 * int64_t(count) > run.rows.count * run.columns.count)
            NF_TRY(banded ? measure_banded(context, pairs) : measure_warped(context, pairs));
        else
            NF_TRY(banded ? measure_banded(context, pairs, chosen, count)
                          : measure_scattered(context, pairs, chosen, count));
        return topk_ops()->merge(context, &run, &nearest);
    }

    nf_status search(nf_context *context, const nf_pair_block &block, const nf_topk_lists &nearest,
                     int64_t most_columns) {
        if (banded)
            NF_TRY(launch_items(context, find_envelopes<T>,
                                block.rows.count * block.rows.longest * block.rows.channels,
                                batch_of(context, block), lows, highs));
        /* A run smaller than this would leave the GPU idle. */
        const int64_t least_columns =
            nf_max(FIRST_RUN, context->plan_for_large_job
                                  ? 0
                                  : 128 * context->gpu->multiprocessors / block.rows.count);
        nf_pair_block run = block;
        run.distances = distances;
        for (int64_t first = 0; first < block.columns.count; first += run.columns.count) {
            const int64_t wanted = nf_min(most_columns, nf_max(least_columns, GROWTH * first));
            run.columns =
                nf_set_slice(&block.columns, first, nf_min(wanted, block.columns.count - first));
            NF_TRY(search_run(context, run, nearest));

            NF_TRY(nf_progress_add(context, 0, double(run.rows.count * run.columns.count)));
        }
        return NF_OK;
    }
};

template <class T>
nf_status prune_as(nf_context *context, const nf_pair_block &block, const nf_topk_lists &nearest,
                   int64_t *served) {
    const bool banded = block.measure->radius != NF_NO_RADIUS;
    const int64_t elements = block.rows.longest * block.rows.channels;
    int64_t rows =
        nf_min(block.rows.count, nf_max(1, nf_min(MOST_PAIRS / 4096, MOST_PAIRS / elements)));
    int64_t columns = nf_min(block.columns.count, MOST_PAIRS / rows);
    const batch most = batch_of(context, block).with_rows(0, rows).with_columns(0, columns);
    columns = nf_ceil_div(columns, launches_for(context, most));
    const auto bytes = [&] {
        return double(rows) * (double(columns) * (sizeof(T) + sizeof(int2)) +
                               2.0 * double(elements) * sizeof(T)) +
               (banded ? 0 : 2.0 * double(columns * block.columns.longest)) + sizeof(int);
    };
    while (rows * columns > 1 && !nf_memory_fits(context, NF_CUDA, bytes())) {
        int64_t &longer = columns > nf_min(rows, elements) || rows == 1 ? columns : rows;
        longer = nf_ceil_div(longer, 2);
    }

    const scope held(context);
    pruner<T> with = {};
    with.banded = banded;
    NF_TRY(allocate(context, banded * rows * elements, "the envelopes", &with.lows));
    NF_TRY(allocate(context, banded * rows * elements, "the envelopes", &with.highs));
    NF_TRY(allocate(context, rows * columns, "the lower bounds", &with.distances));
    NF_TRY(allocate(context, rows * columns, "the lower bounds", &with.chosen));
    NF_TRY(allocate(context, 1, "the lower bounds", &with.chosen_count));
    nf_pair_block part = block;
    /* Without a band the bounds are dear, so a few rows try them. Among one set, measuring every
     * pair takes half the time. */
    const double most_share = nf_is_symmetric_search(&block, &nearest) ? 0.25 : 0.5;
    const int64_t trial =
        context->plan_for_large_job ? 4 : nf_max(TRIAL_ROWS, block.rows.count / 32);
    for (*served = 0; *served < block.rows.count; *served += part.rows.count) {
        if (!banded && with.survivors > most_share * with.seen) break;
        const int64_t count = banded || *served > 0 ? rows : nf_min(rows, trial);
        part.rows = nf_set_slice(&block.rows, *served, nf_min(count, block.rows.count - *served));
        NF_TRY(with.search(context, part, nearest, columns));
    }
    return NF_OK;
}

} // namespace

bool bounds_may_pay(const nf_pair_measure *measure, const nf_source *x, const nf_source *y,
                    int64_t k) {
    const int64_t length = x->longest, radius = measure->radius;
    const bool equal_lengths = x->shortest == y->longest && length == y->shortest;
    if (measure->metric != NF_METRIC_DTW || y->count < 8 * FIRST_RUN || y->count < 32 * k)
        return false;
    /* The envelope of a wide band is too loose, and a narrow band costs little more than it. */
    return ranges_apply(*measure, *x, *y) ||
           (equal_lengths && radius >= 2 && 4 * radius <= length &&
            band_fits(*measure, 2 * radius + 1));
}

nf_status search_by_bounds(nf_context *context, const nf_pair_block *block,
                           const nf_topk_lists *nearest, int64_t *served) {
    nf_trace("lower bounds", true);
    return with_real(block->measure->dtype, [&](auto real) {
        return prune_as<decltype(real)>(context, *block, *nearest, served);
    });
}

} // namespace nf
