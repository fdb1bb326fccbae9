"""Checks the arguments of a public function against its annotations, before any work is done."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import wraps
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from revizor_rtl.support.errors import UsageError, suggest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_WORDS = {
    bool: "True or False",
    int: "an integer",
    float: "a number",
    str: "a string",
    Path: "a path",
    Callable: "a function",
}


class _Unfit(Exception):
    pass


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A wrong argument then raises a `UsageError` that names it."""
    signature, name = inspect.signature(function), function.__name__
    hints = get_type_hints(function)
    takes_any = any(one.kind is one.VAR_KEYWORD for one in signature.parameters.values())

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for key in (key for key in kwargs if key not in signature.parameters and not takes_any):
            raise UsageError(
                f"{name}: unknown argument '{key}'", suggest(key, signature.parameters)
            )
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise UsageError(f"{name}: {error}") from None
        for key, value in bound.arguments.items():
            try:
                bound.arguments[key] = _fitted(value, hints[key])
            except _Unfit:
                problem = f"{name}: {key} must be {_described(hints[key])}, not {value!r:.60}"
                raise UsageError(problem) from None
        return function(*bound.args, **bound.kwargs)

    return call


def _fitted(value: Any, hint: Any, is_item: bool = False) -> Any:
    """The value as that type, if no meaning is lost: 1e6 is an integer, and "2" is not."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (UnionType, Union):
        for part in parts:
            with suppress(_Unfit):
                return _fitted(value, part, is_item)
    elif kind is Mapping:
        if isinstance(value, Mapping):
            return {_fitted(k, parts[0]): _fitted(v, parts[1], True) for k, v in value.items()}
    elif kind is Iterable:
        is_one = isinstance(value, str | bytes | os.PathLike) or not isinstance(value, Iterable)
        return tuple(_fitted(one, parts[0], True) for one in ([value] if is_one else value))
    elif kind in (int, float):
        is_number = isinstance(value, Real) and (is_item or not isinstance(value, bool))
        if is_number and (kind is float or isinstance(value, Integral) or value % 1 == 0):
            with suppress(OverflowError):
                return kind(value)
    elif kind is bool:
        if isinstance(value, Integral) and value in (0, 1):
            return bool(value)
    elif kind is Path:
        if isinstance(value, os.PathLike):
            return Path(_fitted(os.fspath(value), str))
    elif kind is Any or (isinstance(value, kind) and not (kind is str and "\0" in value)):
        return value
    raise _Unfit


def _described(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (UnionType, Union):
        return " or ".join(_described(part) for part in parts if part is not NoneType)
    if kind is Mapping:
        return f"a dictionary of names, each with {_described(parts[1])}"
    if kind is Iterable:
        return f"a list, each item of which is {_described(parts[0])}"
    return _WORDS.get(kind, f"a {kind.__name__}")
