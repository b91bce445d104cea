"""The keyword options that functions share. The extension checks them."""

from collections.abc import Callable
from typing import Literal, TypedDict


class RunOptions(TypedDict, total=False):
    """Keywords that every call takes. None of them changes a result.

    device="auto"
        Or "cpu", "cuda", "cuda:N". "auto" takes the GPU when the data is there, or when the job
        repays start-up and upload. "cuda" raises RuntimeError if no GPU is usable.
    threads=None
        By default, every CPU that the process may use.
    progress=False
        True draws on standard error. A callable gets (done, total, unit) about 20 times a second,
        and cancels the call by raising.
    memory_limit=None
        Caps the working memory, in bytes, on the device that computes.
    """

    device: str
    threads: int | None
    progress: bool | Callable[[float, float, str], object]
    memory_limit: float | None


class Options(RunOptions, total=False):
    """Keywords that say how series x (n samples) and y (m samples) are compared, and `RunOptions`.

    metric="dtw"
        "euclidean" takes only the diagonal, and needs equal lengths.
    cost="squared"
        The cost of a cell, summed over channels; or "absolute".
    root=True
        With squared cost, return the square root.
    radius=None
        Keep to the band -r - max(0, n-m) <= j-i <= r + max(0, m-n).
    penalty=0
        Added to the sum for each step off the diagonal.
    normalize=None
        "z" brings each series and channel to mean 0 and deviation 1.
    open_ends=False
        All of x matches any stretch of y. Refused with a radius, `condensed` and `sample`; and
        with `normalize`, for which there is `search`.
    """

    metric: Literal["dtw", "euclidean", "msm"]
    cost: Literal["squared", "absolute"]
    root: bool
    radius: int | None
    penalty: float
    normalize: Literal["z"] | None
    open_ends: bool
    c: float
