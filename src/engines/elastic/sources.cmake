nearfar_special_sources(SIMD cpu/bounds.c cpu/generic.c cpu/lanes.c cpu/wave.c)
