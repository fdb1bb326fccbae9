"""No worker hangs a campaign, and none is ended for being slow."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from distributed import LocalCluster
from helpers import children, wait_for, write

import revizor_rtl
from revizor_rtl.fuzzer.campaign.cluster import client, station
from revizor_rtl.fuzzer.campaign.loop import Campaign
from revizor_rtl.fuzzer.workers import watchdog
from revizor_rtl.fuzzer.workers.pool import Died, Workers, caller, isolated, run_all
from revizor_rtl.support.cache import cached

SPIN = "import time\nwhile time.process_time() < 1.5: pass"


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(watchdog, "LOOK_SECONDS", 0.1)
    monkeypatch.setattr(watchdog, "PATIENCE", 5)


def script(text):
    return partial(exec, text, {})


@pytest.mark.parametrize(
    "text",
    [
        "import threading\nlock = threading.Lock()\nlock.acquire(), lock.acquire()",
        "import ctypes\nctypes.PyDLL(None).pause()",  # it keeps Python's own lock too
        "import time\nwhile True: time.sleep(0.02)",
        "import signal\nsignal.raise_signal(signal.SIGSTOP)",
    ],
    ids=["deadlock", "native code", "polling", "stopped"],
)
def test_a_task_that_blocks_is_lost_and_the_others_are_not(text):
    first, lost, last = run_all([partial(abs, -1), script(text), partial(abs, -2)], 1)
    assert (first, type(lost), last) == (1, Died, 2)


def test_what_a_blocked_worker_has_started_ends_with_it():
    code = "import os, time; os.symlink(f'/proc/{(n := os.getpid())}/cwd', str(n)); time.sleep(400)"
    with pytest.raises(Died, match="did nothing for"):
        isolated(partial(subprocess.call, [sys.executable, "-c", code]))
    links = [path for path in Path().iterdir() if path.is_symlink()]
    assert len(links) == 2
    wait_for(lambda: not any(link.exists() for link in links))


def test_a_worker_that_stops_in_the_middle_of_a_message_is_replaced():
    with Workers(caller, 1) as workers:
        os.kill(workers.call(os.getpid), signal.SIGSTOP)
        assert workers.call(partial(len, bytes(8 << 20))) == 8 << 20

        pid = workers.call(os.getpid)
        workers.submit(partial(bytes, 8 << 20))
        workers.collect(5)
        os.kill(pid, signal.SIGSTOP)
        assert wait_for(lambda: workers.collect(None))[0][1] == bytes(8 << 20)


@pytest.mark.parametrize(
    "task", [script(SPIN), partial(subprocess.call, [sys.executable, "-c", SPIN])]
)
def test_long_work_is_left_alone(task):
    with Workers(caller, 1) as workers:
        pid = workers.call(os.getpid)
        assert not workers.call(task)
        assert workers.call(os.getpid) == pid


def test_a_worker_may_wait_for_the_build_of_another_process(monkeypatch):
    monkeypatch.setenv("REVIZOR_CACHE", "cache")
    with Workers(caller, 1) as workers:
        pid = workers.call(os.getpid)

        def make(_):
            workers.submit(partial(cached, "things", "key", print))
            assert not any(workers.collect(None) for _ in range(3 * watchdog.PATIENCE))

        entry = cached("things", "key", make)
        assert wait_for(lambda: workers.collect(None))[0][1] == entry
        assert workers.call(os.getpid) == pid


@pytest.fixture
def cluster():
    """Its workers are processes that Dask starts again."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as started:
        started.scheduler.allowed_failures = 0
        yield started


def test_a_case_that_kills_dasks_workers_is_given_up(cluster, monkeypatch):
    def serve(*_):
        with deaths.open("a") as file:
            file.write("x")
        os._exit(1)

    deaths = write("deaths", "")
    monkeypatch.setattr(station, "serve", serve)
    options = {"design": "picorv32", "programs": 1, "seed": 1}
    report = revizor_rtl.fuzz(scheduler=cluster.scheduler_address, **options)
    assert (report["verdict"], deaths.read_text()) == ("inconclusive", "xx")
    assert "died again and again" in report["lost"][0]


def test_a_campaign_does_not_wait_for_ever_for_workers_that_are_gone(cluster, monkeypatch):
    monkeypatch.setattr(client, "_DESERTED_SECONDS", 0)
    options = {"design": "picorv32", "exclude": "shift", "timeout": 0, "seed": 1}
    address = cluster.scheduler_address
    report = revizor_rtl.fuzz(scheduler=address, watch=lambda _: cluster.scale(0), **options)
    assert (report["verdict"], "workers are gone" in report["error"]) == ("inconclusive", True)


def test_a_campaign_whose_worker_is_blocked_when_time_runs_out_is_inconclusive(monkeypatch):
    def stop_workers(report):
        if report["compared"] > 200 and not stopped:
            stopped.extend(set(children(os.getpid())) - before)
            for pid in stopped:
                os.kill(pid, signal.SIGSTOP)
        waits.extend(stopped[:1])

    monkeypatch.setattr(watchdog, "PATIENCE", 10_000)
    stopped, waits, before = [], [], set(children(os.getpid()))
    monkeypatch.setattr(Campaign, "_is_over", lambda _: len(waits) >= 10)
    report = revizor_rtl.fuzz("ct-seq", "no-spec", seed=1, jobs=1, watch=stop_workers)
    assert (report["verdict"], report["compared"] > 200) == ("inconclusive", True)
    assert "dead or blocked" in report["error"]
