"""One job's tasks on the user's client. Each is a pure function, so Dask can compute it again."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self, TypeAlias
from weakref import WeakSet

import distributed
from dask.utils import funcname

from .._options import READING_OPTIONS
from .._progress import ProgressLine
from ._direct import Held, Share, nearfar_round

Future: TypeAlias = Any
Keywords: TypeAlias = dict[str, Any]

FAN_IN = 8  # summaries that one task, or the client, merges
LARGE_BYTES = 100_000  # what tasks share travels in each of them up to this size, and else once


def for_tasks(options: Mapping[str, Any], threads: int = 1) -> Keywords:
    """The options of a task that may have `threads` of its worker."""
    wanted = options.get("threads")
    return {**options, "progress": False, "threads": threads if wanted is None else wanted}


def for_client(options: Mapping[str, Any]) -> Keywords:
    """The options of a small call on the client, which need have no GPU."""
    device = options.get("device", "auto")
    known = isinstance(device, str) and device.partition(":")[0] in ("auto", "cuda")
    return {**options, "device": "cpu" if known else device}


def _call_with(task: Callable[..., Any], shared: Keywords | None, *inputs: Any) -> Any:
    return task(*inputs, **shared or {})


def _places(homes: Sequence[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for at, home in enumerate(homes):
        places[home].append(at)
    return places


def _held(value: Any) -> Any:
    return Held(value.key) if isinstance(value, distributed.Future) else value


class Cluster:
    """A context: a job that fails or is interrupted withdraws its tasks."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        for name in sorted(READING_OPTIONS.intersection(options)):
            raise TypeError(f"{name} does not apply over Dask; select the frame's columns first")
        try:
            self.client = distributed.get_client()
        except ValueError:
            raise RuntimeError(
                "nearfar.distributed needs a client: create a dask.distributed.Client first"
            ) from None
        self.options = options
        self.threads: dict[str, int] = self.client.nthreads()
        while not self.threads:  # an adaptive cluster starts workers only for a task
            self.client.submit(int, pure=False).result()
            self.threads = self.client.nthreads()
        self.all_threads = sum(self.threads.values())
        self.has_light_rounds = False  # whether `ask` may bypass the scheduler's queue
        progress = options.get("progress")
        self._line = ProgressLine() if progress is True else None
        self.progress = self._line or progress or False
        self._futures: WeakSet[Future] = WeakSet()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self._line:
            self._line.finish(kind is None)
        if kind is not None and self.client.status == "running":
            self.client.cancel(list(self._futures))

    def report(self, done: float, total: float, unit: str) -> None:
        if callable(self.progress):
            self.progress(float(done), float(total), unit)

    def share(self, worker: str, tasks: int) -> Keywords:
        """The options of each of so many tasks on a worker."""
        return for_tasks(self.options, max(1, self.threads.get(worker, 1) // tasks))

    def largest_worker(self) -> str:
        return max(self.threads, key=self.threads.__getitem__)

    def submit(
        self, task: Callable[..., Any], *inputs: Any, worker: str | None = None, priority: int = 0
    ) -> Future:
        """`worker` is a wish, so that the task outlives it."""
        wish = {"workers": [worker], "allow_other_workers": True} if worker else {}
        future = self.client.submit(task, *inputs, pure=False, priority=priority, **wish)
        self._futures.add(future)
        return future

    def map(
        self, task: Callable[..., Any], homes: Sequence[str], *columns: Sequence[Any], **shared: Any
    ) -> list[Future]:
        """Runs task(columns[0][i], ..., options=..., **shared) on the worker homes[i]."""
        # Client.map would put a large keyword under its bare name, a key that all rounds share.
        is_large = len(pickle.dumps(shared)) > LARGE_BYTES
        common = self.submit(partial(dict, **shared), priority=1) if is_large else None
        futures: dict[int, Future] = {}
        for home, own in _places(homes).items():
            bound = partial(task, options=self.share(home, len(own)), **{} if is_large else shared)
            made = self.client.map(
                partial(_call_with, bound),
                [common] * len(own),
                *([column[at] for at in own] for column in columns),
                key=funcname(task),
                workers=[home],
                allow_other_workers=True,
                pure=False,
            )
            futures.update(zip(own, made, strict=True))
        self._futures.update(futures.values())
        return [futures[at] for at in range(len(homes))]

    def ask(
        self, task: Callable[..., Any], homes: Sequence[str], *columns: Sequence[Any], **shared: Any
    ) -> list[Any]:
        """The results of `map`, on the client."""
        found: dict[int, Any] = {}
        if self.has_light_rounds:
            shares = {
                home: Share(
                    partial(task, options=self.share(home, len(own)), **shared),
                    {at: [_held(column[at]) for column in columns] for at in own},
                    self.threads.get(home, 1),
                )
                for home, own in _places(homes).items()
            }
            # To all that live: the scheduler would try for long to reach a lost one.
            for part in self.client.run(nearfar_round, shares, on_error="ignore").values():
                found |= part
        if left := [at for at in range(len(homes)) if at not in found]:
            rest = ([items[at] for at in left] for items in (homes, *columns))
            found.update(zip(left, self.gather(self.map(task, *rest, **shared)), strict=True))
        return [found[at] for at in range(len(homes))]

    def compute(self, lazy: Sequence[Any]) -> list[Future]:
        futures: list[Future] = self.client.compute(list(lazy))
        self._futures.update(futures)
        return futures

    def wait(self, futures: Sequence[Future], unit: str = "") -> None:
        """Raises the error of the first that fails, as one machine would name the first bad row."""
        if not (unit and self.progress):
            distributed.wait(futures)
        for done, future in enumerate(futures, 1):
            if not future.done():
                distributed.wait(future)
            if future.status in ("error", "cancelled"):
                future.result()
            if unit:
                self.report(done, len(futures), unit)

    def gather(self, futures: Sequence[Future]) -> list[Any]:
        self.wait(futures)
        return list(self.client.gather(list(futures)))

    def tree(self, merge: Callable[..., Any], futures: Sequence[Future]) -> Sequence[Future]:
        """Merges neighbours on the workers, until at most FAN_IN are left."""
        while len(futures) > FAN_IN:
            starts = range(0, len(futures), FAN_IN)
            futures = [self.submit(merge, *futures[at : at + FAN_IN], priority=1) for at in starts]
        return futures

    def reduce(self, merge: Callable[..., Any], futures: Sequence[Future]) -> Any:
        futures = self.tree(merge, futures)  # which lets go of the leaves
        return merge(*self.client.gather(list(futures)))
