"""What would end a finding: a fence, or a weaker contract. Each is tried before it is offered."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from revizor_rtl.contracts.clause import Instead
from revizor_rtl.contracts.contract import ALL_BITS, Atom, Contract, Property, Source
from revizor_rtl.fuzzer.findings.explain.flow import Flow
from revizor_rtl.fuzzer.findings.minimiser.listing import places, with_lines
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.causes.laboratory import Attribution
from revizor_rtl.fuzzer.harness.causes.transient import Window
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.fuzzer.harness.staging import glance, nearby, stage
from revizor_rtl.models.isa.program.ir import FENCE, Program, SourceLine
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.models.rtl.manifest.schema import SpeculationSpec
from revizor_rtl.oracles.hardware.equivalence import Relation, compare
from revizor_rtl.support.errors import RevizorError

_FENCE_PLACES, _FENCE_ENVIRONMENTS = 6, 24
_PROPERTIES = {
    "zero": Property.ZERO,
    "sign": Property.SIGN,
    "signs": Property.SIGN,
    "bit-length": Property.BIT_LENGTH,
    "weight": Property.WEIGHT,
    "alignment": Property.ALIGNMENT,
}
_BOTH = ("zero", "signs")  # of the two operands


class Allowance(NamedTuple):
    text: str
    contract: Contract


def closing_fence(bench: Bench, witness: Witness, flow: Flow) -> int | None:
    """The first instruction of the wrong path before which a fence stops the leak on the RTL."""
    image, opener = bench.image, flow.directives[0]
    if not isinstance(witness.program, Program):
        return None
    first = opener.clock + (not opener.clause.is_of_loads)
    lines, positions = witness.program.lines(), _positions(bench, witness.program)
    addresses = dict.fromkeys(
        step.pc
        for step in flow.path
        if step.clock >= first and step.pc in positions and step.pc not in image.landing_pads
    )
    for address in islice(addresses, _FENCE_PLACES):
        at = positions[address]
        fenced = with_lines(witness, [*lines[:at], FENCE, *lines[at:]])
        varied = islice(nearby(fenced), _FENCE_ENVIRONMENTS)
        with suppress(RevizorError):
            if not any(glance(bench, one, stage(bench, one)) for one in varied):
                return address
    return None


def _positions(bench: Bench, program: Program) -> dict[int, int]:
    """The place among the program's lines of each address. Linking makes several of some lines."""
    numbers = iter(places(program.lines()))
    numbered = program.rewrite(lambda one: [one._replace(source=SourceLine("", next(numbers)))])
    placed = bench.target.link(numbered, ()).placed
    return {address: one.source.line for address, one in placed.items() if one.source}


def allowance(bench: Bench, why: Attribution, pair: tuple[bytes, bytes]) -> Allowance | None:
    """The least addition to the contract that admits what the experiments showed, and under which
    the pair is then no finding.
    """
    if why.transmitter is None or bench.contract.needs_policy:
        return None
    core = bench.manifest.speculation
    base = replace(bench.contract, name=f"{bench.contract.name}+", description="")
    guesses = [_guessing(base, why.window, core)] if why.window else []
    for option in [*guesses, *_observing(bench, why, (*guesses, Allowance("", base))[0])]:
        if compare(bench.model, option.contract, core, *pair).relation is Relation.SEPARATED:
            return option
    return None


def _guessing(contract: Contract, window: Window, core: SpeculationSpec) -> Allowance:
    script, found = window.suspect.script, window.suspect.contract
    clauses = dict.fromkeys(x.clause for x in script if x.clause not in contract.execution)
    parts = [f"execution: {', '.join(clauses)}"] * bool(clauses)
    weaker = replace(contract, execution=contract.execution.union(clauses))
    if any(x.clause.instead is Instead.JUMP_TARGETS for x in script):
        parts += [f"btb_targets: {found.btb_targets}"] * contract.offers(Instead.JUMP_TARGETS)
        weaker = replace(weaker, btb_targets=found.btb_targets)
    if any(x.clause.instead is Instead.RETURN_TARGETS for x in script):
        parts += [f"rsb_targets: {found.rsb_targets}"] * contract.offers(Instead.RETURN_TARGETS)
        weaker = replace(weaker, rsb_targets=found.rsb_targets)
    parts += [f"window: {core.window}"] * (contract.window < core.window)
    parts += [f"nesting: {core.nesting}"] * (contract.nesting < len(script))
    nesting = core.nesting if contract.nesting < len(script) else contract.nesting
    weaker = replace(weaker, window=max(contract.window, core.window), nesting=nesting)
    return Allowance(", ".join(parts), weaker)


def _observing(bench: Bench, why: Attribution, base: Allowance) -> Iterator[Allowance]:
    """With the property that the design shows, if an atom can say that, and then with all."""
    assert why.transmitter is not None
    operation = OPERATIONS.get(bench.image.instruction_at(why.transmitter).op)
    if operation is None or why.exposes in (None, Source.MEMORY):
        return
    name, source = why.property.removeprefix("rs1-").removeprefix("rs2-"), str(why.exposes)
    narrowest = (
        _PROPERTIES.get(name, Property.VALUE),
        bench.image.isa.xlen - 1 if name == "amount" else ALL_BITS,
    )
    for shown, mask in dict.fromkeys([narrowest, (Property.VALUE, ALL_BITS)]):
        exposed = "operands" if why.property in _BOTH else source
        sources = (Source.RS1, Source.RS2) if exposed == "operands" else (Source(exposed),)
        atoms = (Atom(one, (operation.group,), shown, mask) for one in sources)
        text = f"expose: {exposed}, of: [{operation.group}]"
        text += f", property: {shown}" * (shown is not Property.VALUE)
        text += f", mask: {mask:#x}" * (mask != ALL_BITS)
        weaker = replace(base.contract, observation=(*base.contract.observation, *atoms))
        yield Allowance(", ".join(filter(None, [base.text, f"observation: {{{text}}}"])), weaker)
