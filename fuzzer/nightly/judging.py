"""Whether a row of the matrix has passed."""

from collections.abc import Sequence

from revizor_rtl import results
from revizor_rtl.fuzzer.findings.corpus.regress import worst
from revizor_rtl.fuzzer.nightly.matrix import Row
from revizor_rtl.results import Verdict

NEW, MISSED, THIN, BROKEN = "new signature", "not caught", "compared too little", "failed to run"
HURRIED = "lacked time"
_VERDICTS: dict[str, Verdict] = {NEW: "violation", MISSED: "violation"}
_LEAST_SHARE = 0.5  # of the executions, compared


def problem(kind: str, detail: str) -> results.Problem:
    return {"kind": kind, "detail": detail}


def verdict(problems: Sequence[results.Problem]) -> Verdict:
    return worst([_VERDICTS.get(one["kind"], "inconclusive") for one in problems])


def signatures(report: results.Campaign) -> dict[str, int]:
    found = {finding["signature"]: finding["count"] for finding in report["findings"]}
    return dict(sorted((found | report["accepted"]).items()))


def new_findings(row: Row, report: results.Campaign) -> list[results.Finding]:
    return [one for one in report["findings"] if row.is_new(one["signature"], one["kind"])]


def problems(
    row: Row, report: results.Campaign, doubt: str, least: int, is_hurried: bool
) -> Sequence[results.Problem]:
    """`doubt` is the campaign's, and `least` the executions that it had to compare.

    That a leak was not caught says nothing about the design, if it was hardly looked for.
    """
    found = [problem(NEW, f"{x['signature']}: {x['detail']}") for x in new_findings(row, report)]
    if report["error"] or report["interrupted"]:
        return [*found, problem(BROKEN, report["error"] or "it was interrupted")]
    executions, compared = report["executions"], report["compared"]
    why = HURRIED if is_hurried else THIN if compared < least else MISSED
    for pattern in row.missed(signatures(report)):
        found.append(problem(why, f"no {pattern} in {executions:,} executions"))
    if row.control:
        return found
    if doubt:
        found.append(problem(THIN, doubt))
    elif compared < (needed := max(least, int(_LEAST_SHARE * executions))):
        found.append(problem(THIN, f"{compared:,} executions, and it needs {needed:,}"))
    return found
