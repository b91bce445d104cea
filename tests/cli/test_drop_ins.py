"""The barcode programs' formats, and the faults that their stand-ins must not have."""

import numpy as np
import pytest

FIRST_RANDOM_NUMBER = 1804289383
KEEP_ALL = 1000  # a factor that makes the threshold negative


def write_signals(cli, folder, signals, root="timeSeries"):
    for index, values in enumerate(signals):
        cli.write(f"{folder}/{root}_{index}.txt", "".join(f"{value}\n" for value in values))


def normalized(values):
    values = np.float32(values)
    length = np.float32(len(values))
    deviations = values - np.float32(values.sum(dtype=np.float64)) / length
    squares = np.cumsum((deviations * deviations)[::-1], dtype=np.float32)[-1]
    return deviations / np.sqrt(squares / length)


def as_line(values):
    return "".join(f"{value:f} " for value in values) + "\n"


def select(cli, factor, *more, **options):
    flags = ["-t", factor, "-o", "out.txt", "-l", 6, "-i", "in", *more]
    return cli("compat", "FpsCudaDTWThreshold", *flags, **options)


def picks_of(cli):
    return [int(word) for word in (cli.folder / "out.txt").read_text().splitlines()[-1].split()]


def random_signals(count, lengths=(8, 9)):
    rng = np.random.default_rng(count)
    return [rng.integers(300, 700, rng.integers(*lengths)) for _ in range(count)]


def test_selection_follows_the_chain_rule(cli):
    signals = random_signals(25, (8, 12))
    write_signals(cli, "in", signals)
    done = select(cli, 0.5)

    series = [normalized(values) for values in signals]
    threshold = np.float32(5.4159 * 6 - 27.886 - 0.5)
    picks = [FIRST_RANDOM_NUMBER % 25]
    live = [index for index in range(25) if index not in picks]
    while live:
        far = {index: cli.dtw(series[picks[-1]], series[index], "absolute") for index in live}
        live = [index for index in live if far[index] >= threshold]
        if live:
            picks.append(max(live, key=far.get))
            live.remove(picks[-1])
    assert 2 < len(picks) < 25
    assert (cli.folder / "out.txt").read_text() == (
        "###Selected Time Series###\n"
        + "".join(as_line(series[index]) for index in picks)
        + "###Selected Index###\n"
        + "".join(f"{index} " for index in picks)
    )
    assert done.stdout.endswith(f"Final Pick Quantity: {len(picks)}\n")
    assert sorted(path.name for path in cli.folder.iterdir()) == ["in", "out.txt"]


@pytest.mark.parametrize("count", [1, 5])
def test_all_candidates_can_be_picked(cli, count):
    write_signals(cli, "in", random_signals(count))
    select(cli, KEEP_ALL)
    assert sorted(picks_of(cli)) == list(range(count))


def test_copies_of_the_first_pick_shift_no_index(cli):
    signals = [[1, 2, 3, 4, 5, 6]] * 7
    signals[6] = [6, 5, 4, 3, 2, 1]
    write_signals(cli, "in", signals)
    select(cli, 4)
    assert picks_of(cli) == [FIRST_RANDOM_NUMBER % 7, 6]


def test_long_series_are_not_cut(cli):
    signals = random_signals(2, (2500, 2501))
    write_signals(cli, "in", signals)
    select(cli, KEEP_ALL)
    lines = (cli.folder / "out.txt").read_text().splitlines(keepends=True)
    assert lines[1:3] == [as_line(normalized(signals[index])) for index in picks_of(cli)]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("timeSeries_4.txt", "1\n2\n", "in has no timeSeries_3.txt"),
        ("timeSeries_1.txt", "0.1\n" * 7, "in/timeSeries_1.txt is constant"),
        ("timeSeries_1.txt", "", "in/timeSeries_1.txt is empty"),
        ("timeSeries_1.txt", "1\nx\n3\n", "in/timeSeries_1.txt, line 2, column 0: 'x'"),
        ("timeSeries_1.txt", "x\n2\n3\n", "in/timeSeries_1.txt, line 1, column 0: 'x'"),
        ("timeSeries_1.txt", "1\nnan\n3\n", "line 2, column 0: the value is missing"),
        ("timeSeries_1.txt", "1\n1e39\n", "too large for float32"),
        ("timeSeries_1.txt", "1e30\n-1e30\n", "variance that float32 cannot hold"),
    ],
)
def test_a_failure_is_reported_and_removes_stale_output(cli, name, content, said):
    write_signals(cli, "in", random_signals(3))
    cli.write(f"in/{name}", content)
    cli.write("out.txt", "stale")
    error = select(cli, 1, status=1).stderr
    assert said in error
    assert "--" not in error
    assert not (cli.folder / "out.txt").exists()


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("FpsCudaDTWThreshold -i in -l 6 -o out.txt", "-t is missing"),
        ("FpsCudaDTWThreshold -i in -l six -t 1 -o out.txt", "-l must be a whole number"),
        ("FpsCudaDTWThreshold -x -i in -l 6 -t 1 -o out.txt", "-x is no flag"),
        ("CalDTWDistMatrixMN -i_M in -i_N -o out.txt", "-i_N needs a value"),
        ("CalDTWDistMatrixMNSigroot -i_M in -i_N in -o out.txt", "-sig_root is missing"),
    ],
)
def test_wrong_usage_removes_stale_output(cli, line, said):
    cli.write("out.txt", "stale")
    assert said in cli.error("compat", *line.split(), status=2)
    assert not (cli.folder / "out.txt").exists()


def test_output_may_lie_among_the_inputs_but_not_be_one(cli):
    write_signals(cli, "in", random_signals(3))
    select(cli, 1, "-o", "in/out_1.txt")
    assert "overwrite an input" in select(cli, 1, "-o", "in/timeSeries_1.txt", status=2).stderr
    assert (cli.folder / "in/timeSeries_1.txt").exists()


def test_distance_matrix_through_its_link(cli, build_dir, device):
    rows, columns = random_signals(11, (5, 12)), random_signals(3, (5, 12))
    write_signals(cli, "m", rows)
    write_signals(cli, "n", columns)
    cli.path = build_dir / "libexec/nearfar/CalDTWDistMatrixMN"
    cli("-o", "out.txt", "-i_N", "n", "-i_M", "m", "--device", device, "--threads", 2)
    assert (cli.folder / "out.txt").read_text() == "".join(
        as_line(cli.dtw(normalized(x), normalized(y), "absolute") for y in columns) for x in rows
    )


def test_sig_root_chooses_the_files(cli):
    write_signals(cli, "in", random_signals(4))
    write_signals(cli, "in", [[0, 2], [2, 0]], root="read")
    flags = ["-i_M", "in", "-i_N", "in", "-sig_root", "read", "-o", "out.txt"]
    cli("compat", "CalDTWDistMatrixMNSigroot", *flags)
    assert (cli.folder / "out.txt").read_text() == "0.000000 4.000000 \n4.000000 0.000000 \n"
