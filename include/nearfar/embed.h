/* Maps of collections. Part of nearfar.h. */
#ifndef NEARFAR_EMBED_H
#define NEARFAR_EMBED_H

#include "dtw.h"
#include "linalg.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nf_embed_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default; open ends are refused */
    int64_t dims;
    int64_t neighbors; /* of each series in the graph; at most n - 1 */
    int64_t clusters;  /* k of k-means on the map; 0 for none */
    int64_t landmarks; /* 0 takes all n series; if n x n does not fit, the error names a number */
    uint64_t seed;     /* of k-means */
    nf_place_callback place; /* or NULL */
    void *place_user;
    int64_t geodesics; /* not 0: also return them */
} nf_embed_options;
#define NF_EMBED_OPTIONS_INIT                                                                      \
    { sizeof(nf_embed_options), NULL, 2, 10, 0, 0, 0, NULL, NULL, 0 }

/* Isomap (Tenenbaum, de Silva and Langford, 2000): joins each series of X to its exact nearest
 * neighbours, and lays out the shortest paths over that graph, the geodesics, by classical scaling.
 * If the graph falls into parts, it joins each two by their closest pair, and warns; while there
 * are over 256, it joins each to its nearest. Landmarks are the max-min picks of nf_sample; the
 * other series are placed by their geodesics to those (de Silva and Tenenbaum, 2003). The outputs,
 * in the result unless `place` takes them, are:
 *
 *   "coordinates"  (n, dims)  working type; columns have mean 0 and the sign rule of nf_pca
 *   "eigenvalues"  (dims)     float64, descending; the columns' sums of squares
 *   "labels"       (n)        int64; only with `clusters`
 *   "landmarks"    (l)        int64; only if there are fewer than n
 *   "geodesics"    (l, n)     working type; only if asked for. Without landmarks, l is n */
NF_API nf_status nf_embed(nf_context *context, const nf_collection *X,
                          const nf_embed_options *options, nf_result **result);

#ifdef __cplusplus
}
#endif

#endif
