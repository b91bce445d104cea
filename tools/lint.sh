# shellcheck shell=bash
# Formatters and linters.

# Pinned, since a new release can object to code that has not changed.
linters=(ruff==0.17.8 mypy==2.5.0)

clang_tool() { command -v "$1-14" || command -v "$1"; }

c_sources() {
    find bench cli examples include python src tests -type f \
        -regextype posix-extended -regex '.*\.(c|h|cpp|cu|cuh)' -print0
}

test_format() {
    c_sources | xargs -0 "$(clang_tool clang-format)" --dry-run --Werror
    "${python:?}" -m ruff format --check --quiet .
}

test_tidy() { "$python" tools/tidy.py "$(clang_tool clang-tidy)" "$NEARFAR_BUILD"; }

test_layers() { "$python" tools/layers.py; }

test_ruff() { "$python" -m ruff check .; }

test_mypy() { "$python" -m mypy; }

test_shellcheck() { shellcheck --external-sources dev .ci/run tools/*.sh; }

command_format() {
    need_packages clang-format
    need_python_packages "${linters[@]}"
    c_sources | xargs -0 "$(clang_tool clang-format)" -i
    "$python" -m ruff check --select I --fix --quiet .
    "$python" -m ruff format .
}
