cmake_minimum_required(VERSION 3.22)

file(STRINGS include/nearfar/core.h version_line REGEX "define NF_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(nearfar VERSION ${version} LANGUAGES C CXX)

option(NEARFAR_CUDA "Build the CUDA module if nvcc is found" ON)
option(NEARFAR_COMPLETE "Fail if nvcc is wanted but missing" OFF)
option(NEARFAR_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(NEARFAR_WERROR "Treat warnings as errors" OFF)
set(NEARFAR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/simd.cmake)

# The libraries, the CUDA module and the command lie side by side at the top of the build folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

function(nearfar_left_out what advice)
    if(NEARFAR_COMPLETE)
        message(FATAL_ERROR "nearfar: ${what} would be left out; ${advice}")
    endif()
    message(STATUS "nearfar: ${what} is left out; ${advice}")
endfunction()

set(nearfar_drop_ins FpsCudaDTWThreshold CalDTWDistMatrixMN CalDTWDistMatrixMNSigroot GPU-ED pca)

add_subdirectory(src)
add_subdirectory(cli)
add_subdirectory(python)
if(NOT SKBUILD)
    include(cmake/install.cmake)
endif()
if(NEARFAR_TESTS)
    enable_testing()
    foreach(part tests/checker tests/faults tests/fuzz tests/unit bench examples)
        add_subdirectory(${part})
    endforeach()
endif()
