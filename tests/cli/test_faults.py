"""Whatever goes wrong, earlier output stays whole, no draft is left, and no input is changed."""

import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

TWO_OUTPUTS = ["kmeans a.npy -k 2 --centers model.csv", "pca a.npy -k 2 --components model.csv"]


def contents(cli):
    return {path: path.read_bytes() for path in cli.folder.rglob("*") if path.is_file()}


@contextlib.contextmanager
def nothing_changes(cli):
    before = contents(cli)
    yield
    assert contents(cli) == before


@pytest.fixture(autouse=True)
def files(cli):
    rng = np.random.default_rng(0)
    cli.write("a.npy", rng.normal(size=(3000, 2)))
    cli.write("query.npy", rng.normal(size=(5, 2)))
    for name in ("o.csv", "o.json", "o.npy", "model.csv"):
        cli.write(name, "earlier")


@pytest.mark.parametrize("output", ["o.csv", "o.json", "o.npy"])
@pytest.mark.parametrize("line", ["neighbors a.npy", *TWO_OUTPUTS])
def test_a_full_disk(cli, line, output):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    with nothing_changes(cli):
        said = cli.error(*line.split(), "-o", output, preexec_fn=limit_file_size)
    assert f"cannot write {output}: File too large" in said


@pytest.mark.parametrize("line", ["search query.npy a.npy --profile", *TWO_OUTPUTS])
def test_a_full_device(cli, line):
    with nothing_changes(cli):
        assert "No space left on device" in cli.error(*line.split(), "-o", "/dev/full")


@pytest.mark.parametrize("line", TWO_OUTPUTS)
def test_a_closed_pipe(cli, line):
    reader, writer = os.pipe()
    os.close(reader)
    with nothing_changes(cli), open(writer, "wb") as pipe:
        assert cli(*line.split(), "-q", stdout=pipe, status=-signal.SIGPIPE).stderr == ""
        said = cli.error(*line.split(), stdout=pipe, restore_signals=False)
    assert "cannot write to standard output: Broken pipe" in said


def test_the_summary_does_not_land_in_the_output_when_its_stream_is_closed(cli):
    wanted = cli("neighbors", "a.npy").stdout
    cli("neighbors", "a.npy", "-o", "o.csv", preexec_fn=lambda: os.close(2))
    assert (cli.folder / "o.csv").read_text() == wanted


def has_written(process):
    """Whether it holds a file open that has no name, or a draft's, and is not empty."""
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            name = link.readlink().name
            if name.startswith(("#", ".nearfar-")) and link.stat().st_size > 0:
                return True
    return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("line", ["distances a.npy -o o.csv", f"{TWO_OUTPUTS[1]} -o pipe"])
def test_a_signal_while_writing(cli, line, stop):
    os.mkfifo(cli.folder / "pipe")  # which nobody reads
    line = [cli.path, *line.split(), "-q", "--device", "cpu"]
    before = contents(cli)
    with subprocess.Popen(line, cwd=cli.folder) as process:
        while process.poll() is None and not has_written(process):
            time.sleep(0.001)
        process.send_signal(stop)
        assert process.wait(10) == (130 if stop == signal.SIGINT else -stop)
    # Some file systems have no nameless files.
    for draft in cli.folder.glob(".nearfar-*") if stop == signal.SIGKILL else ():
        draft.unlink()
    assert contents(cli) == before


@pytest.mark.parametrize("line", ["distances -", "paths -", "search query.npy -"])
def test_ctrl_c_while_reading(cli, line):
    line = [cli.path, *line.split(), "-o", "o.csv"]
    with (
        nothing_changes(cli),
        subprocess.Popen(line, cwd=cli.folder, stdin=subprocess.PIPE) as process,
    ):
        process.stdin.write(b"1,2\n" * 50_000)  # more than a pipe holds, so it is reading
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130


@pytest.mark.parametrize(
    "line",
    [
        "distances a.npy -o ./a.npy",
        "distances a.npy -o folder/../a.npy",
        "distances a.npy -o soft.npy",
        "distances soft.npy -o a.npy",
        "distances query.npy a.npy -o hard.npy",
        "distances a.npy --names o.csv -o o.csv",
        "distances folder -o folder/1.txt",
        "distances folder -o a.npy",
        "search query.npy a.npy -o query.npy",
        "kmeans a.npy --init o.csv -o o.csv",
        "kmeans a.npy --init o.csv --centers o.csv",
        "kmeans a.npy -k 2 --centers soft.npy",
        "assign a.npy o.csv -o o.csv",
        "pca a.npy -k 1 --names o.csv --components o.csv",
        "compat FpsCudaDTWThreshold -i folder -l 10 -t 10 -o a.npy",
    ],
)
def test_an_input_is_never_overwritten(cli, line):
    (cli.folder / "soft.npy").symlink_to("a.npy")
    (cli.folder / "hard.npy").hardlink_to(cli.folder / "a.npy")
    cli.write("folder/1.txt", "1\n")
    (cli.folder / "folder/timeSeries_0.txt").symlink_to("../a.npy")
    with nothing_changes(cli):
        assert "input" in cli.error(*line.split(), status=2)


