file(GLOB_RECURSE reader_sources CONFIGURE_DEPENDS
    ${CMAKE_CURRENT_LIST_DIR}/*.c ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(nearfar_objects PRIVATE ${reader_sources})

find_package(ZLIB REQUIRED)
target_link_libraries(nearfar_objects PRIVATE ZLIB::ZLIB)
# By name, so that the installed package holds no path of this machine. The little that is used of
# the C++ library is linked in, so that it need not be installed, nor loaded at each start.
list(APPEND nearfar_system_libraries z -l:libstdc++.a)
