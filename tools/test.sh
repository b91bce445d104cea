# shellcheck shell=bash
# The steps of ./dev test and ./dev gpu.

peers=(dtaidistance tslearn stumpy scipy scikit-learn mpmath aeon pandas polars pyarrow ml_dtypes)
peers+=(dask distributed matplotlib openpyxl pod5 pyslow5)
peers+=(dtw-python librosa fastdtw)
testers=(numpy narwhals pytest pytest-xdist hypothesis)

test_unit() { ctest --test-dir "$NEARFAR_BUILD" --output-on-failure --no-tests=error; }

test_checker() { "$NEARFAR_BUILD/nearfar-check"; }

test_faults() { "$NEARFAR_BUILD/nearfar-faults" cpu; }

test_sanitizers() {
    local folder=$NEARFAR_BUILD-sanitizers
    configure "$folder" -DNEARFAR_SANITIZE=address,undefined -DNEARFAR_CUDA=OFF
    compile "$folder" nearfar-check nearfar-faults nearfar-unit
    "$folder/nearfar-unit"
    "$folder/nearfar-faults" cpu
    "$folder/nearfar-check" --device cpu --quick
}

test_races() {
    local folder=$NEARFAR_BUILD-races
    configure "$folder" -DNEARFAR_SANITIZE=thread -DNEARFAR_CUDA=OFF
    compile "$folder" nearfar-check nearfar-faults
    # Older ThreadSanitizers cannot start under a newer kernel's random addresses. It cannot see how
    # OpenBLAS orders its own threads.
    local start=(env OPENBLAS_NUM_THREADS=1 setarch -R)
    "${start[@]}" "$folder/nearfar-faults" races
    "${start[@]}" "$folder/nearfar-check" --device cpu --quick
}

test_neon() {
    if [[ $(uname -m) == aarch64 ]]; then
        "$NEARFAR_BUILD/nearfar-check" --device cpu --quick
        return
    fi
    local folder=$NEARFAR_BUILD-neon
    configure "$folder" --toolchain "$PWD/tools/aarch64.cmake" -DNEARFAR_CUDA=OFF -DNEARFAR_WERROR=ON \
        -DNEARFAR_KERNELS_ONLY=ON
    compile "$folder" nearfar-check
    qemu-aarch64 -L /usr/aarch64-linux-gnu "$folder/nearfar-check" --device cpu --quick
}

test_clang() {
    local folder=$NEARFAR_BUILD-clang
    CC=$(clang_tool clang) CXX=$(clang_tool clang++) CUDACXX=no-nvcc \
        configure "$folder" -DNEARFAR_WERROR=ON "-DPython_EXECUTABLE=${python:?}"
    compile "$folder"
    "$folder/nearfar" info | grep 'built without CUDA'
    "$folder/nearfar-unit"
    "$folder/nearfar-check" --quick
    NEARFAR_BUILD=$folder "$python" -m pytest -q -p no:cacheprovider tests/cli/test_commands.py
}

# The least GCC, glibc and CUDA that are supported. To save time, nothing is optimised and GPU code
# stops at PTX. Warnings are left to the main build, as this GCC has false ones.
test_oldest() {
    conda_client >/dev/null || skip "it needs micromamba, mamba or conda"
    use_toolchain oldest 11.1 12.0
    local folder=$NEARFAR_BUILD-oldest
    configure "$folder" -DCMAKE_BUILD_TYPE=None -DNEARFAR_COMPLETE=ON -DCMAKE_{C,CXX}_FLAGS=-w \
        '-DNEARFAR_GPUS=80-virtual;90-virtual' -DCMAKE_CUDA_FLAGS=-Xcicc=-O0 \
        -DNEARFAR_TESTS=OFF -DNEARFAR_PYTHON=OFF
    compile "$folder"
    "$folder/nearfar" info | grep -E '^gpu' | grep -vE 'CUDA module|without CUDA'
    # This libstdc++ converts numbers in another way than later ones.
    NEARFAR_BUILD=$folder "$python" -m pytest -q -p no:cacheprovider tests/cli/test_read_text.py
}

test_pytest() { "$python" -m pytest -q --require-peers -n auto --maxprocesses 8 --dist worksteal; }

test_demo() { NEARFAR_PREBUILT=1 command_demo; }

# What finds most faults soonest.
test_quick_checker() { "$NEARFAR_BUILD/nearfar-check" --quick; }

test_quick_pytest() {
    "$python" -m pytest -q -n auto --maxprocesses 8 --dist worksteal -m 'not gpu' \
        --ignore-glob='*test_distributed*' --ignore-glob='*test_estimator*' \
        --ignore-glob='*test_peers*' --ignore-glob='*test_switching*' -k 'not aeon'
}

command_test() {
    # The long ones come first, so that no core is left idle at the end.
    local steps=(pytest tidy oldest races sanitizers clang neon fuzz wheel checker install)
    steps+=(faults unit mypy demo manual format layers ruff shellcheck)
    local packages=(libcmocka-dev clang-format clang-tidy shellcheck locales "${fuzz_packages[@]:?}")
    packages+=(pkg-config groff-base zsh fish)
    if [[ ${1:-} == --quick ]]; then
        set -- quick_pytest quick_checker unit mypy format layers ruff shellcheck "${@:2}"
    fi
    check_steps test "$@"
    if (($#)); then steps=("$@"); fi
    if [[ $(uname -m) != aarch64 ]]; then
        packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
    fi
    need_compiler
    need_packages "${packages[@]}"
    need_python_packages "${testers[@]}" "${peers[@]}" "${linters[@]:?}" "${packagers[@]:?}" \
        "${manual_packages[@]:?}"
    use_ccache
    local options=(-DNEARFAR_WERROR=ON "${cached[@]:?}")
    # Code that cannot run here need not be assembled for more than one kind of GPU.
    has_gpu || options+=(-DNEARFAR_GPUS=90)
    build_all "${options[@]}"

    run_steps test 2 "${steps[@]}"
}

gpu_checker() { "$NEARFAR_BUILD/nearfar-check" --device cuda; }

gpu_faults() { "$NEARFAR_BUILD/nearfar-faults" cuda; }

gpu_sanitizer() {
    PATH+=:${CUDA_HOME:-/usr/local/cuda}/bin
    has compute-sanitizer || die "compute-sanitizer is missing; it comes with the CUDA toolkit"
    compute-sanitizer --error-exitcode 1 "$NEARFAR_BUILD/nearfar-check" --device cuda --quick
}

gpu_pytest() { "$python" -m pytest -q -m gpu --require-gpu; }

# Needs little, so that it works on a machine where nothing can be installed.
command_gpu() {
    local steps=(checker faults sanitizer pytest)
    check_steps gpu "$@"
    if (($#)); then steps=("$@"); fi
    has_gpu || die "there is no GPU: nvidia-smi is missing, or lists none"
    need_compiler
    if python_runs 'import numpy, pytest, hypothesis'; then
        use_system_python
    else
        need_python_packages "${testers[@]}"
    fi
    build_all -DNEARFAR_CUDA=ON
    run_steps gpu 1 "${steps[@]}"
}
