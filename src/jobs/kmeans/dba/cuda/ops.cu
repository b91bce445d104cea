/* The GPU's pass of barycentre averaging: rounds of matrices, paths and sums. */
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
    return {fill_ways<T, CHANNELS, ROWS, GENERAL>, ROWS};
}

bool is_general(const nf_dtw_measure &measure) {
    return measure.channels > 1 || measure.penalty > 0 || measure.radius != NF_NO_RADIUS;
}

filler choose_filler(const nf_dtw_measure &measure) {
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
    constexpr double FOR_THE_WAYS = 4, A_STEP = 30, A_GROUP = 1.5;
    const nf_dtw_measure &measure = *job.measure;
    const cell_cost cell(measure.dtype == NF_FLOAT32, measure.channels, is_general(measure));
    tiling best = {};
    double least_cycles = INFINITY;
    for (int lanes = 1; lanes <= WARP; lanes++) {
        const tiling tiles = tiling_of(job, rows, lanes);
        const double instructions =
            rows * (cell.instructions + FOR_THE_WAYS) + A_STEP + A_GROUP * tiles.groups;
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
bool plan_round(nf_context *context, const nf_averaging &job, int rows, batch_round *it) {
    for (int64_t batches = job.first_batch[job.clusters];; batches = nf_ceil_div(batches, 2)) {
        it->items = batches * NF_BATCH_MEMBERS;
        it->tiles = choose_tiling(context, job, rows, it->items);
        const double warps = double(nf_ceil_div(it->items, it->tiles.groups));
        const double bytes =
            warps * double(it->tiles.strips) * double(it->tiles.stores * WARP) * sizeof(uint4) +
            double(it->items + WARP) * double(it->longest_series + it->longest_center) * 8;
        if (bytes <= MOST_SCRATCH_BYTES && nf_memory_fits(context, NF_CUDA, 1.25 * bytes))
            return true;
        if (batches == 1) return false;
    }
}

/* A thread for each channel of each sample of each batch's centre. */
template <class T>
__global__ void sum_runs(batch_round it, int64_t pitch, double *sums) {
    if (is_abandoned(it.abandoned)) return;
    const int64_t channels = it.measure.channels, elements = it.longest_center * channels;
    for (int64_t at = first_item(); at < it.items / NF_BATCH_MEMBERS * elements;
         at += item_stride()) {
        const int64_t index = at / elements, row = at % elements / channels,
                      channel = at % channels;
        const nf_batch batch = it.batches[index];
        double mass = 0, sum = 0;
        if (row < batch.center.length) {
            const double own =
                static_cast<const T *>(it.centers)[(batch.center.start + row) * channels + channel];
            for (int64_t place = 0; place < batch.count; place++) {
                const nf_member member = it.members[batch.first + place];
                const int2 run =
                    it.runs[(index * NF_BATCH_MEMBERS + place) * it.longest_center + row];
                const T *series =
                    static_cast<const T *>(it.series) + member.slot.start * channels + channel;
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

/* A block adds the strands of a few sums of one cluster. */
__global__ void merge_batches(const double *sums, const int64_t *first_batch, int64_t pitch,
                              double *merged) {
    __shared__ double strands[NF_STRANDS][MERGED_SUMS];
    const int64_t across = nf_ceil_div(pitch, MERGED_SUMS), cluster = blockIdx.x / across;
    const int64_t at = blockIdx.x % across * MERGED_SUMS + threadIdx.x;
    const int64_t first = first_batch[cluster], count = first_batch[cluster + 1] - first;
    if (at < pitch)
        strands[threadIdx.y][threadIdx.x] =
            nf_strand_sum(sums + first * pitch + at, pitch, count, threadIdx.y);
    __syncthreads();
    if (at >= pitch || threadIdx.y > 0) return;
    double sum = 0;
    for (int strand = 0; strand < NF_STRANDS; strand++) sum += strands[strand][threadIdx.x];
    merged[cluster * pitch + at] = sum;
}

nf_status run_rounds(nf_context *context, const nf_averaging &job, filler fill, batch_round it,
                     double *sums) {
    const int64_t batches = job.first_batch[job.clusters], pitch = nf_sums_pitch(&job.centers);
    const int64_t a_round = it.items / NF_BATCH_MEMBERS,
                  warps = nf_ceil_div(it.items, it.tiles.groups);
    const char *what = "the warping paths";
    NF_TRY(allocate(context, warps * it.tiles.strips * it.tiles.stores * WARP, what, &it.ways));
    NF_TRY(allocate(context, it.items * it.longest_center, what, &it.runs));
    if (it.tiles.strips > 1)
        NF_TRY(nf_alloc(context, NF_CUDA, warps * it.longest_series * it.tiles.groups,
                        nf_real_size(it.measure.dtype), what, &it.borders));
    const auto add =
        with_real(it.measure.dtype, [](auto real) { return sum_runs<decltype(real)>; });
    for (int64_t first = 0; first < batches; first += a_round, it.batches += a_round) {
        const int64_t count = nf_min(a_round, batches - first);
        it.items = count * NF_BATCH_MEMBERS;
        NF_TRY(launch(context, fill.kernel, unsigned(nf_ceil_div(warps * WARP, FILL_THREADS)),
                      FILL_THREADS, it));
        NF_TRY(launch(context, trace_runs, unsigned(nf_ceil_div(it.items, TRACE_THREADS)),
                      TRACE_THREADS, it));
        NF_TRY(launch_items(context, add, count * it.longest_center * it.measure.channels, it,
                            pitch, sums + first * pitch));
        if (context->callback) NF_TRY(wait(context));
        NF_TRY(nf_progress_add(context, 0, double(it.items)));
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

    batch_round it = {};
    it.measure = *job->measure;
    it.series = job->series.values;
    it.centers = job->centers.values;
    it.members = job->members;
    it.batches = batches;
    it.longest_series = job->series.longest;
    it.longest_center = job->centers.longest;
    it.abandoned = context->gpu->abandoned;
    const filler fill = choose_filler(it.measure);
    *done = plan_round(context, *job, fill.rows, &it);
    if (!*done) return NF_OK;
    NF_TRY(run_rounds(context, *job, fill, it, sums));
    NF_TRY(launch(context, merge_batches, unsigned(job->clusters * nf_ceil_div(pitch, MERGED_SUMS)),
                  dim3(MERGED_SUMS, NF_STRANDS), sums, first_batch, pitch, merged));
    return download(context, job->sums, merged, job->clusters * pitch);
}

} // namespace

const nf_barycenter_ops *barycenter_ops() {
    static const nf_barycenter_ops ops = {sum};
    return &ops;
}

} // namespace nf
