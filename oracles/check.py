"""Whether a program keeps its side of a contract: the bounded search, and its verdict."""

from dataclasses import dataclass, field
from typing import Literal

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.image import Image
from revizor_rtl.models.isa.inputs import Input
from revizor_rtl.models.isa.instructions import REGISTERS
from revizor_rtl.models.isa.model import Model
from revizor_rtl.models.isa.program import Program
from revizor_rtl.models.isa.subject import Subject, buffer_symbol
from revizor_rtl.oracles.leaks import Leak, replay
from revizor_rtl.oracles.symbolic.executor import Coverage
from revizor_rtl.oracles.symbolic.limits import Limits
from revizor_rtl.oracles.symbolic.search import search
from revizor_rtl.oracles.symbolic.start import Unknowns
from revizor_rtl.oracles.symbolic.terms import workspace


@dataclass
class Checked:
    coverage: Coverage = field(default_factory=Coverage)
    leaks: list[Leak] = field(default_factory=list)
    examples: list[Input] = field(default_factory=list)  # inputs that take different paths
    queries: int = 0
    interrupted: bool = False

    @property
    def verdict(self) -> Literal["secure", "leak", "unknown"]:
        return "leak" if self.leaks else "unknown" if self.coverage.doubts else "secure"


def check(subject: Subject, image: Image, contract: Contract, limits: Limits) -> Checked:
    """`image` is the subject linked without stubs."""
    with workspace():
        unknowns = Unknowns(subject, image)
        found = search(image, contract, unknowns.start, limits)
        checked = Checked(found.coverage, queries=found.queries, interrupted=found.interrupted)
        coverage = checked.coverage

        model = Model(2 * limits.instructions + contract.window)
        model.load(image)
        for violation in found.violations:
            first = unknowns.input(violation.valuation)
            inputs = first, unknowns.input(violation.valuation, second=True)
            secrets = unknowns.describe(violation.secrets)
            if leak := replay(model, image, contract, violation, inputs, secrets):
                checked.leaks.append(leak)
            else:
                where = image.locate(violation.pc)
                coverage.undecided[f"Z3's witness of a leak at {where} did not replay"] = None
        checked.examples = [unknowns.input(example) for example in found.examples]

    if not coverage.returned and not coverage.doubts:
        cut = "is cut off by a bound" if coverage.bounds and not coverage.notes else "traps"
        coverage.unmodelled[f"no path reaches the end of the program: each {cut}"] = None
    for buffer in subject.policy.buffers:
        if buffer.length is not None:
            bound = f"{REGISTERS[buffer.length]} is at most {subject.max_length:,} (--max-length)"
            coverage.bounds[bound] = None
    if not checked.leaks and not coverage.doubts:
        coverage.notes.update(dict.fromkeys(_idle_secrets(subject, unknowns.read_secrets)))
    return checked


def _idle_secrets(subject: Subject, read: set[str]) -> list[str]:
    """Why `secure` may say less than it seems to."""
    policy, program = subject.policy, subject.program
    names = {name: f"'{name}'" for name, secret in policy.symbols.items() if secret}
    names |= {
        buffer_symbol(b): f"the buffer at {REGISTERS[b.register]}"
        for b in policy.buffers
        if b.secret
    }
    notes = [f"no path reads {text}" for name, text in names.items() if name not in read]
    if isinstance(program, Program):
        constants = {s.name for data in program.data if not data.writable for s in data.symbols}
        notes += [
            f"{text} is a constant, so a compiler may have built its value into the code"
            for name, text in names.items()
            if name in constants
        ]
    return notes
