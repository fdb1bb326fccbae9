"""Cores that attach without a wrapper, whatever their buses and the shapes of their ports."""

import pytest
from helpers import DESIGNS, loaded_bench, revizor, target, tiny, values, write

import revizor_rtl
from revizor_rtl.models.rtl.build.library import build
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.models.rtl.sim.environment import Environment, Setting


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


def test_each_bit_of_a_long_address_is_observed():
    design = target(shimmed("with_long_addresses", 'prefix = ""'))
    bench = loaded_bench("lw zero, 0(gp); mv a0, a1", design)
    inputs = [bench.image.pack_input(values(a1=1 << n >> 1)) for n in range(33)]
    first, *others = bench.run(Setting(Environment(), [], 999), inputs)
    assert [one.digests[:] != first.digests[:] for one in others] == [True] * 32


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


@pytest.mark.parametrize(
    ("option", "is_right"),
    [
        ("buses.data.checks = false", True),
        ('reset.state = "zero"', True),
        ("buses.data.word_addresses = true", False),
        ("buses.instructions.latency = 2", False),
    ],
)
def test_an_option_takes_effect_and_rebuilds_no_core(option, is_right):
    own, other = build(load_design(tiny())), tiny(manifest=option)
    assert build(load_design(other)).library == own.library
    assert (failures(other) == []) is is_right


def hints(design):
    return [x["hint"] for x in revizor_rtl.designs_test(design)["checks"] if x["hint"]]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("i[12] ? 4'h3 : 4'h1)", "4'h3)"), "the strobes"),
        (("b << 8 * dmem_addr[1:0]", "b"), "each byte in its own lane"),
        (("stall = (ld_op || st_op)", "stall = (ld_op && i[13] || st_op)"), "makes it wait"),
    ],
)
def test_a_hint_comes_from_the_run_that_failed(edit, words):
    assert words in hints(tiny(edit, manifest="buses.data.checks = false"))[0]


def generated(*command):
    head = f'extends = "{DESIGNS}/tiny.toml"\nsources = "generated:tiny.sv"\n'
    return write("made.toml", f'{head}generator = {{ python = "3.13", command = {[*command]} }}')


def test_setup_runs_a_generator_in_its_own_python(tmp_path):
    script = "import sys, shutil\nassert sys.version_info[1] == 13\nshutil.copy(sys.argv[1], '.')"
    design = generated("python", str(write(tmp_path / "make.py", script)), f"{DESIGNS}/tiny.sv")
    assert "`revizor setup --design" in revizor("fuzz", "--design", design).stderr
    assert revizor("setup", "--design", design).returncode == 0
    assert revizor_rtl.fuzz(design=design, programs=3, seed=1)["verdict"] == "none"


def test_a_generator_that_fails_installs_nothing():
    design = generated("false")
    done = revizor("setup", "--design", design)
    assert (done.returncode, "the design's generator failed" in done.stderr) == (3, True)
    assert "is not installed" in revizor("fuzz", "--design", design).stderr
