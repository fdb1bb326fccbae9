"""A night's report as text, Markdown, JUnit XML and a page."""

import json
import re
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.fuzzer.findings.corpus.junit import OUTCOMES, Test, junit, of_regression
from revizor_rtl.fuzzer.findings.explain.html import render
from revizor_rtl.fuzzer.findings.explain.summary import annotated
from revizor_rtl.support.folders import write_file
from revizor_rtl.support.text import printable, table

VERSION = 1
PAGE, MARKDOWN, JUNIT, RECORD = "index.html", "summary.md", "junit.xml", "nightly.json"
FILES = PAGE, MARKDOWN, JUNIT, RECORD
_RESULTS = {"violation": "failed", "inconclusive": "inconclusive"}


def headline(night: results.Nightly) -> str:
    rows, cases = night["campaigns"], night["regressions"]["cases"]
    totals = [
        ([x["failed"] for x in rows], "campaigns"),
        ([x["failed"] for x in cases], "regressions"),
    ]
    if night["verdict"] == "none":
        return "PASSED: " + " and ".join(f"{len(these)} {noun}" for these, noun in totals)
    failures = (f"{sum(these)} of {len(these)} {noun}" for these, noun in totals)
    result, what = _RESULTS[night["verdict"]].upper(), " and ".join(failures)
    what += " gave no verdict" * (night["verdict"] == "inconclusive")
    return f"{'INTERRUPTED, and ' * night['interrupted']}{result}: {what}"


def outcome(row: results.NightlyCampaign) -> str:
    """In one line."""
    seen = ", ".join(row["signatures"]) or "nothing"
    kinds = ", ".join(dict.fromkeys(problem["kind"] for problem in row["problems"]))
    result = f"{_RESULTS[row['verdict']].upper()} ({kinds})" if row["failed"] else "ok"
    return f"{result}: {seen} in {row['executions']:,} executions, {row['compared']:,} compared"


def evidence(row: results.NightlyCampaign) -> str:
    """What went wrong, and for each new finding its listing and its folder."""
    lines = [f"{problem['kind']}: {problem['detail']}" for problem in row["problems"]]
    for finding in row["findings"]:
        if (why := finding.get("explanation")) and finding["blame"] != "unknown":
            lines += ["", *annotated(why, "  ")]
        lines += ["", f"  The finding is {finding['path']}, of seed {row['seed']}."]
    return "\n".join(lines)


def _failures(night: results.Nightly) -> dict[str, str]:
    """Campaigns that failed in the same words stand together."""
    names: dict[str, list[str]] = {}
    for row in night["campaigns"]:
        if row["failed"]:
            names.setdefault(evidence(row), []).append(row["name"])
    failures = {
        f"{first}{f' and {len(others)} more' * bool(others)}": text
        for text, (first, *others) in names.items()
    }
    cases = (case for case in night["regressions"]["cases"] if case["failed"])
    return failures | {
        f"{case['name']} on {case['design']}": f"{case['status']}: {case['detail']}"
        for case in cases
    }


def _ran(night: results.Nightly) -> str:
    executions = sum(row["executions"] for row in night["campaigns"])
    seconds = f"{night['seconds']:,.0f} s of {night['budget']:,.0f}"
    return f"{executions:,} executions in {seconds} from {night['started']}, seed {night['seed']}"


def plain(night: results.Nightly) -> list[str]:
    lines = [headline(night)]
    for name, text in _failures(night).items():
        lines += ["", name, *(f"  {line}".rstrip() for line in text.split("\n"))]
    return [*lines, "", *table({"ran": _ran(night), "reports": night["path"]}, "  ")]


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#$@]", r"\\\g<0>", " ".join(text.split()))


def markdown(night: results.Nightly) -> str:
    lines = [f"# {headline(night)}", "", f"{_ran(night)}."]
    for name, text in _failures(night).items():
        lines += ["", f"## {_escaped(name)}", "", *(f"    {x}".rstrip() for x in text.splitlines())]
    lines += ["", "## Campaigns", ""]
    lines += ["| Campaign | Result | Executions | Compared | Seconds | Signatures |"]
    lines += ["| --- | --- | ---: | ---: | ---: | --- |"]
    for row in night["campaigns"]:
        numbers = (f"{round(x):,}" for x in (row["executions"], row["compared"], row["seconds"]))
        result = f"**{_RESULTS[row['verdict']]}**" if row["failed"] else "ok"
        seen = ", ".join(row["signatures"])
        lines.append(f"| {' | '.join([_escaped(row['name']), result, *numbers, _escaped(seen)])} |")
    counts = [f"{n} {status}" for status, n in night["regressions"]["counts"].items() if n]
    return "\n".join([*lines, "", f"Regressions: {', '.join(counts) or 'none'}.", ""])


def write_reports(night: results.Nightly, folder: Path) -> None:
    def test(row: results.NightlyCampaign) -> Test:
        message = "; ".join(f"{x['kind']}: {x['detail']}" for x in row["problems"])
        output = f"{outcome(row)}\n{evidence(row)}".strip()
        return Test(
            "campaigns", row["name"], OUTCOMES[row["verdict"]], message, output, row["seconds"]
        )

    tests = [*map(test, night["campaigns"]), *of_regression(night["regressions"])]
    write_file(folder / JUNIT, junit("revizor nightly", tests))
    write_file(folder / MARKDOWN, printable(markdown(night)))
    write_file(folder / RECORD, json.dumps({"version": VERSION, **night}, indent=1) + "\n")
    values = {"night": night, "ran": _ran(night), "failures": _failures(night)}
    write_file(folder / PAGE, render("nightly", title=headline(night), **values))
