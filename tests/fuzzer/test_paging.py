"""Actors on a core that has paging and no PMP, and the rights that SUM, MXR and MPRV change."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, assemble, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.models.isa.emulator.model import Model, Status
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine, Privileges
from revizor_rtl.models.rtl.manifest.design import load_design

DATA = """
.data
.balign 4096
owner.data: .word 7
.balign 4096
observer.data: .word 5
"""
OFFSET = "la t0, owner.data; slli t0, t0, 10; srli t0, t0, 10"  # in its superpage
PAGES = ".section .rodata; owner.pages: .word owner.data + 0x07"  # neither accessed nor dirty


def program(code, mode="supervisor", rest=""):
    return f"actor.owner.{mode}: li a0, 0; {code}; ret\nactor.observer.user: ret{DATA}{rest}"


def loaded(text, design, **options):
    return revizor_rtl.run(write("p.s", text), design, **options)["registers"]["a0"]


@pytest.mark.parametrize(
    ("address", "mode", "expected"),
    [
        ("la t0, owner.data", "user", 7),
        ("la t0, observer.data", "user", 0),
        (f"{OFFSET}; li t1, 0x20400000; add t0, t0, t1", "supervisor", 7),
        (f"{OFFSET}; li t1, 0x20400000; add t0, t0, t1", "user", 0),
        (f"{OFFSET}; li t1, 0x20800000; add t0, t0, t1", "supervisor", 0),
    ],
)
def test_without_a_pmp_pages_keep_actors_apart_even_if_none_has_a_window(address, mode, expected):
    assert loaded(program(f"{address}; lw a0, 0(t0)", mode), "vexriscv-linux") == expected


def test_the_model_ignores_the_a_and_d_bits_only_for_a_core_that_is_known_to():
    text = program("li t0, 0x20000000; lw a0, 0(t0)", rest=PAGES)
    results = []
    for strict in (0, 1):
        image, model = (
            link(assemble(text), load_design("vexriscv-linux", {"Strict": strict}).machine()),
            Model(),
        )
        model.load(image)
        (run,) = model.run(SEQUENTIAL, [image.pack_input(Input())])
        results.append(run.outcome.registers[10])
    assert results == [7, 0]


@pytest.mark.parametrize(
    ("mask", "status"), [("csrci mstatus, 8", Status.ENDED), ("nop", Status.UNSPECIFIED)]
)
def test_an_access_under_mprv_is_refused_while_an_interrupt_could_change_its_rights(mask, status):
    code = f"{mask}; li t0, 1 << 17; csrs mstatus, t0; lw a0, 0(gp); csrc mstatus, t0"
    machine = Machine(privileges=Privileges(interrupts=True))
    image, model = link(assemble(program(code, "machine")), machine), Model()
    model.load(image)
    assert model.run(SEQUENTIAL, [image.pack_input(Input())])[0].status == status


@pytest.mark.parametrize(
    ("keys", "message"),
    [('isa.access_faults = "pmp"', "pmp is false"), ("isa.paging = false", "nothing confines")],
)
def test_a_manifest_without_a_pmp_may_not_rely_on_one(keys, message):
    with pytest.raises(UsageError, match=message):
        load_design(write("core.toml", f'extends = "vexriscv-linux"\n{keys}'))


def test_a_campaign_finds_each_kind_of_right_that_a_core_fails_to_check():
    options = {"programs": 400, "inputs": 1, "seed": 1, "engine": "random", "minimize": False}
    report = revizor_rtl.fuzz(
        "arch-seq", "vexriscv-linux", include=["paging"], nonstop=True, **options
    )
    found = {one["signature"] for one in report["findings"]}
    assert {
        f"architectural:{x}" for x in ("load:no-trap:mprv", "jump:no-trap", "system:no-trap")
    } <= found
    assert any(one.startswith("hang") for one in found)


def test_the_core_s_own_bugs_do_not_fail_the_test_of_its_manifest():
    checks = revizor_rtl.designs_test("vexriscv-linux")["checks"]
    statuses = {check["name"]: check["status"] for check in checks}
    assert {statuses[name] for name in ("privilege", "paging", "interrupts")} == {"ok"}


DELEGATING = """
actor.observer.user: li t0, 0x20000000; lw a0, 0(t0); ret
actor.owner.supervisor: ret
actor.owner.delegated: ret
"""
UNACCESSED = ".section .rodata; observer.pages: .word observer.data + 0x17"
CALLS = (
    "li t0, 1 << 18; csrs sstatus, t0; la t0, actor.observer.user; mv s0, ra; jalr t0; mv ra, s0"
)


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        (program("lw t5, 0(zero); sfence.vma", "user"), "system:no-trap"),
        (DELEGATING + DATA + UNACCESSED, "load:no-trap:accessed-dirty"),
        (program(CALLS).replace("user: ret", "user: lw t0, 0(zero); ret"), "jump:no-trap"),
    ],
    ids=["beside another trap", "delegated", "and the code that runs has its own"],
)
def test_a_missing_trap_is_blamed_on_its_own_instruction(text, signature):
    shutil.copytree(ROOT / "corpora/catalogue/vexriscv-linux-accessed-and-dirty", "case")
    summary = json.loads(Path("case/finding.json").read_text())
    write("case/finding.json", json.dumps(summary | {"entry": text.split(":")[0].strip()}))
    write("case/program.s", text)
    write("case/input-a.json", '{"version": 1}')
    (finding,) = revizor_rtl.reproduce("case")["findings"]
    assert finding["signature"] == f"architectural:{signature}"
