/* Cuts a batch into parts of similar lengths, and gives each to a kernel. */
#include "engines/elastic/cuda/batch.cuh"

namespace nf {
namespace {

/* Lanes are sized for the longest series of a part, so lengths within it stay this close... */
constexpr double SIMILAR = 0.9;
/* ...unless that leaves fewer cells than this, which would not fill the GPU. */
constexpr double LEAST_CELLS = 4e8;

int64_t part_from(const nf_context *context, const batch_side &side, int64_t end,
                  double cells_per_sample) {
    if (side.list) return 0;
    const double least_samples = context->plan_for_large_job ? 0 : LEAST_CELLS / cells_per_sample;
    return similar_lengths_from(side.set, end, SIMILAR, least_samples);
}

nf_status measure_in_bands(nf_context *context, const batch &pairs) {
    const double cells_per_sample = double(pairs.columns.count) * double(band_width(pairs));
    for (int64_t end = pairs.rows.count, first; end > 0; end = first) {
        first = part_from(context, pairs.rows, end, cells_per_sample);
        const batch part = pairs.with_rows(first, end - first);
        NF_TRY(band_fits(part.measure, band_width(part)) ? measure_banded(context, part)
                                                         : measure_streamed(context, part));
    }
    return NF_OK;
}

nf_status measure_in_groups(nf_context *context, const batch &pairs) {
    const double cells_per_sample = double(pairs.columns.count) * double(pairs.columns.set.longest);
    for (int64_t end = pairs.rows.count, first; end > 0 && cells_per_sample > 0; end = first) {
        first = part_from(context, pairs.rows, end, cells_per_sample);
        NF_TRY(measure_by_rule(context, pairs.with_rows(first, end - first)));
    }
    return NF_OK;
}

} // namespace

double estimate_cycles(const nf_context *context, double warps, double steps, double instructions,
                       double latency) {
    const double schedulers = 4.0 * context->gpu->multiprocessors;
    if (context->plan_for_large_job) return warps * steps * instructions / schedulers;
    return steps * hypot(ceil(warps / schedulers) * instructions, latency);
}

int64_t launches_for(const nf_context *context, const batch &pairs) {
    const double cells =
        nf_dtw_cells(pairs.measure.radius, pairs.rows.set.longest, pairs.columns.set.longest);
    const double work =
        nf_work_per_cell(&pairs.measure) * cells * pairs.rows.count * pairs.columns.count;
    return nf_launches_for(context, nf_pair_gpu_work(&pairs.measure, work, 0));
}

nf_status measure_warped(nf_context *context, const batch &pairs) {
    const int rows = pairs.rows.count, columns = pairs.columns.count;
    const int fill_gpu = context->plan_for_large_job ? 2 : 8 * context->gpu->multiprocessors;
    if (int64_t(rows) * columns >= 2 * fill_gpu && launches_for(context, pairs) > 1) {
        if (rows > columns) {
            NF_TRY(measure_warped(context, pairs.with_rows(0, rows / 2)));
            return measure_warped(context, pairs.with_rows(rows / 2, rows - rows / 2));
        }
        NF_TRY(measure_warped(context, pairs.with_columns(0, columns / 2)));
        return measure_warped(context, pairs.with_columns(columns / 2, columns - columns / 2));
    }
    if (pairs.measure.metric != NF_METRIC_DTW) return measure_in_groups(context, pairs);
    const bool banded = pairs.measure.radius != NF_NO_RADIUS;
    const double cells_per_sample =
        double(pairs.rows.count) * double(banded ? band_width(pairs) : pairs.rows.set.longest);
    for (int64_t end = pairs.columns.count, first; end > 0; end = first) {
        first = part_from(context, pairs.columns, end, cells_per_sample);
        const batch part = pairs.with_columns(first, end - first);
        NF_TRY(banded ? measure_in_bands(context, part) : measure_streamed(context, part));
    }
    return NF_OK;
}

} // namespace nf
