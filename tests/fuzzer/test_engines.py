import json
import os
import shutil
import signal
import subprocess
import time
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest
from helpers import COMMAND, children, loaded_bench, target, values, wait_for

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.fuzzer.engines.pool import Pool
from revizor_rtl.fuzzer.engines.queue import Queue
from revizor_rtl.fuzzer.generator import records
from revizor_rtl.fuzzer.generator.case import focused, generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.profiles import GENERAL
from revizor_rtl.fuzzer.harness.defence import profiles
from revizor_rtl.models.isa.program.printer import format_program
from revizor_rtl.models.rtl.sim.coverage import PARTS
from revizor_rtl.models.rtl.sim.environment import Environment, Setting

BARREL = {"design": "picorv32", "parameters": {"BARREL_SHIFTER": 1}}


@pytest.mark.parametrize(("engine", "programs"), [("guided", 120), ("solver", 12)])
def test_guidance_does_not_depend_on_the_number_of_workers(engine, programs):
    one, three = (
        revizor_rtl.fuzz("ct-seq", "no-spec", programs=programs, seed=3, jobs=jobs, engine=engine)
        | {"seconds": None}
        for jobs in (1, 3)
    )
    assert one == three
    assert (one["verdict"], one["exercised"]["solved"] > 50) == ("none", True)


@pytest.mark.parametrize("design", ["no-spec", "picorv32"])
def test_coverage_needs_no_cover_points_and_changes_no_result(design):
    def features(text, *inputs):
        bench, setting = loaded_bench(text, target(design)), Setting(Environment(), [], 100_000)
        packed = [bench.image.pack_input(values(a0=a0, a1=3)) for a0 in inputs]
        plain = bench.run(setting, packed)
        assert not bench.simulator.take_coverage()
        bench.simulator.measure()
        assert [*map(bytes, bench.run(setting, packed))] == [*map(bytes, plain)]
        return bench.simulator.take_coverage()

    deviations = (1 << PARTS[3].first) - (1 << PARTS[2].first)
    adding, dividing = "add a2, a0, a1; ret", "div a2, a0, a1; ret"
    assert features(dividing, 99, 99) & ~features(adding, 99, 99)
    assert not features(adding, 99, 99) & deviations
    assert features(adding, 99, 98) & deviations


def test_the_pool_prefers_what_is_rare_and_forgets_what_is_not():
    pool, random = Pool(), Random(1)
    for number in range(100):
        pool.add(*((b"rare", [0, 2]) if number == 50 else (b"usual", [0])))
    assert pool.uncommon(0b111) == [1, 2]
    assert {pool.choose(random)[0] for _ in range(20)} == {b"rare"}


def test_an_edit_keeps_most_statements_and_the_size_limit():
    random, data = Random(1), records.stream(1, 0, 40)
    before = set(records.statement_records(data))
    edits = [records.statement_records(records.mutate(data, random, 40)) for _ in range(100)]
    assert max(map(len, edits)) == 40
    assert 30 * 100 < sum(len(before.intersection(edit)) for edit in edits) < 40 * 100
    assert all(records.statement_records(records.mutate(b"", random)) for _ in range(100))


def test_focus_makes_a_rare_kind_of_statement_common():
    def most_fences(edit):
        cases = (generate(edit(records.stream(1, n, 64)), Features.select()) for n in range(60))
        return max(sum(i.op == "fence" for i in case.program.instructions()) for case in cases)

    random = Random(1)
    assert most_fences(lambda x: focused(x, Features.select(), GENERAL, random)) > 20
    assert most_fences(bytes) < 12


def test_the_generators_version_rises_when_bytes_mean_other_cases():
    digest = sha256()
    for profile in profiles().values():
        for index in range(6):
            case = generate(records.stream(1, index), Features.select(["faults"]), profile)
            digest.update(f"{format_program(case.program)}{case.plan(index)}".encode())
    assert (records.VERSION, digest.hexdigest()[:16]) == (5, "755e3be56fa057b1")


