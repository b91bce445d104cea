"""The public calls: the jobs, behind one layer that reads frames and notes their names.

The estimators and nearfar.distributed call the jobs themselves.
"""

import inspect
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import update_wrapper
from typing import Any, TypeVar

import numpy as np

from ._frames import column_labels, headings_of, is_pandas
from ._help import describe_options, with_hint
from ._holes import MATCH, Query, blanked, refuse_holes
from ._junction import holes_from, longer_times
from ._options import READING_OPTIONS, takes_vectors
from ._ragged import Ragged, is_list
from ._reading import Reading, is_eager_frame, read
from ._results import Result, Source, set_sources, sources_of
from ._search import Matches

_Job = TypeVar("_Job", bound=Callable[..., Any])
_NONE: Mapping[str, Any] = {}
_OF_COLLECTIONS = "layout", "id_column", "label_column"


def public(job: _Job, defaults: Mapping[str, Any] = _NONE, **contents: str) -> _Job:
    """`contents` says what each argument holds: what `load` calls it; a "recording", which is a
    series with gaps; or "rows", which are a table unless the metric warps."""
    signature = inspect.signature(job)
    order = [name for name, part in signature.parameters.items() if part.kind < part.KEYWORD_ONLY]
    places = [(name, order.index(name) if name in order else len(order)) for name in contents]
    takes_weights = "weights" in signature.parameters
    takes_labels = "labels" in signature.parameters
    gives_result = signature.return_annotation not in (float, int, Any)
    gives_every_window = job.__name__.endswith("_profile")

    def call(*arguments: Any, **keywords: Any) -> Any:
        are_arrays = READING_OPTIONS.isdisjoint(keywords)
        inputs = {}
        for name, at in places:
            given = arguments[at] if at < len(arguments) and name in order else keywords.get(name)
            if given is not None and type(given) is not str:
                inputs[name] = given
                are_arrays = are_arrays and type(given) is np.ndarray
        try:
            if are_arrays and not gives_result:
                return job(*arguments, **keywords)
            options = {name: keywords.pop(name) for name in READING_OPTIONS.intersection(keywords)}
            bound = dict(zip(order, arguments, strict=False))
            if are_arrays or len(arguments) > len(order) or not bound.keys().isdisjoint(keywords):
                run = _Run(contents, inputs, keywords, options)
                return run.attach(job(*arguments, **keywords))
            run = _Run(contents, inputs, bound | keywords, options)
            if takes_labels:
                run.choose_label_column()
            run.read(takes_weights)
            for name, reading in run.readings.items():
                if reading.holes is not None and gives_every_window and name != "query":
                    refuse_holes(name, reading.holes, reading.times)
            if takes_labels:
                run.find_labels()
            return run.attach(job(**run.arguments))
        except (TypeError, ValueError) as error:
            with_hint(error, keywords)
            raise

    update_wrapper(call, job)
    call.__module__ = "nearfar" if job.__module__.startswith("nearfar._") else job.__module__
    describe_options(call, signature, set(contents.values()), defaults)
    return call  # type: ignore[return-value]


