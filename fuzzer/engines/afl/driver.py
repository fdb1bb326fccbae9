"""Runs one AFL++ for each worker, and turns what their shims send into tasks."""

import os
import re
import socket
import struct
import subprocess
import tempfile
from collections import OrderedDict
from contextlib import ExitStack, suppress
from pathlib import Path
from select import select

from revizor_rtl.fuzzer.engines.afl import mutator, tools
from revizor_rtl.fuzzer.engines.engine import Engine
from revizor_rtl.fuzzer.engines.queue import Queue
from revizor_rtl.fuzzer.generator.records import MAX_BYTES, stream
from revizor_rtl.fuzzer.runner import Recipe, Task
from revizor_rtl.models.rtl.coverage import MAP_BYTES
from revizor_rtl.support.errors import ToolError

_SEEDS = 16
_REMEMBERED = 8  # results for each instance, which runs an input again to calibrate it
_PATIENCE_MILLISECONDS = 86_400_000  # a hang is the worker's to find
_LOGGED_CASES = 4096  # it prints a line for every few
_SIZE = struct.Struct("<I")
_SETTINGS = (
    "AFL_CUSTOM_MUTATOR_ONLY",
    "AFL_DISABLE_TRIM",
    "AFL_FAST_CAL",
    "AFL_NO_UI",
    "AFL_NO_AFFINITY",
    # Without these it would ask for changes to the kernel's settings, which it has no use for here.
    "AFL_SKIP_CPUFREQ",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
)


def _end(process: subprocess.Popen[bytes]) -> None:
    """Killed outright, it would leave its shared memory behind."""
    process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


class Afl(Engine):
    name = "afl"

    def __init__(self, recipe: Recipe, queue: Queue) -> None:
        super().__init__(recipe)
        self._tools, self._queue = tools.find_afl(), queue
        self._shim = tools.shim(self._tools)
        self._stack = ExitStack()
        self._logs: dict[socket.socket, Path] = {}
        self._waiting: dict[bytes, list[socket.socket]] = {}
        self._recent = OrderedDict[bytes, int]()

    @property
    def sockets(self) -> tuple[socket.socket, ...]:
        return tuple(self._logs)

    def start(self, jobs: int) -> None:
        recipe, stack = self.recipe, self._stack
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="revizor-afl-")))
        stack.callback(self._queue.minimise)
        (scratch / "seeds").mkdir()
        fresh = [stream(recipe.seed, index, recipe.statements) for index in range(_SEEDS)]
        for number, data in enumerate(self._queue.resumed or fresh):
            (scratch / "seeds" / str(number)).write_bytes(data)
        (scratch / "revizor_rtl").symlink_to(Path(__file__).parents[3])
        environment = tools.clean_environment() | dict.fromkeys(_SETTINGS, "1")
        environment |= {
            "AFL_PYTHON_MODULE": mutator.__name__,
            "AFL_SYNC_TIME": "1",
            "PYTHONPATH": ".",
            "PYTHONDONTWRITEBYTECODE": "1",
            mutator.CAMPAIGN: str(os.getpid()),
            mutator.STATEMENTS: str(recipe.statements),
        }
        for number in range(jobs):
            ours, theirs = socket.socketpair()
            log = self._logs[ours] = scratch / f"{number}.log"
            command = [str(self._tools.fuzzer), "-i", "seeds", "-o", "out", "-S", f"job{number}"]
            command += ["-p", "rare", "-s", str((recipe.seed + number) % (1 << 32))]
            command += ["-t", str(_PATIENCE_MILLISECONDS), "-G", str(MAX_BYTES)]
            with theirs, log.open("ab") as output:
                process = subprocess.Popen(
                    [*command, "--", self._shim, str(theirs.fileno())],
                    cwd=scratch,
                    env=environment,
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    process_group=0,
                )
            stack.callback(_end, process)
            stack.enter_context(ours)

    def stop(self) -> None:
        self._stack.close()

    def case(self, index: int) -> Task | None:
        for sender in select(self.sockets, [], [], 0)[0]:
            (size,) = _SIZE.unpack(self._read(sender, _SIZE.size))
            data = self._read(sender, size)
            if (known := self._recent.get(data, self._queue.features.get(data))) is not None:
                self._answer(sender, known)
                continue
            self._waiting.setdefault(data, []).append(sender)
            if len(self._waiting[data]) == 1:
                return Task(0, data, measures=True)
        return None

    def learn(self, index: int, data: bytes, features: int) -> None:
        self._recent[data] = features
        if len(self._recent) > _REMEMBERED * len(self._logs):
            self._recent.popitem(last=False)
        for sender in self._waiting.pop(data, ()):
            self._answer(sender, features)
        self._queue.offer(data, features)
        if not index % _LOGGED_CASES:
            for log in self._logs.values():
                os.truncate(log, 0)

    def _read(self, sender: socket.socket, size: int) -> bytes:
        with suppress(OSError):
            if len(data := sender.recv(size, socket.MSG_WAITALL) if size else b"") == size:
                return data
        said = re.sub(r"\x1b[\[(][\d;?]*\w", "", self._logs[sender].read_text(errors="replace"))
        raise ToolError("AFL++ has stopped", "\n".join(said.strip().splitlines()[-6:]))

    def _answer(self, sender: socket.socket, features: int) -> None:
        with suppress(OSError):  # it has gone, which the next read will show
            sender.sendall((features | 1).to_bytes(MAP_BYTES, "little"))  # it takes no empty map
