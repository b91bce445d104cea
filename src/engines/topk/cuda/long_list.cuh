/* Offers to a long top-k list, by a whole block. An insertion moves up to k entries, so offers wait
 * in shared memory instead. A bitonic network sorts each batch, which is then merged by rank. */
#ifndef NF_ENGINES_TOPK_CUDA_LONG_LIST_CUH
#define NF_ENGINES_TOPK_CUDA_LONG_LIST_CUH

#include "engines/topk/cuda/list.cuh"

namespace nf {

constexpr int LEAST_LIST_THREADS = 256, MOST_LIST_THREADS = 1024;

inline bool is_long_list(int64_t k) {
    return k > 64;
}

/* All threads of the block call each method. */
template <class T>
class long_list {
  public:
    __device__ long_list(const nf_topk_lists &lists, int64_t query)
        : list_(lists, query), worst_(list_[list_.k - 1]), room_(int(blockDim.x)) {
        while (room_ < MOST_WAITING && room_ < list_.k) room_ *= 2;
        if (threadIdx.x == 0) batch().count = 0;
    }

    /* As of the latest merge. */
    __device__ neighbor<T> worst() const {
        return worst_;
    }

    __device__ void offer(neighbor<T> own, bool valid) {
        valid = valid && own.precedes(worst_);
        const int offers = __syncthreads_count(valid);
        if (offers == 0) return;
        if (waiting_ + offers > room_) merge();
        const int place = append_place(&batch().count, valid);
        if (valid) batch().set(place, own);
        waiting_ += offers;
    }

    /* Moves what is waiting to the list. */
    __device__ void merge() {
        if (waiting_ == 0) return;
        sort_batch();
        const waiting_room &sorted = batch();
        int64_t ranks[TURNS];
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            const int at = turn * int(blockDim.x) + int(threadIdx.x);
            ranks[turn] = at >= waiting_ ? list_.k : at + count_while(list_.k, [&](int64_t rank) {
                                                         return !sorted[at].precedes(list_[rank]);
                                                     });
        }
        make_way();
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++)
            if (ranks[turn] < list_.k)
                list_.set(ranks[turn], sorted[turn * int(blockDim.x) + int(threadIdx.x)]);
        if (threadIdx.x == 0) batch().count = 0;
        __syncthreads();
        waiting_ = 0;
        worst_ = list_[list_.k - 1];
    }

  private:
    static constexpr int MOST_WAITING = 2048, TURNS = MOST_WAITING / LEAST_LIST_THREADS;

    struct waiting_room {
        T distances[MOST_WAITING];
        int64_t indices[MOST_WAITING];
        int count;

        __device__ neighbor<T> operator[](int at) const {
            return {distances[at], indices[at]};
        }

        __device__ void set(int at, neighbor<T> to) {
            distances[at] = to.distance;
            indices[at] = to.index;
        }
    };

    __device__ static waiting_room &batch() {
        __shared__ waiting_room room;
        return room;
    }

    /* By bisection, for a condition that holds up to some place. */
    template <class Count, class Condition>
    __device__ static Count count_while(Count high, Condition holds) {
        Count low = 0;
        while (low < high) {
            const Count middle = (low + high) / 2;
            if (holds(middle))
                low = middle + 1;
            else
                high = middle;
        }
        return low;
    }

    /* Every comparison puts the nearer one first, so the places past the last need no padding. */
    __device__ void sort_batch() const {
        waiting_room &items = batch();
        for (int half = 1; half < waiting_; half *= 2) {
            for (int apart = half; apart > 0; apart /= 2) {
                __syncthreads();
                for (int pair = int(threadIdx.x);; pair += int(blockDim.x)) {
                    const int low = 2 * pair - (pair & (apart - 1));
                    const int high = low ^ (apart == half ? 2 * half - 1 : apart);
                    if (low >= waiting_) break;
                    if (high >= waiting_) continue;
                    const neighbor<T> first = items[low], second = items[high];
                    if (second.precedes(first)) items.set(low, second), items.set(high, first);
                }
            }
        }
        __syncthreads();
    }

    /* Moves each entry down by the offers before it. From the end, so that it works in place. */
    __device__ void make_way() const {
        const waiting_room &sorted = batch();
        for (int64_t rank = list_.k - 1 - threadIdx.x;; rank -= blockDim.x) {
            const neighbor<T> held = list_[nf_max(rank, 0)];
            const int passed = count_while(rank < 0 ? 0 : waiting_,
                                           [&](int at) { return sorted[at].precedes(held); });
            if (!__syncthreads_or(passed)) return;
            if (passed && rank + passed < list_.k) list_.set(rank + passed, held);
        }
    }

    const sorted_list<T> list_;
    neighbor<T> worst_;
    int room_, waiting_ = 0;
};

} // namespace nf

#endif
