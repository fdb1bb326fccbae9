"""One item of `--secret` or `--public`, as it is written."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from revizor_rtl.models.isa.spec.registers import REGISTER_NUMBERS
from revizor_rtl.support.errors import BadValue

FORMS = (
    "Name a register (a0), a data symbol or parameter (key), a buffer (a0[32] or key[length]), "
    "a field (ctx->key), or some bytes of one (a0+32[4])."
)
_NUMBER = r"0[xX][0-9a-fA-F]{1,16}|\d{1,20}"
_ITEM = re.compile(
    r"(?:(?P<kind>(?i:data|arg)):)?(?P<name>[\w.$]+(?:->[\w.]+)*)"
    rf"(?:\+(?P<offset>{_NUMBER}))?(?:\[(?P<extent>[\w.>+-]+)\])?(?:@(?P<alignment>{_NUMBER}))?"
    rf"(?:=(?P<least>{_NUMBER})\.\.(?P<most>{_NUMBER}))?"
)


class Item(NamedTuple):
    name: str
    kind: str = ""  # `data` or `arg`, if it says so
    offset: int | None = None
    extent: str | None = None  # a number of bytes, or what holds one
    alignment: int = 0
    values: range | None = None

    @classmethod
    def parse(cls, text: str) -> "Item":
        """Raises `ValueError`."""
        if not (found := _ITEM.fullmatch(re.sub(r"\s*(->|\.\.|[][+@=])\s*", r"\1", text))):
            raise BadValue("cannot read it", FORMS)
        numbers = (found[key] for key in ("offset", "alignment", "least", "most"))
        offset, alignment, least, most = (
            x and int(x, 16 if "x" in x.lower() else 10) for x in numbers
        )
        values = None if least is None else range(int(least), int(most or 0) + 1)
        if offset is not None and not found["extent"]:
            raise BadValue("an offset needs a number of bytes", "Write it as in a0+32[4].")
        if values is not None and (not values or found["extent"]):
            raise BadValue("only a number has a range, from its least value", "Write a2=1..64.")
        if alignment is not None and alignment not in (1, 2, 4, 8, 16, 32, 64):
            raise BadValue("an alignment is a power of two, up to 64")
        kind, start = (found["kind"] or "").lower(), None if offset is None else int(offset)
        return cls(found["name"], kind, start, found["extent"], int(alignment or 0), values)

    @property
    def is_register(self) -> bool:
        return not self.kind and self.name.lower() in REGISTER_NUMBERS

    def __str__(self) -> str:
        parts = [f"{self.kind}:" * bool(self.kind), self.name]
        parts += [f"+{self.offset}"] * (self.offset is not None)
        parts += [f"[{self.extent}]"] * bool(self.extent) + [f"@{self.alignment}"] * bool(
            self.alignment
        )
        return "".join(parts) + (f"={self.values[0]}..{self.values[-1]}" if self.values else "")


def split(values: Iterable[str]) -> tuple[str, ...]:
    """Items may be joined by commas."""
    text = values if isinstance(values, str) else ",".join(values)
    return tuple(dict.fromkeys(item.strip() for item in text.split(",") if item.strip()))
