"""Published answers, through the command."""

import hashlib

import numpy as np
import pytest

SELECTION_SHA256 = "bea467d80e259c13c3863daa6311a48212d8a26164811308b6f9e74a185c43a6"


@pytest.fixture(scope="session")
def signals(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("signals")
    for index, signal in enumerate(np.load(shared_data / "nanopore/signals_10mer.npy").tolist()):
        (folder / f"timeSeries_{index}.txt").write_text("".join(f"{value}\n" for value in signal))
    return folder


def test_barcode_selection(cli, signals, shared_data, device):
    flags = ["-i", signals, "-l", 10, "-o", "picks.txt", "-t", 10, "--device", device]
    done = cli("compat", "FpsCudaDTWThreshold", *flags)
    written = (cli.folder / "picks.txt").read_bytes()
    assert written.endswith((shared_data / "nanopore/picks_10mer.txt").read_bytes())
    assert hashlib.sha256(written).hexdigest() == SELECTION_SHA256
    assert done.stdout.endswith("Final Pick Quantity: 21\n")
    assert f"on {device}" in done.stderr


def test_barcode_selection_by_sample(cli, shared_data, device):
    options = "--normalize z --cost absolute --precision single --threshold 16.273 --start 9383"
    picks = cli.table(
        "sample", shared_data / "nanopore/signals_10mer.npy", *options.split(), "--device", device
    )
    assert picks["index"] == (shared_data / "nanopore/picks_10mer.txt").read_text().split()


@pytest.mark.parametrize(
    ("files", "metric", "error"),
    [
        ("GunPoint_{}.ts", "euclidean", "13 of 150"),
        ("GunPoint_{}.ts", "dtw", "14 of 150"),
        ("ItalyPowerDemand_{}.ts", "euclidean", "46 of 1029"),
        ("ItalyPowerDemand_{}.ts", "dtw", "51 of 1029"),
        ("Coffee_{}.txt", "euclidean", "0 of 28"),
        ("Coffee_{}.txt", "dtw", "0 of 28"),
        ("PickupGestureWiimoteZ_{}.ts", "dtw", "15 of 50"),
        ("BasicMotions_{}.ts", "euclidean", "16 of 40"),
        ("BasicMotions_{}.ts", "dtw", "1 of 40"),
    ],
)
def test_nearest_neighbor_error(cli, shared_data, device, files, metric, error):
    test, train = (shared_data / "ucr" / files.format(part) for part in ("TEST", "TRAIN"))
    summary = cli("neighbors", test, train, "--metric", metric, "--device", device).stderr
    assert f"1-NN error: {error} " in summary
    assert f"on {device}" in summary


def test_tsv_and_ts_hold_the_same(cli, shared_data):
    from_ts, from_tsv = (
        cli("distances", shared_data / f"ucr/GunPoint_TRAIN.{kind}", "--radius", 0).stdout
        for kind in ("ts", "tsv")
    )
    assert from_ts == from_tsv


@pytest.mark.parametrize(
    ("name", "options", "read"),
    [
        ("tables/penguins.csv", "--layout rows --drop-missing", "342 series of 4 samples"),
        ("tables/airports.csv", "", "3376 series of 2 samples"),
        ("series/nyc_taxi.csv", "--layout columns", "1 series of 10320 samples"),
        ("series/co2.csv", "--layout columns --drop-missing", "missing cells: 59"),
    ],
)
def test_real_tables(cli, shared_data, name, options, read):
    assert read in cli("sample", shared_data / name, "--count", 1, *options.split()).stderr
