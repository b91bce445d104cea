/* What the devices do in a second, roughly. Each job's cost model plans by these. */
#ifndef NF_CORE_RATES_H
#define NF_CORE_RATES_H

#include "core/isa.h"

typedef struct nf_core_rates {
    double float32_dtw_cells, float64_relaxations;
} nf_core_rates;

static inline nf_core_rates nf_core_rates_of(nf_isa isa) {
    /* In the order of nf_isa. NEON's are guesses. */
    static const nf_core_rates rates[NF_ISA_COUNT] = {
        {0.5e9, 1.8e9}, {5e9, 3e9}, {8e9, 6e9}, {12e9, 13e9}};
    return rates[isa];
}

/* An H100's. */
static const struct {
    double float32_dtw_cells, float64_dtw_cells;
    double float32_relaxations, float64_relaxations, narrow_relaxations;
    double float64_flops;   /* in a solver's products */
    double tensor_products; /* multiply-adds of the GEMM filter */
    double memory_bytes, transfer_bytes;
    double start_seconds, call_seconds;
} NF_GPU_RATES = {5000e9, 1500e9, 15e12, 4.7e12, 28e12, 2e12, 200e12, 2e12, 14e9, 0.4, 150e-6};

#endif
