"""The model's privileged architecture, against QEMU's whole machine."""

import struct
import subprocess
from pathlib import Path

import pytest
from helpers import write

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.generator.actors import ACTORS
from revizor_rtl.fuzzer.generator.case import generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.models.isa.emulator.model import Model, Status, randomise
from revizor_rtl.models.isa.program.elf_writer import write_elf
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import EXECUTE, READ, WRITE, Machine, Privileges, Region
from revizor_rtl.models.isa.program.stubs import Marker
from revizor_rtl.models.isa.spec.table import TABLE, Isa
from revizor_rtl.models.isa.toolchain.loader import load_fragment, load_program

CODE, IO, SHOWN = 0x8000_0000, 0x8010_0000, 0x2_0000  # the data region follows the io region
DATA = IO + 0x1000

# In place of a flush of the caches. Once a run has ended, it prints memory and stops QEMU.
PRINT = f"""
    li t0, {IO}; lw t1, {Marker.END:d}(t0); beqz t1, 2f
    li t1, {IO + SHOWN}; li t2, 0x10000000
1:  lbu t3, 0(t0); sb t3, 0(t2); addi t0, t0, 1; bltu t0, t1, 1b
    li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0)
3:  j 3b
2:  nop
"""


def machine(xlen):
    return Machine(
        code=Region(CODE, 1 << 20, READ | EXECUTE, CODE),
        data=Region(DATA, 1 << 20, READ | WRITE, DATA),
        io=Region(IO, 0x1000, READ | WRITE, IO),
        reset_vector=CODE,
        misaligned_traps=False,
        isa=Isa.parse(f"rv{xlen}imc_zicsr_zifencei"),
        flush=load_fragment(PRINT, Path("print"), xlen),
        privileges=Privileges(asid_bits=9, updates_pages=True, bus_errors=False),
    )


def compared(image, packed):
    """The model's result, once QEMU has ended with the same registers and memory."""
    model, loaded, size = Model(), image.with_input(packed), image.isa.word_bytes
    assert image.page_tables.stop <= IO + SHOWN
    model.load(image)
    run = model.inspect(SEQUENTIAL, packed, trace=False)
    assert run.result.status == Status.ENDED
    runs = [(CODE, loaded.read(CODE, 0x8000), True), (DATA, loaded.read(DATA, SHOWN), False)]
    Path("run.elf").write_bytes(write_elf(runs, CODE, {}, {}, image.isa))
    options = ["-M", "virt", "-bios", "none", "-kernel", "run.elf", "-display", "none"]
    command = [f"qemu-system-riscv{8 * size}", *options, "-serial", "file:shown"]
    subprocess.run(command, check=True, timeout=60)

    shown = Path("shown").read_bytes()
    registers = struct.unpack_from(f"<32{'I' if size == 4 else 'Q'}", shown, Marker.REGISTERS)
    expected = run.result.outcome.registers
    assert {n: registers[n] for n in image.registers} == {n: expected[n] for n in image.registers}
    assert shown[0x1000:] == loaded.read(DATA, SHOWN - 0x1000, run.changes)
    return run.result


@pytest.mark.parametrize("xlen", [32, 64])
@pytest.mark.parametrize("programs", [25, 1000], ids=["few", "thousand"])
def test_qemu_runs_generated_actors_as_the_model_does(xlen, programs):
    own, traps, kinds, events = machine(xlen), 0, set(), set()
    lacking = frozenset({x.mnemonic for x in TABLE if not own.isa.has(x)} | {"misaligned-jump"})
    features = Features.select(["privilege", "paging"], [], lacking, own.isa)
    for number in range(programs):
        case = generate(stream(xlen, number), features, ACTORS)
        image = link(case.program, own, case.inputs, all_registers=False)
        free = image.free_bytes(case.template)
        packed = randomise(image.pack_input(case.template), free, number, xlen)
        traps += compared(image, packed).handled
        kinds.update((actor.mode, image.cast.has_paging) for actor in image.cast.actors)
        events.update(handler.event for handler in image.cast.handlers)
    assert (traps > 5 * programs, len(kinds) >= 5, events) == (True, True, {"trap", "delegated"})


DELEGATING = """
actor.boot.machine:
    li t0, 1 << 2 | 1 << 13 | 1 << 15; csrw medeleg, t0
    ecall
    csrw medeleg, zero
    ret
actor.kernel.supervisor:
    la t0, handler; csrw stvec, t0
    li s0, 0; li s1, 0; li s2, 0
    li t0, 0x20000000
    lw a0, 0(t0)                     # a user's page
    li t1, 1 << 18; csrs sstatus, t1
    lw a1, 0(t0)                     # which SUM opens
    li t0, 0x20001000
    lw a2, 0(t0)                     # a page that may only be executed
    li t1, 1 << 19; csrs sstatus, t1
    lw a3, 0(t0)                     # which MXR opens
    ecall
    ret
.balign 4
handler:
    csrr t2, scause; slli s0, s0, 4; add s0, s0, t2
    csrr t2, sstatus; srli t2, t2, 8; andi t2, t2, 1; slli s1, s1, 1; add s1, s1, t2
    csrr t2, scause; addi t2, t2, -2; beqz t2, 1f
    csrr t2, stval; xor s2, s2, t2
1:  csrr t2, sepc; addi t2, t2, 4; csrw sepc, t2
    sret
actor.observer.user:
    la t0, kernel.data
    sw t0, 8(t0)
    csrr a4, sstatus
    li t0, 0x20000000
    sw t0, 0(t0)                     # which sets A and D
    ecall
    ret
.data
.balign 4096
boot.data: .zero 4096
kernel.data: .word 7; .zero 4092
observer.data: .word 5; .zero 4092
.section .rodata
kernel.pages: .word observer.data + 0xd3, kernel.data + 0x49
observer.pages: .word observer.data + 0x17
"""


@pytest.mark.parametrize("xlen", [32, 64])
def test_qemu_delegates_traps_and_checks_pages_as_the_model_does(xlen):
    own = machine(xlen)
    program = load_program(write("p.s", DELEGATING), isa=own.isa.uncompressed())
    image = link(program, own, all_registers=False)
    registers = compared(image, image.pack_input(Input())).outcome.registers
    assert (registers[8], registers[9], registers[10:14]) == (0xDDF2, 0b1100, [0, 5, 0, 7])
