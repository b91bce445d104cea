"""The jobs' signatures, which are those of one machine."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from .._options import keywords_of

_Parameters = ParamSpec("_Parameters")
_Value = TypeVar("_Value")


def called_like(
    local: Callable[_Parameters, object], table: str
) -> Callable[[Callable[..., _Value]], Callable[_Parameters, _Value]]:
    """The job gets the rows of its option table as `terms`, and the rest by name, with defaults."""
    signature = inspect.signature(local)

    def decorate(job: Callable[..., _Value]) -> Any:
        @wraps(job)
        def call(*arguments: Any, **keywords: Any) -> _Value:
            given = signature.bind(*arguments, **keywords)
            given.apply_defaults()
            terms = keywords_of(table, given.arguments)
            rest = {name: value for name, value in given.arguments.items() if name not in terms}
            return job(terms=terms, **rest)

        returned = inspect.signature(job).return_annotation
        vars(call)["__signature__"] = signature.replace(return_annotation=returned)
        return call

    return decorate