class _Run:
    """One call's inputs."""

    def __init__(
        self,
        contents: Mapping[str, str],
        inputs: dict[str, Any],
        arguments: dict[str, Any],
        options: dict[str, Any],
    ) -> None:
        self.inputs, self.arguments = inputs, arguments
        self.options = {name: value for name, value in options.items() if value is not None}
        self.readings: dict[str, Reading] = {}
        self.fitted = arguments.get("centers")
        measure = getattr(self.fitted, "measure", None) or {}
        metric = arguments.get("metric", measure.get("metric", "euclidean"))
        self.is_turned = bool(
            arguments.get("channels_first", measure.get("channels_first")) is True
        )
        rows = "table" if takes_vectors({"metric": metric}) else "collection"
        self.contents = {name: rows if held == "rows" else held for name, held in contents.items()}
        if arguments.get("precomputed") is True or (
            type(metric) is str and metric == "precomputed"
        ):
            self.contents = dict.fromkeys(contents, "table")

    def read(self, takes_weights: bool) -> None:
        if "weight_column" in self.options and not takes_weights and "graph" not in self.inputs:
            raise TypeError("weight_column applies to kmeans and shortest_paths")
        queries: list[Query] = []
        for name, given in self.inputs.items():
            options = {**self._options_for(name), "threads": self.arguments.get("threads")}
            as_queries = name in ("query", "queries") and options.get("missing_rows") != "ignore"
            reading = read(
                name, given, self.contents[name], options, queries if as_queries else None
            )
            if reading:
                self.readings[name] = reading
                is_as_given = isinstance(reading.data, list | tuple) or reading.data is given
                turns = self.is_turned and not (is_as_given and not reading.summary)
                self.arguments[name] = (
                    _turned(reading.data, self.contents[name]) if turns else reading.data
                )
        searched = self.readings.get("series")
        for query in queries:
            query.check(searched.pauses if searched else None)
        if "missing_rows" in self.options and "recording" not in self.contents.values():
            raise TypeError("missing_rows applies to searches and matrix profiles")
        for_frames = self.options.keys() - {"missing_rows"}
        if for_frames and not any(reading.kind for reading in self.readings.values()):
            raise TypeError(f"{min(for_frames)} applies to data frames, and no input is one")
        first = self.readings.get(next(iter(self.contents)))
        if first and takes_weights:
            self._weigh(first)
        for name in ("sources", "targets"):
            if first and "graph" in self.inputs and self.arguments.get(name) is not None:
                from ._nodes import Nodes

                self.arguments[name] = Nodes(first).numbers(name, self.arguments[name])

    def _check_windows(self, result: Any, sources: list[Source]) -> None:
        """Those that a search, a motif or the discords report."""
        reading = self.readings.get("series")
        if reading is None or reading.holes is None:
            return
        starts = result.positions.tolist()
        if isinstance(result, Matches):
            starts += [own] if (own := self.arguments.get("query_at")) is not None else []
            refuse_holes("series", reading.holes, reading.times, starts, sources[0].length, MATCH)
        else:
            starts += result.neighbors.tolist() if hasattr(result, "neighbors") else []
            refuse_holes("series", reading.holes, reading.times, starts, result.m)

    def _options_for(self, name: str) -> Mapping[str, Any]:
        """They describe the data, and not centres. New rows have the columns of the fit."""
        if name in ("init", "centers"):
            return (
                {"layout": "rows"}
                if self.contents[name] == "collection" and is_eager_frame(self.inputs[name])
                else _NONE
            )
        options = self.options | {"channels_first": True} if self.is_turned else self.options
        if name == "series" and is_eager_frame(self.inputs.get("queries")):
            return {key: value for key, value in options.items() if key not in _OF_COLLECTIONS}
        if self.contents[name] != "table":
            return options
        return fitted_options(
            self.inputs[name], headings_of(getattr(self.fitted, "centers", self.fitted)), options
        )

    def _weigh(self, first: Reading) -> None:
        given = self.arguments.get("weights")
        if given is not None and "weight_column" in self.options:
            raise ValueError("give weights or weight_column, not both")
        self.arguments["weights"] = (
            first.weights if given is None else self._of_kept_rows("weights", given, first)
        )

    def _of_kept_rows(self, name: str, given: Any, first: Reading) -> Any:
        """`given` may have a value for each row of X before `drop_missing`."""
        rows = self.inputs["X"]
        _require_order(name, given, rows)
        if first.rows is not None and first.kind and len(given) == len(rows):
            return np.asarray(given)[first.rows]
        return given

    def choose_label_column(self) -> None:
        given = self.arguments.get("labels")
        if isinstance(given, str) and is_eager_frame(self.inputs.get("X")):
            if self.options.setdefault("label_column", given) != given:
                raise ValueError("labels and label_column name different columns")
            self.arguments["labels"] = None

    def find_labels(self) -> None:
        """They may be a column of X."""
        given, first = self.arguments.get("labels"), self.readings.get("X")
        if first is None or isinstance(given, Result):
            return
        if given is None or isinstance(given, str):
            cells = first.column("label" if given is None else given)
            self.arguments["labels"] = given if cells is None else cells
        else:
            self.arguments["labels"] = self._of_kept_rows("labels", given, first)

    def attach(self, found: Any) -> Any:
        results = found if isinstance(found, list) else [found]
        if not isinstance(found, Result) and not (results and isinstance(results[0], Result)):
            return found
        sources = []
        for name, given in self.inputs.items():
            reading = self.readings.get(name)
            size = _size_of(reading.data if reading else given)
            options = self.options | {"channels_first": True} if self.is_turned else self.options
            source = Source(name, self.contents[name], options, given, size)
            if name in ("query", "queries"):
                source.length = _lengths(
                    self.arguments.get(name, given), self.is_turned, name == "queries"
                )
            source.reading = reading and replace(reading, data=None, weights=None)
            sources.append(source)
            if isinstance(given, Result):  # the neighbours of a join lie in its second input
                sources += sources_of(given)[1:]
        if isinstance(found, Result):
            set_sources(found, sources)  # which may be an empty list of motifs
        for at, result in enumerate(results):
            own = [
                _narrowed(source, result, at if result is not found else None) for source in sources
            ]
            set_sources(result, own)
            self._check_windows(result, own)
        return found


