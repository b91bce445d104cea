/* Any processor. Part of simd.h. */
#ifndef NF_SIMD_BASELINE_H
#define NF_SIMD_BASELINE_H

NF_ALWAYS_INLINE nf_vec nf_vec_min(nf_vec a, nf_vec b) {
    return nf_vec_select((nf_vec_bits)(a < b), a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_max(nf_vec a, nf_vec b) {
    return nf_vec_select((nf_vec_bits)(a > b), a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_min_bits(nf_vec a, nf_vec b) {
    return nf_vec_min(a, b);
}

static inline nf_vec nf_vec_fma(nf_vec a, nf_vec b, nf_vec c) {
    for (int lane = 0; lane < NF_LANES; lane++)
        c[lane] = NF_BY_PRECISION(fmaf, fma)(a[lane], b[lane], c[lane]);
    return c;
}

static inline nf_vec nf_vec_sqrt(nf_vec value) {
    for (int lane = 0; lane < NF_LANES; lane++)
        value[lane] = NF_BY_PRECISION(sqrtf, sqrt)(value[lane]);
    return value;
}

static inline bool nf_vec_all_above(nf_vec a, nf_vec b) {
    for (int lane = 0; lane < NF_LANES; lane++)
        if (a[lane] <= b[lane]) return false;
    return true;
}

NF_ALWAYS_INLINE nf_vec nf_vec_within(nf_vec value, nf_vec low, nf_vec high, nf_vec inside,
                                      nf_vec outside) {
    return nf_vec_select((nf_vec_bits)((value >= low) & (value <= high)), inside, outside);
}

NF_ALWAYS_INLINE nf_vec nf_vec_shift_in(nf_vec value, nf_real first) {
#if NF_REAL_BITS == 32
    return (nf_vec){first, value[0], value[1], value[2]};
#else
    return (nf_vec){first, value[0]};
#endif
}

static inline void nf_vec_transpose(const nf_real *const *from, int64_t at, nf_vec *to) {
    for (int k = 0; k < NF_TRANSPOSE_RUN; k++) {
        nf_vec across = {0};
        for (int lane = 0; lane < NF_LANES; lane++) across[lane] = from[lane][at + k];
        to[k] = across;
    }
}

#endif
