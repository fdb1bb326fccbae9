"""What a failed check of `designs test` leaves: a bus log, a waveform, and what they suggest."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.causes.steps import steps_of
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.program.stubs import Marker
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS
from revizor_rtl.models.rtl.build.library import Build
from revizor_rtl.models.rtl.sim.environment import Environment, Setting
from revizor_rtl.models.rtl.sim.simulator import Simulator, Transfer
from revizor_rtl.support.errors import ToolError

STALE = "A core with a data cache needs memory.data_cache, and stubs.flush to empty it."
_WAVE_CYCLES = 5000


class Run(NamedTuple):
    image: Image
    setting: Setting
    packed: bytes


def _transfers(build: Build, run: Run, wave: Path | None = None) -> list[Transfer]:
    """From reset. A traced build also writes the first cycles to `wave`. It runs RTL."""
    simulator, (environment, training, limit) = Simulator(build, (), snapshots=False), run.setting
    simulator.log_from_reset()
    if wave:
        simulator.dump_to(wave, 0, _WAVE_CYCLES)
    simulator.load(run.image)
    with suppress(ToolError):  # it does not boot
        simulator.run(environment, training, [run.packed], limit)
    return simulator.transfers()


def evidence_files(traced: Build, run: Run) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="revizor-") as folder:
        (wave := Path(folder, "run.vcd")).touch()
        log = "".join(_bus_log(_transfers(traced, run, wave)))
        return {"bus.log": log.encode(), wave.name: wave.read_bytes()}


def _bus_log(transfers: list[Transfer]) -> Iterator[str]:
    yield "   cycle  access  address   lanes  word\n"
    for cycle, address, fetches, lanes, word in transfers:
        access, written = "write" if lanes else "fetch" if fetches else "read", f"{lanes:04b}"
        yield f"{cycle:8}  {access:6}  {address:08x}  {written * bool(lanes):5}  {word:08x}\n"


def diagnose_addition(target: Target, run: Run, register: int, value: int) -> str:
    """A hint, from following the register's value from the input to where it is reported."""
    machine, transfers = target.machine, _transfers(target.build, run)
    offset, io = machine.isa.word_bytes * register, machine.io.bus_address
    source, report = machine.data.bus_address + offset, io + Marker.REGISTERS + offset
    ready = [n for n, x in enumerate(transfers) if x.lanes and x.address == io and x.word]
    own = transfers[ready[min(len(run.setting.training), len(ready) - 1)] :] if ready else []
    reads = [x for x in own if x.address == source and not x.lanes]
    writes = [x for x in own if x.address == report and x.lanes]
    if not reads and any(x.address == source for x in transfers):
        return (
            f"It read its input at {source:#010x} for an earlier run, and not for this one. Empty "
            "its data cache, with memory.data_cache and stubs.flush or memory.evict_bytes."
        )
    if not reads:
        return (
            f"It never reads its input at {source:#010x}. Compare the bus log's addresses with "
            "that, and correct memory.data, its `bus`, or the bus's word_addresses."
        )
    given = f"Memory gave it {reads[0].word:#x} for its request in cycle {reads[0].cycle}"
    if reads[0].word != value:
        return f"{given}, so a store has changed the input. Check the bus's `write` and strobes."
    if not writes:
        return (
            f"{given}, but it never stores the result to {report:#010x}. The bus log shows where "
            "it stops. Check that it does not cache memory.io, and the bus's handshake."
        )
    if writes[-1].lanes != 15:
        return f"It stores a word with the strobes {writes[-1].lanes:04b}. Check the bus's strobes."
    if writes[-1].word != value:
        return (
            f"{given}, and it stored {writes[-1].word:#x} in cycle {writes[-1].cycle}. Check the "
            "bus's rdata and wdata, and its latency or protocol, which says when they are valid."
        )
    return f"{given}, and it stored that again, so its buses work. See the waveform for the rest."


def diagnose_run(bench: Bench, run: Run) -> str:
    """A hint for a run that goes wrong, from the bus log and from what puts the run right.

    Empty if they show nothing. The run's image is on the bench.
    """
    environment, training, limit = run.setting

    def is_right(setting: Setting) -> bool:
        return not bench.diagnose_result(setting, run.packed, why=False)

    if training and is_right(Setting(environment, [], limit)):
        return f"It goes wrong only after an earlier run, whose data it may have kept. {STALE}"
    steady = Environment(environment.seed, warm=environment.warm)
    if is_right(Setting(steady, training, limit)):
        return (
            "It goes wrong only when memory makes it wait. Check the bus's protocol and handshake "
            "ports. If the core mishandles its bus, memory.gentle lets you fuzz the rest."
        )
    if bench.target.machine.data_cache:
        return ""  # its bus need not show its stores
    return _first_wrong_store(bench, run._replace(setting=Setting(environment, [], limit)))


def _first_wrong_store(bench: Bench, run: Run) -> str:
    image, data = run.image, run.image.machine.data
    writes = (x for x in _transfers(bench.target.build, run) if x.lanes)
    written = (x for x in writes if 0 <= x.address - data.bus_address < data.size)
    for step in steps_of(bench.model, image, run.packed):
        one, (address, value, _) = image.instruction_at(step.pc), step.point
        if one.op not in GROUPS["store"] or not data.address <= address < data.end:
            continue
        size, shown = OPERATIONS[one.op].detail, f"`{format_instruction(one)}` to {address:#010x}"
        if address % size:
            return f"Before it goes wrong, {shown} is misaligned. Check isa.misaligned."
        if size > 4 or (seen := next(written, None)) is None:
            break
        lanes, there = (1 << size) - 1 << address % 4, address - data.address + data.bus_address
        if seen.address != there & -4:
            break
        shows = f"For {shown}, the bus shows in cycle {seen.cycle}"
        if seen.lanes != lanes:
            return f"{shows} the strobes {seen.lanes:04b}, and not {lanes:04b}. Check their port."
        if (seen.word >> 8 * (address % 4) ^ value) & (1 << 8 * size) - 1:
            return (
                f"{shows} the word {seen.word:#010x}, and the data is {value:#x}. Unless that was "
                "computed wrongly, check that wdata has each byte in its own lane."
            )
    return ""
