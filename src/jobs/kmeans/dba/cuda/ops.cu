/* A pass of DBA on the GPU. Each round fills the backpointers of some batches, traces their paths,
 * and adds to their sums, which are (batches, pitch), as ../ops.h defines them. */
#include "core/progress.h"
#include "engines/elastic/cuda/batch.cuh"
#include "jobs/kmeans/dba/cuda/backpointers.cuh"

namespace nf {
namespace {

constexpr int FILL_THREADS = 128, TRACE_THREADS = 64;
/* Of a round. One batch of series of 30,000 samples without a band takes as much. */
constexpr double MOST_SCRATCH_BYTES = 4e9;

struct filler {
    void (*kernel)(batch_round);
    int rows;
};

template <class T, int CHANNELS, int ROWS, bool GENERAL = true>
filler filler_of() {
    return {fill_backpointers<T, CHANNELS, ROWS, GENERAL>, ROWS};
}

bool is_general(const nf_pair_measure &measure) {
    return measure.channels > 1 || measure.penalty > 0 || measure.radius != NF_NO_RADIUS;
}

filler choose_filler(const nf_pair_measure &measure) {
    return with_real(measure.dtype, [&](auto real) {
        using T = decltype(real);
        if (!is_general(measure)) return filler_of<T, 1, 16, false>();
        if (measure.channels == 1) return filler_of<T, 1, 16>();
        if (measure.channels <= 3) return filler_of<T, 3, 8>();
        if (measure.channels <= 6) return filler_of<T, 6, 8>();
        return measure.channels <= 12 ? filler_of<T, 12, 4>() : filler_of<T, 0, 4>();
    });
}

tiling tiling_of(const nf_averaging &job, int rows, int lanes) {
    const nf_band band = nf_outer_band(&job);
    const int64_t columns = nf_min(job.series.longest, lanes * rows + band.high - band.low);
    return {rows, lanes, WARP / lanes, int(nf_ceil_div(job.centers.longest, lanes * rows)),
            nf_ceil_div(columns + lanes - 1, STEPS_PER_STORE)};
}

/* Wide groups fill the GPU with few series, and narrow ones keep close to a band. */
tiling choose_tiling(const nf_context *context, const nf_averaging &job, int rows, int64_t items) {
    constexpr double PER_BACKPOINTER = 4, PER_STEP = 30, PER_GROUP = 1.5;
    const nf_pair_measure &measure = *job.measure;
    const cell_cost cell(measure.dtype == NF_FLOAT32, measure.channels, is_general(measure));
    tiling best = {};
    double least_cycles = INFINITY;
    for (int lanes = 1; lanes <= WARP; lanes++) {
        const tiling tiles = tiling_of(job, rows, lanes);
        const double instructions =
            rows * (cell.instructions + PER_BACKPOINTER) + PER_STEP + PER_GROUP * tiles.groups;
        const double cycles = estimate_cycles(context, double(nf_ceil_div(items, tiles.groups)),
                                              double(tiles.strips * tiles.stores), instructions,
                                              instructions + rows * cell.latency);
        if (cycles >= least_cycles) continue;
        best = tiles;
        least_cycles = cycles;
    }
    return best;
}

/* Sets the items and the tiling; false if not even one batch fits. */
bool plan_round(nf_context *context, const nf_averaging &job, int rows, batch_round *round) {
    for (int64_t batches = job.first_batch[job.clusters];; batches = nf_ceil_div(batches, 2)) {
        round->items = batches * NF_BATCH_MEMBERS;
        round->tiles = choose_tiling(context, job, rows, round->items);
        const double warps = double(nf_ceil_div(round->items, round->tiles.groups));
        const double bytes =
            warps * double(round->tiles.strips) * double(round->tiles.stores * WARP) *
                sizeof(uint4) +
            double(round->items + WARP) * double(round->longest_series + round->longest_center) * 8;
        if (bytes <= MOST_SCRATCH_BYTES && nf_memory_fits(context, NF_CUDA, 1.25 * bytes))
            return true;
        if (batches == 1) return false;
    }
}

/* A thread for each channel of each sample of each batch's centre. */
template <class T>
__global__ void sum_runs(batch_round round, int64_t pitch, double *sums) {
    if (is_abandoned(round.abandoned)) return;
    const int64_t channels = round.measure.channels, elements = round.longest_center * channels;
    for (int64_t at = first_item(); at < round.items / NF_BATCH_MEMBERS * elements;
         at += item_stride()) {
        const int64_t index = at / elements, row = at % elements / channels,
                      channel = at % channels;
        const nf_batch batch = round.batches[index];
        double mass = 0, sum = 0;
        if (row < batch.center.length) {
            const double own = static_cast<const T *>(
                round.centers)[(batch.center.start + row) * channels + channel];
            for (int64_t place = 0; place < batch.count; place++) {
                const nf_member member = round.members[batch.first + place];
                const int2 run =
                    round.runs[(index * NF_BATCH_MEMBERS + place) * round.longest_center + row];
                const T *series =
                    static_cast<const T *>(round.series) + member.slot.start * channels + channel;
                for (int column = run.y; column >= run.x; column--) {
                    mass += member.weight;
                    sum += member.weight * (double(series[column * channels]) - own);
                }
            }
        }
        double *to = sums + index * pitch + row * (1 + channels);
        if (channel == 0) to[0] = mass;
        to[1 + channel] = sum;
    }
}

constexpr int MERGED_SUMS = 8;

/* A block adds the partial sums of a few sums of one cluster. */
__global__ void merge_batches(const double *sums, const int64_t *first_batch, int64_t pitch,
                              double *merged) {
    __shared__ double parts[NF_PARTIAL_SUMS][MERGED_SUMS];
    const int64_t across = nf_ceil_div(pitch, MERGED_SUMS), cluster = blockIdx.x / across;
    const int64_t at = blockIdx.x % across * MERGED_SUMS + threadIdx.x;
    const int64_t first = first_batch[cluster], count = first_batch[cluster + 1] - first;
    if (at < pitch)
        parts[threadIdx.y][threadIdx.x] =
            nf_partial_sum(sums + first * pitch + at, pitch, count, threadIdx.y);
    __syncthreads();
    if (at >= pitch || threadIdx.y > 0) return;
    double sum = 0;
    for (int part = 0; part < NF_PARTIAL_SUMS; part++) sum += parts[part][threadIdx.x];
    merged[cluster * pitch + at] = sum;
}

nf_status run_rounds(nf_context *context, const nf_averaging &job, filler fill, batch_round round,
                     double *sums) {
    const int64_t batches = job.first_batch[job.clusters], pitch = nf_sums_pitch(&job.centers);
    const int64_t batches_per_round = round.items / NF_BATCH_MEMBERS,
                  warps = nf_ceil_div(round.items, round.tiles.groups);
    const char *what = "the warping paths";
    NF_TRY(allocate(context, warps * round.tiles.strips * round.tiles.stores * WARP, what,
                    &round.backpointers));
    NF_TRY(allocate(context, round.items * round.longest_center, what, &round.runs));
    if (round.tiles.strips > 1)
        NF_TRY(nf_alloc(context, NF_CUDA, warps * round.longest_series * round.tiles.groups,
                        nf_real_size(round.measure.dtype), what, &round.borders));
    const auto add =
        with_real(round.measure.dtype, [](auto real) { return sum_runs<decltype(real)>; });
    for (int64_t first = 0; first < batches;
         first += batches_per_round, round.batches += batches_per_round) {
        const int64_t count = nf_min(batches_per_round, batches - first);
        round.items = count * NF_BATCH_MEMBERS;
        NF_TRY(launch(context, fill.kernel, unsigned(nf_ceil_div(warps * WARP, FILL_THREADS)),
                      FILL_THREADS, round));
        NF_TRY(launch(context, trace_runs, unsigned(nf_ceil_div(round.items, TRACE_THREADS)),
                      TRACE_THREADS, round));
        NF_TRY(launch_items(context, add, count * round.longest_center * round.measure.channels,
                            round, pitch, sums + first * pitch));
        if (context->callback) NF_TRY(wait(context));
        NF_TRY(nf_progress_add(context, 0, double(round.items)));
    }
    return NF_OK;
}

nf_status sum(nf_context *context, const nf_averaging *job, bool *done) {
    const scope held(context);
    const char *what = "the clusters' sums";
    const int64_t count = job->first_batch[job->clusters], pitch = nf_sums_pitch(&job->centers);
    nf_batch *batches;
    int64_t *first_batch;
    double *sums, *merged;
    NF_TRY(upload(context, job->batches, count, what, &batches));
    NF_TRY(upload(context, job->first_batch, job->clusters + 1, what, &first_batch));
    NF_TRY(allocate(context, count * pitch, what, &sums));
    NF_TRY(allocate(context, job->clusters * pitch, what, &merged));

    batch_round round = {};
    round.measure = *job->measure;
    round.series = job->series.values;
    round.centers = job->centers.values;
    round.members = job->members;
    round.batches = batches;
    round.longest_series = job->series.longest;
    round.longest_center = job->centers.longest;
    round.abandoned = context->gpu->abandoned;
    const filler fill = choose_filler(round.measure);
    *done = plan_round(context, *job, fill.rows, &round);
    if (!*done) return NF_OK;
    NF_TRY(run_rounds(context, *job, fill, round, sums));
    NF_TRY(launch(context, merge_batches, unsigned(job->clusters * nf_ceil_div(pitch, MERGED_SUMS)),
                  dim3(MERGED_SUMS, NF_PARTIAL_SUMS), sums, first_batch, pitch, merged));
    return download(context, job->sums, merged, job->clusters * pitch);
}

} // namespace

const nf_barycenter_ops *barycenter_ops() {
    static const nf_barycenter_ops ops = {sum};
    return &ops;
}

} // namespace nf
