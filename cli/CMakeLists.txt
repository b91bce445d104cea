find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(nearfar_command
    main.c arguments.c completion.c help.c manual.c options.c session.c terminal.c unicode.c watch.c
    headings.c held.c json.c measure.c wording.c
    columns.c digits.cpp report.c sink.c write_delimited.c write_json.c write_npy.c
    align.c distances.c dtw.c info.c neighbors.c picks.c sample.c
    profile.c queries.c recording.c search.c
    model_columns.c model_read.c model_text.c model_write.c
    clustering.c kmeans.c kmeans_series.c scaling.c paths.c pca.c embed.c
    plot/axes.c plot/classes.c plot/figure.c plot/gallery.c plot/outline.c plot/scatter.c plot/text.c
    plot/clusters.c plot/heat_map.c plot/map.c plot/matches.c plot/neighbors.c
    plot/route.c plot/scores.c plot/selection.c plot/warping.c
    compat/compat.c compat/distance_matrix.c compat/fps_threshold.c compat/gpu_ed.c
    compat/pca.c compat/signals.c)
target_include_directories(nearfar_command PRIVATE .)
target_link_libraries(nearfar_command PRIVATE nearfar_shared Threads::Threads ZLIB::ZLIB m)
target_link_options(nearfar_command PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(nearfar_command PROPERTIES OUTPUT_NAME nearfar)

add_library(nearfar_compat SHARED compat/svd_and_pca.c)
target_link_libraries(nearfar_compat PRIVATE nearfar_shared m)
set_target_properties(nearfar_compat PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The links are relative, so that the build folder can move.
set(links ${PROJECT_BINARY_DIR}/libexec/nearfar)
file(MAKE_DIRECTORY ${links})
foreach(name IN LISTS nearfar_drop_ins)
    file(CREATE_LINK ../../nearfar ${links}/${name} SYMBOLIC)
endforeach()
