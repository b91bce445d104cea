find_package(Threads REQUIRED)

include(../cmake/cuda_interface.cmake)
add_library(nearfar_internal_headers INTERFACE)
target_include_directories(nearfar_internal_headers INTERFACE
    . ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_library(nearfar_objects OBJECT
    core/array.c core/context.c core/device.c core/error.c core/foreign.c core/isa.c
    core/memory.c core/options.c core/progress.c core/result.c core/threads.c
    info.c series/cpu.c series/set.c series/source.c)
target_link_libraries(nearfar_objects PRIVATE nearfar_internal_headers)

# Each folder adds its sources to nearfar_objects, and to these lists.
set(nearfar_simd_templates)
set(nearfar_simd_float32_templates)
set(nearfar_cuda_sources cuda/module.cu cuda/transfer.cu series/cuda.cu)
set(nearfar_cuda_native_sources) # these use instructions newer than compute capability 7.5
set(nearfar_system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
include(dtw/sources.cmake)
include(sample/sources.cmake)
include(search/sources.cmake)
include(kmeans/sources.cmake)
include(paths/sources.cmake)
include(linalg/sources.cmake)
include(barycenter/sources.cmake)
include(embed/sources.cmake)
include(partial/sources.cmake)
if(NOT NEARFAR_KERNELS_ONLY) # for the checker, cross-compiled where zlib is not at hand
    include(io/sources.cmake)
endif()
nearfar_compile_simd(nearfar_simd simd_objects ${nearfar_simd_templates}
    FLOAT32_ONLY ${nearfar_simd_float32_templates})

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
