"""Plain text, and its columns."""

import re
from collections.abc import Mapping

# Control characters but tab and newline, those that reorder a line, and bytes that are no text.
_STEERING = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With each character that would steer a terminal spelled out, as `\\x1b`."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def table(rows: Mapping[str, str], indent: str = "") -> list[str]:
    width = max(map(len, rows))
    return [
        f"{indent}{'' if number else name:{width}}  {line}".rstrip()
        for name, text in rows.items()
        for number, line in enumerate(text.split("\n"))
    ]
