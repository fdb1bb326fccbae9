"""However a campaign is stopped, it goes on to the result of one that never was."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from helpers import COMMAND, ROOT, children, contents, linked_elf, revizor, wait_for, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.fuzzer.campaign import checkpoints, state_file
from revizor_rtl.fuzzer.engines.afl.driver import Afl

LEAKY = {"contract": "ct-seq", "seed": 5, "nonstop": True, "jobs": 1}
BRIEF = {"design": "no-spec", "programs": 1, "inputs": 4}


def launch(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, "fuzz", *map(str, arguments), "--json"], **pipes, **options)


def cue(process, word):
    return any(line.startswith(word) for line in process.stderr)


def folders(folder="revizor-findings"):
    return sorted(path.name for path in Path(folder).iterdir())


def check_same(report, **settings):
    whole = revizor_rtl.fuzz(working_dir="whole", **settings)
    assert folders() == folders("whole")
    assert contents(report) == contents(json.loads(json.dumps(whole)))
    assert report["findings"]


@pytest.mark.parametrize(("kills", "programs"), [(20, 1500), (3, 60)], ids=["often", "thrice"])
def test_a_campaign_that_is_killed_ends_as_one_that_is_not(kills, programs):
    arguments = ["--contract", "ct-seq", "--nonstop", "--seed", 5, "-n", programs, "--resume"]
    options = ["--no-minimize"] * (kills < 20)
    random, killed = Random(1), 0
    for _ in range(kills):
        with launch(*arguments, *options, "-j", random.randint(1, 3)) as process:
            if random.random() < 0.9:
                cue(process, "Fuzzing")
            time.sleep(random.random() * programs / 600)
            process.kill()
            killed += process.wait() == -signal.SIGKILL
    assert killed >= kills * 3 // 4
    report = json.loads(revizor("fuzz", "--resume", "--json", *options).stdout)
    check_same(report, **LEAKY | {"jobs": None}, programs=programs, minimize=not options)


@pytest.mark.parametrize("step", range(1, 7))
def test_a_crash_around_the_writing_of_a_finding_neither_loses_nor_repeats_it(step, monkeypatch):
    class Crash(BaseException):
        pass

    def crashing(*arguments, **options):
        if next(steps) == step:
            raise Crash
        path = write_folder(*arguments, **options)
        if next(steps) == step:
            raise Crash
        return path

    steps, write_folder = iter(range(1, 99)), checkpoints.write_folder
    settings = LEAKY | {"programs": 2, "program_size": 24, "seed": 29}
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(checkpoints, "write_folder", crashing)
        revizor_rtl.fuzz(**settings)
    check_same(json.loads(json.dumps(revizor_rtl.fuzz(resume=True))), **settings)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_campaign_goes_on_to_a_new_limit(number):
    with launch("--nonstop", "--seed", 5, "--timeout", 0, "-i", 100, "--no-minimize") as process:
        assert cue(process, "Found")
        process.send_signal(number)
        report = json.loads(process.communicate()[0])
    assert (process.returncode, report["interrupted"]) == (130, True)
    limits = {"programs": report["programs"] + 3, "minimize": False}
    check_same(revizor_rtl.fuzz(resume=True, **limits), **LEAKY, inputs=100, **limits)


def test_guidance_goes_on_from_what_it_had_learnt():
    settings = {"design": "no-spec", "seed": 2, "inputs": 4}
    revizor_rtl.fuzz(**settings, programs=90)
    resumed = revizor_rtl.fuzz(resume=True, programs=150)
    assert contents(resumed) == contents(revizor_rtl.fuzz(**settings, programs=150))


@pytest.mark.parametrize("kind", ["source", "linked"])
def test_a_users_program_is_resumed_from_elsewhere_and_minimised_then(kind, monkeypatch):
    text = "la t0, key\nlbu t1, 0(t0)\nadd t1, t1, t0\nlbu t1, 0(t1)\nret\n.data\nkey: .zero 260"
    file = linked_elf(text) if kind == "linked" else write("é p.s", text).name
    revizor_rtl.fuzz(
        design="no-spec", file=file, secret="key", seed=1, minimize=False, working_dir="a"
    )
    Path("a").rename("b c")
    monkeypatch.chdir("b c")
    (finding,) = revizor_rtl.fuzz(resume=True, working_dir=".")["findings"]
    assert (finding["count"], finding["explanation"]["transmitter"]["exposes"]) == (1, "address")
    assert Path(finding["path"]).parent == Path.cwd()


def test_afl_goes_on_with_new_cases_and_counts_none_twice(monkeypatch):
    ran, learn = [], Afl.learn
    monkeypatch.setattr(Afl, "learn", lambda *given: (ran.append(given[2]), learn(*given)))
    revizor_rtl.fuzz(design="no-spec", engine="afl", programs=9, inputs=4, jobs=1, seed=1)
    assert revizor_rtl.fuzz(resume=True, programs=40, jobs=1)["programs"] == 40
    assert len(set(ran)) == len(ran) == 40
    revizor_rtl.fuzz(design="no-spec", engine="afl", programs=6, inputs=4, jobs=1, seed=2)
    assert len(set(ran)) == 43


def test_a_copied_project_is_resumed_with_its_own_files(monkeypatch):
    Path("a").mkdir()
    monkeypatch.chdir("a")
    revizor_rtl.fuzz(write("c.yaml", "observation: ct").name, **BRIEF)
    monkeypatch.chdir(shutil.copytree(".", "../b"))
    write("c.yaml", "observation: pc")
    with pytest.raises(UsageError, match="another contract"):
        revizor_rtl.fuzz(resume=True)


def test_another_campaigns_finding_of_the_same_name_is_left_alone():
    settings = {"design": "no-spec", "seed": 1, "minimize": False}
    (first,) = revizor_rtl.fuzz("pc-seq", **settings)["findings"]
    shutil.rmtree(first["path"])
    (second,) = revizor_rtl.fuzz(write("c.yaml", "observation: pc"), **settings)["findings"]
    (resumed,) = revizor_rtl.fuzz("pc-seq", resume=True)["findings"]
    assert second["path"] == first["path"] != resumed["path"]
    assert revizor_rtl.reproduce(second["path"])["contract"] == "c"


def test_a_killed_worker_is_replaced_and_its_case_is_run():
    with launch("--nonstop", "--seed", 5, "-n", 40, "--no-minimize", "-j", 2) as process:
        assert cue(process, "Fuzzing")
        os.kill(wait_for(lambda: children(process.pid))[0], signal.SIGKILL)
        report = json.loads(process.communicate()[0])
    check_same(report, **LEAKY, programs=40, minimize=False)


def test_a_full_disk_stops_it_cleanly():
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    revizor_rtl.fuzz(working_dir="built", **BRIEF | {"design": "baseline"})
    arguments = ["--nonstop", "--seed", 5, "-n", 30, "--no-minimize"]
    with launch(*arguments, preexec_fn=small_files) as process:
        output, errors = process.communicate()
    assert "cannot save the campaign's state" in json.loads(output)["error"]
    assert ("go on with --resume" in errors, "Traceback" in errors) == (True, False)
    check_same(revizor_rtl.fuzz(resume=True, minimize=False), **LEAKY, programs=30, minimize=False)


def test_two_campaigns_share_a_folder_and_never_a_state():
    with launch("--design", "no-spec", "--seed", 1, "--timeout", 0, "-j", 1) as process:
        assert cue(process, "Fuzzing")
        done = revizor("fuzz", "--resume")
        assert (done.returncode, "is still running" in done.stderr) == (2, True)
        assert revizor_rtl.fuzz(seed=1, **BRIEF)["executions"] == 4
        for programs in (1, 2):  # it starts, and it goes on
            job = BRIEF | {"seed": 2, "programs": programs, "resume": True}
            assert revizor_rtl.fuzz("ct-seq", **job)["programs"] == programs
        process.kill()
    assert len(state_file.state_files(Path("revizor-findings"))) == 3
    assert revizor_rtl.fuzz("ct-seq", resume=True, seed=1, **BRIEF)["executions"] == 4


def test_only_the_latest_states_are_kept_and_the_given_campaign_is_chosen(monkeypatch):
    monkeypatch.setattr(state_file, "MOST_FILES", 2)
    for seed in range(4):
        revizor_rtl.fuzz(seed=seed, **BRIEF)
    names = [path.name for path in state_file.state_files(Path("revizor-findings"))]
    assert names == ["no-spec-seed3.sqlite", "no-spec-seed2.sqlite"]
    report = revizor_rtl.fuzz(resume=True, seed=2, programs=2)
    assert (report["seed"], report["executions"]) == (2, 8)


def test_what_cannot_be_resumed_is_refused_and_left_alone():
    def refusal(**settings):
        with pytest.raises(UsageError) as caught:
            revizor_rtl.fuzz(resume=True, **settings)
        return str(caught.value)

    assert "no such campaign to resume" in refusal()
    revizor_rtl.fuzz(write("c.yaml", "observation: ct"), seed=1, **BRIEF)
    assert "no such campaign" in refusal(seed=2)
    assert "another --nonstop and another -i" in refusal(nonstop=True, inputs=8)
    assert "another manifest" in refusal(parameters={"Stl": 0})
    write("c.yaml", "observation: arch")
    assert "another contract" in refusal()
    write("c.yaml", "# as before\r\nobservation: CT")
    assert revizor_rtl.fuzz(resume=True)["executions"] == 4

    (path,) = state_file.state_files(Path("revizor-findings"))
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer than this release" in refusal()
    path.write_bytes(b"not a database" * 99)
    assert "cannot read a campaign's state" in refusal()


def test_a_state_of_format_version_1_still_opens():
    stored = state_file.StateFile(Path(shutil.copy(ROOT / "tests/formats/state-v1.sqlite", ".")))
    with closing(stored):
        state, settings = stored.load(), stored.settings()["arguments"]
    assert (settings["seed"], state.tally.programs, state.tally.executions) == (5, 24, 768)
    assert state.knowledge.pool.rare and state.features
    assert all(kept.finding.witness.instructions > 3 for kept in state.kept.values())
    assert "pht:access" in state.kept


@pytest.mark.parametrize("name", ["bounds", "configured", "accepted"])
def test_a_campaign_of_format_version_1_goes_on(name):
    shutil.copytree(ROOT / "tests/formats/states-v1", ".", dirs_exist_ok=True)
    (path,) = Path(name).glob("campaigns/*.sqlite")
    with closing(state_file.StateFile(path)) as stored:
        before = stored.load()
    report = revizor_rtl.fuzz(working_dir=name, resume=True, programs=9, minimize=False)
    assert (report["programs"], report["executions"], report["error"]) == (9, 288, None)
    assert {*before.kept} <= {one["signature"] for one in report["findings"]}
    assert {*before.tally.accepted} <= {*report["accepted"]}
    assert before.kept or report["verdict"] == "none"
    with closing(state_file.StateFile(path)) as stored:
        assert stored.version == 2
    with pytest.raises(UsageError, match="no such campaign"):
        revizor_rtl.fuzz(working_dir=name, resume=True, seed=6)
