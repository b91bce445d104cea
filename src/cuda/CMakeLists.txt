include(CheckLanguage)

function(nearfar_leave_out_cuda level reason)
    if(NEARFAR_COMPLETE)
        message(FATAL_ERROR "nearfar: the CUDA module would be left out; ${reason}")
    endif()
    message(${level} "nearfar: the CUDA module is left out, so all runs on the CPU; ${reason}")
endfunction()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(NEARFAR_NVCC nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
    if(NEARFAR_NVCC)
        set(ENV{CUDACXX} ${NEARFAR_NVCC})
    endif()
endif()
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
    if(NEARFAR_NVCC)
        nearfar_leave_out_cuda(WARNING "${NEARFAR_NVCC} fails; if the C++ compiler is too new for \
it, name an older one in CUDAHOSTCXX")
    else()
        nearfar_leave_out_cuda(STATUS "it needs a working nvcc")
    endif()
    return()
endif()
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE release)
if(release MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS 12.0)
    nearfar_leave_out_cuda(WARNING
        "it needs CUDA 12.0 or later, and ${CMAKE_CUDA_COMPILER} is of ${CMAKE_MATCH_1}")
    return()
endif()
set(CMAKE_CUDA_ARCHITECTURES 75)
enable_language(CUDA)

# The source is compiled once, to PTX for 7.5, which the driver can finish for any later GPU on
# first use. To save that wait, it is also assembled for these.
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE present ERROR_QUIET)
string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${present}")
string(REPLACE "." "" present "${present}")
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
string(REGEX MATCHALL "[0-9]+" known "${known}")
set(default_gpus)
foreach(gpu IN LISTS known)
    if(gpu IN_LIST present AND gpu GREATER_EQUAL 75)
        list(APPEND default_gpus ${gpu})
    endif()
endforeach()
if(NOT default_gpus)
    set(default_gpus 80 90)
endif()
set(NEARFAR_GPUS "${default_gpus}" CACHE STRING "Compute capabilities to assemble for, as 80;90")

# Native sources are also compiled for each of those GPUs, and choose by __CUDA_ARCH__. As in CMake's
# own lists, 90-virtual stops at PTX.
set(code compute_75)
set(native_code --generate-code=arch=compute_75,code=compute_75)
foreach(gpu IN LISTS NEARFAR_GPUS)
    string(REGEX REPLACE "^90" 90a native ${gpu})
    if(native MATCHES "(.*)-virtual")
        set(ptx compute_${CMAKE_MATCH_1})
        list(APPEND native_code --generate-code=arch=${ptx},code=${ptx})
    else()
        string(APPEND code ,sm_${gpu})
        string(APPEND machine_code " ${gpu}")
        list(APPEND native_code --generate-code=arch=compute_${native},code=sm_${native})
    endif()
endforeach()

add_library(nearfar_cuda MODULE ${nearfar_CUDA} ${nearfar_CUDA_NATIVE})
set_source_files_properties(${nearfar_CUDA} PROPERTIES
    COMPILE_OPTIONS "--generate-code=arch=compute_75,code=[${code}]")
set_property(SOURCE ${nearfar_CUDA_NATIVE} PROPERTY COMPILE_OPTIONS ${native_code})
set_property(SOURCE module.cu PROPERTY COMPILE_DEFINITIONS "NF_MACHINE_CODE=\"${machine_code}\"")
set_target_properties(nearfar_cuda PROPERTIES
    CUDA_STANDARD 17 CUDA_ARCHITECTURES OFF CUDA_RUNTIME_LIBRARY Static)
# No --compress-mode: drivers before 12.4 cannot read what it writes.
target_compile_options(nearfar_cuda PRIVATE
    --fmad=false -Xfatbin=-compress-all
    -Xcompiler=-Wall,-Wextra,-ffp-contract=off
    $<$<BOOL:${NEARFAR_WERROR}>:--Werror=all-warnings>)
# The module has its own hidden copy of the core's helpers, which keep no state.
target_link_libraries(nearfar_cuda PRIVATE nearfar_internal_headers nearfar_static)
target_link_options(nearfar_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
