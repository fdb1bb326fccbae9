"""Libra in the fuzzer: its passes, the programs that they harden, and its level offsets."""

from collections.abc import Callable, Sequence
from functools import partial

from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.defences.libra.balance import balance
from revizor_rtl.defences.libra.fold import fold
from revizor_rtl.fuzzer.generator.profiles import Profile
from revizor_rtl.fuzzer.generator.regions import SECRET_BRANCHES, hardened
from revizor_rtl.fuzzer.harness.defence import Coverage, Defence
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.hardening.passes import Options, Pass
from revizor_rtl.hardening.regions.code import Code
from revizor_rtl.models.isa.emulator.model import OFFSET_KINDS, ModelResult
from revizor_rtl.models.isa.program.ir import Program

_FLUSHES = "flushes_in_regions"


def _balance(program: Program, options: Options) -> Program:
    return balance(Code(program, options.outputs), options.contract, options.spare)


def _fold(program: Program, options: Options) -> Program:
    return fold(Code(program), options.contract, options.terminating)


def _both(program: Program, options: Options) -> Program:
    return _fold(_balance(program, options), options)


_PASSES = {
    "libra": Pass(_both, "libra-strong"),
    "balance": Pass(_balance, "libra-weak"),
    "fold": Pass(_fold, "libra-strong"),
}
BALANCED = SECRET_BRANCHES._replace(name="balanced", harden=partial(hardened, _PASSES["balance"]))
FOLDED = SECRET_BRANCHES._replace(
    name="folded", harden=partial(hardened, _PASSES["libra"]), extension="libra"
)


def _profile_for(contract: Contract) -> str:
    if not contract.classes or contract.needs_policy:
        return ""
    return FOLDED.name if contract.exposes(Source.SLICE) else BALANCED.name


def _note(results: Sequence[ModelResult], tally: Tally, count_events: Callable[[], None]) -> None:
    """Count the class under each kind of slice in which its members took different offsets."""
    columns = zip(OFFSET_KINDS, *(result.offsets[:] for result in results), strict=True)
    kinds = [kind for kind, *digests in columns if len(set(digests)) > 1]
    flushes = tally.events[_FLUSHES]
    count_events()
    if kinds:
        tally.offsets.update(
            ["any", *kinds, *["with_flushes"] * (tally.events[_FLUSHES] > flushes)]
        )


def _doubt(_: Contract, profile: Profile, tally: Tally) -> str:
    is_untested = profile.extension and not tally.offsets
    return "no two compared executions took different level offsets" if is_untested else ""


def _summary(tally: Tally, applies: bool) -> dict[str, int]:
    return {kind: tally.offsets[kind] for kind in ("any", "with_flushes", *OFFSET_KINDS) if applies}


DEFENCE = Defence(
    passes=_PASSES,
    profiles=(BALANCED, FOLDED),
    profile_for=_profile_for,
    design_for=lambda contract: "libra" if contract.classes else "",
    coverage=Coverage(
        "offsets", lambda machine: "libra" in machine.isa.extensions, _note, _doubt, _summary
    ),
)
