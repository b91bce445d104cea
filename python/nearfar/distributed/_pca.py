"""PCA. The single-machine driver runs on the client, and the workers make its passes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core, _pca
from .._call import Call
from .._frames import headings_of
from .._options import RunOptions
from .._origins import Origin, taken_from
from .._pca import PrincipalComponents
from ._arrays import Blocks, DaskArray, as_table, cut, meta_like, stack, stand_in, working_type
from ._chunks import Parts, add, on_host, step
from ._cluster import Cluster, Future, Keywords, for_client, for_tasks
from ._signatures import called_like

_Numbers = NDArray[np.float64]
_Vector = _Numbers | None
_Centering = tuple[_Vector, _Vector, _Vector]  # shift, factor, low
_MODEL = ("components", "variances", "variance_ratios", "mean", "scale")


@called_like(_pca.pca, "pca")
def pca(X: Any, terms: Keywords, options: RunOptions) -> PrincipalComponents:
    """`nearfar.pca`. `scores` is a Dask array, held by the workers; the rest are NumPy arrays.

    The client's CPU solves the eigenproblem, whose size is the table's shorter side.
    """
    with Cluster(options) as cluster:
        x = as_table(X)
        here = {**for_client(options), "progress": cluster.progress}
        trial: Keywords = {**terms, "k": None, **here}
        _pca.pca(stand_in(x)[:2, :2], **trial)
        table, call = _Table(cluster, x), Call(here)
        shape = call.series("X", stand_in(x))
        found = Parts(call.run(_core.remote_pca, table, shape, **terms))
        parts = {name: found[name] for name in _MODEL}
        model = PrincipalComponents(
            scores=np.empty((0, 0)), **parts, whiten=bool(terms["whiten"]), columns=headings_of(X)
        )
        rows = table.rows()
        scores = rows.map(_project, model=model)
        cluster.wait(scores, "chunks")
        meta = meta_like([x], 2, working_type(x))
        return replace(model, scores=stack(scores, rows.sizes, meta, len(model.variances)))


class _Table:
    """nf_remote_pca_ops. It is cut across its longer side, so summaries have the shorter's size."""

    def __init__(self, cluster: Cluster, array: DaskArray) -> None:
        self._cluster, self._array = cluster, array
        self._wide = array.shape[0] < array.shape[1]
        self._blocks: Blocks

    def _cut(self, axis: int) -> Blocks:
        chunks = cut(self._array, axis, threads=self._cluster.all_threads)
        return Blocks.of(self._cluster, chunks, axis)

    def rows(self) -> Blocks:
        return self._cut(0) if self._wide else self._blocks

    def _pass(self, task: Callable[..., Any], vectors: _Centering, **shared: Any) -> list[Future]:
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

    def first_row(self, row: _Numbers) -> None:
        """The first operation, once the driver has checked the arguments."""
        self._blocks = self._cut(int(self._wide))
        asked = self._blocks if self._wide else self._blocks.only([0])
        row[:] = np.concatenate(self._cluster.gather(asked.map(_first_row)))

    def moments(self, shift: _Vector, factor: _Vector, low: _Vector, moments: _Numbers) -> None:
        futures = self._pass(_moments, (shift, factor, low))
        if self._wide:
            moments[:] = np.concatenate(self._cluster.gather(futures))
        else:
            moments[:] = self._cluster.reduce(_merge_moments, futures)

    def gram(self, shift: _Vector, factor: _Vector, low: _Vector, square: _Numbers) -> None:
        square[:] = self._cluster.reduce(
            add, self._pass(_square, (shift, factor, low), by_qr=False)
        )

    def triangle(self, shift: _Vector, factor: _Vector, low: _Vector, square: _Numbers) -> None:
        options = for_client(for_tasks(self._cluster.options))
        triangles = self._pass(_square, (shift, factor, low), by_qr=True)
        square[:] = self._cluster.reduce(partial(_merge_triangles, options), triangles)

    def combine(
        self, shift: _Vector, factor: _Vector, low: _Vector, weights: _Numbers, sums: _Numbers
    ) -> None:
        futures = self._pass(_combine, (shift, factor, low), weights=weights)
        sums[:] = np.concatenate(self._cluster.gather(futures), axis=1)


def _first_row(chunk: Any, first: int, options: Keywords) -> _Numbers:
    return on_host(chunk[0]).astype(np.float64)


def _moments(chunk: Any, first: int, *by: *_Centering, wide: bool, options: Keywords) -> _Numbers:
    with taken_from(X=Origin("X", first_column=first) if wide else Origin("X", first)):
        return step(_core.partial_moments, options, chunk, *by)["sum"]


def _square(
    chunk: Any, first: int, *by: *_Centering, wide: bool, by_qr: bool, options: Keywords
) -> _Numbers:
    return step(_core.partial_square, options, chunk, *by, wide, by_qr)["sum"]


def _combine(
    chunk: Any, first: int, *by: *_Centering, wide: bool, weights: Any, options: Keywords
) -> _Numbers:
    return step(_core.partial_combine, options, chunk, *by, weights)["sum"]


def _merge_moments(*parts: _Numbers) -> _Numbers:
    """A column's moments are its sum, its sum of squares and its largest size."""
    with np.errstate(over="ignore", invalid="ignore"):  # the driver names the column
        total = add(*parts)
    total[:, 2] = np.max([part[:, 2] for part in parts], axis=0)
    return total


def _merge_triangles(options: Keywords, *parts: _Numbers) -> _Numbers:
    return _square(
        np.concatenate(parts), 0, None, None, None, wide=False, by_qr=True, options=options
    )


def _project(chunk: Any, first: int, model: PrincipalComponents, options: Keywords) -> Any:
    return model.transform(chunk, **options)
