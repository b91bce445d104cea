/* What the devices do in a second, roughly. Each job's cost model plans by these. */
#ifndef NF_CORE_RATES_H
#define NF_CORE_RATES_H

#include "core/isa.h"

NF_BEGIN_C

typedef struct nf_core_rates {
    double float32_dtw_cells, float64_relaxations;
} nf_core_rates;

static inline nf_core_rates nf_core_rates_of(nf_isa isa) {
    /* In the order of nf_isa. NEON's are guesses. */
    static const nf_core_rates rates[NF_ISA_COUNT] = {
        {0.5e9, 1.8e9}, {5e9, 3e9}, {8e9, 6e9}, {12e9, 13e9}};
    return rates[isa];
}

/* As a GPU reports them. */
typedef struct nf_gpu_properties {
    int capability, multiprocessors;
    int clock_khz, memory_clock_khz, memory_bus_bits;
    int float64_ratio;     /* float32 over float64 operations a cycle */
    bool has_machine_code; /* or else the driver must compile the module's PTX */
} nf_gpu_properties;

/* The GPU on which kernels were timed, and what it does in a second. */
static const nf_gpu_properties NF_H100 = {90, 132, 1980000, 2619000, 5120, 2, true};
static const struct {
    double float32_dtw_cells, float64_dtw_cells;
    double float32_relaxations, float64_relaxations, narrow_relaxations;
    double float64_flops;   /* in a solver's products */
    double tensor_products; /* multiply-adds of the GEMM filter */
} NF_H100_RATES = {5000e9, 1500e9, 15e12, 4.7e12, 28e12, 2e12, 200e12};

static const double NF_GPU_TRANSFER_BYTES = 14e9;

/* Work in the parts that differ from one GPU to another. */
typedef struct nf_gpu_work {
    double latency;            /* seconds that no GPU shortens */
    double h100_seconds;       /* of arithmetic */
    double float64_operations; /* among that arithmetic; an FMA is one */
    double tensor_products, memory_bytes;
} nf_gpu_work;

double nf_gpu_seconds(const nf_gpu_properties *gpu, nf_gpu_work work);

NF_END_C

#endif
