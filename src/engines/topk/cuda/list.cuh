/* A top-k list on the GPU. It is kept sorted by insertion, which a warp does together. */
#ifndef NF_ENGINES_TOPK_CUDA_LIST_CUH
#define NF_ENGINES_TOPK_CUDA_LIST_CUH

#include "cuda/gpu.cuh"
#include "engines/topk/topk.h"

namespace nf {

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

    __device__ sorted_list(const nf_topk_lists &lists, int64_t query)
        : distances(static_cast<T *>(lists.distances) + query * lists.k),
          indices(lists.indices + query * lists.k), k(lists.k) {}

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

} // namespace nf

#endif
