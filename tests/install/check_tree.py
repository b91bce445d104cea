"""What cmake --install gives, after the tree has been moved."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.c"))


@pytest.fixture(scope="module")
def tree(build_dir, run, tmp_path_factory):
    first = tmp_path_factory.mktemp("tree") / "first"
    run("cmake", "--install", build_dir, "--prefix", first)
    return first.rename(first.with_name("moved"))


@pytest.fixture(scope="module")
def libraries(tree):
    (library,) = tree.rglob("libnearfar.so")
    return library.parent


def built_output(run, build_dir, example):
    name = "nearfar-example" if example.stem == "nearest" else f"example-{example.stem}"
    return run(build_dir / name)


def test_the_command_and_a_drop_in(tree, run, check_command):
    check_command(tree / "bin" / "nearfar")
    links = sorted((tree / "libexec" / "nearfar").iterdir())
    assert len(links) == 5
    for link in links:
        assert run(link, "--help").startswith(f"{link.name} ")


def test_the_libraries_have_sonames_and_nothing_names_the_build(tree, libraries, run, build_dir):
    for name in "libnearfar.so", "libnearfar_compat.so":
        assert f"soname: [{name}.0]" in run("readelf", "-d", libraries / name)
    texts = [run("readelf", "-d", path) for path in (*libraries.glob("*.so"), tree / "bin/nearfar")]
    texts += [path.read_text() for kind in ("*.cmake", "*.pc") for path in tree.rglob(kind)]
    for place in ROOT, build_dir, tree.parent, "/usr/lib":
        assert not any(str(place) in text for text in texts)
    assert (tree / "share" / "doc" / "nearfar" / "LICENSE").read_text().startswith("MIT")


def test_the_examples_through_find_package(tree, run, build_dir, tmp_path):
    run("cmake", "-S", ROOT / "examples", "-B", tmp_path, "-GNinja", f"-DCMAKE_PREFIX_PATH={tree}")
    run("cmake", "--build", tmp_path)
    for example in EXAMPLES:
        assert built_output(run, tmp_path, example) == built_output(run, build_dir, example) != ""
    assert str(tree) in run("ldd", tmp_path / "nearfar-example")


def test_the_other_targets_of_the_package(tree, run, build_dir, tmp_path):
    (tmp_path / "factors.c").write_text(
        "#include <nearfar/compat.h>\n"
        "int main(void) { double D[] = {3, 4}, *U, *S, *V, *H; int m, n, k;\n"
        "SVD_and_PCA(2, 1, D, &U, &S, &V, &m, &n, &H, &k, 90); return (int)(S[0] + 0.5); }"
    )
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(user C)
        find_package(nearfar 0.1 REQUIRED)
        add_executable(nearest {ROOT}/examples/nearest.c)
        target_link_libraries(nearest nearfar::static)
        add_executable(factors factors.c)
        target_link_libraries(factors nearfar::compat)
    """)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "b", "-GNinja", f"-DCMAKE_PREFIX_PATH={tree}")
    run("cmake", "--build", tmp_path / "b")
    assert run(tmp_path / "b" / "nearest") == run(build_dir / "nearfar-example")
    run(tmp_path / "b" / "factors", status=5)


@pytest.mark.parametrize("static", [False, True])
def test_the_examples_through_pkg_config(libraries, run, build_dir, tmp_path, static):
    ask = ["pkg-config", "--cflags", "--libs", "nearfar", *["--static"] * static]
    flags = run(*ask, PKG_CONFIG_PATH=libraries / "pkgconfig").split()
    if static:
        flags[flags.index("-lnearfar")] = "-l:libnearfar.a"
    for example in EXAMPLES:
        run("cc", "-std=c11", example, "-o", tmp_path / "program", *flags, "-lm")
        output = run(tmp_path / "program", LD_LIBRARY_PATH="" if static else libraries)
        assert output == built_output(run, build_dir, example)


def flags_of(run, tree, command):
    help_text = run(tree / "bin" / "nearfar", command, "--help")
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.MULTILINE))


def test_the_man_page_has_every_command_and_option(tree, run):
    page = tree / "share" / "man" / "man1" / "nearfar.1"
    text = run("sh", "-c", f"groff -ww -man -Tascii -P-cbou {page} 2>&1")
    assert "warning" not in text
    overview = run(tree / "bin" / "nearfar", "--help")
    commands = re.findall(r"^  (\w+)  ", overview, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        assert f"\n   nearfar {command}" in text
        assert flags_of(run, tree, command) <= set(text.split())


def complete_in_bash(run, share, line):
    script = f"""
        source {share}/bash-completion/completions/nearfar.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _nearfar nearfar "${{@: -1}}" "${{@: -2:1}}"
        printf '%s\n' "${{COMPREPLY[@]}}"
    """
    return run("bash", "-c", script, "bash", *line.split(" ")).split()


def complete_in_fish(run, share, line):
    script = f"source {share}/fish/vendor_completions.d/nearfar.fish; complete -C '{line}'"
    offers = run("fish", "--no-config", "-c", script, HOME=share.parents[1])
    return [offer.split("\t")[0] for offer in offers.splitlines()]


def complete_in_zsh(run, share, line):
    """zsh completes only on a terminal. There compadd is wrapped, to tell what it is offered."""
    setup = share.parents[1] / "setup.zsh"
    setup.write_text(f"""
        fpath=({share}/zsh/site-functions $fpath)
        autoload compinit && compinit -uD
        compadd() {{
            [[ ${{@[1,(i)(-|--)]}} == *-(O|A|D)\\ * ]] && {{ builtin compadd "$@"; return }}
            local -a found; builtin compadd -O found "$@"; print -l '' OFFER:$^found
            builtin compadd "$@"
        }}
        comppostfuncs=(exit)
    """)
    script = f"""
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'source {setup}; print READ""Y'; zpty -r shell text '*READY*'
        zpty -wn shell $'{line}\\t'; zpty -r shell
    """
    return re.findall(r"OFFER:(\S+)", run("zsh", "-fc", script, TERM="xterm"))


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish, complete_in_zsh])
def test_completion(tree, run, complete):
    def offers(line):
        return set(complete(run, tree / "share", line))

    assert offers("nearfar p") == {"pairs", "paths", "pca"}
    assert offers("nearfar search --") == flags_of(run, tree, "search")
    assert offers("nearfar pca --solver ") == {"auto", "direct", "jacobi"}
    assert offers("nearfar distances wa") == offers("nearfar pca -o wa") == {"walks.csv"}
    links = {link.name for link in (tree / "libexec" / "nearfar").iterdir()}
    assert offers("nearfar compat ") >= links
