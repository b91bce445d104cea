/* Exact k nearest neighbours under L1 or L2 in few dimensions, by a k-d tree.
 *
 * Each level of the build sorts every node's points along its widest axis, so that a node is an
 * aligned run of a power of two points. The search sees five of those levels at once: 32 points
 * make a leaf, and 32 nodes a larger one, each with its bounding box. A warp takes a query, and a
 * lane a child. Points and boxes lie as (groups of 32, d, 32).
 *
 * The sum to a box takes the steps of the sum to a point, and rounding keeps order, so no point in
 * the box has a smaller one. A box also has its lowest index, by which ties are pruned. */
#include <float.h>

#include <cub/device/device_radix_sort.cuh>

#include "core/progress.h"
#include "core/trace.h"
#include "engines/nearest/cuda/neighbors.cuh"
#include "engines/topk/cuda/list.cuh"

namespace nf {
namespace {

constexpr int MOST_LEVELS = 6, VALUE_BITS = 40, LEAF_BITS = 5;
constexpr int64_t MOST_POINTS = int64_t(1) << (64 - VALUE_BITS + LEAF_BITS);

using key = unsigned long long;

/* Bits that order as the value does. */
__device__ key ordered(double value) {
    const key bits = key(__double_as_longlong(value));
    return bits >> 63 ? ~bits : bits | key(1) << 63;
}

__device__ double value_of(key bits) {
    return __longlong_as_double((long long)(bits >> 63 ? bits << 1 >> 1 : ~bits));
}

template <class T>
struct splitting {
    const T *points;
    int count, d, node_bits;
    const int *order;
    key *extents; /* (nodes, d, 2): the most, and the least inverted */

    __device__ double at(int64_t place, int axis) const {
        return points[int64_t(order[place]) * d + axis];
    }
};

__global__ void number(int *order, int count) {
    for (int64_t at = first_item(); at < count; at += item_stride()) order[at] = int(at);
}

template <class T>
__global__ void find_extents(splitting<T> job) {
    const int64_t place = nf_min(first_item(), job.count - 1);
    for (int axis = 0; axis < job.d; axis++) {
        const key own = ordered(job.at(place, axis)), most = warp_max(own), least = warp_max(~own);
        key *extent = job.extents + ((place >> job.node_bits) * job.d + axis) * 2;
        if (lane_id() == 0 && most > extent[0]) atomicMax(extent, most);
        if (lane_id() == 0 && least > extent[1]) atomicMax(extent + 1, least);
    }
}

/* Values count from one of the node's own, so that an offset takes none of their bits. */
template <class T>
__global__ void make_keys(splitting<T> job, key *keys) {
    for (int64_t place = first_item(); place < job.count; place += item_stride()) {
        const int64_t node = place >> job.node_bits, first = node << job.node_bits;
        const key *extents = job.extents + node * job.d * 2;
        int widest = 0;
        double most = -1;
        for (int axis = 0; axis < job.d; axis++) {
            const double width = value_of(extents[2 * axis]) - value_of(~extents[2 * axis + 1]);
            if (width > most) most = width, widest = axis;
        }
        const int64_t middle =
            (first + nf_min(job.count, first + (int64_t(1) << job.node_bits))) / 2;
        keys[place] = key(node) << VALUE_BITS |
                      ordered(job.at(place, widest) - job.at(middle, widest)) >> (64 - VALUE_BITS);
    }
}

/* The points are level 0, where `lows` and `highs` are one array. */
template <class T>
struct level {
    T *lows, *highs;
    int *lowest; /* index */
    int count;
};

template <class T>
struct tree {
    level<T> levels[MOST_LEVELS];
    int d;
};

__device__ int64_t place_of(int64_t item, int d, int axis) {
    return (item / WARP * d + axis) * WARP + item % WARP;
}

template <class T>
__global__ void gather_points(const T *points, int d, level<T> to) {
    for (int64_t at = first_item(); at < to.count; at += item_stride())
        for (int axis = 0; axis < d; axis++)
            to.lows[place_of(at, d, axis)] = points[int64_t(to.lowest[at]) * d + axis];
}

/* A warp takes a box. */
template <class T>
__global__ void find_boxes(level<T> children, int d, level<T> to) {
    const int64_t box = first_item() / WARP, child = nf_min(first_item(), children.count - 1);
    if (box >= to.count) return;
    for (int axis = 0; axis < d; axis++) {
        const T low = -warp_max(-children.lows[place_of(child, d, axis)]);
        const T high = warp_max(children.highs[place_of(child, d, axis)]);
        if (lane_id() == 0)
            to.lows[place_of(box, d, axis)] = low, to.highs[place_of(box, d, axis)] = high;
    }
    const int lowest = -warp_max(-children.lowest[child]);
    if (lane_id() == 0) to.lowest[box] = lowest;
}

template <class T, bool ABSOLUTE>
struct searcher {
    const tree<T> &index;
    const T *query;
    sorted_list<T> list;
    int64_t first_index, skipped;
    bool root;

