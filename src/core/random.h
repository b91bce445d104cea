/* Repeatable random numbers. */
#ifndef NF_CORE_RANDOM_H
#define NF_CORE_RANDOM_H

#include "core/base.h"

/* Number `index` of a seed's sequence, from 0 up to 1, by SplitMix64 (Steele, Lea and Flood, 2014).
 */
NF_INLINE double nf_random_at(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

#endif
