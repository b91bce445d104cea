nearfar_special_sources(SIMD cpu/diagonals.c)
