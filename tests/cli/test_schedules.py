"""Outages are told from the pauses of a schedule, and from the spread of uneven times."""

import numpy as np
import pytest

import nearfar as nf

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore:.*uneven time steps")
rng = np.random.default_rng(0)
QUERY = np.array([0.0, 1.0])
HOLIDAYS = pd.to_datetime(["2024-03-11", "2024-03-29", "2024-04-01", "2024-05-01", "2024-11-04"])
HOLIDAYS = HOLIDAYS.append(pd.date_range("2024-12-24", periods=3))


def calendar(freq, *sessions, days=5, ahead="0h"):
    """A year, with both changes of the clocks. A day starts `ahead` of midnight."""
    times = pd.date_range("2024-01-01", "2025-01-10", freq=freq, tz="America/New_York")
    own = times.tz_localize(None) + pd.Timedelta(ahead)
    kept = np.sort(np.concatenate([own.indexer_between_time(*one) for one in sessions]))
    return times[kept[(own.weekday[kept] < days) & ~own[kept].normalize().isin(HOLIDAYS)]]


def gaps(times):
    table = pd.DataFrame({"timestamp": times, "x": np.sin(np.arange(len(times)))})
    profile = nf.distance_profile(QUERY, table, missing_rows="gap")
    return (np.flatnonzero(np.isinf(profile))[::2] + 1).tolist()


