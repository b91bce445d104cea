/* Lazy updates for max-min farthest-point sampling, which spare most of its distances.
 *
 * A score, the minimum of d(candidate, pick) over the picks, only falls. So a candidate below some
 * level cannot win while any other is at or above it: it leaves the lists, and its stale score is
 * an upper bound. When the lists are empty, the level is lowered. The stale candidates that reach
 * it are measured against the picks that they missed, in growing runs, until they fall below it or
 * are up to date. The picks are those of the plain rule for any choice of levels. */
#include <limits.h>

#include "core/progress.h"
#include "jobs/sample/cuda/state.cuh"

namespace nf::sample {
namespace {

/* Lists those that reach the level and have had fewer than `picks` picks applied. */
template <class T>
__global__ void list_stale(device_state all, int parity, int picks) {
    const int first = all.class_start[blockIdx.y], count = all.class_start[blockIdx.y + 1] - first;
    for (int64_t at = first_item(); at - lane_id() < count; at += item_stride()) {
        const bool is_stale = at < count &&
                              static_cast<const T *>(all.nearest)[first + at] >= all.level &&
                              all.applied[first + at] < picks;
        const int place = append_place(&all.status->live[parity][blockIdx.y], is_stale);
        if (is_stale) all.lists[parity][first + place] = int(at);
    }
}

template <class T>
__global__ void apply_picks(device_state all, batch measured, int class_start, int picks) {
    for (int64_t at = first_item(); at < measured.columns.count; at += item_stride()) {
        const int position = class_start + measured.columns.list[at];
        T &nearest = static_cast<T *>(all.nearest)[position];
        for (int row = 0; row < measured.rows.count; row++)
            nearest = fmin(nearest, *measured.distance<T>(row, int(at)));
        all.applied[position] = picks;
    }
}

template <class T>
nf_status find_stale(nf_context *context, state *own, int parity, int picks) {
    const device_state &all = own->on_gpu;
    int *live = all.status->live[parity];
    NF_TRY(check(context, cudaMemsetAsync(live, 0, sizeof own->seen.live[0], stream_of(context))));
    NF_TRY(launch(context, list_stale<T>, dim3(item_blocks(context, all.set.count), all.classes),
                  ITEM_THREADS, all, parity, picks));
    return copy(context, NF_CPU, own->seen.live[parity], NF_CUDA, live, sizeof own->seen.live[0]);
}

template <class T>
nf_status catch_up(nf_context *context, const nf_selection &selection, int of_class, batch pairs,
                   int picks) {
    constexpr int64_t MOST_PAIRS = 1 << 24;
    const device_state &all = static_cast<const state *>(selection.state)->on_gpu;
    const int64_t rows = pairs.rows.count, listed = pairs.columns.count;
    int64_t columns = nf_min(listed, nf_max(1, MOST_PAIRS / rows));
    while (columns > 1 &&
           !nf_memory_fits(context, NF_CUDA, 2.0 * double(rows * columns) * sizeof(T)))
        columns /= 2;
    const scope held(context);
    void *distances;
    NF_TRY(nf_alloc(context, NF_CUDA, rows * columns, sizeof(T), "the candidates", &distances));
    for (int64_t first = 0; first < listed; first += columns) {
        batch part = pairs.with_columns(first, nf_min(columns, listed - first));
        part.distances = distances;
        part.pitch = columns;
        NF_TRY(measure_batch(context, part));
        NF_TRY(launch_items(context, apply_picks<T>, part.columns.count, all, part,
                            all.class_start[of_class], picks));
    }
    return NF_OK;
}

/* Leaves the latest pick to the next round, which applies it again and makes the pick. */
template <class T>
nf_status refresh_stale(nf_context *context, const nf_selection &selection, state *own) {
    own->rounds = selection.picked - 1;
    const int parity = int(own->rounds % 2);
    for (int first = 0, end; first < own->rounds; first = end) {
        end = int(nf_min(own->rounds, first + 2 + first / 3));
        NF_TRY(find_stale<T>(context, own, parity, end));
        for (int at = 0; at < own->on_gpu.classes; at++)
            if (const int listed = own->seen.live[parity][at])
                NF_TRY(catch_up<T>(
                    context, selection, at,
                    batch_for_class(context, selection, at, parity, listed, first, end - first),
                    end));
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return find_stale<T>(context, own, parity, INT_MAX);
}

/* Expects the scores to go on falling as they have, and aims at a third more picks. */
double next_level(const nf_selection &selection, const state &own) {
    constexpr int MOST_FRUITLESS = 8;
    const int64_t latest = selection.picked - 1;
    const int64_t ahead = nf_min(selection.limit - latest, 1 + latest / 3);
    const double score = selection.scores[latest];
    double fall = score / selection.scores[nf_max(own.starting_picks, latest - ahead)];
    if (own.fruitless_levels > 0) fall = pow(fmin(fall, 0.99), 1 << (own.fruitless_levels - 1));
    if (score == 0 || isinf(score) || own.fruitless_levels > MOST_FRUITLESS)
        return selection.threshold;
    const double from = own.picked_at_level ? fmin(score, own.on_gpu.level) : score;
    return fmax(selection.threshold, from * fall);
}

} // namespace

nf_status adjust_level(nf_context *context, nf_selection *selection) {
    state *own = static_cast<state *>(selection->state);
    double &level = own->on_gpu.level;
    const bool first = own->picked_at_level == 0, any_active = selection->live > 0;
    if (first ? any_active && selection->picked > own->starting_picks + 2
              : !any_active && level > selection->threshold) {
        const bool fruitless = selection->picked == own->picked_at_level;
        own->fruitless_levels = fruitless ? own->fruitless_levels + 1 : 0;
        level = next_level(*selection, *own);
        own->picked_at_level = selection->picked;
        if (!first)
            NF_TRY(with_real(selection->measure.dtype, [&](auto real) {
                return refresh_stale<decltype(real)>(context, *selection, own);
            }));
        selection->live = selection->set.count - selection->picked;
    }
    return NF_OK;
}

} // namespace nf::sample
