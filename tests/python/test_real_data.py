"""Published answers on real data."""

import subprocess
import sys

import numpy as np
import pytest

import nearfar as nf


@pytest.mark.parametrize(
    ("files", "euclidean_errors", "dtw_errors"),
    [
        ("GunPoint_{}.ts", 13, 14),
        ("ItalyPowerDemand_{}.ts", 46, 51),
        ("Coffee_{}.txt", 0, 0),
        ("PickupGestureWiimoteZ_{}.ts", None, 15),
        ("BasicMotions_{}.ts", 16, 1),
    ],
)
def test_ucr_errors(shared_data, device, files, euclidean_errors, dtw_errors):
    test, train = (nf.load(shared_data / "ucr" / files.format(part)) for part in ("TEST", "TRAIN"))
    for metric, errors in ("euclidean", euclidean_errors), ("dtw", dtw_errors):
        if errors is not None:
            nearest = nf.neighbors(test.data, train.data, metric=metric, device=device)
            assert np.sum(train.labels[nearest.indices[:, 0]] != test.labels) == errors


def select_as_published(signals, bases, factor, device):
    """With the rounding, threshold and first pick of FpsCudaDTWThreshold."""
    length = np.float32(signals.shape[1])
    means = signals.sum(axis=1, dtype=np.float64).astype(np.float32) / length
    deviations = signals.astype(np.float32) - means[:, None]
    squares = np.cumsum(deviations[:, ::-1] ** 2, axis=1, dtype=np.float32)[:, -1:]
    picks = nf.sample(
        deviations / np.sqrt(squares / length),
        threshold=np.float32(5.4159 * bases - 27.886 - factor),
        start=1804289383 % len(signals),
        cost="absolute",
        device=device,
    )
    return [str(pick) for pick in picks.indices]


def test_barcodes_of_10_bases(shared_data, device):
    folder = shared_data / "nanopore"
    picks = select_as_published(np.load(folder / "signals_10mer.npy"), 10, 10, device)
    assert picks == (folder / "picks_10mer.txt").read_text().split()


@pytest.mark.gpu
def test_100000_barcodes_of_24_bases(shared_data, tmp_path):
    folder, simulator = shared_data / "nanopore", shared_data.parent / "make_signals.py"
    if not simulator.exists():
        pytest.skip(f"there is no {simulator}")
    model, signals = folder / "template_median68pA.model", tmp_path / "signals.npy"
    subprocess.run([sys.executable, simulator, model, signals], check=True)
    picks = select_as_published(np.load(signals), 24, 50, "cuda")
    assert picks == (folder / "picks_24mer_100000.txt").read_text().split()
