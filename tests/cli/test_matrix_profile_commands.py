"""nearfar matrix-profile, motifs and discords."""

import io

import numpy as np
import pytest

import nearfar as nf

pd = pytest.importorskip("pandas")
rng = np.random.default_rng(0)
LOAD = pd.DataFrame(
    {
        "time": pd.date_range("2024-03-01 07:30", periods=600, freq="30min").astype(str),
        "watts": np.where(np.arange(600) == 200, np.nan, rng.normal(size=600).cumsum().round(3)),
    }
)


@pytest.fixture
def load(cli):
    return cli.write("load.csv", LOAD.to_csv(index=False))


def assert_writes(cli, result, *arguments):
    frames = cli(*arguments).stdout, result.to_frame("pandas").to_csv(index=False)
    found, wanted = (
        pd.read_csv(io.StringIO(text), float_precision="round_trip") for text in frames
    )
    pd.testing.assert_frame_equal(found, wanted, check_exact=True, check_dtype=False)
    assert len(found) > 0
    return found


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("matrix-profile", {}),
        ("matrix-profile", {"k": 3, "normalize": "mean", "side": "left", "exclusion": 30}),
        ("motifs", {}),
        ("motifs", {"count": 5, "matches": 4, "max_distance": 2.5}),
        ("discords", {}),
        ("discords", {"count": 6, "side": "left"}),
        ("discords", {"side": "right", "warmup": 200}),
    ],
)
def test_the_command_writes_the_frame_of_python(cli, load, command, options):
    flags = [
        f"--{name}={value}".replace("_", "-").replace("--k=", "-k")
        for name, value in options.items()
    ]
    job = getattr(nf, command.replace("-", "_"))
    found = assert_writes(cli, job(LOAD, 24, **options), command, load, "--length", 24, *flags)
    assert found.time.tolist() == LOAD.time[found.position].tolist()


def test_a_join_gives_the_times_of_both(cli, load):
    other = LOAD[300:].assign(time=lambda frame: frame.time.str.replace("2024", "2025"))
    cli.write("other.csv", other.to_csv(index=False))
    wanted = nf.matrix_profile(LOAD, 24, other)
    found = assert_writes(cli, wanted, "matrix-profile", load, "other.csv", "--length", "12h")
    assert found.neighbor_time[310] == other.time[310]


def test_a_length_may_be_a_duration(cli, load):
    wanted = cli("discords", load, "--length", 48).stdout
    assert cli("discords", load, "--length", "1d").stdout == wanted
    text = (cli.folder / load).read_bytes()
    assert cli("discords", "-", "--length", "24 h", input=text).stdout == wanted
    assert "1.5 samples" in cli.error("discords", load, "--length", "45min")
    cli.write("uneven.csv", LOAD.drop(range(50, 400, 3)).to_csv(index=False))
    assert "even steps" in cli.error("discords", "uneven.csv", "--length", "1d")
    assert "no time column" in cli.error(
        "motifs", cli.write("x.npy", np.ones(99)), "--length", "1d"
    )


def test_arrays_in_and_out(cli):
    series = rng.normal(size=(300, 2)).cumsum(0)
    found = cli.array("matrix-profile", cli.write("x.npy", series), "--length", 10)
    wanted = nf.matrix_profile(series, 10)
    np.testing.assert_array_equal(found[:, 1:].T, [wanted.distances, wanted.indices])


@pytest.mark.parametrize("command", ["matrix-profile", "motifs", "discords"])
def test_a_window_that_cannot_be(cli, load, command):
    assert "--length is missing" in cli(command, load, status=2).stderr
    assert "--length" in cli(command, load, "--length", 2, status=2).stderr
    assert "not '3 days'" in cli(command, load, "--length", "3 days", status=2).stderr
    assert "too long: --length is 601, and load.csv" in cli.error(command, load, "--length", 601)
    assert "every window of load.csv" in cli.error(command, load, "--length", 450)


