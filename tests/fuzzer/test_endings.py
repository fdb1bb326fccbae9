"""Most runs probe only the lines that they have read, where the others can show nothing."""

from pathlib import Path

import pytest
from helpers import loaded_bench, target, values, write

import revizor_rtl
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.models.rtl.mutants import Mutant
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


def test_a_line_that_only_leaves_a_roomy_cache_is_seen_in_every_class():
    roomy = ["ooo_pkg.sv", "CacheSets = 16;", "CacheSets = 128;"]
    hit = "      if (found.hit) begin\n"
    drop = "valid_q[{set_t'(write_line), found.way}] <= !wdata_i[0];\n"
    mutant = Mutant("odd-drops-line", "no-spec-buses", [roomy, ["ooo_cache.sv", hit, hit + drop]])
    design = mutant.write(Path("mutant"))
    assert loaded_bench(PROGRAM, Target.of(load_design(design))).briefest is Ending.UNFLUSHED

    program = write(
        "p.s", "lw a0, 64(gp)\nfence\nsw a1, 68(gp)\n.macro.random_instructions.1.0:\nret"
    )
    options = {"programs": 1, "inputs": 128, "nonstop": True, "minimize": False}
    report = revizor_rtl.fuzz("ct-seq", design, template=program, seed=1, **options)
    (finding,) = report["findings"]
    assert "the cache observer" in finding["detail"]
    assert finding["count"] > 16  # of 32 classes, in one in eight of which all words are alike