def _require_order(name: str, given: Any, rows: Any) -> None:
    """pandas would match the two by index, and NumPy by position."""
    if not (is_pandas(given) and is_pandas(rows)) or given.index.equals(rows.index):
        return
    if len(given) == len(rows) and given.index.isin(rows.index).all():
        raise ValueError(
            f"{name} has the index of X in another order; pass {name}.loc[X.index], or "
            f"{name}.to_numpy() to pair them by position"
        )


def fitted_options(given: Any, headings: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Of a frame that has all the columns of a fit, reads those."""
    if not headings or "columns" in options or not is_eager_frame(given):
        return options
    labels = column_labels(given)
    if len(set(labels)) < len(labels) or not set(headings) <= set(labels):
        return options
    return {**options, "columns": [labels.index(heading) for heading in headings]}


def new_rows(given: Any, headings: Any, options: dict[str, Any]) -> Any:
    """The table for a method of a fit. It takes the options for reading out of `options`."""
    own = {name: options.pop(name) for name in READING_OPTIONS.intersection(options)}
    reading = read("X", given, "table", fitted_options(given, headings, own))
    return reading.data if reading else given


def new_samples(result: Result, given: Any, is_turned: bool | None) -> tuple[Any, list[Source]]:
    """Samples that follow those of a result's first input, and the sources of the longer series.
    It keeps its times if the new samples have theirs."""
    sources = [copy(source) for source in sources_of(result)]
    before = sources[0].reading if sources else None
    options = sources[0].options if sources else {"channels_first": True} if is_turned else {}
    missing_rows = options.get("missing_rows")
    options = {name: options[name] for name in options.keys() - {"skip_footer", "missing_rows"}}
    reading = read(
        "values", given, "recording", fitted_options(given, before and before.headings, options)
    )
    name, first, holes = "values", 0, reading.holes if reading else None
    times = reading and reading.times
    if before:
        longer = longer_times(before.times, times)
        sources[0].reading = replace(before, times=longer, summary="")
        if longer is not None and missing_rows != "ignore":  # a few new times show no pace
            name, first, times = "the longer series", len(before.times), longer
            holes = holes_from(times, first)
    if holes is not None and not missing_rows:
        refuse_holes(name, holes, times)
    if reading and holes is not None and missing_rows == "gap":
        reading = replace(reading, data=blanked("values", reading.data, holes[:, 0] - first))
    if reading is None or reading.data is given:
        return given, sources
    return _turned(reading.data, "recording") if is_turned else reading.data, sources


def _turned(data: Any, content: str) -> Any:
    """What was read has its channels last, and the call says that they come first."""
    if isinstance(data, list):
        return [one.T for one in data]
    if isinstance(data, Ragged):
        return Ragged(data.values.T, data.offsets)
    has_channels = getattr(data, "ndim", 0) == (3 if content == "collection" else 2)
    return data.swapaxes(-1, -2) if has_channels and isinstance(data, np.ndarray) else data


def _lengths(query: Any, is_turned: bool, many: bool) -> Any:
    if isinstance(query, Ragged):
        return np.diff(
            query.offsets.tolist() if hasattr(query.offsets, "tolist") else query.offsets
        ).tolist()
    if many:
        return (
            [_lengths(one, is_turned, False) for one in query]
            if is_list(query)
            else [np.shape(query)[-1 if is_turned else 1]] * len(query)
        )
    return np.shape(query)[-1] if is_turned else len(query)


def _size_of(data: Any) -> float:
    """Roughly, in bytes. What lies on a GPU counts as large."""
    if isinstance(data, np.ndarray):
        return data.nbytes
    if isinstance(data, Ragged):
        return _size_of(data.values)
    if isinstance(data, Result):
        return 3 * _size_of(getattr(data, "distances", None))
    if isinstance(data, list | tuple):
        return len(data) * _size_of(data[0]) if data else 0
    if hasattr(data, "__cuda_array_interface__") or getattr(data, "is_cuda", False):
        return np.inf
    return 8 * float(np.prod(getattr(data, "shape", 1)))


def _narrowed(source: Source, result: Result, member: int | None) -> Source:
    """Of a long recording, a few matches keep only their own times. Of a list of results, each
    has one of the queries."""
    reading = source.reading
    if source.content == "collection" and member is not None:
        source = copy(source)
        source.member, source.length = member, source.length[member]
    elif (
        reading
        and reading.times is not None
        and source.content == "recording"
        and isinstance(result, Matches)
    ):
        source = copy(source)
        source.reading = replace(
            reading, times=reading.times[np.asarray(result.positions.tolist(), int)]
        )
    return source