def test_program_size():
    small, large = (
        revizor_rtl.fuzz("ct-seq", "no-spec", programs=2, inputs=4, seed=1, program_size=size)
        for size in (10, 400)
    )
    sizes = [sum(report["exercised"]["instructions"].values()) for report in (small, large)]
    assert sizes[1] > 20 * sizes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"engine": "solvr"}, "Did you mean 'solver'"),
        ({"engine": "AFL", "file": "p.s"}, "-t replaces it"),
        ({"program_size": 2000}, "--program-size"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(UsageError, match=message):
        revizor_rtl.fuzz("ct-seq", **settings)


def test_afl_finds_spectre_and_its_finding_is_an_ordinary_one():
    report = revizor_rtl.fuzz("ct-seq", engine="afl", programs=500, seed=1, minimize=False)
    assert revizor_rtl.reproduce(report["findings"][0]["path"])["verdict"] == "violation"


def test_afls_queue_is_kept_resumed_and_minimised():
    said = []
    settings = {"engine": "afl", "seed": 1, "inputs": 4, "progress": said.append, **BARREL}
    report = revizor_rtl.fuzz("ct-seq", programs=200, **settings)
    assert (report["verdict"], report["programs"]) == ("none", 200)
    (record,) = Path("revizor-findings").glob("afl/*/queue.json")
    assert json.loads(record.read_text()) == {"version": 1, "generator": records.VERSION}
    kept = {path.read_bytes() for path in record.parent.glob("*.case")}
    assert len(kept - {records.stream(1, n) for n in range(16)}) > 5

    record.write_text('{"version": 1, "generator": 0}')
    again = revizor_rtl.fuzz("ct-seq", programs=len(kept) + 16, jobs=1, **settings)
    assert again["exercised"]["features"] >= report["exercised"]["features"] * 0.99
    assert f"Resuming from the {len(kept)} inputs" in said[-1]
    assert "version 0 of the generator" in said[-1]


def test_a_queue_drops_only_what_others_cover():
    queue = Queue(Path("queue"), print)
    for data, features in {b"a": 0b0011, b"b": 0b0001, b"c": 0b0111, b"d": 0b1000}.items():
        queue.offer(data, features)
    Path("queue/unrun.case").write_bytes(b"e")
    queue.minimise()
    assert sorted(Queue(Path("queue"), print).resumed) == [b"c", b"d", b"e"]


def test_without_afl_only_its_engine_fails(monkeypatch):
    monkeypatch.setattr(
        "shutil.which", lambda x, real=shutil.which, **k: "afl" not in x and real(x, **k)
    )
    assert revizor_rtl.fuzz("ct-seq", programs=40, inputs=4, seed=1, **BARREL)["verdict"] == "none"
    with pytest.raises(revizor_rtl.ToolError, match=r"AFL\+\+ is not installed\n.*revizor setup"):
        revizor_rtl.fuzz("ct-seq", engine="afl", **BARREL)


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and ") Z " not in stat.read_text()


@pytest.mark.parametrize("victim", ["campaign", "afl"])
def test_when_one_of_afl_and_its_campaign_is_killed_the_other_ends(victim):
    arguments = [
        "fuzz",
        "--contract",
        "ct-seq",
        "--design",
        "no-spec",
        "--engine",
        "afl",
        "-j",
        "1",
    ]
    pipes = {"stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL, "text": True}
    environment = os.environ | {"TMPDIR": str(Path.cwd())}
    with subprocess.Popen(
        [*COMMAND, *arguments, "-n", "100000"], env=environment, **pipes
    ) as process:
        while not any(Path().glob("revizor-findings/afl/*/*.case")):
            assert process.poll() is None
            time.sleep(0.05)
        (afl,) = (p for p in children(process.pid) if "afl" in Path(f"/proc/{p}/comm").read_text())
        if victim == "afl":
            os.kill(afl, signal.SIGTERM)
            assert "AFL++ has stopped" in process.communicate(timeout=120)[1]
            assert process.returncode == 3
        process.kill()
    wait_for(lambda: not is_running(afl))
