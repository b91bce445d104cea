/* A share of a matrix profile's tiles, and merging two shares. */
#include "distributed/shared.h"
#include "jobs/matrix_profile/job.h"

nf_status nf_partial_matrix_profile(nf_context *context, const nf_array *series, int64_t m,
                                    const nf_array *other, int64_t part, int64_t parts,
                                    const nf_matrix_profile_options *options, nf_result **result) {
    const nf_mp_share share = {.part = part, .parts = parts};
    NF_RETURN_RESULT(context, result,
                     nf_mp_profile_part(context, series, m, other, share, options, *result));
}

static nf_status merge(nf_context *context, const nf_known_profile *const *profiles,
                       nf_result *result) {
    const nf_array *first = &profiles[0]->distances;
    nf_mp_lists lists = {.windows = first->shape[0], .k = first->ndim == 2 ? first->shape[1] : 1};
    NF_TRY(nf_mp_place_lists(context, result, &lists));
    for (int part = 0; part < 2; part++) {
        const double *distances = profiles[part]->distances.data;
        const int64_t *indices = profiles[part]->indices.data;
        for (int64_t row = 0; row < lists.windows * lists.k; row += lists.k)
            for (int64_t at = row; at < row + lists.k; at++)
                nf_mp_insert(lists.distances + row, lists.indices + row, lists.k, distances[at],
                             indices[at]);
    }
    return NF_OK;
}

nf_status nf_partial_merge_profiles(nf_context *context, const nf_known_profile *one,
                                    const nf_known_profile *other, nf_result **result) {
    const nf_known_profile *const profiles[] = {one, other};
    NF_RETURN_PARTIAL(context, result, merge(context, profiles, *result));
}
