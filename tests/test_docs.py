"""The manual's commands run, and it names every flag, key and port."""

import re

import pytest
import typer
from helpers import LITMUS, ROOT, follow, undocumented, write

import revizor_rtl
from revizor_rtl import strategies
from revizor_rtl.cli.main import app
from revizor_rtl.contracts import loader
from revizor_rtl.contracts.clause import all_clauses
from revizor_rtl.contracts.contract import Property, Source
from revizor_rtl.fuzzer.campaign import config
from revizor_rtl.fuzzer.nightly import matrix
from revizor_rtl.models.rtl.manifest.interface import OPTIONAL_PORTS, REQUIRED_PORTS
from revizor_rtl.models.rtl.manifest.schema import Manifest

INDEX = ROOT / "docs/README.md"
PAGES = [ROOT / "README.md", *sorted({*(ROOT / "docs").rglob("*.md")} - {INDEX})]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def links(page):
    """Each link within the repository, as a file and an anchor, which may be empty."""
    found = re.findall(r"\]\(([\w/.-]*)(?:#([\w-]+))?\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_works_as_printed(page):
    follow(page.read_text())


def test_every_link_and_anchor_exists():
    broken = [
        f"{page.name}: {target}#{anchor}"
        for page in {*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")}
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    assert {*PAGES} - {target for target, _ in links(INDEX)} == set()


def test_every_command_and_flag_is_documented():
    commands = typer.main.get_command(app).commands
    commands = commands | commands["corpus"].commands | commands["designs"].commands
    flags = [flag for c in commands.values() for p in c.params for flag in p.opts if flag[0] == "-"]
    assert len(flags) > 30
    assert undocumented("reference/commands.md", [*commands, *flags]) == []


def test_every_json_key_is_documented():
    report = revizor_rtl.fuzz("ct-seq", seed=1, programs=100)
    (finding,) = report["findings"]
    run = revizor_rtl.run(write("p.s", "ret"), "isa", contract="ct-seq")
    keys = [*report, *report["exercised"], *finding, *revizor_rtl.reproduce(finding["path"])]
    litmus = LITMUS / "pht-bounds-check.s"
    checked = revizor_rtl.check(litmus, "ct-cond", secret=["secret"], design="baseline", prove=True)
    (leak,) = checked["leaks"]
    keys += [*checked, *checked["proof"], *leak, *leak["directives"][0], *leak["inputs"][0]]
    keys += leak["on_design"]
    page = revizor_rtl.report(finding["path"])
    why, regression = page["explanation"], revizor_rtl.regress(design="no-spec")
    keys += [
        *page,
        *why,
        *why["divergence"],
        *why["transmitter"],
        *why["control"],
        *why["listing"][0],
    ]
    keys += [*revizor_rtl.minimize(finding["path"]), *regression, *regression["cases"][0]]
    traces = revizor_rtl.traces(ROOT / "corpora/crypto/modexp.c")
    keys += [*traces, *traces["table"], *traces["table"]["kmers_size"], *traces["branches"][0]]
    fork = ROOT / "corpora/branches/fork.c"
    keys += revizor_rtl.harden(fork, "libra", output="fork.s", secret=["secret"])
    typed = revizor_rtl.typecheck(fork, secret=["secret"])
    keys += [*typed, *typed["broken"][0]]
    assert undocumented("reference/json.md", [*keys, *run, *run["trace"][0]]) == []


def test_every_json_key_of_the_stages_and_nights_is_documented():
    generated = revizor_rtl.generate(programs=1, inputs=2)
    analysed = revizor_rtl.analyse(write("c.txt", "1\n1"), write("h.txt", "1\n2"))
    (violation,) = analysed["violations"]
    rows = 'campaigns = [{ design = "no-spec", contract = "ct-seq", programs = 1 }]'
    night = revizor_rtl.nightly(write("m.toml", rows), seed=1)
    (row,) = night["campaigns"]
    keys = [*generated, *generated["cases"][0], *analysed, *violation, *violation["groups"][0]]
    assert undocumented("reference/json.md", [*keys, *night, *row, *row["problems"][0]]) == []


def test_every_configuration_key_and_function_is_documented():
    keys = [*config.Config.model_fields, *config.OLDER_KEYS, *config.OBSERVATIONS]
    keys += config.EXECUTIONS.keys() - {*all_clauses()}
    assert undocumented("reference/revizor-configuration.md", map(re.escape, keys)) == []
    tables = matrix.Matrix, matrix.Row, matrix.Regression
    keys = [key for table in tables for key in table.model_fields]
    assert undocumented("reference/matrix.md", keys) == []
    assert undocumented("reference/python.md", [*revizor_rtl.__all__, *strategies.__all__]) == []


def test_every_key_and_port_is_documented():
    schema = Manifest.model_json_schema()
    keys = [key for table in (schema, *schema["$defs"].values()) for key in table["properties"]]
    keys = undocumented("reference/designs.md", keys)
    ports = [port.replace("iobus_", "dbus_") for port in REQUIRED_PORTS | OPTIONAL_PORTS]
    assert undocumented("reference/interfaces.md", [*keys, *ports, "iobus_*"]) == []
    keys = [*loader._File.model_fields, *loader._Entry.model_fields, *loader._Class.model_fields]
    assert undocumented("reference/contracts.md", [*keys, *all_clauses(), *Property, *Source]) == []
