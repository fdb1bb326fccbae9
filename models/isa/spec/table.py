"""Every operation of every extension, and `Isa`: those that one machine has."""

import re
from collections.abc import Container, Iterable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from revizor_rtl.models.isa.spec import extensions
from revizor_rtl.models.isa.spec.operations import READS, WRITES, Extension, Operation, Short
from revizor_rtl.support.errors import BadValue, suggest

_FIRST_GROUPS = ("alu", "shift", "multiply", "division")


def _found() -> dict[str, Extension]:
    """The base comes first, and custom extensions last."""
    names = (module.name for module in iter_modules(extensions.__path__))
    found = {name: import_module(f"{extensions.__name__}.{name}").EXTENSION for name in names}
    order = sorted(found, key=lambda name: (found[name].is_custom, found[name].is_optional, name))
    return {name: found[name] for name in order}


def _table() -> tuple[Operation, ...]:
    """The members of a class stand together."""
    rows = [
        operation._replace(extension=name, is_custom=extension.is_custom)
        for name, extension in EXTENSIONS.items()
        for operation in extension.operations
    ]
    groups = [*dict.fromkeys([*_FIRST_GROUPS, *(operation.group for operation in rows)])]
    return tuple(sorted(rows, key=lambda operation: groups.index(operation.group)))


EXTENSIONS = _found()
TABLE = _table()
STANDARD = tuple(operation for operation in TABLE if not operation.is_custom)
BASE = tuple(op for op in TABLE if not EXTENSIONS[op.extension].is_optional and op.xlen != 64)
"""RV32IM, which a design has unless its manifest says otherwise."""
CUSTOM = tuple(operation for operation in TABLE if operation.is_custom)
_SECURE = frozenset(name for name, one in EXTENSIONS.items() if one.has_secure_jumps)
_CUSTOM = frozenset(name for name, one in EXTENSIONS.items() if one.is_custom)
_SHORTENING = frozenset(name for name, one in EXTENSIONS.items() if one.shorts)
OPTIONAL = frozenset(op.mnemonic for op in STANDARD) - {op.mnemonic for op in BASE}
SHORTS = {short.mnemonic: short for one in EXTENSIONS.values() for short in one.shorts}

OPERATIONS = {operation.mnemonic: operation for operation in TABLE}
GROUPS = {
    group: tuple(operation.mnemonic for operation in TABLE if operation.group == group)
    for group in dict.fromkeys(operation.group for operation in TABLE)
}
READERS, WRITERS = (frozenset(x.mnemonic for x in TABLE if x.effect in e) for e in (READS, WRITES))
"""Of memory. Most atomics are both."""
DIRECT_TRANSFERS = frozenset({*GROUPS["branch"], "jal", *GROUPS["level-call"]})
TRANSFERS = DIRECT_TRANSFERS | {"jalr", *GROUPS["level-branch"]}
MNEMONICS_BY_NAME = {mnemonic: (mnemonic,) for mnemonic in OPERATIONS} | GROUPS
MNEMONICS_BY_NAME |= {x[:-5]: (x[:-5], x) for x in OPERATIONS if x.endswith(".rv64")}

COMPRESSED = "compressed"
"""What --exclude calls the 16-bit forms."""
_ALIASES = {"b": ("zba", "zbb", "zbs"), "zca": ("c",), "zicntr": ("zicsr",)}
_IMPLIED = ("zmmul", "zaamo", "zalrsc")  # compilers list these parts beside M and A
_REFUSED = {r"[gfdq]|z[fdh].*|zc[fd]": "floating point", r"v|zv.*": "vectors"}


