"""Results as pictures, by matplotlib."""

from collections.abc import Mapping, Sequence
from typing import Any

try:
    import matplotlib.pyplot as plt
except ModuleNotFoundError:
    raise ModuleNotFoundError("plot needs matplotlib: pip install 'nearfar[plot]'") from None

from .._results import Result

# Importing these registers their drawings.
from . import _barcodes, _medoids, _points, _profile, _series  # noqa: F401
from ._inputs import Inputs, draw


def plot(result: Result, given: Sequence[Any], ax: Any, choices: Mapping[str, Any]) -> Any:
    inputs, own = Inputs(result, given), ax is None
    size = 8, 6.5 if isinstance(result, _profile.WITH_PANELS) else 4.5
    ax = plt.subplots(figsize=size, layout="constrained")[1] if own else ax
    try:
        drawn = draw(result, inputs, ax, **choices)
    except BaseException:
        if own:
            plt.close(ax.figure)  # or a notebook would show it empty
        raise
    return ax if drawn is None else drawn
