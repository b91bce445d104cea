/* Farthest-point sampling on the GPU. ../ops.h defines the scores, and state.cuh the lists.
 *
 * The live candidates, the picks and their counts stay on the GPU. A round measures the live
 * candidates against a pick; then one kernel drops some, lists the rest anew, and makes the next
 * pick. The host queues many rounds, and synchronises only after them, to size the next ones. Where
 * it can, fused.cu runs them in one launch instead. */
#include <inttypes.h>
#include <limits.h>

#include "jobs/sample/cuda/clouds.cuh"
#include "jobs/sample/cuda/state.cuh"

namespace nf::sample {
namespace {

template <class T>
__global__ void list_all(device_state all) {
    const int first = all.class_start[blockIdx.y], count = all.class_start[blockIdx.y + 1] - first;
    for (int64_t at = first_item(); at < count; at += item_stride()) {
        all.lists[0][first + at] = int(at);
        static_cast<T *>(all.nearest)[first + at] = T(INFINITY);
    }
}

template <class T>
__global__ void mark_starting_picks(device_state all, int count) {
    for (int64_t at = first_item(); at < count; at += item_stride())
        static_cast<T *>(all.nearest)[all.picks[at]] = -1;
}

/* The result is thread 0's. */
__device__ contender best_in_block(contender own) {
    __shared__ contender of_warp[ITEM_THREADS / WARP];
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        own.keep_best({__shfl_xor_sync(ALL_LANES, own.score, apart),
                       __shfl_xor_sync(ALL_LANES, own.index, apart),
                       __shfl_xor_sync(ALL_LANES, own.position, apart)});
    if (lane_id() == 0) of_warp[threadIdx.x / WARP] = own;
    __syncthreads();
    if (threadIdx.x == 0)
        for (const contender &other : of_warp) own.keep_best(other);
    __syncthreads();
    return own;
}

template <class T>
__device__ contender prune_class(const device_state &all, int round) {
    const int first = all.class_start[blockIdx.y], live = all.status->live[round % 2][blockIdx.y];
    const T *nearest = static_cast<const T *>(all.nearest);
    const T *distances = static_cast<const T *>(all.distances);
    contender best = {-1, 0, 0};
    for (int64_t at = first_item(); at - lane_id() < live; at += item_stride()) {
        const int position = at < live ? first + all.lists[round % 2][first + at] : 0;
        const T score =
            at < live ? all.score(position, nearest[position], distances[first + at], round) : -1;
        const bool stays = score >= all.level;
        const int place = append_place(&all.status->live[1 - round % 2][blockIdx.y], stays);
        if (!stays) continue;
        all.lists[1 - round % 2][first + place] = position - first;
        best.keep_best({score, nf_set_slot(&all.set, position).index, position});
    }
    return best;
}

template <class T>
__global__ void __launch_bounds__(ITEM_THREADS)
    finish_round(const __grid_constant__ device_state all, int round) {
    round_status &status = *all.status;
    const int blocks = int(gridDim.x * gridDim.y);
    contender best = best_in_block(prune_class<T>(all, round));
    bool last = false;
    if (threadIdx.x == 0) {
        all.block_best[blockIdx.y * gridDim.x + blockIdx.x] = best;
        __threadfence();
        last = atomicAdd(&status.blocks_done, 1) == blocks - 1;
        __threadfence();
    }
    if (!__syncthreads_or(last)) return;

    for (const contender *of = all.block_best + threadIdx.x; of < all.block_best + blocks;
         of += ITEM_THREADS)
        best.keep_best({__ldcg(&of->score), __ldcg(&of->index), __ldcg(&of->position)});
    best = best_in_block(best);
    if (threadIdx.x < MOST_CLASSES) status.live[round % 2][threadIdx.x] = 0;
    if (threadIdx.x != 0) return;
    status.blocks_done = 0;
    if (round + 1 < status.picked) return; /* starting picks are still to be applied */
    /* Even with no candidate left, the rounds still queued need a valid position as their pick. */
    all.picks[round + 1] = best.position;
    if (best.score >= 0) all.record_pick<T>(best, round);
}

void divide_into_classes(const nf_context *context, const nf_selection &selection,
                         device_state *all) {
    /* Each class costs launches in every round, so they are coarser than the parts of a block. */
    const double least_samples = context->plan_for_large_job ? 0 : 1e9 / double(all->set.longest);
    int ends[MOST_CLASSES];
    for (int64_t end = selection.set.count; end > 0; all->classes++) {
        ends[all->classes] = int(end);
        end = all->classes + 1 < MOST_CLASSES
                  ? similar_lengths_from(all->set, end, 0.75, least_samples)
                  : 0;
    }
    for (int at = 0; at < all->classes; at++)
        all->class_start[at + 1] = ends[all->classes - 1 - at];
}

nf_status upload_starting_picks(nf_context *context, const nf_selection &selection, int *to) {
    const scope held(context);
    int *picks;
    NF_TRY(nf_alloc(context, NF_CPU, selection.picked, sizeof(int), "the picks", &picks));
    for (int64_t at = 0; at < selection.picked; at++) picks[at] = int(selection.picks[at]);
    return copy(context, NF_CUDA, to, NF_CPU, picks, selection.picked * int64_t(sizeof(int)));
}

nf_status begin(nf_context *context, nf_selection *selection) {
    const int64_t n = selection->set.count;
    if (n > INT_MAX / 2)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{X} holds %" PRId64 " series, and the GPU selects from at most %d", n,
                       INT_MAX / 2);
    state *own;
    NF_TRY(nf_alloc(context, NF_CPU, 1, sizeof *own, "the selection", &own));
    selection->state = own;
    *own = {};
    device_state &all = own->on_gpu;
    all.set = selection->set;
    all.level = selection->threshold;
    own->starting_picks = selection->picked;
    all.chain = selection->chain;
    divide_into_classes(context, *selection, &all);

