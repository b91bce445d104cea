/* The CPU's kernels for the matrix profile, in float64 alone. */
#ifndef NF_JOBS_MATRIX_PROFILE_CPU_KERNELS_H
#define NF_JOBS_MATRIX_PROFILE_CPU_KERNELS_H

#include "engines/windows/cpu/kernels.h"
#include "jobs/matrix_profile/ops.h"

enum { NF_MP_BAND = 96 }; /* each kernel's diagonals at once divide this */

/* A worker's state. Pairs to measure wait in it until there is a group of them. */
typedef struct nf_mp_worker {
    nf_context *context;
    const nf_mp_join *join;
    const nf_window_kernels *exact;
    nf_mp_pass pass;
    int index;
    double *scratch;
    int32_t queries[NF_MOST_LANES], candidates[NF_MOST_LANES];
    int waiting;
    bool met_ties; /* in a run along a diagonal */
} nf_mp_worker;

/* ---- exact.c ---- */

/* Of `count` consecutive windows. */
void nf_mp_find_forms(nf_isa isa, const nf_mp_join *join, const double *samples, int64_t count,
                      nf_mp_form *forms);

/* These measure pairs, and record them. */
void nf_mp_measure_waiting(nf_mp_worker *worker);
void nf_mp_measure_leaders(nf_mp_worker *worker, nf_mp_rows rows);

/* Does nothing for a candidate of -1. */
static inline void nf_mp_measure_soon(nf_mp_worker *worker, int32_t query, int32_t candidate) {
    if (candidate < 0) return;
    worker->queries[worker->waiting] = query;
    worker->candidates[worker->waiting++] = candidate;
    if (worker->waiting == worker->exact->group) nf_mp_measure_waiting(worker);
}

/* ---- kernels.c ---- */

typedef struct nf_mp_kernels {
    /* Of `count` consecutive windows. It writes the terms' means, and a^2 as their weights. */
    void (*find_norms)(const double *samples, int64_t length, int64_t count, nf_mp_terms *terms,
                       double *norms);

    /* A worker's scratch, in doubles, for tiles of up to this size. */
    int64_t (*scratch_size)(const nf_mp_join *join, nf_mp_tile largest);

    /* As in nf_mp_ops. */
    void (*walk)(nf_mp_worker *worker, nf_mp_tile tile);
    nf_status (*sweep)(nf_mp_worker *worker, nf_mp_tile tile);
} nf_mp_kernels;

const nf_mp_kernels *nf_mp_kernels_for(nf_isa isa, nf_dtype dtype);

/* One core's time for one channel of a pair. */
static inline double nf_mp_core_seconds(nf_isa isa, int64_t channels) {
    return (channels > 1 ? 10 : 1.5) / nf_core_rates_of(isa).float64_relaxations;
}

#endif
