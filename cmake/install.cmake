# What cmake --install gives. Every path within the tree is relative, so that it can be moved.
include(CMakePackageConfigHelpers)

set(staged ${PROJECT_BINARY_DIR}/staged)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nearfar)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH links_to_bin
    ${CMAKE_INSTALL_FULL_LIBEXECDIR}/nearfar ${CMAKE_INSTALL_FULL_BINDIR})

set_target_properties(nearfar_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
set_target_properties(nearfar_compat PROPERTIES INSTALL_RPATH $ORIGIN EXPORT_NAME compat)
set_target_properties(nearfar_shared PROPERTIES EXPORT_NAME nearfar)
set_target_properties(nearfar_static PROPERTIES EXPORT_NAME static)
install(TARGETS nearfar_shared nearfar_static nearfar_compat EXPORT nearfar
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS nearfar_command)
if(TARGET nearfar_cuda) # the library looks for it beside itself
    install(TARGETS nearfar_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY include/nearfar TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT nearfar NAMESPACE nearfar:: FILE nearfar-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${staged}/nearfar-config-version.cmake
    COMPATIBILITY AnyNewerVersion)
install(FILES cmake/nearfar-config.cmake ${staged}/nearfar-config-version.cmake
    DESTINATION ${package_folder})

get_target_property(static_needs nearfar_shared LINK_LIBRARIES)
list(TRANSFORM static_needs REPLACE "^Threads::Threads$" pthread)
list(TRANSFORM static_needs REPLACE "^([^-].*)$" "-l\\1")
list(JOIN static_needs " " static_needs)
configure_file(cmake/nearfar.pc.in ${staged}/nearfar.pc @ONLY)
install(FILES ${staged}/nearfar.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

foreach(name IN LISTS nearfar_drop_ins)
    file(CREATE_LINK ${links_to_bin}/nearfar ${staged}/${name} SYMBOLIC)
    install(FILES ${staged}/${name} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/nearfar)
endforeach()

# Installs what the command prints for the further arguments.
function(nearfar_install_printed name folder)
    add_custom_command(OUTPUT ${staged}/${name} DEPENDS nearfar_command
        COMMAND nearfar_command ${ARGN} > ${staged}/${name})
    target_sources(nearfar_manuals PRIVATE ${staged}/${name})
    install(FILES ${staged}/${name} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    set(share ${CMAKE_INSTALL_DATADIR})
    add_custom_target(nearfar_manuals ALL)
    nearfar_install_printed(nearfar.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
    nearfar_install_printed(nearfar.bash ${share}/bash-completion/completions completion bash)
    nearfar_install_printed(_nearfar ${share}/zsh/site-functions completion zsh)
    nearfar_install_printed(nearfar.fish ${share}/fish/vendor_completions.d completion fish)
endif()
