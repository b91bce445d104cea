nearfar_special_sources(
    CUDA_NATIVE cuda/fused.cu)
