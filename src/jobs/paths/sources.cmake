nearfar_special_sources(
    SIMD cpu/minplus.c cpu/passes.c cpu/trees.c
    CUDA_NATIVE cuda/floyd.cu)
