"""Every operation of every extension, and `Isa`: those that one machine has."""

from collections.abc import Container, Iterable
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from revizor_rtl.models.isa.spec import extensions
from revizor_rtl.models.isa.spec.operations import Extension, Operation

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
BASE = tuple(operation for operation in TABLE if not EXTENSIONS[operation.extension].is_optional)
CUSTOM = tuple(operation for operation in TABLE if operation.is_custom)
_SECURE = frozenset(name for name, one in EXTENSIONS.items() if one.has_secure_jumps)
OPTIONAL = frozenset(operation.mnemonic for operation in STANDARD if operation not in BASE)

OPERATIONS = {operation.mnemonic: operation for operation in TABLE}
GROUPS = {
    group: tuple(operation.mnemonic for operation in TABLE if operation.group == group)
    for group in dict.fromkeys(operation.group for operation in TABLE)
}
DIRECT_TRANSFERS = frozenset({*GROUPS["branch"], "jal", *GROUPS["level-call"]})
TRANSFERS = DIRECT_TRANSFERS | {"jalr", *GROUPS["level-branch"]}
MNEMONICS_BY_NAME = {mnemonic: (mnemonic,) for mnemonic in OPERATIONS} | GROUPS


class Isa(NamedTuple):
    """The default has every extension that only adds instructions, as the model alone does."""

    xlen: int = 32
    extensions: frozenset[str] = frozenset(EXTENSIONS) - _SECURE

    @classmethod
    def of(cls, optional: Container[str]) -> "Isa":
        """The base, and those of the other extensions that are named."""
        names = (
            name for name, one in EXTENSIONS.items() if name in optional or not one.is_optional
        )
        return cls(extensions=frozenset(names))

    def has(self, operation: Operation) -> bool:
        return operation.extension in self.extensions

    @property
    def has_secure_jumps(self) -> bool:
        return not _SECURE.isdisjoint(self.extensions)

    def with_secure_jumps(self) -> "Isa":
        return self._replace(extensions=self.extensions | _SECURE)


def by_class(mnemonics: Iterable[str], unsupported: Container[str]) -> tuple[str, ...]:
    """In the table's order, with a class's name in place of all of its members.

    A design that lacks an optional extension has a whole class without that one's members.
    """
    given = set(mnemonics)
    whole = given | {mnemonic for mnemonic in OPTIONAL if mnemonic in unsupported}
    chosen = (operation for operation in TABLE if operation.mnemonic in given)
    names = (op.group if whole.issuperset(GROUPS[op.group]) else op.mnemonic for op in chosen)
    return tuple(dict.fromkeys(names))
