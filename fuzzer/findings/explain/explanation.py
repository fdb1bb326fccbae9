"""What a finding means, as plain data."""

from collections.abc import Container
from itertools import zip_longest

from revizor_rtl import results
from revizor_rtl.contracts.clause import causes
from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.contracts.loader import dump_contract
from revizor_rtl.fuzzer.findings.explain.advice import allowance, closing_fence
from revizor_rtl.fuzzer.findings.explain.flow import flow_of
from revizor_rtl.fuzzer.findings.minimiser.data import differences
from revizor_rtl.fuzzer.harness.bench import Bench, Examination
from revizor_rtl.fuzzer.harness.causes.cutting import ILLEGAL
from revizor_rtl.fuzzer.harness.causes.results import DENIALS, FLUSH, INTERRUPT, NO_TRAP, TRAP
from revizor_rtl.fuzzer.harness.causes.sequential import IN_CONTEXT
from revizor_rtl.fuzzer.harness.crossing import crossing
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Witness
from revizor_rtl.fuzzer.harness.replay import bench_for
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Pointer, format_value
from revizor_rtl.models.isa.program.page_tables import WINDOW
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.program.subject import BUFFER_PREFIX
from revizor_rtl.models.isa.spec.privileged import PAGE, Page
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.models.rtl.manifest.interface import ANY_CAUSE, OBSERVER_PORTS, Observer
from revizor_rtl.models.rtl.sim.simulator import Event
from revizor_rtl.oracles.software.leaks import exposed
from revizor_rtl.results import Explanation

NOT_OBSERVABLE = "not observable"
_WHOLE_LISTING = 24


def explain(witness: Witness, target: Target, contract: Contract) -> Explanation | None:
    """None for a witness that does not fail. Runs RTL, so it belongs in a worker."""
    bench = bench_for(witness, target, contract)
    setting, inputs, _ = stage(bench, witness)
    for packed in inputs:
        if diagnosis := bench.diagnose_result(setting, packed):
            return _of_result(bench.image, witness, diagnosis)
    examination = bench.examine(setting, inputs[0], inputs[-1])
    return examination and _of_leak(bench, witness, examination, (inputs[0], inputs[-1]))


def _of_result(image: Image, witness: Witness, diagnosis: Diagnosis) -> Explanation:
    address, words = diagnosis.address, diagnosis.narrowing.split(":")
    needs = "nothing else: the instruction goes wrong by itself, on these operands"
    if words[-1] == FLUSH:
        needs = f"a flush: there is one at cycle {', '.join(map(str, witness.environment.flushes))}"
    elif words[-1] == INTERRUPT:
        cycles = ", ".join(map(str, witness.environment.interrupts))
        needs = f"an interrupt: there is one at cycle {cycles}"
    elif words[-1] in (NO_TRAP, TRAP):
        needs = (
            f"a trap, which only the {'model' if words[-1] == NO_TRAP else 'design'} takes there"
        )
    elif NO_TRAP in words:
        needs = f"a trap, which the design does not take though {DENIALS[words[-1]]}"
    elif words[-1] == ILLEGAL:
        needs = "a word that is no instruction of this design, and must trap"
    elif words[-1] == IN_CONTEXT:
        needs = "what runs around it: by itself, the instruction is right"
    registers = witness.inputs[0].registers
    return {
        "result": diagnosis.detail.split("; "),
        "culprit": _place(image, address) if address else None,
        "needs": needs if address else None,
        "registers": {REGISTERS[n]: format_value(value) for n, value in registers.items() if value},
        "actors": _actors(image),
        "listing": _listing(image, {address: ["the run first goes wrong here"]} if address else {}),
    }


