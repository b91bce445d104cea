/* Predecessors from the distances d of Floyd-Warshall: that of j is the argmin over edges (k, j) of
 * d[k] + weight; see nf_tracing. The kept edges are adjacency lists, and the distances are
 * transposed into strips of (n, STRIP) sources. */
#include "core/progress.h"
#include "jobs/paths/cuda/ops.cuh"

namespace nf::paths {
namespace {

template <class Real>
struct alignas(2 * sizeof(Real)) edge {
    Real weight;
    int node;
};

struct range {
    int64_t start, end;
};

template <class Real>
struct edge_lists {
    range *ranges; /* by node */
    edge<Real> *edges;
};

template <class Real>
struct trace_job {
    const Real *weights, *distances;
    int32_t *predecessors;
    int64_t n;
    nf_tracing tracing;
};

/* A block lists the edges kept for WARP nodes, in order: a warp takes each stretch of the other
 * ends. Without `lists.edges` it only adds to the total. */
template <class Real>
__global__ void __launch_bounds__(WARP *WARP)
    list_edges(trace_job<Real> job, bool incoming, edge_lists<Real> lists,
               unsigned long long *total) {
    __shared__ int counts[WARP][WARP];
    __shared__ int64_t starts[WARP];
    const int64_t n = job.n, node = blockIdx.x * WARP + threadIdx.x, stretch = nf_ceil_div(n, WARP);
    const int64_t first = threadIdx.y * stretch, end = node < n ? nf_min(n, first + stretch) : 0;
    const auto for_each_kept = [&](auto use) {
#pragma unroll 4
        for (int64_t other = first; other < end; other++) {
            const int64_t at = incoming ? other * n + node : node * n + other;
            const Real weight = job.weights[at];
            if (nf_keeps_edge(&job.tracing, weight, job.distances[at]) && other != node)
                use(edge<Real>{weight, int(other)});
        }
    };
    int count = 0;
    for_each_kept([&](edge<Real>) { count++; });
    counts[threadIdx.y][threadIdx.x] = count;
    __syncthreads();
    int earlier = 0;
    for (unsigned warp = 0; warp < threadIdx.y; warp++) earlier += counts[warp][threadIdx.x];
    if (threadIdx.y == WARP - 1 && node < n) {
        const int64_t start = int64_t(atomicAdd(total, (unsigned long long)(earlier + count)));
        lists.ranges[node] = {start, start + earlier + count};
        starts[threadIdx.x] = start;
    }
    __syncthreads();
    if (!lists.edges || count == 0) return;
    edge<Real> *next = lists.edges + starts[threadIdx.x] + earlier;
    for_each_kept([&](edge<Real> kept) { *next++ = kept; });
}

/* A strip is the distances from STRIP sources, node by node, so that a warp reads four per lane. */
constexpr int STRIP = 4 * WARP, THREADS = 256, WARPS = THREADS / WARP;

template <class Real>
__global__ void make_strips(trace_job<Real> job, int64_t first_source, Real *strips) {
    __shared__ Real transposed[WARP][STRIP + 1];
    const int64_t n = job.n, first_node = blockIdx.x * WARP;
    const int64_t first = first_source + blockIdx.y * STRIP, node = first_node + lane_id();
    for (int at = threadIdx.x / WARP; at < STRIP; at += WARPS)
        transposed[lane_id()][at] =
            first + at < n && node < n ? job.distances[(first + at) * n + node] : INFINITY;
    __syncthreads();
    for (int at = threadIdx.x; at < WARP * STRIP && first_node + at / STRIP < n; at += THREADS)
        strips[(blockIdx.y * n + first_node) * STRIP + at] = transposed[at / STRIP][at % STRIP];
}

/* A block takes WARP nodes of a strip, and a warp one node at a time. A source is suspect unless
 * the distances rise along all its routes, which rules out a cycle. */
template <class Real>
__global__ void __launch_bounds__(THREADS)
    choose_parents(trace_job<Real> job, edge_lists<Real> in, int64_t first_source,
                   const Real *strips, int *suspect, const int *abandoned) {
    __shared__ int chosen[WARP][STRIP + 1];
    if (is_abandoned(abandoned)) return;
    const int64_t n = job.n, first_node = blockIdx.x * WARP;
    const int64_t first = first_source + blockIdx.y * STRIP;
    const Real *own = strips + blockIdx.y * n * STRIP + 4 * lane_id();
    for (int slot = threadIdx.x / WARP; slot < WARP && first_node + slot < n; slot += WARPS) {
        const int64_t node = first_node + slot;
        const range list = in.ranges[node];
        Real least[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
        int parents[4] = {NF_NO_NODE, NF_NO_NODE, NF_NO_NODE, NF_NO_NODE};
#pragma unroll 4
        for (int64_t at = list.start; at < list.end; at++) {
            const edge<Real> next = in.edges[at];
            const quad<Real> there = quad_at(own + int64_t(next.node) * STRIP);
#pragma unroll
            for (int part = 0; part < 4; part++) {
                const Real through = there.at[part] + next.weight;
                parents[part] = through < least[part] ? next.node : parents[part];
                least[part] = through < least[part] ? through : least[part];
            }
        }
#pragma unroll
        for (int part = 0; part < 4; part++) {
            const int64_t source = first + 4 * lane_id() + part, parent = parents[part];
            const Real distance = own[node * STRIP + part];
            const bool has_route = node != source && distance < INFINITY;
            chosen[slot][4 * lane_id() + part] = has_route ? int(parent) : NF_NO_NODE;
            if (has_route && parent != source &&
                (parent == NF_NO_NODE || own[parent * STRIP + part] >= distance))
                suspect[source] = 1;
        }
    }
    __syncthreads();
    const int64_t node = first_node + lane_id();
    for (int at = threadIdx.x / WARP; at < STRIP && first + at < n && node < n; at += WARPS)
        job.predecessors[(first + at) * n + node] = chosen[lane_id()][at];
}

/* Grows one source's tree, level by level. A node that joins takes the lowest of the parents that
 * claim it in that level, so the tree is the same on every run. As unsigned numbers, parents come
 * before claims, and those before NF_NO_NODE. */
template <class Real>
struct growing_tree {
    static constexpr unsigned CLAIM = 1U << 31;
    static constexpr int LANES_PER_NODE = 8, NODES_PER_POLL = 512;

    edge_lists<Real> out;
    const Real *distances;
    unsigned *before;
    int *queue, *size;
    double allowance;
    const int *abandoned;

    /* Returns the least slack that this thread refused, or `refused`. */
    __device__ double grow_level(int start, int end, double tolerance, double refused) const {
        for (int head = start + threadIdx.x / LANES_PER_NODE; head < end;
             head += THREADS / LANES_PER_NODE) {
            const int from = queue[head];
            const range list = out.ranges[from];
            for (int64_t at = list.start + threadIdx.x % LANES_PER_NODE; at < list.end;
                 at += LANES_PER_NODE) {
                const edge<Real> next = out.edges[at];
                const double slack =
                    nf_slack(distances[from] + next.weight, distances[next.node], allowance);
                if (slack >= refused || __ldcg(before + next.node) < CLAIM) continue;
                if (slack > tolerance)
                    refused = slack;
                else if (atomicMin(before + next.node, CLAIM | from) == unsigned(NF_NO_NODE))
                    queue[atomicAdd(size, 1)] = next.node;
            }
        }
        return refused;
    }

    /* One pass, from the source on. Returns the size of the tree. */
    __device__ int grow(int end, int reachable, double tolerance, double *refused) const {
        for (int start = 0; start < end && end < reachable;) {
            for (int first = start, last; first < end; first = last) {
                last = min(end, (first / NODES_PER_POLL + 1) * NODES_PER_POLL);
                *refused = grow_level(first, last, tolerance, *refused);
                if (last % NODES_PER_POLL == 0 && is_abandoned(abandoned)) return reachable;
            }
            __syncthreads();
            start = end;
            end = *size;
            for (int at = start + threadIdx.x; at < end; at += THREADS)
                atomicAnd(before + queue[at], ~CLAIM);
            __syncthreads();
        }
        return end;
    }
};

__device__ double block_min(double value) {
    __shared__ double of_warp[WARPS];
    value = -warp_max(-value);
    __syncthreads();
    if (lane_id() == 0) of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    for (const double other : of_warp) value = min(value, other);
    return value;
}

/* Whether every route leads back to the source. Pointer jumping: each pass at least doubles how far
 * back the `ancestors` lie; threads that overtake each other only hasten that. */
template <class Real>
__device__ bool is_tree(const trace_job<Real> &job, int source, volatile int *ancestors) {
    const int64_t n = job.n;
    for (int64_t node = threadIdx.x; node < n; node += THREADS) {
        const int parent = job.predecessors[source * n + node];
        const bool has_route = node != source && job.distances[source * n + node] < INFINITY;
        ancestors[node] = !has_route ? source : parent == NF_NO_NODE ? int(node) : parent;
    }
    __syncthreads();
    for (int64_t reach = 1; reach < 2 * n; reach *= 2) {
        bool short_of_source = false;
        for (int64_t node = threadIdx.x; node < n; node += THREADS) {
            const int further = ancestors[ancestors[node]];
            ancestors[node] = further;
            short_of_source |= further != source;
        }
        if (!__syncthreads_or(short_of_source)) return true;
    }
    return false;
}

template <class Real>
__global__ void __launch_bounds__(THREADS)
    regrow(trace_job<Real> job, edge_lists<Real> out, const int *sources, int *queues,
           int *incomplete, const int *abandoned) {
    __shared__ int size;
    if (is_abandoned(abandoned)) return;
    const int64_t n = job.n;
    const int source = sources[blockIdx.x];
    int32_t *before = job.predecessors + source * n;
    const growing_tree<Real> tree = {out,
                                     job.distances + source * n,
                                     reinterpret_cast<unsigned *>(before),
                                     queues + blockIdx.x * n,
                                     &size,
                                     job.tracing.allowance,
                                     abandoned};
    if (is_tree(job, source, tree.queue)) return;
    if (threadIdx.x == 0) size = 1, tree.queue[0] = source;
    int reachable = 0, grown = 1;
    for (int64_t node = threadIdx.x; node < nf_round_up(n, THREADS); node += THREADS) {
        if (node < n) before[node] = node == source ? source : NF_NO_NODE;
        reachable += __syncthreads_count(node < n && tree.distances[node] < INFINITY);
    }
    for (double tolerance = 0; grown < reachable && tolerance < INFINITY;) {
        double refused = INFINITY;
        grown = tree.grow(grown, reachable, tolerance, &refused);
        tolerance = NF_TOLERANCE_GROWTH * block_min(refused);
    }
    if (threadIdx.x == source % THREADS) before[source] = NF_NO_NODE;
    if (threadIdx.x == 0 && grown < reachable) *incomplete = 1;
}

/* Rows in flight at once: they fill the GPU, and bound the scratch memory. */
constexpr int64_t BATCH = 16 * STRIP;
constexpr const char *WHAT = "tracing the routes";

template <class Real>
nf_status make_lists(nf_context *context, const trace_job<Real> &job, bool incoming,
                     edge_lists<Real> *lists) {
    const dim3 blocks = pieces(job.n, WARP), threads(WARP, WARP);
    unsigned long long *totals, total;
    *lists = {};
    NF_TRY(allocate(context, job.n, WHAT, &lists->ranges));
    NF_TRY(allocate_zeros(context, 2, WHAT, &totals));
    NF_TRY(launch(context, list_edges<Real>, blocks, threads, job, incoming, *lists, totals));
    NF_TRY(download(context, &total, totals, 1));
    NF_TRY(allocate(context, int64_t(total), WHAT, &lists->edges));
    return launch(context, list_edges<Real>, blocks, threads, job, incoming, *lists, totals + 1);
}

/* Lists the sources whose trees are suspect, on the host. */
template <class Real>
nf_status choose_all(nf_context *context, const trace_job<Real> &job, int *sources,
                     int64_t *count) {
    const scope scratch(context);
    const int64_t n = job.n;
    edge_lists<Real> in;
    Real *strips;
    int *suspect;
    NF_TRY(make_lists(context, job, true, &in));
    NF_TRY(allocate(context, nf_min(BATCH, nf_round_up(n, STRIP)) * n, WHAT, &strips));
    NF_TRY(allocate_zeros(context, n, WHAT, &suspect));
    for (int64_t first = 0; first < n; first += BATCH) {
        const dim3 blocks(pieces(n, WARP), pieces(nf_min(BATCH, n - first), STRIP));
        NF_TRY(launch(context, make_strips<Real>, blocks, THREADS, job, first, strips));
        NF_TRY(launch(context, choose_parents<Real>, blocks, THREADS, job, in, first, strips,
                      suspect, context->gpu->abandoned));
        NF_TRY(wait(context));
        NF_TRY(nf_progress_reach(context, double(first + BATCH)));
    }
    NF_TRY(download(context, sources, suspect, n));
    *count = 0;
    for (int source = 0; source < n; source++)
        if (sources[source]) sources[(*count)++] = source;
    return NF_OK;
}

template <class Real>
nf_status trace_all(nf_context *context, const trace_job<Real> &job, bool *complete) {
    int *listed, *sources, *queues, *on_gpu, incomplete;
    int64_t count;
    NF_TRY(nf_alloc(context, NF_CPU, job.n, sizeof(int), WHAT, &listed));
    NF_TRY(choose_all(context, job, listed, &count));
    if (count == 0) return NF_OK;
    edge_lists<Real> out;
    NF_TRY(make_lists(context, job, false, &out));
    NF_TRY(upload(context, listed, count, WHAT, &sources));
    NF_TRY(allocate(context, nf_min(BATCH, count) * job.n, WHAT, &queues));
    NF_TRY(allocate_zeros(context, 1, WHAT, &on_gpu));
    for (int64_t first = 0; first < count; first += BATCH)
        NF_TRY(launch(context, regrow<Real>, unsigned(nf_min(BATCH, count - first)), THREADS, job,
                      out, sources + first, queues, on_gpu, context->gpu->abandoned));
    NF_TRY(download(context, &incomplete, on_gpu, 1));
    *complete = !incomplete;
    return NF_OK;
}

} // namespace

nf_status trace(nf_context *context, const nf_paths_graph *graph, const nf_paths_matrix *matrix,
                const nf_tracing *tracing, int32_t *predecessors, bool *complete) {
    const scope scratch(context);
    nf_paths_matrix weights = *matrix;
    weights.cells = matrix->spare;
    NF_TRY(load(context, graph, &weights));
    return with_real(matrix->dtype, [&](auto real) {
        using Real = decltype(real);
        const trace_job<Real> job = {static_cast<Real *>(weights.cells),
                                     static_cast<Real *>(matrix->cells), predecessors, matrix->n,
                                     *tracing};
        return trace_all(context, job, complete);
    });
}

} // namespace nf::paths
