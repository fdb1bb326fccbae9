"""Each reader of users' files takes any edit of a good one, or says what is wrong with it."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from revizor_rtl import RevizorError, UsageError
from revizor_rtl.fuzzer.campaign.plan import Settings, make_plan
from revizor_rtl.fuzzer.engines.queue import Queue
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.corpus.store import load_corpus
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.fuzzer.harness.signatures import read_accepted
from revizor_rtl.fuzzer.nightly.matrix import load_matrix
from revizor_rtl.models.isa.program.exposure import checked_contract
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.oracles.hardware.recorded import read_traces

FINDING = ROOT / "tests/formats/finding-v1"
CONFIG = """\
contract_observation_clause: ct
contract_execution_clause: [cond, bpas]
program_size: 24
avg_mem_accesses: 8
max_bb_per_function: 3
model_max_nesting: 9
instruction_categories: [alu, load, branch]
register_blocklist: [a0, x31]
executor_mode: P+P
"""
ASSEMBLY = (
    "main: lo.beq a0, a1, 0:1:2\n sjmp.bne a0, a1, 1f\n1: eosjmp\n s.call T, main, main\n ret\n"
)


def planned(**settings):
    plan = make_plan(Settings(**{name: str(path) for name, path in settings.items()}))
    return plan.case(stream(1, 0, plan.statements))


def with_file_list(path):
    Path("core.v").touch()
    Path("d.toml").write_text(f'extends = "picorv32"\nsources = ["{path.name}"]')
    return load_design("d.toml")


def in_finding(path):
    shutil.copytree(FINDING, "finding", dirs_exist_ok=True)
    shutil.copy(path, "finding")
    return storage.load_finding(Path("finding"))


def rows(path):
    return [(row.slug, row.known, row.settings(Path(), {})) for row in load_matrix(path).campaigns]


# The file's name, a good text or where there is one, its reader, and how many edits to try.
FORMATS = [
    ("contract.yaml", ROOT / "contracts/builtin/libra-weak.yaml", checked_contract, 150),
    ("atoms.yaml", FINDING / "contract.yaml", checked_contract, 150),
    ("design.toml", ROOT / "models/rtl/designs/picorv32.toml", load_design, 150),
    ("files.f", "+define+A=1\n+incdir+.\n-I.\ncore.v // it\n", with_file_list, 100),
    ("config.yaml", CONFIG, lambda path: planned(config=path), 150),
    ("night.toml", ROOT / "ci/template/nightly.toml", rows, 150),
    ("known.txt", "version: 1\npht:access # known\nstop:a.v:3\n", read_accepted, 100),
    ("traces.txt", "12\n0x1f\n", read_traces, 100),
    (
        "case.yaml",
        ROOT / "corpora/regressions/shift-amount/case.yaml",
        lambda _: load_corpus(Path()),
        100,
    ),
    ("queue.json", '{"version": 1, "generator": 1}', lambda _: Queue(Path(), print), 50),
    *(
        (name, FINDING / name, in_finding, 15)
        for name in (storage.SUMMARY, storage.ENVIRONMENT, "input-a.json")
    ),
    ("program.s", ASSEMBLY, load_program, 15),
    (
        "template.s",
        "main:\n.macro.random_instructions.4.2:\nret\n",
        lambda x: planned(template=x),
        15,
    ),
]
JUNK = [
    "",
    "0",
    "-1",
    "1e999",
    "nan",
    "9" * 5000,
    "null",
    "true",
    "[]",
    "{}",
    "[[1]]",
    '""',
    "é²",
    "*a",
]
JUNK += [
    "{a: 1}",
    "2001-99-99",
    "!!set",
    "!!timestamp",
    "!!bool",
    "\0",
    "\n",
    "\t",
    ":",
    "=",
    ",",
    "#",
]
JUNK += ['"', "[", "..", "/", "~x", "x" * 5000, "\\u0000", "\\ud800", "? [a]", "<<"]


@pytest.mark.parametrize(("name", "good", "read", "tries"), FORMATS, ids=[x[0] for x in FORMATS])
def test_an_edited_file_gives_no_traceback(name, good, read, tries, request):
    good = good if isinstance(good, str) else good.read_text()
    words, path = re.findall(r"[\w.+-]+|\s+|.", good), Path(name)
    path.write_text(good)
    read(path)

    @settings(max_examples=tries * request.config.getoption("--edits"))
    @given(
        st.lists(
            st.tuples(st.sampled_from(range(len(words))), st.sampled_from(JUNK + words[:40])),
            max_size=3,
        )
    )
    def check(edits):
        path.write_text("".join((dict(enumerate(words)) | dict(edits)).values()))
        with suppress(RevizorError):
            read(path)

    check()


@pytest.mark.parametrize(
    ("name", "read"), [(x[0], x[2]) for x in FORMATS], ids=[x[0] for x in FORMATS]
)
def test_a_file_past_its_size_or_depth_is_refused(name, read):
    path = Path(name)
    path.write_bytes(b" " * ((16 << 20) + 1))
    with pytest.raises(UsageError, match="larger than the limit"):
        read(path)
    if start := {".yaml": "a: ", ".toml": "a = ", ".json": '{"a": '}.get(path.suffix):
        for depth in (33, 400_000):
            path.write_text(start + "[" * depth + "]" * depth + "}" * (start[0] == "{"))
            with pytest.raises(UsageError, match="nested more than 32 deep"):
                read(path)
