/* Which instruction set the SIMD kernels use. */
#ifndef NF_CORE_ISA_H
#define NF_CORE_ISA_H

#include "core/base.h"

NF_BEGIN_C

typedef enum nf_isa {
    NF_ISA_BASELINE,
    NF_ISA_NEON,
    NF_ISA_AVX2,
    NF_ISA_AVX512,
    NF_ISA_COUNT
} nf_isa;

const char *nf_isa_name(nf_isa isa);
bool nf_isa_supported(nf_isa isa);

/* Whether the CPU takes minima in its adders, so that sums beside them are quicker as FMAs. */
bool nf_minima_occupy_adders(void);

/* The best supported set up to the one named `cap`, which may be NULL or empty. Returns false if
 * `cap` names none. */
bool nf_isa_choose(const char *cap, nf_isa *isa);

/* A SIMD template defines `const type NF_VARIANT(name)`, and is compiled for each instruction set
 * and precision. NF_DEFINE_DISPATCH(type, name) then defines
 *     const type *name(nf_isa, nf_dtype). */
#if defined(__x86_64__)
#define NF_EACH_ISA(F, name) F(name, BASELINE) F(name, AVX2) F(name, AVX512)
#elif defined(__aarch64__)
#define NF_EACH_ISA(F, name) F(name, BASELINE) F(name, NEON)
#else
#define NF_EACH_ISA(F, name) F(name, BASELINE)
#endif

#define NF_VARIANT_NAMES(name, isa) name##_##isa##_32, name##_##isa##_64,
#define NF_VARIANT_ROW(name, isa) [NF_ISA_##isa] = {&name##_##isa##_32, &name##_##isa##_64},
#define NF_DEFINE_DISPATCH(type, name)                                                             \
    extern const type NF_EACH_ISA(NF_VARIANT_NAMES, name) name##_end_of_list;                      \
    const type *name(nf_isa isa, nf_dtype dtype) {                                                 \
        static const type *const variants[NF_ISA_COUNT][2] = {NF_EACH_ISA(NF_VARIANT_ROW, name)};  \
        return variants[isa][dtype == NF_FLOAT64];                                                 \
    }

/* The same for a template that is compiled in float32 alone:  const type *name(nf_isa). */
#define NF_FLOAT_VARIANT_NAME(name, isa) name##_##isa##_32,
#define NF_FLOAT_VARIANT_ROW(name, isa) [NF_ISA_##isa] = &name##_##isa##_32,
#define NF_DEFINE_FLOAT_DISPATCH(type, name)                                                       \
    extern const type NF_EACH_ISA(NF_FLOAT_VARIANT_NAME, name) name##_end_of_list;                 \
    const type *name(nf_isa isa) {                                                                 \
        static const type *const variants[NF_ISA_COUNT] = {                                        \
            NF_EACH_ISA(NF_FLOAT_VARIANT_ROW, name)};                                              \
        return variants[isa];                                                                      \
    }

NF_END_C

#endif
