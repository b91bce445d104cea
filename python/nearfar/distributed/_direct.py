"""A worker's side of a round that bypasses the scheduler's queue.

Dask batches its messages, so a round of tasks takes over 10 ms, and each task a few more. A round
by `Client.run` takes about 1 ms. It works only on what the worker already holds.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple


class Held(NamedTuple):
    """Stands for a future."""

    key: Any


class Share(NamedTuple):
    """A worker's part of a round: task(*inputs[i]) for each i, so many at a time."""

    task: Callable[..., Any]
    inputs: Mapping[int, Sequence[Any]]
    threads: int


async def nearfar_round(shares: Mapping[str, Share], dask_worker: Any) -> dict[int, Any]:
    """Leaves out the results that failed, or whose inputs are not here: tasks then compute those,
    and report any error."""
    share, found = shares.get(dask_worker.address), dict[int, Any]()
    if share is None:
        return found
    waiting = iter(share.inputs.items())

    async def work() -> None:
        for at, inputs in waiting:
            with suppress(Exception):
                values = [dask_worker.data[x.key] if isinstance(x, Held) else x for x in inputs]
                running = dask_worker.executor.submit(share.task, *values)
                found[at] = await asyncio.wrap_future(running)

    await asyncio.gather(*(work() for _ in range(share.threads)))
    return found
