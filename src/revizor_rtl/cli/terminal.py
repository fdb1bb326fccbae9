"""Keeps what files and arguments hold from steering the terminal."""

import io
import sys

from revizor_rtl.support.text import printable


class _Plain(io.TextIOWrapper):
    def write(self, text: str, /) -> int:
        super().write(printable(text))
        return len(text)


def guard_streams() -> None:
    """From now on, all that is printed is plain text, whichever library prints it."""
    for name in ("stdout", "stderr"):
        if stream := getattr(sys, name):  # it may be closed
            plain = _Plain(stream.buffer, stream.encoding, "backslashreplace", line_buffering=True)
            setattr(sys, name, plain)
