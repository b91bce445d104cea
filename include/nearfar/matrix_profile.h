/* The matrix profile, motifs and discords. Part of nearfar.h. */
#ifndef NEARFAR_MATRIX_PROFILE_H
#define NEARFAR_MATRIX_PROFILE_H

#include "search.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where a window's neighbours may lie: anywhere, before it, or after it. */
typedef enum nf_side { NF_SIDE_BOTH = 0, NF_SIDE_LEFT = 1, NF_SIDE_RIGHT = 2 } nf_side;

/* A series has shape (n) or (n, channels), with up to 2^30 samples, and so n - m + 1 windows of m
 * samples; m is 3 or more. Distances, gaps, constant windows and channels are those of nf_search,
 * bit for bit, on every instruction set, thread count and GPU. */
typedef struct nf_matrix_profile_options {
    uint64_t struct_size;
    int64_t k;         /* neighbours of each window; they may overlap each other */
    int64_t exclusion; /* a self-join bars |i - j| <= this; NF_DEFAULT_EXCLUSION is ceil(m / 4) */
    int32_t normalize; /* nf_normalize */
    int32_t side;      /* nf_side */
} nf_matrix_profile_options;
#define NF_MATRIX_PROFILE_OPTIONS_INIT                                                             \
    { sizeof(nf_matrix_profile_options), 1, NF_DEFAULT_EXCLUSION, NF_NORMALIZE_Z, NF_SIDE_BOTH }

/* For each window of `series`, its k nearest windows in `other`, or in itself if that is NULL (Yeh
 * et al., 2016). The result holds "distances", float64, and "indices", int64, of shape (windows),
 * or (windows, k) for k above 1. They are infinity and -1 where there is no neighbour. It takes
 * O(n^2) time, whatever m, and O(n k) memory. */
NF_API nf_status nf_matrix_profile(nf_context *context, const nf_array *series, int64_t m,
                                   const nf_array *other, const nf_matrix_profile_options *options,
                                   nf_result **result);

/* What nf_matrix_profile gave, as contiguous arrays on the host. */
typedef struct nf_known_profile {
    nf_array distances, indices;
} nf_known_profile;

/* nf_matrix_profile of a series that has grown at its end. `known` is the profile of its start,
 * with the same m, `other` and options. A new sample takes O(n log m) time at most. */
NF_API nf_status nf_matrix_profile_append(nf_context *context, const nf_array *series, int64_t m,
                                          const nf_array *other, const nf_known_profile *known,
                                          const nf_matrix_profile_options *options,
                                          nf_result **result);

typedef struct nf_motifs_options {
    uint64_t struct_size;
    int64_t count;       /* the most motifs */
    int64_t matches;     /* the most positions in a motif; 2 or more */
    double max_distance; /* inclusive */
    int64_t exclusion;   /* NF_DEFAULT_EXCLUSION is ceil(m / 4) */
    int32_t has_max_distance;
    int32_t normalize; /* nf_normalize */
} nf_motifs_options;
#define NF_MOTIFS_OPTIONS_INIT                                                                     \
    { sizeof(nf_motifs_options), 3, 10, 0.0, NF_DEFAULT_EXCLUSION, 0, NF_NORMALIZE_Z }

/* What repeats. A motif starts with the closest pair of windows that are left. Further matches of
 * the first follow, nearest first. Each position then bars those at most `exclusion` from it.
 *
 * The result holds "positions", int64, and "distances" from the motif's first window, float64.
 * Those of motif i lie from "offsets"[i] up to "offsets"[i + 1]. `known` is NULL, or the profile
 * of the series on both sides, with the same m, exclusion and normalisation. */
NF_API nf_status nf_motifs(nf_context *context, const nf_array *series, int64_t m,
                           const nf_known_profile *known, const nf_motifs_options *options,
                           nf_result **result);

typedef struct nf_discords_options {
    uint64_t struct_size;
    int64_t count;     /* the most discords */
    int64_t exclusion; /* NF_DEFAULT_EXCLUSION is ceil(m / 4) */
    int32_t normalize; /* nf_normalize */
    int32_t side;      /* nf_side */
    int64_t warmup;    /* so many first windows are no discords; under NF_SIDE_RIGHT, last ones */
} nf_discords_options;
/* None on both sides. On one, it lasts until 4 m windows have had a neighbour, or half of all that
 * have one: the first have so few to choose from that they would always seem odd. */
#define NF_DEFAULT_WARMUP (-1)
#define NF_DISCORDS_OPTIONS_INIT                                                                   \
    {                                                                                              \
        sizeof(nf_discords_options), 3, NF_DEFAULT_EXCLUSION, NF_NORMALIZE_Z, NF_SIDE_BOTH,        \
            NF_DEFAULT_WARMUP                                                                      \
    }

/* What is odd: the windows farthest from their nearest neighbour, taken greedily, more than m
 * apart. A window without a neighbour is none. The result holds "positions" and "neighbors", int64,
 * "distances", float64, and the "warmup" that was used, one int64. `known` is NULL, or a profile of
 * the series on the same side, which then stands for the exclusion and normalisation. Without it, a
 * window is dropped once it has a neighbour near enough. */
NF_API nf_status nf_discords(nf_context *context, const nf_array *series, int64_t m,
                             const nf_known_profile *known, const nf_discords_options *options,
                             nf_result **result);

#ifdef __cplusplus
}
#endif

#endif
