/* Textbook Floyd-Warshall, the checker's reference for every backend: for each k in turn,
 *     D[i, j] = min(D[i, j], D[i, k] + D[k, j]),
 * on a row-major matrix. */
#ifndef NF_JOBS_PATHS_REFERENCE_H
#define NF_JOBS_PATHS_REFERENCE_H

#include "core/base.h"

/* Turns (n, n) weights, with infinity for no edge and 0 on the diagonal, into distances. Returns
 * false if there is a negative cycle. */
static inline bool nf_paths_reference(double *cells, int64_t n) {
    for (int64_t k = 0; k < n; k++) {
        if (cells[k * n + k] < 0) return false;
        for (int64_t i = 0; i < n; i++) {
            const double there = cells[i * n + k];
            for (int64_t j = 0; j < n; j++) {
                const double through = there + cells[k * n + j];
                cells[i * n + j] = through < cells[i * n + j] ? through : cells[i * n + j];
            }
        }
    }
    return true;
}

#endif
