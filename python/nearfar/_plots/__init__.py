"""Results as pictures, by matplotlib."""

from collections.abc import Mapping, Sequence
from typing import Any

try:
    import matplotlib.pyplot as plt
except ModuleNotFoundError:
    raise ModuleNotFoundError("plot needs matplotlib: pip install 'nearfar[plot]'") from None

from .._results import Result
from . import _barcodes, _points, _series  # noqa: F401, as they register their drawings
from ._inputs import Inputs, draw


def plot(result: Result, given: Sequence[Any], ax: Any, choices: Mapping[str, Any]) -> Any:
    inputs, own = Inputs(result, given), ax is None
    ax = plt.subplots(figsize=(8, 4.5), layout="constrained")[1] if own else ax
    try:
        drawn = draw(result, inputs, ax, **choices)
    except BaseException:
        if own:
            plt.close(ax.figure)  # or a notebook would show it empty
        raise
    return ax if drawn is None else drawn
