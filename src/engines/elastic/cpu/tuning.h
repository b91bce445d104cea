/* The tile sizes of the DTW templates. A -D flag overrides each, for trials. */
#ifndef NF_ENGINES_ELASTIC_CPU_TUNING_H
#define NF_ENGINES_ELASTIC_CPU_TUNING_H

#include "simd/simd.h"

/* The rows that advance together: 2 to 10. They hide the latency of a cell, and take three
 * registers each; on x86 a few spills of x cost less than the latency would. */
#ifndef NF_DTW_ROWS
#if defined(NF_SIMD_AVX512)
#define NF_DTW_ROWS 10
#elif NF_VECTOR_REGISTERS >= 32
#define NF_DTW_ROWS 8
#elif defined(NF_SIMD_AVX2)
#define NF_DTW_ROWS 7
#else
#define NF_DTW_ROWS 2
#endif
#endif

/* How many of a cell's two minima are taken on integers. Those are quicker, and leave the
 * multipliers free; but Intel runs them on one port only at 512 bits. */
#ifndef NF_DTW_INTEGER_MINIMA
#if defined(NF_SIMD_AVX512)
#define NF_DTW_INTEGER_MINIMA 1
#else
#define NF_DTW_INTEGER_MINIMA 2
#endif
#endif

#endif
