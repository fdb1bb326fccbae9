"""Starts a process that serves a connection, and ends with its parent.

It is a fork, since importing the package again would take longer than most commands do. In a
program with threads, it may inherit a lock that is held. The watchdog then replaces it.

Each has a process group of its own: Ctrl-C reaches only the parent, which decides when they end.
"""

import gc
import os
import signal
import socket
import threading
import time
import traceback
import warnings
from contextlib import suppress
from multiprocessing.reduction import ForkingPickler
from typing import Any, NoReturn

from revizor_rtl.support.errors import RevizorError

_ENDINGS = signal.SIGINT, signal.SIGTERM
_HEAD = 8  # bytes before a message, for its length


class Process:
    """It gets a factory, and then tasks. It answers each with what the factory's function does.

    Nothing here waits for it, since it may stop for good in the middle of a message.
    """

    def __init__(self) -> None:
        self.connection, theirs = socket.socketpair()
        with theirs:
            self.pid = _start(theirs.fileno())
        self.connection.setblocking(False)
        self.unsent, self._unread = bytearray(), bytearray()
        self._status: int | None = None

    def send(self, message: object) -> None:
        self.unsent += _framed(message)
        self.flush()

    def flush(self) -> None:
        """Send as much as the connection takes now."""
        with suppress(OSError):  # it is full; or it has died, which the next read will show
            del self.unsent[: self.connection.send(self.unsent)]

    def receive(self) -> list[Any]:
        """The answers that are whole. Call it when the connection can be read.

        Raises `EOFError` or `OSError` if the process has died.
        """
        if not (more := self.connection.recv(1 << 16)):
            raise EOFError
        self._unread += more
        answers = []
        while len(self._unread) >= (end := _HEAD + int.from_bytes(self._unread[:_HEAD])):
            answers.append(ForkingPickler.loads(self._unread[_HEAD:end]))
            del self._unread[:end]
        return answers

    def end(self) -> int:
        """End it and what it has started. Return its exit code, or its signal's number negated."""
        if self._status is None:
            os.kill(self.pid, signal.SIGKILL)
            with suppress(ProcessLookupError):  # it had yet to make its group
                os.killpg(self.pid, signal.SIGKILL)
            self.connection.close()
            self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self._status


def _framed(message: object) -> bytes:
    content = ForkingPickler.dumps(message)
    return len(content).to_bytes(_HEAD) + content


def _start(descriptor: int) -> int:
    parent = os.getpid()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    try:
        with warnings.catch_warnings(action="ignore"):  # of threads
            pid = os.fork()
        if not pid:
            _live(descriptor, parent)
        return pid
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _live(descriptor: int, parent: int) -> NoReturn:
    try:
        gc.freeze()  # the parent's garbage is not ours to finalise
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        for number in _ENDINGS:  # ignoring one drops it, if it came for the parent's group
            signal.signal(number, signal.SIG_IGN)
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # what the RTL prints must not mix with --json
        os.closerange(3, descriptor)
        os.closerange(descriptor + 1, os.sysconf("SC_OPEN_MAX"))
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()
        with suppress(EOFError, ConnectionError):
            _serve(socket.socket(fileno=descriptor))
    except BaseException:
        os.write(2, traceback.format_exc().encode(errors="replace"))
    finally:
        os._exit(1)


def _serve(connection: socket.socket) -> None:
    stream = connection.makefile("rb")

    def receive() -> Any:
        size = int.from_bytes(stream.read(_HEAD))
        if not size or len(content := stream.read(size)) < size:
            raise EOFError
        return ForkingPickler.loads(content)

    connection.setblocking(True)
    factory, handler = receive(), None
    while True:
        task = receive()
        try:
            if handler is None:
                handler = factory()
                gc.freeze()  # or each collection would walk all that was imported
            answer = handler(task)
        except RevizorError as error:
            answer = error
        connection.sendall(_framed(answer))


def _end_with(parent: int) -> None:
    """A simulation can be long, and must not outlive a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
