# By itself, this builds against an installed nearfar.
cmake_minimum_required(VERSION 3.22)
project(nearfar_examples LANGUAGES C)
if(PROJECT_IS_TOP_LEVEL)
    find_package(nearfar 0.1 REQUIRED)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(example-${name} ${source})
    target_link_libraries(example-${name} PRIVATE nearfar::nearfar m)
endforeach()
set_target_properties(example-nearest PROPERTIES OUTPUT_NAME nearfar-example)
