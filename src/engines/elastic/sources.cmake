nearfar_special_sources(SIMD cpu/bounds.c cpu/lanes.c cpu/wave.c)
