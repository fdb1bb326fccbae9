"""How much of a campaign's simulation on the large cores is the program, and how fast it goes.

Exits with 1 if less than half of the cycles lie between the markers, or if a campaign simulates
less than three quarters of the cycles a second of a bare loop. Training runs count as cycles
outside the markers. The designs need `revizor setup --design`.
"""

import argparse
import ctypes
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import tomli_w

import revizor_rtl
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.stubs import from_boot_rom
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.models.rtl.manifest.design import load_design

HERE = Path(__file__).resolve().parent
LEAST_SHARE, LEAST_SPEED = 0.5, 0.75
LEAKS = {"rocket": ["multiply"]}  # left out, so that all of a campaign's time is fuzzing
PART, BARE_CYCLES = 1 << 20, 500_000


def between_markers(target, excluded, programs):
    """The cycles of an execution, and the share of them that the compared runs' programs take."""
    tally, inside, run = Tally(), [], Bench.run

    def counted(*arguments):
        results = run(*arguments)
        inside.extend(one.cycles for one in results)
        return results

    features = Features.of(target.design, (), excluded)
    runner = CaseRunner(Recipe(target, load_contract("ct-seq"), features, 1))
    with patch.object(Bench, "run", counted):
        for case in range(programs):
            tally.add(runner(Task(case)).tally)
    if len(inside) != tally.executions:
        sys.exit("some executions ran twice")
    return tally.cycles / tally.executions, sum(inside) / tally.cycles


def bare_speed(target):
    """In cycles a second, while it runs ChaCha20 over and over."""
    machine = target.machine
    image = target.link(load_program(HERE.parent / "corpora/crypto/chacha20.c", isa=machine.isa))
    memory = bytearray(16 * PART)
    parts = [*image.segments, (machine.data.address, image.pack_input(Input()))]
    for address, content in [*parts, (machine.boot or 0, from_boot_rom(machine))]:
        at = (address >> 28) * PART + address % PART
        memory[at : at + len(content)] = content
    loop, start = ctypes.CDLL(str(target.build.library)).bare_loop, time.monotonic()
    if loop(bytes(memory), machine.io.address, ctypes.c_uint64(BARE_CYCLES)) < BARE_CYCLES // 1000:
        sys.exit("the bare loop is not running its program")
    return BARE_CYCLES / (time.monotonic() - start)


def measure(name, folder, options):
    manifest, excluded = folder / f"{name}-bare.toml", LEAKS.get(name, [])
    table = {"extends": name, "dpi_sources": str(HERE / "bare_wrapper_loop.cpp")}
    manifest.write_text(tomli_w.dumps(table))
    target = Target.of(load_design(manifest))
    cycles, share = between_markers(target, excluded, options.programs)
    settings = {"exclude": excluded, "jobs": 1, "timeout": options.seconds, "working_dir": folder}
    before = bare_speed(target)
    report = revizor_rtl.fuzz("ct-seq", manifest, seed=1, **settings)
    if report["verdict"] != "none":
        sys.exit(f"{name}: the verdict is {report['verdict']}")
    bare, speed = (before + bare_speed(target)) / 2, report["cycles"] / report["seconds"]
    print(
        f"| `{name}` | {report['executions'] / report['seconds']:.0f} | {cycles:,.0f} "
        f"| {share:.0%} | {speed:,.0f} | {bare:,.0f} | {speed / bare:.2f} |"
    )
    return share >= LEAST_SHARE and speed >= LEAST_SPEED * bare


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=["cva6", "rocket"])
    parser.add_argument("--programs", type=int, default=40)
    parser.add_argument("--seconds", type=float, default=30, help="for each campaign")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [measure(name, Path(folder), options) for name in options.designs]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
