/* The GPU's filter step: sizes the transform, and launches it. */
#include "search/cuda/filter_kernel.cuh"
#include "search/cuda/steps.cuh"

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
            padded<T>::bytes(N),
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

nf_status count_blocks(nf_context *context, const variant &chosen, int64_t ranges,
                       double bytes_a_block, int *blocks) {
    for (const auto kernel : {chosen.make_spectra, chosen.filter})
        NF_TRY(
            check(context, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                int(chosen.shared_bytes))));
    NF_TRY(check(context, cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                              blocks, chosen.filter, chosen.size / HELD, chosen.shared_bytes)));
    *blocks = int(nf_min(ranges, int64_t(max(*blocks, 1)) * context->gpu->multiprocessors));
    while (*blocks > 1 && !nf_memory_fits(context, NF_CUDA, *blocks * bytes_a_block)) *blocks /= 2;
    return NF_OK;
}

nf_status launch_variant(nf_context *context, const variant &chosen, void (*kernel)(filter_job),
                         int blocks, const filter_job &job) {
    kernel<<<blocks, chosen.size / HELD, chosen.shared_bytes, stream_of(context)>>>(job);
    return check(context, cudaGetLastError());
}

nf_status make_tables(nf_context *context, const variant &chosen, size_t array_bytes,
                      filter_job *job) {
    const int spectra = job->pattern_count * job->transform.segments;
    NF_TRY(nf_alloc(context, NF_CUDA, 1, array_bytes, "the transform", &job->twiddles));
    NF_TRY(nf_alloc(context, NF_CUDA, spectra, array_bytes, "the transform", &job->spectra));
    NF_TRY(with_real(chosen.dtype, [&](auto real) {
        using T = decltype(real);
        return launch_items(context, make_twiddles<T>, chosen.size,
                            static_cast<complex<T> *>(job->twiddles), chosen.size);
    }));
    return launch_variant(context, chosen, chosen.make_spectra, spectra, *job);
}

} // namespace

nf_transform choose_transform(nf_context *context, nf_dtype dtype, int64_t length, int64_t windows,
                              int64_t run) {
    (void)windows;
    nf_transform best = {};
    double least_cost = INFINITY;
    for (const variant &candidate : VARIANTS) {
        if (candidate.dtype != dtype) continue;
        const nf_transform transform = nf_transform_of_size(candidate.size, length);
        const double cost = double(nf_ceil_div(run, 2 * nf_half_range(transform))) *
                            candidate.size * (transform.segments + 1) * candidate.cost;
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

nf_status filter(nf_context *context, const nf_filter *what, bool *any_vague) {
    const variant *chosen = VARIANTS;
    while (chosen->dtype != what->dtype || chosen->size != what->transform.size) chosen++;
    filter_job job = {};
    job.samples = what->samples;
    job.windows = what->windows;
    job.transform = what->transform;
    job.bound = nf_error_bound_of(what);
    job.pattern_count = what->pattern_count;
    job.range_count = int(what->range_count);
    job.abandoned = context->gpu->abandoned;
    for (int at = 0; at < what->pattern_count; at++) {
        job.patterns[at] = *what->patterns[at];
        job.estimates[at] = what->estimates[at];
    }

    const scope held(context);
    const size_t array_bytes = 2 * size_t(chosen->size) * nf_dtype_size(what->dtype);
    nf_range *ranges = nullptr;
    if (what->ranges)
        NF_TRY(upload(context, what->ranges, what->range_count, "the filter", &ranges));
    job.ranges = ranges;
    NF_TRY(allocate_zeros(context, 1, "the filter", &job.any_vague));
    int blocks;
    NF_TRY(count_blocks(context, *chosen, what->range_count,
                        double(array_bytes) * SCRATCH_ARRAYS * 2, &blocks));
    if (!job.patterns[0].dtw) NF_TRY(make_tables(context, *chosen, array_bytes, &job));
    NF_TRY(nf_alloc(context, NF_CUDA, int64_t(blocks) * SCRATCH_ARRAYS, array_bytes, "the filter",
                    &job.scratch));
    NF_TRY(launch_variant(context, *chosen, chosen->filter, blocks, job));
    int vague;
    NF_TRY(download(context, &vague, job.any_vague, 1));
    *any_vague = vague != 0;
    return NF_OK;
}

} // namespace nf::search
