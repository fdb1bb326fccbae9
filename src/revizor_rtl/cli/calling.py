"""What every command does with its arguments and its result."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from inspect import signature, unwrap
from typing import Any, NoReturn, TypeVar

import typer

from revizor_rtl.cli.options import Expect
from revizor_rtl.support.errors import UsageError

INCONCLUSIVE, INTERRUPTED = 3, 130
Result = TypeVar("Result")
_PAIRS = {"parameters": "-G", "registers": "--set", "replace": "--replace", "alias": "--alias"}


def pairs(values: list[str] | None, flag: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in values or ():
        name, equals, value = item.partition("=")
        if not (name.strip() and equals and value.strip()):
            raise UsageError(f"{flag} {item}: expected NAME=VALUE")
        pairs[name.strip()] = value
    return pairs


def call(function: Callable[..., Result], options: Mapping[str, Any], **others: Any) -> Result:
    """Call a function of `revizor_rtl` with those of a command's options that it takes."""
    from revizor_rtl.cli.display import say

    called = unwrap(function)  # Typer has checked the types
    takes = signature(called).parameters
    given = {name: value for name, value in options.items() if name in takes and value is not None}
    given |= {name: pairs(given[name], flag) for name, flag in _PAIRS.items() if name in given}
    report: Result = called(**given | others | ({"progress": say} if "progress" in takes else {}))
    return report


def exit_code(verdict: str, expect: Expect) -> int:
    return INCONCLUSIVE if verdict == "inconclusive" else int(verdict != expect)


def finish(
    report: Mapping[str, object], lines: list[str], as_json: bool, code: int = 0
) -> NoReturn:
    try:
        print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)
        if as_json:
            print(json.dumps(report, indent=2), flush=True)
    except BrokenPipeError:  # a reader such as `head` has had enough; the exit code still counts
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise typer.Exit(code)
