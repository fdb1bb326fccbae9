"""`fuzz` and `tfuzz`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from revizor_rtl import results
from revizor_rtl.api.argument_types import checked
from revizor_rtl.fuzzer.campaign import reports, starting
from revizor_rtl.fuzzer.campaign.plan import Settings
from revizor_rtl.models.rtl.build.library import building_with
from revizor_rtl.models.rtl.manifest.design import Parameters, with_btu_traces
from revizor_rtl.support.arguments import check_range, picked
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.programs import usable_cores


def fuzz(
    contract: str | Path | None = None,
    design: str | Path | None = None,
    *,
    parameters: Parameters | None = None,
    programs: int | None = None,
    inputs: int | None = None,
    timeout: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    working_dir: str | Path = "revizor-findings",
    nonstop: bool = False,
    observers: Iterable[str] = (),
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    file: str | Path | Iterable[str | Path] | None = None,
    entry: str | None = None,
    include_dirs: Iterable[str | Path] = (),
    defines: Iterable[str] = (),
    cflags: str | None = None,
    cc: str | None = None,
    secret: Iterable[str] = (),
    public: Iterable[str] = (),
    registers: Mapping[str, int | str] | None = None,
    max_length: int | None = None,
    minimize: bool = True,
    accept: str | Path | None = None,
    profile: str | None = None,
    scenarios: Iterable[int | str] = (),
    btu_traces: str | None = None,
    crypto: Iterable[str] = (),
    without: Iterable[str] = (),
    engine: str | None = None,
    program_size: int | None = None,
    template: str | Path | None = None,
    config: str | Path | None = None,
    include_dir: str | Path | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    progress: Progress = quiet,
    watch: Callable[[results.Campaign], None] | None = None,
) -> results.Campaign:
    """Run a campaign: on generated programs, on a template, or on the inputs of the one in `file`.

    `watch` gets the report so far, a few times a second.
    Ctrl-C ends the campaign cleanly and sets the report's `interrupted`.
    """
    check_range("--jobs", jobs, 1, 1024)
    starting.check_scheduler(scheduler)
    parameters = with_btu_traces(parameters, btu_traces)
    settings = picked(Settings, locals())
    jobs = jobs or usable_cores()
    with ExitStack() as stack:
        stack.enter_context(building_with(jobs))
        begin = starting.resumed if resume else starting.started
        campaign = begin(settings, Path(working_dir), progress, stack)
        cluster = starting.cluster(scheduler, campaign.recipe, progress)
        campaign.run(jobs, lambda: watch(reports.of_campaign(campaign)) if watch else None, cluster)
        if minimize:
            campaign.minimise(jobs, progress)
        return starting.recorded(campaign)


def tfuzz(
    template: str | Path,
    contract: str | Path | None = None,
    design: str | Path | None = None,
    **options: Any,
) -> results.Campaign:
    """Run a campaign on an assembly template, filling its holes anew for each program.

    The options are those of `fuzz`.
    """
    return checked(fuzz)(contract, design, template=template, **options)
