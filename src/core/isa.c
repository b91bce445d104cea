#include "core/isa.h"

#include <string.h>

const char *nf_isa_name(nf_isa isa) {
    static const char *const names[NF_ISA_COUNT] = {"baseline", "neon", "avx2", "avx512"};
    return names[isa];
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
