"""What a Dask worker does for a campaign. The RTL runs in child processes, one for each thread."""

import threading
import time
from importlib.metadata import version
from typing import NamedTuple

from distributed import get_worker

from revizor_rtl.fuzzer.campaign.cluster.shipment import Shipment
from revizor_rtl.fuzzer.harness.runner import Task, TaskResult
from revizor_rtl.fuzzer.workers.pool import Workers
from revizor_rtl.support.errors import RevizorError, ToolError

RELEASE = version("revizor-rtl")
_IDLE_SECONDS = 120  # after which a campaign is taken to be dead


class Unprepared(NamedTuple):
    """The answer of a worker that needs the campaign's shipment."""

    address: str


class _Station:
    def __init__(self, shipment: Shipment) -> None:
        self.shipment, self.used = shipment, time.monotonic()
        self.idle: list[Workers[Task, TaskResult]] = []
        self.busy = 0


_stations: dict[str, _Station] = {}
_lock = threading.Lock()


def serve(
    campaign: str, release: str, task: Task, shipment: Shipment | None
) -> TaskResult | RevizorError | Unprepared:
    address = get_worker().address
    if release != RELEASE:
        problem = f"the worker at {address} has revizor-rtl {RELEASE}, and this is {release}"
        return ToolError(problem, "Install the same release on every machine.")
    with _lock:
        if campaign not in _stations:
            if shipment is None:
                return Unprepared(address)
            _stations[campaign] = _Station(shipment)
            threading.Thread(target=_watch, args=[campaign], daemon=True).start()
        station = _stations[campaign]
        child = station.idle.pop() if station.idle else Workers(station.shipment, 1)
        station.busy += 1
    result = child.call(task)
    with _lock:
        station.busy, station.used = station.busy - 1, time.monotonic()
        if _stations.get(campaign) is station:
            station.idle.append(child)
        else:
            child.end()
    return result.within(f"on {address}") if isinstance(result, RevizorError) else result


def dismiss(campaign: str) -> None:
    with _lock:
        if station := _stations.pop(campaign, None):
            for child in station.idle:
                child.end()


def _watch(campaign: str) -> None:
    while station := _stations.get(campaign):
        if not station.busy and time.monotonic() > station.used + _IDLE_SECONDS:
            dismiss(campaign)
        time.sleep(1)
