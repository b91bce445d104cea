"""Designing and checking kits, and the files of kits and pore models."""

import gzip
import pickle
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

import nearfar as nf
from barcode_support import (
    FRONT,
    KMERS,
    LEVELS,
    MODEL_TEXT,
    REAR,
    K,
    levels_of,
    random_bases,
    turned,
)

SAMPLES = Path(__file__).parent.parent / "samples"


def design(count=20, length=20, **options):
    return nf.barcodes.design(count, length, **{"pore_model": LEVELS, "rounds": 10} | options)


def check(kit, **options):
    return nf.barcodes.check(kit, **{"pore_model": LEVELS, "reads": 50} | options)


def edits(a, b):
    row = list(range(len(b) + 1))
    for i, base in enumerate(a, 1):
        last, row = row, [i]
        for j, other in enumerate(b):
            row.append(min(last[j] + (base != other), last[j + 1] + 1, row[j] + 1))
    return row[-1]


def least_edit(sequences):
    return min(
        edits(a, other)
        for at, a in enumerate(sequences)
        for other in [*sequences[:at], *map(turned, sequences[: at + 1])]
    )


def has_hairpin(barcode, stem):
    whole, own = FRONT + barcode + REAR, range(len(FRONT), len(FRONT) + len(barcode))
    return any(
        whole[j : j + stem] == turned(whole[i : i + stem])
        and any(at in own for at in (i, i + stem - 1, j, j + stem - 1))
        for i in range(len(whole))
        for j in range(i + stem + 3, len(whole) - stem + 1)
    )


def test_a_kit_meets_its_constraints():
    kit = design(24, gc=(0.45, 0.55), max_repeat=2, max_stem=4, min_edit=8, avoid=["GGW", "AAC"])
    assert kit.names == [f"BC{at:02}" for at in range(1, 25)]
    assert kit.least_edit == least_edit(kit.sequences) >= 8
    for barcode, forward, reverse in zip(kit.sequences, kit.forward, kit.reverse, strict=True):
        assert (forward, reverse) == (FRONT + barcode + REAR, turned(forward))
        assert 9 <= len(re.findall("[GC]", barcode)) <= 11
        assert not re.search(r"(.)\1{3}|(..)\2{2}", FRONT[-3:] + barcode + REAR[:3])
        assert not re.search("GG[AT]|[AT]CC|AAC|GTT", FRONT[-2:] + barcode + REAR[:2])
        assert not has_hairpin(barcode, 5)
    wanted = levels_of(FRONT[1 - K :] + kit.sequences[3] + REAR[: K - 1]) - LEVELS.mean()
    np.testing.assert_allclose(kit.levels[3], wanted / LEVELS.std(), atol=1e-5)


def test_a_seed_gives_one_kit_everywhere(device):
    kit = design(70, seed=3, device=device, threads=3)
    assert kit.sequences == design(70, seed=3, device="cpu", threads=1).sequences
    assert not set(kit.sequences) & set(design(70, seed=4).sequences)


def test_mutation_spreads_a_kit_and_it_reads_better(device):
    first, kit = (design(64, 12, rounds=rounds, device=device) for rounds in (1, 30))
    assert kit.least_distance > 1.3 * first.least_distance
    review = check(kit, reads=4000, device=device)
    assert 0 < review.error < 0.6 * review.random_error
    assert review.errors.sum() == round(4000 * review.error)
    assert review.distances.min() == kit.least_distance > review.random_distances.min()
    assert review.broken == [[]] * 64


def test_keep_extends_a_kit():
    old = design(6)
    kit = design(
        10, keep={f"NB{at:03}": one for at, one in enumerate(old.sequences, 1)}, min_edit=7
    )
    assert kit.sequences[:6] == old.sequences
    assert kit.names[5:7] == ["NB006", "NB007"]
    assert least_edit(kit.sequences) >= 7
    arrangement = tomllib.loads(kit.arrangement)["arrangement"]
    assert [arrangement[f"mask2_{side}"] for side in ("front", "rear")] == [FRONT, REAR]
    numbers = range(arrangement["first_index"], arrangement["last_index"] + 1)
    assert [arrangement["barcode1_pattern"] % number for number in numbers] == kit.names
    assert "mask2" not in design(flanks="rapid").arrangement
    with pytest.warns(UserWarning, match="1 of the kept barcodes break"):
        assert design(3, keep={"mine": "A" * 20}).arrangement is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 300, "length": 6, "min_edit": 3}, r"only \d\d of 300 .* min_edit 3 binds"),
        ({"count": 200, "length": 4}, r"only \d+ of 200 .* raise length"),
        ({"length": 5, "gc": (0.5, 0.5)}, "only 0 of 20 .* gc binds"),
        ({"avoid": "CA,CC,CG,CT"}, "only 0 of 20 .* (avoid|gc) binds"),
        ({"max_stem": 1}, "only 0 of 20 .* max_stem binds"),
        ({"gc": (40, 60)}, "gc must be two rising shares"),
        ({"avoid": "AXC"}, "IUPAC"),
        ({"flanks": "ACGT"}, "flanks must be native, rapid, or FRONT,REAR"),
        ({"length": 65}, "length must be 4 to 64"),
        ({"count": 10**9}, "count must be 1 to 100000"),
        ({"keep": ["ACGTAC"]}, "the barcodes of keep have 6 bases"),
        ({"keep": ["ACGT" * 5] * 2}, "0 and 1 are the same"),
        ({"pore_model": LEVELS[:-1]}, r"4\^k levels"),
        ({"pore_model": LEVELS * 0}, "not all the same"),
    ],
)
def test_a_request_that_cannot_be_met(options, message):
    with pytest.raises(ValueError, match=message):
        design(**options)


