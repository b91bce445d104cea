/* Series of a set on the host, grouped for the lanes of a vector. */
#ifndef NF_DATA_GROUP_H
#define NF_DATA_GROUP_H

#include "data/set.h"
#include "simd/widths.h"

typedef struct nf_span {
    const void *values;
    int64_t length;
} nf_span;

static inline nf_span nf_span_at(const nf_series_set *set, int64_t position) {
    const nf_slot slot = nf_set_slot(set, position);
    return (nf_span){nf_set_values(set, slot), slot.length};
}

/* Series side by side, one a lane. Spare lanes repeat the last series, so a group of one fills
 * them all. Packed, it is (longest, channels) vectors, where short series repeat their end. */
typedef struct nf_group {
    nf_span series[NF_MOST_LANES];
    int count;
    int64_t shortest, longest;
    void *packed;
    bool is_packed;
} nf_group;

static inline nf_span nf_group_lane(const nf_group *group, int lane) {
    return group->series[nf_max(0, nf_min(lane, group->count - 1))];
}

static inline void nf_group_clear(nf_group *group) {
    group->count = 0;
    group->shortest = INT64_MAX;
    group->longest = 0;
    group->is_packed = false;
}

static inline void nf_group_add(nf_group *group, nf_span series) {
    group->series[group->count++] = series;
    group->shortest = nf_min(group->shortest, series.length);
    group->longest = nf_max(group->longest, series.length);
}

static inline void nf_group_take(nf_group *group, const nf_series_set *set, int64_t first,
                                 int64_t count) {
    nf_group_clear(group);
    for (int64_t at = first; at < first + count; at++) nf_group_add(group, nf_span_at(set, at));
}

/* Room for the distances of one run. */
typedef union nf_lane_distances {
    float float32[NF_MOST_LANES];
    double float64[NF_MOST_LANES];
} nf_lane_distances;

#endif
