/* Stream compaction of a block of distances or of lists, with one atomic for each warp that keeps a
 * pair. */
#include "cuda/gpu.cuh"
#include "jobs/pairs/ops.h"

namespace nf {
namespace {

template <class T>
__global__ void keep_close(nf_join join, const __grid_constant__ nf_pair_block block, int first,
                           int end, nf_close_pair *pairs, int room, int *count) {
    constexpr int AT_ONCE = 4;
    const T *distances = static_cast<const T *>(block.distances), limit = T(join.limit);
    const int columns = int(block.columns.count), stride = int(item_stride());
    for (int next = first + int(first_item()); next - lane_id() < end; next += AT_ONCE * stride) {
        unsigned near = 0;
#pragma unroll
        for (int step = 0; step < AT_ONCE; step++) {
            const int at = next + step * stride;
            near |= unsigned(at < end && distances[at] <= limit) << step;
        }
        if (!__any_sync(ALL_LANES, near)) continue;
        for (int step = 0; step < AT_ONCE; step++) {
            const int at = next + step * stride;
            nf_close_pair pair = {};
            const bool keeps = (near >> step & 1) &&
                               nf_join_keeps(&join, &block, at / columns, at % columns, &pair);
            const int place = append_place(count, keeps);
            if (keeps && place < room) pairs[place] = pair;
        }
    }
}

nf_status compact(nf_context *context, const nf_join *join, const nf_pair_block *block,
                  int64_t first, int64_t end, nf_close_pair *pairs, int64_t room, int64_t *count) {
    const scope held(context);
    int *on_gpu, kept;
    NF_TRY(allocate_zeros(context, 1, "the pairs", &on_gpu));
    const auto kernel =
        with_real(block->rows.dtype, [](auto real) { return keep_close<decltype(real)>; });
    NF_TRY(launch_items(context, kernel, end - first, *join, *block, int(first), int(end), pairs,
                        int(room), on_gpu));
    NF_TRY(download(context, &kept, on_gpu, 1));
    *count = kept;
    return NF_OK;
}

__global__ void keep_listed(nf_join join, nf_listed_pairs listed, nf_close_pair *pairs, int *count,
                            bool *are_full) {
    const int k = int(listed.lists.k), end = int(listed.rows) * k;
    for (int at = int(first_item()); at - lane_id() < end; at += int(item_stride())) {
        const bool is_full = at >= end || nf_list_is_full(&listed.lists, at / k);
        if (at < end && at % k == 0) are_full[at / k] = is_full;
        nf_close_pair pair = {};
        const bool keeps = !is_full && nf_join_keeps_listed(&join, &listed, at / k, at % k, &pair);
        const int place = append_place(count, keeps);
        if (keeps) pairs[place] = pair;
    }
}

nf_status compact_lists(nf_context *context, const nf_join *join, const nf_listed_pairs *listed,
                        nf_close_pair *pairs, int64_t *count, bool *are_full) {
    const scope held(context);
    int *on_gpu, kept;
    bool *flags;
    NF_TRY(allocate_zeros(context, 1, "the pairs", &on_gpu));
    NF_TRY(allocate(context, listed->rows, "the pairs", &flags));
    NF_TRY(launch_items(context, keep_listed, listed->rows * listed->lists.k, *join, *listed, pairs,
                        on_gpu, flags));
    NF_TRY(download(context, &kept, on_gpu, 1));
    *count = kept;
    return download(context, are_full, flags, listed->rows);
}

} // namespace

const nf_join_ops *join_ops() {
    static const nf_join_ops ops = {compact, compact_lists};
    return &ops;
}

} // namespace nf
