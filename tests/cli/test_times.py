"""A recording's times get the same checks in a file, in what `load` gives, and in any frame."""

import io
import re
import warnings

import numpy as np
import pytest

import nearfar as nf

pd = pytest.importorskip("pandas")
ROWS = np.arange(120)
START = pd.Timestamp("2024-03-01 07:30")


def dated(form, unit="h"):
    return lambda steps: (START + pd.to_timedelta(steps, unit)).strftime(form)


SPELLINGS = {
    "ISO": {"time": dated("%Y-%m-%d %H:%M:%S")},
    "local": {"time": dated("%m/%d/%Y %H:%M")},
    "date and clock": {"date": dated("%Y-%m-%d"), "time": dated("%H:%M")},
    "compact": {"date": dated("%Y%m%d", "D")},
    "numbers": {"time": lambda steps: steps / 4},
    "nanoseconds": {"timestamp": lambda steps: 17 * 10**17 + 100 * steps},
    "counter": {"t": lambda steps: steps},
}
ORDERS = {
    "even": (ROWS, "a", None),
    "paused": (ROWS + 9 * (ROWS >= 70), "a", "uneven time steps, from .*, first at position 70"),
    "stacked": (ROWS % 60, np.where(ROWS < 60, "a", "b"), "start again at position 60"),
    "in turns": (ROWS // 2, np.where(ROWS % 2, "a", "b"), r"\(id\) seems to tell several series"),
}


def table_of(spelling, steps, ids="a"):
    times = {heading: spell(steps) for heading, spell in SPELLINGS[spelling].items()}
    return pd.DataFrame({**times, "id": ids, "x": np.random.default_rng(0).normal(size=len(steps))})


def ways_in(path, peer):
    """Each gives the recording."""
    yield lambda: nf.load(path, content="series")
    frame = pd.read_csv(path)
    frames = [frame]
    if frame.iloc[:, 0].dtype.kind not in "if" and len(frame.iloc[0, 0]) > len("07:30"):
        frames.append(frame.assign(**{frame.columns[0]: pd.to_datetime(frame.iloc[:, 0])}))
    for one in frames:
        yield lambda one=one: one
        yield lambda one=one: one.set_index(list(one.columns[:-1])).x
    yield lambda: peer("polars").read_csv(
        path, try_parse_dates=frame.iloc[0, 0] != "03/01/2024 07:30"
    )
    yield lambda: peer("pyarrow.csv").read_csv(path)


def said_by(way):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            nf.discords(way(), 8)
        except ValueError as error:
            return f"error: {error}"
    assert all(warning.filename == __file__ for warning in caught)
    return "".join(f"warning: {warning.message}" for warning in caught)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_way_in_says_the_same(cli, peer, spelling, order):
    steps, ids, expected = ORDERS[order]
    name = cli.write("a.csv", table_of(spelling, steps, ids).to_csv(index=False))
    refused = order in ("stacked", "in turns")
    command = cli("discords", name, "--length", 8, "--quiet", status=int(refused)).stderr
    match = re.search(expected or "^$", command)
    assert match, command
    for way in ways_in(cli.folder / name, peer):
        said = said_by(way)
        assert said.startswith("error" if refused else "warning") if expected else not said
        assert match[0] in said


def test_what_may_be_one_recording(cli, peer):
    clocks = table_of("date and clock", ROWS).drop(columns="date")
    days = START + pd.to_timedelta(ROWS, "D")
    parts = pd.DataFrame({"year": days.year, "month": days.month, "day": days.day, "x": clocks.x})
    for table, said in (clocks, "warning"), (parts, ""):
        name = cli.write("a.csv", table.to_csv(index=False))
        assert ("uneven" in cli("discords", name, "--length", 8).stderr) == bool(said)
        assert {said_by(way)[:7] for way in ways_in(cli.folder / name, peer)} == {said}
    halves = pd.concat([clocks.x[:60], clocks.x[60:].reset_index(drop=True)])
    assert said_by(lambda: halves) == ""


MONTHS = pd.date_range("1965-01-01", periods=len(ROWS), freq="MS")
HOURS = dated("%H:00")(ROWS + 18)


@pytest.mark.parametrize(
    ("columns", "warns"),
    [
        ({"date": MONTHS.strftime("%m/%d/%y")}, False),
        ({"date": dated("%d%m%Y", "D")(ROWS + 14)}, True),
        ({"time": dated("%H%M")(ROWS)}, True),
        ({"time": dated("%Y-%m-%d %H:%M")(np.r_[1, 0, ROWS[2:]])}, True),
        ({"date": dated("%Y-%m-%d", "D")(ROWS // 24), "time": HOURS}, True),
        ({"year": 1990 + ROWS // 4, "part": [f"Q{1 + row % 4}" for row in ROWS]}, True),
        ({"date": dated("%Y-%m-%d", "D")(ROWS), "sunrise": dated("%H:%M")(ROWS % 5)}, False),
    ],
)
def test_times_that_only_seem_to_start_again(cli, columns, warns):
    table = pd.DataFrame(columns).assign(x=np.sin(ROWS**2))
    said = cli("discords", cli.write("a.csv", table.to_csv(index=False)), "--length", 8).stderr
    assert ("uneven" in said) == warns


@pytest.mark.parametrize("start", [-9, 20])
@pytest.mark.parametrize("spelling", ["ISO", "numbers"])
def test_a_second_series_that_starts_elsewhere(cli, peer, spelling, start):
    table = table_of(spelling, np.r_[ROWS[:60], ROWS[:60] + start])
    name = cli.write("a.csv", table.to_csv(index=False))
    assert "start again at position 60" in cli.error("discords", name, "--length", 8)
    for way in ways_in(cli.folder / name, peer):
        assert "start again at position 60" in said_by(way)


def test_one_time_far_ahead_starts_nothing():
    table = table_of("numbers", np.where(ROWS == 60, 900, ROWS))
    assert said_by(lambda: table).startswith("warning")


def test_the_options_that_a_refusal_names(cli):
    name = cli.write("a.csv", table_of("counter", ROWS % 60).to_csv(index=False))
    assert "--time-column" in cli.error("dtw", name, name)
    assert "uneven" not in cli("dtw", name, name, "--time-column", "t").stderr
    loaded = nf.load(cli.folder / name, content="series", time_column="t")
    assert nf.dtw(loaded, loaded) == 0
    assert said_by(lambda: loaded).startswith("warning: series has uneven")


def test_a_counter_that_series_share_is_no_channel(cli):
    table = table_of("counter", *ORDERS["in turns"][:2])
    path = cli.folder / cli.write("a.csv", table.to_csv(index=False))
    assert nf.load(path, layout="long").data.shape == (2, 60)
    warming = table.assign(t=(ROWS**1.2 // 20))  # a temperature, which keeps no beat
    path = cli.folder / cli.write("a.csv", warming.to_csv(index=False))
    assert nf.load(path, content="series").columns == ["t", "x"]


def test_a_missing_time_is_passed_over(cli, peer):
    for spelling in "ISO", "numbers":
        table = table_of(spelling, ORDERS["paused"][0])
        table.loc[[0, 30], "time"] = None
        path = cli.folder / cli.write("a.csv", table[["id", "time", "x"]].to_csv(index=False))
        typed = table.assign(time=pd.to_datetime(table.time)) if spelling == "ISO" else table
        frames = table, typed, table.astype({"time": object}), peer("polars").read_csv(path)
        for given in *frames, peer("pyarrow").table(table), nf.load(path, content="series"):
            assert "first at position 70" in said_by(lambda given=given: given)


def test_months_are_even_from_february_on(cli, peer):
    months = pd.date_range("2023-02-01", periods=len(ROWS), freq="MS")
    table = table_of("compact", ROWS).assign(date=months)
    path = cli.folder / cli.write("a.csv", table.to_csv(index=False))
    assert {said_by(way) for way in ways_in(path, peer)} == {""}


def test_positions_count_the_rows_that_are_left():
    table = table_of("ISO", ROWS)
    table.loc[[0, 50], "x"] = np.nan
    for given in table, table.assign(time=pd.to_datetime(table.time)):
        with pytest.warns(UserWarning, match=r"position 49 \(2024-03-03 10:30:00\)"):
            nf.discords(given, 8, drop_missing=True)


@pytest.mark.parametrize("spelling", ["ISO", "date and clock"])
def test_appended_text_keeps_the_pace(spelling):
    table = pd.read_csv(io.StringIO(table_of(spelling, ROWS).to_csv(index=False)))
    profile = nf.matrix_profile(table[:100], 8)
    assert said_by(lambda: profile.append(table[100:])) == ""
    assert "append only later" in said_by(lambda: profile.append(table[50:]))
    if spelling == "ISO":
        assert "lacks 5 rows before position 100" in said_by(lambda: profile.append(table[105:]))


def test_a_date_keeps_its_clock(tmp_path, peer):
    table = table_of("date and clock", ROWS)
    table.to_csv(tmp_path / "a.csv", index=False)
    wanted = (table.date + " " + table.time)[40]
    for way in ways_in(tmp_path / "a.csv", peer):
        times = nf.search(table.x[40:50].to_numpy(), way()).to_frame("pandas").time
        assert times[0] in (wanted, wanted + ":00")


def test_a_long_frame_is_read_in_batches(peer):
    rows, rng = 70_000, np.random.default_rng(0)
    values = rng.integers(1, 90, (rows, 31)).astype(float)
    steps = np.arange(rows) + 9 * (np.arange(rows) >= 69_000)
    frame = pd.DataFrame(values).add_prefix("x").astype({"x3": "int16", "x4": "float32"})
    frame["time"] = np.datetime_as_string(np.datetime64("2024-03-01T00:00:00") + steps)
    arrow = peer("pyarrow").table(frame)
    for given in frame, peer("pyarrow").concat_tables([arrow[:999], arrow[999:]]):
        with pytest.warns(UserWarning, match="first at position 69000"):
            found = nf.search(values[-40:], given, normalize=None)
        assert (found.positions[0], found.distances[0]) == (rows - 40, 0)
