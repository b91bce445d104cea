/* Offers a block's distances to the lists of nearest neighbours. */
#include "engines/elastic/cuda/batch.cuh"

namespace nf {
namespace {

template <class T>
struct neighbor {
    T distance;
    int64_t index;

    __device__ bool precedes(neighbor other) const {
        return distance < other.distance || (distance == other.distance && index < other.index);
    }
};

template <class T>
struct sorted_list {
    T *distances;
    int64_t *indices;
    int64_t k;

    __device__ neighbor<T> operator[](int64_t rank) const {
        return {distances[rank], indices[rank]};
    }

    __device__ void set(int64_t rank, neighbor<T> to) const {
        distances[rank] = to.distance;
        indices[rank] = to.index;
    }

    /* By a whole warp, which moves the worse entries down from the end, WARP at a time. */
    __device__ void insert(neighbor<T> offered) const {
        int64_t place = k;
        for (int moved = WARP; moved == WARP; place -= moved) {
            const int64_t rank = place - 1 - lane_id();
            const neighbor<T> held = rank >= 0 ? (*this)[rank] : offered;
            const bool worse = offered.precedes(held);
            moved = __popc(__ballot_sync(ALL_LANES, worse));
            __syncwarp();
            if (worse && rank + 1 < k) set(rank + 1, held);
        }
        __syncwarp();
        if (lane_id() == 0 && place < k) set(place, offered);
        __syncwarp();
    }

    /* Each lane may offer one. */
    __device__ void offer(neighbor<T> own, bool valid) const {
        for (;;) {
            valid = valid && own.precedes((*this)[k - 1]);
            const unsigned offering = __ballot_sync(ALL_LANES, valid);
            if (!offering) return;
            const int from = __ffs(int(offering)) - 1;
            insert({__shfl_sync(ALL_LANES, own.distance, from),
                    __shfl_sync(ALL_LANES, own.index, from)});
            valid = valid && lane_id() != from;
        }
    }
};

/* One list a block of threads: that of a row or, if `transposed`, of a column. */
template <class T>
__global__ void merge_lists(nf_dtw_block block, nf_dtw_nearest nearest, bool transposed) {
    constexpr int AT_ONCE = 4;
    const nf_series_set &queries = transposed ? block.columns : block.rows;
    const nf_series_set &others = transposed ? block.rows : block.columns;
    const int64_t own = blockIdx.x, query = nf_set_slot(&queries, own).index;
    const int64_t begin = block.upper && !transposed ? own + 1 : 0;
    const int64_t end = block.upper && transposed ? own : others.count;
    const T *distances =
        static_cast<const T *>(block.distances) + (transposed ? own : own * block.columns.count);
    const int64_t stride = transposed ? block.columns.count : 1;
    const sorted_list<T> list = {static_cast<T *>(nearest.distances) + query * nearest.k,
                                 nearest.indices + query * nearest.k, nearest.k};

    for (int64_t first = begin; first < end; first += AT_ONCE * blockDim.x) {
        const neighbor<T> worst = list[list.k - 1];
        neighbor<T> found[AT_ONCE];
        bool better[AT_ONCE], any = false;
#pragma unroll
        for (int at = 0; at < AT_ONCE; at++) {
            const int64_t other = first + at * blockDim.x + threadIdx.x;
            found[at] = other < end ? neighbor<T>{distances[other * stride],
                                                  nf_set_slot(&others, other).index}
                                    : worst;
            better[at] =
                found[at].precedes(worst) && !(nearest.skip_self && found[at].index == query);
            any |= better[at];
        }
        if (!__syncthreads_or(any)) continue;
        const bool offers = __any_sync(ALL_LANES, any);
        for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) {
            if (offers && warp == threadIdx.x / WARP)
#pragma unroll
                for (int at = 0; at < AT_ONCE; at++) list.offer(found[at], better[at]);
            __syncthreads();
        }
    }
}

nf_status merge_side(nf_context *context, const nf_dtw_block &block, const nf_dtw_nearest &nearest,
                     bool transposed) {
    const int64_t lists = transposed ? block.columns.count : block.rows.count;
    const int64_t offers = transposed ? block.rows.count : block.columns.count;
    /* Few lists get more threads each, to keep enough reads in flight. */
    unsigned threads = WARP;
    while (threads < 512 && 8 * threads < offers &&
           lists * threads < 1024 * context->gpu->multiprocessors)
        threads *= 2;
    const auto kernel =
        with_real(block.measure->dtype, [](auto real) { return merge_lists<decltype(real)>; });
    return launch(context, kernel, unsigned(lists), threads, block, nearest, transposed);
}

} // namespace

nf_status merge(nf_context *context, const nf_dtw_block *block, const nf_dtw_nearest *nearest) {
    NF_TRY(merge_side(context, *block, *nearest, false));
    return block->mirrored ? merge_side(context, *block, *nearest, true) : NF_OK;
}

} // namespace nf
