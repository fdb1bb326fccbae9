"""What the generator may use: `--include` and `--exclude` over what a design supports."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.models.isa.spec.table import (
    COMPRESSED,
    GROUPS,
    MNEMONICS_BY_NAME,
    OPTIONAL,
    RV32IM,
    STANDARD,
    Isa,
)
from revizor_rtl.models.rtl.manifest.design import OF_PRIVILEGE, Design
from revizor_rtl.models.rtl.manifest.schema import IllegalWords, Trap
from revizor_rtl.support.errors import UsageError, known_names

PRIVILEGE, PAGING, INTERRUPTS, BUS_ERRORS = OF_PRIVILEGE
FEATURES = ("indirect", "returns", "faults", *OF_PRIVILEGE)
_STANDARD = frozenset(operation.mnemonic for operation in STANDARD)  # a profile brings the rest
NAMES = {name: these for name, these in MNEMONICS_BY_NAME.items() if _STANDARD.issuperset(these)}
NAMES |= {feature: (feature,) for feature in FEATURES}
NAMES["faults"] += GROUPS["system"]
_FORMS = ("misaligned", COMPRESSED)
NAMES |= {name: (name,) for name in _FORMS}
_RESERVED = 1 << 14  # bytes of code
_TRAPS = get_args(Trap)  # that `faults` may cause
_OFF_BY_DEFAULT = frozenset([*NAMES["faults"], *OF_PRIVILEGE])


@dataclass(frozen=True)
class Features:
    allowed: frozenset[str]  # mnemonics and features
    unsupported: frozenset[str] = frozenset()
    blocked: frozenset[int] = frozenset()  # registers
    isa: Isa = RV32IM
    own_words: tuple[IllegalWords, ...] = ()  # the design is known to run them
    modes: str = "msu"
    has_mprv: bool = True
    misaligns: bool = True  # a misaligned access either traps or works
    caches_strays: bool = False  # a store to unmapped memory does not trap, and may hit its cache
    denies_fetches: bool = False  # a jump out of the code traps
    code_room: int = 1 << 19  # bytes, for gaps in the code
    data_room: int = 1 << 19  # a power of two: so many bytes are free, as far behind the sandbox

    @classmethod
    def select(
        cls,
        include: Iterable[str] = (),
        exclude: Iterable[str] = (),
        unsupported: frozenset[str] = OPTIONAL | {*_FORMS},
        isa: Isa = RV32IM,
    ) -> "Features":
        """Names may be joined by commas. A single instruction overrides its class."""
        includes = known_names(include, NAMES, "--include: unknown instruction, class or feature")
        excludes = known_names(exclude, NAMES, "--exclude: unknown instruction, class or feature")
        if both := includes & excludes:
            raise UsageError(f"'{min(both)}' is given to both --include and --exclude")
        if lacking := {name for name in includes if unsupported.issuperset(NAMES[name])}:
            raise UsageError(f"--include: the design does not support '{min(lacking)}'")

        allowed = {*_STANDARD, *FEATURES, *_TRAPS, *_FORMS} - _OFF_BY_DEFAULT
        for name in sorted(includes | excludes, key=lambda name: (-len(NAMES[name]), name)):
            if name in includes:
                allowed.update(NAMES[name])
            else:
                allowed.difference_update(NAMES[name])
        if allowed & {PAGING, BUS_ERRORS}:  # only an actor goes on after a trap
            if PRIVILEGE in excludes:
                raise UsageError(f"{PAGING} and {BUS_ERRORS} need {PRIVILEGE}, which is excluded")
            allowed.add(PRIVILEGE)
        return cls(frozenset(allowed - unsupported), unsupported, isa=isa)

    @classmethod
    def of(
        cls, design: Design, include: Iterable[str] = (), exclude: Iterable[str] = ()
    ) -> "Features":
        words = tuple(words for one in design.manifest.deviations for words in one.words)
        chosen = cls.select(include, exclude, design.unsupported, design.isa)
        memory, modes = design.manifest.memory, design.manifest.isa.modes
        code = min(chosen.code_room, max(memory.code.size // 2 - _RESERVED, 0))
        data = min(chosen.data_room, 1 << memory.data.size.bit_length() - 4)
        kinds = {one.kind for one in design.manifest.deviations}
        misaligns = "ignores-misalignment" not in kinds
        chosen = replace(chosen, caches_strays=design.manifest.caches_strays, misaligns=misaligns)
        isa = design.manifest.isa
        chosen = replace(chosen, denies_fetches=isa.access_faults == "pmp", has_mprv=isa.mprv)
        return replace(chosen, own_words=words, modes=modes, code_room=code, data_room=data)

    @cached_property
    def left_out(self) -> list[str]:
        """The features and instructions that are off, a class by its name if all of it is."""
        names = [feature for feature in FEATURES if feature not in self.allowed]
        there = {"faults"} if PRIVILEGE in self.allowed else set()  # actors have their own
        names = [name for name in names if name not in self.unsupported | there]
        names += sorted({*_FORMS} - self.allowed - self.unsupported)
        for group in (group for group in GROUPS if group in NAMES):
            mnemonics = [x for x in GROUPS[group] if x not in OPTIONAL & self.unsupported]
            missing = [mnemonic for mnemonic in mnemonics if mnemonic not in self.allowed]
            if len(missing) < len(mnemonics):
                names += missing
            elif mnemonics and (group != "system" or "faults" in self.allowed):
                names.append(group)
        return names + [REGISTERS[number] for number in sorted(self.blocked)]
