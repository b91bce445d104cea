"""No window across rows that the times show to be missing is reported by default."""

import numpy as np
import pytest

import nearfar as nf

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore:.*uneven time steps")
rng = np.random.default_rng(0)
WAVE = np.sin(np.arange(600) / 4) + rng.normal(0, 0.02, 600)
WAVE[450:455] += 0.3
WHOLE = pd.DataFrame({"time": pd.date_range("2024-03-01", periods=600, freq="h"), "x": WAVE})
HOLED = WHOLE.drop(range(200, 211)).reset_index(drop=True)
GAPPED = HOLED.x.where(HOLED.index != 200).to_numpy()
LACKS = "lacks 11 rows before position 200"


@pytest.fixture
def holed(cli):
    return cli.write("a.csv", HOLED.to_csv(index=False))


def positions(cli, *arguments):
    return list(map(int, cli.table(*arguments)["position"]))


def test_the_splice_is_no_discord(cli, holed):
    spliced, right = (nf.discords(x, 24).positions.tolist() for x in (HOLED.x.to_numpy(), GAPPED))
    assert 176 < spliced[0] < 200
    assert 415 < right[0] < 445
    arguments = "discords", holed, "--length", "1d"
    assert LACKS in cli.error(*arguments)
    assert "give --missing-rows gap to leave" in cli.error(*arguments)
    assert positions(cli, *arguments, "--missing-rows", "gap") == right
    assert positions(cli, *arguments, "--missing-rows", "ignore") == spliced
    loaded = nf.load(cli.folder / holed, content="series")
    for given in HOLED, HOLED.set_index("time").x, HOLED.astype({"time": str}), loaded:
        with pytest.raises(ValueError, match=LACKS):
            nf.discords(given, 24)
        assert nf.discords(given, 24, missing_rows="gap").positions.tolist() == right
        assert nf.discords(given, 24, missing_rows="ignore").positions.tolist() == spliced
    assert not np.isnan(loaded.data).any()


@pytest.mark.parametrize(("start", "spans"), [(176, False), (177, True), (199, True), (200, False)])
def test_a_search_stops_only_if_a_match_spans_the_hole(cli, holed, start, spans):
    query = HOLED.x.to_numpy()[start : start + 24]
    name = cli.write("q.npy", query)
    if not spans:
        assert positions(cli, "search", name, holed) == [start]
        assert nf.search(query, HOLED).positions.tolist() == [start]
        return
    assert LACKS in cli.error("search", name, holed)
    assert LACKS in cli.error("search", holed, "--query-at", start, "--length", 24)
    for call in nf.search, lambda query, series: nf.search_many([query[:3] * 0, query], series):
        with pytest.raises(ValueError, match=LACKS):
            call(query, HOLED)
    right = nf.search(query, GAPPED).positions.tolist()
    assert positions(cli, "search", name, holed, "--missing-rows", "gap") == right
    assert nf.search(query, HOLED, missing_rows="gap").positions.tolist() == right


def test_a_match_may_lack_one_row_in_twenty(cli):
    table, query = WHOLE.drop(200), np.delete(WAVE, 200)[190:210]
    name = cli.write("a.csv", table.to_csv(index=False))
    assert positions(cli, "search", cli.write("q.npy", query), name) == [190]
    assert nf.search(query, table).positions.tolist() == [190]
    assert "lacks 1 row before" in cli.error("search", cli.write("q.npy", query[1:]), name)
    with pytest.raises(ValueError, match="lacks 1 row before"):
        nf.search(query[1:], table)


def test_profiles_and_queries_hold_every_window(cli, holed):
    whole, query = cli.write("b.csv", WHOLE.to_csv(index=False)), cli.write("q.npy", WAVE[:24])
    assert LACKS in cli.error("matrix-profile", whole, holed, "--length", 24)
    assert LACKS in cli.error("search", query, holed, "--profile")
    holed_query = cli.write("c.csv", HOLED[:210].to_csv(index=False))
    assert LACKS in cli.error("search", holed_query, whole)
    found = cli.array("search", query, holed, "--profile", "--missing-rows", "gap")
    np.testing.assert_allclose(found, nf.distance_profile(WAVE[:24], GAPPED), atol=1e-6)
    for call, *arguments in [
        (nf.matrix_profile, WHOLE, 24, HOLED),
        (nf.distance_profile, WAVE[:24], HOLED),
        (nf.search, HOLED[:210], WHOLE),
    ]:
        with pytest.raises(ValueError, match=LACKS):
            call(*arguments)
    with pytest.raises(ValueError, match="must be 'gap' or 'ignore'"):
        nf.motifs(HOLED, 24, missing_rows="fill")


