"""SeMPE in the fuzzer: its pass, programs with secure jumps, and the depths that they reach."""

from collections.abc import Callable, Sequence
from functools import partial

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.defences.sempe.jumps import secure_jumps
from revizor_rtl.defences.sempe.statements import MULTIPATH_KINDS, NESTED_KINDS
from revizor_rtl.fuzzer.generator.profiles import LOOPS, Profile
from revizor_rtl.fuzzer.generator.regions import NEEDS, SECRET_BRANCHES, hardened
from revizor_rtl.fuzzer.harness.defence import Coverage, Defence
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.hardening.passes import Options, Pass
from revizor_rtl.hardening.regions.code import Code
from revizor_rtl.models.isa.emulator.model import ModelResult
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.spec.secure_jumps import MAX_DEPTH


def _secure(program: Program, options: Options) -> Program:
    code = Code(program, options.outputs)
    return secure_jumps(code, options.contract, options.spare, options.depth)


_PASS = Pass(_secure, "sempe")
NESTED = SECRET_BRANCHES._replace(
    name="nested", kinds=NESTED_KINDS, harden=partial(hardened, _PASS)
)
MULTIPATH = LOOPS._replace(name="multipath", kinds=MULTIPATH_KINDS, needs=NEEDS)


def _profile_for(contract: Contract) -> str:
    return NESTED.name if contract.both_paths and not contract.needs_policy else ""


def _note(results: Sequence[ModelResult], tally: Tally, _: Callable[[], None]) -> None:
    """Count the class at each depth at which its members' secure jumps had different outcomes."""
    columns = enumerate(zip(*(result.outcomes[:] for result in results), strict=True), 1)
    tally.depths.update(depth for depth, seen in columns if len(set(seen) - {0}) > 1)


def _doubt(contract: Contract, _: Profile, tally: Tally) -> str:
    is_untested = contract.both_paths and not tally.depths
    return "no two compared executions differed in a secure jump's outcome" if is_untested else ""


def _summary(tally: Tally, applies: bool) -> list[int]:
    return [tally.depths[depth] for depth in range(1, MAX_DEPTH + 1) if applies]


DEFENCE = Defence(
    passes={"sempe": _PASS},
    profiles=(NESTED, MULTIPATH),
    profile_for=_profile_for,
    design_for=lambda contract: "sempe" if contract.both_paths else "",
    coverage=Coverage(
        "depths", lambda machine: machine.isa.has_secure_jumps, _note, _doubt, _summary
    ),
)
