nearfar_special_sources(
    SIMD cpu/edit.c
    SIMD_FLOAT32 cpu/events.c cpu/levels.c cpu/viterbi.c)
