target_sources(nearfar_objects PRIVATE
    io/bytes.c io/encoding.c io/gzip.c io/input.c io/load.c io/npy.c)

find_package(ZLIB)
if(ZLIB_FOUND)
    # A cross build may find the host's header without a library that it can link.
    include(CheckSymbolExists)
    set(CMAKE_REQUIRED_LIBRARIES ZLIB::ZLIB)
    check_symbol_exists(inflate zlib.h NEARFAR_ZLIB_LINKS)
    unset(CMAKE_REQUIRED_LIBRARIES)
endif()
if(ZLIB_FOUND AND NEARFAR_ZLIB_LINKS)
    set_property(SOURCE io/gzip.c APPEND PROPERTY COMPILE_DEFINITIONS NF_HAVE_ZLIB)
    target_link_libraries(nearfar_objects PRIVATE ZLIB::ZLIB)
    list(APPEND nearfar_system_libraries ${ZLIB_LIBRARIES})
endif()
