"""Reports as text for the terminal."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from textwrap import wrap
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from revizor_rtl import results
from revizor_rtl.cli.netlist import netlist_rows
from revizor_rtl.fuzzer.findings.explain.summary import annotated
from revizor_rtl.support.text import printable, table

_LOG_SECONDS = 10  # between lines of progress, where there is no terminal to redraw


def say(message: str) -> None:
    """Under `LiveProgress`, standard error is Rich's, which obeys escape sequences."""
    print(printable(message), file=sys.stderr, flush=True)


class LiveProgress:
    """A campaign's progress on standard error, and each finding as it is saved."""

    def __init__(self) -> None:
        console = Console(file=sys.__stderr__)  # unguarded, since it moves the cursor
        self._live = Live(console=console, transient=True, auto_refresh=False)
        self._announced: int | None = None
        self._logged = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live.is_started:
            self._live.stop()

    def update(self, report: results.Campaign) -> None:
        if self._announced is None:
            say(f"Fuzzing {_design(report)} against {report['contract']}, seed {report['seed']}")
            if sys.stderr.isatty():
                self._live.start()
        for finding in report["findings"][self._announced :]:
            say(f"Found {finding['signature']} after {finding['found_at']:,} executions")
        self._announced = len(report["findings"])

        status = (
            f"{report['seconds']:.0f} s: {count(report, 'programs')}, "
            f"{count(report, 'executions')} ({_rate(report)}), {self._announced} found"
        )
        if self._live.is_started:
            self._live.update(Text(status), refresh=True)
        elif report["seconds"] >= self._logged + _LOG_SECONDS:
            self._logged = report["seconds"]
            say(status)


