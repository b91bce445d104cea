nearfar_special_sources(
    SIMD cpu/rows.c dba/cpu/warp.c
    SIMD_FLOAT32 cpu/filter.c
    CUDA_NATIVE cuda/argmin.cu cuda/seeding.cu)
