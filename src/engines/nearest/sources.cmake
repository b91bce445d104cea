nearfar_special_sources(
    SIMD cpu/boxes.c cpu/direct.c cpu/minima.c cpu/packing.c
    SIMD_FLOAT32 cpu/products.c
    CUDA_NATIVE cuda/filter.cu)