    const size_t real_size = nf_real_size(selection->measure.dtype);
    for (int *&list : all.lists) NF_TRY(allocate(context, n, "the candidates", &list));
    NF_TRY(nf_alloc(context, NF_CUDA, n, real_size, "the candidates", &all.distances));
    NF_TRY(nf_alloc(context, NF_CUDA, n, real_size, "the candidates", &all.nearest));
    if (!all.chain) NF_TRY(allocate(context, n, "the candidates", &all.applied));
    NF_TRY(allocate(context, selection->limit, "the picks", &all.picks));
    NF_TRY(allocate(context, item_blocks(context, n) * all.classes, "the picks", &all.block_best));
    NF_TRY(allocate(context, 1, "the picks", &all.status));

    own->seen.picked = int(selection->picked);
    for (int at = 0; at < all.classes; at++)
        own->seen.live[0][at] = all.class_start[at + 1] - all.class_start[at];
    NF_TRY(copy(context, NF_CUDA, all.status, NF_CPU, &own->seen, sizeof own->seen));
    NF_TRY(upload_starting_picks(context, *selection, all.picks));
    return with_real(selection->measure.dtype, [&](auto real) {
        using T = decltype(real);
        NF_TRY(launch(context, list_all<T>, dim3(item_blocks(context, n), all.classes),
                      ITEM_THREADS, all));
        return launch_items(context, mark_starting_picks<T>, selection->picked, all,
                            own->seen.picked);
    });
}

/* `live` has the classes' counts as the host last read them, which are upper bounds. */
nf_status queue_round(nf_context *context, const nf_selection &selection, const device_state &all,
                      const int *live, int round) {
    int most_live = 0;
    for (int at = 0; at < all.classes; at++) {
        if (live[at] == 0) continue;
        most_live = max(most_live, live[at]);
        batch pairs = batch_for_class(context, selection, at, round % 2, live[at], round, 1);
        pairs.live = &all.status->live[round % 2][at];
        NF_TRY(measure_batch(context, pairs));
    }
    const auto kernel =
        with_real(all.set.dtype, [](auto real) { return finish_round<decltype(real)>; });
    return launch(context, kernel, dim3(item_blocks(context, most_live), all.classes), ITEM_THREADS,
                  all, round);
}

nf_status advance(nf_context *context, nf_selection *selection) {
    state *own = static_cast<state *>(selection->state);
    const device_state &all = own->on_gpu;
    const bool fused = nf_sample_can_fuse(&selection->measure, all.set.shortest, all.set.longest);
    const bool is_lazy = !all.chain && selection->limit < all.set.count;
    /* Synchronise often at first, when the candidates thin fastest, if that sizes launches or a
     * level. */
    const bool syncs_often = !fused || (is_lazy && own->picked_at_level == 0);
    const double work = double(MOST_ROUNDS * selection->live) *
                        nf_dtw_cells(selection->measure.radius, all.set.longest, all.set.longest);
    const int64_t most = nf_ceil_div(
        MOST_ROUNDS,
        fused ? nf_launches_for(context, nf_pair_gpu_work(&selection->measure, work, 0)) : 1);
    const int64_t rounds =
        nf_min(syncs_often ? nf_min(nf_min(most, MOST_ROUNDS / 4), 2 + own->rounds / 8) : most,
               selection->limit - 1 - own->rounds);
    const int *live = own->seen.live[own->rounds % 2];
    if (fused)
        NF_TRY(queue_fused_rounds(context, *selection, int(own->rounds), int(rounds)));
    else
        for (int64_t at = 0; at < rounds; at++)
            NF_TRY(queue_round(context, *selection, all, live, int(own->rounds + at)));
    own->rounds += rounds;
    NF_TRY(copy(context, NF_CPU, &own->seen, NF_CUDA, all.status, sizeof own->seen));

    for (; selection->picked < own->seen.picked; selection->picked++) {
        const contender &pick = own->seen.latest[(selection->picked - 1) % MOST_ROUNDS];
        selection->picks[selection->picked] = pick.position;
        selection->scores[selection->picked] = pick.score;
    }
    selection->live = 0;
    for (int count : own->seen.live[own->rounds % 2]) selection->live += count;
    return is_lazy && selection->picked < selection->limit ? adjust_level(context, selection)
                                                           : NF_OK;
}

} // namespace

batch batch_for_class(const nf_context *context, const nf_selection &selection, int of_class,
                      int parity, int listed, int first_pick, int picks) {
    const device_state &all = static_cast<const state *>(selection.state)->on_gpu;
    const int first = all.class_start[of_class];
    nf_pair_block block = {};
    block.measure = &selection.measure;
    block.rows = all.set;
    block.columns = nf_set_slice(&all.set, first, all.class_start[of_class + 1] - first);
    block.distances = static_cast<char *>(all.distances) + first * nf_real_size(all.set.dtype);
    batch pairs = batch_of(context, block);
    pairs.rows = {block.rows, all.picks + first_pick, picks};
    pairs.columns = {block.columns, all.lists[parity] + first, listed};
    return pairs;
}

} // namespace nf::sample

const nf_sample_ops *nf::sample_ops() {
    static const nf_sample_ops ops = {sample::begin, sample::advance, sample::pick_in_clouds};
    return &ops;
}