def test_check_finds_what_is_wrong_with_a_kit():
    good = design(4).sequences
    kit = {
        "good": good[0],
        "one": good[1],
        "twin": good[1][:-1] + ("C" if good[1][-1] != "C" else "G"),
        "two": good[2],
        "turned": turned(good[2]),
        "junction": "AAGCTCGATCCTGTAGACGT",
        "repeat": "GTCACACACACATGGATCTG",
        "poor": "TATTGATATCATTAGTATTC",
        "hairpin": "GTCGGATCATTTGATCCGAT",
    }
    review = check(kit, min_edit=4, reads=2000)
    broken = dict(zip(kit, review.broken, strict=True))
    assert broken["good"] == []
    for name, rule in zip(
        ("twin", "turned", "junction", "repeat", "poor", "hairpin"),
        ("min_edit", "min_edit", "max_run", "max_repeat", "gc", "max_stem"),
        strict=True,
    ):
        assert rule in broken[name]
    assert review.edit_distances[1:5].tolist() == [1, 1, 0, 0]
    assert review.closest_pair.tolist() == [1, 2]
    assert review.errors[1:3].sum() >= 0.8 * review.errors.sum() > 0
    assert "avoid" in check(kit, avoid=turned(good[0][5:12])).broken[0]


@pytest.mark.parametrize(
    "text",
    [
        ">a\nACGTAC\n>b\nTTGACA\n",
        "\ufeff>a one\r\nacg\r\nTAC\r\n\r\n; note\r\n> b two\r\nTTG ACA",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_kit_as_people_save_it(tmp_path, text, encoding):
    (path := tmp_path / "kit.fa").write_bytes(text.encode(encoding))
    assert nf.barcodes.load_kit(path).fasta == ">a\nACGTAC\n>b\nTTGACA\n"


def test_the_sample_files():
    for path in (SAMPLES / "kit").iterdir():
        assert nf.barcodes.load_kit(path).sequences == ["ACGTACGT", "TTGACAAC"]
    for path in (SAMPLES / "pore_model").iterdir():
        assert nf.barcodes.load_pore_model(path).tolist() == [80.5, 95.25, 70, 110.75]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nACGT\n>a\nTTGA\n", "line 3: an earlier record is also named 'a'"),
        (">a\nACGN\n", "line 2: 'ACGN' is not made of A, C, G and T"),
        (">a\n>b\nACGT\n", "line 1: the record has no sequence"),
        (">unclassified\nACGT\n", "kept for reads without a barcode"),
        (">a\nACGT\n>b\nTTGAC\n", "barcode b has 5 bases, but a has 4"),
        ("", "holds no barcode"),
    ],
)
def test_a_bad_kit(tmp_path, text, message):
    (path := tmp_path / "kit.fa").write_text(text)
    with pytest.raises(ValueError, match=message):
        check(path)


