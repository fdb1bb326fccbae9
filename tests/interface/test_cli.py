"""Exit codes, messages and JSON, as a user or a script meets them."""

from pathlib import Path

import pytest
from helpers import revizor, revizor_json, write

from revizor_rtl import ToolError
from revizor_rtl.models.rtl.build.verilator import Verilator, find_verilator

FUZZ = ["fuzz", "--contract", "ct-seq", "--seed", "1"]


def test_fuzz_prints_one_json_object():
    code, report = revizor_json(*FUZZ, "-w", "my findings")
    assert (code, report["verdict"]) == (1, "violation")
    assert report.keys() >= {"programs", "executions", "compared", "cycles", "seconds"}
    (finding,) = report["findings"]
    assert finding.keys() >= {"path", "found_at", "kind", "blame", "cause"}
    assert Path(finding["path"]).parent == Path("my findings").absolute()
    assert finding["found_at"] == report["executions"]


@pytest.mark.parametrize(
    ("arguments", "code", "headline"),
    [
        ("--expect violation", 0, "VIOLATION: baseline breaks ct-seq"),
        ("--design no-spec -n 3", 0, "NOTHING FOUND: no-spec kept ct-seq"),
        ("--design no-spec -n 3 --expect violation", 1, "NOTHING FOUND"),
        ("-n 3 -i 1 --expect violation", 3, "INCONCLUSIVE: no two executions were compared"),
    ],
)
def test_verdicts(arguments, code, headline):
    done = revizor(*FUZZ, *arguments.split())
    assert (done.returncode, done.stdout.startswith(headline)) == (code, True)
    assert "observers  bus, timing, cache, predictor, ports\n  left out   faults" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--contract ct-sec", "unknown contract 'ct-sec'\n  Did you mean 'ct-seq'?"),
        ("--contract gone.yaml", "gone.yaml: cannot read it"),
        ("--design basline", "unknown design 'basline'\n  Did you mean 'baseline'?"),
        ("-G stl=0", "has no parameter 'stl'\n  Did you mean 'Stl'?"),
        ("-G Stl", "expected NAME=VALUE"),
        ("-G Stl=2", "Stl, Psf and StlProtect are 0 or 1"),
        ("--observer cach", "unknown observer 'cach'\n  Did you mean 'cache'?"),
        ("--design picorv32 --observer cache", "has no 'cache' observer\n  It has: bus, timing"),
        ("--exclude lod", "Did you mean 'load'?"),
        ("-n 0", "-n must be between 1"),
        ("--timeout nan", "--timeout must be a positive number"),
        *((f"{flag} {'x' * 300}.y", "x.y: cannot") for flag in ("-w", "--contract", "--design")),
        ("-w /dev/null/x", "cannot write there"),
    ],
)
def test_bad_usage(arguments, message):
    done = revizor(*FUZZ, *arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("design", ["isa", "baseline", "picorv32"])
def test_run(design):
    write(
        "p.s",
        ".data\nword: .word 5\n.text\nnop\nf: lw t0, 0(a1)\nsub a0, a0, t0\nsw a0, 0(a1)\nret",
    )
    arguments = ["--entry", "f", "--set", "a0=-1", "--set", "A1=word", "--dump", "word"]
    code, report = revizor_json("run", "p.s", "--design", design, *arguments)
    assert (code, report["instructions"], report["trap"]) == (0, 4, None)
    assert (report["registers"]["a0"], len(report["registers"])) == (2**32 - 6, 32)
    assert report["memory"] == {"word": "faffffff"}


@pytest.mark.parametrize("design", ["isa", "baseline", "picorv32"])
def test_run_reports_a_trap(design):
    code, report = revizor_json("run", write("p.s", "main: nop\nlw a0, 1(sp)"), "--design", design)
    assert (code, report["trap"]) == (0, "misaligned load at main+0x4")


def test_run_lists_a_contract_trace():
    program = write("p.s", "beqz zero, 1f\nsw a0, 0(sp)\n1: ret")
    _, report = revizor_json("run", program, "--design", "isa", "--contract", "mem-cond")
    assert [(seen["source"], seen["depth"]) for seen in report["trace"]] == [("address", 1)]


@pytest.mark.parametrize(
    ("text", "arguments", "code", "message"),
    [
        ("1: j 1b", "--design isa", 3, "p.s: the program did not end"),
        ("1: j 1b", "--max-instructions 1000", 3, "stopped after 1,000 instructions"),
        ("lui t0, 0xf0000\nsw zero, 0(t0)", "", 2, "accesses the io region"),
        ("fence.i", "", 2, "needs the extension zifencei"),
        ("ret", "--set a9=1", 2, "unknown register 'a9'"),
        ("ret", "--set a0=0x1ffffffff", 2, "does not fit in 32 bits"),
        ("ret", "--set a0=key", 2, "has no symbol 'key'"),
        ("ret", "--dump key", 2, "has no data named 'key'"),
    ],
)
def test_a_run_that_cannot_be_made(text, arguments, code, message):
    done = revizor("run", write("p.s", text), *arguments.split())
    assert (done.returncode, message in done.stderr) == (code, True), done.stderr


def test_listings():
    assert "ct-cond-bpas" in revizor_json("contracts")[1]["contracts"]
    assert revizor_json("designs")[1]["designs"].keys() >= {"baseline", "no-spec", "picorv32"}
    assert "execution: [cond, rsb]" in revizor("contracts", "ct-cond-rsb").stdout


@pytest.fixture
def bare_machine(tmp_path):
    """An environment in which no program is installed."""
    (tmp_path / "bin").mkdir()
    return {
        "PATH": str(tmp_path / "bin"),
        "REVIZOR_CACHE": str(tmp_path / "cache"),
        "REVIZOR_CONDA_FORGE": (tmp_path / "no-mirror").as_uri(),
    }


def fake_verilator(path, version):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write(path, f"#!/bin/sh\necho Verilator {version} rev\n").chmod(0o755)
    return Path(path).absolute()


def test_doctor(bare_machine):
    assert revizor_json("doctor")[1]["ok"]
    done = revizor("doctor", **bare_machine)
    assert (done.returncode, done.stdout.count("MISSING")) == (3, 3)
    assert revizor(*FUZZ, **bare_machine).returncode == 3


def test_setup_says_what_to_do_when_it_cannot_reach_conda_forge(bare_machine):
    done = revizor("setup", **bare_machine)
    assert done.returncode == 3
    assert "'verilator>=5.052' make" in done.stderr
    assert "cannot install Verilator" in done.stderr
    assert "REVIZOR_CONDA_FORGE" in done.stderr


def test_the_users_own_verilator_serves_only_if_it_is_new_enough(bare_machine, monkeypatch):
    for name, value in bare_machine.items():
        monkeypatch.setenv(name, value)
    fake_verilator("bin/verilator", "5.006")
    with pytest.raises(ToolError, match=r"Verilator 5.006 is too old\n.*revizor setup"):
        find_verilator()
    installed = fake_verilator("cache/verilator/bin/verilator", "5.052")
    assert find_verilator().path == installed
    own = fake_verilator("bin/verilator", "5.100")
    assert find_verilator() == Verilator(own, "5.100")