    template <int LEVEL>
    __device__ void visit(int parent) const {
        const level<T> &children = index.levels[LEVEL];
        const int child = parent * WARP + lane_id();
        bool waits = child < children.count;
        neighbor<T> own = {0, first_index + (waits ? children.lowest[child] : 0)};
#pragma unroll 4
        for (int axis = 0; axis < (waits ? index.d : 0); axis++) {
            const int64_t place = place_of(child, index.d, axis);
            const T x = __ldg(query + axis), low = children.lows[place];
            own.distance = add_difference<ABSOLUTE>(
                own.distance, x - (LEVEL == 0 ? low : fmin(fmax(x, low), children.highs[place])));
        }
        if (root) own.distance = sqrt(own.distance);
        if constexpr (LEVEL == 0) {
            list.offer(own, waits && own.index != skipped);
        } else {
#pragma unroll 1
            while (__any_sync(ALL_LANES, waits = waits && own.precedes(list[list.k - 1]))) {
                /* The nearest first, which needs no more than a float's precision. */
                const int nearness =
                    waits ? INT_MAX - __float_as_int(fminf(float(own.distance), FLT_MAX)) : 0;
                const int lane =
                    __ffs(int(__ballot_sync(ALL_LANES, nearness == warp_max(nearness)))) - 1;
                waits = waits && lane_id() != lane;
                visit<LEVEL - 1>(parent * WARP + lane);
            }
        }
    }
};

template <class T, bool ABSOLUTE>
__global__ void __launch_bounds__(4 * WARP)
    search_tree(const __grid_constant__ tree<T> index, nf_series_set queries, nf_topk_lists lists,
                int64_t first_index, bool root, const int *abandoned) {
    const int64_t row = first_item() / WARP, own = queries.first_index + row;
    if (is_abandoned(abandoned) || row >= queries.count) return;
    const searcher<T, ABSOLUTE> search = {index,
                                          static_cast<const T *>(queries.values) + row * index.d,
                                          {lists, own},
                                          first_index,
                                          lists.skip_self ? own : -1,
                                          root};
    search.template visit<MOST_LEVELS - 1>(0);
}

template <class T>
nf_status sort_points(nf_context *context, const T *points, int count, int d, int *order) {
    const char *what = "the k-d tree";
    const scope held(context);
    cub::DoubleBuffer<key> keys;
    cub::DoubleBuffer<int> orders(order, nullptr);
    splitting<T> job = {points, count, d, LEAF_BITS, nullptr, nullptr};
    while (int64_t(1) << job.node_bits < count) job.node_bits++;
    for (key *&buffer : keys.d_buffers) NF_TRY(allocate(context, count, what, &buffer));
    NF_TRY(allocate(context, count, what, &orders.d_buffers[1]));
    NF_TRY(allocate(context, (count / (2 * WARP) + 1) * int64_t(2 * d), what, &job.extents));
    char *scratch = nullptr;
    size_t bytes = 0;
    const auto sort = [&](int bits) {
        return check(context, cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, orders, count,
                                                              0, bits, stream_of(context)));
    };
    NF_TRY(sort(64));
    NF_TRY(allocate(context, int64_t(bytes), what, &scratch));
    NF_TRY(launch_items(context, number, count, order, count));
    for (int depth = 0; job.node_bits > LEAF_BITS; job.node_bits--, depth++) {
        const size_t nodes = size_t((count - 1) >> job.node_bits) + 1;
        job.order = orders.Current();
        NF_TRY(check(context, cudaMemsetAsync(job.extents, 0, nodes * 2 * d * sizeof(key),
                                              stream_of(context))));
        NF_TRY(launch(context, find_extents<T>, unsigned(nf_ceil_div(count, ITEM_THREADS)),
                      ITEM_THREADS, job));
        NF_TRY(launch_items(context, make_keys<T>, count, job, keys.Current()));
        NF_TRY(sort(VALUE_BITS + depth));
    }
    if (orders.Current() == order) return NF_OK;
    return copy(context, NF_CUDA, order, NF_CUDA, orders.Current(), count * int64_t(sizeof(int)));
}

template <class T>
nf_status build(nf_context *context, const nf_series_set &set, tree<T> *index) {
    const char *what = "the k-d tree";
    const T *values = static_cast<const T *>(set.values);
    const int d = index->d = int(set.longest * set.channels);
    for (int at = 0, count = int(set.count); at < MOST_LEVELS;
         at++, count = int(nf_ceil_div(count, WARP))) {
        level<T> &own = index->levels[at];
        own.count = count;
        NF_TRY(allocate(context, count, what, &own.lowest));
        if (at == 0) NF_TRY(sort_points(context, values, count, d, own.lowest));
        NF_TRY(allocate(context, nf_round_up(count, WARP) * d * (at ? 2 : 1), what, &own.lows));
        own.highs = own.lows + (at ? nf_round_up(count, WARP) * d : 0);
        NF_TRY(at == 0 ? launch_items(context, gather_points<T>, count, values, d, own)
                       : launch(context, find_boxes<T>,
                                unsigned(nf_ceil_div(int64_t(count) * WARP, ITEM_THREADS)),
                                ITEM_THREADS, index->levels[at - 1], d, own));
    }
    return NF_OK;
}

template <class T>
nf_status search(nf_context *context, const nf_pair_block &block, const nf_topk_lists &lists) {
    const scope held(context);
    tree<T> index = {};
    NF_TRY(build(context, block.columns, &index));
    /* At worst nothing is pruned. */
    const int64_t queries = block.rows.count;
    const double work = double(queries) * double(block.columns.count) * (index.d + 8);
    const int64_t least = context->plan_for_large_job ? 1 : 256 * context->gpu->multiprocessors;
    const int64_t step = nf_max(
        least,
        nf_ceil_div(queries, nf_launches_for(context, nf_pair_gpu_work(block.measure, work, 0))));
    for (int64_t first = 0; first < queries; first += step) {
        const nf_series_set some = nf_set_slice(&block.rows, first, nf_min(step, queries - first));
        NF_TRY(launch(context,
                      block.measure->absolute ? search_tree<T, true> : search_tree<T, false>,
                      unsigned(nf_ceil_div(some.count, 4)), 4 * WARP, index, some, lists,
                      block.columns.first_index, block.measure->root, context->gpu->abandoned));
        if (context->callback) NF_TRY(wait(context));
        NF_TRY(nf_progress_add(context, 0, double(some.count) * double(block.columns.count)));
    }
    return NF_OK;
}

} // namespace

nf_status search_by_tree(nf_context *context, const nf_pair_block &block,
                         const nf_topk_lists &lists) {
    const nf_series_set &points = block.columns;
    const double size = double(points.longest * points.channels * nf_real_size(points.dtype));
    const double bytes =
        double(points.count + 4 * WARP * MOST_LEVELS) * (1.1 * size + 32) + (1 << 16);
    if (points.count > MOST_POINTS || !nf_memory_fits(context, NF_CUDA, bytes))
        return offer_directly(context, block, lists);
    nf_trace("the k-d tree", true);
    return with_real(points.dtype,
                     [&](auto real) { return search<decltype(real)>(context, block, lists); });
}

} // namespace nf
