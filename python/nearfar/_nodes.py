"""A graph's nodes, by the names that its frame or file gave them."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ._reading import Reading

_FEW_NODES = 8  # for which scans of the names take less time than making a dict of them


class Nodes:
    """A text is a name. So is a number, in a frame of edges; elsewhere it is a place."""

    def __init__(self, graph: Reading) -> None:
        names = graph.column("name")
        self.names: list[Any] = (
            []
            if names is None
            else names.tolist()
            if isinstance(names, np.ndarray)
            else names.to_list()
        )
        self._lists_edges, self._is_frame = graph.lists_edges, graph.kind is not None
        self._was_asked = False

    def _scan_for(self, text: str) -> int:
        """The names of edges' nodes all differ, and have one type."""
        name = type(self.names[0])(text)
        return self.names.index(name if str(name) == text else None)

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return dict(zip(map(str, self.names), range(len(self.names)), strict=True))

    @cached_property
    def _by_number(self) -> dict[int, int]:
        return {known: at for at, known in enumerate(self.names) if isinstance(known, int)}

    def is_name(self, node: Any) -> bool:
        return bool(self.names) and (self._lists_edges or isinstance(node, str))

    def refuse_doubt(self, name: str, places: list[Any]) -> None:
        """In a frame's matrix, a place may be another node's name."""
        for place in places if self._is_frame else ():
            is_number = isinstance(place, int | np.integer)
            if is_number and self._by_number.get(int(place), place) != place:
                raise ValueError(
                    f"{name} has {place}, which is one node's position and another's name; give "
                    f"'{place}' for the name, or pass numpy.asarray(graph) to go by position"
                )

    def numbers(self, name: str, nodes: Any) -> Any:
        listed = np.atleast_1d(
            np.array(nodes.tolist() if hasattr(nodes, "tolist") else nodes, object)
        )
        if listed.ndim != 1 or not any(map(self.is_name, listed)):
            self.refuse_doubt(name, listed.ravel().tolist())
            return nodes
        if self._lists_edges and not self._was_asked and len(listed) <= _FEW_NODES:
            self._was_asked = True
            with suppress(ValueError):
                return [self._scan_for(str(node)) for node in listed]
        places = self._by_text
        for node in listed:
            if str(node) not in places:
                raise ValueError(f"{name} has {node!r}, which is no node of the graph")
        return [places[str(node)] for node in listed]
