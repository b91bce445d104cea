"""The converter's side of POD5, BLOW5 and SLOW5, through their makers' packages.

Those can crash on a damaged file, so each file is read in a child process.
"""

import io
import logging
import os
import shutil
import signal
import sys
import tempfile
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._reads import DAMAGE, FILE_DONE, HEADER, REACH, READ, Read, frames, list_files, package_for

_SAMPLE_RATE, _DIGITISATION, _RANGE = 4000, 8192, 1024.0  # of simulated reads


def _send(kind: int, text: str, length: int = 0, samples: bytes = b"") -> None:
    """A frame leaves whole, so that a crash cannot cut one short."""
    spelt = os.fsencode(text)
    sys.stdout.buffer.write(
        HEADER.pack(kind, len(spelt), length, len(samples) // 4) + spelt + samples
    )
    sys.stdout.buffer.flush()


def _send_read(name: str, length: int, raw: NDArray[Any], offset: float, scale: float) -> None:
    """`raw` may lack a part of its middle already."""
    ends = raw if len(raw) <= 2 * REACH else np.concatenate([raw[:REACH], raw[-REACH:]])
    picoamperes = (ends.astype(np.float32) + np.float32(offset)) * np.float32(scale)
    _send(READ, name, length, picoamperes.tobytes())


class _Pod5Signals:
    """A file's chunks of signal, by row. pod5's own records would keep all that they have read."""

    def __init__(self, reader: Any) -> None:
        self._reader, self._rows_per_batch = reader, reader.signal_batch_row_count
        self._unpack = (
            package_for(".pod5").vbz_decompress_signal if reader.is_vbz_compressed else None
        )
        self._batch = lru_cache(4)(self._read_batch)

    def _read_batch(self, number: int) -> tuple[Any, list[int]]:
        batch = self._reader.signal_table.get_batch(number)
        return batch.column("signal"), batch.column("samples").to_pylist()

    def _chunk(self, row: int) -> NDArray[np.int16]:
        number, at = divmod(row, self._rows_per_batch)
        chunks, sizes = self._batch(number)
        if self._unpack:
            return np.asarray(self._unpack(memoryview(chunks[at].as_buffer()), sizes[at]))
        return np.asarray(chunks[at].values, np.int16)

    def ends(self, rows: list[int]) -> NDArray[np.int16]:
        """Leaves the chunks in the middle of a long read packed."""
        head: list[NDArray[np.int16]] = []
        tail: list[NDArray[np.int16]] = []
        for chunks, side in (head, 0), (tail, -1):
            while rows and sum(map(len, chunks)) < REACH:
                chunks.append(self._chunk(rows.pop(side)))
        return np.concatenate([np.empty(0, np.int16), *head, *tail[::-1]])


def _send_pod5(path: str) -> str:
    """Returns what is wrong with the file, if anything. So does the next."""
    os.environ["POD5_DISABLE_MMAP_OPEN"] = "1"  # mapped pages would grow with the file
    lost = 0
    with package_for(".pod5").Reader(path) as reader:
        signals = _Pod5Signals(reader) if reader.num_reads else None
        for batch in reader.read_batches():
            names = "read_id", "signal", "num_samples", "calibration_offset", "calibration_scale"
            columns = (getattr(batch.columns, name).to_pylist() for name in names)
            for name, rows, length, offset, scale in zip(*columns, strict=True):
                assert signals
                try:
                    raw: NDArray[Any] = signals.ends(rows)
                except (RuntimeError, ValueError, OSError, IndexError):
                    lost, raw = lost + 1, np.full(REACH, np.nan)
                read_id = name if isinstance(name, uuid.UUID) else uuid.UUID(bytes=name)
                _send_read(str(read_id), max(length, len(raw)), raw, offset, scale)
    return f"{lost} of its signals cannot be unpacked" if lost else ""


def _send_slow5(path: str, link: Path) -> str:
    most_in_a_row = 100
    log = io.StringIO()  # pyslow5 tells of a bad record only there, and then stops
    logging.getLogger("pyslow5").addHandler(logging.StreamHandler(log))
    link.symlink_to(Path(path).resolve())
    file = package_for(".blow5").Open(str(link), "r")
    lost = in_a_row = 0
    while in_a_row < most_in_a_row:
        said = log.tell()
        for read in file.seq_reads():
            scale = read["range"] / read["digitisation"] if read["digitisation"] else np.nan
            _send_read(read["read_id"], len(read["signal"]), read["signal"], read["offset"], scale)
            in_a_row = 0
        if log.tell() == said:
            return f"{lost} of its records cannot be read" if lost else ""
        if "TRUNC" in log.getvalue()[said:]:
            break
        lost, in_a_row = lost + 1, in_a_row + 1
    return "it is cut short, or its end cannot be read"


def _send_file(path: str) -> None:
    suffix = Path(path).suffix.lower()
    with tempfile.TemporaryDirectory() as folder:
        if not (child := os.fork()):
            try:
                signal.signal(signal.SIGPIPE, signal.SIG_DFL)
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
                Path(path).open("rb").close()
                link = Path(folder, "reads" + suffix)  # pyslow5 wants lower case
                if fault := _send_pod5(path) if suffix == ".pod5" else _send_slow5(path, link):
                    _send(DAMAGE, f"{path} is damaged: {fault}")
            except Exception as error:
                _send(DAMAGE, f"{path} is damaged, or cannot be read: {str(error)[:500]}")
            finally:
                os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status != 0:
        _send(DAMAGE, f"{path} is damaged: its reader gave up on it")


def read_files() -> None:
    """From paths on standard input to frames. It ends when nobody listens."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    paths = map(os.fsdecode, sys.stdin.buffer.read().split(b"\0")[:-1])
    files = list_files(paths, lambda text: _send(DAMAGE, text))
    for suffix in {Path(file).suffix.lower() for file in files}:
        package_for(suffix)
    for file in files:
        _send_file(file)
        _send(FILE_DONE, file, len(files))


def _digitised(read: Read) -> NDArray[np.int16]:
    return np.asarray(np.rint(read.ends * (_DIGITISATION / _RANGE)), np.int16)


def _write_slow5(path: Path, reads: Iterable[Read]) -> None:
    file = package_for(".blow5").Open(str(path), "w")
    failed = file.write_header({"run_id": "simulated", "sample_frequency": str(_SAMPLE_RATE)}) != 0
    for read in reads:
        record = {"read_id": read.id, "read_group": 0, "len_raw_signal": read.length}
        record |= {"digitisation": float(_DIGITISATION), "offset": 0.0, "range": _RANGE}
        record |= {"sampling_rate": float(_SAMPLE_RATE), "signal": _digitised(read)}
        failed |= file.write_record(record) != 0
    file.close()
    if failed:
        raise OSError(f"pyslow5 could not write to {path.parent.parent}")


def _write_pod5(path: Path, reads: Iterable[Read]) -> None:
    pod5, epoch = package_for(".pod5"), datetime.fromtimestamp(0, UTC)
    run = dict.fromkeys(pod5.RunInfo.__annotations__, "simulated") | {
        **dict.fromkeys(("acquisition_start_time", "protocol_start_time"), epoch),
        **{"adc_min": 0, "adc_max": _DIGITISATION - 1, "sample_rate": _SAMPLE_RATE},
        **{"context_tags": {}, "tracking_id": {}},
    }
    shared = {
        "pore": pod5.Pore(1, 1, "simulated"),
        "calibration": pod5.Calibration(0, _RANGE / _DIGITISATION),
        "end_reason": pod5.EndReason(pod5.EndReasonEnum.SIGNAL_POSITIVE, False),
        "run_info": pod5.RunInfo(**run),
        "start_sample": 0,
        "median_before": 200.0,
    }
    with pod5.Writer(path) as writer:
        for number, read in enumerate(reads):
            own = {"read_id": uuid.UUID(read.id), "signal": _digitised(read)}
            writer.add_read(pod5.Read(read_number=number, **own, **shared))


def write_file(suffix: str) -> None:
    """From frames of whole reads on standard input to a file on standard output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends with its pipe, and cleans up
    write = _write_pod5 if suffix.lower() == ".pod5" else _write_slow5
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"reads{suffix.lower()}")
        write(path, (read for _, read in frames(sys.stdin.buffer)))
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
