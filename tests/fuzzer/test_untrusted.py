"""A finding, a test case or a corpus is data: it runs no command, and reads only its folder."""

import json
import os
import shlex
import shutil
from dataclasses import make_dataclass
from pathlib import Path

import pytest
from helpers import ROOT, revizor, revizor_json, target, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Finding
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.models.rtl.build.verilator import Verilator
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.support.folders import write_file, write_folder

FORMATS = ROOT / "tests/formats"


def copied(name, to="mail"):
    return Path(shutil.copytree(FORMATS / name, to))


@pytest.fixture
def no_verilator(monkeypatch):
    monkeypatch.setattr(Verilator, "run", lambda *_: pytest.fail("Verilator was run"))


@pytest.mark.parametrize(
    "line",
    [
        'sources = ["core.v"]',
        '"Verilator-Flags" = ["--pipe-filter", "./filter"]',
        'dpi_sources = ["dpi.c"]',
        'include_dirs = ["."]',
        'checkout = "."',
        'top = "other"',
        'defines.DEBUG = "$finish"',
        'tie_offs.irq = "$random"',
        'observe.timing = "other"',
        'reset.port = "other"',
        'options = ["other"]',
        "stubs.setup = '.include \"../private\"'",
        "isa.Barrier = '.incbin \"../private\"'",
        "parameters.ENABLE_MUL = '\"../private\"'",
        'extends = "../mine.toml"',
    ],
)
def test_a_stored_manifest_only_configures_a_built_in_design(no_verilator, line):
    write("mine.toml", 'extends = "picorv32"')
    text = line + '\nextends = "picorv32"' * (not line.startswith("extends"))
    write(copied("finding-v1-parameters") / "design.toml", text)
    write(copied("test-case-v1", "case") / "design-picorv32.toml", text)
    for open_it in (revizor_rtl.reproduce, revizor_rtl.minimize, revizor_rtl.corpus_add):
        with pytest.raises(UsageError, match=r"is not built in\n.*--design"):
            open_it("mail")
    for open_it, folder in ((revizor_rtl.report, "mail"), (revizor_rtl.reproduce, "case")):
        with pytest.raises(UsageError, match=r"is not built in\n.*--design"):
            open_it(folder)


def test_a_corpus_names_no_manifest_and_gives_no_string(no_verilator):
    write("mine.toml", 'extends = "picorv32"')
    case = copied("corpus-v1/shift")
    write(case / "case.yaml", "expected: {mine.toml: leak, 'picorv32 ENABLE_MUL=\"x\"': leak}")
    assert revizor_rtl.regress(case)["counts"]["skipped"] == 2
    summary = json.loads((case / "finding.json").read_text())
    for change in ({"design": "mine.toml"}, {"design": "picorv32", "parameters": {"A": '"x"'}}):
        write(case / "finding.json", json.dumps(summary | change))
        with pytest.raises(UsageError, match="is not built in"):
            revizor_rtl.reproduce(case)


@pytest.mark.parametrize(
    "lines",
    [
        '.incbin "{}"',
        'x: .INCBIN"{}"',
        '".incbin" "{}"',
        '.include "{}"',
        '.macro m a, b\n.\\a\\b "{}"\n.endm\nm inc, bin',
        '.irp a, bin\n.inc\\a "{}"\n.endr',
        '.irpc a, b\n.inc\\a\\()in "{}"\n.endr',
        '.rep 1\n.inc\\()bin "{}"\n.endr',
    ],
)
def test_a_stored_program_reads_no_file(lines):
    private, program = write("private", ".word 0x5ec4e7\n"), copied("corpus-v1/shift") / "program.s"
    write(program, program.read_text() + lines.format(private))
    contents = b"".join(one.content for one in load_program(program, named=["sandbox"]).data)
    assert b"0x5ec4e7" in contents or b"\xe7\xc4\x5e" in contents  # as the user's own, it may
    for open_it in (revizor_rtl.reproduce, revizor_rtl.regress):
        with pytest.raises(UsageError, match=r"program.s:\d+: .* may not read other files"):
            open_it("mail")


def test_without_strings_macros_work_and_cannot_name_a_file():
    private, program = write("private", "text"), copied("corpus-v1/shift") / "program.s"
    text = program.read_text()
    write(program, text + "main.include:\n.rept 2\n.word 1\n.endr")
    storage.load_finding(Path("mail"))
    write(program, text + f".altmacro\n.macro m a\n.incbin a\n.endm\nm <{private}>")
    with pytest.raises(UsageError, match="expected string"):
        storage.load_finding(Path("mail"))