MARKET = calendar("5min", ("9:30", "15:59"))
LOCAL = MARKET.tz_localize(None)
SHOP = calendar("15min", ("9:00", "17:59"), days=6)
LATE = calendar("h", ("9:00", "20:59"), days=7)
LATE = LATE[(LATE.weekday == 3) | (LATE.hour < 18)]
TICKS = (
    MARKET.repeat(3) + pd.to_timedelta(rng.uniform(0, 300, 3 * len(MARKET)), "s")
).sort_values()
WEEKDAYS = pd.bdate_range("2024-01-01", "2026-01-01").difference(HOLIDAYS)
DAYS = pd.date_range("2000", "2020")
MINUTES = pd.date_range("2024-01-01", "2024-12-31", freq="5min")
NOON = abs(MINUTES.hour + MINUTES.minute / 60 - 12)
STEPS = np.arange(3000)
# The times, and how many rows an outage takes.
SCHEDULES = {
    "market hours": (MARKET, 24),
    "one bar": (MARKET, 1),
    "local times": (LOCAL, 24),
    "dates of day and month": (LOCAL.strftime("%d/%m/%Y %H:%M"), 24),
    "bare clocks": (LOCAL.strftime("%H:%M"), 3),
    "seconds from 1970": (MARKET.as_unit("s").asi8, 24),
    "nanoseconds": (MARKET.as_unit("ns").asi8, 24),
    "hourly bars": (calendar("h", ("10:00", "16:00")), 2),
    "a lunch break": (calendar("5min", ("9:00", "11:29"), ("12:30", "14:59")), 6),
    "short Saturdays": (SHOP[(SHOP.weekday < 5) | (SHOP.hour < 13)], 4),
    "late Thursdays": (LATE, 2),
    "all but weekends": (calendar("h", ("0:00", "23:59"), ahead="7h"), 24),
    "an hour's break": (calendar("10min", ("0:00", "22:59"), ahead="6h"), 12),
    "weekdays": (WEEKDAYS, 5),
    "numbered weekdays": ((WEEKDAYS - WEEKDAYS[0]).days + 45292, 5),
    "summers": (DAYS[DAYS.month.isin([5, 6, 7, 8])], 10),
    "daylight": (MINUTES[6 + 3 * np.sin(MINUTES.dayofyear / 58) > NOON], 12),
    "bursts": (STEPS + 900 * (STEPS // 100), 10),
    "ticks in market hours": (TICKS, 60),
    "events": (rng.exponential(size=3000).cumsum(), 100),
    "uneven polls": (rng.uniform(1, 10, 3000).cumsum(), 20),
    "events to the second": (rng.exponential(1.5, 3000).cumsum().astype(int), 100),
    "a slower pace": (np.r_[STEPS, 3000 + 3 * STEPS[:500]], 40),
    "ten rows a second": (STEPS // 10, 100),
}


@pytest.mark.parametrize("kind", SCHEDULES)
def test_only_the_outage_is_a_hole(kind):
    times, rows = SCHEDULES[kind]
    assert gaps(times) == []
    start = 1033 if len(times) > 2000 else 203
    assert gaps(pd.Index(times).delete(range(start, start + rows))) == [start]


def without(times, first, last):
    kept = times[(times < first) | (times > last)]
    return kept, int(kept.searchsorted(pd.Timestamp(first)))


@pytest.mark.parametrize(
    ("first", "last", "rows"),
    [
        ("2024-06-11 11:00", "2024-06-11 12:59", 24),
        ("2024-06-11 13:00", "2024-06-11 23:59", 36),
        ("2024-06-10 00:00", "2024-06-10 11:29", 24),
        ("2024-06-14 14:00", "2024-06-14 23:59", 24),
        ("2024-03-15 15:00", "2024-03-15 23:59", 12),  # not summer time
        ("2024-10-14 00:00", "2024-10-14 10:29", 12),
        ("2024-04-30 13:00", "2024-04-30 23:59", 36),  # before a holiday
        ("2024-06-11 11:00", "2024-06-12 10:59", 78),
        ("2024-06-10 00:00", "2024-06-13 23:59", 312),
        ("2024-06-10 00:00", "2024-06-21 23:59", 780),
    ],
)
def test_the_rows_that_the_schedule_has_are_counted(cli, first, last, rows):
    times, start = without(LOCAL, first, last)
    table = pd.DataFrame({"time": times, "x": rng.normal(size=len(times))})
    name, query = cli.write("a.csv", table.to_csv(index=False)), table.x[start - 9 : start + 9]
    lacks = f"lacks {rows} rows before position {start},"
    arguments = "search", cli.write("q.npy", query.to_numpy()), name
    assert lacks in cli.error(*arguments)
    assert cli.table(*arguments, "--missing-rows", "ignore")["position"] == [str(start - 9)]
    with pytest.raises(ValueError, match=lacks):
        nf.search(query.to_numpy(), table)
    assert nf.search(table.x[70:90].to_numpy(), table).positions.tolist() == [70]  # over a night


@pytest.mark.parametrize("form", ["one", "profile", "folder", "long", "columns"])
def test_a_query_has_the_schedule_of_the_series(cli, form):
    table = pd.DataFrame({"time": LOCAL, "x": rng.normal(size=len(LOCAL))})
    name = cli.write("a.csv", table.to_csv(index=False))
    options = {"layout": form} if form in ("long", "columns") else {}
    flags = {"one": [], "profile": ["--profile"], "folder": ["--many"]}.get(
        form, ["--many", "--layout", form]
    )
    (cli.folder / "queries").mkdir()

    def command(query):
        file = cli.write("queries/q.csv", query.assign(id="a").to_csv(index=False))
        return "search", "queries" if form == "folder" else file, name, *flags

    def call(query, series):
        if form in ("one", "profile"):
            return nf.search(query, series)
        return nf.search_many(query.assign(id="a") if options else [query], series, **options)[0]

    for start in 70, 380:  # over a night, and over a weekend
        query = table[start : start + 20]
        for series in (
            table,
            table.set_index("time").x,
            nf.load(cli.folder / name, content="series"),
        ):
            assert call(query, series).positions.tolist() == [start]
        found = cli.table(*command(query))
        assert found["position"][np.argmin(list(map(float, found["distance"])))] == str(start)
    night = table[70:90]
    for query in night.drop(range(78, 82)), night.assign(time=night.time - pd.Timedelta("3h")):
        assert "in one piece" in cli.error(*command(query))
        with pytest.raises(ValueError, match="in one piece"):
            call(query, table)


def test_a_weekday_has_its_own_hours():
    times, start = without(LATE.tz_localize(None), "2024-06-13 18:00", "2024-06-13 23:59")
    assert gaps(times) == [start]


@pytest.mark.parametrize("share", [0.05, 0.15, 0.3])
def test_a_grid_proves_an_outage_however_many_rows_are_lost(share):
    kept = STEPS[(np.random.default_rng(1).random(3000) > share) & (abs(STEPS - 2000) > 2)]
    table = pd.DataFrame({"time": MINUTES[kept], "x": np.sin(kept)})
    profile = nf.distance_profile(QUERY, table, missing_rows="gap")
    assert np.isinf(profile[kept.searchsorted(2000) - 1])
    assert np.isfinite(profile[1:][kept[2:] - kept[:-2] == 2]).all()


def test_many_lost_bars_do_not_hide_the_schedule():
    lost = np.flatnonzero((LOCAL.hour == 12) & (rng.random(len(LOCAL)) < 0.3))
    lost = lost[np.diff(lost, prepend=0) > 2]
    found = gaps(LOCAL.delete(lost))
    assert set(found) <= set(lost - np.arange(len(lost)))
    assert len(found) > 0.9 * len(lost) > 365


@pytest.mark.parametrize("start", ["2024-01-04", "2024-01-05", "2024-03-28", "2024-04-30"])
def test_a_pause_among_the_first_steps_is_not_the_pace(start):
    times = WEEKDAYS[start <= WEEKDAYS]
    assert gaps(times) == []
    assert gaps(times.delete(range(200, 205))) == [200]


def test_without_a_schedule_a_day_is_no_holiday():
    assert gaps(DAYS[:300].delete([100, 107])) == [100, 106]


def test_a_short_recording_may_hold_one_weekend():
    hours = pd.date_range("2024-06-05", "2024-06-12", freq="h")
    assert gaps(hours[hours.weekday < 5]) == []
    assert gaps(hours[~hours.weekday.isin([3, 4])]) == [24]


def test_an_outage_among_more_uneven_steps_than_are_listed():
    assert gaps(np.delete(rng.exponential(size=10**6).cumsum(), range(900, 1900))) == [900]


def test_an_outage_in_market_hours_that_is_appended():
    times, start = without(MARKET.tz_localize(None)[:900], "2024-01-12 11:00", "2024-01-12 12:59")
    table = pd.DataFrame({"time": times, "x": rng.normal(size=len(times))})
    with pytest.raises(ValueError, match=f"lacks 24 rows before position {start},"):
        nf.matrix_profile(table[:start], 8).append(table[start : start + 1])
