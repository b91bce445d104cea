/* The terms of bounds.h, with a window in each thread. */
#include "jobs/matrix_profile/cuda/pairs.cuh"

namespace nf::matrix_profile {
namespace {

/* From the window's first sample, by Kahan's compensated sum. */
__device__ double mean_of(const double *window, int64_t length) {
    double sum = 0, lost = 0;
    for (int64_t at = 0; at < length; at++) {
        const double term = window[at] - window[0] - lost, before = sum;
        sum += term;
        lost = sum - before - term;
    }
    return sum / double(length);
}

__global__ void describe_windows(const __grid_constant__ nf_mp_join join, nf_mp_draft draft,
                                 const int *abandoned) {
    const int64_t windows = draft.series.windows;
    for (int64_t at = first_item(); at < join.channels * windows; at += item_stride()) {
        if (is_set(abandoned)) return;
        const nf_window_form form =
            nf_form_of_window(nf_mp_window(&draft.series, at / windows, at % windows), join.length,
                              join.normalize, 1);
        draft.forms[at] = {form.mean, form.scale == 1 && !form.constant ? form.factor : NAN};
        const double *filtered = nf_mp_filtered(&draft.series, at / windows, at % windows);
        const double mean = mean_of(filtered, join.length);
        const double squares =
            nf_sum_of_squares({1, filtered[0], mean, 1, false}, filtered, join.length);
        draft.terms[at].mean = mean;
        draft.terms[at].weight = squares;
        draft.norms[at] = sqrt(squares);
    }
}

__global__ void weigh_windows(const __grid_constant__ nf_mp_join join,
                              const __grid_constant__ nf_mp_draft draft) {
    const int64_t windows = draft.series.windows;
    for (int64_t at = first_item(); at < join.channels * windows; at += item_stride())
        nf_mp_weigh(&join, &draft, at / windows, at % windows);
}

} // namespace

nf_status describe(nf_context *context, const nf_mp_join *join, const nf_mp_draft *draft) {
    NF_TRY(launch_items(context, describe_windows, join->channels * draft->series.windows, *join,
                        *draft, context->gpu->abandoned));
    return wait(context);
}

nf_status weigh(nf_context *context, const nf_mp_join *join, const nf_mp_draft *draft) {
    return launch_items(context, weigh_windows, join->channels * draft->series.windows, *join,
                        *draft);
}

} // namespace nf::matrix_profile