def _of_leak(
    bench: Bench, witness: Witness, examination: Examination, pair: tuple[bytes, bytes]
) -> Explanation:
    image, why, flow = bench.image, examination.why, flow_of(bench, examination, pair)
    exposes = why.exposes and why.transmitter and exposed(image, why.transmitter, why.exposes)
    directives = flow.directives if flow else ()
    opener = why.window.guess if why.window else None
    opener = opener or min(directives, key=lambda d: d.clause.cause != why.cause, default=None)
    named = {**causes(), **({why.window.guess.clause: why.cause} if why.window else {})}
    notes: dict[int, list[str]] = {}
    for directive in directives:
        there = f" to {image.describe(directive.target)}" * (
            directive.target != image.following(directive.pc)
        )
        text = f"{directive.clause.happens}{there} ({named[directive.clause]})"
        notes.setdefault(directive.pc, []).append(text)
    chain = flow.chain if flow and why.transmitter is not None else []
    for step in chain[:-1]:
        notes.setdefault(step.pc, []).append("carries the secret")
    if why.transmitter is not None:
        notes.setdefault(why.transmitter, []).append(f"exposes its {exposes}")
    fetched = None if why.fetched is None else image.describe(why.fetched)
    if fetched and why.shows_at:
        notes.setdefault(why.shows_at, []).append(f"sends fetch to {fetched} ({why.cause})")
    allowed = None if examination.judgement.separation else allowance(bench, why, pair)
    fence = closing_fence(bench, witness, flow) if flow and directives else None
    if fence is not None:
        notes.setdefault(fence, []).insert(0, "a fence before this closes it")

    transmitter: results.Transmitter | None = None
    if why.transmitter:
        transmitter = {
            **_place(image, why.transmitter),
            "exposes": str(exposes),
            "operand": _operand(image, why.transmitter, why.exposes),
            "property": why.property or None,
        }
    crosses = crossing(image, pair, why.transmitter or why.shows_at)
    return {
        "crosses": crosses.as_result() if crosses else None,
        "actors": _actors(image),
        "divergence": _divergence(image, examination, bench.target.build.ports),
        "transmitter": transmitter,
        "fetched": fetched,
        "window": {**_place(image, opener.pc), "cause": named[opener.clause]} if opener else None,
        "squash": _squash(bench.target, examination),
        "secret": _secret(witness),
        "chain": [_place(image, step.pc) for step in chain],
        "fence": _place(image, fence) if fence else None,
        "allow": allowed.text if allowed else None,
        "allowing_contract": dump_contract(allowed.contract) if allowed else None,
        "listing": _listing(image, notes),
    }


def _actors(image: Image) -> list[results.Actor]:
    def page(number: int, word: int) -> str:
        flags = "".join(flag.name[0] for flag in Page if word & flag and flag.name)
        there = image.describe(word & -PAGE)
        return f"{WINDOW + PAGE * number:#x} is {there} with {flags.replace('E', 'X') or 'no flag'}"

    return [
        {
            "name": actor.name,
            "mode": actor.mode.name.lower(),
            "window": None
            if actor.window is None
            else [page(number, word) for number, word in enumerate(actor.window) if word],
        }
        for actor in (image.cast.actors if image.cast else ())
    ]


def _place(image: Image, address: int) -> results.Place:
    text = format_instruction(image.instruction_at(address))
    return {"instruction": text, "location": image.describe(address), "address": address}


def _operand(image: Image, address: int, source: Source | None) -> str:
    """The registers that hold what is exposed."""
    instruction = image.instruction_at(address)
    if source is Source.MEMORY:
        return "the word that it overwrites"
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


def _differing_port(a: Event | None, b: Event | None) -> tuple[str, str]:
    """Of two requests in one cycle. With it comes what to say of each besides its address."""
    if not (a and b):
        return "valid", ""
    if a.value != b.value:
        return "addr", ""
    if a.lanes != b.lanes:
        return "wstrb", " with lanes {lanes:04b}"
    if a.size != b.size:
        return "size", " with size {size}"
    if a.access != b.access:
        return "fetch", ""
    return "attributes", " with attributes {attributes:#x}"


def _divergence(
    image: Image, examination: Examination, ports: Container[str]
) -> results.Divergence:
    cycle, observer, observers = examination.divergence
    sides = ([e for e in run.events if e.observer is observer] for run in examination.recordings)
    pair = next((x, y) for x, y in zip_longest(*sides) if x != y)
    first = min(event.cycle for event in pair if event)
    events = [event if event and event.cycle == first else None for event in pair]
    is_request = observer is Observer.BUS or (observer is Observer.CACHE and image.machine.probe)
    signal, further = OBSERVER_PORTS[observer], ""
    if is_request:
        fetches = any(event and event.access == "fetch" for event in events)
        bus = "ibus" if fetches and "ibus_valid_o" in ports else "dbus"
        port, further = _differing_port(*events)
        signal = f"{bus}_{port}_o"

    def words(event: Event | None) -> str:
        if event is None:
            return "no change" if observer not in (Observer.BUS, Observer.TIMING) else "nothing"
        if is_request:
            rest = further.format(size=event.size, lanes=event.lanes, attributes=event.attributes)
            return f"a {event.access} of {image.describe(event.value)}{rest}"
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
        if s.cause in (examination.why.cause, ANY_CAUSE)
    ]
    cycle = examination.divergence.cycle
    nearest = min(squashes, key=lambda s: (s.cycle < cycle, abs(s.cycle - cycle)), default=None)
    return f"cycle {nearest.cycle}, {nearest.cause}" if nearest else "none"


def _listing(image: Image, notes: dict[int, list[str]]) -> list[results.Line]:
    """All of a short program, and of a long one the instructions that have notes."""
    shown = {*notes, *(image.placed if len(image.placed) <= _WHOLE_LISTING else ())}
    labels: dict[int, str] = {}
    for name, address in image.symbols.items():
        labels[address] = f"{labels[address]}: {name}" if address in labels else name
    return [
        {
            **_place(image, address),
            "label": labels.get(address, ""),
            "notes": list(dict.fromkeys(notes.get(address, []))),
        }
        for address in sorted(shown)
    ]
