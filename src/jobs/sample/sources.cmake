nearfar_special_sources(
    SIMD cpu/buckets.c
    CUDA_NATIVE cuda/buckets.cu cuda/fused.cu cuda/registers.cu)
