"""Tells a worker that is blocked for good from one that is only slow.

No limit on a task's time would do, since a build or a minimisation may take an hour. But honest
work uses a processor or waits for one, in the worker or in a program that it has started.
The testbench itself ends a simulator that spins.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.support.cache import is_lock

LOOK_SECONDS = 1.0
PATIENCE = 30  # looks. Counting them, and not time, forgives a machine that was suspended.
_LEAST_SHARE = 0.05  # of a processor. A loop that polls and sleeps uses less.


class _Status(NamedTuple):
    state: str
    group: int
    seconds: float  # of processor time, with that of its children that have ended


def _statuses(*folders: Path) -> list[_Status]:
    """See proc_pid_stat(5)."""
    found = []
    for folder in folders:
        with suppress(OSError):  # it has just ended
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
            found.append(_Status(fields[0].decode(), int(fields[2]), seconds))
    return found


class Watchdog:
    """For a process that leads its group."""

    def __init__(self, pid: int) -> None:
        self._pid, self._folder, self._used = pid, Path(f"/proc/{pid}"), 0.0
        self.reset()

    def reset(self) -> None:
        """It has begun a task."""
        self._idle, self._looked = 0, time.monotonic()

    @property
    def is_idle(self) -> bool:
        """It has done nothing for a while, though not yet for long enough to be ended."""
        return self._idle > 1

    def is_blocked(self) -> bool:
        """Call it often, as long as the process has a task."""
        if (waited := time.monotonic() - self._looked) < LOOK_SECONDS:
            return False
        self._looked += waited
        group = _statuses(self._folder)
        if not _is_running(group):
            others = _statuses(*Path("/proc").glob("[0-9]*"))
            group = [status for status in others if status.group == self._pid]
        before, self._used = self._used, sum(status.seconds for status in group)
        works = _is_running(group) or self._used - before > _LEAST_SHARE * waited
        is_stopped = any(status.state == "T" for status in group)
        if works or (not is_stopped and self._awaits_build()):
            self._idle = max(self._idle - 1, 0)
        else:
            self._idle += 1
        return self._idle >= PATIENCE

    def _awaits_build(self) -> bool:
        return any(is_lock(Path(os.path.realpath(x))) for x in self._folder.glob("fd/*"))


def _is_running(group: list[_Status]) -> bool:
    """Or waiting for a processor or a disk, or in a debugger's hands."""
    return any(status.state in "RDt" for status in group)
