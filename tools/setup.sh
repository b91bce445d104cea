# shellcheck shell=bash
# Finds the tools that a command needs, and installs those that are missing.

say() { printf '== %s\n' "$*"; }

die() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

has_header() { has cc && echo "#include <$1>" | cc -E -x c - &>/dev/null; }

has_gpu() { has nvidia-smi && nvidia-smi -L &>/dev/null; }

# Prints the first Python that is new enough.
system_python() {
    local name
    for name in python3 python3.13 python3.12 python3.11; do
        if has "$name" && "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            "$name" -c 'import sys; print(sys.executable)'
            return
        fi
    done
    return 1
}

python_runs() {
    local python
    python=$(system_python) && "$python" -c "$1" &>/dev/null
}

# Asks for the thing itself, as it may have come from elsewhere than the Debian package.
has_package() {
    case $1 in
    gcc) has cc ;;
    g++) has c++ ;;
    libc6-dev) has_header stdio.h ;;
    ninja-build) has ninja ;;
    zlib1g-dev) has_header zlib.h ;;
    libcmocka-dev) has_header cmocka.h ;;
    python3-dev) python_runs 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")' ;;
    python3-venv) python_runs 'import ensurepip' ;;
    gcc-aarch64-linux-gnu) has aarch64-linux-gnu-gcc ;;
    libc6-dev-arm64-cross) [[ -e /usr/aarch64-linux-gnu/include/stdio.h ]] ;;
    groff-base) has groff ;;
    locales) [[ -d /usr/share/i18n/locales ]] ;;
    qemu-user) has qemu-aarch64 ;;
    libclang-rt-dev) compgen -G "$("$(clang_tool clang)" -print-runtime-dir)/libclang_rt.fuzzer*" >/dev/null ;;
    clang | clang-format | clang-tidy) has "$1-14" || has "$1" ;;
    *) has "$1" ;;
    esac
}

apt_get() {
    local as_root=()
    if ((EUID != 0)); then as_root=(sudo); fi
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

need_packages() {
    local package missing=() names=()
    for package in "$@"; do has_package "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    has apt-get || die "there is no apt-get; please install what Debian calls ${missing[*]}"
    ((EUID == 0)) || has sudo || die "there is no sudo; as root, run apt-get install ${missing[*]}"
    say "Installing with apt-get: ${missing[*]}"
    apt_get update || say "apt-get update failed; trying the lists at hand"
    for package in "${missing[@]}"; do
        # The format and the checks are those of version 14.
        if [[ $package == clang-* ]] && apt-cache show "$package-14" &>/dev/null; then
            package+=-14
        fi
        names+=("$package")
    done
    apt_get install -y --no-install-recommends "${names[@]}" >/dev/null ||
        die "could not install ${names[*]}"
    hash -r
    for package in "${missing[@]}"; do
        has_package "$package" || die "$package is installed, but not usable"
    done
    # CMake remembers what it did not find.
    rm -f "$NEARFAR_BUILD/CMakeCache.txt"
}

# Sets `python` to the machine's own.
use_system_python() {
    need_packages python3
    python=$(system_python) || die "Python 3.11 or later is needed, and this is $(python3 -V)"
    need_packages python3-dev
}

# Sets `python` to that of .venv.
use_venv() {
    if ! .venv/bin/python -c 'import pip' &>/dev/null; then
        use_system_python
        need_packages python3-venv
        say "Creating .venv"
        "$python" -m venv --clear .venv
    fi
    need_packages python3-dev
    python=$PWD/.venv/bin/python
}

# Installs each NAME or NAME==VERSION that `python` lacks. Fails if pip does.
pip_install() {
    local missing
    mapfile -t missing < <("$python" tools/missing_packages.py "$@")
    ((${#missing[@]})) || return 0
    say "Installing into .venv with pip: ${missing[*]}"
    "$python" -m pip install --quiet --disable-pip-version-check --retries 2 "${missing[@]}"
}

need_python_packages() {
    use_venv
    pip_install "$@" || die "pip could not install all of $*"
}
