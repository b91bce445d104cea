/* NEON on AArch64: 32 registers of 128 bits. Part of simd.h. */
#ifndef NF_SIMD_NEON_H
#define NF_SIMD_NEON_H

#include <arm_neon.h>

#define NF_NEON(name) NF_BY_PRECISION(name##q_f32, name##q_f64)

NF_ALWAYS_INLINE nf_vec nf_vec_min(nf_vec a, nf_vec b) {
    return NF_NEON(vmin)(a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_max(nf_vec a, nf_vec b) {
    return NF_NEON(vmax)(a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_min_bits(nf_vec a, nf_vec b) {
    return nf_vec_min(a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_fma(nf_vec a, nf_vec b, nf_vec c) {
    return NF_NEON(vfma)(c, a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_sqrt(nf_vec value) {
    return NF_NEON(vsqrt)(value);
}

NF_ALWAYS_INLINE bool nf_vec_all_above(nf_vec a, nf_vec b) {
    return vminvq_u32((uint32x4_t)(a > b)) != 0;
}

NF_ALWAYS_INLINE nf_vec nf_vec_within(nf_vec value, nf_vec low, nf_vec high, nf_vec inside,
                                      nf_vec outside) {
    return nf_vec_select((nf_vec_bits)((value >= low) & (value <= high)), inside, outside);
}

NF_ALWAYS_INLINE nf_vec nf_vec_shift_in(nf_vec value, nf_real first) {
    return (nf_vec)vextq_u8((uint8x16_t)nf_vec_splat(first), (uint8x16_t)value,
                            16 - sizeof(nf_real));
}

NF_ALWAYS_INLINE void nf_vec_transpose(const nf_real *const *from, int64_t at, nf_vec *to) {
    const nf_vec a = nf_vec_load(from[0] + at), b = nf_vec_load(from[1] + at);
#if NF_REAL_BITS == 32
    const nf_vec c = nf_vec_load(from[2] + at), d = nf_vec_load(from[3] + at);
    const nf_vec ac_low = vzip1q_f32(a, c), ac_high = vzip2q_f32(a, c);
    const nf_vec bd_low = vzip1q_f32(b, d), bd_high = vzip2q_f32(b, d);
    to[0] = vzip1q_f32(ac_low, bd_low);
    to[1] = vzip2q_f32(ac_low, bd_low);
    to[2] = vzip1q_f32(ac_high, bd_high);
    to[3] = vzip2q_f32(ac_high, bd_high);
#else
    to[0] = vzip1q_f64(a, b);
    to[1] = vzip2q_f64(a, b);
#endif
}

#endif
