/* Moving rows from one cluster's exact sums to another's, by atomics on (k, limbs, d + 1) integers
 * (sums.h). If the sums are small, a block gathers its changes in shared memory first. */
#ifndef NF_JOBS_KMEANS_CUDA_TRANSFERS_CUH
#define NF_JOBS_KMEANS_CUDA_TRANSFERS_CUH

#include "jobs/kmeans/cuda/state.cuh"

namespace nf::kmeans {

struct row_move {
    int row;
    int32_t from, to;
};

/* Puts the items of the lanes where `keeps` holds at the end of a warp's queue. */
template <class Item>
__device__ void enqueue(Item *queue, int &length, bool keeps, Item item) {
    const unsigned keepers = __ballot_sync(ALL_LANES, keeps);
    if (keeps) queue[length + lanes_before(keepers)] = item;
    length += __popc(keepers);
}

template <class T>
struct transfers {
    using sum = unsigned long long;

    nf_kmeans_job job;
    nf_rows rows;
    sum *sums, *moved;
    int shared_sums; /* how many a block keeps in dynamic shared memory: all, or 0 */

    transfers(const nf_kmeans_job *of, const nf_rows *in)
        : job(*of), rows(*in), sums(reinterpret_cast<sum *>(state_of(of).sums)),
          moved(&state_of(of).stats->moved) {
        constexpr int64_t MOST_SHARED_SUMS = 3072;
        const int64_t all = of->k * nf_sums_per_cluster(&of->grid, of->d);
        shared_sums = sums && all <= MOST_SHARED_SUMS ? int(all) : 0;
    }

    size_t shared_bytes() const {
        return size_t(shared_sums) * sizeof(sum);
    }

    /* Every thread of a block calls these two, before and after its moves. */
    __device__ void open() const {
        for (int at = int(threadIdx.x); at < 2 * shared_sums; at += int(blockDim.x))
            halves()[at] = 0;
        __syncthreads();
    }

    __device__ void close(int moved_by_warp) const {
        if (lane_id() == 0 && moved_by_warp > 0) atomicAdd(moved, sum(moved_by_warp));
        __syncthreads();
        for (int at = int(threadIdx.x); at < shared_sums; at += int(blockDim.x)) {
            const sum change = sum(halves()[shared_sums + at]) << 32 | halves()[at];
            if (change != 0) atomicAdd(sums + at, change);
        }
    }

    /* Writes the label, and returns whether the sums must follow. */
    __device__ bool relabel(row_move move) const {
        if (move.to == move.from) return false;
        rows.labels[move.row] = move.to;
        return sums && nf_row_weight(&job, &rows, move.row) > 0;
    }

    /* This thread takes the columns from `column` on, in steps of `step`. */
    __device__ void transfer(row_move move, int column, int step) const {
        constexpr int AT_ONCE = 4;
        const int d = int(job.d);
        const T *values = static_cast<const T *>(rows.values) + move.row * job.d;
        const double weight = nf_row_weight(&job, &rows, move.row);
        for (; column <= d; column += AT_ONCE * step) {
            T fetched[AT_ONCE];
#pragma unroll
            for (int at = 0; at < AT_ONCE; at++)
                fetched[at] = values[min(column + at * step, d - 1)];
#pragma unroll
            for (int at = 0; at < AT_ONCE; at++) {
                const int own = column + at * step;
                if (own <= d)
                    transfer_value(
                        move, own,
                        nf_exact_product(own < d ? fetched[at] * job.grid.value_scale : 1, weight));
            }
        }
    }

  private:
    /* Shared memory has fast atomics only for 32 bits: the lower halves, then the upper. */
    __device__ static unsigned *halves() {
        extern __shared__ unsigned shared_halves[];
        return shared_halves;
    }

    __device__ void add(int64_t at, sum limb) const {
        if (shared_sums == 0) {
            atomicAdd(sums + at, limb);
            return;
        }
        const unsigned lower = unsigned(limb),
                       carry = atomicAdd(halves() + int(at), lower) > ~lower;
        atomicAdd(halves() + shared_sums + int(at), unsigned(limb >> 32) + carry);
    }

    __device__ void transfer_value(row_move move, int column, nf_long_real rest) const {
        const int64_t size = nf_sums_per_cluster(&job.grid, job.d);
        double rounder = nf_first_rounder(&job.grid);
#pragma unroll 1
        for (int64_t at = column; at < size && rest.high + rest.low != 0; at += job.d + 1) {
            const sum limb = nf_take_limb(&rest.high, rounder) + nf_take_limb(&rest.low, rounder);
            rounder *= job.grid.limb_unit;
            add(move.to * size + at, limb);
            if (move.from != NF_NO_LABEL) add(move.from * size + at, -limb);
        }
    }
};

} // namespace nf::kmeans

#endif