def columns(rows: Sequence[Sequence[str]], left: int) -> list[str]:
    """The first `left` are text, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if at < left else '>'}{width}" for at, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def count(counts: Mapping[str, object], key: str) -> str:
    """`counts[key]`, with the key as its noun."""
    noun = key if counts[key] != 1 else key.removesuffix("es" if key == "classes" else "s")
    return f"{counts[key]:,} {noun.replace('_', ' ')}"


def _rate(report: results.Campaign) -> str:
    return f"{report['executions'] / max(report['seconds'], 1e-3):,.0f}/s"


def _design(report: results.OfDesign) -> str:
    return " ".join([report["design"], *(f"{k}={v}" for k, v in report["parameters"].items())])


def _finding(finding: results.Finding) -> list[str]:
    title = f"leak, cause {finding['cause']}" if finding["kind"] == "leak" else finding["kind"]
    if finding["kind"] == "leak":
        detail = finding["stage"] or finding["primitive"]
        title += f", blame {finding['blame']}" + f" ({detail})" * bool(detail)
    repeats = f" ({finding['count']:,} times)" if finding["count"] > 1 else ""
    body = [f"    {part}" for part in finding["detail"].split("; ")]
    if (why := finding.get("explanation")) and finding["blame"] != "unknown":
        body = annotated(why, "    ")
    return ["", f"  {title}, signature {finding['signature']}{repeats}", *body]


def regression(report: results.Regression) -> list[str]:
    cases = report["cases"]
    name = max((len(case["name"]) for case in cases), default=0)
    design = max((len(case["design"]) for case in cases), default=0)
    lines = [
        f"{case['name']:{name}}  {case['design']:{design}}  "
        + (case["status"].upper() if case["failed"] else case["status"])
        + (f": {case['signature'] or case['detail']}" if case["status"] != "clean" else "")
        for case in cases
    ]
    totals = ", ".join(f"{n} {status}" for status, n in report["counts"].items() if n)
    doubt = "INCONCLUSIVE: not all that should have been replayed was. "
    return [*lines, "", doubt * (report["verdict"] == "inconclusive") + totals]


def cases(listed: Sequence[results.Case]) -> list[str]:
    def verdicts(case: results.Case) -> str:
        return ", ".join(f"{design}: {verdict}" for design, verdict in case["expected"].items())

    return table(
        {
            c["name"]: f"{c['signature']}, {c['instructions']} instructions. "
            + f"{c['description']}\n{verdicts(c)}"
            for c in listed
        }
    )


def reproduce_command(finding: results.Finding) -> str:
    words = [finding["path"], *finding.get("reproduce_flags", ())]
    shortened = (_short(word) if word.startswith("/") else word for word in words)
    return f"revizor reproduce {' '.join(map(_quoted, shortened))}"


def _quoted(word: str) -> str:
    """For a shell, also if it cannot be printed as it is."""
    if printable(word) == word:
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(word)) + "'"


def _short(path: str) -> str:
    return min(path, os.path.relpath(path), key=len)


def inference(report: results.Inference) -> list[str]:
    head = f"INFERRED: {_short(report['path'])}, for {_design(report)}"
    classes = [("Class", "Instructions", "Unsafe operands", "Extra cycles")]
    for number, row in enumerate(report["classes"], 1):
        cells = wrap(", ".join(row["instructions"]), 40), row["unsafe"] or ["none"]
        classes += zip_longest([str(number)], *cells, [str(row["cycles"])], fillvalue="")
    parts = [
        (f"{', '.join(atom['of']) or 'all'}: {atom['text']}", atom["witness"])
        for atom in report["atoms"]
    ]
    parts += [(f"speculation: {one['clause']}", one["witness"]) for one in report["clauses"]]
    parts += [("UNEXPLAINED", report["unexplained"])] * bool(report["unexplained"])
    exposed = [(what, _short(path) if path else "none was found") for what, path in parts]
    rows = {
        "ran": f"{count(report, 'executions')} and {count(report, 'rounds')} of fitting in "
        f"{report['seconds']:.0f} s",
        "survived": f"the last {report['survived']:,} executions. This is evidence, not proof.",
        "observers": ", ".join(report["observers"]),
        "left out": ", ".join(report["excluded"]) or "nothing",
        "seed": str(report["seed"]),
    }
    blocks = columns(classes, 3), columns([("Exposed", "Witness"), *exposed], 2), table(rows)
    lines = [f"  {line}".rstrip() for block in blocks for line in ("", *block)]
    return [f"INCONCLUSIVE: {report['reason']}" if report["reason"] else head, *lines]


def _headline(
    report: results.Judgement, has_accepted: bool = False, secrets: Sequence[str] = ()
) -> str:
    design, contract = _design(report), report["contract"]
    if report["verdict"] == "inconclusive":
        return f"INCONCLUSIVE: {report['reason']}"
    if report["verdict"] == "none":
        if has_accepted:
            return f"NOTHING NEW: {design} kept {contract}, but for the accepted leaks"
        if secrets:
            return f"NOTHING FOUND: {', '.join(secrets)} never showed on {design}"
        return f"NOTHING FOUND: {design} kept {contract}"
    blamed = {finding["blame"] for finding in report["findings"] if finding["kind"] == "leak"}
    if "hardware" in blamed:
        return f"VIOLATION: {design} breaks {contract}"
    if "software" in blamed:
        return f"VIOLATION: the program breaks {contract}, and its secrets show on {design}"
    if blamed:
        return (
            f"VIOLATION: {design} tells two inputs apart, and it is not clear whose fault that is"
        )
    if all(finding["kind"] == "stop" for finding in report["findings"]):
        return f"VIOLATION: {design} stops the simulation"
    return f"VIOLATION: {design} does not compute what the ISA model does"


def _counts(counts: Mapping[str, int]) -> str:
    items = ", ".join(f"{name}:_{n:,}" for name, n in counts.items())
    return "\n".join(wrap(items, 84)).replace("_", " ")


def campaign(report: results.Campaign) -> list[str]:
    lines = [_headline(report, bool(report["accepted"]), report["secrets"])]
    for finding in report["findings"]:
        lines += [*_finding(finding), f"    {reproduce_command(finding)}"]

    exercised = report["exercised"]
    share = report["compared"] / max(report["executions"], 1)
    squashes = "not reported by this design"
    if exercised["squashes"] is not None:
        squashes = ", ".join(f"{cause} {n:,}" for cause, n in exercised["squashes"].items())
    offsets = exercised["offsets"] if any(exercised["offsets"].values()) else {}
    depths = {str(n): classes for n, classes in enumerate(exercised["depths"], 1) if classes}
    rows = {
        "ran": f"{count(report, 'programs')}, {count(report, 'executions')} and "
        f"{count(report, 'cycles')} in {report['seconds']:.1f} s ({_rate(report)})",
        "compared": f"{report['compared']:,} executions ({share:.1%}) in "
        f"{count(exercised, 'classes')}",
        "exercised": f"{len(exercised['instructions'])} kinds of instruction, "
        f"{count(exercised, 'training_runs')}, {count(exercised, 'traps')}"
        + f", {count(exercised, 'interrupts')}"
        * bool(exercised["interrupts"]),
        "squashes": squashes or "none",
        "events": _counts(exercised["events"]),
        "offsets": _counts(offsets)
        and f"classes whose members took different ones\n{_counts(offsets)}",
        "depths": _counts(depths)
        and f"classes whose secure jumps had different outcomes, by depth\n{_counts(depths)}",
        "engine": ", ".join(
            [report["engine"]]
            + [count(exercised, "features")] * bool(exercised["features"])
            + [f"{exercised['solved']:,} inputs solved for"] * bool(exercised["solved"])
        ),
        **(netlist_rows(report["netlist"]) if report["netlist"] else {}),
        "profile": report["profile"] or "",
        "observers": ", ".join(report["observers"]),
        "left out": ", ".join(report["excluded"]) or "nothing",
        "seed": str(report["seed"]),
    }
    if report["accepted"]:
        rows["accepted"] = "\n".join(f"{name} {n:,}" for name, n in report["accepted"].items())
    if report["interrupted"]:
        rows["to go on"] = "run it again with --resume"
    if report["lost"]:
        rows["lost"] = "\n".join(report["lost"])
    if not report["snapshots"]:
        rows["note"] = "snapshots do not work on this design, so each run started from reset"
    if report["silent"]:
        rows["observers"] += f" ({', '.join(report['silent'])} saw nothing)"
    if report["discarded"]:
        rows["compared"] += f"; {report['discarded']:,} pairs differ on the contract's longer paths"
    return [*lines, "", *table({name: text for name, text in rows.items() if text}, "  ")]


def analysis(report: results.Analysis) -> list[str]:
    head = {
        "violation": "VIOLATION: inputs with equal contract traces have different hardware traces",
        "none": "NOTHING FOUND: equal contract traces have equal hardware traces",
        "inconclusive": f"INCONCLUSIVE: {report['reason']}",
    }
    lines = [head[report["verdict"]]]
    for violation in report["violations"]:
        lines += ["", f"  contract trace {violation['ctrace']}"]
        lines += [
            f"    hardware trace {group['htrace']}: inputs {', '.join(map(str, group['inputs']))}"
            for group in violation["groups"]
        ]
    totals = f"{report['compared']:,} of {count(report, 'inputs')} in {count(report, 'classes')}"
    return [*lines, "", f"  compared  {totals}; {report['ignored']:,} ignored for a trace of 0"]


def replay(report: results.Replay) -> list[str]:
    lines = [_headline(report)]
    if report["verdict"] == "none":
        lines = [f"NOT REPRODUCED on {_design(report)}: {report['reason']}"]
    lines += [line for finding in report["findings"] for line in _finding(finding)]
    rows = {"observers": ", ".join(report["observers"])}
    if report["rtl_changed"]:
        rows["note"] = "the RTL is not the one that this was found on"
    return [*lines, "", *table(rows, "  ")]


def execution(report: results.Run) -> list[str]:
    lines = [
        f"{event['pc']:08x}  {'  ' * event['depth']}{event['source']} {event['value']:#x}"
        for event in report.get("trace", ())
    ]
    cycles = "" if report["cycles"] is None else f" in {count(report, 'cycles')}"
    length = count(report, "instructions") + cycles
    ending = f"ended by {report['trap']}" if report["trap"] else "returned"
    lines.append(f"{report['design']}: {report['entry']} {ending} after {length}")
    cells = [f"{name:>4} {value:#010x}" for name, value in report["registers"].items()]
    lines += ["  ".join(cells[row : row + 4]) for row in range(0, len(cells), 4)]
    for name, digits in report["memory"].items():
        lines += [f"{name}:", *(f"  {digits[at : at + 64]}" for at in range(0, len(digits), 64))]
    return lines + [f"MISMATCH: {mismatch}" for mismatch in report["mismatches"]]


def health(checks: Sequence[results.Tool]) -> list[str]:
    def state(check: results.Tool) -> str:
        return "ok" if check["ok"] else "absent" if check["optional"] else "MISSING"

    return table({f"{state(check):7}  {check['name']}": check["detail"] for check in checks})
