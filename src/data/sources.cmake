nearfar_special_sources(SIMD rows.c)
