nearfar_special_sources(
    SIMD cpu/kernels.c
    CUDA_NATIVE cuda/gram.cu cuda/multiply.cu cuda/sweep.cu)
