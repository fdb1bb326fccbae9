"""`fuzz` and `tfuzz`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from revizor_rtl.api import campaigns
from revizor_rtl.api.argument_types import checked
from revizor_rtl.api.arguments import Parameters, check_range, names, text, with_btu_traces
from revizor_rtl.fuzzer.campaign import reports
from revizor_rtl.fuzzer.campaign.plan import Settings
from revizor_rtl.fuzzer.campaign.reports import Report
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
    file: str | Path | None = None,
    entry: str | None = None,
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
    watch: Callable[[Report], None] | None = None,
) -> Report:
    """Run a campaign: on generated programs, on a template, or on the inputs of the one in `file`.

    `watch` gets the report so far, a few times a second.
    Ctrl-C ends the campaign cleanly and sets the report's `interrupted`.
    """
    check_range("--jobs", jobs, 1, 1024)
    campaigns.check_scheduler(scheduler)
    settings = Settings(
        contract=text(contract),
        design=text(design),
        parameters=dict(with_btu_traces(parameters, btu_traces) or {}),
        config=text(config),
        include_dir=text(include_dir),
        programs=programs,
        timeout=timeout,
        inputs=inputs,
        seed=seed,
        nonstop=nonstop,
        accept=text(accept),
        engine=engine,
        observers=names(observers),
        include=names(include),
        exclude=names(exclude),
        profile=profile,
        scenarios=names(scenarios),
        without=names(without),
        program_size=program_size,
        template=text(template),
        file=text(file),
        entry=entry,
        secret=names(secret),
        public=names(public),
        registers=dict(registers or {}),
        max_length=max_length,
        crypto=names(crypto),
    )
    jobs = jobs or usable_cores()
    with ExitStack() as stack:
        begin = campaigns.resumed if resume else campaigns.started
        campaign = begin(settings, Path(working_dir), progress, stack)
        cluster = campaigns.cluster(scheduler, campaign.recipe, progress)
        campaign.run(jobs, lambda: watch(reports.of_campaign(campaign)) if watch else None, cluster)
        if minimize:
            campaign.minimise(jobs, progress)
        return campaigns.recorded(campaign)


def tfuzz(
    template: str | Path,
    contract: str | Path | None = None,
    design: str | Path | None = None,
    **options: Any,
) -> Report:
    """Run a campaign on an assembly template, filling its holes anew for each program.

    The options are those of `fuzz`.
    """
    return checked(fuzz)(contract, design, template=template, **options)
