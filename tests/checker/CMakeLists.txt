add_executable(nearfar-check buffer.c main.c trial.c
    dtw_case.c dtw_check.c dtw_expected.c dtw_suite.c search_case.c search_check.c)
target_link_libraries(nearfar-check PRIVATE nearfar_static nearfar_internal_headers m)
