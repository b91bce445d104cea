find_package(Threads REQUIRED)

include(../cmake/cuda_interface.cmake)
add_library(nearfar_internal_headers INTERFACE)
target_include_directories(nearfar_internal_headers INTERFACE
    . ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Each .c and .cu file is compiled once, unless the sources.cmake of its folder lists it as
#   SIMD           a template, for each instruction set and precision
#   SIMD_FLOAT32   the same, in float32 alone
#   CUDA_NATIVE    with instructions newer than compute capability 7.5
macro(nearfar_special_sources)
    cmake_parse_arguments(given "" "" "SIMD;SIMD_FLOAT32;CUDA_NATIVE" ${ARGN})
    foreach(kind SIMD SIMD_FLOAT32 CUDA_NATIVE)
        list(TRANSFORM given_${kind} PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
        list(APPEND nearfar_${kind} ${given_${kind}})
    endforeach()
endmacro()
file(GLOB lists CONFIGURE_DEPENDS data/sources.cmake engines/*/sources.cmake jobs/*/sources.cmake)
foreach(list IN LISTS lists)
    include(${list})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
file(GLOB_RECURSE nearfar_CUDA CONFIGURE_DEPENDS *.cu)
list(REMOVE_ITEM sources ${nearfar_SIMD} ${nearfar_SIMD_FLOAT32})
list(REMOVE_ITEM nearfar_CUDA ${nearfar_CUDA_NATIVE})
if(NEARFAR_KERNELS_ONLY) # for the checker, cross-compiled where zlib is not at hand
    file(GLOB_RECURSE readers io/*)
    list(REMOVE_ITEM sources ${readers})
endif()
add_library(nearfar_objects OBJECT ${sources})
target_link_libraries(nearfar_objects PRIVATE nearfar_internal_headers)

set(nearfar_system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
if(NOT NEARFAR_KERNELS_ONLY)
    find_package(ZLIB REQUIRED)
    target_link_libraries(nearfar_objects PRIVATE ZLIB::ZLIB)
    # By name, so that the installed package holds no path of this machine. The little that is used
    # of the C++ library is linked in, so that it need not be installed, nor loaded at each start.
    list(APPEND nearfar_system_libraries z -l:libstdc++.a)
    find_package(Iconv REQUIRED)
    if(NOT Iconv_IS_BUILT_IN) # in conda, libiconv's header can hide that of glibc
        list(APPEND nearfar_system_libraries iconv)
    endif()
endif()
nearfar_compile_simd(nearfar_simd simd_objects ${nearfar_SIMD} FLOAT32_ONLY ${nearfar_SIMD_FLOAT32})

foreach(kind shared static)
    string(TOUPPER ${kind} KIND)
    add_library(nearfar_${kind} ${KIND} $<TARGET_OBJECTS:nearfar_objects> ${simd_objects})
    set_target_properties(nearfar_${kind} PROPERTIES OUTPUT_NAME nearfar LINKER_LANGUAGE C)
    target_include_directories(nearfar_${kind} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(nearfar_${kind} PRIVATE ${nearfar_system_libraries})
endforeach()
# With nodelete, the readers' handler of SIGBUS outlives a dlclose.
target_link_options(nearfar_shared PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:-z,nodelete)
add_library(nearfar::nearfar ALIAS nearfar_shared)
if(NOT SKBUILD) # a wheel cannot hold the links to a versioned file
    set_target_properties(nearfar_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endif()

if(NEARFAR_CUDA)
    add_subdirectory(cuda)
endif()