def test_nor_through_a_standard_stream(cli):
    with nothing_changes(cli), (cli.folder / "a.npy").open("r+b") as file:
        assert "input" in cli.error("distances", "-", "-o", "a.npy", status=2, stdin=file)
        assert "input" in cli.error("distances", "a.npy", status=2, stdout=file)
    with (cli.folder / cli.write("folder/1.txt", "1\n")).open("a") as file, nothing_changes(cli):
        assert "input" in cli.error("distances", "folder", status=2, stdout=file)


def test_two_outputs_are_not_one_file(cli):
    line = TWO_OUTPUTS[0].split()
    with nothing_changes(cli), (cli.folder / "model.csv").open("a") as file:
        assert "different files" in cli.error(*line, "-o", "./model.csv", status=2)
        assert "different files" in cli.error(*line, status=2, stdout=file)


@pytest.mark.parametrize(
    "line",
    [
        "neighbors query.npy -o {}",
        "neighbors query.npy -o o.csv --plot {}",
        "kmeans a.npy -k 2 -o o.csv --centers {}",
        "pca a.npy -k 2 -o o.csv --components {}",
        "compat CalDTWDistMatrixMN -i_M signals -i_N signals -o {}",
    ],
)
@pytest.mark.parametrize(
    "path", ["/dev/fd/1", "/dev/stderr", "/proc/self/fd/{fd}", "/proc/{pid}/fd/{fd}", "link"]
)
def test_a_descriptor_is_appended_to(cli, line, path):
    cli.write("signals/timeSeries_0.txt", "1\n2\n")
    (cli.folder / "link").symlink_to("/dev/stdout")
    cli(*line.format("plain").split())
    log = cli.folder / cli.write("log", "earlier\n")
    with log.open("a") as file:
        words = line.format(path.format(fd=file.fileno(), pid=os.getpid())).split()
        streams = {"stdout": file, "stderr": file, "pass_fds": [file.fileno()]}
        subprocess.run([cli.path, *words], cwd=cli.folder, check=True, **streams)
        file.write("later\n")
    text = log.read_text()
    assert text.startswith("earlier\n")
    assert text.endswith("later\n")
    assert (cli.folder / "plain").read_text() in text


def test_a_descriptor_is_checked_like_a_file(cli):
    assert "cannot write /dev/fd/9" in cli.error("neighbors", "a.npy", "-o", "/dev/fd/9")
    for name, mode, status, said in [
        ("o.csv", "r", 1, "Bad file descriptor"),
        ("a.npy", "a", 2, "would overwrite an input"),
        ("model.csv", "a", 2, "must be different files"),
    ]:
        with nothing_changes(cli), (cli.folder / name).open(mode) as file:
            line = *TWO_OUTPUTS[0].split(), "-o", f"/dev/fd/{file.fileno()}"
            assert said in cli.error(*line, status=status, pass_fds=[file.fileno()])


def test_a_dangling_link_is_written_through(cli):
    (cli.folder / "links").mkdir()
    (cli.folder / "links/second.csv").symlink_to("../target.csv")
    (cli.folder / "first.csv").symlink_to("links/second.csv")
    line = "kmeans", "a.npy", "-k", 2
    both = *line, "-o", "first.csv", "--centers", "target.csv"
    assert "different files" in cli.error(*both, status=2)
    cli(*line, "-o", "first.csv")
    assert (cli.folder / "first.csv").is_symlink()
    assert (cli.folder / "target.csv").read_text() == cli(*line).stdout
    (cli.folder / "loop.csv").symlink_to("loop.csv")
    assert "symbolic links" in cli.error(*line, "-o", "loop.csv")


def truncate(path):
    os.truncate(path, 200)


def overwrite(path):
    with path.open("r+b") as file:
        file.seek(1000)
        file.write(bytes(8000))


def overwrite_and_keep_the_time(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace(path):
    path.with_name("new").write_text("other")
    path.with_name("new").replace(path)


def run_and_change(cli, line, change):
    """The command waits for `pipe` once it has opened big.npy, which changes meanwhile."""
    big = cli.folder / cli.write("big.npy", np.random.default_rng(0).normal(size=(100_000, 2)))
    os.mkfifo(cli.folder / "pipe")
    time.sleep(0.02)  # for the file system's clock to move on
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([cli.path, *line.split()], cwd=cli.folder, **streams) as run:
        with (cli.folder / "pipe").open("w") as pipe:
            change(big)
            pipe.write("0.5,1.5\n2.5,0.5\n")
        return *run.communicate(timeout=60), run.returncode


@pytest.mark.parametrize("change", [truncate, overwrite, overwrite_and_keep_the_time])
@pytest.mark.parametrize(
    "line", ["neighbors big.npy pipe", "distances big.npy pipe -o o.csv", "search pipe big.npy"]
)
def test_an_input_that_changes_is_an_error(cli, line, change):
    output, said, status = run_and_change(cli, line, change)
    assert (output, status) == ("", 1)
    assert "error: big.npy changed during the run" in said
    assert (cli.folder / "o.csv").read_text() == "earlier"


@pytest.mark.parametrize("change", [replace, Path.unlink, lambda path: path.chmod(0o400)])
def test_an_input_may_be_replaced_whole(cli, change):
    output, _, status = run_and_change(cli, "neighbors big.npy pipe", change)
    assert (output.count("\n"), status) == (100_001, 0)