def test_a_query_has_no_gap_in_place_of_a_hole(cli, holed):
    query, gap = cli.write("q.csv", HOLED[190:210].to_csv(index=False)), ("--missing-rows", "gap")
    assert "in one piece" in cli.error("search", query, holed, *gap)
    with pytest.raises(ValueError, match="in one piece"):
        nf.search(HOLED[190:210], HOLED, missing_rows="gap")
    own = "search", holed, "--length", 24, *gap, "--query-at"
    assert LACKS in cli.error(*own, 190, "--profile")
    right = nf.search(HOLED[200:224], HOLED, query_at=200, missing_rows="gap")
    assert positions(cli, *own, 200) == right.positions.tolist()


PIECES = {"a": HOLED[:30], "b": HOLED[190:220]}
LONG = pd.concat([piece.assign(id=name) for name, piece in PIECES.items()], ignore_index=True)
DAILY = pd.to_datetime((LONG.time - LONG.time[0]) // pd.Timedelta("1h"), unit="D")
LONG_FORM = {"layout": "long"}
MANY = {
    "frames": (list(PIECES.values()), {}),
    "a dict": (PIECES, {}),
    "indexed frames": ([piece.set_index("time") for piece in PIECES.values()], {}),
    "indexed columns": ([WAVE[:30], PIECES["b"].set_index("time").x], {}),
    "long": (LONG, LONG_FORM),
    "long and shuffled": (LONG.sample(frac=1, random_state=0).sort_values("id"), LONG_FORM),
    "long with text": (LONG.astype({"time": str}), LONG_FORM),
    "long with date objects": (LONG.assign(time=DAILY.dt.date), LONG_FORM),
    "long with compact dates": (LONG.assign(time=DAILY.dt.strftime("%Y%m%d").map(int)), LONG_FORM),
    "columns": (PIECES["b"].assign(y=WAVE[:30])[["time", "y", "x"]], {"layout": "columns"}),
}


@pytest.mark.parametrize("form", MANY)
def test_each_of_many_queries_is_in_one_piece(cli, form):
    queries, options = MANY[form]
    lacks, series = "lacks 11 rows before position 10,.* in one piece", HOLED.x.to_numpy()
    for missing_rows in None, "gap":
        with pytest.raises(ValueError, match=lacks):
            nf.search_many(queries, series, missing_rows=missing_rows, **options)
    found = nf.search_many(queries, series, missing_rows="ignore", **options)
    assert [one.positions[0] for one in found] == [0, 190]
    if options:
        name = cli.write("q.csv", queries.to_csv(index=False))
    else:
        (cli.folder / (name := "queries")).mkdir()
        for own, piece in PIECES.items():
            cli.write(f"queries/{own}.csv", piece.to_csv(index=False))
    arguments = "search", name, cli.write("a.npy", series), "--many"
    arguments += ("--layout", options["layout"]) if options else ()
    assert "lacks 11 rows before position 10," in cli.error(*arguments)
    assert positions(cli, *arguments, "--missing-rows", "ignore") == [0, 190]


def test_queries_in_rows_have_their_times_in_the_headings(cli):
    rows = PIECES["b"].assign(y=WAVE[:30]).set_index("time").T
    with pytest.raises(ValueError, match="lacks 11 rows before position 10,"):
        nf.search_many(rows, WAVE)
    arguments = "search", cli.write("q.csv", rows.to_csv()), cli.write("a.npy", WAVE), "--many"
    assert "lacks 11 rows before position 10," in cli.error(*arguments)
    assert nf.search_many(rows.iloc[:, :10], WAVE)[1].positions.tolist() == [0]


def test_the_layout_describes_only_the_queries():
    long = pd.concat([WHOLE[:20].assign(site="a"), WHOLE[50:70].assign(site="b")])
    for series in WHOLE, WHOLE.set_index("time").x:
        found = nf.search_many(long, series, layout="long", id_column="site")
        assert [one.positions[0] for one in found] == [0, 50]


def test_a_refusal_names_the_time(cli, holed):
    said = f"{LACKS}, whose time is 2024-03-09 19:00:00,"
    assert said in cli.error("discords", holed, "--length", 24)
    for given in HOLED, nf.load(cli.folder / holed, content="series"):
        with pytest.raises(ValueError, match=said):
            nf.discords(given, 24)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_loaded_series_keeps_its_gaps(tmp_path, peer, suffix):
    peer("pyarrow")
    table, path = WHOLE.assign(x=WHOLE.x.mask(WHOLE.index == 5)), tmp_path / f"a.{suffix}"
    getattr(table, f"to_{suffix}")(path, index=False)
    loaded = nf.load(path, content="series")
    assert np.flatnonzero(np.isnan(loaded.data)).tolist() == [5]
    assert nf.search(WAVE[300:330], loaded).positions.tolist() == [300]
    with pytest.raises(ValueError, match="NaN"):
        nf.dtw(loaded, WAVE)


def test_queries_that_are_whole_pass():
    days = pd.bdate_range("2024-01-01", periods=40)
    long = pd.DataFrame({"id": np.repeat([7, 8], 40), "time": [*days, *days[::-1]], "x": WAVE[:80]})
    assert nf.search_many(long, WAVE, layout="long")[0].positions.tolist() == [0]
    short = PIECES["b"].assign(x=PIECES["b"].x[:10])  # it ends before the hole
    assert len(nf.search_many(short.assign(y=short.x * 2), WAVE, layout="columns")) == 2


def test_a_loaded_query_is_in_one_piece(cli):
    loaded = nf.load(
        cli.folder / cli.write("q.csv", PIECES["b"].to_csv(index=False)), content="series"
    )
    for given in loaded, [loaded]:
        with pytest.raises(ValueError, match="in one piece"):
            nf.search_many(given, WAVE)


@pytest.mark.parametrize("cut", [150, 200])
def test_a_hole_that_is_appended(cut):
    with pytest.raises(ValueError, match=LACKS):
        nf.matrix_profile(HOLED[:cut], 24).append(HOLED[cut:])
    longer = nf.matrix_profile(HOLED[:cut], 24, missing_rows="gap").append(HOLED[cut:])
    np.testing.assert_array_equal(longer.series, GAPPED)
    assert 415 < nf.discords(longer).positions[0] < 445


@pytest.mark.parametrize("batch", [1, 4])
@pytest.mark.parametrize("spelling", ["dates", "jittered", "compact"])
def test_holes_among_small_batches(batch, spelling):
    table = WHOLE.drop([*range(110, 120), 130])
    if spelling == "jittered":
        table["time"] += pd.to_timedelta(rng.integers(0, 600, len(table)), "s")
    if spelling == "compact":
        table["time"] = pd.to_datetime(table.index, unit="D").strftime("%Y%m%d").astype(int)
    table = table.reset_index(drop=True)

    def grown(**options):
        profile = nf.matrix_profile(table[:100], 8, **options)
        for at in range(100, 124, batch):
            profile = profile.append(table[at : at + batch])
        return np.flatnonzero(np.isnan(profile.series)).tolist()

    assert grown(missing_rows="gap") == [110, 120]
    assert grown(missing_rows="ignore") == []
    with pytest.raises(ValueError, match="lacks 10 rows before position 110"):
        grown()


def test_an_appended_night_is_no_hole():
    table = pd.DataFrame({"time": opening_hours(14, 2, ("9:30", "15:59"))}).assign(x=1.0)
    profile = nf.matrix_profile(table[:770], 8, missing_rows="gap").append(table[770:800])
    assert not np.isnan(profile.series).any()


def opening_hours(days, freq, *sessions):
    times = pd.date_range("2024-03-01", periods=days * 1440, freq="min", tz="America/New_York")
    times = times[(times.weekday < 5) & (times.minute % freq == 0)]
    return times[np.sort(np.concatenate([times.indexer_between_time(*own) for own in sessions]))]


def local_times(start, freq, zone, periods=600):
    return pd.date_range(start, freq=freq, periods=periods, tz=zone).tz_localize(None)


STEPS = np.arange(600)
ORDINARY = {
    "business days": pd.bdate_range("2024-01-01", periods=600).delete([40, 41, 300]),
    "month ends": pd.date_range("1970-01-01", periods=600, freq="ME"),
    "market hours": opening_hours(30, 15, ("9:30", "15:59")),
    "two market days": opening_hours(4, 5, ("9:30", "15:59")),
    "a lunch break": opening_hours(14, 5, ("9:00", "11:29"), ("12:30", "14:59")),
    "weekends off": opening_hours(40, 60, ("0:00", "23:59")),
    "summer time": pd.date_range("2024-03-01", "2024-11-09", freq="20min", tz="CET").tz_localize(
        None
    ),
    "spring alone": local_times("2024-03-20", "h", "Europe/Helsinki"),
    "an early spring": local_times("2026-03-05", "15min", "America/New_York"),
    "a southern spring": local_times("2024-10-05", "5min", "Australia/Sydney"),
    "spring on a Friday": local_times("2024-03-01", "h", "Asia/Jerusalem", 6000),
    "a wrong year": WHOLE.time.mask(STEPS == 99, WHOLE.time - pd.Timedelta("366D")),
    "a time far ahead": np.where(STEPS == 99, 5000, STEPS),
    "jitter": STEPS + rng.normal(0, 0.15, 600),
    "rounded": np.floor(STEPS + 0.5 + rng.normal(0, 0.2, 600)),
    "events": rng.exponential(size=600).cumsum(),
    "bursts": STEPS + 900 * (STEPS // 100),
    "seconds of the day": (80_000 + 60 * STEPS) % 86_400,
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_times_have_no_holes(cli, kind):
    table = pd.DataFrame({"time": ORDINARY[kind], "x": rng.normal(size=len(ORDINARY[kind]))})
    name = cli.write("a.csv", table.to_csv(index=False))
    found = cli.array("search", cli.write("q.npy", WAVE[:9]), name, "--profile")
    assert len(found) == len(nf.distance_profile(WAVE[:9], table)) == len(table) - 8


def test_a_hole_among_jittered_times():
    times = np.delete(STEPS + rng.normal(0, 0.05, 600), range(200, 211))
    with pytest.raises(ValueError, match=LACKS):
        nf.discords(HOLED.assign(time=times), 24)


MINUTES = pd.date_range("2024-03-01", periods=600, freq="min")
AMONG = {
    "a short first step": MINUTES.where(STEPS > 0, MINUTES[0] + pd.Timedelta("50s")),
    "a repeated first time": MINUTES.where(STEPS > 0, MINUTES[1]),
    "the end of summer time": local_times("2024-10-26 20:00", "min", "CET"),
    "midnight": (MINUTES + pd.Timedelta("18h")).strftime("%H:%M:%S"),
    "a wrong time": np.where(STEPS == 400, 5000, STEPS),
}


@pytest.mark.parametrize("kind", AMONG)
def test_other_odd_steps_hide_no_hole(cli, kind):
    table = HOLED.assign(time=np.delete(AMONG[kind], range(200, 211)))
    name = cli.write("a.csv", table.to_csv(index=False))
    assert LACKS in cli.error("matrix-profile", name, "--length", 24)
    with pytest.raises(ValueError, match=LACKS):
        nf.matrix_profile(table, 24)


def test_a_hole_after_the_first_row():
    with pytest.raises(ValueError, match="lacks 11 rows before position 1,"):
        nf.matrix_profile(HOLED[199:], 24)


@pytest.mark.parametrize("start", ["2024-03-20", "2024-10-20"])
def test_a_duration_across_summer_time(cli, start):
    table = WHOLE.assign(time=local_times(start, "h", "CET"))
    name = cli.write("a.csv", table.to_csv(index=False))
    assert positions(cli, "discords", name, "--length", "1d") == list(
        nf.discords(WAVE, 24).positions
    )


def test_the_repeated_hour_may_be_appended():
    table = WHOLE.assign(time=local_times("2024-10-20", "h", "CET"))
    assert table.time[170] == table.time[171]
    assert len(nf.matrix_profile(table[:171], 8).append(table[171:173]).series) == 173
    with pytest.raises(ValueError, match="append only later"):
        nf.matrix_profile(table[:100], 8).append(table[99:101])
