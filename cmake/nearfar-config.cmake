# Defines nearfar::nearfar, nearfar::static and nearfar::compat.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/nearfar-targets.cmake)