@pytest.mark.parametrize(
    ("headings", "form"),
    [
        ("time", "%m/%d/%Y %H:%M"),
        ("time", "%d/%m/%Y %H:%M:%S"),
        ("time", "%d.%m.%Y %H:%M"),
        ("time", "%-m/%-d/%y %-I:%M %p"),
        ("time", "%d-%b-%y %H:%M"),
        ("time", "%B %-d %Y %H:%M"),
        ("date,time", "%Y-%m-%d,%H:%M:%S"),
        ("date,time", '"%d.%m.%Y","%H:%M"'),
    ],
)
def test_dates_as_spreadsheets_write_them(cli, load, headings, form):
    times = pd.to_datetime(LOAD.time).dt.strftime(form)
    lines = [f"{headings},watts\n", *map("{},{}\n".format, times, LOAD.watts)]
    done = cli("discords", cli.write("a.csv", "".join(lines)), "--length", "12h")
    found, wanted = (
        pd.read_csv(io.StringIO(run.stdout))
        for run in (done, cli("discords", load, "--length", 24))
    )
    assert "uneven" not in done.stderr
    assert found.position.equals(wanted.position)
    assert found.time.tolist() == [
        time.replace(",", " ").replace('"', "") for time in times[found.position]
    ]
    holed = cli.write("b.csv", "".join(lines[:301] + lines[320:]))
    assert (
        "from 30 min to 10 h, first at position 300"
        in cli("discords", holed, "--length", 24).stderr
    )


def test_dates_that_are_days_or_months_give_no_duration(cli):
    rows = "".join(f"01/{at:02}/2024,{at * at % 7}\n" for at in range(1, 13))
    assert "even steps" in cli.error("discords", cli.write("a.csv", rows), "--length", "3d")


def test_series_that_take_turns_are_not_one_recording(cli):
    both = pd.concat([LOAD.assign(id="a"), LOAD.assign(id="b")]).sort_values("time", kind="stable")
    arguments = "discords", cli.write("a.csv", both.to_csv(index=False)), "--length", 24
    assert "column 2 (id) seems to tell several series apart" in cli.error(*arguments)
    assert "uneven" in cli(*arguments, "--columns", "watts").stderr


def test_series_that_follow_each_other_are_not_one_recording(cli):
    both = pd.concat([LOAD.assign(id="a"), LOAD.assign(id="b")], ignore_index=True)
    arguments = "discords", cli.write("a.csv", both.to_csv(index=False)), "--length", 24
    assert "start again at position 600 (2024-03-01 07:30:00)" in cli.error(*arguments)
    assert "uneven" in cli(*arguments, "--time-column", "time").stderr
    both["time"] = pd.to_datetime(both.time)
    for given in both, both.set_index("time").watts:
        with pytest.raises(ValueError, match="start again at position 600"):
            nf.discords(given, 24)
    with pytest.warns(UserWarning, match="uneven"):
        assert len(nf.discords(both, 24, time_column="time").positions) == 3


def test_clocks_may_start_again_and_dates_may_step_back(cli):
    for times in LOAD.time.str[11:], LOAD.time.where(LOAD.index != 300, LOAD.time[298]):
        name = cli.write("a.csv", LOAD.assign(time=times).to_csv(index=False))
        assert "uneven" in cli("discords", name, "--length", 24).stderr


@pytest.mark.parametrize("kind", ["loaded", "numbers", "texts"])
def test_an_overlap_is_not_appended(cli, kind):
    table = LOAD[201:].assign(time=np.arange(399) / 2) if kind == "numbers" else LOAD[201:]

    def part(rows):
        if kind != "loaded":
            return table[rows].reset_index(drop=True)
        name = cli.write("a.csv", table[rows].to_csv(index=False))
        return nf.load(cli.folder / name, content="series")

    profile = nf.matrix_profile(part(slice(300)), 24)
    assert len(profile.append(part(slice(300, None))).series) == 399
    with pytest.raises(ValueError, match="append only later samples"):
        profile.append(part(slice(290, None)))
