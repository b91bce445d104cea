"""Simulating and sorting raw reads, in memory and from files."""

import uuid
from itertools import pairwise

import numpy as np
import pytest

import nearfar as nf
from barcode_support import LEVELS, random_bases, read_of
from nearfar import _raw_formats, _reads
from support import assert_same

KIT = nf.barcodes.design(40, 24, pore_model=LEVELS, rounds=5)
PARTS = ("barcodes", "scores", "margins", "starts", "ends")


def demux(signals, kit=KIT, **options):
    return nf.barcodes.demux(signals, kit, pore_model=LEVELS, **options)


def simulate(reads, **options):
    return nf.barcodes.simulate(KIT, reads, pore_model=LEVELS, **{"insert": 200} | options)


def assert_same_calls(found, wanted):
    for part in PARTS:
        np.testing.assert_array_equal(getattr(found, part), getattr(wanted, part))
    assert found.reasons.tolist() == wanted.reasons.tolist()


def test_reads_of_another_simulator(device):
    rng = np.random.default_rng(0)
    for side, ends in enumerate([(True, False), (False, True)]):
        made = [read_of(rng, *(one * shown for shown in ends)) for one in KIT.sequences]
        calls = demux([signal for signal, _ in made], device=device)
        assert calls.barcodes.tolist() == list(range(40))
        assert np.median(abs(calls.starts - [starts[side] for _, starts in made])) < 15
        assert abs(np.median(calls.ends - calls.starts) - 28 * 9) < 25


def test_each_reason(device):
    rng = np.random.default_rng(1)
    first, second = KIT.sequences[:2]
    twin = first[:-1] + ("A" if first[-1] != "A" else "T")
    whole = read_of(rng, second, second)[0]
    reads = {
        "": [whole, np.append(whole, [np.nan] * 5000), (8 * whole + 99).astype(np.int16)],
        "too_short": [whole[:50], []],
        "damaged": [np.full(5000, 90.0), whole * np.nan, np.append(np.inf, whole[:2000])],
        "no_barcode": [read_of(rng, None)[0], rng.normal(90, 12, 6000)],
        "other_barcode": [read_of(rng, *[random_bases(rng, 24)] * 2)[0]],
        "ends_disagree": [read_of(rng, *KIT.sequences[2:4])[0]],
        "ambiguous": [read_of(rng, first)[0]],
    }
    signals = [signal for own in reads.values() for signal in own]
    calls = demux(signals, [*KIT.sequences, twin], min_margin=15, device=device)
    assert calls.reasons.tolist() == [reason for reason, own in reads.items() for _ in own]
    assert calls.barcodes.tolist() == [1] * 3 + [-1] * (len(signals) - 3)
    assert calls.scores[0] == calls.scores[1]


@pytest.mark.parametrize("flanks", ["native", "rapid", ("GGTGCTGAAGAAAG", "TTAACCTTAG")])
def test_a_simulated_run(device, flanks):
    made = simulate(900, foreign=0.2, blank=0.2, flanks=flanks)
    calls = demux(made.signals, flanks=flanks, device=device, threads=3)
    is_own = made.barcodes >= 0
    assert 0.5 < is_own.mean() < 0.7
    assert np.mean(calls.barcodes[is_own] == made.barcodes[is_own]) > 0.95
    assert ((calls.barcodes < 0) | (calls.barcodes == made.barcodes))[is_own].all()
    assert np.mean(calls.barcodes[~is_own] >= 0) < 0.02
    few = demux(made.signals[500:], flanks=flanks, device="cpu", threads=1, memory_limit=4 << 20)
    for part in PARTS:
        np.testing.assert_array_equal(getattr(few, part), getattr(calls, part)[500:])


def test_a_read_depends_on_its_seed_and_number_alone():
    few, more = simulate(3, threads=1), simulate(200, threads=2)
    assert_same(few.signals[2], more.signals[2])
    assert len(few.signals[2]) != len(simulate(3, seed=1).signals[2])


def test_every_form_of_collection(tmp_path, peer):
    signals = simulate(6).signals
    wanted, offsets = demux(signals), np.cumsum([0, *map(len, signals)])
    padded = np.full((6, max(map(len, signals))), np.nan, np.float32)
    for row, (first, end) in zip(padded, pairwise(offsets), strict=True):
        row[: end - first] = np.concatenate(signals)[first:end]
    np.save(tmp_path / "reads.npy", padded)
    frame = peer("pandas").DataFrame({"name": list("abcdef"), "signal": signals})
    ragged = nf.Ragged(np.concatenate(signals), offsets)
    for form in padded, ragged, iter(signals), nf.load(tmp_path / "reads.npy"), frame:
        assert_same_calls(demux(form), wanted)
    assert demux(frame).to_frame().read_id.tolist() == list("abcdef")
    assert len(demux([]).barcodes) == 0
    with pytest.raises(ValueError, match="signal 0 must be a host array of one dimension"):
        demux(signals[0])
    with pytest.raises(TypeError, match="demux_files takes paths"):
        demux("reads.pod5")


