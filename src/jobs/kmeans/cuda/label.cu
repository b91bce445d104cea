/* The assignment step on the GPU: frames the centres, sorts them by norm, and runs the rows through
 * the cascade of filters in state.cuh. */

#include "engines/nearest/cuda/scores.cuh"
#include "jobs/kmeans/cuda/state.cuh"

namespace nf::kmeans {
namespace {

/* In these two, a warp takes a centre. */
__global__ void frame_centers(nf_kmeans_job job, state gpu) {
    const int64_t center = first_item() / WARP, width = 4 * quads_of(job.d);
    if (center >= job.k) return;
    double sum = 0;
#pragma unroll 4
    for (int64_t column = lane_id(); column < job.d; column += WARP) {
        const double value = nf_framed(job.frame, job.centers[center * job.d + column], column);
        (&gpu.framed->x)[center * width + column] = float(value);
        sum += value * value;
    }
    sum = lanes_sum(sum);
    if (lane_id() == 0) gpu.half_squares[center] = float(sum / 2);
}

__global__ void order_by_norm(int k, state gpu) {
    const int center = int(first_item() / WARP);
    if (center >= k) {
        gpu.biases[bias_place(center)] = NEVER_LEAST;
        return;
    }
    const float own = gpu.half_squares[center];
    int rank = 0;
#pragma unroll 8
    for (int other = lane_id(); other < k; other += WARP)
        rank += gpu.half_squares[other] < own || (gpu.half_squares[other] == own && other < center);
    rank = lanes_sum(rank);
    if (lane_id() > 0) return;
    const float norm = sqrtf(2 * own) * (1 + 4 * NF_ROUNDOFF_FLOAT32) + NF_UNDERFLOW;
    gpu.by_norm[rank] = center;
    gpu.biases[bias_place(rank)] = own;
    if (rank == 0) gpu.stats->least_norm = norm;
    if (rank == k - 1) gpu.stats->columns.most_norm = norm;
    if (rank == k - 1 || rank % SPAN == SPAN - 1) gpu.span_norms[rank / SPAN] = norm;
}

struct centers_by_norm {
    const float4 *framed;
    const int32_t *by_norm;
    int64_t d;

