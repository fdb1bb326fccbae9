"""`revizor check-all`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import revizor_rtl
from revizor_rtl.cli.calling import call, exit_code, finish
from revizor_rtl.cli.options import Expect, Jobs, Json, Sarif, repeated


def check_all(
    policy: Annotated[Path, Argument(help="A policy file, in TOML.", show_default=False)],
    root: Annotated[
        Path | None, Option(metavar="FOLDER", help="The library's.  [default: the policy file's]")
    ] = None,
    only: Annotated[
        list[str] | None, repeated("--only", metavar="NAME", help="Check just this function.")
    ] = None,
    compilers: Annotated[
        list[str] | None, repeated("--cc", metavar="COMPILER", help="Replace its compilers.")
    ] = None,
    levels: Annotated[
        list[str] | None, repeated("-O", metavar="LEVEL", help="Replace its optimisation levels.")
    ] = None,
    isas: Annotated[
        list[str] | None, repeated("--isa", metavar="ISA", help="Replace its instruction sets.")
    ] = None,
    jobs: Jobs = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML too.")] = None,
    sarif: Sarif = None,
    as_json: Json = False,
) -> None:
    """Check a library's functions by a policy file, with several compilers and levels."""
    report = call(revizor_rtl.check_all, locals())
    rows = report["checks"]
    unexpected = [row for row in rows if row["verdict"] != row["expect"]]
    head = {"none": "AS EXPECTED", "violation": "NOT AS EXPECTED", "inconclusive": "UNDECIDED"}
    lines = [f"{head[report['verdict']]}: {len(unexpected) or len(rows)} of {len(rows)} checks"]
    width = max(len(row["name"]) for row in rows)
    for build in dict.fromkeys(row["build"] for row in rows):
        own = [row for row in rows if row["build"] == build]
        built = (how for row in own if row["check"] for how in row["check"]["built"][:1])
        lines += ["", f"  {next(built, build)}"]
        for row in own:
            check, mark = row["check"], "!" if row in unexpected else " "
            took = f"{check['seconds']:5.1f} s" if check else " " * 7
            said = row["reason"].partition("\n")[0] or "; ".join(check["bounds"] if check else ())
            lines.append(
                f"  {mark} {row['name']:{width}}  {row['verdict']:7}  {took}  {said}".rstrip()
            )
    finish(report, lines, as_json, exit_code(report["verdict"], Expect.NONE))
