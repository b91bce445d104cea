/* The tables of the templates. */
#include "engines/elastic/cpu/kernels.h"

NF_DEFINE_DISPATCH(nf_bound_kernels, nf_bound_kernels_for)
NF_DEFINE_DISPATCH(nf_lane_kernels, nf_lane_kernels_for)
NF_DEFINE_DISPATCH(nf_wave_kernels, nf_wave_kernels_for)
NF_DEFINE_DISPATCH(nf_rule_lanes, nf_rule_lanes_for)
NF_DEFINE_DISPATCH(nf_rule_waves, nf_rule_waves_for)

const nf_lane_kernels *nf_lane_kernels_of(nf_isa isa, const nf_pair_measure *measure) {
    if (nf_takes_dtw_lanes(measure)) return nf_lane_kernels_for(isa, measure->dtype);
    return &nf_rule_lanes_for(isa, measure->dtype)->by_metric[measure->metric];
}

const nf_wave_kernels *nf_wave_kernels_of(nf_isa isa, const nf_pair_measure *measure) {
    if (measure->metric == NF_METRIC_DTW) return nf_wave_kernels_for(isa, measure->dtype);
    return &nf_rule_waves_for(isa, measure->dtype)->by_metric[measure->metric];
}
