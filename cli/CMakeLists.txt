find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/compat/svd_and_pca.c)
add_executable(nearfar_command ${sources} ../src/io/text/json.c)
target_include_directories(nearfar_command PRIVATE .)
target_link_libraries(nearfar_command PRIVATE nearfar_shared Threads::Threads ZLIB::ZLIB m)
target_link_options(nearfar_command PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(nearfar_command PROPERTIES OUTPUT_NAME nearfar)

add_library(nearfar_compat SHARED compat/svd_and_pca.c)
target_link_libraries(nearfar_compat PRIVATE nearfar_shared m)
set_target_properties(nearfar_compat PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The links are relative, so that the build folder can move.
set(links ${PROJECT_BINARY_DIR}/libexec/nearfar)
file(MAKE_DIRECTORY ${links})
foreach(name IN LISTS nearfar_drop_ins)
    file(CREATE_LINK ../../nearfar ${links}/${name} SYMBOLIC)
endforeach()
