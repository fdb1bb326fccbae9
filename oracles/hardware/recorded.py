"""Compares traces that were recorded elsewhere, each as one number."""

import re
from collections.abc import Iterable
from pathlib import Path

from revizor_rtl.support import files
from revizor_rtl.support.errors import UsageError

IGNORED = 0  # Revizor's hardware trace for a run that failed
_NUMBER = re.compile(r"(\d{1,100})|0x([\da-f]{1,100})", re.I | re.A)


def read_traces(path: Path) -> list[int]:
    """One number a line."""
    traces = []
    for number, line in enumerate(files.read_text(path, files.MAX_PROGRAM_BYTES).split("\n"), 1):
        if found := _NUMBER.fullmatch(text := line.partition("#")[0].strip()):
            traces.append(int(found[1]) if found[1] else int(found[2], 16))
        elif text:
            problem = f"{path}:{number}: {text[:40]!r} is not a trace"
            raise UsageError(problem, "Write one number a line, in decimal or after 0x.")
    return traces


def classes_of(traces: Iterable[int], members: Iterable[int] | None = None) -> dict[int, list[int]]:
    """The members that have each trace. They are the traces' positions, unless they are given."""
    classes: dict[int, list[int]] = {}
    for member, trace in (
        enumerate(traces) if members is None else zip(members, traces, strict=True)
    ):
        classes.setdefault(trace, []).append(member)
    return classes


def compared(contract: list[int], hardware: list[int]) -> dict[int, dict[int, list[int]]]:
    """For each contract trace that several inputs have, those inputs by their hardware trace."""
    usable = [at for at, trace in enumerate(hardware) if trace != IGNORED]
    classes = classes_of((contract[at] for at in usable), usable)
    return {
        trace: classes_of((hardware[at] for at in members), members)
        for trace, members in classes.items()
        if members[1:]
    }
