"""Zicond is one file of the specification, and works wherever the base instructions do."""

from pathlib import Path

import pytest
from helpers import tiny, write

import revizor_rtl

SELECT = "czero.eqz t0, a1, a0; czero.nez t1, a2, a0; or a3, t0, t1\n"
LOOKUP = (
    "andi a3, a3, 255; la t1, table; add t1, t1, a3; lbu t1, 0(t1); ret\n.data\ntable: .zero 256"
)
DECODES = (
    "      default: wr = 0;\n    endcase",
    """      default: wr = 0;
    endcase
    if (i[6:0] == 7'h33 && i[31:25] == 7) r = (b == 0) != i[13] ? 0 : a;""",
)


@pytest.mark.parametrize(("condition", "chosen"), [(0, 22), (1, 11), (1 << 31, 11)])
def test_run(condition, chosen):
    registers = {"a0": condition, "a1": 11, "a2": 22}
    report = revizor_rtl.run(write("p.s", SELECT), "isa", registers=registers)
    assert report["registers"]["a3"] == chosen


@pytest.mark.parametrize("options", [{}, {"prove": True}, {"contract": "sct-jasmin", "fast": True}])
def test_check(options):
    def is_secure(**registers):
        policy = {"contract": "ct-seq", "secret": ["a1"], "registers": registers} | options
        return revizor_rtl.check(write("p.s", SELECT + LOOKUP), **policy)["verdict"] == "secure"

    assert [is_secure(a0=0), is_secure(a0=1), is_secure()] == [True, False, False]


def test_harden():
    source = write("p.s", f"beqz a4, 1f; {SELECT}1: mv a0, a3; ret")
    report = revizor_rtl.harden(source, "linearize", output="out.s", secret=["a4"])
    assert (report["verdict"], "czero.nez" in Path("out.s").read_text()) == ("secure", True)


def test_the_generator_uses_it_for_a_design_that_has_it():
    def campaign(manifest):
        return revizor_rtl.fuzz("ct-seq", tiny(DECODES, manifest=manifest), programs=30, seed=1)

    reports = campaign('isa.extensions = "zicond"'), campaign("")
    used = [{"czero.eqz", "czero.nez"} & {*x["exercised"]["instructions"]} for x in reports]
    assert [(x["verdict"], x["excluded"]) for x in reports] == [
        ("none", reports[1]["excluded"])
    ] * 2
    assert list(map(len, used)) == [2, 0]


def test_a_design_without_it_cannot_be_vouched_for():
    report = revizor_rtl.check(write("p.s", SELECT), "ct-seq", secret=["a0"], design=tiny())
    assert report["verdict"] == "unknown"
