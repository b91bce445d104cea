/* The GEMM filter with an argmin epilogue: it keeps the centres whose score |c|^2 / 2 - x.c lies
 * within the error bound of the least (margins.h). The centres are the columns, in order of norm.
 */
#include "engines/nearest/cuda/gemm.cuh"
#include "jobs/kmeans/cuda/state.cuh"

namespace nf::kmeans {
namespace {

struct gemm_job : operands {
    labelling work;
    const half_row *row_terms;
    const float *span_norms;
    const pass_stats *stats;
    list_lengths *lengths;
    float sum_error, reference_error;

    __device__ span_range own_spans() const {
        return {0, spans};
    }
};

struct span_terms : lane_span {
    float most_norm;

    __device__ span_terms(const gemm_job &job, int span)
        : lane_span(job, span), most_norm(__ldg(job.span_norms + span)) {}
};

/* Each lane lists the groups of centres that might have been nearest when it met them. */
constexpr int LANE_GROUPS = 4;

/* One lane's part in finding the centres that may be nearest to one row. */
class row_epilogue {
  public:
    /* `list` is in shared memory, and has a place every EPILOGUES. */
    __device__ row_epilogue(const gemm_job &job, const pass_stats &centers, half_row x,
                            center_group *list)
        : list_(list), factor_(score_factor(x, centers.columns)),
          reach_(2 * x.norm + centers.least_norm), bound_(x, centers.columns, job.sum_error) {
        bound_.floor += job.reference_error * x.norm * x.norm;
    }

    __device__ float score(float *products, const span_terms &span) const {
        return span.score(products, factor_);
    }

    /* Given each lane's least score, returns the highest that may be the nearest centre's. */
    __device__ float limit_for(float least, const span_terms &span) {
        least = fminf(least, __shfl_xor_sync(ALL_LANES, least, 1));
        least = fminf(least, __shfl_xor_sync(ALL_LANES, least, 2));
        const float error = bound_.error(fminf(span.most_norm, reach_));
        if (least + error < at_least_) listed_ = 0;
        at_least_ = fminf(at_least_, least - error);
        at_most_ = fminf(at_most_, least + error);
        return at_most_ + error;
    }

    __device__ void list_within(float limit, const float *scores, const span_terms &span) {
        const unsigned mask = places_within(limit, scores);
        if (mask != 0) list_[min(listed_++, LANE_GROUPS - 1) * EPILOGUES] = {span.stream, mask};
    }

    /* Proposes a centre, or lists the row's near ties, or lists the row as overflowed. Returns this
     * lane's count of tied centres. */
    __device__ int finish(const gemm_job &job, int row) const {
        const int own = listed_ > LANE_GROUPS ? MOST_TIED_GROUPS + 1 : listed_;
        const int partner = __shfl_xor_sync(ALL_LANES, own, 1);
        const int other_pair = __shfl_xor_sync(ALL_LANES, own + partner, 2);
        const int total = own + partner + other_pair, stream = lane_id() % STREAMS;
        if (row >= job.count) return 0;
        if (total > MOST_TIED_GROUPS) {
            if (stream > 0) return 0;
            job.work.proposed[row] = 0;
            job.work.overflowed[atomicAdd(&job.lengths->overflowed, 1)] = row;
            return 0;
        }
        if (own == 0) return 0;
        const center_group first = list_[0];
        if (total == 1 && __popc(first.mask) == 1) {
            job.work.proposed[row] = rank_in_stream(first.stream, __ffs(int(first.mask)) - 1);
            return 0;
        }
        const int before = (stream % 2 ? partner : 0) + (stream / 2 ? other_pair : 0);
        center_group *tied = job.work.tied + int64_t(row) * MOST_TIED_GROUPS + before;
        int centers = 0;
#pragma unroll 1
        for (int at = 0; at < own; at++) centers += __popc((tied[at] = list_[at * EPILOGUES]).mask);
        if (before == 0) job.work.proposed[row] = -total;
        return centers;
    }

  private:
    center_group *list_;
    int listed_ = 0;
    float factor_, reach_;
    score_bound bound_;
    float at_least_ = INFINITY, at_most_ = INFINITY; /* bounds on the least true score so far */
};

class argmin_epilogue {
  public:
    using job = gemm_job;
    using span = span_terms;
    using shared = center_group[2][LANE_GROUPS][EPILOGUES];

    __device__ argmin_epilogue(const gemm_job &job, const pass_stats &centers,
                               const row_pair<half_row> &rows, shared &lists, int place)
        : row_(rows.upper_row), upper_(job, centers, rows.upper, &lists[0][0][place]),
          lower_(job, centers, rows.lower, &lists[1][0][place]) {}

    __device__ void take(const span_terms &span, float *products) {
        const float upper = upper_.score(products, span), lower = lower_.score(products + 2, span);
        const float upper_limit = upper_.limit_for(upper, span),
                    lower_limit = lower_.limit_for(lower, span);
        if (!__any_sync(ALL_LANES, upper <= upper_limit || lower <= lower_limit)) return;
        upper_.list_within(upper_limit, products, span);
        lower_.list_within(lower_limit, products + 2, span);
    }

    __device__ int finish(const gemm_job &job) const {
        return upper_.finish(job, row_) + lower_.finish(job, row_ + WARP_ROWS / 2);
    }

    __device__ static void report(const gemm_job &job, int tied_centers) {
        tied_centers = lanes_sum(tied_centers);
        if (lane_id() == 0 && tied_centers > 0)
            atomicAdd(&job.lengths->tied_centers, (unsigned long long)tied_centers);
    }

  private:
    int row_;
    row_epilogue upper_, lower_;
};

} // namespace

nf_status argmin_gemm(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const labelling &work) {
    const state &gpu = state_of(job);
    const operands products = {work.halves,
                               gpu.half_centers,
                               gpu.biases,
                               context->gpu->abandoned,
                               int(rows->count),
                               int(nf_ceil_div(job->k, SPAN)),
                               work.parts * octets_of(job->d)};
    return run_gemm<argmin_epilogue, true>(context, {products, work, work.half_rows, gpu.span_norms,
                                                     gpu.stats, gpu.lengths, sum_error_of(job->d),
                                                     nf_reference_error(job->d)});
}

} // namespace nf::kmeans
