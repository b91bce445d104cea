nearfar_special_sources(
    SIMD cpu/lanes.c cpu/windows.c)
