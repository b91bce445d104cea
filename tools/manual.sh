# shellcheck shell=bash
# Builds the manual as a site. A broken link, or a page that the contents lack, fails it.

manual_packages=(mkdocs==1.6.1 numpy narwhals scikit-learn dask distributed)

test_manual() { "${python:?}" -m mkdocs build --site-dir "$NEARFAR_BUILD/manual"; }

command_manual() {
    need_compiler
    need_python_packages "${manual_packages[@]}"
    build_all
    test_manual
    say "The manual starts at $NEARFAR_BUILD/manual/index.html"
}
