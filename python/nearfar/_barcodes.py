"""The jobs of nearfar.barcodes."""

import csv
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import fields, replace
from functools import partial
from itertools import islice, pairwise
from typing import Any, TextIO, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._call import Call, result_array
from ._formats import format_of, read_arrow, text_copy, write_sheet
from ._frames import is_frame, is_pandas
from ._host import host_array
from ._kits import Calls, Kit, Review, Simulation, names_of
from ._options import RunOptions, keywords_of
from ._progress import ProgressLine
from ._ragged import Ragged
from ._reads import REACH, Paths, read_ends

_BATCH = 2048  # reads from files

KitLike: TypeAlias = str | os.PathLike[str] | Iterable[str] | Mapping[str, str] | Kit
PoreModel: TypeAlias = str | os.PathLike[str] | ArrayLike
Flanks: TypeAlias = str | tuple[str, str]


def load_kit(path: str | os.PathLike[str], *, encoding: str | None = None) -> Kit:
    """The barcodes of a FASTA file, of one with a sequence a line, or of a table or workbook."""
    name = os.fsdecode(path)
    if (form := format_of(name)) in ("Parquet", "Feather"):
        return as_kit(read_arrow(name, form))
    if form != "Excel":
        return _kit_of(Call({}).run(_core.load_kit, os.fsencode(path), encoding))
    return _load_sheet(name, partial(write_sheet, name, None))


def _load_sheet(name: str, write: Callable[[TextIO], object]) -> Kit:
    with text_copy(name) as copy:
        with open(copy, "w", encoding="utf-8", newline="") as text:
            write(text)
        return _kit_of(Call({}).run(_core.load_kit, copy.encode(), None))


def _kit_of(result: "_core.Result") -> Kit:
    flanks = next(iter(_texts(result, "flanks")), None)
    return Kit(_texts(result, "sequences"), _texts(result, "names"), flanks)


def load_pore_model(path: str | os.PathLike[str]) -> NDArray[np.float64]:
    """The 4^k levels of a model's k-mers, in alphabetical order."""
    result = Call({}).run(_core.load_pore_model, os.fsencode(path))
    return np.asarray(result_array(result, "levels"))


def design(
    count: int,
    length: int,
    *,
    pore_model: PoreModel,
    flanks: Flanks | None = None,
    keep: KitLike | None = None,
    gc: str | tuple[float, float] = (0.4, 0.6),
    max_run: int = 3,
    max_repeat: int = 4,
    max_stem: int = 5,
    min_edit: int | None = None,
    avoid: str | Sequence[str] | None = None,
    seed: int = 0,
    rounds: int | None = None,
    **options: Unpack[RunOptions],
) -> Kit:
    """A kit of `count` barcodes of `length` bases, whose expected signals lie far apart.

    keep
        A kit to extend. Its barcodes come first, and count.
    gc, max_run, max_repeat, max_stem, avoid
        The share of G and C, the longest run of one base, the most copies of two bases in a row,
        the longest stem of a hairpin, and motifs that neither strand may hold. All but the first
        reach into the flanks.
    min_edit
        The least edit distance, also to reverse complements. By default it is the largest that
        half of all random barcodes keep to a random kit of this size.
    rounds
        Each tries 15 mutations of each barcode. By default 100, falling to 30 for large kits.

    The kit keeps its `flanks`, which are "native" by default, for the other calls. If the
    constraints cannot be met, the ValueError names the one that binds.
    """
    terms = _as_texts(keywords_of("design", locals()))
    kept = None if keep is None else _packed(as_kit(keep))
    result = Call(options).run(
        _core.barcodes_design, count, length, kept, as_levels(pore_model), **terms
    )
    return replace(
        _kit_of(result),
        forward=_texts(result, "forward"),
        reverse=_texts(result, "reverse"),
        least_distance=result_array(result, "least_distance").item(),
        least_edit=result_array(result, "least_edit").item(),
        levels=result_array(result, "levels"),
        arrangement=next(iter(_texts(result, "arrangement")), None),
    )


