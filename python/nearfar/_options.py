"""The keyword options that functions share. The extension checks them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypedDict


class RunOptions(TypedDict, total=False):
    """Keywords that every call takes. None of them changes a result.

    device="auto"
        Or "cpu", "cuda", "cuda:N". "auto" takes the GPU when the data is there, or when the job
        repays start-up and upload. "cuda" raises RuntimeError if no GPU is usable.
    threads=None
        By default, every CPU that the process may use, or OMP_NUM_THREADS if that is less.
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


class InputOptions(RunOptions, total=False):
    """Keywords that say how data frames are read, as files are; and `RunOptions`.

    columns=None
        Compute on these: names, or numbers from 0. By default, on the numbers that are no ids,
        labels or times. Of edges, the two columns of their nodes.
    ignore_columns=None
        Leave these out.
    label_column=None
        The class of each series or row; or "none".
    id_column=None
        Names each series or row.
    time_column=None
        Holds times, which order the long layout, and date matches.
    weight_column=None
        Weighs each row or edge.
    layout=None
        A series is one of the "rows" or "columns", or under "long" the rows that share an id.
    drop_missing=False
        Drop the rows that have a missing cell in a column in use.
    missing_values=None
        Further values that mean missing, such as -9999; or "none".
    missing_rows=None
        Where a recording's times show them: "gap" makes the next sample a gap, and "ignore" lets
        windows span them. Left out, such a window in the result is an error.
    skip_footer=None
        Leave out this many rows at the end; 0 keeps one that looks like a total.
    kind=None
        Whether a graph is "edges" or a "matrix".
    """

    columns: int | str | Iterable[int | str] | None
    ignore_columns: int | str | Iterable[int | str] | None
    label_column: int | str | None
    id_column: int | str | None
    time_column: int | str | None
    weight_column: int | str | None
    layout: Literal["rows", "columns", "long"] | None
    drop_missing: bool
    missing_values: str | float | Iterable[str | float] | None
    missing_rows: Literal["gap", "ignore"] | None
    skip_footer: int | None
    kind: Literal["edges", "matrix"] | None


def takes_vectors(options: Mapping[str, object]) -> bool:
    """Whether the metric takes a series as one vector, and so does not warp."""
    metric = options.get("metric")
    return isinstance(metric, str) and metric in ("euclidean", "cosine", "dot")


def is_directed(options: Mapping[str, object]) -> bool:
    """Whether the distance from x to y may differ from that from y to x."""
    skips = options.get("step") == "asymmetric"
    return skips or bool(options.get("open_ends") or options.get("itakura"))


READING_OPTIONS = frozenset(InputOptions.__annotations__) - frozenset(RunOptions.__annotations__)


def keywords_of(table: str, arguments: Mapping[str, object]) -> dict[str, object]:
    """Of a function's `locals()`, the options in its job's table."""
    return {name: arguments[name] for name in _KEYWORDS[table].split()}


# tools/options.py writes the rest of this file from the library's tables.
class Options(InputOptions, total=False):
    """Keywords that say how series are compared, and `InputOptions`.

    metric="dtw"
        euclidean, cosine (1 - cos) and dot (minus the inner product) do not warp, and need equal
        lengths. The others' parameters, by default: msm:c=1, twe:nu=0.001,lmbda=1, erp:g=0,
        lcss:epsilon=1, wdtw:g=0.05, adtw:warp_penalty=1, soft-dtw:gamma=1
    cost="squared"
        the cost of a pair of samples; the first two are summed over channels, and the others take
        the channels as a vector
    root=True
        with squared cost, take the square root
    radius=None
        warp by at most `radius` samples, beyond the difference in length; or by a share of the
        longer length, such as 7%
    itakura=None
        warp within Itakura's parallelogram, whose greatest slope is `itakura`
    step="symmetric1"
        symmetric2 counts a diagonal step twice; asymmetric counts each sample of the first series
        once, and may skip one of the second
    penalty=0.0
        added for each step off the diagonal
    normalize=None
        z: each series and channel to mean 0 and deviation 1
    derivative=False
        compare the series' slopes, which the first and last sample lack
    open_ends=False
        match all of the first series with any stretch of the second; not with a window or z
    metric_params=None
        the metric's own, such as {'c': 0.5} for msm
    """

    metric_params: dict[str, float] | None
    metric: Literal[
        "dtw",
        "euclidean",
        "msm",
        "cosine",
        "dot",
        "twe",
        "erp",
        "lcss",
        "wdtw",
        "adtw",
        "soft-dtw",
        "precomputed",
    ]
    cost: Literal["squared", "absolute", "euclidean", "cosine"]
    root: bool
    radius: int | str | None
    itakura: float | None
    step: Literal["symmetric1", "symmetric2", "asymmetric"]
    penalty: float
    normalize: Literal["z"] | None
    derivative: bool
    open_ends: bool


_KEYWORDS = {
    "distances": "condensed",
    "neighbors": "k",
    "pairs": "max_distance",
    "sample": "count threshold rule",
    "search": "k max_distance exclusion normalize metric radius",
    "profile": "normalize",
    "matrix_profile": "k exclusion normalize side",
    "motifs": "count matches max_distance exclusion normalize",
    "discords": "count exclusion normalize side warmup",
    "kmeans_options": "init n_init max_iter tol seed refine",
    "kmeans_series": "init n_init max_iter tol seed passes",
    "kmedoids": "max_k n_init max_iter seed precomputed",
    "silhouette": "precomputed",
    "paths": "directed unweighted missing method max_distance",
    "pca": "k retain scale whiten center solver",
    "solver": "solver",
    "embed": "dims neighbors clusters landmarks seed geodesics",
    "design": "flanks gc max_run max_repeat max_stem min_edit avoid seed rounds",
    "review": "flanks gc max_run max_repeat max_stem min_edit avoid reads noise seed",
    "simulate": "flanks insert noise foreign blank seed",
    "demux": "flanks min_score min_margin",
    "load": "columns ignore_columns label_column header drop_missing layout id_column"
    " time_column weight_column names separator decimal encoding "
    "missing_values skip_rows skip_footer comment channels_first directed "
    "precision content kind file_prefix mmap",
}