ROWS = list(zip(KMERS, LEVELS, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        MODEL_TEXT,
        "#model r9\nkmer\tlevel_mean\tlevel_stdv\n" + "".join(f"{k}\t{x}\t1.5\n" for k, x in ROWS),
        "weight,level_mean,kmer\r\n" + "".join(f"7.5,{x},{k.lower()}\r\n" for k, x in ROWS[::-1]),
    ],
    ids=["levels", "legacy", "sheet"],
)
def test_the_layouts_of_pore_models(tmp_path, text):
    (path := tmp_path / "pore.gz").write_bytes(gzip.compress(text.encode()))
    np.testing.assert_array_equal(nf.barcodes.load_pore_model(path), LEVELS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MODEL_TEXT[: MODEL_TEXT.index("TTTTT")], "1023 of the 1024 5-mers"),
        (MODEL_TEXT.replace("AAAAC", "AAAAA"), "row 1: 'AAAAA' repeats"),
        (MODEL_TEXT.replace("AAAAC", "AAAAU"), "row 1: 'AAAAU' is no 5-mer"),
        ("1.5,2\n3,4.5\n", "no pore model"),
    ],
    ids=["short", "repeat", "letter", "numbers"],
)
def test_a_bad_pore_model(tmp_path, text, message):
    (path := tmp_path / "pore.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        nf.barcodes.load_pore_model(path)


@pytest.mark.parametrize("kind", ["pandas", "polars", "pyarrow"])
def test_a_plate_sheet_is_a_kit(peer, kind):
    peer(kind)
    kit = design(keep={"mine": design(1).sequences[0]})
    review = check(kit.to_frame(kind))
    assert review.names == kit.names
    np.testing.assert_array_equal(review.distances, check(kit.sequences).distances)


def test_results_pickle_and_draw(peer):
    peer("matplotlib").use("agg")
    rng = np.random.default_rng(0)
    kit, review = design(), check({rf"$\x{at}$": random_bases(rng, 12) for at in range(9)})
    for result in kit, review:
        assert b"nearfar._" not in (stored := pickle.dumps(result))
        assert repr(pickle.loads(stored)) == repr(result)
        assert len(repr(result)) < 400
    np.testing.assert_array_equal(kit.plot().images[0].get_array(), kit.levels)
    assert sum(bar.get_height() for bar in review.plot().patches) == 18
    ax = review.plot(closest=True)
    ax.figure.canvas.draw()
    np.testing.assert_array_equal(ax.patches[1].get_data().values, review.closest_levels[1])
    peer("matplotlib.pyplot").close("all")


@pytest.mark.parametrize(
    "text",
    [
        "name,sequence\nK 2,ACGTAC\nK 1,ttg aca\n",
        "\ufeffSequence;Barcode ID;\r\nACGTAC;K 2;\r\n;;\r\nTTGACA;K 1;\r\n",
        "My kit,\n\n#id,barcode\nK 2,ACGTAC\nK 1,TTGACA\n",
        "K 2\tACGTAC\nK 1\tTTGACA",
        'well,sample_name,barcode,forward\nA1,"K 2",ACGTAC,GGACGTAC\nB1,K 1,TTGACA,GGTTGACA\n',
    ],
)
def test_a_table_is_a_kit(tmp_path, text):
    (path := tmp_path / "kit.csv").write_bytes(text.encode())
    assert nf.barcodes.load_kit(path).fasta == ">K 2\nACGTAC\n>K 1\nTTGACA\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("well,sample,seq\nA1,x,ACGT\n", "line 2: several columns could name"),
        ("name,left,right\nx,ACGT,TTGA\n", "line 2: several columns hold bases"),
        ("name,seq\nx,ACGT\ny,ACNT\n", "line 3: 'ACNT' is not made of"),
        ("name,seq\nx,ACGT\ny,\n", "line 3: the record has no sequence"),
        ("x,ACNT\ny,ACGT\n", "line 1"),
        ("name,seq\nx,ACGT\n#2,TTGX\n", "line 3"),
        ("name,seq\nx,\ny,ACGT\n", "line 1"),
        ("ACNT\nACGT\n", "line 1"),
        (">a flanks=rapid\nACGT\n>b flanks=AC,GT\nTTGA\n", "line 3: these flanks differ"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    (path := tmp_path / "kit.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        nf.barcodes.load_kit(path)


def test_a_frame_keeps_its_names(peer, tmp_path):
    peer("openpyxl")
    frame = peer("pandas").DataFrame({"id": ["BC07", "BC02"], "sequence": design(2).sequences})
    frame.to_excel(tmp_path / "kit.xlsx", index=False)
    indexed = frame.set_index("id")
    for kit in frame, indexed, indexed.sequence, tmp_path / "kit.xlsx":
        assert check(kit).names == ["BC07", "BC02"]
    assert check(frame[["sequence"]]).names == ["BC01", "BC02"]


@pytest.mark.parametrize("flanks", ["rapid", "GATTACAGC,CTGAGTCA"])
def test_a_kit_keeps_its_flanks(tmp_path, peer, flanks):
    peer("pandas")
    kit = design(6, flanks=flanks)
    (path := tmp_path / "kit.fa").write_text(kit.fasta)
    wanted = check(kit.sequences, flanks=flanks).distances
    for given in kit, path, kit.to_frame("pandas"):
        np.testing.assert_array_equal(check(given).distances, wanted)
    assert design(7, keep=path).flanks == flanks
    assert not np.array_equal(check(kit, flanks="native").distances, wanted)


def test_rapid_reads_are_not_sorted_as_native_ones(device):
    kit, terms = design(6, 24, flanks="rapid"), {"pore_model": LEVELS, "device": device}
    run = nf.barcodes.simulate(kit, 20, pore_model=LEVELS)
    assert np.mean(nf.barcodes.demux(run.signals, kit, **terms).barcodes == run.barcodes) > 0.8
    with pytest.raises(ValueError, match="flanks of a rapid kit"):
        nf.barcodes.demux(run.signals, kit.sequences, **terms)


def test_reads_that_a_folder_leaves_out_are_named(tmp_path):
    for name in "a.blow5", "b.slow5.gz", "c.fast5", "d.fast5", "report.html":
        (tmp_path / name).touch()
    said = []
    assert nf._reads.list_files(tmp_path, said.append) == [str(tmp_path / "a.blow5")]
    assert "b.slow5.gz is left out; unpack" in said[0]
    assert "c.fast5 is left out, with 1 more like it; convert" in said[1]
