/* Cuts a batch into parts of similar lengths, and gives each to a kernel. */
#include "engines/elastic/cuda/batch.cuh"

namespace nf {
namespace {

/* Lanes are sized for the longest series of a part, so lengths within it stay this close... */
constexpr double SIMILAR = 0.9;
/* ...unless that leaves fewer cells than this, which would not fill the GPU. */
constexpr double LEAST_CELLS = 4e8;

batch_side part_of(const batch_side &side, int64_t first, int64_t count) {
    if (side.list) return {side.set, side.list + first, int(count)};
    return {nf_set_slice(&side.set, first, count), nullptr, int(count)};
}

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

} // namespace

batch batch::with_rows(int64_t first, int64_t count) const {
    batch part = *this;
    part.rows = part_of(rows, first, count);
    part.upper_shift -= int(first);
    part.distances =
        static_cast<char *>(distances) + first * pitch * int64_t(nf_real_size(measure.dtype));
    return part;
}

batch batch::with_columns(int64_t first, int64_t count) const {
    batch part = *this;
    part.columns = part_of(columns, first, count);
    part.upper_shift += int(first);
    part.live_skipped += int(first);
    part.distances = static_cast<char *>(distances) + first * int64_t(nf_real_size(measure.dtype));
    return part;
}

batch batch_of(const nf_context *context, const nf_dtw_block &block) {
    batch pairs = {};
    pairs.measure = *block.measure;
    pairs.rows = {block.rows, nullptr, int(block.rows.count)};
    pairs.columns = {block.columns, nullptr, int(block.columns.count)};
    pairs.upper = block.upper;
    pairs.distances = block.distances;
    pairs.pitch = block.columns.count;
    pairs.abandoned = context->gpu->abandoned;
    return pairs;
}

int64_t similar_lengths_from(const nf_series_set &set, int64_t end, double ratio,
                             double least_samples) {
    const double longest = double(nf_set_host_slot(&set, end - 1).length);
    const int64_t first = nf_set_first_longer(&set, int64_t(ratio * longest));
    const double least_count = ceil(least_samples / longest);
    return least_count >= double(end) ? 0 : nf_min(first, end - int64_t(least_count));
}

double estimate_cycles(const nf_context *context, double warps, double steps, double instructions,
                       double latency) {
    const double schedulers = 4.0 * context->gpu->multiprocessors;
    if (context->plan_for_large_job) return warps * steps * instructions / schedulers;
    return steps * hypot(ceil(warps / schedulers) * instructions, latency);
}

nf_status measure_batch(nf_context *context, const batch &pairs) {
    constexpr int LEAST_TILED = 8;
    if (nf_dtw_is_diagonal(&pairs.measure, &pairs.rows.set, &pairs.columns.set) &&
        (min(pairs.rows.count, pairs.columns.count) >= LEAST_TILED || !band_fits(pairs.measure, 1)))
        return measure_diagonals(context, pairs);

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
