"""Campaign speed and memory on one core, beside a bare Verilator loop on PicoRV32.

The subjects take turns for several rounds, so that a busy moment slows them alike. Exits with 1 if
a target is missed.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import revizor_rtl
from revizor_rtl.models.isa.inputs import Input
from revizor_rtl.models.isa.linker import link
from revizor_rtl.models.isa.loader import load_program
from revizor_rtl.models.rtl.build import MAKE_FLAGS, SPEED_FLAGS
from revizor_rtl.models.rtl.design import load_design
from revizor_rtl.models.rtl.verilator import find_verilator

HERE = Path(__file__).resolve().parent
BARE = "bare PicoRV32 loop"
# Campaigns that find nothing, so that all of their time is fuzzing.
CAMPAIGNS = {
    "picorv32": ("ct-seq", {"BARREL_SHIFTER": 1}, []),
    "baseline": ("ct-cond", {"Stl": 0}, ["indirect", "returns"]),
    "no-spec": ("ct-seq", {}, []),
}


def build_bare_loop(folder):
    """Return the command of a loop that runs ChaCha20 over and over."""
    design = load_design("picorv32")
    machine = design.machine()
    image = link(load_program(HERE.parent / "corpora/crypto/chacha20.c"), machine)
    registers = image.pack_input(Input())
    (folder / "code").write_bytes(image.read(machine.code.address, machine.code.size))
    (folder / "data").write_bytes(
        registers + image.read(machine.data.address, 4096)[len(registers) :]
    )
    (folder / "bare_loop.cpp").write_bytes((HERE / "bare_loop.cpp").read_bytes())

    arguments = ["--cc", "--exe", "--build", "-j", "0", "-Wno-fatal", "-Wno-lint", *SPEED_FLAGS]
    arguments += ["-MAKEFLAGS", " ".join(MAKE_FLAGS), "--top-module", "bare_picorv32"]
    arguments += [design.sources[0], HERE / "bare_picorv32.sv", folder / "bare_loop.cpp"]
    find_verilator().run(arguments, folder).check_returncode()
    return [folder / "obj_dir/Vbare_picorv32", folder / "code", folder / "data"]


def time_bare_loop(command, cycles=30_000_000):
    seconds, stores = subprocess.check_output([*command, str(cycles)], text=True).split()
    if int(stores) < cycles // 1000:
        sys.exit("the bare loop is not running its program")
    return cycles / float(seconds), None, None


def worker_megabytes():
    peaks = [0]
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            text = status.read_text()
        except OSError:
            continue
        if f"PPid:\t{os.getpid()}\n" in text and (peak := re.search(r"VmHWM:\s*(\d+)", text)):
            peaks.append(int(peak[1]) / 1024)
    return max(peaks)


def time_campaign(design, seed, seconds, folder):
    contract, parameters, exclude = CAMPAIGNS[design]
    memory = []

    def watch(report):
        if report["seconds"] > seconds - 1:
            memory.append(worker_megabytes())

    report = revizor_rtl.fuzz(
        contract,
        design,
        parameters=parameters,
        exclude=exclude,
        seed=seed,
        timeout=seconds,
        jobs=1,
        working_dir=folder,
        watch=watch,
    )
    if report["verdict"] != "none":
        sys.exit(f"{design}: the campaign's verdict is {report['verdict']}")
    return (
        report["cycles"] / report["seconds"],
        report["executions"] / report["seconds"],
        max(memory),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=10, help="for each campaign")
    options = parser.parse_args()

    samples = {name: [] for name in (BARE, *CAMPAIGNS)}
    with tempfile.TemporaryDirectory() as scratch:
        bare_loop = build_bare_loop(Path(scratch))
        for seed in range(options.rounds):
            samples[BARE].append(time_bare_loop(bare_loop))
            for design in CAMPAIGNS:
                samples[design].append(time_campaign(design, seed, options.seconds, scratch))

    speed = {name: statistics.median(s[0] for s in rows) for name, rows in samples.items()}
    print(f"{'':20}{'cycles/s':>12}{'executions/s':>14}{'worker MB':>11}")
    print(f"{BARE:20}{speed[BARE]:12,.0f}")
    for design in CAMPAIGNS:
        _, executions, memory = zip(*samples[design], strict=True)
        print(
            f"{design:20}{speed[design]:12,.0f}{statistics.median(executions):14,.0f}{max(memory):11.0f}"
        )

    missed = any(row[2] >= 300 for design in CAMPAIGNS for row in samples[design])
    for subject, yardstick, target in (("picorv32", BARE, 0.5), ("baseline", "picorv32", 0.1)):
        ratio = speed[subject] / speed[yardstick]
        print(f"{subject} / {yardstick}: {ratio:.2f} (target {target})")
        missed |= ratio < target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
