# shellcheck shell=bash
# Compilers and CUDA toolkits from conda-forge, which build for glibc 2.28 on any machine.

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# use_toolchain NAME GCC CUDA installs those versions, once, and exports them to CMake.
use_toolchain() {
    local prefix=$NEARFAR_BUILD-toolchains/$1 machine platform=linux-64
    machine=$(uname -m)
    if [[ $machine == aarch64 ]]; then platform=linux-aarch64; fi
    local packages=("gxx_impl_$platform=$2" "sysroot_$platform=2.28" zlib)
    packages+=("cuda-version=$3" cuda-nvcc-impl)
    # The compilers hold their own path, so a folder that was moved is made anew.
    if ! grep -qsxF "$prefix ${packages[*]}" "$prefix/installed"; then
        conda_client >/dev/null || die "GCC $2 and CUDA $3 need micromamba, mamba or conda"
        say "Installing from conda-forge into ${prefix#"$PWD/"}: ${packages[*]}"
        rm -rf "$prefix" "$NEARFAR_BUILD-$1"
        "$(conda_client)" create --quiet --yes --prefix "$prefix" --override-channels \
            --channel conda-forge "${packages[@]}"
        # This GCC would have all that it links look for libraries in the prefix.
        sed -i 's/-rpath /-rpath-link /' "$prefix"/lib/gcc/*/*/specs
        echo "$prefix ${packages[*]}" >"$prefix/installed"
    fi
    export CC=$prefix/bin/$machine-conda-linux-gnu-gcc CXX=$prefix/bin/$machine-conda-linux-gnu-g++
    export CUDACXX=$prefix/bin/nvcc CUDAHOSTCXX=$CXX ZLIB_ROOT=$prefix
    export LDFLAGS="-L$prefix/lib -Wl,--as-needed"
}
