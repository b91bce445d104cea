/* The kernels that can take a batch of pairs. */
#ifndef NF_ENGINES_ELASTIC_CUDA_BATCH_CUH
#define NF_ENGINES_ELASTIC_CUDA_BATCH_CUH

#include "data/batch.cuh"
#include "engines/elastic/band.h"
#include "engines/topk/topk.h"

namespace nf {

/* Measures the batch with the kernels that suit it. */
nf_status measure_warped(nf_context *context, const batch &pairs);

/* How many it takes to keep each short. */
int64_t launches_for(const nf_context *context, const batch &pairs);

/* The cycles that `warps` warps take for `steps` steps of `instructions` each, when a step alone
 * takes `latency` cycles. For choosing between kernels. */
double estimate_cycles(const nf_context *context, double warps, double steps, double instructions,
                       double latency);

/* A batch under any measure but DTW. The kernels below are for DTW. */
nf_status measure_by_rule(nf_context *context, const batch &pairs);

/* Any batch. Lanes keep columns, and the rows stream past them. */
nf_status measure_streamed(nf_context *context, const batch &pairs);

/* Lanes keep the diagonals of a band, if it is narrow enough. With `chosen`, only the
 * `chosen_count` pairs listed there as (row, column) are measured. */
bool band_fits(const nf_pair_measure &measure, int64_t width);
int64_t band_width(const batch &pairs);
nf_status measure_banded(nf_context *context, const batch &pairs, const int2 *chosen = nullptr,
                         int chosen_count = 0);

/* ranges.cu, for the pairs that the first allows. The second writes bounds in place of distances.
 */
bool ranges_apply(const nf_pair_measure &measure, const nf_source &x, const nf_source &y);
nf_status bound_by_ranges(nf_context *context, const batch &pairs);
nf_status measure_scattered(nf_context *context, const batch &pairs, const int2 *chosen, int count);

/* prune.cu: as nf_pair_ops' prefers_pruning and prune. */
bool bounds_may_pay(const nf_pair_measure *measure, const nf_source *x, const nf_source *y,
                    int64_t k);
nf_status search_by_bounds(nf_context *context, const nf_pair_block *block,
                           const nf_topk_lists *nearest, int64_t *served);

} // namespace nf

#endif
