/* Exact k nearest neighbours of a few queries under L1 or L2, in one read of the candidates.
 *
 * A warp takes a tile of 32 candidates, and transposes it through shared memory, so that each lane
 * sums one in index order. Tiles are dealt out to SLOTS slots, which keep their least distance. The
 * k-th of those is at least the k-th distance, so only about k slots are read again. */
#include "core/trace.h"
#include "engines/nearest/cuda/neighbors.cuh"
#include "engines/nearest/scan.h"
#include "engines/topk/cuda/list.cuh"

namespace nf {
namespace {

constexpr int WARPS = 4, SLOTS = 1024;
static_assert(NF_MOST_SCANNED_K <= SLOTS, "k slots bound the k-th distance");

template <class T>
struct scan_job {
    const T *queries, *candidates;
    int64_t count, d;
    bool root;
    T tiny;
    T *distances;    /* (queries, count) */
    unsigned *least; /* (queries, SLOTS): INT_MAX less a float's bits, rounded up; 0 if empty */
    int *is_unusual;
};

template <class T>
__device__ bool is_tiny(T value, T tiny) {
    return value != 0 && fabs(value) < tiny;
}

template <class T, bool ABSOLUTE, int QUERIES>
__global__ void __launch_bounds__(WARPS *WARP) scan_tiles(scan_job<T> job, int queries) {
    __shared__ T tiles[WARPS][WARP][WARP + 1];
    __shared__ __align__(16) T pieces[WARPS][QUERIES][WARP];
    const int lane = lane_id(), warp = int(threadIdx.x) / WARP, d = int(job.d);
    const int64_t tile = first_item() / WARP;
    if (tile * WARP >= job.count) return;
    /* The last tile overlaps the one before. */
    const int64_t first = nf_min(tile * WARP, job.count - WARP);
    T sums[QUERIES] = {};
    bool unusual = false;
    for (int column = lane; column - lane < d; column += WARP) {
        const T *from = job.candidates + first * d + column;
        T values[WARP + QUERIES];
#pragma unroll
        for (int at = 0; at < WARP + QUERIES; at++, from += d) {
            if (at >= WARP) from = job.queries + min(at - WARP, queries - 1) * d + column;
            values[at] = column < d ? __ldg(from) : 0;
        }
#pragma unroll
        for (int at = 0; at < WARP + QUERIES; at++) {
            unusual |= is_tiny(values[at], job.tiny);
            (at < WARP ? tiles[warp][at] : pieces[warp][at - WARP])[lane] = values[at];
        }
        __syncwarp();
#pragma unroll
        for (int at = 0; at < WARP; at++)
#pragma unroll
            for (int query = 0; query < QUERIES; query++)
                sums[query] = add_difference<ABSOLUTE>(sums[query], pieces[warp][query][at] -
                                                                        tiles[warp][lane][at]);
        __syncwarp();
    }
#pragma unroll
    for (int query = 0; query < QUERIES; query++) {
        if (query >= queries) break;
        const T distance = job.root ? sqrt(sums[query]) : sums[query];
        const bool is_own = first + lane >= tile * WARP;
        unusual |= !isfinite(distance);
        if (is_own) job.distances[query * job.count + first + lane] = distance;
        const unsigned inverted = warp_max(
            is_own ? INT_MAX - __float_as_uint(fminf(__double2float_ru(distance), INFINITY)) : 0);
        if (lane == 0) atomicMax(job.least + query * SLOTS + tile % SLOTS, inverted);
    }
    if (unusual) *job.is_unusual = 1;
}

/* A block takes a query. */
template <class T>
__global__ void __launch_bounds__(SLOTS)
    select_nearest(scan_job<T> job, nf_topk_lists lists, int64_t first_query, int64_t first_index) {
    __shared__ __align__(16) unsigned least[SLOTS];
    __shared__ unsigned kth;
    __shared__ int by_rank[SLOTS];
    const int slot = int(threadIdx.x);
    const unsigned own = least[slot] = job.least[blockIdx.x * SLOTS + slot];
    __syncthreads();
    int rank = 0;
#pragma unroll 16
    for (int other = 0; other < SLOTS; other++) rank += least[other] + (other < slot) > own;
    by_rank[rank] = slot;
    if (rank == lists.k - 1) kth = own;
    __syncthreads();

    const T *distances = job.distances + blockIdx.x * job.count;
    const T limit = kth ? T(__uint_as_float(INT_MAX - kth)) : T(INFINITY);
    const sorted_list<T> list(lists, first_query + blockIdx.x);
    const int warp = slot / WARP;
    for (int at = 0; at < SLOTS && least[by_rank[at]] >= max(kth, 1U); at++) {
        for (int64_t tile = by_rank[at]; tile * WARP < job.count; tile += SLOTS * (SLOTS / WARP)) {
            const int64_t column = (tile + warp * SLOTS) * WARP + lane_id();
            const neighbor<T> found = {column < job.count ? distances[column] : 0,
                                       first_index + column};
            bool waits =
                column < job.count && found.distance <= limit && found.precedes(list[list.k - 1]);
            /* The warps take turns at the list. */
            __shared__ int turn;
            while (__syncthreads_or(waits)) {
                if (slot == 0) turn = SLOTS;
                __syncthreads();
                if (waits) atomicMin(&turn, warp);
                __syncthreads();
                if (turn == warp) list.offer(found, waits), waits = false;
            }
        }
    }
}

template <class T, bool ABSOLUTE>
nf_status scan(nf_context *context, const nf_pair_block &block, const nf_topk_lists &lists) {
    constexpr int AT_ONCE = 8;
    const int64_t queries = block.rows.count, count = block.columns.count;
    const scope held(context);
    scan_job<T> job = {};
    job.candidates = static_cast<const T *>(block.columns.values);
    job.count = count;
    job.d = block.columns.longest * block.columns.channels;
    job.root = block.measure->root;
    job.tiny = T(nf_tiny_size(block.measure->dtype));
    NF_TRY(allocate(context, nf_min(queries, AT_ONCE) * count, "the distances", &job.distances));
    NF_TRY(allocate_zeros(context, 1 + queries * SLOTS, "the distances", &job.least));
    job.is_unusual = reinterpret_cast<int *>(job.least + queries * SLOTS);
    for (int64_t first = 0; first < queries; first += AT_ONCE, job.least += AT_ONCE * SLOTS) {
        const int some = int(nf_min(AT_ONCE, queries - first));
        job.queries = static_cast<const T *>(block.rows.values) + first * job.d;
        NF_TRY(launch(context,
                      some == 1 ? scan_tiles<T, ABSOLUTE, 1> : scan_tiles<T, ABSOLUTE, AT_ONCE>,
                      unsigned(nf_ceil_div(count, WARPS * WARP)), WARPS * WARP, job, some));
        NF_TRY(launch(context, select_nearest<T>, unsigned(some), SLOTS, job, lists,
                      block.rows.first_index + first, block.columns.first_index));
    }
    if (!block.has_unusual_values) return NF_OK;
    int unusual;
    NF_TRY(download(context, &unusual, job.is_unusual, 1));
    *block.has_unusual_values |= unusual;
    return NF_OK;
}

} // namespace

nf_status search_by_scan(nf_context *context, const nf_pair_block &block,
                         const nf_topk_lists &lists) {
    const double bytes = 8.0 * double(block.rows.count) * double(block.columns.count + SLOTS + 1);
    if (!nf_memory_fits(context, NF_CUDA, bytes)) {
        if (block.has_unusual_values) *block.has_unusual_values = true;
        return block.has_unusual_values ? NF_OK : offer_directly(context, block, lists);
    }
    nf_trace("one scan", true);
    return with_real(block.measure->dtype, [&](auto real) {
        using T = decltype(real);
        return (block.measure->absolute ? scan<T, true> : scan<T, false>)(context, block, lists);
    });
}

} // namespace nf
