nearfar_special_sources(
    SIMD cpu/kernels.c)