@pytest.mark.parametrize("name", ["other.S", "other.c"])
def test_a_stored_program_is_not_preprocessed(name):
    write("private", "a private line")
    program = write(copied("test-case-v1") / name, '#include "../private"')
    with pytest.raises(UsageError, match="plain assembly or an ELF file"):
        revizor_rtl.reproduce(program)


def test_a_program_names_no_library_to_the_linker():
    private, program = write("private", "a private line"), copied("corpus-v1/shift") / "program.s"
    section = f'.section .deplibs, "MS", @llvm_dependent_libraries, 1\n.asciz "{private}"'
    write(program, program.read_text() + section)
    assert storage.load_finding(Path("mail")).witness.instructions == 2


@pytest.mark.parametrize("fixture", ["finding-v1", "test-case-v1", "corpus-v1/shift"])
def test_no_link_leads_out_of_the_folder(no_verilator, fixture):
    folder = copied(fixture)
    open_it = revizor_rtl.regress if "corpus" in fixture else revizor_rtl.reproduce
    for file in sorted(folder.iterdir()):
        file.symlink_to(file.rename("outside").absolute())
        with pytest.raises(UsageError, match=f"{file.name}: it is a link that leads out"):
            open_it(folder)
        Path("outside").replace(file)


def test_a_case_is_in_its_corpus_and_a_pipe_is_not_waited_for():
    Path("corpus").mkdir()
    Path("corpus/case").symlink_to(copied("corpus-v1/shift").absolute())
    with pytest.raises(UsageError, match="leads out"):
        revizor_rtl.regress("corpus")
    Path("mail/input-a.json").unlink()
    os.mkfifo("mail/input-a.json")
    with pytest.raises(UsageError, match="is a pipe"):
        revizor_rtl.reproduce("corpus/case")


def test_nothing_is_written_through_a_link():
    own, folder = write("own", "mine"), copied("corpus-v1/shift")
    for name in ("report.html", f".report.html-{os.getpid()}"):
        (folder / name).symlink_to(own)
    (folder / f".new.{os.getpid()}").symlink_to(own.parent)
    write_file(folder / "report.html", "page")
    write_folder(folder / "new", {"own": "theirs"})
    assert (own.read_text(), (folder / "new/own").read_text()) == ("mine", "theirs")


def test_a_finding_uses_the_checkout_that_it_is_run_in(monkeypatch):
    Path("the original").mkdir()
    monkeypatch.chdir("the original")
    shutil.copy(*load_design("picorv32").sources, "core.v")
    write("my core.toml", 'extends = "picorv32"\nsources = ["core.v"]')
    done = revizor("fuzz", "--design", "my core.toml", "-G", "ENABLE_COUNTERS=1", "--seed", "1")
    (line,) = (line for line in done.stdout.splitlines() if "revizor reproduce" in line)
    _, *command = shlex.split(line)
    code, report = revizor_json(*command)
    assert (code, report["parameters"], report["rtl_changed"]) == (1, {"ENABLE_COUNTERS": 1}, False)

    monkeypatch.chdir(shutil.copytree(".", Path("../the copy").resolve()))
    write("core.v", "not Verilog")
    assert "the RTL does not compile" in revizor(*command).stderr
    done = revizor(*command[:2])
    assert (done.returncode, "--design" in done.stderr) == (2, True)


def test_a_finding_cannot_blame_one_built_in_design_for_another():
    summary = copied("finding-v1-parameters") / "finding.json"
    write(summary, summary.read_text().replace('"picorv32"', '"no-spec"'))
    assert revizor_rtl.reproduce("mail")["design"] == "picorv32"


def test_only_the_fields_that_a_summary_has_are_stored():
    wider = make_dataclass("Wider", [("extra", str, "x")], bases=(Diagnosis,), frozen=True)
    witness = storage.load_finding(FORMATS / "corpus-v1/shift").witness
    recipe = Recipe(target("picorv32"), load_contract("ct-seq"), Features.select(), 1)
    files = storage.finding_files(Finding(witness, wider("leak", "why"), 0, 0), recipe)
    assert storage.load_summary(write_folder(Path("found").absolute(), files)).detail == "why"
