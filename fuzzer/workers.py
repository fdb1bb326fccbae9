"""Worker processes. RTL runs only in these, so a simulator that crashes loses no findings.

Each has a process group of its own: Ctrl-C reaches only the parent, which decides when they end.
"""

import gc
import operator
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from types import TracebackType
from typing import Generic, Self, TypeVar

from revizor_rtl.support.errors import RevizorError, ToolError

Task = TypeVar("Task")
Result = TypeVar("Result")

_QUEUE_DEPTH = 3  # so that a worker never waits for the parent
_STANDARD_ERROR = 2


class Died(ToolError):
    """A task has killed two workers."""


class _Worker(Generic[Task]):
    def __init__(self, factory: object) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,  # what the RTL prints must not mix with --json
                process_group=0,
            )
        self.connection = Connection(ours.detach())
        self.tasks: deque[Task] = deque()
        self._send(factory)

    def give(self, task: Task) -> None:
        self.tasks.append(task)
        self._send(task)

    def _send(self, message: object) -> None:
        with suppress(OSError):  # it has died, which the next read will show
            self.connection.send(message)

    def end(self) -> int:
        self.process.kill()
        self.connection.close()
        return self.process.wait()


class Workers(Generic[Task, Result]):
    """Each worker calls `factory` once, and what that returns for each task.

    A worker that dies is replaced. A task that kills two workers has an error as its result.
    """

    def __init__(self, factory: Callable[[], Callable[[Task], Result]], count: int) -> None:
        self._factory = factory
        self._workers: list[_Worker[Task]] = [_Worker(factory) for _ in range(count)]
        self._suspects: list[Task] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        for worker in self._workers:
            worker.end()

    @property
    def has_room(self) -> bool:
        return any(len(worker.tasks) < _QUEUE_DEPTH for worker in self._workers)

    @property
    def has_idle(self) -> bool:
        return not all(worker.tasks for worker in self._workers)

    @property
    def busy(self) -> bool:
        return any(worker.tasks for worker in self._workers)

    def submit(self, task: Task) -> None:
        min(self._workers, key=lambda worker: len(worker.tasks)).give(task)

    def collect(
        self, timeout: float | None, others: Sequence[socket.socket] = ()
    ) -> list[tuple[Task, Result | RevizorError]]:
        """Return the tasks that have finished, waiting up to `timeout` seconds for the first, or
        until one of `others` can be read.
        """
        busy = [worker.connection for worker in self._workers if worker.tasks]
        ready = wait([*busy, *others], timeout)
        finished: list[tuple[Task, Result | RevizorError]] = []
        for number, worker in enumerate(self._workers):
            if worker.connection not in ready:
                continue
            try:
                finished.append((worker.tasks[0], worker.connection.recv()))
                worker.tasks.popleft()
            except (EOFError, OSError):
                status = worker.end()
                if worker.tasks[0] in self._suspects:
                    finished.append((worker.tasks.popleft(), _crash(status)))
                else:
                    self._suspects.append(worker.tasks[0])
                self._workers[number] = _Worker(self._factory)
                for task in worker.tasks:
                    self._workers[number].give(task)
        return finished


def _crash(status: int) -> Died:
    how = f"signal {-status}" if status < 0 else f"exit code {status}"
    return Died(
        f"a worker process died twice on the same test case ({how})",
        "The simulator crashes on it, or memory ran out.",
    )


def caller() -> Callable[[Callable[[], Result]], Result]:
    """The factory for workers whose tasks are functions to call."""
    return operator.call


def isolated(function: Callable[[], Result]) -> Result:
    """Call `function` in a worker."""
    workers: Workers[Callable[[], Result], Result] = Workers(caller, 1)
    with workers:
        workers.submit(function)
        while not (finished := workers.collect(None)):
            pass
    result = finished[0][1]
    if isinstance(result, RevizorError):
        raise result
    return result


def run_all(
    functions: Sequence[Callable[[], Result]], jobs: int, stop: Callable[[], bool] = bool
) -> list[Result | RevizorError | None]:
    """Call each function in a worker. Those that are unfinished once `stop` says so give None."""
    results: dict[int, Result | RevizorError] = {}
    waiting = list(reversed(functions))
    workers: Workers[Callable[[], Result], Result] = Workers(caller, min(jobs, len(functions)))
    with workers:
        while (waiting or workers.busy) and not stop():
            while waiting and workers.has_idle:
                workers.submit(waiting.pop())
            results |= {id(task): result for task, result in workers.collect(0.2)}
    return [results.get(id(function)) for function in functions]


def _serve(connection: Connection) -> None:
    factory, handler = connection.recv(), None
    while True:
        task = connection.recv()
        try:
            if handler is None:
                handler = factory()
                gc.freeze()  # or each collection would walk all that was imported
            connection.send(handler(task))
        except RevizorError as error:
            connection.send(error)


def _end_with_parent(parent: int) -> None:
    """A simulation can be long, and must not outlive a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
