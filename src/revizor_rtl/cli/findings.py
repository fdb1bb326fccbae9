"""The commands for stored findings and corpora."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import revizor_rtl
from revizor_rtl.cli.calling import call, exit_code, finish
from revizor_rtl.cli.options import (
    DESIGN,
    BtuTraces,
    ConfigFile,
    Expect,
    Expectation,
    IncludeDir,
    Jobs,
    Json,
    Observers,
    Parameters,
    contract_option,
    design_option,
    repeated,
)
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.text import table

Finding = Annotated[Path, Argument(help="A finding's folder.", show_default=False)]
Corpus = Annotated[
    Path | None,
    Argument(help="A corpus's folder.  [default: the built-in one]", show_default=False),
]
OtherDesign = Annotated[str | None, design_option("Replay on another design.")]
OtherContract = Annotated[str | None, contract_option("Judge by another contract.")]
Subject = Annotated[
    Path | None, Argument(help="A finding's or a test case's folder.", show_default=False)
]
Testcase = Annotated[
    Path | None, Option("-t", "--testcase", metavar="FILE", help="Or a program, in such a folder.")
]
_FIRST = "Use only the first so many inputs."

corpus_app = typer.Typer(
    help="Keep findings as a regression corpus.", no_args_is_help=True, rich_markup_mode=None
)


def _subject(finding: Path | None, testcase: Path | None) -> Path:
    if (finding and testcase) or not (subject := finding or testcase):
        raise UsageError("give either a finding's folder, or a program with -t")
    return subject


def reproduce(
    finding: Subject = None,
    testcase: Testcase = None,
    input_files: Annotated[
        list[Path] | None,
        Option("-i", "--inputs", metavar="FILE...", help="In place of the inputs beside it."),
    ] = None,
    inputs: Annotated[int | None, Option("-n", "--num-inputs", help=_FIRST)] = None,
    config: ConfigFile = None,
    include_dir: IncludeDir = None,
    design: OtherDesign = None,
    parameters: Parameters = None,
    contract: OtherContract = None,
    observers: Observers = None,
    btu_traces: BtuTraces = None,
    expect: Expectation = Expect.NONE,
    as_json: Json = False,
) -> None:
    """Replay a finding."""
    from revizor_rtl.cli import display

    result = call(revizor_rtl.reproduce, locals(), finding=_subject(finding, testcase))
    finish(result, display.replay(result), as_json, exit_code(result["verdict"], expect))


def minimize(
    finding: Subject = None,
    testcase: Testcase = None,
    inputs: Annotated[int | None, Option("-i", "--num-inputs", help=_FIRST)] = None,
    config: ConfigFile = None,
    include_dir: IncludeDir = None,
    contract: OtherContract = None,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            "--testcase-outfile",
            help="The new folder, or a .s file for its program.  [default: FINDING-min]",
        ),
    ] = None,
    design: OtherDesign = None,
    parameters: Parameters = None,
    timeout: Annotated[
        float | None, Option(help="Keep the best so far after these seconds.  [default: 240]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Shrink a finding's program, inputs and environment."""
    from revizor_rtl.cli.display import count

    result = call(revizor_rtl.minimize, locals(), finding=_subject(finding, testcase))
    sizes = f"{count(result, 'instructions')} of {result['instructions_before']:,}"
    summary = f"{result['signature']}: {sizes}, and {count(result, 'differing_bytes')}"
    finish(result, [summary, result["path"]], as_json)


def report(
    subject: Annotated[
        Path, Argument(help="A finding, or a campaign's working directory.", show_default=False)
    ],
    output: Annotated[Path | None, Option("-o", "--output", help="The HTML file.")] = None,
    design: OtherDesign = None,
    parameters: Parameters = None,
    as_json: Json = False,
) -> None:
    """Explain a finding or a campaign, and write a page and waveforms for it."""
    from revizor_rtl.fuzzer.findings.explain.summary import annotated

    result = call(revizor_rtl.report, locals())
    lines = (
        annotated(result["explanation"], "")
        if result["explanation"]
        else [result.get("detail", "")]
    )
    finish(result, [*lines, "", result["path"], *result["waveforms"]], as_json)


def regress(
    corpus: Corpus = None,
    design: Annotated[
        str | None, design_option(f"{DESIGN}  [default: those that each case names]")
    ] = None,
    parameters: Parameters = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML too.")] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on expected leaks too.")] = False,
    update: Annotated[bool, Option("--update", help="Record what happens as expected.")] = False,
    jobs: Jobs = None,
    btu_traces: BtuTraces = None,
    expect: Expectation = Expect.NONE,
    as_json: Json = False,
) -> None:
    """Replay a corpus, each case in many environments."""
    from revizor_rtl.cli import display

    result = call(revizor_rtl.regress, locals())
    finish(result, display.regression(result), as_json, exit_code(result["verdict"], expect))


@corpus_app.command()
def add(
    finding: Finding,
    corpus: Annotated[Path, Argument(help="The corpus's folder.")] = Path("revizor-corpus"),
    name: Annotated[str | None, Option(help="The case's name.  [default: the finding's]")] = None,
    description: Annotated[str, Option(help="A comment to keep with it.", show_default=False)] = "",
    designs: Annotated[
        list[str] | None,
        repeated(
            "--design",
            metavar="D",
            help="Record this design's verdict too. If the finding's own is not built in, "
            "the first manifest stands for it.",
        ),
    ] = None,
    parameters: Parameters = None,
    btu_traces: BtuTraces = None,
    as_json: Json = False,
) -> None:
    """Minimise a finding and store it, with its verdict on each design."""
    from revizor_rtl.cli import display

    result = call(revizor_rtl.corpus_add, locals())
    finish(result, [*display.cases([result]), result["path"]], as_json)


@corpus_app.command("list")
def list_cases(corpus: Corpus = None, as_json: Json = False) -> None:
    """List a corpus's cases and their expected verdicts."""
    from revizor_rtl.cli import display

    result = call(revizor_rtl.corpus_list, locals())
    finish(result, display.cases(result["cases"]), as_json)


@corpus_app.command()
def export(
    corpus: Corpus = None,
    output: Annotated[Path, Option("-o", "--output", help="Where the images go.")] = Path(
        "revizor-export"
    ),
    design: Annotated[str, design_option("Link them for this design.")] = "baseline",
    parameters: Parameters = None,
    as_json: Json = False,
) -> None:
    """Write ELF and hex images of a corpus, a case or a finding, with their inputs."""

    result = call(revizor_rtl.corpus_export, locals())
    rows = {case["name"]: case["path"] or f"skipped: {case['detail']}" for case in result["cases"]}
    finish(result, table(rows), as_json, 0 if any(case["path"] for case in result["cases"]) else 3)
