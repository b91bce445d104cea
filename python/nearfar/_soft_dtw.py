"""Soft-DTW of paired batches, with its gradients. `nearfar.torch` makes a loss of it."""

from collections.abc import Mapping
from typing import Any

from . import _core
from ._call import Array, Call
from ._dtw import _working_type
from ._series import SeriesReader


def losses_and_gradients(
    x: Any, y: Any, wanted: tuple[bool, bool], options: Mapping[str, Any]
) -> tuple[Array, Array | None, Array | None]:
    """For arrays of shape (batch, length) or (batch, length, channels). A gradient that is not
    `wanted` is None."""
    call, reader = Call({**options, "metric": "soft-dtw"}), SeriesReader(False, {})
    batches = call.collection(reader.collection("x", x)), call.collection(reader.collection("y", y))
    dtype = _working_type(*batches)
    losses = call.output("the losses", (batches[0].size,), dtype)
    of_x, of_y = (
        call.output("the gradient", tuple(batch.shape), dtype) if is_wanted else None
        for batch, is_wanted in zip((x, y), wanted, strict=True)
    )
    views = (of_x and of_x.view, of_y and of_y.view)
    call.run(_core.soft_dtw, batches[0].view, batches[1].view, losses.view, *views)
    return losses.array, of_x and of_x.array, of_y and of_y.array
