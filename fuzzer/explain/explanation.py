"""What a finding means, as plain data. The keys are interface: docs/reference.md lists them."""

from collections.abc import Container
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

from revizor_rtl.contracts.contract import CAUSES, Clause, Contract, Source
from revizor_rtl.contracts.loader import dump_contract
from revizor_rtl.fuzzer.bench import Bench, Examination
from revizor_rtl.fuzzer.explain.flow import Flow, find_flow, flow_along
from revizor_rtl.fuzzer.finding import Witness
from revizor_rtl.fuzzer.minimiser.data import differences
from revizor_rtl.fuzzer.minimiser.listing import places, with_lines
from revizor_rtl.fuzzer.replay import bench_for
from revizor_rtl.fuzzer.staging import glance, nearby, stage
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.models.isa.image import Image
from revizor_rtl.models.isa.inputs import Pointer
from revizor_rtl.models.isa.instructions import OPERATIONS, REGISTERS
from revizor_rtl.models.isa.printer import format_instruction
from revizor_rtl.models.isa.program import FENCE, Program
from revizor_rtl.models.isa.subject import BUFFER_PREFIX
from revizor_rtl.models.rtl.interface import OBSERVER_PORTS, Observer
from revizor_rtl.models.rtl.simulator import Event
from revizor_rtl.oracles.leaks import exposed
from revizor_rtl.support.errors import RevizorError

Explanation = dict[str, Any]

NOT_OBSERVABLE = "not observable"
_FENCE_PLACES, _FENCE_ENVIRONMENTS, _WHOLE_LISTING = 6, 24, 24
_GUESSES = {
    Clause.COND: "is mispredicted",
    Clause.BPAS: "bypasses a store",
    Clause.PSF: "takes another store's data",
    Clause.BTB: "is mispredicted",
    Clause.RSB: "is mispredicted",
    Clause.SLS: "is run past",
    Clause.FAULT: "traps",
}


def explain(witness: Witness, target: Target, contract: Contract) -> Explanation | None:
    """None for a finding that is no leak. Runs RTL, so it belongs in a worker."""
    bench = bench_for(witness, target, contract)
    setting, inputs, _ = stage(bench, witness)
    examination = bench.examine(setting, inputs[0], inputs[-1])
    if examination is None:
        return None
    image, why, flow = bench.image, examination.why, None
    pair, known = (inputs[0], inputs[-1]), examination.judgement.separation
    if known and known.clock:
        flow = flow_along(bench.model, image, contract, pair, known.scripts, known.clock)
    elif why.transmitter is not None:
        flow = find_flow(bench.model, image, why.contract or contract, pair, why.transmitter)

    exposes = why.exposes and why.transmitter and exposed(image, why.transmitter, why.exposes)
    causes = CAUSES | dict.fromkeys(why.clauses[:1], why.cause)
    notes: dict[int, list[str]] = {}
    for directive in flow.directives if flow else ():
        there = f" to {image.describe(directive.target)}" * (directive.target != directive.pc + 4)
        text = f"{_GUESSES[directive.clause]}{there} ({causes[directive.clause]})"
        notes.setdefault(directive.pc, []).append(text)
    for step in flow.chain[:-1] if flow else ():
        notes.setdefault(step.pc, []).append("carries the secret")
    if why.transmitter is not None:
        notes.setdefault(why.transmitter, []).append(f"exposes its {exposes}")
    fence = _closing_fence(bench, witness, flow) if flow and flow.directives else None
    if fence is not None:
        notes.setdefault(fence, []).insert(0, "a fence before this closes it")

    opener = min(
        flow.directives if flow else (), key=lambda d: causes[d.clause] != why.cause, default=None
    )
    allowing = _allowing(image, contract, examination)
    return {
        "divergence": _divergence(image, examination, target.build.ports),
        "transmitter": why.transmitter
        and _place(image, why.transmitter)
        | {"exposes": str(exposes), "operand": _operand(image, why.transmitter, why.exposes)},
        "window": opener and _place(image, opener.pc) | {"cause": causes[opener.clause]},
        "squash": _squash(target, examination),
        "secret": _secret(witness),
        "chain": [_place(image, step.pc) for step in flow.chain] if flow else [],
        "fence": fence and _place(image, fence),
        "allow": allowing and allowing[0],
        "allowing_contract": allowing and dump_contract(allowing[1]),
        "listing": _listing(image, notes),
    }


def _place(image: Image, address: int) -> dict[str, Any]:
    text = format_instruction(image.instruction_at(address))
    return {"instruction": text, "location": image.describe(address), "address": address}


def _operand(image: Image, address: int, source: Source | None) -> str:
    """The registers that hold what is exposed."""
    instruction = image.instruction_at(address)
    if source is Source.RESULT:
        return REGISTERS[instruction.rd]
    is_branch = source is not None and exposed(image, address, source) is Source.OUTCOME
    numbers = [instruction.rs2] if source is Source.RS2 else [instruction.rs1]
    return ", ".join(
        REGISTERS[n] for n in dict.fromkeys(numbers + [instruction.rs2] * is_branch) if n
    )


