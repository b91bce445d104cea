#include "data/batch.cuh"

namespace nf {
namespace {

batch_side part_of(const batch_side &side, int64_t first, int64_t count) {
    if (side.list) return {side.set, side.list + first, int(count)};
    return {nf_set_slice(&side.set, first, count), nullptr, int(count)};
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

batch batch_of(const nf_context *context, const nf_pair_block &block) {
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
    const int64_t first = nf_set_first_longer(&set, int64_t(ratio * longest) + set.samples_lost);
    const double least_count = ceil(least_samples / longest);
    return least_count >= double(end) ? 0 : nf_min(first, end - int64_t(least_count));
}

} // namespace nf
