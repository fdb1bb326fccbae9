"""A finding's folder: it replays anywhere, and a damaged one gets a reason."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, mutant, revizor, revizor_json, write

import revizor_rtl
from revizor_rtl import UsageError

STORED = ROOT / "tests" / "formats" / "finding-v1"
OTHER_MAP = """extends = "baseline"
[memory]
code = { base = 0x0001_0000, size = 0x1_0000 }
data = { base = 0x8000_0000, size = 0x1_0000 }
io = { base = 0x1000_0000, size = 0x1000 }
"""


@pytest.fixture
def finding():
    return Path(shutil.copytree(STORED, "a fïnding"))


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def test_every_finding_of_a_campaign_replays_with_the_same_diagnosis():
    report = revizor_rtl.fuzz("ct-seq", programs=100, seed=2, nonstop=True, include=["faults"])
    assert len(report["findings"]) > 5
    for finding in report["findings"]:
        (again,) = revizor_rtl.reproduce(finding["path"])["findings"]
        assert again.items() <= (finding | {"count": 1}).items()


def test_a_finding_keeps_its_parameters_and_observers():
    options = {"parameters": {"Psf": 1}, "observers": ["ports"], "seed": 1, "programs": 100}
    (finding,) = revizor_rtl.fuzz("ct-seq", **options)["findings"]
    replay = revizor_rtl.reproduce(finding["path"])
    assert (replay["design"], replay["parameters"]) == ("baseline", {"Psf": 1})
    assert (replay["verdict"], replay["observers"]) == ("violation", ["ports"])
    assert not replay["rtl_changed"]

    summary = json.loads((path := Path(finding["path"], "finding.json")).read_text())
    for versions, is_changed in (({"rtl": "other"}, True), ({}, False)):
        path.write_text(json.dumps(summary | {"versions": versions}))
        assert revizor_rtl.reproduce(finding["path"])["rtl_changed"] == is_changed


def test_a_stored_finding_replays_under_two_memory_maps(finding):
    code, here = revizor_json("reproduce", finding)
    assert (code, here["findings"][0]["cause"]) == (1, "pht")
    there = revizor_rtl.reproduce(finding, design=write("other.toml", OTHER_MAP))
    assert there["findings"] == here["findings"]


def test_a_core_whose_bus_shows_other_addresses():
    line = "mem_addr <= mem_la_addr"
    narrow = mutant("picorv32", "picorv32.v", line, f"{line} & 32'h1fff_ffff")
    manifest = f"""extends = "{narrow}"
    parameters.BARREL_SHIFTER = 1
    isa.unsupported = ["multiply"]
    stubs.setup = "li t0, 3; 1: addi t0, t0, -1; bnez t0, 1b"
    [memory]
    reset_vector = 0x4000_0080
    code.bus = 0
    data.bus = 0x1000_0000
    io = {{ base = 0xe800_0000, bus = 0x0800_0000 }}
    """
    report = revizor_rtl.fuzz("ct-seq", write("narrow.toml", manifest), programs=30, seed=1)
    assert (report["verdict"], report["compared"]) == ("none", 960)
    assert report["excluded"] == ["faults", "multiply"]


def test_a_replay_can_find_nothing(finding):
    assert revizor("reproduce", finding, "--design", "no-spec").returncode == 0
    allowed = revizor("reproduce", finding, "--contract", "ct-cond", "--expect", "violation")
    assert (allowed.returncode, "tells the two inputs apart" in allowed.stdout) == (1, True)
    shutil.copy(finding / "input-a.json", finding / "input-b.json")
    assert revizor_rtl.reproduce(finding)["verdict"] == "none"


def test_a_finding_replays_after_a_trip_through_windows(finding):
    for path in finding.iterdir():
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert revizor_rtl.reproduce(finding / "finding.json")["verdict"] == "violation"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("finding.json", '"version": 1', '"version": 2', "finding.json: format version 2 is newer"),
        ("finding.json", "}\n}", "", "finding.json: not valid JSON"),
        ("finding.json", "input-b.json", "../b.json", "not the name of a file"),
        ("finding.json", "input-b.json", "gone.json", "gone.json: cannot read it"),
        ("input-a.json", '"gp"', '"gq"', "input-a.json: .*unknown register"),
        ("input-a.json", "sandbox+", "sandbx+", "no symbol 'sandbx'\n.*'sandbox'"),
        ("input-a.json", '[\n      "', '["00",\n"', "has 2113 bytes for 'sandbox', not 2112"),
        ("environment.json", '"stalls": ', '"stalls": 16', "environment.json: stalls"),
        ("environment.json", "sandbox+", "main+", "is not in data"),
        ("program.s", "main:", "main: frob", "program.s: does not assemble"),
    ],
)
def test_a_damaged_finding_gets_a_reason(finding, file, old, new, message):
    edit(finding / file, old, new)
    with pytest.raises(UsageError, match=message):
        revizor_rtl.reproduce(finding)
