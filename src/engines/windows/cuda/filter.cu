/* Drives MASS on the GPU, by overlap-save: chooses the FFT size, and launches filter_kernel.cuh. */
#include "engines/windows/cuda/filter_kernel.cuh"
#include "engines/windows/cuda/ops.cuh"

namespace nf::search {
namespace {

struct variant {
    nf_dtype dtype;
    int size;
    double cost; /* of a number; higher where a multiprocessor holds few blocks */
    size_t shared_bytes;
    void (*make_spectra)(filter_job);
    void (*filter)(filter_job);
};

template <class T, int N>
constexpr variant variant_of(double cost) {
    return {sizeof(T) == 4 ? NF_FLOAT32 : NF_FLOAT64,
            N,
            cost,
            transform_bytes<T>(N),
            make_spectra<T, N>,
            filter_ranges<T, N>};
}

/* The first of each precision fits every GPU. */
const variant VARIANTS[] = {
    variant_of<float, 1024>(1),    variant_of<float, 4096>(1),  variant_of<float, 8192>(1.2),
    variant_of<float, 16384>(1.4), variant_of<double, 1024>(1), variant_of<double, 4096>(1),
    variant_of<double, 8192>(1.3),
};

/* Beside the transform, a block's sums take up to this much. */
constexpr size_t OTHER_SHARED_BYTES = 4096;

/* The blocks that a multiprocessor holds. */
nf_status count_resident(nf_context *context, const variant &chosen, size_t shared_bytes,
                         int *blocks) {
    *blocks = 0;
    if (shared_bytes + OTHER_SHARED_BYTES > size_t(context->gpu->most_shared_bytes)) return NF_OK;
    return check(context, cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                              blocks, chosen.filter, chosen.size / PER_THREAD, shared_bytes));
}

/* The inverses go to shared memory if that does not lower the occupancy. */
nf_status launch_filter(nf_context *context, const variant &chosen, filter_job *job) {
    const size_t number_bytes = 2 * nf_dtype_size(chosen.dtype);
    const size_t scratch_bytes = scratch_numbers(chosen.size) * number_bytes;
    const size_t with_inverses =
        chosen.shared_bytes + number_bytes * PER_THREAD * row_of_windows(chosen.size);
    const int most = context->gpu->most_shared_bytes - int(OTHER_SHARED_BYTES);
    NF_TRY(check(context, cudaFuncSetAttribute(chosen.filter,
                                               cudaFuncAttributeMaxDynamicSharedMemorySize, most)));
    int blocks, blocks_with_inverses;
    NF_TRY(count_resident(context, chosen, chosen.shared_bytes, &blocks));
    NF_TRY(count_resident(context, chosen, with_inverses, &blocks_with_inverses));
    blocks = max(blocks, 1);
    job->inverses_shared = blocks_with_inverses >= blocks;

    blocks = min(job->range_count, blocks * context->gpu->multiprocessors);
    while (blocks > 1 && !nf_memory_fits(context, NF_CUDA, 2.0 * blocks * double(scratch_bytes)))
        blocks /= 2;
    NF_TRY(nf_alloc(context, NF_CUDA, blocks, scratch_bytes, "the filter", &job->scratch));
    chosen
        .filter<<<blocks, chosen.size / PER_THREAD,
                  job->inverses_shared ? with_inverses : chosen.shared_bytes, stream_of(context)>>>(
            *job);
    return check(context, cudaGetLastError());
}

nf_status make_tables(nf_context *context, const variant &chosen, size_t array_bytes,
                      filter_job *job) {
    const int spectra = job->pattern_count * job->transform.segments;
    NF_TRY(nf_alloc(context, NF_CUDA, twiddle_count(chosen.size), 2 * nf_dtype_size(chosen.dtype),
                    "the transform", &job->twiddles));
    NF_TRY(nf_alloc(context, NF_CUDA, spectra, array_bytes, "the transform", &job->spectra));
    NF_TRY(with_real(chosen.dtype, [&](auto real) {
        using T = decltype(real);
        return launch_items(context, make_twiddles<T>, twiddle_count(chosen.size),
                            static_cast<complex<T> *>(job->twiddles), chosen.size);
    }));
    return launch_shared(context, chosen.make_spectra, spectra, chosen.size / PER_THREAD,
                         chosen.shared_bytes, *job);
}

} // namespace

nf_transform choose_transform(nf_context *context, nf_dtype dtype, int64_t length, int64_t windows,
                              int64_t run) {
    (void)windows;
    nf_transform best = {};
    double least_cost = INFINITY;
    for (const variant &candidate : VARIANTS) {
        if (candidate.dtype != dtype) continue;
        nf_transform transform = nf_transform_of_size(candidate.size, length);
        transform.half_range -=
            transform.half_range % PER_THREAD; /* whole threads, and aligned rows */
        const double cost = double(nf_ceil_div(run, 2 * transform.half_range)) * candidate.size *
                            (transform.segments + 1) * candidate.cost;
        const bool fits =
            candidate.shared_bytes + OTHER_SHARED_BYTES <=
                size_t(context->gpu->most_shared_bytes) &&
            nf_memory_fits(context, NF_CUDA, 16.0 * candidate.size * (transform.segments + 12));
        if (best.size != 0 && (!fits || cost >= least_cost)) continue;
        best = transform;
        least_cost = cost;
    }
    return best;
}

nf_status filter(nf_context *context, const nf_filter *what, bool *any_ill_conditioned) {
    const variant *chosen = VARIANTS;
    while (chosen->dtype != what->dtype || chosen->size != what->transform.size) chosen++;
    filter_job job = {};
    job.samples = what->samples;
    job.windows = what->windows;
    job.transform = what->transform;
    job.bound = nf_error_bound_of(what);
    const int64_t length = what->patterns[0]->probe.length;
    job.share = 1 / double(length);
    job.last_sample = int(length - 1) - (job.transform.segments - 1) * job.transform.segment_length;
    job.pattern_count = what->pattern_count;
    job.range_count = int(what->range_count);
    job.abandoned = context->gpu->abandoned;
    for (int at = 0; at < what->pattern_count; at++) {
        job.patterns[at] = *what->patterns[at];
        job.estimates[at] = what->estimates[at];
        job.argmins[at] = what->argmins[at];
    }

    const scope held(context);
    const size_t array_bytes = 2 * size_t(chosen->size) * nf_dtype_size(what->dtype);
    nf_range *ranges = nullptr;
    if (what->ranges)
        NF_TRY(upload(context, what->ranges, what->range_count, "the filter", &ranges));
    job.ranges = ranges;
    NF_TRY(allocate(context, 1, "the filter", &job.any_ill_conditioned));
    NF_TRY(allocate(context, what->range_count, "the filter", &job.guesses));
    NF_TRY(launch(context, guess_forms,
                  unsigned(nf_ceil_div(what->range_count, ITEM_THREADS / WARP)), ITEM_THREADS,
                  job));
    if (!job.patterns[0].dtw) NF_TRY(make_tables(context, *chosen, array_bytes, &job));
    NF_TRY(launch_filter(context, *chosen, &job));
    if (!any_ill_conditioned) return NF_OK;
    int ill_conditioned;
    NF_TRY(download(context, &ill_conditioned, job.any_ill_conditioned, 1));
    *any_ill_conditioned = ill_conditioned != 0;
    return NF_OK;
}

} // namespace nf::search
