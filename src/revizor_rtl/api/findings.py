"""`reproduce` and `minimize`: what can be done with a stored finding."""

from collections.abc import Iterable
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.fuzzer.campaign import reports
from revizor_rtl.fuzzer.campaign.plan import config_of
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.minimiser.data import differences
from revizor_rtl.fuzzer.findings.minimiser.minimise import MOST_SECONDS
from revizor_rtl.fuzzer.harness.replay import replay
from revizor_rtl.fuzzer.stored.opened import Opened
from revizor_rtl.models.rtl.manifest.design import Parameters, with_btu_traces
from revizor_rtl.support.arguments import check_range, check_seconds
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.folders import check_output, check_writable, write_file, write_folder

_ASSEMBLY = (".s", ".asm")


def reproduce(
    finding: str | Path,
    *,
    design: str | Path | None = None,
    parameters: Parameters | None = None,
    contract: str | Path | None = None,
    observers: Iterable[str] = (),
    btu_traces: str | None = None,
    input_files: Iterable[str | Path] = (),
    inputs: int | None = None,
    config: str | Path | None = None,
    include_dir: str | Path | None = None,
    progress: Progress = quiet,
) -> results.Replay:
    """Replay a finding, with its own design, contract and observers unless others are given.

    `finding` may also be a test case's folder, or a program in either kind of folder.
    """
    check_range("-n", inputs, 1, 100_000)
    parameters = with_btu_traces(parameters, btu_traces)
    rest = contract, observers, input_files, inputs, config_of(config, include_dir, progress)
    opened = Opened.of(finding, design, parameters, progress, *rest)
    return reports.of_replay(opened.run(replay), opened.stored, opened.target, opened.contract)


def minimize(
    finding: str | Path,
    *,
    output: str | Path | None = None,
    design: str | Path | None = None,
    parameters: Parameters | None = None,
    contract: str | Path | None = None,
    inputs: int | None = None,
    config: str | Path | None = None,
    include_dir: str | Path | None = None,
    timeout: float = MOST_SECONDS,
    progress: Progress = quiet,
) -> results.Minimised:
    """Write a smaller finding of the same signature to a new folder.

    A leak of unknown cause may get a cause, and so another signature, once it is smaller.
    An `output` that is named like assembly gets a copy of the program.
    """
    check_range("-i", inputs, 1, 100_000)
    check_seconds("--timeout", timeout)
    rest = contract, (), (), inputs, config_of(config, include_dir, progress)
    opened = Opened.of(finding, design, parameters, progress, *rest)
    folder, copy = opened.stored.folder.resolve(), None
    if output and Path(output).suffix.lower() in _ASSEMBLY:
        copy = check_output(Path(output), _ASSEMBLY)
    destination = Path(output) if output and not copy else folder.with_name(f"{folder.name}-min")
    check_writable(destination.absolute().parent)
    smaller = opened.minimised(timeout, may_name=True)
    files = opened.files(smaller)
    if copy and storage.PROGRAM in files:
        write_file(copy, files[storage.PROGRAM])
    return {
        "path": str(write_folder(destination.absolute(), files)),
        "instructions": smaller.witness.instructions,
        "instructions_before": opened.stored.witness.instructions,
        "differing_bytes": len(differences(smaller.witness)),
        "kind": smaller.diagnosis.kind,
        "cause": smaller.diagnosis.cause,
        "signature": smaller.diagnosis.signature,
        "seconds": round(smaller.minimised_in or 0, 3),
    }
