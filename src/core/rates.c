#include "core/rates.h"

#include <math.h>

static double cycles_per_second(const nf_gpu_properties *gpu) {
    return 1e3 * gpu->clock_khz * gpu->multiprocessors;
}

/* Every multiprocessor since 7.5 issues four warps' instructions a cycle, and takes 64 minima,
 * which is what bounds most kernels. They differ in their float64 units and tensor cores. */
double nf_gpu_seconds(const nf_gpu_properties *gpu, nf_gpu_work work) {
    static const double FLOAT64_SHARE = 0.85, MEMORY_SHARE = 0.6; /* of the peaks */
    const double slowness = cycles_per_second(&NF_H100) / cycles_per_second(gpu);
    const bool is_for_servers = gpu->float64_ratio <= 4;
    const double float64_units =
        is_for_servers ? (gpu->capability == 80 ? 64.0 : 128.0) / gpu->float64_ratio : 2;
    const double float64_rate = FLOAT64_SHARE * float64_units * cycles_per_second(gpu);
    const double tensor_slowness = gpu->capability == 90 ? 1 : is_for_servers ? 2 : 5;
    const double memory_rate =
        MEMORY_SHARE * 2e3 * gpu->memory_clock_khz * gpu->memory_bus_bits / 8;
    return work.latency +
           fmax(slowness * work.h100_seconds, work.float64_operations / float64_rate) +
           slowness * tensor_slowness * work.tensor_products / NF_H100_RATES.tensor_products +
           work.memory_bytes / fmax(memory_rate, 50e9); /* shared memory may report no clock */
}
