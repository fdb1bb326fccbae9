"""Signatures: each once under --nonstop, and --accept."""

from pathlib import Path

import pytest
from helpers import linked_elf, loaded_bench, target, values, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.accepted.unmasking import unmask
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.fuzzer.harness.runner import DEFAULT_INPUTS, CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.harness.signatures import check_pattern, matches, read_accepted
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.models.rtl.sim.environment import Environment


def test_nonstop_gives_few_signatures_with_all_four_causes_and_accepting_them_leaves_none():
    options = {"seed": 3, "programs": 300, "nonstop": True, "minimize": False}
    findings = revizor_rtl.fuzz("ct-seq", **options)["findings"]
    assert {"pht", "btb", "rsb", "stl"} <= {one["cause"] for one in findings}
    assert len(findings) <= 20 and sum(one["count"] for one in findings) > 10 * len(findings)

    known = write(
        "known.txt", "\n".join(one["signature"] for one in findings if one["cause"] != "stl")
    )
    report = revizor_rtl.fuzz("ct-seq", **options, accept=known)
    assert {one["cause"] for one in report["findings"]} == {"stl"}
    assert {name.split(":")[0] for name in report["accepted"]} >= {"pht", "btb", "rsb"}


def test_a_campaign_with_only_accepted_leaks_passes():
    report = revizor_rtl.fuzz(
        "ct-seq", "picorv32", seed=1, programs=30, accept=write("k", "sequential:shift")
    )
    assert (report["verdict"], [*report["accepted"]]) == ("none", ["sequential:shift:amount"])


def test_a_program_that_is_full_of_accepted_leaks_gives_way_to_the_next():
    subject = target("picorv32"), load_contract("pc-seq"), Features.select(), 1
    runner = CaseRunner(Recipe(*subject, nonstop=True, accepted=frozenset({"*:*"})))
    results = [runner(Task(number, measures=True)) for number in range(8)]
    left = [one for one in results if one.tally.executions < DEFAULT_INPUTS]
    assert left and all(one.tally.accepted and not one.features for one in left)
    assert all(one.tally.compared == one.tally.executions for one in left)
    brief = CaseRunner(Recipe(*subject, inputs=2, accepted=frozenset({"*:*"})))
    results = [brief(Task(number, measures=True)) for number in range(16)]
    assert {bool(one.features) for one in results} == {False, True}


@pytest.mark.parametrize("later", ["a0", "a1"], ids=["of the same bytes", "of other bytes"])
def test_an_accepted_leak_does_not_mask_a_later_one_in_the_same_run(later):
    text = f"sll a2, a2, a0; andi a3, {later}, 16; add a3, a3, gp; lw a3, 0(a3); ret"
    bench = loaded_bench(text, target("picorv32"), "pc-seq")
    pair = values(a0=0, a1=0), values(a0=31, a1=31)
    witness = Witness(load_program(Path("program.s")), pair, Environment(), ())
    for accepted, other in (
        ("sequential:shift", "sequential:load:address"),
        ("sequential:load", "sequential:shift:amount"),
    ):
        assert unmask(bench, witness, {accepted}, [])[1].signature == other
    assert unmask(bench, witness, {"sequential:shift", "sequential:load"}, []) is None


def test_the_list_is_read_as_people_write_it():
    text = "\ufeffversion: 1\r\n\r\n# known\r\n  PHT:Access  # ticket 7\r\n- hang\r\n"
    assert read_accepted(write("k", text)) == {"pht:access", "hang"}
    with pytest.raises(UsageError, match=r"k:2: 'pht:acess' is not a signature\n.*'pht:access'"):
        read_accepted(write("k", "\npht:acess"))
    with pytest.raises(UsageError, match="version 2 is newer"):
        read_accepted(write("k", "version: 2"))


@pytest.mark.parametrize(
    ("rest", "found"),
    [
        ("sw zero, 0(t0)", ["software:sequential:store:main+0x14"]),
        ("andi t1, t1, 4; beqz t1, 1f; nop; 1:", []),
    ],
)
def test_in_a_users_program_only_what_really_follows_an_accepted_leak_is_found(rest, found):
    text = "main: andi a0, a0, 28; la t0, table; add t0, t0, a0; lw t1, 0(t0)\n"
    text += f"{rest}\nret\n.data\ntable: .zero 32"
    options = {"file": write("p.s", text), "secret": ["a0"], "seed": 1, "programs": 4}
    report = revizor_rtl.fuzz(
        "ct-seq", "picorv32", **options, accept=write("k", "software:sequential:load")
    )
    assert [one["signature"] for one in report["findings"]] == found


@pytest.mark.parametrize("later", ["sw zero, 0(t0)", "lw t2, 0(t0)"])
def test_in_a_linked_file_too_an_accepted_leak_hides_no_later_one_of_the_same_bytes(later):
    text = f"andi a0, a0, 28; la t0, table; add t0, t0, a0; lw t1, 0(t0)\n{later}; ret"
    options = {"file": linked_elf(f"{text}\n.data\ntable: .zero 32"), "secret": ["a0"], "seed": 1}
    options |= {"design": "picorv32", "programs": 4}
    (first,) = revizor_rtl.fuzz(**options)["findings"]
    assert first["signature"] == "software:sequential:load:main+0x10"
    (second,) = revizor_rtl.fuzz(**options, accept=write("k", first["signature"]))["findings"]
    assert second["signature"].endswith(":main+0x14")
    (again,) = revizor_rtl.reproduce(second["path"])["findings"]
    assert again["signature"] == second["signature"]
    both = write("k", f"{first['signature']}\n{second['signature']}")
    assert revizor_rtl.fuzz(**options, accept=both)["verdict"] == "none"


@pytest.mark.parametrize(
    ("pattern", "signature", "expected"),
    [
        ("sequential:shift", "sequential:shift:amount", True),
        ("sequential:*", "sequential:shift:amount", True),
        ("*:*", "sequential:shift:amount", True),
        ("sequential:multiply:rs1*", "sequential:multiply:rs1=0x5", True),
        ("architectural", "architectural:alu:xor:rs1-sign", True),
        ("architectural:alu", "architectural:alu:xor", True),
        ("*:*:*", "software:pht:access:main+0x4", True),
        ("software:ncal", "software:ncal:f+0x4", True),
        ("sequential:multiply:zero", "sequential:multiply:complement", False),
        ("sequential:multiply:zero", "sequential:multiply", False),
        ("*:*", "architectural:flush", False),
        ("*:*", "hang:flush", False),
        ("*:*", "stop:crash", False),
        ("*:*", "software:pht:access", False),
        ("*:*:*", "sequential:shift:amount", False),
        ("unknown:unknown", "unknown:unknown:unknown", False),
        ("exception:access$", "exception:access", True),
        ("exception:access$", "exception:access:meltdown:by-observer", False),
        ("*:*$", "pht:access:past-fence", False),
        ("stop:core.sv:12$", "stop:core.sv:12", True),
    ],
)
def test_a_pattern_matches_what_lies_under_it(pattern, signature, expected):
    assert matches(check_pattern(pattern), signature) is expected
