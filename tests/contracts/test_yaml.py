"""YAML's values are what they look like, and Revizor's keys mean what they do there."""

import pytest
from helpers import write

from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.campaign.plan import config_of, contract_of


def contract(text):
    return load_contract(write("c.yaml", f"observation: ct\n{text}"))


def configured(text, flag=None):
    return contract_of(flag, config_of(write("config.yaml", text), None, print))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("032", "c.yaml:2: .*032 could mean 32 or, in octal, 26"),
        ("0_32", "could mean 32"),
        *((text, "window: .*integer") for text in ("1:30", "1:30.0", "on", "yes", "true")),
    ],
)
def test_no_number_silently_becomes_another(value, message):
    with pytest.raises(UsageError, match=message):
        contract(f"window: {value}")


@pytest.mark.parametrize(("text", "value"), [("007", 7), ("090", 90), ("0x20", 32), ("1_0", 10)])
def test_a_number_with_one_meaning_has_it(text, value):
    assert contract(f"window: {text}").window == value


@pytest.mark.parametrize("text", ["no", "On", "1:30", "2024-01-02", "="])
def test_text_stays_text(text):
    assert contract(f"description: {text}").description == text


def test_a_switch_takes_each_of_its_spellings():
    words = "true", "Yes", "ON", "False", "no", "off"
    assert [contract(f"shadow_stack: {x}").shadow_stack for x in words] == [True] * 3 + [False] * 3


def test_l1d_exposes_whole_addresses():
    chosen = configured("contract_observation_clause: l1d")
    assert chosen.observation == load_contract("mem-seq").observation


def test_a_configurations_window_is_250_unless_it_or_a_contracts_file_says():
    cond = "contract_execution_clause: [cond]\n"
    own = write("own.yaml", "observation: ct\nexecution: cond\nwindow: 5")
    chosen = configured(cond), configured(f"{cond}model_max_spec_window: 9"), configured(cond, own)
    assert [one.window for one in chosen] == [250, 9, 5]
