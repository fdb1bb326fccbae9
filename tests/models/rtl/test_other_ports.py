"""Cores that attach without a wrapper, whatever their buses and the shapes of their ports."""

import pytest
from helpers import DESIGNS, revizor, write

import revizor_rtl


def shimmed(top, bus, more=""):
    sources = f'["{DESIGNS}/tiny.sv", "{DESIGNS}/shims.sv"]'
    head = f'extends = "{DESIGNS}/tiny.toml"\nsources = {sources}\ntop = "{top}"\n'
    return write("shim.toml", f"{head}buses.data = {{ {bus} }}\n{more}")


def failures(design):
    """tiny.sv has no traps."""
    checks = revizor_rtl.designs_test(design)["checks"]
    return [x["detail"] for x in checks if x["status"] == "failed" and x["name"] != "traps"]


@pytest.mark.parametrize(
    ("top", "bus"),
    [
        ("with_interface", 'prefix = "bus."'),
        (
            "with_structures",
            'protocol = "obi", prefix = ["request_o.", "request_o.a.", "response_i."]',
        ),
        ("with_ahb", 'protocol = "ahb-lite", prefix = ""'),
        ("with_tilelink", 'protocol = "tilelink-ul", prefix = ""'),
        ("with_unused_stall", 'protocol = "wishbone", prefix = "", pipelined = false'),
        ("with_whole_words", 'prefix = ""'),
    ],
    ids=["interface", "structures", "ahb", "tilelink", "stall", "whole-words"],
)
def test_it_passes_every_check(top, bus):
    assert failures(shimmed(top, bus)) == []


def test_gentle_memory_lets_a_core_with_a_protocol_bug_be_fuzzed():
    shim = "with_a_protocol_bug", 'protocol = "obi", prefix = ""'
    assert failures(shimmed(*shim))
    gentle = shimmed(*shim, "memory.gentle = true")
    assert revizor_rtl.fuzz(design=gentle, programs=30, seed=1)["verdict"] == "none"


def test_a_cache_is_emptied_without_a_flush_instruction():
    unflushed = 'extends = "vexriscv"\nstubs.flush = ""\n'
    assert failures(write("none.toml", unflushed))
    assert failures(write("evicted.toml", unflushed + "memory.evict_bytes = 8192")) == []


def test_a_design_that_is_not_installed_names_the_command():
    text = 'extends = "cv32e40p"\ncheckout = "package:not_installed"'
    done = revizor("fuzz", "--design", write("mine.toml", text).name)
    assert (done.returncode, "`revizor setup --design mine.toml`" in done.stderr) == (2, True)
