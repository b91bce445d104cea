target_sources(nearfar_objects PRIVATE
    io/bytes.c io/cells.c io/chunks.c io/columns.c io/delimited.c io/dialect.c io/encoding.c
    io/file.c io/folder.c io/gzip.c io/head.c io/input.c io/layout.c io/layout_long.c io/listing.c
    io/load.c io/loaded.c io/marks.c io/names.c io/npy.c io/source.c io/stream.c
    io/stream_binary.c io/stream_dialect.c io/stream_text.c io/table.c io/time_steps.c io/ts.c
    io/arff.c io/arff_syntax.c io/polling.c io/tagged.c io/unnamed.c io/values.c
    io/first_row.c io/oddities.c io/remarks.c io/shaped.c
    io/graph/arcs.c io/graph/dimacs.c io/graph/edge_list.c io/graph/graph.c io/graph/market.c
    io/graph/nodes.c io/graph/records.c io/graph/square.c io/graph/survey.c
    io/graph/edge_columns.c io/graph/networkx.c)

option(NEARFAR_FAST_FLOAT "Parse numbers with fast_float if it is installed" ON)
if(NEARFAR_FAST_FLOAT AND NOT CMAKE_CROSSCOMPILING)
    find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h)
    include(CheckLanguage)
    if(FAST_FLOAT_INCLUDE_DIR)
        check_language(CXX)
    endif()
endif()
if(NEARFAR_FAST_FLOAT AND FAST_FLOAT_INCLUDE_DIR AND CMAKE_CXX_COMPILER)
    enable_language(CXX)
    set(scanner io/scan_fast_float.cpp)
    set_property(SOURCE info.c APPEND PROPERTY COMPILE_DEFINITIONS NF_HAVE_FAST_FLOAT)
    set_source_files_properties(${scanner} PROPERTIES
        COMPILE_OPTIONS "-fno-exceptions;-fno-rtti;-fno-sanitize=vptr")
    target_include_directories(nearfar_objects SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
else()
    set(scanner io/scan.c)
endif()
target_sources(nearfar_objects PRIVATE ${scanner})

find_package(ZLIB)
if(ZLIB_FOUND)
    # A cross build may find the host's header without a library that it can link.
    include(CheckSymbolExists)
    set(CMAKE_REQUIRED_LIBRARIES ZLIB::ZLIB)
    check_symbol_exists(inflate zlib.h NEARFAR_ZLIB_LINKS)
    unset(CMAKE_REQUIRED_LIBRARIES)
endif()
if(ZLIB_FOUND AND NEARFAR_ZLIB_LINKS)
    set_property(SOURCE info.c io/gzip.c APPEND PROPERTY COMPILE_DEFINITIONS NF_HAVE_ZLIB)
    target_link_libraries(nearfar_objects PRIVATE ZLIB::ZLIB)
    list(APPEND nearfar_system_libraries ${ZLIB_LIBRARIES})
endif()
