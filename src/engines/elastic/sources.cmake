nearfar_special_sources(
    SIMD cpu/bounds.c cpu/boxes.c cpu/diagonal.c cpu/lanes.c cpu/wave.c
    SIMD_FLOAT32 cpu/products.c)
