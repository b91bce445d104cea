add_executable(nearfar-example nearest.c)
target_link_libraries(nearfar-example PRIVATE nearfar_shared)
