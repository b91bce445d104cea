add_test(NAME exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
    -DLIBRARY=$<TARGET_FILE:nearfar_shared> -DHEADERS=${PROJECT_SOURCE_DIR}/include/nearfar
    -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)

find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_LIBRARY)
    message(STATUS "nearfar: no cmocka, so no tests of the C API")
    return()
endif()

add_library(nearfar_unit_objects OBJECT arrays.c context.c main.c options.c search.c)
target_include_directories(nearfar_unit_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_executable(nearfar-unit)
add_executable(nearfar-unit-static)
target_link_libraries(nearfar-unit PRIVATE nearfar_unit_objects nearfar_shared ${CMOCKA_LIBRARY})
target_link_libraries(nearfar-unit-static PRIVATE
    nearfar_unit_objects nearfar_static ${CMOCKA_LIBRARY})
add_executable(nearfar-unit-devices devices.c)
target_link_libraries(nearfar-unit-devices PRIVATE
    nearfar_static nearfar_internal_headers ${CMOCKA_LIBRARY})
add_test(NAME devices COMMAND nearfar-unit-devices)
add_test(NAME api-shared COMMAND nearfar-unit)
add_test(NAME api-static COMMAND nearfar-unit-static)
add_test(NAME api-long COMMAND nearfar-unit long)

add_executable(nearfar-limits limits.c)
target_link_libraries(nearfar-limits PRIVATE
    nearfar_static nearfar_internal_headers ${CMOCKA_LIBRARY})
add_test(NAME limits COMMAND nearfar-limits)