def check(
    kit: KitLike,
    *,
    pore_model: PoreModel,
    flanks: Flanks | None = None,
    gc: str | tuple[float, float] = (0.4, 0.6),
    max_run: int = 3,
    max_repeat: int = 4,
    max_stem: int = 5,
    min_edit: int | None = None,
    avoid: str | Sequence[str] | None = None,
    reads: int = 40000,
    noise: float = 1.25,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Review:
    """A kit's closest pairs, its broken constraints, and its simulated error beside a random kit's.

    The constraints are those of `design`. Each simulated read holds one barcode, and goes to the
    one that fits best, however poorly.
    """
    terms = _as_texts(keywords_of("review", locals()))
    kit = as_kit(kit)
    result = Call(options).run(_core.barcodes_check, _packed(kit), as_levels(pore_model), **terms)
    parts = {part.name: result_array(result, part.name) for part in fields(Review)}
    parts |= {name: parts[name].item() for name in ("error", "random_error", "min_edit")}
    parts["broken"] = [names.split() for names in _texts(result, "broken")]
    parts["names"] = names_of(kit)
    return Review(**parts)


def simulate(
    kit: KitLike,
    reads: int,
    *,
    pore_model: PoreModel,
    flanks: Flanks | None = None,
    insert: int = 500,
    noise: float = 1.0,
    foreign: float = 0.0,
    blank: float = 0.0,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Simulation:
    """Raw reads with known barcodes.

    `insert` is the mean number of bases after the barcode, and `noise` multiplies every error of
    the signal. `foreign` and `blank` are the shares with a barcode from outside the kit, and with
    none.
    """
    terms = _as_texts(keywords_of("simulate", locals()))
    kit = as_kit(kit)
    result = Call(options).run(
        _core.barcodes_simulate, _packed(kit), as_levels(pore_model), reads, **terms
    )
    signals = np.split(result_array(result, "data"), result_array(result, "offsets")[1:-1])
    return Simulation(signals, result_array(result, "barcodes"), names_of(kit))


def demux(
    signals: Iterable[ArrayLike],
    kit: KitLike,
    *,
    pore_model: PoreModel,
    flanks: Flanks | None = None,
    min_score: float = 8.5,
    min_margin: float = 3.0,
    **options: Unpack[RunOptions],
) -> Calls:
    """The barcode of each raw read, or the reason why it has none.

    `signals` is a collection of reads, in picoamperes. A short or damaged one gets a reason, and is
    no error. A call needs a score of `min_score`, and a margin of `min_margin`; see `Calls`.
    """
    if isinstance(signals, str | os.PathLike):
        raise TypeError("signals must be a list of arrays; demux_files takes paths")
    terms = _as_texts(keywords_of("demux", locals()))
    kit = as_kit(kit)
    result = Call(options).run(
        _core.demux, _arrays(signals), _packed(kit), as_levels(pore_model), **terms
    )
    parts = {part.name: result_array(result, part.name) for part in fields(Calls)}
    parts["reasons"] = np.array(_core.reason_names({}, 0), object)[parts["reasons"]]
    parts["names"] = names_of(kit)
    return Calls(**parts)


def _arrays(signals: Any) -> tuple[NDArray[Any], ...]:
    if isinstance(signals, Ragged):
        values = host_array("signals", signals.values, True)
        return tuple(values[first:end] for first, end in pairwise(signals.offsets))
    if is_frame(signals):
        signals = host_array("signals", signals, True)
    return tuple(host_array("a signal", signal, True) for signal in signals)


def demux_files(
    paths: Paths,
    kit: KitLike,
    *,
    pore_model: PoreModel,
    flanks: Flanks | None = None,
    min_score: float = 8.5,
    min_margin: float = 3.0,
    **options: Unpack[RunOptions],
) -> Calls:
    """`demux` of POD5, BLOW5 and SLOW5 files, or folders of them, a batch of reads at a time.

    It needs nearfar[nanopore]. A damaged file gives a warning, and the reads before the damage.
    """
    terms = {**keywords_of("demux", locals()), "kit": as_kit(kit), **options}
    return sort_files(
        paths, partial(warnings.warn, stacklevel=5), terms | {"pore_model": as_levels(pore_model)}
    )


def sort_files(paths: Paths, warn: Callable[[str], object], terms: dict[str, Any]) -> Calls:
    line = ProgressLine() if terms.get("progress") is True else None
    report, terms = line or terms.get("progress"), terms | {"progress": False}
    parts = [replace(demux([], **terms), read_ids=np.empty(0, object))]
    done = 0
    with closing(read_ends(paths, warn)) as reads:
        while batch := list(islice(reads, _BATCH)):
            ids, lengths, signals = zip(*batch, strict=True)
            calls = demux(signals, **terms)
            cut_out = (calls.starts >= REACH) * np.subtract(lengths, list(map(len, signals)))
            starts, ends = calls.starts + cut_out, calls.ends + cut_out
            parts.append(replace(calls, starts=starts, ends=ends, read_ids=np.array(ids, object)))
            done += len(batch)
            if callable(report):
                report(float(done), 0.0, "reads")
    if line:
        line.finish(True)
    return joined(parts)


def joined(parts: Sequence[Calls]) -> Calls:
    by_read = (field.name for field in fields(Calls) if field.name != "names")
    whole = {name: np.concatenate([getattr(part, name) for part in parts]) for name in by_read}
    return Calls(**whole, names=parts[0].names)


def as_levels(pore_model: PoreModel) -> NDArray[Any]:
    if isinstance(pore_model, str | os.PathLike):
        return load_pore_model(pore_model)
    return host_array("pore_model", pore_model)


def as_kit(kit: KitLike) -> Kit:
    """Bare sequences get no names."""
    if isinstance(kit, Kit):
        return kit
    if isinstance(kit, str | os.PathLike):
        return load_kit(kit)
    if is_frame(kit):
        return _load_sheet("the kit's frame", lambda to: csv.writer(to).writerows(_rows_of(kit)))
    if isinstance(kit, Mapping):
        sequences, names = list(kit.values()), list(kit)
    elif _has_named_rows(kit):
        sequences, names = list(kit), list(kit.index)  # type: ignore[attr-defined]
    else:
        sequences, names = list(kit), []
    for at, sequence in enumerate(sequences):
        if not isinstance(sequence, str):
            raise TypeError(f"barcode {at} must be a str, not {type(sequence).__name__}")
    names = list(map(str, names))
    if len({*names, "unclassified"}) <= len(names):
        raise ValueError("the names of a kit must differ, and none may be 'unclassified'")
    return Kit(sequences, names)


def _has_named_rows(data: Any) -> bool:
    return is_pandas(data) and (data.index.name is not None or data.index.dtype.kind not in "iu")


def _rows_of(frame: Any) -> list[Sequence[Any]]:
    import narwhals as nw

    if _has_named_rows(frame):
        frame = frame.reset_index(names=frame.index.name or "id", allow_duplicates=True)
    if is_pandas(frame):
        return [frame.columns, *frame.to_numpy(object, na_value=None)]
    table = nw.from_native(frame, eager_only=True)
    return [table.columns, *table.rows()]


def _packed(kit: Kit) -> tuple[tuple[str, ...], tuple[str, ...], str | None]:
    return tuple(kit.sequences), tuple(kit.names), kit.flanks


def _texts(result: "_core.Result", name: str) -> list[str]:
    return _core.result_texts(result, name) or []


def _as_texts(terms: dict[str, Any]) -> dict[str, Any]:
    """Pairs and lists, as the command spells them."""
    for name, mark in ("flanks", ","), ("avoid", ","), ("gc", "-"):
        if isinstance(value := terms.get(name), Iterable) and not isinstance(value, str):
            terms[name] = mark.join(f"{it:.12f}" if name == "gc" else it for it in value)
    return terms
