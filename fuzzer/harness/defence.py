"""`Defence`: what one package of `defences/` adds to the fuzzer, which imports none of them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.generator.actors import ACTORS
from revizor_rtl.fuzzer.generator.profiles import GENERAL, LOOPS, Profile
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.hardening.passes import FOR_ANY_CORE, Pass
from revizor_rtl.models.isa.emulator.directives import Directive
from revizor_rtl.models.isa.emulator.model import Model, ModelResult
from revizor_rtl.models.isa.program.domain import Domain
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.oracles.software.leaks import Leak

_PACKAGE = "revizor_rtl.defences"

Tabulate = Callable[[Image, Domain, Model], Image]
"""Adds a defence's tables to the image that is on the model."""

Primitive = Callable[
    [Model, Image, Contract, Sequence[bytes], Sequence[Sequence[Directive]], int], str
]
"""Names the mistake in a program that leaks for this pair, under these guesses, at this clock."""


class Coverage(NamedTuple):
    """Counts the classes of inputs that have really put a defence to the test."""

    key: str  # in a report's `exercised`
    applies: Callable[[Machine], bool]
    # Gets a class's results, and a function that brings the tally's events up to date.
    note: Callable[[Sequence[ModelResult], Tally, Callable[[], None]], None]
    doubt: Callable[[Contract, Profile, Tally], str]  # why finding nothing would mean nothing
    summary: Callable[[Tally, bool], object]  # it is told whether it applies


def _none(_: Contract) -> str:
    return ""


class Defence(NamedTuple):
    passes: Mapping[str, Pass] = {}
    profiles: tuple[Profile, ...] = ()
    profile_for: Callable[[Contract], str] = _none  # the default under a contract of its own
    design_for: Callable[[Contract], str] = _none  # likewise
    steps: tuple[str, ...] = ()  # that a manifest's `prepare` can name
    tables: Callable[[Design], Tabulate | None] | None = None
    marks: tuple[str, ...] = ()  # the starts of labels that mean something though no code uses them
    coverage: Coverage | None = None
    primitive: Primitive | None = None
    # Marks the functions that --crypto names as those that it protects.
    select: Callable[[Program | Executable, Sequence[str]], Program | Executable] | None = None
    # Gives each leak that `check` finds its primitive.
    classify: Callable[[list[Leak], Subject, Image, Contract], list[Leak]] | None = None


@cache
def defences() -> tuple[Defence, ...]:
    names = sorted(module.name for module in iter_modules(import_module(_PACKAGE).__path__))
    return tuple(import_module(f"{_PACKAGE}.{name}.defence").DEFENCE for name in names)


@cache
def passes() -> dict[str, Pass]:
    return {
        name: one for defence in defences() for name, one in defence.passes.items()
    } | FOR_ANY_CORE


@cache
def profiles() -> dict[str, Profile]:
    added = (profile for defence in defences() for profile in defence.profiles)
    return {profile.name: profile for profile in (GENERAL, LOOPS, ACTORS, *added)}


@cache
def marks() -> tuple[str, ...]:
    return tuple(start for defence in defences() for start in defence.marks)
