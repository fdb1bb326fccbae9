"""The commands for a user's own core."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from textwrap import fill
from typing import Annotated

import typer
from typer import Argument, Option

import revizor_rtl
from revizor_rtl.cli.calling import INCONCLUSIVE, call, exit_code, finish
from revizor_rtl.cli.options import (
    DESIGN,
    Exclude,
    Expect,
    Expectation,
    Folder,
    Include,
    Jobs,
    Json,
    Observers,
    Parameters,
    Seed,
    repeated,
)
from revizor_rtl.support.text import table

designs_app = typer.Typer(rich_markup_mode=None)


@designs_app.callback(invoke_without_command=True)
def designs(context: typer.Context, as_json: Json = False) -> None:
    """List the built-in designs, or attach your own."""
    if context.invoked_subcommand is None:
        from revizor_rtl.models.rtl.manifest.design import builtin_designs, load_manifest

        listed = {name: load_manifest(name).description for name in builtin_designs()}
        finish({"designs": listed}, table(listed), as_json)


@designs_app.command()
def init(
    sources: Annotated[list[str], Argument(help="Verilog files, or .f lists.", show_default=False)],
    top: Annotated[str | None, Option(metavar="MODULE", help="The core's own module.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="The manifest.  [default: MODULE.toml]")
    ] = None,
    include_dirs: Annotated[
        list[str] | None, repeated("-I", metavar="FOLDER", help="Look for files here too.")
    ] = None,
    defines: Annotated[
        list[str] | None, repeated("-D", metavar="NAME[=VALUE]", help="Define a macro.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Draft a manifest from a core's ports."""

    report = call(
        revizor_rtl.designs_init,
        locals(),
        defines=dict(define.partition("=")[::2] for define in defines or ()),
    )
    notes = [
        fill(note, 98, initial_indent="  - ", subsequent_indent="    ") for note in report["notes"]
    ]
    step = f"Read it, and then run: revizor designs test {shlex.quote(report['path'])}"
    finish(report, [f"Wrote {report['path']}, for {report['top']}", *notes, step], as_json)


@designs_app.command()
def test(
    design: Annotated[str, Argument(help=DESIGN, show_default=False)],
    parameters: Parameters = None,
    working_dir: Folder = Path("revizor-findings"),
    jobs: Annotated[
        int | None, Option("-j", "--jobs", help="Files to compile at once.  [default: all cores]")
    ] = None,
    expect: Expectation = Expect.NONE,
    as_json: Json = False,
) -> None:
    """Check a design's reset, buses, determinism, results and observers."""

    def show(one: Mapping[str, str]) -> None:
        head = f"{one['status'].replace('failed', 'FAILED'):7}  {one['name']:18}"
        text = "\n".join(fill(line, 72) for line in (one["detail"], *one["hint"].splitlines()))
        print(
            *table({head: text}), sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True
        )

    report = call(revizor_rtl.designs_test, locals(), watch=show)
    failed = sum(one["status"] == "failed" for one in report["checks"])
    lines = [
        f"{failed} of {len(report['checks'])} checks failed." if failed else "No check failed."
    ]
    lines += [
        f"The first failure's bus log and waveform are in {x}" for x in [report["evidence"]] if x
    ]
    finish(report, lines, as_json, exit_code(report["verdict"], expect))


def infer(
    design: Annotated[str, Option(metavar="D", help=DESIGN, show_default=False)],
    output: Annotated[
        Path, Option("-o", "--output", help="The contract's YAML file.", show_default=False)
    ],
    parameters: Parameters = None,
    observers: Observers = None,
    include: Include = None,
    exclude: Exclude = None,
    executions: Annotated[
        int | None, Option(help="How many the contract must survive.  [default: 100000]")
    ] = None,
    timeout: Annotated[
        float | None, Option(help="Give up after this many seconds.  [default: 1800]")
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    working_dir: Folder = Path("revizor-findings"),
    as_json: Json = False,
) -> None:
    """Find the most precise contract that a design seems to keep."""
    from revizor_rtl.cli import display

    report = call(revizor_rtl.infer, locals())
    finish(report, display.inference(report), as_json, INCONCLUSIVE * bool(report["reason"]))
