"""A path that was not followed to its end is never cleared, and a check ends when it is told to."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import z3
from helpers import COMMAND, children, wait_for, write

import revizor_rtl

DATA = "\n.data\n.balign 4\nkey: .zero 16\ntable: .zero 256\n"
LEAK = "andi t0, a0, 255; la t1, table; add t1, t1, t0; lbu t1, 0(t1)\n"
ENGINES = {"search": {}, "prove": {"prove": True}, "fast": {"fast": True}}


def check(text, contract="ct-seq", **options):
    file = write("p.c", text) if "return" in text else write("p.s", f"main: {text}{DATA}")
    return revizor_rtl.check(file, contract, **{"secret": ["a0"]} | options)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("stop", "reason"),
    [
        ("ecall", "the ecall at p.s:1 may return"),
        ("li t0, 0x10000000; lw t0, 0(t0)", "where a device may answer"),
        ("andi t0, a2, 12; li t1, 0x10000000; add t0, t0, t1; sw a2, 0(t0)", "a device may answer"),
        ("la t0, table; lw t0, 1(t0)", "can be misaligned"),
    ],
)
def test_a_path_that_a_real_system_goes_on_with_is_unknown(stop, reason, engine):
    text = f"beqz a1, 1f; fence; {stop}; fence\n{LEAK * (engine != 'fast')}1: fence; ret"
    report = check(text, "sct-jasmin" if engine == "fast" else "ct-seq", **ENGINES[engine])
    assert report["verdict"] == "unknown"
    assert engine == "fast" or reason in report["reason"]


def test_so_it_is_for_typecheck_and_traces():
    file = write("p.s", f"main: li t0, 3\n1: addi t0, t0, -1; bnez t0, 1b; ecall; ret{DATA}")
    assert revizor_rtl.typecheck(file, secret=["a0"])["verdict"] == "inconclusive"
    assert revizor_rtl.traces(file)["counts"]["input-dependent"] == 1


def test_a_device_is_unknown_on_a_design_whose_bad_accesses_do_not_trap():
    text = f"li t0, 0x10000000; lw t0, 0(t0); beqz t0, 1f; {LEAK}1: ret"
    assert "a device may answer" in check(text, design="picorv32")["reason"]


@pytest.mark.parametrize("stop", ["ebreak", "unimp"])
def test_an_abort_ends_a_path(stop):
    assert check(f"beqz a1, 1f; {stop}; {LEAK}1: ret")["verdict"] == "secure"


def test_a_caller_aligns_a_buffer_unless_no_alignment_would_do():
    assert check("lw t0, 0(a1); ret", public=["a1[4]"])["verdict"] == "secure"
    text = f"andi t0, a1, 3; beqz t0, 1f; lw t0, 0(a1); {LEAK}1: ret"
    assert "is never aligned" in check(text, public=["a1[4]"])["reason"]


@pytest.mark.parametrize("contract", ["sct", "sct-jasmin"])
@pytest.mark.parametrize("register", ["t0", "ra"])
def test_a_return_that_does_not_go_to_its_caller_is_unknown(contract, register):
    text = f"mv s0, ra; la {register}, 1f; jr {register}\n1: {LEAK}mv ra, s0; ret"
    assert check(text)["verdict"] == "leak"
    assert "the return at p.s:1 may not go to its caller" in check(text, contract)["reason"]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_code_that_no_path_reached_is_listed(engine):
    text = f"j 1f\nnop\nnop\n1: ret\nother: {LEAK}ret"
    report = check(text, "sct-jasmin" if engine == "fast" else "ct-seq", **ENGINES[engine])
    assert report["unreached"] == ["main, p.s:2 to p.s:3", "other"]


SAMPLING = """unsigned seed[8], key, out[32];
unsigned f(void) {
  unsigned x = seed[0], y = seed[1], n = 0;
  for (int i = 0; i < 32; i++) {
    for (int j = 0; j < 8; j++) x = (x << 7 | x >> 25) + y, y = (y ^ x) * 0x9e3779b1;
    if ((x & 4095) < 3329) ((volatile unsigned*)out)[n++] = x;
  }
  return %s;
}"""


def test_branches_on_a_hash_of_public_data_need_no_solver():
    report = check(SAMPLING % "n + key", secret=["key"])
    assert (report["verdict"], report["bounded"], report["queries"]) == ("secure", False, 0)
    assert report["paths"] < 32 * 32


def test_merged_paths_hide_no_leak_and_invent_none():
    leaking = SAMPLING % "n > 8 ? out[key & 31] : 0"
    assert check(leaking, secret=["key"], timeout=3)["verdict"] == "leak"
    mix = "slli t0, a1, 3; add a1, a1, t0; " * 16
    text = f"{mix}mv a2, a1; beqz a1, 1f; bnez a2, 1f; {LEAK}1: ret"
    assert check(text)["verdict"] == "secure"


def test_a_branch_on_each_byte_of_a_public_message_is_decided():
    text = """unsigned char message[64], key; volatile unsigned count;
    int f(void) { for (int i = 0; i < 64; i++) if (message[i] == 7) count = 1; return key; }"""
    assert check(text, secret=["key"])["verdict"] == "secure"


def test_the_time_limit_holds_whatever_the_solver_does(monkeypatch):
    def never(*_):
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        time.sleep(1e6)

    monkeypatch.setattr(z3.Solver, "check", never)
    before = children(os.getpid())
    report = check(
        "or t0, a0, a1; and t1, a0, a1; add t0, t0, t1; sub a0, t0, a0\n" + LEAK, timeout=0.5
    )
    assert (report["verdict"], children(os.getpid())) == ("unknown", before)


def test_a_signal_ends_a_check_inside_the_solver():
    factors = """mul t2, a0, a2; mulhu t3, a0, a2; not t2, t2; li t1, 0x1fffffff; xor t3, t3, t1
    or t2, t2, t3; beqz t2, 1f; nop; 1: ret"""
    options = "--contract", "ct-seq", "--secret", "a0", "--solver-timeout", "500"
    process = subprocess.Popen([*COMMAND, "check", write("p.s", factors), *options], stdout=-1)

    def solvers():
        return [x for x in children(process.pid) if "revizor_rtl" in _command(x)]

    (solver,) = wait_for(solvers)
    process.terminate()
    assert (b"interrupted" in process.communicate()[0], process.returncode) == (True, 130)
    assert not Path(f"/proc/{solver}").exists()


def _command(pid):
    """Empty for a process that has gone, or that has no Z3 in it."""
    try:
        is_ours = "z3" in Path(f"/proc/{pid}/maps").read_text()
        return Path(f"/proc/{pid}/cmdline").read_text() * is_ours
    except OSError:
        return ""
