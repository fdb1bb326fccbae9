"""What a failed check of `designs test` leaves: a bus log, a waveform, and what they suggest."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.stubs import Marker
from revizor_rtl.models.rtl.build.library import Build
from revizor_rtl.models.rtl.sim.environment import Setting
from revizor_rtl.models.rtl.sim.simulator import Simulator, Transfer
from revizor_rtl.support.errors import ToolError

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
