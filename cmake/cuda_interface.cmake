# The library and the CUDA module share private structs, so each must refuse the other if they were
# built from different headers. This writes a hash of those to cuda_interface.h, in the build folder.
# CMake runs again when one of them changes.
get_filename_component(root ${CMAKE_CURRENT_LIST_DIR}/.. ABSOLUTE)
file(GLOB_RECURSE shared_headers CONFIGURE_DEPENDS ${root}/include/*.h ${root}/src/*.h)
list(FILTER shared_headers EXCLUDE REGEX "/src/(io|simd)/|/cpu/[^/]*$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_headers})
set(hash)
foreach(header IN LISTS shared_headers)
    file(SHA256 ${header} own)
    string(SHA256 hash "${hash}${own}")
endforeach()
file(CONFIGURE OUTPUT generated/cuda_interface.h CONTENT "#define NF_CUDA_INTERFACE \"${hash}\"\n")
