/* The exact step on the CPU: hands windows and pairs in groups to the kernels of `search`. */
#include "jobs/matrix_profile/cpu/kernels.h"

void nf_mp_find_forms(nf_isa isa, const nf_mp_join *join, const double *samples, int64_t count,
                      nf_mp_form *forms) {
    const nf_window_kernels *kernels = nf_window_kernels_for(isa, NF_FLOAT64);
    const nf_probe like = {.length = join->length, .normalize = join->normalize, .scale = 1};
    for (int64_t first = 0; first < count; first += kernels->group) {
        const double *windows[NF_MOST_LANES];
        nf_window_form found[NF_MOST_LANES];
        for (int lane = 0; lane < NF_MOST_LANES; lane++) windows[lane] = samples + first + lane;
        kernels->find_forms(&like, windows, found);
        for (int64_t lane = 0; lane < nf_min(kernels->group, count - first); lane++)
            forms[first + lane] = (nf_mp_form){found[lane].mean, found[lane].factor};
    }
}

void nf_mp_measure_waiting(nf_mp_worker *worker) {
    const nf_mp_join *join = worker->join;
    nf_channel_mean means[NF_MOST_LANES] = {{0, 0}};
    for (int64_t channel = 0; worker->waiting > 0 && channel < join->channels; channel++) {
        nf_formed_window queries[NF_MOST_LANES], candidates[NF_MOST_LANES];
        double distances[NF_MOST_LANES];
        for (int lane = 0; lane < worker->exact->group; lane++) {
            const int64_t at = nf_min(lane, worker->waiting - 1);
            queries[lane] = nf_mp_formed(join, &join->rows, channel, worker->queries[at]);
            candidates[lane] = nf_mp_formed(join, &join->columns, channel, worker->candidates[at]);
        }
        worker->exact->measure_pairs(queries, candidates, join->length, join->normalize, distances);
        for (int lane = 0; lane < worker->waiting; lane++)
            nf_add_channel(&means[lane], distances[lane], join->channels);
    }
    for (int lane = 0; lane < worker->waiting; lane++)
        nf_mp_record(join, worker->queries[lane], worker->candidates[lane],
                     nf_mean_of_channels(means[lane], join->channels));
    worker->waiting = 0;
}

void nf_mp_measure_leaders(nf_mp_worker *worker, nf_mp_rows rows) {
    const nf_mp_join *join = worker->join;
    for (int32_t row = rows.first; row < rows.first + rows.count; row++)
        for (int64_t at = 0; at < join->k; at++)
            nf_mp_measure_soon(worker, row,
                               nf_mp_contender(join, row, join->leaders[row * join->k + at]));
    nf_mp_measure_waiting(worker);
}
