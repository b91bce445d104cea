# By itself, this builds nearfar-fuzz with clang from the readers and the core alone, since the
# kernels take very long under its sanitizers. The main build only compiles it, for the linters.
cmake_minimum_required(VERSION 3.22)
project(nearfar_fuzz LANGUAGES C CXX)
get_filename_component(root ../.. ABSOLUTE)

add_library(nearfar_fuzz_targets OBJECT checks.c targets.c)
target_include_directories(nearfar_fuzz_targets PUBLIC ${root}/src ${root}/include)
if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()

include(${root}/cmake/cuda_interface.cmake)
include_directories(${PROJECT_BINARY_DIR}/generated)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/core/*.c ${root}/src/io/*.c
    ${root}/src/io/*.cpp)
add_executable(nearfar-fuzz ${sources})
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(nearfar-fuzz nearfar_fuzz_targets Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS} m)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_definitions(nearfar_fuzz_targets PUBLIC _GNU_SOURCE)
target_compile_options(nearfar_fuzz_targets PUBLIC $<IF:$<COMPILE_LANGUAGE:C>,-std=c11,-std=c++20>
    -O1 -g ${sanitizers})
target_link_options(nearfar-fuzz PRIVATE ${sanitizers})
