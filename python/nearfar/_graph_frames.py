"""A frame as a graph."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from . import _core
from ._call import result_array
from ._dataset import SparseGraph, dataset_of, load_terms
from ._frames import is_matrix
from ._reading import Reading, split_threads
from ._table import DOUBLES, LISTS, SINGLES, WORDS, Table

_WIDEST_EDGES = 3  # two nodes and a weight


def _names_cross(table: Table) -> bool:
    """Whether it is too wide to list edges, and its first column repeats the others' headings."""
    first = table.index_count
    nodes, types = table.headings[first + 1 :], set(table.types[first + 1 :])
    is_square = _WIDEST_EDGES < table.rows == len(set(nodes)) == len(nodes)
    return is_square and types <= {DOUBLES, SINGLES} and table.column(first).to_list() == nodes


def read_graph(name: str, frame: Any, options: Mapping[str, Any]) -> Reading:
    """Its first rows go through the reader of text, which tells edges from a square."""
    table = Table(name, frame)
    if table.index_count == 2 and table.rows != frame.shape[1]:  # the edges' two ends
        frame = frame.reset_index()
        table = Table(name, frame)
    call, options = split_threads(options)
    if not options and is_matrix(frame):
        names = [("name", table.column(0))] if table.index_count == 1 else []
        return Reading(frame, names, kind=table.kind, index=table.index)
    if not options and _names_cross(table):
        values = table.numbers_from(table.index_count + 1)
        return Reading(values, [("name", table.column(table.index_count))], kind=table.kind)
    if options.get("kind") == "matrix" and not table.has_headings:
        return Reading(np.asarray(frame), kind=table.kind)
    if not table.has_headings and "kind" not in options and table.rows == len(table.headings):
        raise ValueError(
            f"{name} may be a matrix or a list of edges; give kind='matrix' or 'edges'"
        )
    if table.index is not None and table.rows == frame.shape[1] and not options:
        raise ValueError(
            f"the columns of {name} do not name its rows; give kind='edges' if it lists edges"
        )
    terms = load_terms(options | {"content": "graph"})
    terms |= {"header": True, "separator": ",", "decimal": ".", "comment": "none"}
    if set(table.types) & {DOUBLES, SINGLES} == {SINGLES}:
        terms["precision"] = "single"
    types = "".join(table.types).replace(LISTS, WORDS)
    columns = table.index_count, None, types, np.empty((0, len(types)))
    lines = table.first_lines()
    try:
        result = call.run(
            _core.load_frame, table, name, table.rows, *columns, False, False, lines, **terms
        )
    except ValueError as error:
        by_row = re.sub(
            r", line (\d+)", lambda line: f", row {int(line[1]) - 2}", str(error), count=1
        )
        raise ValueError(by_row.replace(", row -1", "")) from None
    graph = dataset_of(result, "graph")
    nodes: Any = graph.names
    are_numbers = table.types[table.index_count :].count(WORDS) == 0
    if are_numbers and (numbers := result_array(result, "node_numbers")) is not None:
        nodes = numbers
    elif are_numbers and nodes is not None:  # some may be negative
        with suppress(ValueError, OverflowError):  # as fractions and dates are
            nodes = nodes.astype(np.int64)
    names = [] if nodes is None else [("name", nodes)]
    summary, lists_edges = graph.summary, isinstance(graph.data, SparseGraph)
    return Reading(graph.data, names, kind=table.kind, summary=summary, lists_edges=lists_edges)
