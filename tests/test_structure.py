"""The source keeps to its extension points."""

import re

from helpers import ROOT

from revizor_rtl.contracts.clause import all_clauses


def naming(pattern, *folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    sources = (path for path in paths if path.suffix in (".py", ".cpp", ".h"))
    return [str(x.relative_to(ROOT)) for x in sources if re.search(pattern, x.read_text())]


def test_only_the_public_interface_names_a_defence():
    found = naming(r"(?i)\b(cassandra|libra|sempe|serberus)\b", "fuzzer", "oracles", "src")
    assert 0 < len(found) <= 6
    assert [path for path in found if not path.startswith("src/")] == []


def test_neither_the_fuzzer_nor_an_oracle_imports_a_clause():
    assert len(all_clauses()) >= 7
    assert naming(r"contracts\.clauses", "defences")
    assert naming(r"contracts\.clauses", "fuzzer", "oracles", "models") == []


def test_a_mnemonic_is_spelled_out_once():
    folders = "contracts", "defences", "fuzzer", "hardening", "models", "oracles", "src"
    assert naming("mulhsu", *folders) == ["models/isa/spec/extensions/m.py"]


def test_the_page_on_extending_quotes_the_source():
    page = (ROOT / "docs/extending.md").read_text()
    quoted = re.findall(r"<!-- from: (\S+) -->\n```\w+\n(.*?)```", page, re.S)
    assert len(quoted) >= 3
    assert [name for name, text in quoted if text.strip() not in (ROOT / name).read_text()] == []