class Isa(NamedTuple):
    """The default is the model's own: RV32, with every extension that only adds instructions."""

    xlen: int = 32
    extensions: frozenset[str] = frozenset(EXTENSIONS) - _SECURE - _SHORTENING

    @classmethod
    def widest(cls, xlen: int, is_compressed: bool = False) -> "Isa":
        """For a program that says no more of itself."""
        if (xlen, is_compressed) == (32, False):
            return cls()
        return cls(xlen, cls().extensions - _CUSTOM | (_SHORTENING if is_compressed else set()))

    @classmethod
    def parse(cls, text: str, more: Iterable[str] = ()) -> "Isa":
        """Read a string such as `rv64imc_zbb`. Raises `ValueError`."""
        found = re.fullmatch(r"rv(32|64)([a-z][\w]{0,1000})", text.strip().lower(), re.A)
        if not found:
            raise BadValue(f"'{text[:60]}' is not an ISA string", "Write one like rv64imc_zbb.")
        first, *rest = re.sub(r"\d+p\d+", "", found[2]).split("_")
        written = [*re.findall(r"[zsx].+|.", first), *filter(None, rest), *more]
        names = {x for name in written if name not in _IMPLIED for x in _ALIASES.get(name, [name])}
        for name in sorted(names - {*EXTENSIONS}):
            for what in (what for pattern, what in _REFUSED.items() if re.fullmatch(pattern, name)):
                hint = "Leave it out. For g, write ima and add _zicsr_zifencei."
                raise BadValue(f"'{name}' has {what}, which is not supported", hint)
            raise BadValue(f"unknown extension '{name}'", suggest(name, sorted(EXTENSIONS)))
        if "i" not in names:
            raise BadValue(f"'{text[:60]}' lacks the base, i", "Write one like rv64imc_zbb.")
        if (custom := names & _CUSTOM) and (found[1] == "64" or names & _SHORTENING):
            raise BadValue(f"'{min(custom)}' is only for RV32 without compressed instructions")
        return cls(int(found[1]), frozenset(names))

    @property
    def name(self) -> str:
        """Its standard part, as a compiler takes it."""
        letters = "".join(letter for letter in "imac" if letter in self.extensions)
        others = sorted(name for name in self.extensions - _CUSTOM if name[1:])
        return "_".join([f"rv{self.xlen}{letters}", *others])

    def has(self, operation: Operation) -> bool:
        homes = operation.extension, *operation.also_in
        return operation.xlen in (0, self.xlen) and not self.extensions.isdisjoint(homes)

    @property
    def operations(self) -> tuple[Operation, ...]:
        return _operations(self)

    @property
    def shorts(self) -> tuple[Short, ...]:
        return _shorts(self)

    @property
    def alignment(self) -> int:
        """Of an instruction."""
        return 4 if _SHORTENING.isdisjoint(self.extensions) else 2

    @property
    def word_bytes(self) -> int:
        """Of a register."""
        return self.xlen // 8

    @property
    def mask(self) -> int:
        return (1 << self.xlen) - 1

    @property
    def load(self) -> str:
        """The instruction that loads a whole register."""
        return "ld" if self.xlen == 64 else "lw"

    @property
    def store(self) -> str:
        return "sd" if self.xlen == 64 else "sw"

    @property
    def has_secure_jumps(self) -> bool:
        return not _SECURE.isdisjoint(self.extensions)

    def with_secure_jumps(self) -> "Isa":
        return self._replace(extensions=self.extensions | _SECURE)

    def uncompressed(self) -> "Isa":
        return self._replace(extensions=self.extensions - _SHORTENING)


RV32 = Isa()
RV32IM = Isa.parse("rv32im")


@cache
def _operations(isa: Isa) -> tuple[Operation, ...]:
    return tuple(filter(isa.has, TABLE))


@cache
def _shorts(isa: Isa) -> tuple[Short, ...]:
    return tuple(x for x in SHORTS.values() if isa.alignment == 2 and x.xlen in (0, isa.xlen))


def by_class(mnemonics: Iterable[str], unsupported: Container[str]) -> tuple[str, ...]:
    """In the table's order, with a class's name in place of all of its members.

    A design that lacks an optional extension has a whole class without that one's members.
    """
    given = set(mnemonics)
    whole = given | {mnemonic for mnemonic in OPTIONAL if mnemonic in unsupported}
    chosen = (operation for operation in TABLE if operation.mnemonic in given)
    names = (op.group if whole.issuperset(GROUPS[op.group]) else op.mnemonic for op in chosen)
    return tuple(dict.fromkeys(names))
