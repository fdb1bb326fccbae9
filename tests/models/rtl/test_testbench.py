"""The testbench is right about cores that are right."""

import subprocess
from pathlib import Path

import pytest
from helpers import DESIGNS, ROOT, loaded_bench, revizor_json, target, tiny, values

import revizor_rtl
from revizor_rtl.models.rtl.build.verilator import find_verilator
from revizor_rtl.models.rtl.sim.environment import Environment, Setting

# The fetch is answered in its own cycle too, so neither bus can be served before the other.
INSTANT_FETCH = (
    "assign i = imem_rdata;",
    "logic [31:0] i_q; always_ff @(posedge clk) i_q <= imem_rdata; assign i = i_q;",
)


@pytest.mark.parametrize(
    ("edits", "manifest"),
    [((), ""), ([INSTANT_FETCH], "buses.instructions.latency = 0")],
    ids=["registered fetch", "instant fetch"],
)
def test_a_fetch_may_depend_on_a_data_response_in_the_same_cycle(edits, manifest):
    report = revizor_rtl.fuzz("ct-seq", tiny(*edits, manifest=manifest), programs=30, seed=1)
    assert (report["verdict"], report["compared"]) == ("none", 960)


def printed_by(bench):
    adapters = ROOT / "models/rtl/adapters"
    flags = ["--binary", "-Wno-fatal", "-y", adapters, "--MAKEFLAGS", "OPT_GLOBAL=-O0"]
    assert not find_verilator().run([*flags, DESIGNS / f"{bench}.sv"]).returncode
    return subprocess.check_output(f"obj_dir/V{bench}", text=True).split()


def test_a_classic_wishbone_ack_needs_stb():
    assert printed_by("wishbone_bench")[0] == "00000001"


def test_each_protocol_carries_a_bus_error():
    assert printed_by("errors_bench")[:2] == ["111111", "000000"]


def threads_of_a_simulation():
    before = len(list(Path("/proc/self/task").iterdir()))
    bench = loaded_bench("nop", target(DESIGNS / "flushing.toml"))
    bench.run(Setting(Environment(), [], 9999), [bench.image.pack_input(values())])
    return len(list(Path("/proc/self/task").iterdir())) - before


def test_queues_of_delayed_assignments_survive_snapshots_and_no_thread_is_started():
    code, report = revizor_json("fuzz", "--design", DESIGNS / "flushing.toml", "-n", 100)
    assert (code, report["compared"], report["snapshots"]) == (0, 3200, True)
    assert threads_of_a_simulation() == 0


def test_a_design_that_verilator_splits_into_many_files_builds():
    manifest = tiny(manifest='verilator_flags = ["--output-split", "50"]')
    assert revizor_rtl.fuzz("ct-seq", manifest, programs=3, seed=1)["verdict"] == "none"
