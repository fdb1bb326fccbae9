"""A manifest is held to its core, a design to its contract's bounds, and a pass to what ran."""

import pytest
from helpers import LITMUS, target, tiny, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.fuzzer.harness.claims import completed
from revizor_rtl.fuzzer.harness.measuring import Measured
from revizor_rtl.models.rtl.manifest.design import load_design

NARROW = {"exclude": ["indirect", "returns", "store"], "seed": 1, "programs": 60}


def test_what_a_core_does_is_measured():
    found = target("baseline").measured
    assert (found.window, found.nesting, found.line_bytes) == (14, 7, 32)
    assert {x.cause for x in found.clauses} == {"pht", "btb", "rsb", "stl", "exception"}
    assert target("no-spec").measured == Measured(line_bytes=32, writes_through=True)
    assert target("picorv32").measured == Measured()


@pytest.mark.parametrize(
    ("claim", "problem"),
    [
        ("speculation.window = 0", "speculation.window is 0, and the core has run 14"),
        ("speculation.nesting = 4", "speculation.nesting is 4, and the core has made 7"),
        ("memory.line_bytes = 128", "memory.line_bytes is 128, and a load .* 32 bytes"),
    ],
)
def test_no_verdict_rests_on_a_claim_that_the_core_belies(claim, problem):
    design = write("d.toml", f'extends = "baseline"\n{claim}')
    with pytest.raises(UsageError, match=f"d.toml: {problem}"):
        revizor_rtl.fuzz("ct-cond", design, **NARROW)
    with pytest.raises(UsageError, match=problem):
        revizor_rtl.check(LITMUS / "seq-address.s", "ct-seq", secret=["a0"], design=design)


def test_designs_test_reports_a_wrong_claim():
    design = write("d.toml", 'extends = "baseline"\nspeculation.window = 2')
    checks = revizor_rtl.designs_test(design)["checks"]
    assert [one["name"] for one in checks if one["status"] == "failed"] == ["manifest's claims"]


def test_what_a_manifest_leaves_unsaid_follows_the_core():
    design = load_design(tiny(manifest="memory.data_cache = true"))
    design.manifest.speculation.model_fields_set.clear()
    manifest = completed(design, Measured(100, 9, 16)).manifest
    found = manifest.speculation.window, manifest.speculation.nesting, manifest.memory.line_bytes
    assert found == (200, 18, 16)


@pytest.mark.parametrize("bound", ["window: 4", "nesting: 1"])
def test_a_design_that_speculates_past_a_contract_s_bounds_has_not_kept_it(bound):
    contract = write("c.yaml", f"observation: [ct]\nexecution: [cond]\n{bound}")
    (finding,) = revizor_rtl.fuzz(contract, **NARROW | {"programs": 2000})["findings"]
    assert (finding["cause"], finding["blame"]) == ("pht", "hardware")
    assert finding["explanation"]["allow"] == ("window: 16" if "window" in bound else "nesting: 12")
    assert revizor_rtl.reproduce(finding["path"], contract="ct-cond")["verdict"] == "none"


def test_exercised_counts_what_was_executed():
    text = "main: .macro.random_instructions.1.0:\nj 1f; mulh a0, a0, a0; 1: ret"
    options = {"seed": 1, "programs": 4, "exclude": ["multiply"]}
    executed = revizor_rtl.tfuzz(write("t.s", text), design="no-spec", **options)["exercised"]
    assert (executed["instructions"]["jal"], "mulh" in executed["instructions"]) == (128, False)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ret\nHOLE", "hole on line 3"),
        ("HOLE\nret\nHOLE", "hole on line 4"),
        ("beqz zero, 1f\nHOLE\n1: ret", ""),  # which a wrong path reaches
    ],
)
def test_a_template_whose_hole_never_ran_is_inconclusive(text, reason):
    template = write("t.s", "main:\n" + text.replace("HOLE", ".macro.random_instructions.8.5:"))
    report = revizor_rtl.tfuzz(template, design="no-spec", seed=1, programs=5)
    assert report["verdict"] == ("inconclusive" if reason else "none")
    assert report["reason"].endswith(reason)


@pytest.mark.parametrize("line", ["csrr t0, mstatus", "wfi", ".word 0x2820d013"])
def test_an_instruction_in_a_template_that_the_model_lacks_is_refused(line):
    template = write("t.s", f"main:\n {line}\n .macro.random_instructions.4.1:\n ret")
    with pytest.raises(UsageError, match=r"t.s.*: the model has no instruction 0x[\da-f]{8}"):
        revizor_rtl.tfuzz(template, design="picorv32", programs=5)


@pytest.mark.parametrize("line", ["mul a0, a0, a0", "rdcycle t0", "fence.i"])
def test_one_that_the_design_lacks_is_refused_too(line):
    template = write("t.s", f"main:\n {line}\n .macro.random_instructions.4.1:\n ret")
    with pytest.raises(UsageError, match=f"t.s:2: the design does not support `{line}`"):
        revizor_rtl.tfuzz(template, design=tiny(), programs=5)


def test_two_executions_are_not_kept():
    report = revizor_rtl.fuzz("ct-seq", "no-spec", programs=1, inputs=2, seed=1)
    assert report["verdict"] == "inconclusive"
    assert report["reason"] == "only 2 executions were compared, and a pass needs 50"
