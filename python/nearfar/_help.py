"""For help(), each call's options in its own signature and text. And hints at the right keyword."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache
from numbers import Integral, Real
from typing import Any, get_args

from ._options import InputOptions, Options, RunOptions

_ONLY_FOR = {
    "layout": {"collection", "rows", "series", "recording"},
    "weight_column": {"rows", "graph"},
    "missing_rows": {"recording"},
    "kind": {"graph"},
}
_FOR_GRAPHS = {"columns", "weight_column", "drop_missing", "missing_values", "kind"}


@cache
def _entries(options: type) -> list[tuple[inspect.Parameter, str]]:
    """From the class's docstring, where each is a line "name=default" and indented text."""
    found = re.findall(r"^(\w+)=(.*)((?:\n {4}.*)+)", inspect.getdoc(options) or "", re.MULTILINE)
    kind, types = inspect.Parameter.KEYWORD_ONLY, options.__annotations__
    return [
        (
            inspect.Parameter(
                name, kind, default=ast.literal_eval(default), annotation=types[name]
            ),
            meaning,
        )
        for name, default, meaning in found
    ]


def describe_options(
    call: Callable[..., Any],
    signature: inspect.Signature,
    contents: set[str],
    defaults: Mapping[str, Any],
) -> None:
    *own, rest = signature.parameters.values()
    if rest.kind != rest.VAR_KEYWORD or not call.__doc__:
        return
    sections = {"Measure": Options} if get_args(rest.annotation) == (Options,) else {}
    text = inspect.cleandoc(call.__doc__)
    for title, options in (
        sections | {"Reading a frame": InputOptions, "Running": RunOptions}
    ).items():
        if options is InputOptions and not contents:
            continue
        text += f"\n\n{title}\n{'-' * len(title)}"
        for option, meaning in _entries(options):
            name = option.name
            applies = options is not InputOptions or (
                name in _FOR_GRAPHS
                if contents == {"graph"}
                else contents & _ONLY_FOR.get(name, contents)
            )
            if applies and name not in signature.parameters:
                own.append(option.replace(default=defaults[name]) if name in defaults else option)
                text += f"\n{name}={own[-1].default!r}{meaning}"
    call.__doc__ = text
    vars(call)["__signature__"] = signature.replace(parameters=own)


_OTHERS_KEYWORDS = {
    "n_clusters": "give `k`, or in embed `clusters`",
    "n_components": "give `k`, or in embed `dims`",
    "n_neighbors": "give `k`, or in embed `neighbors`",
    "random_state": "give `seed`",
    "n_jobs": "give `threads`",
    "limit": "give `max_distance`",
    "indices": "give `sources`",
    "return_predecessors": "give `predecessors`",
    "full_matrices": "svd is always thin, as with full_matrices=False",
}


def with_hint(error: Exception, keywords: Mapping[str, Any]) -> None:
    """Adds to an error about a keyword that other libraries have."""
    text, radius = str(error), keywords.get("radius")
    if "window" in keywords and "'window'" in text:
        hint = "the band is `radius`: samples, or a share of the length such as radius='10%'"
    elif foreign := [name for name in _OTHERS_KEYWORDS if name in keywords and f"'{name}'" in text]:
        hint = _OTHERS_KEYWORDS[foreign[0]]
    elif isinstance(keywords.get("normalize"), bool) and text.startswith("normalize"):
        hint = f"pass normalize={'z' if keywords['normalize'] else None!r}"
    elif (
        isinstance(radius, Real) and not isinstance(radius, Integral) and text.startswith("radius")
    ):
        share = float(radius)
        hint = (
            f"for a share of the length, pass radius='{100 * share:g}%'" if 0 < share <= 1 else ""
        )
    else:
        return
    if hint:
        error.args = (f"{text}; {hint}",)
