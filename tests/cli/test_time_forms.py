"""However times are written, they show an outage or are said to be unchecked."""

import numpy as np
import pytest

import nearfar as nf

pd = pytest.importorskip("pandas")
HOURS = pd.date_range("2023-12-01", periods=2500, freq="h")
MONTHS = pd.date_range("1990-01-01", periods=200, freq="MS")
QUARTERS = pd.period_range("1970", periods=200, freq="Q")
WEEKS = pd.period_range("2019", periods=200, freq="W")
DAYS = pd.date_range("2023-11-01", periods=200)
QUERY = np.array([1.0, 3, 2])
LACKS = "lacks 7 rows before position 90,"


def parts(times, *units):
    return {unit: getattr(times, unit) for unit in units}


HOURLY = [
    "%Y-%m-%d %H:%M:%S UTC",
    "%Y-%m-%d %H:%M:%S +0100 CET",
    "%Y-%m-%d %H:%M:%S,250",
    "%Y-%m-%dT%H",
    "%Y.%m.%d %H:%M",
    "%Y%m%d %H:%M:%S",
    "%Y%m%d %H%M%S",
    "%Y%m%dT%H%M%SZ",
    "%Y%m%d%H",
    "%Y%m%d%H%M",
    "%Y%m%d%H%M%S",
    "%a %b %e %H:%M:%S %Y",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%d/%b/%Y:%H:%M:%S -0700",
]
FORMS = {form: {"time": HOURS.strftime(form)} for form in HOURLY}
FORMS |= {
    form: {"date": MONTHS.strftime(form)} for form in ("%b %Y", "%b-%y", "%m/%Y", "%YM%m", "%Y%m")
}
FORMS |= {
    "quarters": {"date": QUARTERS},
    "quarters first": {"date": QUARTERS.strftime("Q%q %Y")},
    "under any heading": {"when": QUARTERS.astype(str)},
    "weeks": {"date": WEEKS},
    "ISO weeks": {"date": WEEKS.start_time.strftime("%G-W%V")},
    "durations": {"time": HOURS - HOURS[30]},
    "year and month": parts(MONTHS, "year", "month"),
    "named months": {"year": MONTHS.year, "month": MONTHS.strftime("%b")},
    "year to hour": parts(HOURS, "year", "month", "day", "hour"),
    "year to second": parts(HOURS, "year", "month", "day", "hour", "minute", "second"),
    "year to clock": parts(HOURS, "year", "month", "day") | {"time": HOURS.strftime("%H:%M")},
    "date and hour": parts(HOURS, "date", "hour"),
    "digits and clock": {"date": HOURS.strftime("%Y%m%d"), "time": HOURS.strftime("%H:%M")},
    "parts that add nothing": {"time": HOURS} | parts(HOURS, "year", "month"),
}


def table_of(times):
    table = pd.DataFrame(times)
    return table.assign(x=np.sin(table.index**2))


def ways_in(cli, table):
    name = cli.write("a.csv", table.to_csv(index=False))
    column = table.set_index(list(table.columns[:-1])).x
    return name, (table, column, nf.load(cli.folder / name, content="series"))


@pytest.mark.parametrize("form", FORMS)
def test_a_clean_recording_passes_in_silence(cli, form):
    name, ways = ways_in(cli, table_of(FORMS[form]))
    assert cli("discords", name, "--length", 8, "--quiet").stderr == ""
    for given in ways:
        assert np.isfinite(nf.distance_profile(QUERY, given)).all()


@pytest.mark.filterwarnings("ignore:.*uneven time steps")
@pytest.mark.parametrize("form", FORMS)
def test_an_outage_is_found(cli, form):
    name, ways = ways_in(cli, table_of(FORMS[form]).drop(range(90, 97)))
    assert LACKS in cli.error("matrix-profile", name, "--length", 8)
    for given in ways:
        with pytest.raises(ValueError, match=LACKS):
            nf.distance_profile(QUERY, given)


@pytest.mark.parametrize(
    "times",
    [
        {"time": HOURS.strftime("%Y-%m-%d %H:%M EST")},
        {"date": DAYS.strftime("%b-%d")},
        {"year": HOURS.year, "doy": HOURS.dayofyear, "hour": HOURS.hour},
        parts(HOURS, "month", "day", "hour"),
        parts(HOURS, "year", "month", "day") | {"time": 100 * HOURS.hour},
    ],
)
def test_other_times_are_said_to_be_unchecked(cli, times):
    table, said = table_of(times).drop(range(90, 97)), "not checked for missing rows"
    name, ways = ways_in(cli, table)
    assert said in cli("matrix-profile", name, "--length", 8).stderr
    assert said in cli("search", name, name, "--many", "--layout", "columns").stderr
    for given in ways:
        with pytest.warns(UserWarning, match=said):
            nf.distance_profile(QUERY, given)
    with pytest.warns(UserWarning, match=f"query has .*{said}"):
        nf.search(table, table.x.to_numpy())


def test_a_time_in_parts_is_written_and_found_whole(cli):
    table = table_of(FORMS["year to hour"])
    name, ways = ways_in(cli, table)
    query = table.x[30:40].to_numpy()
    assert cli.table("search", cli.write("q.npy", query), name)["time"] == ["2023 12 2 6"]
    for time in "2023 12 2 6", "2023-12-02 06:00":
        assert "positions 30 to" in cli("search", name, "--query-at", time, "--length", 9).stderr
    for given in ways[::2]:
        assert nf.search(query, given).to_frame("pandas").time[0] == "2023 12 2 6"
    with pytest.raises(ValueError, match=LACKS):
        nf.matrix_profile(table[:90], 8).append(table[97:99])


def test_the_first_row_may_lack_its_year(cli):
    table = table_of(FORMS["year to hour"]).astype({"year": "Int64"}).drop(range(90, 97))
    table.loc[0, "year"] = None
    assert LACKS in cli.error("matrix-profile", ways_in(cli, table)[0], "--length", 8)


def test_series_that_take_turns_under_times_in_parts():
    table = table_of(parts(HOURS.repeat(2), "year", "month", "day", "hour"))
    with pytest.raises(ValueError, match="tell several series apart"):
        nf.discords(table.assign(station=["a", "b"] * len(HOURS)), 8)
