"""ct-seq traces a second, with taint, beside those of revizor-fuzzer 2.0. Fails below 200 times.

The two have different instruction sets. Each program is written once for x86-64 and once for RV32,
with as many instructions, accesses and inputs.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.builder import SANDBOX
from revizor_rtl.fuzzer.generator.profiles import program_of
from revizor_rtl.models.isa.emulator.model import Model, randomise
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.spec.registers import GP
from revizor_rtl.models.isa.spec.table import RV32

LENGTH, ACCESSES, INPUTS, PROGRAMS, TARGET = 60, 12, 100, 4, 200
REGISTERS = dict(zip(("rax", "rbx", "rcx", "rdx", "rsi", "rdi"), range(10, 16), strict=True))


def twins(random):
    """RV32 needs an add for each address, and x86 gets some arithmetic in its place."""
    theirs, ours = [".intel_syntax noprefix", ".section .data.main"], []
    kinds = [True] * ACCESSES + [False] * (LENGTH - 3 * ACCESSES)
    for is_access in random.sample(kinds, len(kinds)):
        (x, a), (y, b) = random.sample([*REGISTERS.items()], 2)
        if not is_access:
            op = random.choice(("add", "sub", "xor", "or"))
            theirs.append(f"{op} {x}, {y}")
            ours.append(Instruction(op, a, a, b))
            continue
        is_load, place = random.random() < 0.66, f"qword ptr [r14 + {y}]"
        access = f"mov {x}, {place}" if is_load else f"mov {place}, {x}"
        theirs += [f"add {y}, {x}", f"and {y}, 0b11111111000", access]
        ours += [Instruction("andi", b, b, imm=0x7F8), Instruction("add", b, b, GP)]
        ours.append(Instruction("lw", a, b) if is_load else Instruction("sw", 0, b, a))
    return "\n".join([*theirs, ".test_case_exit:", ""]), program_of(ours, RV32)


def our_speed(programs, rounds=50):
    contract, model = load_contract("ct-seq"), Model()
    template = Input(dict.fromkeys(REGISTERS.values(), 0) | {GP: Pointer(SANDBOX)})
    images = [link(program, Machine(), (SANDBOX,)) for program in programs]
    packed, free = images[0].pack_input(template), images[0].free_bytes(template)
    inputs = [randomise(packed, free, seed) for seed in range(INPUTS)]
    start = time.process_time()
    for image in images * rounds:
        model.load(image)
        results, exposed = model.run_tainted(contract, inputs)
    seconds = time.process_time() - start
    if results[0].instructions < LENGTH or results[0].trace == results[1].trace or not any(exposed):
        sys.exit("the model is not tracing its program")
    return rounds * len(images) * INPUTS / seconds


def peer_python():
    fetch = [sys.executable, Path(__file__).resolve().parent.parent / "ci/fetch.py"]
    return subprocess.check_output([*fetch, "revizor-fuzzer"], text=True).strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds, python = parser.parse_args().rounds, peer_python()
    texts, programs = zip(*(twins(Random(seed)) for seed in range(PROGRAMS)), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.asm") for number in range(PROGRAMS)]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        command = [python, Path(__file__).resolve().with_name("peer_model.py"), str(INPUTS), *files]
        samples = [
            (our_speed(programs), float(subprocess.check_output(command, cwd=folder)))
            for _ in range(rounds)
        ]
    ours, theirs = map(median, zip(*samples, strict=True))
    print(f"ours {ours:,.0f}/s, revizor-fuzzer {theirs:,.0f}/s: {ours / theirs:.0f} times")
    return int(ours < TARGET * theirs)


if __name__ == "__main__":
    sys.exit(main())
