# shellcheck shell=bash
# Sets up and starts bench/run.py.

has_gpu_arrays() {
    python_runs 'import numpy; from importlib.util import find_spec as f; assert f("cupy") or f("torch")'
}

command_bench() {
    need_compiler
    if has_gpu && has_gpu_arrays; then
        # Such a machine may be offline. Its Python is left as it is, and missing peers are named.
        use_system_python
    else
        need_python_packages numpy
        pip_install dtaidistance aeon tslearn stumpy scipy scikit-learn faiss-cpu rustworkx igraph \
            pandas polars superkmeans fpsample pod5 pyslow5 tsdistances librosa kmedoids quickmp pyarrow ||
            say "Going on without the peers that are missing"
        # Its own requirements would replace scikit-learn by an older one, which it does not need here.
        python_runs 'import wildboar' || "${python:?}" -m pip install --quiet --no-deps wildboar ||
            say "Going on without wildboar"
        if has_gpu; then
            local cuda
            cuda=$(nvidia-smi | sed -n 's/.*CUDA Version: \([0-9]*\).*/\1/p')
            pip_install "cupy-cuda${cuda}x" || say "Going on without CuPy"
        fi
    fi
    if [[ ! " $* " =~ \ (-h|--help)\  ]]; then build_all; fi
    # These would hold NumPy's BLAS to other kernels than its best. That of faiss does not know the
    # newer processors, and would be several times slower.
    local kernels=()
    if grep -qw avx512vl /proc/cpuinfo; then kernels=(OPENBLAS_CORETYPE=SkylakeX); fi
    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "${kernels[@]}" "${python:?}" bench/run.py "$@"
}
