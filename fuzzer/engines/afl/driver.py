"""Runs one AFL++ for each worker, and turns what their shims send into tasks."""

import os
import re
import socket
import struct
import subprocess
import tempfile
import zlib
from collections import OrderedDict
from contextlib import ExitStack, suppress
from itertools import chain, zip_longest
from pathlib import Path
from select import select

from revizor_rtl.fuzzer.engines.afl import mutator, tools
from revizor_rtl.fuzzer.engines.engine import Engine, Knowledge
from revizor_rtl.fuzzer.engines.queue import Queue, name_of
from revizor_rtl.fuzzer.generator.records import MAX_BYTES, stream
from revizor_rtl.fuzzer.harness.runner import Recipe, Task
from revizor_rtl.models.rtl.sim.coverage import TESTBENCH_BYTES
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
        self._packed: dict[str, bytes] = {}  # as in `Knowledge.queued`

    def knowledge(self) -> Knowledge:
        """The cases that are under way have no features yet. The campaign runs them again."""
        self._packed = {
            (name := name_of(data)): self._packed.get(name)
            or zlib.compress(features.to_bytes(TESTBENCH_BYTES))
            for data, features in self._queue.features.items()
        }
        under_way = dict.fromkeys(map(name_of, self._waiting), b"")
        return Knowledge(self._latest, queued=self._packed | under_way)

    def restore(self, knowledge: Knowledge) -> None:
        """What this campaign has run already, AFL++ is told of, so that it counts once."""
        super().restore(knowledge)
        for data in self._queue.resumed:
            if packed := knowledge.queued.get(name_of(data)):
                self._queue.offer(data, int.from_bytes(zlib.decompress(packed)))
            elif packed is not None:
                self._waiting[data] = []

    @property
    def sockets(self) -> tuple[socket.socket, ...]:
        return tuple(self._logs)

    def start(self, jobs: int) -> None:
        recipe, stack = self.recipe, self._stack
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="revizor-afl-")))
        stack.callback(self._queue.minimise)
        (scratch / "seeds").mkdir()
        first = 0 if self._latest.data is None else _SEEDS * (self._latest.number + 1)
        fresh = [stream(recipe.seed, first + n, recipe.statements) for n in range(_SEEDS)]
        # In turns, so that a short run has new cases too. AFL++ starts from the last name.
        seeds = filter(None, chain.from_iterable(zip_longest(fresh, self._queue.resumed)))
        for number, data in enumerate(reversed([*dict.fromkeys(seeds)])):
            (scratch / "seeds" / f"{number:08}").write_bytes(data)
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
            command += ["-p", "rare", "-s", str((recipe.seed + first + number) % (1 << 32))]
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
            is_new = data not in self._waiting
            self._waiting.setdefault(data, []).append(sender)
            if is_new:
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
            sender.sendall(
                (features | 1).to_bytes(TESTBENCH_BYTES, "little")
            )  # it takes no empty map
