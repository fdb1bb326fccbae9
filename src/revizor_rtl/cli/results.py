"""What every command does with its arguments and its result."""

import json
import os
import sys
from typing import Any, NoReturn

import typer

from revizor_rtl.cli.options import Expect
from revizor_rtl.support.errors import UsageError

INCONCLUSIVE, INTERRUPTED = 3, 130


def pairs(values: list[str] | None, flag: str) -> dict[str, int | str]:
    pairs: dict[str, int | str] = {}
    for item in values or ():
        name, equals, value = item.partition("=")
        if not (name.strip() and equals and value.strip()):
            raise UsageError(f"{flag} {item}: expected NAME=VALUE")
        pairs[name.strip()] = value
    return pairs


def exit_code(verdict: str, expect: Expect) -> int:
    return INCONCLUSIVE if verdict == "inconclusive" else int(verdict != expect)


def finish(report: dict[str, Any], lines: list[str], as_json: bool, code: int = 0) -> NoReturn:
    try:
        print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)
        if as_json:
            print(json.dumps(report, indent=2), flush=True)
    except BrokenPipeError:  # a reader such as `head` has had enough; the exit code still counts
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise typer.Exit(code)
