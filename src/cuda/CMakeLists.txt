include(CheckLanguage)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(NEARFAR_NVCC nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
    if(NEARFAR_NVCC)
        set(ENV{CUDACXX} ${NEARFAR_NVCC})
    endif()
endif()
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
    nearfar_left_out("the CUDA module" "it needs a working nvcc")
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
list(TRANSFORM NEARFAR_GPUS PREPEND sm_ OUTPUT_VARIABLE code)
list(JOIN code "," code)

# Native sources are also compiled for each of those GPUs, and choose by __CUDA_ARCH__.
set(native_code --generate-code=arch=compute_75,code=compute_75)
foreach(gpu IN LISTS NEARFAR_GPUS)
    string(REGEX REPLACE "^90$" 90a gpu ${gpu})
    list(APPEND native_code --generate-code=arch=compute_${gpu},code=sm_${gpu})
endforeach()

add_library(nearfar_cuda MODULE ${nearfar_CUDA} ${nearfar_CUDA_NATIVE})
set_source_files_properties(${nearfar_CUDA} PROPERTIES
    COMPILE_OPTIONS "--generate-code=arch=compute_75,code=[compute_75,${code}]")
set_property(SOURCE ${nearfar_CUDA_NATIVE} PROPERTY COMPILE_OPTIONS ${native_code})
list(JOIN NEARFAR_GPUS " " machine_code)
set_property(SOURCE module.cu PROPERTY COMPILE_DEFINITIONS "NF_MACHINE_CODE=\"${machine_code}\"")
set_target_properties(nearfar_cuda PROPERTIES
    CUDA_STANDARD 17 CUDA_ARCHITECTURES OFF CUDA_RUNTIME_LIBRARY Static)
target_compile_options(nearfar_cuda PRIVATE
    --fmad=false -Xfatbin=-compress-all
    -Xcompiler=-Wall,-Wextra,-ffp-contract=off,-fno-exceptions
    $<$<BOOL:${NEARFAR_WERROR}>:--Werror=all-warnings>)
# The module has its own hidden copy of the core's helpers, which keep no state.
target_link_libraries(nearfar_cuda PRIVATE nearfar_internal_headers nearfar_static)
target_link_options(nearfar_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
