"""`check --design` takes the contract that the manifest names, and never another design's."""

import tomllib
from pathlib import Path

import pytest
from helpers import ROOT, fetched, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.models.isa.program.exposure import checked_contract
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.models.rtl.manifest.promises import kept_contract

SHIFT = "main: sll a1, a1, a0\nret"


def check(design, **options):
    return revizor_rtl.check(write("shift.s", SHIFT), design=design, secret="a0", **options)


def test_a_program_is_judged_by_what_its_core_leaks():
    slow, barrel = check("picorv32"), check("picorv32", parameters={"BARREL_SHIFTER": "1"})
    assert (slow["verdict"], barrel["verdict"]) == ("leak", "secure")
    assert slow["leaks"][0]["on_design"]["finding"]
    assert "as its manifest says" in barrel["assumed"][-1]
    assert check("picorv32", contract="ct-seq")["verdict"] == "secure"


def test_a_real_library_that_keeps_constant_time_leaks_on_a_slow_multiplier():
    source = f"{fetched('monocypher')}/monocypher.c"
    policy = {"entry": "crypto_poly1305", "secret": "key[32]", "public": ["mac[16]", "message[16]"]}
    policy |= {"registers": {"message_size": 16}}
    assert revizor_rtl.check(source, contract="ct-seq", **policy)["verdict"] == "secure"
    assert revizor_rtl.check(source, design="ibex", **policy)["verdict"] == "secure"
    leaks = revizor_rtl.check(source, design="ibex", parameters={"RV32M": 1}, **policy)["leaks"]
    assert {leak["instruction"].split()[0] for leak in leaks} == {"mul"}
    (finding,) = revizor_rtl.reproduce(leaks[0]["on_design"]["finding"]["path"])["findings"]
    assert finding["signature"].startswith("software:sequential:multiply")


def test_other_parameters_and_other_manifests_inherit_no_promise():
    with pytest.raises(UsageError, match="no contract for these parameters") as error:
        check("picorv32", parameters={"TWO_CYCLE_ALU": 1})
    assert "-G BARREL_SHIFTER=1" in error.value.hint
    Path("own").mkdir()
    write("own/parent.toml", 'extends = "picorv32"\nkeeps = { contract = "timing.yaml" }')
    assert kept_contract(load_design("own/parent.toml")) == "own/timing.yaml"
    assert "keeps" not in load_design("own/parent.toml").to_toml()
    for parent in ("picorv32", "own/parent.toml"):
        with pytest.raises(UsageError, match="names no contract"):
            check(write("child.toml", f'extends = "{parent}"'))
    with pytest.raises(UsageError, match="there is no contract"):
        check(None)


def test_each_shipped_contract_was_made_for_its_own_parameters():
    folder, named = ROOT / "models/rtl/designs", set()
    for manifest in folder.glob("*.toml"):
        keeps = tomllib.loads(manifest.read_text()).get("keeps", [])
        for promise in [keeps] if isinstance(keeps, dict) else keeps:
            settings = (f"{k}={v}" for k, v in promise.get("parameters", {}).items())
            named.add(path := folder / promise["contract"])
            label = " ".join([manifest.stem, *settings])
            assert (
                checked_contract(path).description.split(maxsplit=1)[1].startswith(f"for {label},")
            )
    assert named == {*folder.glob("contracts/*")}
