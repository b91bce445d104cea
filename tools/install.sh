# shellcheck shell=bash
# ./dev wheel, and the steps of ./dev test that install.

packagers=(scikit-build-core build auditwheel patchelf)

# Lets a wheel, which is built from an unpacked sdist, reuse the objects of the main build.
use_ccache() {
    need_packages ccache
    export CCACHE_DIR=${CCACHE_DIR:-$NEARFAR_BUILD-ccache} CCACHE_BASEDIR=$PWD
    export CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
    cached=(-DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER=ccache)
}

# build_wheel FOLDER [CMAKE OPTION...] leaves an sdist there, and the repaired wheel made from it.
build_wheel() {
    local work=$NEARFAR_BUILD-wheel
    rm -rf "$work" "$1"/nearfar-*.{whl,tar.gz}
    mkdir -p "$work"
    local options=(-DNEARFAR_COMPLETE=ON "${cached[@]:?}" "${@:2}")
    say "Building a wheel in ${work#"$PWD/"}"
    # The sdist is unpacked in TMPDIR. With its own folder `build`, the compiler's arguments are
    # those of the main build, which the cache knows.
    TMPDIR=$work CC=${CC:-cc} CXX=${CXX:-c++} CMAKE_ARGS="${options[*]}" \
        "${python:?}" -m build --no-isolation --outdir "$work" -Cbuild-dir=build . &>"$work/log" || {
        tail -40 "$work/log"
        die "the wheel did not build; see $work/log"
    }
    PATH=$(dirname "$python"):$PATH "$python" -m auditwheel repair --only-plat \
        --wheel-dir "$1" "$work"/*.whl &>>"$work/log" || die "auditwheel failed; see $work/log"
    mv "$work"/*.tar.gz "$1"
    ls "$1"
}

command_wheel() {
    need_compiler
    need_python_packages "${packagers[@]}"
    use_ccache
    # A build with any CUDA 12 runs on all its drivers, but only from machine code: a driver cannot
    # compile the PTX of a later toolkit. Machine code also serves later minor capabilities.
    use_toolchain manylinux 13 12.9
    AUDITWHEEL_PLAT=manylinux_2_28_$(uname -m) \
        build_wheel "$PWD/dist" '-DNEARFAR_GPUS=75;80;86;90;100;120' "$@"
}

main_setting() { sed -n "s/^$1:[A-Z]*=/-D$1=/p" "$NEARFAR_BUILD/CMakeCache.txt"; }

test_wheel() {
    local cuda=-DNEARFAR_CUDA=OFF
    if [[ -e $NEARFAR_BUILD/libnearfar_cuda.so ]]; then cuda=$(main_setting NEARFAR_GPUS); fi
    build_wheel "$NEARFAR_BUILD-wheel/dist" "$cuda" "$(main_setting NEARFAR_WERROR)"
    "$python" -m pytest -q -p no:cacheprovider tests/install/check_wheel.py
}

test_install() { "$python" -m pytest -q -p no:cacheprovider tests/install/check_tree.py; }
