/* Measuring a batch with the engine that suits it. */
#ifndef NF_ENGINES_PAIRS_CUDA_MEASURE_CUH
#define NF_ENGINES_PAIRS_CUDA_MEASURE_CUH

#include "engines/elastic/cuda/batch.cuh"
#include "engines/nearest/cuda/direct.cuh"

namespace nf {

inline nf_status measure_batch(nf_context *context, const batch &pairs) {
    constexpr int LEAST_TILED = 8;
    if (nf_pair_is_diagonal(&pairs.measure, &pairs.rows.set, &pairs.columns.set) &&
        (pairs.measure.metric == NF_METRIC_DOT ||
         min(pairs.rows.count, pairs.columns.count) >= LEAST_TILED || !band_fits(pairs.measure, 1)))
        return measure_diagonals(context, pairs);
    return measure_warped(context, pairs);
}

} // namespace nf

#endif
