/* Part of a SIMD template: the means and norms of bounds.h, with one window in each lane. */
#ifndef NF_JOBS_MATRIX_PROFILE_CPU_NORMS_H
#define NF_JOBS_MATRIX_PROFILE_CPU_NORMS_H

#include "jobs/matrix_profile/cpu/kernels.h"
#include "simd/simd.h"

/* Consecutive windows at once, which hides the latency of their sums. */
enum { VECTORS = NF_VECTOR_REGISTERS / 8, AT_ONCE = VECTORS * NF_LANES };

NF_ALWAYS_INLINE nf_vec from_origin(const double *samples, int64_t at, int v) {
    return nf_vec_load(samples + at + v * NF_LANES) - nf_vec_load(samples + v * NF_LANES);
}

NF_ALWAYS_INLINE void sum_squares(const double *restrict samples, int64_t length,
                                  const nf_vec *means, nf_vec *squares) {
    NF_UNROLL for (int v = 0; v < VECTORS; v++) squares[v] = nf_vec_splat(0);
    for (int64_t at = 0; at < length; at++) {
        NF_UNROLL for (int v = 0; v < VECTORS; v++) {
            const nf_vec centred = from_origin(samples, at, v) - means[v];
            squares[v] = nf_vec_fma(centred, centred, squares[v]);
        }
    }
}

static void find_norms(const double *samples, int64_t length, int64_t count, nf_mp_terms *terms,
                       double *norms) {
    enum { RUN = 4 }; /* samples that are added before Kahan's compensation takes them */
    for (int64_t first = 0; first < count; first += AT_ONCE) {
        const double *from = samples + first;
        nf_vec means[VECTORS] = {{0}}, lost[VECTORS] = {{0}}, squares[VECTORS];
        for (int64_t at = 0; at < length; at += at + RUN <= length ? RUN : 1) {
            NF_UNROLL for (int v = 0; v < VECTORS; v++) {
                nf_vec term = from_origin(from, at, v);
                if (at + RUN <= length)
                    term = (term + from_origin(from, at + 1, v)) +
                           (from_origin(from, at + 2, v) + from_origin(from, at + 3, v));
                term -= lost[v];
                const nf_vec sum = means[v] + term;
                lost[v] = sum - means[v] - term;
                means[v] = sum;
            }
        }
        NF_UNROLL for (int v = 0; v < VECTORS; v++) means[v] /= (double)length;
        sum_squares(from, length, means, squares);
        double mean[AT_ONCE], sum[AT_ONCE];
        NF_UNROLL for (int v = 0; v < VECTORS; v++) {
            nf_vec_store(mean + v * NF_LANES, means[v]);
            nf_vec_store(sum + v * NF_LANES, squares[v]);
        }
        for (int64_t at = 0; at < nf_min(AT_ONCE, count - first); at++) {
            terms[first + at].mean = mean[at];
            terms[first + at].weight = sum[at];
            norms[first + at] = sqrt(sum[at]);
        }
    }
}

#endif