def _secret(witness: Witness) -> list[str]:
    def byte(home: str | int, at: int) -> str:
        if not isinstance(home, str):
            return f"byte {at} of {REGISTERS[home]}"
        for number, value in witness.inputs[0].registers.items():
            if (
                isinstance(value, Pointer)
                and home == value.symbol == BUFFER_PREFIX + REGISTERS[number]
            ):
                return f"{REGISTERS[number]}[{at - value.offset}]"
        return f"{home}+{at:#x}"

    return [f"{byte(*place)}, bits {mask:#04x}" for place, mask in differences(witness).items()]


def _divergence(image: Image, examination: Examination, ports: Container[str]) -> dict[str, Any]:
    cycle, observer, observers = examination.divergence
    sides = ([e for e in run.events if e.observer is observer] for run in examination.recordings)
    pair = next((x, y) for x, y in zip_longest(*sides) if x != y)
    first = min(event.cycle for event in pair if event)
    events = [event if event and event.cycle == first else None for event in pair]
    is_request = observer is Observer.BUS or (observer is Observer.CACHE and image.machine.probe)
    signal = OBSERVER_PORTS[observer]
    if is_request:
        fetches = any(event and event.access == "fetch" for event in events)
        bus = "ibus" if fetches and "ibus_valid_o" in ports else "dbus"
        signal = f"{bus}_addr_o" if all(events) else f"{bus}_valid_o"

    def words(event: Event | None) -> str:
        if event is None:
            return "no change" if observer not in (Observer.BUS, Observer.TIMING) else "nothing"
        if is_request:
            return f"a {event.access} of {image.describe(event.value)}"
        if observer is Observer.TIMING:
            return "a retirement"
        return f"{event.value:#x}" if event.value < 1 << 32 else f"state {event.value:x}"[:12]

    return {
        "cycle": cycle,
        "observer": str(observer),
        "signal": signal,
        "seen": list(map(words, events)),
        "observers": list(map(str, observers)),
    }


def _squash(target: Target, examination: Examination) -> str:
    if not target.build.reports_squashes:
        return NOT_OBSERVABLE
    squashes = [
        s
        for run in examination.recordings
        for s in run.squashes
        if s.cause == examination.why.cause
    ]
    cycle = examination.divergence.cycle
    nearest = min(squashes, key=lambda s: (s.cycle < cycle, abs(s.cycle - cycle)), default=None)
    return f"cycle {nearest.cycle}, {nearest.cause}" if nearest else "none"


def _closing_fence(bench: Bench, witness: Witness, flow: Flow) -> int | None:
    """The first instruction of the wrong path before which a fence stops the leak on the RTL."""
    image, opener = bench.image, flow.directives[0]
    start, listing = image.listing
    if not isinstance(witness.program, Program) or len(listing) != witness.instructions:
        return None
    first = opener.clock + (opener.clause not in (Clause.BPAS, Clause.PSF))
    lines = witness.program.lines()
    addresses = dict.fromkeys(
        step.pc
        for step in flow.path
        if step.clock >= first and step.pc >= start and step.pc not in image.landing_pads
    )
    for address in islice(addresses, _FENCE_PLACES):
        for at in places(lines)[(address - start) // 4 :][:1]:
            fenced = with_lines(witness, [*lines[:at], FENCE, *lines[at:]])
            varied = islice(nearby(fenced), _FENCE_ENVIRONMENTS)
            try:
                if not any(glance(bench, one, stage(bench, one)) for one in varied):
                    return address
            except RevizorError:
                continue
    return None


def _allowing(
    image: Image, contract: Contract, examination: Examination
) -> tuple[str, Contract] | None:
    """The smallest addition to the contract that would allow the leak, in words and applied."""
    why = examination.why
    if why.contract is None or why.transmitter is None:
        return None
    if why.clauses:
        weaker = replace(why.contract, name=f"{contract.name}+", description="")
        return f"execution: {', '.join(why.clauses)}", weaker
    operation = OPERATIONS.get(image.instruction_at(why.transmitter).op)
    added = [
        a
        for a in why.contract.observation
        if a not in contract.observation and a.source is why.exposes
    ]
    if not added or not operation:
        return None
    atom = replace(added[-1], of=(operation.group,))
    mask = f", mask: {atom.mask:#x}" * (atom.mask != 0xFFFF_FFFF)
    weaker = replace(
        contract,
        name=f"{contract.name}+",
        description="",
        observation=(*contract.observation, atom),
    )
    return f"observation: {{expose: {atom.source}, of: [{operation.group}]{mask}}}", weaker


def _listing(image: Image, notes: dict[int, list[str]]) -> list[dict[str, Any]]:
    """All of a short program, and of a long one the instructions that have notes."""
    start, listing = image.listing
    shown = set(notes)
    if len(listing) <= _WHOLE_LISTING:
        shown.update(range(start, start + 4 * len(listing), 4))
    labels: dict[int, str] = {}
    for name, address in image.symbols.items():
        labels[address] = f"{labels[address]}: {name}" if address in labels else name
    return [
        _place(image, address)
        | {"label": labels.get(address, ""), "notes": list(dict.fromkeys(notes.get(address, [])))}
        for address in sorted(shown)
    ]
