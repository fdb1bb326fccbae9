"""A public function says which of its arguments is wrong."""

import inspect
import os
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import pytest

import revizor_rtl
from revizor_rtl import UsageError, strategies

FUNCTIONS = [getattr(revizor_rtl, name) for name in revizor_rtl.__all__ if name.islower()]


@pytest.mark.parametrize("function", [*FUNCTIONS, strategies.programs, strategies.input_pairs])
def test_every_argument_is_checked(function):
    signature = inspect.signature(function)
    named = {k: v for k, v in signature.parameters.items() if v.kind is not v.VAR_KEYWORD}
    required = {name: "x" for name, one in named.items() if one.default is one.empty}
    for name in named:
        with pytest.raises(UsageError, match=f"^{function.__name__}: {name} must be "):
            function(**required | {name: object()})
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"programs": "2"}, "programs must be an integer, not '2'"),
        ({"programs": 2.5}, "programs must be an integer"),
        ({"programs": True}, "programs must be an integer"),
        ({"seed": float("inf")}, "seed must be an integer"),
        ({"timeout": "5"}, "timeout must be a number"),
        ({"nonstop": "false"}, "nonstop must be True or False"),
        ({"design": "a\0.toml"}, "design must be a string or a path"),
        ({"parameters": ["A=1"]}, "parameters must be a dictionary"),
        ({"parameters": {"A": None}}, "parameters must be a dictionary"),
        ({"exclude": ["alu", 3]}, "exclude must be a list"),
        ({"program": 2}, "unknown argument 'program'\n.*'programs'"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    for call in (revizor_rtl.fuzz, lambda **given: revizor_rtl.tfuzz("t.s", **given)):
        with pytest.raises(UsageError, match=message):
            call(**options)


def test_what_has_a_plain_meaning_is_taken():
    Path("cases").mkdir()
    (folder,) = os.scandir()  # a path that is no Path
    options = {"parameters": {"Psf": True}, "exclude": "shift", "include": iter(["faults"])}
    report = revizor_rtl.generate(programs=2.0, inputs=2, seed=1, working_dir=folder, **options)
    assert len(report["cases"]) == 2
    assert "Psf = 1" in Path("cases/tc1/design-baseline.toml").read_text()


def test_a_function_can_be_sent_to_another_process():
    assert ForkingPickler.loads(ForkingPickler.dumps(revizor_rtl.fuzz)) is revizor_rtl.fuzz
