"""Principal component analysis."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Unpack, cast

import numpy as np

from . import _core
from ._call import Array, Call, Placed, Reals
from ._calls import new_rows
from ._frames import Columns, Headings, headings_of
from ._options import InputOptions, RunOptions, keywords_of
from ._ragged import is_single, readable
from ._results import Result


class Table(NamedTuple):
    view: object
    rows: int
    columns: int
    dtype: str  # the working type
    on_gpu: bool


def table_of(call: Call, name: str, data: Any) -> Table:
    """What is no table gets an empty shape, and the library then says what is wrong with it."""
    values, gpu = readable(name, data)
    rows, columns = values.shape if values.ndim == 2 else (0, 0)
    dtype = "float32" if is_single(values) else "float64"
    return Table(call.series(name, values), rows, columns, dtype, gpu is not None)


@dataclass(frozen=True, eq=False, repr=False)
class PrincipalComponents(Result):
    """What `pca` found. The four vectors are float64, so that a large mean loses nothing.

    scores           (n, k): the rows of X along the components
    components       (k, d): orthonormal rows, each with its largest entry positive
    variances        (k,): descending; they divide by n - 1
    variance_ratios  (k,): shares of the total variance
    mean, scale      (d,): what is taken from each column, and what it is then divided by
    whiten           whether scores are divided by their deviations
    columns          the headings of X, if it was a frame; otherwise None
    """

    scores: Reals
    components: Reals
    variances: Reals
    variance_ratios: Reals
    mean: Reals
    scale: Reals
    whiten: bool
    columns: Headings | None = None

    def transform(self, X: Any, **options: Unpack[InputOptions]) -> Array:
        """The scores (m, k) of further rows (m, d). A frame is matched to `columns` by name."""
        X = new_rows(X, self.columns, cast(dict[str, Any], options))
        if self.columns is not None:
            order = Columns("the fitted table", self.columns)
            X = order.arrange("X", headings_of(X), readable("X", X)[0])
        return self._map("X", X, options, back=False)

    def inverse_transform(self, scores: Any, **options: Unpack[RunOptions]) -> Array:
        """The rows (m, d), in the units of X, that scores (m, k) stand for."""
        return self._map("scores", scores, options, back=True)

    def _map(self, name: str, data: Any, options: RunOptions, back: bool) -> Array:
        call = Call(options)
        table = table_of(call, name, data)
        # Made before the model is looked at, so that it lies where the input does.
        output = call.output("the result", (table.rows, self.components.shape[back]), table.dtype)
        components, mean, scale, variances = (
            call.series(part, getattr(self, part))
            for part in ("components", "mean", "scale", "variances")
        )
        job = _core.inverse_transform if back else _core.transform
        whitening = variances if self.whiten else None
        call.run(job, table.view, output.view, components, mean, scale, whitening)
        return call.deliver(output.array) if table.on_gpu else output.array


def pca(
    X: Any,
    *,
    k: int | None = None,
    retain: float | None = None,
    center: bool = True,
    scale: bool = False,
    whiten: bool = False,
    solver: Literal["auto", "direct", "jacobi"] = "auto",
    **options: Unpack[InputOptions],
) -> PrincipalComponents:
    """The principal components of the table X, of shape (n, d).

    It keeps `k` of them; or the fewest whose share of the variance reaches `retain`; or else all
    min(n, d). `scale` divides each column by its deviation, and leaves a constant one alone.
    `whiten` gives the scores variance 1, or leaves them 0 where a component has no variance.

    solver="auto" takes the fastest route that keeps the requested components accurate. "jacobi"
    needs no other library, and gives the same bits on every run and thread count. "direct" is
    LAPACK or cuSOLVER, whose errors go with the largest value.

    >>> found = pca([[0, 0], [3, 4], [6, 8]], k=1)
    >>> found.components.round(12).tolist(), found.variances.round(12).tolist()
    ([[0.6, 0.8]], [25.0])
    """
    return analyse(X, keywords_of("pca", locals()), options, with_scores=True)


def analyse(
    X: Any, keywords: dict[str, Any], options: RunOptions, with_scores: bool
) -> PrincipalComponents:
    call = Call(options)
    outputs = Placed(call)
    call.run(_core.pca, call.series("X", X), outputs.place, with_scores, **keywords)
    parts = {"scores": np.empty((0, 0)), **outputs.deliver()}
    return PrincipalComponents(**parts, whiten=bool(keywords.get("whiten")), columns=headings_of(X))
