option(NEARFAR_PYTHON "Build the Python package if Python's headers are found" ON)
if(NOT NEARFAR_PYTHON OR CMAKE_CROSSCOMPILING OR NEARFAR_SANITIZE)
    return()
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    if(SKBUILD)
        message(FATAL_ERROR "Python's headers are missing; install python3-dev")
    endif()
    message(STATUS "No Python 3.11 or later with headers: the Python package is left out")
    return()
endif()

# The build folder holds an importable package, and can be moved.
set(package ${CMAKE_CURRENT_BINARY_DIR}/nearfar)

file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
add_library(nearfar_python MODULE ${sources})
target_compile_definitions(nearfar_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(nearfar_python PRIVATE nearfar_shared Python::Module)
set_target_properties(nearfar_python PROPERTIES
    OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
    foreach(target nearfar_python nearfar_shared nearfar_cuda nearfar_command)
        if(TARGET ${target})
            set_target_properties(${target} PROPERTIES
                INSTALL_RPATH $ORIGIN INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
            install(TARGETS ${target} DESTINATION nearfar COMPONENT python)
        endif()
    endforeach()
else()
    file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/nearfar
        nearfar/*.py nearfar/*.pyi nearfar/py.typed)
    foreach(name IN LISTS names)
        set(source ${CMAKE_CURRENT_SOURCE_DIR}/nearfar/${name})
        add_custom_command(OUTPUT ${package}/${name} DEPENDS ${source}
            COMMAND ${CMAKE_COMMAND} -E copy ${source} ${package}/${name})
        list(APPEND copies ${package}/${name})
    endforeach()
    add_custom_target(nearfar_package ALL DEPENDS ${copies})
    add_dependencies(nearfar_package nearfar_python)
endif()
