"""A witness as memory images, for a testbench that is not ours."""

import json
import struct
from collections.abc import Iterable

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.fuzzer.harness.replay import bench_for
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.elf_writer import write_elf
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.machine import EXECUTE, Region
from revizor_rtl.models.isa.program.stubs import Marker
from revizor_rtl.support.folders import Files

VERSION = 1


def export(witness: Witness, target: Target) -> Files:
    """Each image has the stubs, the program and one input, and runs from the reset vector."""
    bench = bench_for(witness, target, SEQUENTIAL)
    setting, inputs, expected = stage(bench, witness)
    image, machine = bench.image, bench.image.machine
    names = [f"input-{side}" for side in "ab"[: len(inputs)]]
    names += [f"training-{number + 1}" for number in range(len(setting.training))]

    tables = [(address, content, False) for address, content in image.tables]
    files: dict[str, str | bytes] = {}
    for name, packed in zip(names, (*inputs, *setting.training), strict=True):
        runs = _runs(image, packed)
        files[f"{name}.elf"] = write_elf(
            runs + tables, machine.reset_vector, image.symbols, image.sizes, image.isa
        )
        for kind, region in (("code", machine.code), ("data", machine.data)):
            files[f"{name}.{kind}.hex"] = _hex(region, (run[:2] for run in runs))
    if machine.tables:
        files["tables.hex"] = _hex(machine.tables, image.tables)

    summary = {
        "version": VERSION,
        "reset_vector": machine.reset_vector,
        "code": machine.code.address,
        "data": machine.data.address,
        "tables": machine.tables and machine.tables.address,
        "markers": {marker.name.lower(): machine.io.address + marker for marker in Marker},
        "environment": {k: v for k, v in setting.environment._asdict().items() if k != "warm"},
        "bus_errors": [[x.start, len(x)] for x in (image.cast.bus_errors if image.cast else ())],
        "registers": {
            name: {f"x{number}": result.outcome.registers[number] for number in image.registers}
            for name, result in zip(names, expected, strict=True)
        },
    }
    return files | {"export.json": json.dumps(summary, indent=2) + "\n"}


def _hex(region: Region, segments: Iterable[tuple[int, bytes]]) -> str:
    lines = []
    for address, content in segments:
        if region.address <= address < region.end:
            lines.append(f"@{(address - region.address) // 4:x}")
            lines += [f"{word:08x}" for (word,) in struct.iter_unpack("<I", content)]
    return "\n".join(lines) + "\n"


def _runs(image: Image, packed: bytes) -> list[tuple[int, bytes, bool]]:
    """The used part of each region: its address, its bytes, and whether it is code."""
    loaded = image.with_barriers().with_input(packed)
    runs = []
    for region in image.regions:
        spans = [
            (at, at + len(x))
            for at, x in loaded.segments
            if x and region.address <= at < region.end
        ]
        if spans:
            first, end = min(spans)[0] & ~3, max(end for _, end in spans)
            runs.append(
                (
                    first,
                    loaded.read(first, end - first + -end % 4),
                    bool(region.permissions & EXECUTE),
                )
            )
    return runs
