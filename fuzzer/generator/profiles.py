"""A profile says what kind of program the generator makes."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.fuzzer.generator import mixed, multipath, procedures, regions
from revizor_rtl.fuzzer.generator.builder import SANDBOX, SANDBOX_BYTES, Builder
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.loops import LOOP_KINDS
from revizor_rtl.fuzzer.generator.statements import GENERAL_KINDS, Kind
from revizor_rtl.hardening.serberus.harden import PARTS
from revizor_rtl.models.isa.program.ir import (
    FENCE,
    RET,
    DataObject,
    Function,
    Line,
    Program,
    Symbol,
)
from revizor_rtl.models.isa.spec.table import GROUPS
from revizor_rtl.support.documents import fold
from revizor_rtl.support.errors import UsageError, known_names, suggest

_SANDBOX = DataObject(bytes(SANDBOX_BYTES), (Symbol(SANDBOX, 0, SANDBOX_BYTES),), align=256)


HOLE = "hole"
"""The file in the source line of an instruction that fills a template's hole."""


class Profile(NamedTuple):
    name: str
    kinds: tuple[Kind, ...]
    compose: Callable[[Builder], None] = Builder.whole
    needs: frozenset[str] = frozenset()
    flushes: tuple[int, ...] = (0, 0, 0, 0, 0, 1, 1, 2)  # how many a class has, to choose from
    flush_cycles: int = 256  # and within how many cycles
    left_out: tuple[str, ...] = ()
    harden: Callable[[Program, Builder], Program] | None = None  # it may refuse a program
    extension: str = ""  # that a design must have
    data: DataObject = _SANDBOX  # inputs fill all of its symbols
    secret: str = ""  # the one of them that is secret, if the others are public
    skew: str = ""  # one that is zero, but in some training runs
    holes: frozenset[int] = frozenset()  # of a user's template, by their lines in it

    @property
    def is_template(self) -> bool:
        return bool(self.holes)


GENERAL = Profile("general", GENERAL_KINDS)
LOOPS = Profile("loops", LOOP_KINDS, flushes=(0, 0, 0, 1, 2, 2, 4, 4), flush_cycles=1024)
MIXED = Profile("mixed", GENERAL_KINDS, partial(mixed.compose, [*mixed.SCENARIOS]), mixed.NEEDS)
_SECRET = Profile("", regions.REGION_KINDS, regions.compose, regions.NEEDS, LOOPS.flushes, 1024)
BALANCED = _SECRET._replace(name="balanced", harden=partial(regions.hardened, "balance"))
FOLDED = _SECRET._replace(
    name="folded", harden=partial(regions.hardened, "libra"), extension="libra"
)
NESTED = _SECRET._replace(
    name="nested", kinds=multipath.NESTED_KINDS, harden=partial(regions.hardened, "sempe")
)
MULTIPATH = LOOPS._replace(name="multipath", kinds=multipath.MULTIPATH_KINDS, needs=regions.NEEDS)
PROCEDURES = Profile(
    "procedures",
    procedures.PROCEDURE_KINDS,
    procedures.compose,
    procedures.NEEDS,
    data=procedures.DATA,
    secret=procedures.SECRET,
    skew=procedures.SKEW,
)
PROFILES = {
    profile.name: profile
    for profile in (GENERAL, LOOPS, MIXED, BALANCED, FOLDED, NESTED, MULTIPATH, PROCEDURES)
}


def one_at_a_time(features: Features) -> dict[str, tuple[Features, Profile]]:
    """For each instruction that computes, accesses or branches, programs of little else."""
    shared = [name for name in ("andi", "add", "misaligned") if name in features.allowed]
    return {
        mnemonic: (
            Features(frozenset({mnemonic, *shared * (kind.group in ("load", "store"))})),
            Profile(mnemonic, (kind,)),
        )
        for kind in GENERAL_KINDS
        if kind.group not in ("", "fence", "system")
        for mnemonic in GROUPS[kind.group]
        if mnemonic in features.allowed
    }


def only(*groups: str) -> Profile:
    """The general statements of these classes."""
    return Profile("", tuple(kind for kind in GENERAL_KINDS if kind.group in groups))


def program_of(lines: Sequence[Line]) -> Program:
    """These lines, beside the sandbox of the general profile."""
    return Program((Function.of("main", [*lines, RET, FENCE]),), (_SANDBOX,), "main")


def profile_for(contract: Contract) -> str:
    """The one whose programs are meant to keep a contract that is judged under a policy."""
    if contract.needs_policy:
        return PROCEDURES.name
    if not contract.classes:
        return NESTED.name if contract.both_paths else ""
    return FOLDED.name if contract.exposes(Source.SLICE) else BALANCED.name


def select_profile(name: str, features: Features, scenarios: Iterable[int | str] = ()) -> Profile:
    if fold(name) not in PROFILES:
        raise UsageError(f"unknown profile '{name}'", suggest(name, PROFILES))
    profile = PROFILES[fold(name)]
    if lacking := sorted(profile.needs - features.allowed):
        raise UsageError(f"the {profile.name} profile needs {', '.join(lacking)}", "Exclude less.")
    usable_kinds(features, profile.kinds)
    if not (numbers := _scenarios(scenarios)):
        return profile
    if profile is not MIXED:
        raise UsageError(f"the {profile.name} profile has no scenarios", "Use --profile mixed.")
    left_out = tuple(f"scenario {number}" for number in mixed.SCENARIOS if number not in numbers)
    return profile._replace(compose=partial(mixed.compose, numbers), left_out=left_out)


def hardening_for(profile: Profile, contract: Contract, without: Iterable[str]) -> Profile:
    """Serberus's variant is the one for the contract's clauses."""
    names = known_names(without, [*PARTS, "all"], "--without: unknown pass")
    if profile.name != PROCEDURES.name:
        if names:
            raise UsageError(
                f"the {profile.name} profile has no such passes", "Use --contract sct."
            )
        return profile
    parts = tuple(part for part in PARTS if names & {part, "all"})
    harden = partial(procedures.hardened, contract.execution, parts)
    return profile._replace(harden=harden, left_out=tuple(f"hardening by {x}" for x in parts))


def usable_kinds(features: Features, kinds: tuple[Kind, ...]) -> list[Kind]:
    usable = [
        kind
        for kind in kinds
        if kind.needs <= features.allowed
        and not (kind.group and features.allowed.isdisjoint(GROUPS[kind.group]))
    ]
    if not usable:
        raise UsageError("--exclude leaves nothing to generate", "Exclude less.")
    return usable


def _scenarios(values: Iterable[int | str]) -> list[int]:
    numbers: set[int] = set()
    text = values if isinstance(values, str) else " ".join(map(str, values))
    for item in text.replace(",", " ").split():
        span = re.fullmatch(r"([1-8])(?:-([1-8]))?", item)
        if not span or span[1] > (span[2] or span[1]):
            raise UsageError(f"--scenario: cannot read '{item}'", "Give 1 to 8, or a range: 1-6.")
        numbers.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return sorted(numbers)
