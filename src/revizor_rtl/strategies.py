"""Hypothesis strategies for programs and input pairs. They need `pip install hypothesis`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from hypothesis import strategies as st

from revizor_rtl.api.argument_types import checked
from revizor_rtl.fuzzer.campaign.plan import Plan, Settings
from revizor_rtl.fuzzer.campaign.starting import checked_plan
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.generator import records
from revizor_rtl.fuzzer.generator.case import Case
from revizor_rtl.fuzzer.harness.classes import Drawing
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.fuzzer.harness.replay import replay
from revizor_rtl.fuzzer.harness.samples import sample
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.fuzzer.workers.pool import isolated
from revizor_rtl.models.isa.program.inputs import Input, Pointer, format_value
from revizor_rtl.models.isa.program.ir import Function, Instruction, Program
from revizor_rtl.models.isa.program.printer import format_program
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.models.rtl.manifest.design import Parameters, load_design
from revizor_rtl.support.arguments import picked
from revizor_rtl.support.cache import quiet
from revizor_rtl.support.folders import write_folder

__all__ = ["InputPair", "Values", "input_pairs", "programs"]


@dataclass(frozen=True)
class Values:
    """An input. A register holds a number, or an address such as `sandbox+0x0`."""

    registers: Mapping[str, int | str]
    memory: Mapping[str, bytes] = field(repr=False)  # by data symbol


class InputPair:
    """A program, and two inputs that the contract calls equal or that differ only in secrets."""

    def __init__(self, witness: Witness, plan: Plan, settings: Settings) -> None:
        self._witness, self._plan = witness, plan
        self._design = settings.design or plan.design.name, tuple(settings.parameters.items())
        self.program = _assembly(witness.program)
        self.a, self.b = map(_values, witness.inputs)

    def __repr__(self) -> str:
        return f"InputPair(a={self.a}, b={self.b}, program='''\n{self.program}''')"

    def leak(self) -> str | None:
        """Run both on the design. Say how it told them apart or went wrong, if it did."""
        witness, target = self._witness, _target(*self._design)
        diagnosis = isolated(partial(replay, witness, target, self._plan.contract)).diagnosis
        return f"{diagnosis.signature}: {diagnosis.detail}" if diagnosis else None

    def save(self, folder: str | Path) -> Path:
        """Write a test case that `reproduce` and `minimize` take, and return its new folder."""
        files = storage.sample_files(self._witness, self._plan.design, self._plan.contract)
        return write_folder(Path(folder).absolute(), files)


@checked
def programs(
    design: str | Path | None = None,
    *,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    profile: str | None = None,
    program_size: int = 32,
) -> st.SearchStrategy[str]:
    """Assembly whose `main` ends whatever its registers hold. It suits `run` as it is."""
    settings = picked(Settings, locals())
    return _cases(checked_plan(settings, quiet)).map(lambda case: _assembly(_standalone(case)))


@checked
def input_pairs(
    contract: str | Path = "ct-seq",
    design: str | Path | None = None,
    *,
    parameters: Parameters | None = None,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    profile: str | None = None,
    program_size: int = 32,
) -> st.SearchStrategy[InputPair]:
    """The arguments are those of `fuzz`. Drawing a pair builds no RTL."""
    settings = picked(Settings, locals())
    plan = checked_plan(settings, quiet)
    means = plan.contract, plan.design, plan.design.machine()
    witnesses = _cases(plan).map(lambda case: sample(case, *means, 2, Drawing()))
    pairs = witnesses.filter(lambda one: one.inputs[0] != one.inputs[-1])
    return pairs.map(lambda witness: InputPair(witness, plan, settings))


def _cases(plan: Plan) -> st.SearchStrategy[Case]:
    """Hypothesis shrinks a case by dropping statements, and by zeroing their choices."""

    def block(size: int) -> st.SearchStrategy[bytes]:
        return st.binary(min_size=size, max_size=size)

    def statements(count: int) -> st.SearchStrategy[list[bytes]]:
        return st.lists(block(records.STATEMENT_BYTES), min_size=count, max_size=count)

    body = st.integers(1, plan.statements).flatmap(statements)
    return st.builds(lambda x, y: plan.case(b"".join([x, *y])), block(records.STATEMENTS_AT), body)


def _standalone(case: Case) -> Program:
    """With its pointers set by its own first instructions."""
    program = case.program
    assert isinstance(program, Program)
    start = [
        Instruction(op, number, number * (op == "addi"), 0, value.offset, value.symbol)
        for number, value in case.template.registers.items()
        if isinstance(value, Pointer)
        for op in ("lui", "addi")
    ]
    functions = (
        Function.of(f.name, [*start, *f.lines()]) if f.name == program.entry else f
        for f in program.functions
    )
    return replace(program, functions=tuple(functions))


def _assembly(program: object) -> str:
    assert isinstance(program, Program)
    return format_program(program)


def _values(one: Input) -> Values:
    registers = one.registers.items()
    shown = {REGISTERS[n]: x if isinstance(x, int) else format_value(x) for n, x in registers}
    return Values(shown, one.memory)


@cache
def _target(design: str, parameters: tuple[tuple[str, int | str], ...]) -> Target:
    return Target.of(load_design(design, dict(parameters)))
