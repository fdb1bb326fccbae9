"""What the two runs do inside the RTL: waveforms, pipelines, caches, and the secret's way."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.fuzzer.harness.replay import bench_for
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.rtl.build.library import Build
from revizor_rtl.models.rtl.manifest.interface import OPTIONAL_PORTS, REQUIRED_PORTS, Observer
from revizor_rtl.models.rtl.sim.simulator import Recording, Simulator
from revizor_rtl.models.rtl.sim.waveform import Waveform, read_vcd
from revizor_rtl.oracles.hardware.divergence import find_divergence
from revizor_rtl.oracles.hardware.signals import Hop, SignalTracer

STAGES = ("", "waiting", "executing", "done", "retired", "squashed")
"""By the upper four bits of a slot of a wrapper's `pipeline_view`. Its lower 32 are the address."""

_SLOT_BITS = 36
_BEFORE, _AFTER = 2000, 200  # cycles of waveform around the divergence
_SHOWN_BEFORE, _SHOWN_AFTER = 90, 40  # and of pipeline


@dataclass
class Row:
    """One instruction's time in the pipeline."""

    pc: int
    text: str
    stages: dict[int, str] = field(default_factory=dict)  # by cycle

    @property
    def is_squashed(self) -> bool:
        return "squashed" in self.stages.values()


@dataclass
class Inside:
    vcds: list[str]
    cycles: range  # that the page shows
    pipelines: list[list[Row]] | None  # None if the wrapper has no `pipeline_view`
    requests: list[dict[int, str]]  # on the buses, by cycle
    cache: list[dict[str, Any]] | None  # None if the design has no data cache
    hops: list[Hop]


def look_inside(traced: Build, witness: Witness, target: Target, contract: Contract) -> Inside:
    """`traced` is the design built for waveforms. Runs RTL, so it belongs in a worker."""
    bench = bench_for(witness, target, contract)
    (environment, training, limit), inputs, _ = stage(bench, witness)
    image = bench.image
    runs = [bench.simulator.record(environment, training, packed, limit) for packed in inputs]
    divergence = find_divergence(runs[0], runs[-1], target.machine.probe)
    end = max(run.result.cycles for run in runs) or _BEFORE
    focus = min(divergence.cycle, end) if divergence else end

    simulator, vcds = Simulator(traced, target.observers, snapshots=False), []
    simulator.load(image)
    with tempfile.TemporaryDirectory(prefix="revizor-") as folder:
        for packed in inputs:
            simulator.dump_to(
                file := Path(folder, "run.vcd"), max(focus - _BEFORE, 0), focus + _AFTER
            )
            simulator.run(environment, training, [packed], limit)
            vcds.append(file.read_text(errors="replace") if file.exists() else "")
    waves = [read_vcd(text, traced.top) for text in vcds]

    hops = []
    if divergence and divergence.cycle <= end:
        ports = [
            p
            for p in REQUIRED_PORTS | OPTIONAL_PORTS
            if p.endswith("_o") and _is_seen(p, divergence.observer)
        ]
        hops = SignalTracer(traced.netlist(), *waves).trace(ports, divergence.cycle)
    cycles = range(max(focus - _SHOWN_BEFORE, 1), min(focus + _SHOWN_AFTER, end) + 1)
    has_view = ("pipeline_view",) in waves[0].signals
    return Inside(
        vcds,
        cycles,
        [_pipeline(wave, image, cycles) for wave in waves] if has_view else None,
        [_requests(run, image) for run in runs],
        _cache(runs, image, witness) if target.machine.data_cache else None,
        hops,
    )


def _is_seen(port: str, observer: Observer) -> bool:
    if observer is Observer.BUS:
        return port.endswith(("valid_o", "addr_o", "size_o", "wstrb_o"))
    return port == ("retire_o" if observer is Observer.TIMING else f"{observer}_o")


def _pipeline(wave: Waveform, image: Image, cycles: range) -> list[Row]:
    rows: list[Row] = []
    occupants: dict[int, Row] = {}
    for cycle in (cycle for cycle in cycles if cycle in wave.cycles):
        view = wave.number(("pipeline_view",), cycle) or 0
        before, occupants = occupants, {}
        for slot in range(-(-view.bit_length() // _SLOT_BITS)):
            code, pc = divmod(view >> slot * _SLOT_BITS & (1 << _SLOT_BITS) - 1, 1 << 32)
            if not 0 < code < len(STAGES):
                continue
            row = before.get(slot)
            if row is None or row.pc != pc:
                rows.append(row := Row(pc, format_instruction(image.instruction_at(pc))))
            row.stages[cycle] = STAGES[code]
            if STAGES[code] not in ("retired", "squashed"):
                occupants[slot] = row
    return rows


def _requests(run: Recording, image: Image) -> dict[int, str]:
    found: dict[int, str] = {}
    for event in (event for event in run.events if event.observer is Observer.BUS):
        text = f"{event.access} {image.describe(event.value)}"
        found[event.cycle] = f"{found[event.cycle]}; {text}" if event.cycle in found else text
    return found


def _cache(runs: list[Recording], image: Image, witness: Witness) -> list[dict[str, Any]]:
    """Each data line that a run starts with or reads, and the cycle at which it does."""
    size, data = image.machine.line_bytes, image.machine.data
    warm = {image.resolve(pointer) // size * size for pointer in witness.environment.warm}
    fills: list[dict[int, str]] = [dict.fromkeys(warm, "warm") for _ in runs]
    for run, lines in zip(runs, fills, strict=True):
        for event in (e for e in run.events if e.observer is Observer.BUS and e.access == "read"):
            if 0 <= (offset := event.value - data.bus_address) < data.size:
                lines.setdefault((data.address + offset) // size * size, f"filled at {event.cycle}")
    return [
        {"line": image.describe(line), "states": [lines.get(line, "absent") for lines in fills]}
        for line in sorted({line for lines in fills for line in lines})
    ]
