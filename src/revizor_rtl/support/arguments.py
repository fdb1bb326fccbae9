"""Checks of the arguments that several commands take."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from revizor_rtl.support.errors import UsageError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Options = TypeVar("Options", bound="DataclassInstance")


def picked(kind: type[Options], arguments: Mapping[str, Any]) -> Options:
    """The options of this kind among a function's arguments, by their names, as plain data.

    Of several files, the first is `file` and the rest are `other_files`.
    """

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return str(value)
        if isinstance(value, Mapping):
            return dict(value)
        return names(value) if isinstance(value, Iterable) and not isinstance(value, str) else value

    if isinstance(files := plain(arguments.get("file")), tuple):
        if not files:
            raise UsageError("no file is given")
        arguments = {**arguments, "file": files[0], "other_files": files[1:]}
    given = (one.name for one in fields(kind) if one.init and arguments.get(one.name) is not None)
    return kind(**{name: plain(arguments[name]) for name in given})


def names(values: Iterable[object]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(map(str, values))


def check_range(flag: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not least <= value <= most:
        raise UsageError(f"{flag} must be between {least} and {most:,}, not {value}")


def check_seconds(flag: str, seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise UsageError(f"{flag} must be a positive number of seconds, not {seconds:g}")
