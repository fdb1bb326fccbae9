"""`typecheck`: whether a program is static constant-time, and else which rules it breaks."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.defences.serberus.procedures import BrokenRule
from revizor_rtl.defences.serberus.security_types import broken_rules
from revizor_rtl.models.isa.program import actors
from revizor_rtl.models.isa.program.caller import assumptions
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.options import ProgramOptions
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.spec.table import RV32IM
from revizor_rtl.models.isa.toolchain.compiler import STATIC_FLAGS
from revizor_rtl.models.isa.toolchain.unit.loading import load_unit
from revizor_rtl.support.arguments import picked
from revizor_rtl.support.errors import UsageError


def typecheck(
    file: str | Path,
    *,
    entry: str | None = None,
    secret: Iterable[str] = (),
    public: Iterable[str] = (),
    registers: Mapping[str, int | str] | None = None,
    linked: Iterable[str] = (),
    max_length: int | None = None,
    isa: str | None = None,
) -> results.Typing:
    """C is compiled as for `harden --pass serberus`."""
    options = picked(ProgramOptions, locals())
    options.policy.require_secret()
    program = load_unit(
        options.sources, entry, STATIC_FLAGS, options.policy.symbols, options.chosen_isa or RV32IM
    ).program
    actors.refuse(program, file, "typecheck")
    subject = options.called(program, Machine(isa=program.isa))
    try:
        broken, reason = broken_rules(program, subject), ""
    except UsageError as error:
        broken, reason = [], str(error)
    return {
        "verdict": "inconclusive" if reason else "violation" if broken else "none",
        "reason": reason,
        "entry": program.entry,
        "secrets": list(subject.policy.secrets),
        "assumed": assumptions(subject),
        "broken": list(map(_rule, broken)),
    }


def _rule(broken: BrokenRule) -> results.BrokenRule:
    source = broken.instruction.source
    return {
        "rule": broken.rule,
        "location": f"{source.file}:{source.line}" if source else "no known line",
        "line": source.line if source else None,
        "instruction": format_instruction(broken.instruction),
        "problem": broken.problem,
        "hint": broken.hint,
    }
