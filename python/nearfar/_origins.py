"""Errors in the user's terms, when a call gets an argument under another name, or a part of one."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np


class Origin(NamedTuple):
    name: str
    rows: Any = 0  # the number of the first, or of each
    first_column: int = 0

    def number(self, at: int, axis: int = 0) -> int:
        if axis > 0:
            return at + self.first_column * (axis == 1)
        return int(self.rows[at] if isinstance(self.rows, np.ndarray) else self.rows + at)


_ORIGINS: ContextVar[dict[str, Origin]] = ContextVar("origins")


@contextmanager
def taken_from(**origins: Origin) -> Iterator[None]:
    """By the arguments' own names."""
    token = _ORIGINS.set(origins)
    try:
        yield
    finally:
        _ORIGINS.reset(token)


def origin_of(name: str) -> Origin:
    return _ORIGINS.get({}).get(name, Origin(name))


def place_in(name: str, at: int, shape: tuple[int, ...]) -> tuple[str, list[int]]:
    """The name and the index of an array's element number `at`."""
    origin, index = origin_of(name), np.unravel_index(at, shape)
    return origin.name, [origin.number(int(along), axis) for axis, along in enumerate(index)]


def spell(text: bytes, mentions: list[tuple[int, int]]) -> str:
    """The extension's hook for an error of the library; see src/core/message.h."""
    words = {start: text[start:end].decode() for start, end in mentions}
    names = [start for start, word in words.items() if not word.isdigit()]
    axes: Counter[int] = Counter()
    spelt, done = b"", 0
    for start, end in mentions if names else ():
        owner = min(names, key=lambda other: abs(other - start))
        origin = origin_of(words[owner])
        word = origin.name if owner == start else origin.number(int(words[start]), axes[owner])
        axes[owner] += owner != start
        spelt, done = spelt + text[done:start] + str(word).encode(), end
    return (spelt + text[done:]).decode(errors="replace")
