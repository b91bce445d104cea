nearfar_compile_simd(nearfar_ceiling_loops ceiling_objects ceiling_loops.c)
add_executable(nearfar-ceiling ceiling.c ${ceiling_objects})
target_link_libraries(nearfar-ceiling PRIVATE nearfar_static nearfar_internal_headers)
