"""Most runs leave out the probe and the flush, where those can show nothing more."""

import pytest
from helpers import loaded_bench, target, values

import revizor_rtl
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.models.rtl.sim.environment import Environment, Setting
from revizor_rtl.models.rtl.sim.simulator import Ending

PROGRAM = "lw a0, 0(gp); sw a0, 64(gp)"


@pytest.mark.parametrize(
    ("design", "observers", "ending"),
    [
        ("vexriscv", ["strong"], Ending.UNFLUSHED),
        ("vexriscv", ["cache"], Ending.WHOLE),
        ("no-spec-axi", ["strong"], Ending.WHOLE),  # its cache is small
    ],
)
def test_the_probe_stays_where_the_bus_would_not_show_as_much(design, observers, ending):
    assert loaded_bench(PROGRAM, Target.of(load_design(design), observers)).briefest is ending


def test_each_ending_is_shorter_and_gives_the_same_run():
    bench, runs, cycles = loaded_bench(PROGRAM, target("vexriscv")), [], []
    packed = bench.image.pack_input(values(bytes(range(128))))
    for ending in Ending:
        (run,) = bench.run(Setting(Environment(), [], 9999), [packed], ending)
        runs.append((run.digests[:2], bytes(run.outcome), run.cycles))
        cycles.append(bench.simulator.take_counters().cycles)
    assert runs == runs[:1] * 3
    assert cycles[0] > cycles[1] > cycles[2]


def test_a_flush_that_was_needed_after_all_gives_no_finding(monkeypatch):
    monkeypatch.setattr(Bench, "briefest", Ending.UNFLUSHED)
    report = revizor_rtl.fuzz("ct-seq", "no-spec-axi", programs=10, seed=1, jobs=1)
    assert (report["verdict"], report["compared"]) == ("none", 320)
