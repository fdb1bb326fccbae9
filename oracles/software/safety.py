"""Jasmin's fast analyses, for a program with too many paths to search. See native/safety.h.

They accept a program or say where they cannot: they never show a leak.
"""

from itertools import product

from revizor_rtl.contracts.clause import Instead, offering
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.caller import unknown_to
from revizor_rtl.models.isa.program.domain import UpTo
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.program.subject import MARGIN, Subject
from revizor_rtl.oracles.software.abstract import safety
from revizor_rtl.oracles.software.check import Checked, length_bounds
from revizor_rtl.oracles.software.objects import describe, looks_at_buffers, objects_of
from revizor_rtl.oracles.software.symbolic.limits import Exhausted, Limits
from revizor_rtl.support.errors import UsageError

_OFFENCES = (
    "",
    "may reach outside {}",
    "may have a secret address",
    "may have a secret outcome",
    "may have a secret target",
    "may have a secret operand",
    "goes where the analysis cannot follow",
)


def require_jasmin(contract: Contract) -> None:
    own = load_contract("sct-jasmin")
    speculates_more = contract.execution - offering(Instead.OTHER_WAY, Instead.STALE)
    sees_more = set(contract.observation) - set(own.observation) or contract.hides_branches
    is_confined = contract.object_bounds and contract.shadow_stack and not contract.passes_fences
    if speculates_more or sees_more or not is_confined:
        problem = f"--fast analyses for sct-jasmin, and does not cover {contract.name}"
        raise UsageError(problem, "Use --contract sct-jasmin, or leave out --fast.")


def analyse(subject: Subject, image: Image, limits: Limits) -> Checked:
    """Intervals cannot relate a length to the pointers made from it, so each gets its own run."""
    checked, model = Checked(), Model(limits.instructions)
    coverage, objects, domain = checked.coverage, objects_of(subject, image), subject.whole_domain
    model.load(image)
    lengths = {n: range(x.most + 1) for n, x in subject.domain.items() if isinstance(x, UpTo)}
    secrets = subject.policy.secret_registers, subject.secret_inputs
    unknown = unknown_to(subject, image)
    try:
        for pc in looks_at_buffers(subject, image)[:1]:
            raise Exhausted(f"{image.locate(pc)} may depend on where a buffer lies")
        for chosen in product(*lengths.values()):
            limits.time_left()
            known = {**domain, **dict(zip(lengths, chosen, strict=True))}
            values = {n: image.resolve(x) for n, x in known.items() if not isinstance(x, UpTo)}
            spans = [(pc, *one.extent(values)) for pc, some in objects.items() for one in some]
            found = safety(model, image, known, *secrets, unknown, spans)
            coverage.paths += 1
            coverage.reached.update(found.reached)
            coverage.instructions += found.steps
            if found.offence:
                one, what = image.instruction_at(found.pc), describe(objects, found.pc)
                where = f"`{format_instruction(one)}` at {image.locate(found.pc)}"
                raise Exhausted(f"{where} {_OFFENCES[found.offence].format(what)}")
            if found.gave_up:
                raise Exhausted(f"the analysis gave up: {found.gave_up}")
            coverage.returned += found.returns
    except Exhausted as why:
        coverage.undecided[str(why)] = None
    if not coverage.returned and not coverage.doubts:
        coverage.unmodelled["no path reaches the end of the program: each traps"] = None
    coverage.bounds |= dict.fromkeys(length_bounds(subject))
    if subject.policy.buffers:
        coverage.bounds[f"each buffer starts at a multiple of {MARGIN}"] = None
    return checked
