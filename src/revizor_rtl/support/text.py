"""Plain text in columns."""

from collections.abc import Mapping


def table(rows: Mapping[str, str], indent: str = "") -> list[str]:
    width = max(map(len, rows))
    return [
        f"{indent}{'' if number else name:{width}}  {line}".rstrip()
        for name, text in rows.items()
        for number, line in enumerate(text.split("\n"))
    ]
