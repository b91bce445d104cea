# Numbers are read and written by the floating-point from_chars and to_chars of libstdc++ 11, which
# is linked statically. A version number would not tell: Clang takes whichever libstdc++ it finds.
include(CheckCXXSourceCompiles)

set(CMAKE_REQUIRED_LIBRARIES -l:libstdc++.a)
check_cxx_source_compiles([[
    #include <charconv>
    int main() {
        char text[32];
        double value = 1;
        std::from_chars(text, std::to_chars(text, text + 32, value).ptr, value);
    }]] NEARFAR_HAS_LIBSTDCXX)
unset(CMAKE_REQUIRED_LIBRARIES)
if(NOT NEARFAR_HAS_LIBSTDCXX)
    unset(NEARFAR_HAS_LIBSTDCXX CACHE)
    message(FATAL_ERROR
        "nearfar needs GCC 11 or later, or Clang with its libstdc++, and libstdc++.a. "
        "This is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
        "Install the wheel, which needs no compiler, or:\n"
        "  RHEL 8: dnf install gcc-toolset-12; source /opt/rh/gcc-toolset-12/enable\n"
        "  RHEL 9 (from CRB), Amazon Linux 2023, Fedora: dnf install libstdc++-static\n"
        "  conda: conda install -c conda-forge cxx-compiler zlib\n")
endif()
