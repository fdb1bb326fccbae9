"""Signatures: each once under --nonstop, and --accept."""

from pathlib import Path

import pytest
from helpers import loaded_bench, target, values, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.fuzzer.accepted import read_accepted, unmask
from revizor_rtl.fuzzer.finding import Witness
from revizor_rtl.models.isa.loader import load_program
from revizor_rtl.models.rtl.environment import Environment


def test_nonstop_gives_few_signatures_with_all_four_causes_and_accepting_them_leaves_none():
    options = {"seed": 3, "programs": 300, "nonstop": True, "minimize": False}
    findings = revizor_rtl.fuzz("ct-seq", **options)["findings"]
    assert {"pht", "btb", "rsb", "stl"} <= {one["cause"] for one in findings}
    assert len(findings) <= 20 and sum(one["count"] for one in findings) > 10 * len(findings)

    known = write(
        "known.txt", "\n".join(one["signature"] for one in findings if one["cause"] != "stl")
    )
    report = revizor_rtl.fuzz("ct-seq", **options | {"programs": 40}, accept=known)
    assert {one["cause"] for one in report["findings"]} == {"stl"}
    assert {"pht:access", "btb:access"} <= set(report["accepted"])


def test_a_campaign_with_only_accepted_leaks_passes():
    report = revizor_rtl.fuzz(
        "ct-seq", "picorv32", seed=1, programs=30, accept=write("k", "sequential:shift")
    )
    assert (report["verdict"], report["accepted"]["sequential:shift"] > 0) == ("none", True)


@pytest.mark.parametrize("later", ["a0", "a1"], ids=["of the same bytes", "of other bytes"])
def test_an_accepted_leak_does_not_mask_a_later_one_in_the_same_run(later):
    text = f"sll a2, a2, a0; andi a3, {later}, 16; add a3, a3, gp; lw a3, 0(a3); ret"
    bench = loaded_bench(text, target("picorv32"), "pc-seq")
    pair = values(a0=0, a1=0), values(a0=31, a1=31)
    witness = Witness(load_program(Path("program.s")), pair, Environment(), ())
    for accepted, other in (
        ("sequential:shift", "sequential:load"),
        ("sequential:load", "sequential:shift"),
    ):
        assert unmask(bench, witness, {accepted})[1].signature == other
    assert unmask(bench, witness, {"sequential:shift", "sequential:load"}) is None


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
        ("sw zero, 0(t0)", ["software:sequential:store"]),
        ("andi t1, t1, 4; beqz t1, 1f; nop; 1:", []),
    ],
)
def test_in_a_users_program_only_what_really_follows_an_accepted_leak_is_found(rest, found):
    text = "andi a0, a0, 28; la t0, table; add t0, t0, a0; lw t1, 0(t0)\n"
    text += f"{rest}\nret\n.data\ntable: .zero 32"
    options = {"file": write("p.s", text), "secret": ["a0"], "seed": 1, "programs": 2}
    report = revizor_rtl.fuzz(
        "ct-seq", "picorv32", **options, accept=write("k", "software:sequential:load")
    )
    assert [one["signature"] for one in report["findings"]] == found