def test_calls_draw(peer):
    peer("matplotlib").use("agg")
    made = simulate(60, blank=0.2)
    calls = demux(made.signals)
    heights = [bar.get_height() for bar in calls.plot().patches]
    assert heights == [np.count_nonzero(calls.barcodes == at) for at in range(40)]
    read = int(calls.barcodes.argmax())
    assert calls.plot(made.signals, read=read).patches[0].get_x() == calls.starts[read]
    assert "no_barcode" in calls.plot(made.signals, read=calls.barcodes.argmin()).get_title()
    assert_same(made.plot(read=2).lines[0].get_ydata()[:99], made.signals[2][:99])
    peer("matplotlib.pyplot").close("all")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder of one run in each format, and its calls. The last read has only a far barcode."""
    pytest.importorskip("pod5"), pytest.importorskip("pyslow5")
    long_read = read_of(np.random.default_rng(0), None, KIT.sequences[7], insert=40_000)[0]
    signals = [np.rint(8 * one) / 8 for one in [*simulate(120).signals, long_read]]
    reads = [_reads.Read(str(uuid.UUID(int=at)), len(one), one) for at, one in enumerate(signals)]
    folder = tmp_path_factory.mktemp("run")
    (folder / "pass").mkdir()
    _raw_formats._write_slow5(folder / "a.blow5", reads)
    _raw_formats._write_slow5(folder / "b.slow5", reads)
    _raw_formats._write_pod5(folder / "pass" / "c.POD5", reads)
    return folder, demux(signals)


def test_a_folder_of_files(run):
    folder, wanted = run
    assert wanted.barcodes[-1] == 7
    assert wanted.starts[-1] > 300_000
    calls = nf.barcodes.demux_files([folder, folder / "a.blow5"], KIT, pore_model=LEVELS)
    assert calls.read_ids.tolist() == [str(uuid.UUID(int=at)) for at in range(121)] * 3
    for part in PARTS:
        np.testing.assert_array_equal(getattr(calls, part), np.tile(getattr(wanted, part), 3))


def test_damaged_files_are_named_and_the_run_goes_on(run, tmp_path):
    folder, wanted = run
    blow5, pod5 = (folder / "a.blow5").read_bytes(), (folder / "pass" / "c.POD5").read_bytes()
    files = {"1.blow5": blow5[:100_000], "2.pod5": pod5[:100_000], "3.blow5": b"", "4.pod5": pod5}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.warns(UserWarning, match="is damaged") as said:
        calls = nf.barcodes.demux_files(tmp_path, KIT, pore_model=LEVELS)
    assert [str(one.message).split()[0] for one in said] == [
        str(tmp_path / name) for name in list(files)[:3]
    ]
    assert said[0].filename == __file__
    saved = len(calls.barcodes) - 121
    assert saved > 10
    assert_same(calls.barcodes, np.append(wanted.barcodes[:saved], wanted.barcodes))


def test_paths_that_hold_no_reads(tmp_path):
    (tmp_path / "old.fast5").touch()
    with pytest.raises(ValueError, match="pod5 convert fast5"):
        nf.barcodes.demux_files(tmp_path, KIT, pore_model=LEVELS)
    with pytest.raises(FileNotFoundError, match=r"none\.pod5"):
        nf.barcodes.demux_files(tmp_path / "none.pod5", KIT, pore_model=LEVELS)


def test_files_over_dask(run, tmp_path, peer):
    peer("distributed")
    from distributed_support import local_client, nd

    (tmp_path / "empty.blow5").touch()
    paths = [run[0] / "a.blow5", tmp_path, run[0] / "b.slow5"]
    with local_client(2), pytest.warns(UserWarning, match="empty.blow5 is damaged"):
        calls = nd.demux(paths, KIT, pore_model=LEVELS)
    np.testing.assert_array_equal(calls.scores, np.tile(run[1].scores, 2))
    assert calls.names == KIT.names


def test_real_reads(shared_data, peer):
    peer("pod5"), peer("pyslow5")
    data = shared_data / "nanopore"
    calls = nf.barcodes.demux_files(
        data / "r9_native_52.blow5",
        data / "native_96.fasta",
        pore_model=data / "template_median68pA.model",
    )
    found = {name[:8]: called for name, called in zip(calls.read_ids, calls.barcodes, strict=True)}
    labelled = "618f68a6", "63c20e8e", "9bfcf22c", "5ce8d6ab", "424bfd6b", "177c3867"
    assert [found[name] for name in labelled] == [0, 0, 1, 1, 2, 2]
    assert calls.counts[:12].sum() == calls.counts.sum() >= 26
    calls = nf.barcodes.demux_files(
        data / "r10_rapid_groups.pod5",
        data / "rapid_96.fasta",
        pore_model=data / "r10.4.1_9mer_levels.txt.gz",
        flanks="rapid",
    )
    assert sorted(calls.barcodes) == [-1, 42, 42, 42, 42]
