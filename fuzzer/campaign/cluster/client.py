"""`Cluster`: stands in for local workers. It connects to the scheduler, and listens nowhere."""

import logging
import math
import secrets
import socket
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from select import select
from typing import Any, Self

from distributed import Client, Future, KilledWorker

from revizor_rtl.fuzzer.campaign.cluster import station
from revizor_rtl.fuzzer.campaign.cluster.shipment import Shipment
from revizor_rtl.fuzzer.harness.runner import Recipe, Task, TaskResult
from revizor_rtl.fuzzer.workers.pool import QUEUE_DEPTH, Died
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.errors import RevizorError, ToolError

_CENSUS_SECONDS = 2.0
_DESERTED_SECONDS = 900.0  # for a batch system to replace the last worker
_MOST_KILLINGS = 2  # of a task. For each, Dask itself has let it kill several workers.
_MOST_TIMEOUTS = 8  # of fetching its result, which a worker can take with it
_LOGS = ("distributed", "distributed.client")  # they print tracebacks of what we report
_UNREACHED = (
    "Check that `dask scheduler` runs there. A tls:// address needs Dask's TLS settings here too."
)
_FAILED = (
    "The scheduler and its workers need the same Python, Dask and revizor-rtl as this machine. "
    "When they are back, go on with --resume."
)


class _Client(Client):  # type: ignore[misc]
    def __init__(self, address: str) -> None:
        try:
            super().__init__(address, set_as_default=False, direct_to_workers=False)
        except Exception:
            self.status = "closed"  # or its destructor waits a minute for what never connected
            raise


class Cluster:
    def __init__(self, address: str, recipe: Recipe, progress: Progress) -> None:
        self._address, self._recipe, self._progress = address, recipe, progress
        self._name, self._numbers = secrets.token_hex(8), count()
        self._tasks: dict[Future[Any], Task] = {}
        self._losses: Counter[tuple[int, bool]] = Counter()
        self._threads, self._next_census = -1, 0.0
        self._staffed_at = math.inf  # the first worker may take any time to leave a batch queue

    def __enter__(self) -> Self:
        self._shipment = Shipment.of(self._recipe)
        with ExitStack() as stack:
            for log in map(logging.getLogger, _LOGS):
                stack.callback(log.setLevel, log.level)
                log.setLevel(logging.CRITICAL)
            self._bell, self._rope = map(stack.enter_context, socket.socketpair())
            with self._talking(_UNREACHED):
                self._client = _Client(self._address)
            stack.callback(self._leave)
            self._take_census()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def size(self) -> int:
        return self._threads

    @property
    def has_room(self) -> bool:
        return len(self._tasks) < QUEUE_DEPTH * self._threads

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    @property
    def is_missing_work(self) -> bool:
        self._take_census()
        return not self._threads

    def submit(self, task: Task, unprepared: str | None = None) -> None:
        """Only a worker that has asked for the design gets it."""
        shipment = self._shipment if unprepared else None
        call = partial(station.serve, self._name, station.RELEASE, task, shipment)
        where = {"workers": [unprepared], "allow_other_workers": True} if unprepared else {}
        with self._talking(_FAILED):
            key = f"revizor-{self._name}{next(self._numbers):016x}"
            future = self._client.submit(call, key=key, priority=-task.number, **where)
        self._tasks[future] = task
        future.add_done_callback(self._ring)

    def collect(
        self, timeout: float, others: Sequence[socket.socket] = ()
    ) -> list[tuple[Task, TaskResult | RevizorError]]:
        if self._bell in select([self._bell, *others], [], [], timeout)[0]:
            self._bell.recv(1 << 16)
        if time.monotonic() > self._next_census:
            self._take_census()
        finished: list[tuple[Task, TaskResult | RevizorError]] = []
        for future in [future for future in self._tasks if future.done()]:
            task = self._tasks.pop(future)
            with self._talking(_FAILED):
                try:
                    result = future.result(timeout=_CENSUS_SECONDS)
                except (KilledWorker, TimeoutError) as error:
                    result = self._after_loss(task, isinstance(error, KilledWorker))
            if result is None or isinstance(result, station.Unprepared):
                self.submit(task, result and result.address)
            else:
                finished.append((task, result))
        return finished

    def _after_loss(self, task: Task, is_killed: bool) -> Died | None:
        """A task may have been a bystander, so it gets another try. None stands for that."""
        self._losses[task.number, is_killed] += 1
        if self._losses[task.number, is_killed] < (_MOST_KILLINGS if is_killed else _MOST_TIMEOUTS):
            return None
        return Died(
            "the cluster's workers died again and again on the same test case",
            "It may need more memory or time than their jobs have.",
        )

    def _ring(self, _: object) -> None:
        with suppress(OSError):
            self._rope.send(b"!")

    def _take_census(self) -> None:
        with self._talking(_FAILED):
            threads = sum(self._client.nthreads().values())
        if threads:
            self._staffed_at = time.monotonic()
        elif time.monotonic() - self._staffed_at > _DESERTED_SECONDS:
            raise ToolError(
                f"--scheduler {self._address}: all its workers are gone, and no other has come",
                "When they are back, go on with --resume.",
            )
        elif self._threads:
            self._progress(f"Waiting for workers to join {self._address}")
        self._threads, self._next_census = threads, time.monotonic() + _CENSUS_SECONDS

    def _leave(self) -> None:
        with suppress(ToolError), self._talking(""):
            if self._client.status == "running":
                self._client.cancel([*self._tasks])
                self._client.run(station.dismiss, self._name, on_error="ignore")
        with suppress(ToolError), self._talking(""):
            self._client.close(timeout=5)

    @contextmanager
    def _talking(self, hint: str) -> Iterator[None]:
        """Dask raises whatever the network or a worker has."""
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                yield
        except Exception as error:
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise ToolError(f"--scheduler {self._address}: {cause}", hint) from None
