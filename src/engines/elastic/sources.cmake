nearfar_special_sources(SIMD cpu/bounds.c cpu/lanes.c cpu/rule_lanes.c cpu/rule_wave.c cpu/wave.c)

# This interleaves the independent cells of a step, which are too long for the processor to overlap.
set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/cpu/rule_lanes.c APPEND PROPERTY COMPILE_OPTIONS
    $<$<C_COMPILER_ID:GNU>:-fschedule-insns$<SEMICOLON>-fsched-pressure>)
