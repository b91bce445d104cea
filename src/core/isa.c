#include "core/isa.h"

#include <string.h>

static const struct {
    const char *name;
    nf_isa_rates rates;
} sets[NF_ISA_COUNT] = {
    [NF_ISA_BASELINE] = {"baseline", {0.5e9, 1.8e9}},
    [NF_ISA_NEON] = {"neon", {5e9, 3e9}}, /* guesses */
    [NF_ISA_AVX2] = {"avx2", {8e9, 6e9}},
    [NF_ISA_AVX512] = {"avx512", {12e9, 13e9}},
};

const char *nf_isa_name(nf_isa isa) {
    return sets[isa].name;
}

nf_isa_rates nf_isa_rates_of(nf_isa isa) {
    return sets[isa].rates;
}

bool nf_isa_supported(nf_isa isa) {
#if defined(__x86_64__)
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == NF_ISA_AVX2) return avx2;
    if (isa == NF_ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (isa == NF_ISA_NEON) return true;
#endif
    return isa == NF_ISA_BASELINE;
}

bool nf_minima_occupy_adders(void) {
#if defined(__x86_64__)
    return __builtin_cpu_is("amd") && nf_isa_supported(NF_ISA_AVX512); /* from Zen 4 on */
#else
    return false;
#endif
}

bool nf_isa_choose(const char *cap, nf_isa *isa) {
    for (int at = 0; at < NF_ISA_COUNT; at++) {
        if (nf_isa_supported((nf_isa)at)) *isa = (nf_isa)at;
        if (cap && strcmp(cap, nf_isa_name((nf_isa)at)) == 0) return true;
    }
    return !cap || !cap[0];
}
