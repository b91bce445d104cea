/* Verifies several patterns in one round trip. The best argmins that lie well apart are measured as
 * seeds, and the farthest of k such seeds is a cut-off. Every window within it is then listed and
 * measured, straight into the host's mailbox. A grid's y is the pattern. */
#include "engines/windows/cuda/ops.cuh"

namespace nf::search {
namespace {

constexpr int SEED_THREADS = 1024, PARTS = 8, PART = NF_WINDOWS_PER_ARGMIN / PARTS;
constexpr nf_packed_argmin NONE = INT64_MAX;
static_assert(NF_MOST_SEEDS <= WARP &&
              sizeof(nf_window_shortlist) * NF_MOST_PATTERNS <= MAILBOX_BYTES);

struct lists {
    int32_t seeds[NF_MOST_SEEDS]; /* -1 if there are too few */
    double seed_distances[NF_MOST_SEEDS];
    int count;
    int32_t windows[NF_SHORTLIST_ROOM];
};

struct shortlisting : nf_shortlisting {
    int stretches;
    lists *of;
};

__global__ void __launch_bounds__(SEED_THREADS)
    choose_seeds(const __grid_constant__ shortlisting job) {
    constexpr int HELD = NF_GPU_CHUNK_WINDOWS / NF_WINDOWS_PER_ARGMIN / SEED_THREADS;
    __shared__ nf_packed_argmin of_warp[2][SEED_THREADS / WARP];
    nf_packed_argmin held[HELD];
#pragma unroll
    for (int at = 0; at < HELD; at++) {
        const int stretch = at * SEED_THREADS + int(threadIdx.x);
        held[at] = stretch < job.stretches ? job.queries[blockIdx.y].argmins[stretch] : NONE;
        if (held[at] < 0 || !(estimate_of(held[at]) < INFINITY)) held[at] = NONE;
    }
    /* A seed bars few stretches, so most threads keep their best. */
    const auto least_held = [&] {
        nf_packed_argmin least = NONE;
#pragma unroll
        for (int at = 0; at < HELD; at++) least = min(least, held[at]);
        return least;
    };
    const int apart = int(nf_min(job.apart, NF_GPU_CHUNK_WINDOWS));
    nf_packed_argmin own = least_held();
    for (int seed = 0; seed < job.k; seed++) {
        nf_packed_argmin best = own;
        best = ~warp_max(~best);
        if (lane_id() == 0) of_warp[seed % 2][threadIdx.x / WARP] = best;
        __syncthreads();
        best = ~warp_max(~of_warp[seed % 2][lane_id()]);
        if (threadIdx.x == 0) job.of[blockIdx.y].seeds[seed] = best == NONE ? -1 : int32_t(best);
        bool bars = false;
#pragma unroll
        for (int at = 0; at < HELD; at++) bars |= abs(int32_t(held[at]) - int32_t(best)) <= apart;
        if (!bars) continue;
#pragma unroll
        for (int at = 0; at < HELD; at++)
            if (abs(int32_t(held[at]) - int32_t(best)) <= apart) held[at] = NONE;
        own = least_held();
    }
    if (threadIdx.x == 0) job.of[blockIdx.y].count = 0;
}

__global__ void measure_seeds(const __grid_constant__ shortlisting job) {
    lists &own = job.of[blockIdx.y];
    const int32_t seed = own.seeds[blockIdx.x];
    const double distance =
        seed < 0 ? INFINITY
                 : nf_window_distance(&job.queries[blockIdx.y].probe, job.samples + seed);
    if (lane_id() == 0) own.seed_distances[blockIdx.x] = distance;
}

/* All lanes call it. */
__device__ double cutoff_of(const shortlisting &job) {
    const double farthest = warp_max(job.of[blockIdx.y].seed_distances[min(lane_id(), job.k - 1)]);
    return fmin(farthest, job.queries[blockIdx.y].cutoff);
}

/* A warp looks at 32 stretches that lie far apart, and reads its part of those that may hold a
 * match. */
__global__ void list_windows(const __grid_constant__ shortlisting job) {
    lists &own = job.of[blockIdx.y];
    const nf_shortlist_query &query = job.queries[blockIdx.y];
    const double cutoff = cutoff_of(job);
    const int stretch = lane_id() * gridDim.x + blockIdx.x;
    const bool is_open =
        stretch < job.stretches && estimate_of(query.argmins[stretch]) * query.unit <= cutoff;
    for (unsigned open = __ballot_sync(ALL_LANES, is_open); open; open &= open - 1) {
        if (__any_sync(ALL_LANES, static_cast<volatile int &>(own.count) > NF_SHORTLIST_ROOM))
            return;
        const int first =
            __shfl_sync(ALL_LANES, stretch, __ffs(int(open)) - 1) * NF_WINDOWS_PER_ARGMIN +
            int(threadIdx.x) / WARP * PART + lane_id();
        float bounds[PART / WARP];
#pragma unroll
        for (int at = 0; at < PART / WARP; at++)
            bounds[at] = first + at * WARP < job.windows ? query.bounds[first + at * WARP] : NAN;
#pragma unroll
        for (int at = 0; at < PART / WARP; at++) {
            const bool keeps = bounds[at] * query.unit <= cutoff;
            const int place = append_place(&own.count, keeps);
            if (keeps && place < NF_SHORTLIST_ROOM) own.windows[place] = first + at * WARP;
        }
    }
}

__global__ void measure_listed(const __grid_constant__ shortlisting job,
                               nf_window_shortlist *found) {
    const lists &own = job.of[blockIdx.y];
    found += blockIdx.y;
    const double cutoff = cutoff_of(job);
    if (blockIdx.x == 0 && lane_id() == 0) found->count = own.count, found->cutoff = cutoff;
    if (own.count > NF_SHORTLIST_ROOM) return;
    for (int at = blockIdx.x; at < own.count; at += gridDim.x) {
        const double distance =
            nf_window_distance(&job.queries[blockIdx.y].probe, job.samples + own.windows[at]);
        if (lane_id() == 0) found->windows[at] = own.windows[at], found->distances[at] = distance;
    }
}

} // namespace

nf_status shortlist(nf_context *context, const nf_shortlisting *what, nf_window_shortlist *found) {
    const scope held(context);
    shortlisting job = {*what, int(nf_ceil_div(what->windows, NF_WINDOWS_PER_ARGMIN)), nullptr};
    auto *mailed = reinterpret_cast<nf_window_shortlist *>(context->gpu->mailbox);
    const unsigned queries = unsigned(job.query_count);
    NF_TRY(allocate(context, queries, "windows", &job.of));
    NF_TRY(launch(context, choose_seeds, dim3(1, queries), SEED_THREADS, job));
    NF_TRY(launch(context, measure_seeds, dim3(job.k, queries), WARP, job));
    NF_TRY(launch(context, list_windows, dim3(unsigned(nf_ceil_div(job.stretches, WARP)), queries),
                  PARTS * WARP, job));
    NF_TRY(launch(context, measure_listed, dim3(NF_SHORTLIST_ROOM / queries, queries), WARP, job,
                  mailed));
    NF_TRY(wait(context));
    for (unsigned at = 0; at < queries; at++) {
        const size_t count = mailed[at].count > NF_SHORTLIST_ROOM ? 0 : size_t(mailed[at].count);
        found[at].count = mailed[at].count;
        found[at].cutoff = mailed[at].cutoff;
        memcpy(found[at].windows, mailed[at].windows, count * sizeof(int32_t));
        memcpy(found[at].distances, mailed[at].distances, count * sizeof(double));
    }
    return NF_OK;
}

} // namespace nf::search