    __device__ float4 quad(int64_t rank, int64_t index) const {
        return framed[by_norm[rank] * quads_of(d) + index];
    }
};

nf_status centers_to_fp16(nf_context *context, const nf_kmeans_job *job) {
    const state &gpu = state_of(job);
    return pack_columns(context, centers_by_norm{gpu.framed, gpu.by_norm, job->d}, job->k,
                        {gpu.half_centers, octets_of(job->d), gpu.parts}, &gpu.stats->columns);
}

template <class T>
nf_status clear(nf_context *context, T *stats) {
    return check(context, cudaMemsetAsync(stats, 0, sizeof *stats, stream_of(context)));
}

nf_status open_labelling(nf_context *context, const nf_kmeans_job *job, nf_rows *rows) {
    NF_TRY(nf_alloc(context, NF_CPU, 1, sizeof(labelling), "the labels", &rows->own));
    labelling &work = *static_cast<labelling *>(rows->own) = {};
    work.proposed = rows->labels;
    if (job->keeps_sums) NF_TRY(allocate(context, rows->count, "the labels", &work.proposed));
    NF_TRY(allocate(context, rows->count, "near ties", &work.doubtful));
    if (state_of(job).parts == 0) return NF_OK;
    NF_TRY(
        allocate(context, nf_round_up(rows->count, ROW_TILE), "the rows' norms", &work.half_rows));
    NF_TRY(allocate(context, rows->count * MOST_TIED_GROUPS, "near ties", &work.tied));
    return allocate(context, rows->count, "near ties", &work.overflowed);
}

int64_t half_octets(const nf_kmeans_job *job, const nf_rows *rows, int parts) {
    return nf_round_up(rows->count, ROW_TILE) * parts * octets_of(job->d);
}

/* Rows and centres get `parts` parts, if they have not already. */
nf_status use_parts(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                    labelling &work, int parts) {
    state &gpu = state_of(job);
    if (gpu.parts != parts) {
        gpu.parts = parts;
        NF_TRY(clear(context, &gpu.stats->columns.rounding));
        NF_TRY(centers_to_fp16(context, job));
    }
    if (work.parts == parts) return NF_OK;
    work.parts = parts;
    NF_TRY(allocate(context, half_octets(job, rows, parts), "the rows in float16", &work.halves));
    return with_real(job->dtype, [&](auto real) {
        return pack_rows(context, frame_rows<decltype(real)>(job, rows), rows->count,
                         {work.halves, octets_of(job->d), parts}, work.half_rows);
    });
}

bool split_fits(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows) {
    /* Leaves room for another start, refining and the outputs. */
    constexpr double START_BYTES = 4096; /* a centre */
    const double spare = 20 * double(rows->count) + 32 * double(job->k) * double(job->d + 16) +
                         START_BYTES * double(job->k + 32);
    return nf_memory_fits(context, NF_CUDA,
                          double(half_octets(job, rows, MOST_PARTS)) * sizeof(uint4) + spare);
}

/* Costs are in the time that one tied centre takes. */
bool split_pays(const nf_kmeans_job *job, const nf_rows *rows, const list_lengths &found) {
    const double k = double(job->k), overflowed_row = k / 10, further_parts = 2 + k / 150;
    return double(found.tied_centers) + found.overflowed * overflowed_row >
           double(rows->count) * further_parts;
}

nf_status filter_once(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      labelling &work, int parts, list_lengths *found) {
    list_lengths *lengths = state_of(job).lengths;
    NF_TRY(use_parts(context, job, rows, work, parts));
    NF_TRY(clear(context, lengths));
    NF_TRY(argmin_gemm(context, job, rows, work));
    return download(context, found, lengths, 1);
}

nf_status label_by_gemm(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        labelling &work) {
    int parts = work.parts;
    if (parts == 0)
        parts = state_of(job).parts > 1 && split_fits(context, job, rows) ? MOST_PARTS : 1;
    list_lengths found;
    NF_TRY(filter_once(context, job, rows, work, parts, &found));
    if (parts == 1 && split_pays(job, rows, found) && split_fits(context, job, rows))
        NF_TRY(filter_once(context, job, rows, work, MOST_PARTS, &found));
    NF_TRY(break_ties(context, job, rows, work));
    if (found.overflowed == 0) return NF_OK;
    NF_TRY(argmin_direct(context, job, rows, work, work.overflowed, found.overflowed));
    return verify_doubtful(context, job, rows, work);
}

} // namespace

bool uses_gemm(const nf_kmeans_job *job) {
    constexpr int FEW_CENTERS = 12;
    constexpr int MOST_D = 1 << 16; /* the error stays below NF_SMALL_ERROR */
    return !is_narrow(job) && job->d <= MOST_D && job->k > FEW_CENTERS;
}

nf_status set_centers(nf_context *context, const nf_kmeans_job *job) {
    const state &gpu = state_of(job);
    NF_TRY(clear(context, gpu.stats));
    if (is_narrow(job)) return set_centers_narrow(context, job);
    if (gpu.parts == 0) return NF_OK;
    const unsigned blocks = unsigned(nf_round_up(job->k, COLUMN_TILE) * WARP / THREADS);
    NF_TRY(launch(context, frame_centers, blocks, THREADS, *job, gpu));
    NF_TRY(launch(context, order_by_norm, blocks, THREADS, int(job->k), gpu));
    return centers_to_fp16(context, job);
}

nf_status label(nf_context *context, const nf_kmeans_job *job, nf_rows *rows) {
    if (is_narrow(job)) return label_narrow(context, job, rows);
    if (!rows->own) NF_TRY(open_labelling(context, job, rows));
    labelling &work = *static_cast<labelling *>(rows->own);
    if (state_of(job).parts > 0) {
        NF_TRY(label_by_gemm(context, job, rows, work));
    } else {
        NF_TRY(clear(context, state_of(job).lengths));
        NF_TRY(argmin_direct(context, job, rows, work, nullptr, rows->count));
        NF_TRY(verify_doubtful(context, job, rows, work));
    }
    return job->keeps_sums ? adopt_labels(context, job, rows, work.proposed) : NF_OK;
}

} // namespace nf::kmeans
