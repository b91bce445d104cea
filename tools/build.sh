# shellcheck shell=bash
# Configures and builds.

prebuilt() { [[ -n ${NEARFAR_PREBUILT:-} ]]; }

need_compiler() { prebuilt || need_packages gcc g++ libc6-dev zlib1g-dev cmake ninja-build; }

# configure FOLDER [CMAKE OPTION...] keeps the folder's other settings.
configure() {
    local folder=$1 options=("${@:2}")
    if [[ -e $folder/CMakeCache.txt ]] &&
        ! grep -qxF -e "CMAKE_CACHEFILE_DIR:INTERNAL=$folder" "$folder/CMakeCache.txt"; then
        say "$folder was configured elsewhere; starting afresh (NEARFAR_PREBUILT=1 would keep it)"
        rm "$folder/CMakeCache.txt"
    fi
    if [[ ! -e $folder/CMakeCache.txt ]]; then
        rm -rf "$folder/CMakeFiles"
        options+=(-G Ninja)
    fi
    cmake -S . -B "$folder" --log-level=WARNING --no-warn-unused-cli "${options[@]}" >/dev/null
}

# compile FOLDER [TARGET...] shows progress on a terminal, and elsewhere only what went wrong.
compile() {
    local folder=$1 build=(cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}")
    if (($# > 1)); then build+=(--target "${@:2}"); fi
    say "Building in ${folder#"$PWD/"}"
    if [[ -t 1 ]]; then
        "${build[@]}"
    else
        "${build[@]}" | { grep -vE '^\[[0-9]+/[0-9]+\] |^ninja: no work' || true; }
    fi
}

# build_all [CMAKE OPTION...], for the `python` in use.
build_all() {
    if prebuilt; then
        [[ -d $NEARFAR_BUILD ]] || die "NEARFAR_PREBUILT is set, but there is no $NEARFAR_BUILD"
        return
    fi
    configure "$NEARFAR_BUILD" "-DPython_EXECUTABLE=${python:?}" "$@"
    compile "$NEARFAR_BUILD"
}

command_build() {
    need_compiler
    use_system_python
    build_all "$@"
}
