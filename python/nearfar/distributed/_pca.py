"""PCA. The single-machine driver runs on the client, and the workers make its passes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import _core, _pca
from .._call import Call
from .._frames import headings_of
from .._options import RunOptions
from .._pca import PrincipalComponents
from ._arrays import Blocks, DaskArray, cut, meta_like, stack, stand_in, working_type
from ._chunks import Parts, add, on_host, renumbered, step
from ._cluster import Cluster, Future, Keywords, for_client, for_tasks
from ._remote import RemoteTable, as_table

_Vector = NDArray[np.float64] | None
_MODEL = ("components", "variances", "variance_ratios", "mean", "scale")


def pca(
    X: Any,
    *,
    k: int | None = None,
    retain: float | None = None,
    center: bool = True,
    scale: bool = False,
    whiten: bool = False,
    solver: Literal["auto", "direct", "jacobi"] = "auto",
    **options: Unpack[RunOptions],
) -> PrincipalComponents:
    """`nearfar.pca`. `scores` is a Dask array, held by the workers; the rest are NumPy arrays.

    The client's CPU solves the eigenproblem, whose size is the table's shorter side.
    """
    with Cluster(options) as cluster:
        x = as_table(X)
        here = {**for_client(options), "progress": cluster.progress}
        terms: Keywords = {"retain": retain, "center": center, "scale": scale, "whiten": whiten}
        _pca.pca(stand_in(x)[:2, :2], solver=solver, **terms, **here)
        table, call = _Table(cluster, x), Call(here)
        shape = call.series("X", stand_in(x))
        found = Parts(call.run(_core.remote_pca, table, shape, k=k, solver=solver, **terms))
        parts = {name: found[name] for name in _MODEL}
        model = PrincipalComponents(
            scores=None, **parts, whiten=bool(whiten), columns=headings_of(X)
        )
        rows = table.rows()
        scores = rows.map(_project, model=model)
        cluster.wait(scores, "chunks")
        meta = meta_like([x], 2, working_type(x))
        return replace(model, scores=stack(scores, rows.sizes, meta, len(model.variances)))


class _Table(RemoteTable):
    """Cut across its longer side, so that summaries have the size of the shorter."""

    def __init__(self, cluster: Cluster, array: DaskArray) -> None:
        self._cluster, self._array = cluster, array
        self._wide = array.shape[0] < array.shape[1]
        self._blocks: Blocks

    def _cut(self, axis: int) -> Blocks:
        chunks = cut(self._array, axis, threads=self._cluster.all_threads)
        return Blocks.of(self._cluster, chunks, axis)

    def rows(self) -> Blocks:
        return self._cut(0) if self._wide else self._blocks

    def _pass(
        self, task: Callable[..., Any], vectors: tuple[_Vector, ...], **shared: Any
    ) -> list[Future]:
        blocks = self._blocks
        spans = zip(blocks.firsts, blocks.sizes, strict=True)
        places = [
            slice(first, first + size) if self._wide else slice(None) for first, size in spans
        ]
        columns = [[None if all_ is None else all_[at] for at in places] for all_ in vectors]
        futures = blocks.map(task, *columns, wide=self._wide, **shared)
        if self._cluster.progress or task is _moments:  # which finds the bad values
            self._cluster.wait(futures, "chunks")
        return futures

    def first_row(self, *_: _Vector) -> Any:
        """The first question, once the driver has checked the arguments."""
        self._blocks = self._cut(int(self._wide))
        asked = self._blocks if self._wide else self._blocks.only([0])
        return tuple(self._cluster.gather(asked.map(_first_row)))

    def moments(self, *vectors: _Vector) -> Any:
        futures = self._pass(_moments, vectors[:3])
        if self._wide:
            return tuple(self._cluster.gather(futures))
        return self._cluster.reduce(_merge_moments, futures)

    def gram(self, *vectors: _Vector) -> Any:
        return self._cluster.reduce(add, self._pass(_square, vectors[:3], by_qr=False))

    def triangle(self, *vectors: _Vector) -> Any:
        options = for_client(for_tasks(self._cluster.options))
        triangles = self._pass(_square, vectors[:3], by_qr=True)
        return self._cluster.reduce(partial(_merge_triangles, options), triangles)

    def combine(self, shift: _Vector, factor: _Vector, low: _Vector, weights: Any) -> Any:
        rows = weights.reshape(-1, len(self._array))
        futures = self._pass(_combine, (shift, factor, low), weights=rows)
        return np.concatenate(self._cluster.gather(futures), axis=1)


def _first_row(chunk: Any, first: int, options: Keywords) -> NDArray[np.float64]:
    return on_host(chunk[0]).astype(np.float64)


def _moments(
    chunk: Any,
    first: int,
    shift: _Vector,
    factor: _Vector,
    low: _Vector,
    wide: bool,
    options: Keywords,
) -> NDArray[np.float64]:
    with renumbered(columns=wide, X=("X", first)):
        return step(_core.partial_moments, options, chunk, shift, factor, low)["sum"]


def _square(
    chunk: Any, first: int, *vectors: _Vector, wide: bool, by_qr: bool, options: Keywords
) -> NDArray[np.float64]:
    shift, factor, low = vectors
    return step(_core.partial_square, options, chunk, shift, factor, low, wide, by_qr)["sum"]


def _combine(
    chunk: Any, first: int, *vectors: _Vector, wide: bool, weights: Any, options: Keywords
) -> NDArray[np.float64]:
    shift, factor, low = vectors
    return step(_core.partial_combine, options, chunk, shift, factor, low, weights)["sum"]


def _merge_moments(*parts: NDArray[np.float64]) -> NDArray[np.float64]:
    """A column's moments are its sum, its sum of squares and its largest size."""
    with np.errstate(over="ignore", invalid="ignore"):  # the driver names the column
        total = add(*parts)
    total[:, 2] = np.max([part[:, 2] for part in parts], axis=0)
    return total


def _merge_triangles(options: Keywords, *parts: NDArray[np.float64]) -> NDArray[np.float64]:
    return _square(
        np.concatenate(parts), 0, None, None, None, wide=False, by_qr=True, options=options
    )


def _project(chunk: Any, first: int, model: PrincipalComponents, options: Keywords) -> Any:
    return model.transform(chunk, **options)
