"""The contracts that an audit climbs. The more one allows, the worse it is to break it."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from pathlib import Path

from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import BUS_ERRORS, INTERRUPTS, PAGING, PRIVILEGE
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.rtl.manifest.interface import Observer
from revizor_rtl.results import Severity
from revizor_rtl.support.errors import UsageError

_FAULTS = "faults"
_OWN = "Software can rely on this contract, which you or the manifest gave."
_LACKS: dict[str, str] = {
    PRIVILEGE: "the manifest claims no user mode",
    PAGING: "the manifest claims no paging",
    Observer.TIMING: "the design has no timing observer, or it was left out",
}


@dataclass(frozen=True)
class Rung:
    name: str
    contract: str
    promise: str  # what holds if the design keeps it
    severity: Severity  # of breaking it
    weight: float = 1.0  # its share of the time
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    inputs: int | None = None  # for each program, if not the usual number
    needs: str = ""  # a feature, or the only observer that it uses
    is_of_results: bool = False  # a wrong result breaks it, under whichever rung that showed
    is_own: bool = False  # it is the user's, and of no known strength
    skipped: str = ""  # why the design cannot be tested against it

    @property
    def observers(self) -> tuple[str, ...]:
        return (self.needs,) * (self.needs in tuple(Observer))


_LADDER = (
    # A wrong result needs a rare program more often than a rare input.
    Rung(
        "results",
        "arch-seq",
        "Programs give the results and the traps that the instruction set defines.",
        "high",
        weight=2,
        include=(_FAULTS, INTERRUPTS),
        inputs=2,
        is_of_results=True,
    ),
    Rung(
        "arch-seq",
        "arch-seq",
        "Data that a program never reads stays hidden.",
        "high",
        include=(_FAULTS,),
    ),
    Rung("zkt", "zkt", "Arithmetic, shifts and multiplications hide their operands.", "medium"),
    Rung(
        "ct-ni",
        "ct-ni",
        "Constant-time code keeps its secrets from code that the PMP keeps out.",
        "medium",
        weight=2,
        include=(INTERRUPTS, BUS_ERRORS),
        exclude=(PAGING,),
        needs=PRIVILEGE,
    ),
    Rung(
        "ct-ni-paged",
        "ct-ni",
        "Constant-time code keeps its secrets from another address space.",
        "medium",
        weight=2,
        include=(INTERRUPTS, BUS_ERRORS),
        needs=PAGING,
    ),
    Rung(
        "ct-seq",
        "ct-seq",
        "Constant-time code keeps its secrets.",
        "medium",
        weight=3,
        include=(_FAULTS, INTERRUPTS),
    ),
    Rung(
        "loads+stores+pc-seq",
        "loads+stores+pc-seq",
        "A program may also divide secrets.",
        "low",
        weight=0.5,
    ),
    # The bus shows every address, so this one can hold only for an attacker who has a clock alone.
    Rung(
        "pc-seq",
        "pc-seq",
        "A program's time depends only on its path.",
        "low",
        weight=1.5,
        needs=Observer.TIMING,
    ),
)


def own_rungs(contracts: Iterable[str]) -> list[Rung]:
    own = [
        Rung(f"own-{Path(contract).stem}", contract, _OWN, "medium", is_own=True)
        for contract in dict.fromkeys(contracts)
    ]
    if len({rung.name for rung in own}) < len(own):
        raise UsageError("--contract: two files have the same name", "Rename one of them.")
    return own


def ladder(target: Target, own: Iterable[Rung], failed: Set[str]) -> Iterator[Rung]:
    """The weakest comes first, after the user's own. None uses a feature whose check `failed`."""
    lacking = target.design.unsupported | ({*Observer} - {*target.observers})
    for rung in (*own, *_LADDER):
        include = tuple(name for name in rung.include if name not in lacking | failed)
        skipped = _LACKS[rung.needs] if rung.needs in lacking else ""
        if PAGING in rung.exclude and not target.design.privileges.pmp:
            skipped = "the manifest claims no PMP"
        doubted = failed & {PRIVILEGE, PAGING} - {*rung.exclude}
        if doubted and not skipped and load_contract(rung.contract).observer_data:
            skipped = f"`revizor designs test` fails ({', '.join(sorted(doubted))})"
        yield replace(rung, include=include, skipped=skipped)
