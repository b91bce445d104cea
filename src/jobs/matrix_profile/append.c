/* nf_matrix_profile_append. Many new windows are swept as tiles, in O(n) each after O(n m) to
 * prepare. A few are not worth that, and each is compared with the series by FFT. */
#include "core/memory.h"
#include "core/progress.h"
#include "core/result.h"
#include "core/trace.h"
#include "jobs/matrix_profile/job.h"

enum { MOST_BY_FFT = 10 };

typedef struct growth {
    const nf_mp_request *request;
    nf_mp_lists lists;
    nf_mp_samples samples;
    nf_ranked *nearest;
    double *estimates;
} growth;

static const double *window_of(const growth *own, int64_t channel, int64_t window) {
    return own->samples.values + channel * own->samples.stride + window;
}

static bool has_gap(const growth *own, int64_t window) {
    for (int64_t channel = 0; channel < own->request->series.channels; channel++)
        for (int64_t at = 0; at < own->request->length; at++)
            if (!isfinite(window_of(own, channel, window)[at])) return true;
    return false;
}

static void add(nf_mp_lists lists, int64_t query, nf_ranked neighbor) {
    nf_mp_insert(lists.distances + query * lists.k, lists.indices + query * lists.k, lists.k,
                 neighbor.distance, neighbor.index);
}

/* Offers a new window to the first `earlier`. It comes last, and so must be strictly nearer. */
static nf_status offer_to_earlier(nf_context *context, const growth *own, int64_t row,
                                  int64_t earlier) {
    const nf_mp_request *request = own->request;
    const int64_t channels = request->series.channels;
    NF_TRY(nf_mp_distance_profile(context, request, row, earlier, own->estimates));
    for (int64_t query = 0; query < earlier; query++) {
        const double kth = own->lists.distances[(query + 1) * own->lists.k - 1];
        const double estimate = own->estimates[query];
        if (kth == 0 || !(estimate - 2e-6 * (1 + estimate) < kth)) continue;
        nf_channel_mean mean = {0, 0};
        for (int64_t channel = 0; channel < channels; channel++)
            nf_add_channel(&mean,
                           nf_distance_between(window_of(own, channel, query),
                                               window_of(own, channel, row), request->length,
                                               (nf_normalize)request->options.normalize),
                           channels);
        add(own->lists, query, (nf_ranked){nf_mean_of_channels(mean, channels), row});
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return NF_OK;
}

static nf_status add_window(nf_context *context, const growth *own, int64_t row) {
    const nf_mp_request *request = own->request;
    const int64_t earlier = request->is_self ? row - request->options.exclusion
                                             : request->other.samples - request->length + 1;
    if (earlier <= 0 || has_gap(own, row)) return NF_OK;
    int64_t count = 0;
    if (request->options.side != NF_SIDE_RIGHT)
        NF_TRY(nf_mp_search(context, request,
                            (nf_mp_query){row, 0, earlier, own->lists.k, INFINITY}, own->nearest,
                            &count));
    for (int64_t at = 0; at < count; at++) add(own->lists, row, own->nearest[at]);
    if (!request->is_self || request->options.side == NF_SIDE_LEFT) return NF_OK;
    return offer_to_earlier(context, own, row, earlier);
}

static nf_status add_one_by_one(nf_context *context, const nf_mp_request *request, int64_t first,
                                nf_mp_lists lists) {
    growth own = {request, lists, .nearest = NULL};
    NF_TRY(nf_mp_choose_device(context, request, 0));
    nf_progress_start(context, "windows", (double)(lists.windows - first));
    NF_TRY(nf_mp_copy_samples(context, &request->series, &own.samples));
    NF_TRY(nf_alloc(context, NF_CPU, lists.k, sizeof *own.nearest, "the neighbours", &own.nearest));
    NF_TRY(nf_alloc(context, NF_CPU, lists.windows, sizeof(double), "a distance profile",
                    &own.estimates));
    for (int64_t row = first; row < lists.windows; row++) {
        NF_TRY(add_window(context, &own, row));
        NF_TRY(nf_progress_add(context, 0, 1));
    }
    nf_trace("append by FFT", true);
    return NF_OK;
}

static nf_status append(nf_context *context, const nf_array *series, int64_t length,
                        const nf_array *other, const nf_known_profile *given,
                        const nf_matrix_profile_options *options, nf_result *result) {
    nf_mp_request request;
    NF_TRY(nf_mp_read_request(context, series, length, other, options, &request));
    nf_mp_lists known, lists = {.windows = request.windows, .k = request.options.k};
    NF_TRY(nf_mp_read_known(context, &request, given, false, &known));
    NF_TRY(nf_mp_place_lists(context, result, &lists));
    for (int64_t at = 0; at < known.windows * known.k; at++) {
        lists.distances[at] = known.distances[at];
        lists.indices[at] = known.indices[at];
    }
    if (known.windows > 0 && lists.windows - known.windows <= MOST_BY_FFT)
        return add_one_by_one(context, &request, known.windows, lists);
    return nf_mp_compute(context, &request, (nf_mp_share){known.windows, .parts = 1}, lists);
}

nf_status nf_matrix_profile_append(nf_context *context, const nf_array *series, int64_t m,
                                   const nf_array *other, const nf_known_profile *known,
                                   const nf_matrix_profile_options *options, nf_result **result) {
    NF_RETURN_RESULT(context, result, append(context, series, m, other, known, options, *result));
}
