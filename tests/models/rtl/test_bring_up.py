"""What a designer gets while a core does not work yet."""

import tomllib
from pathlib import Path

import pytest
from helpers import DESIGNS, revizor, write

import revizor_rtl
from revizor_rtl import UsageError

TINY = (DESIGNS / "tiny.sv").read_text()


def edited(old, new, more=""):
    assert TINY.count(old) == 1
    source = write("edited.sv", TINY.replace(old, new))
    return write("edited.toml", f'extends = "{DESIGNS}/tiny.toml"\nsources = ["{source}"]\n{more}')


def test_a_failure_leaves_a_bus_log_and_a_waveform_and_its_hint_comes_from_them():
    done = revizor("designs", "test", edited("dmem_rdata) >>", "dmem_rdata ^ 32'h100) >>"))
    assert done.returncode == 1
    assert "Memory gave it 0x2a0 for its request in cycle" in done.stdout
    assert "it stored 0x3a0" in " ".join(done.stdout.split())
    folder = Path(done.stdout.split()[-1])
    log = [line.split()[1:] for line in (folder / "bus.log").read_text().splitlines()]
    assert log[1][:2] == ["fetch", "40000000"]
    assert ["write", "f00000a8", "1111", "000003a0"] in log
    assert "dmem_rdata" in (wave := (folder / "run.vcd").read_text())
    assert wave.count("\n#") > 60


def test_a_wrong_address_gets_another_hint():
    moved = "memory.data = { base = 0x5000_0000, size = 0x40_0000, bus = 0x6000_0000 }"
    design, seen = write("m.toml", f'extends = "{DESIGNS}/tiny.toml"\n{moved}'), []
    report = revizor_rtl.designs_test(design, watch=seen.append)
    assert (seen, report["evidence"]) == (report["checks"], None)
    assert seen[0]["hint"].startswith("It never reads its input at 0x60000028.")


def test_rtl_overwrites_no_file():
    log = write("core.log", "mine")
    opening = 'int f; initial f = $fopen("core.log", "w"); always @(posedge clk) $fwrite(f, "x");'
    design = edited("  assign retire =", f"{opening}\n  assign retire =")
    assert revizor_rtl.run(write("p.s", "nop"), design)["mismatches"] == []
    assert log.read_text() == "mine"


def test_a_failed_build_keeps_its_files_and_names_the_flag():
    loop = "int s[99][int]; always @(posedge clk) for (int n = 0; n < 99; n++) s[n][1] <= i;"
    loop += 'final $display("%p", s);'
    with pytest.raises(UsageError) as caught:
        revizor_rtl.designs_test(edited("  assign retire =", f"{loop}\n  assign retire ="))
    assert "--unroll-count" in caught.value.hint
    assert Path(caught.value.hint.split()[-1].rstrip("."), "revizor_wrapper.sv").is_file()


def test_a_draft_finds_a_bus_in_structures():
    revizor_rtl.designs_init([DESIGNS / "tiny.sv", DESIGNS / "shims.sv"], top="with_structures")
    draft = tomllib.loads(Path("with_structures.toml").read_text())
    prefixes = ["request_o.", "request_o.a.", "response_i."]
    assert draft["buses"]["data"] == {"protocol": "obi", "prefix": prefixes}
    assert draft["observe"]["timing"] == "retire"
