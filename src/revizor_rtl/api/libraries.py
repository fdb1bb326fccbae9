"""`check_all`: every function of a policy file, in every build."""

import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.api.checking import check
from revizor_rtl.fuzzer.findings.corpus.junit import Test
from revizor_rtl.fuzzer.findings.corpus.junit import junit as junit_xml
from revizor_rtl.fuzzer.harness.loading import compile_ahead
from revizor_rtl.fuzzer.libraries import sarif as sarif_json
from revizor_rtl.fuzzer.libraries.policy_file import Job, read_jobs
from revizor_rtl.fuzzer.workers.pool import run_all
from revizor_rtl.models.isa.program.exposure import checked_contract
from revizor_rtl.models.isa.program.items import split
from revizor_rtl.models.isa.program.options import ProgramOptions
from revizor_rtl.models.isa.toolchain.project import reusing_objects
from revizor_rtl.support.arguments import check_range, picked
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import RevizorError
from revizor_rtl.support.folders import check_output, write_file
from revizor_rtl.support.programs import usable_cores


def check_all(
    policy: str | Path,
    *,
    root: str | Path | None = None,
    only: Iterable[str] = (),
    compilers: Iterable[str] = (),
    levels: Iterable[str] = (),
    isas: Iterable[str] = (),
    jobs: int | None = None,
    junit: str | Path | None = None,
    sarif: str | Path | None = None,
    progress: Progress = quiet,
) -> results.Checks:
    """Check each function of a policy file, with each compiler, level and instruction set."""
    check_range("--jobs", jobs, 1, 1024)
    for output, suffixes in ((junit, (".xml",)), (sarif, (".sarif", ".json"))):
        if output:
            check_output(Path(output), suffixes)
    started, path = time.monotonic(), Path(policy)
    sweep = {"compilers": split(compilers), "levels": split(levels), "isas": split(isas)}
    wanted = read_jobs(path, Path(root) if root else None, split(only), **sweep)
    options = [_options(job, path) for job in wanted]

    answers: list[results.Check | RevizorError | None] = []
    for build in dict.fromkeys(job.build for job in wanted):
        own = [(job, x) for job, x in zip(wanted, options, strict=True) if job.build == build]
        progress(f"Checking {len(own)} function{'s' * bool(own[1:])} with {build}")
        with reusing_objects():
            for job, given in own:
                compile_ahead(given, checked_contract(job.arguments["contract"]))
            calls = [partial(check, **job.arguments) for job, _ in own]
            answers += run_all(calls, jobs or usable_cores())

    rows = [*map(_row, wanted, answers)]
    if junit:
        write_file(Path(junit), junit_xml("revizor check-all", map(_test, rows)))
    if sarif:  # a leak that is expected is no news
        folders = sarif_json.source_folders(options[0].sources)
        news = (row["check"] for row in rows if row["check"] and row["expect"] != "leak")
        write_file(Path(sarif), sarif_json.sarif((one, folders) for one in news))
    outcomes = {_test(row).outcome for row in rows}
    verdict: results.Verdict = "inconclusive" if "error" in outcomes else "none"
    seconds = round(time.monotonic() - started, 3)
    return {
        "verdict": "violation" if "failure" in outcomes else verdict,
        "checks": rows,
        "seconds": seconds,
    }


def _options(job: Job, path: Path) -> ProgramOptions:
    try:
        options = picked(ProgramOptions, job.arguments)
        options.policy.require_secret()
    except RevizorError as error:
        raise error.within(f"{path}: {job.name}") from None
    return options


def _row(job: Job, answer: results.Check | RevizorError | None) -> results.FunctionCheck:
    report = answer if isinstance(answer, dict) else None
    reason = str(answer) if report is None else report["reason"]
    if report and report["leaks"]:
        reason = "at " + ", ".join([*dict.fromkeys(x["location"] for x in report["leaks"])][:4])
    verdict = report["verdict"] if report else "error"
    return {
        "name": job.name,
        "build": job.build,
        "expect": job.expect,
        "verdict": verdict,
        "reason": reason,
        "check": report,
    }


def _test(row: results.FunctionCheck) -> Test:
    is_decided, report = row["verdict"] in ("secure", "leak"), row["check"]
    outcome = "failure" * (row["verdict"] != row["expect"]) if is_decided else "error"
    message = (
        f"{row['verdict']} {row['reason']}".strip()
        + f", where {row['expect']} was expected" * bool(outcome)
    )
    facts = [*report["built"], *report["bounds"], *report["assumed"]] if report else []
    seconds = report["seconds"] if report else 0
    return Test(row["build"], row["name"], outcome, message, "\n".join([message, *facts]), seconds)
