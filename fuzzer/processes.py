"""Starts a process that serves a connection, and ends with its parent.

Each has a process group of its own: Ctrl-C reaches only the parent, which decides when they end.
"""

import gc
import os
import signal
import socket
import sys
import threading
import time
import traceback
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from revizor_rtl.support.errors import RevizorError

_ENDINGS = signal.SIGINT, signal.SIGTERM


class Process:
    """It gets a factory, and then tasks. It answers each with what the factory's function does."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.pid = _start(theirs.fileno())
        self.connection = Connection(ours.detach())
        self._status: int | None = None

    def send(self, message: object) -> None:
        with suppress(OSError):  # it has died, which the next read will show
            self.connection.send(message)

    def end(self) -> int:
        """Return its exit code, or its signal's number negated."""
        if self._status is None:
            os.kill(self.pid, signal.SIGKILL)
            self.connection.close()
            self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self._status


def _start(descriptor: int) -> int:
    """A fork has nothing to import, but is unsafe while another thread may hold a lock."""
    parent = os.getpid()
    if threading.active_count() > 1:
        command = [sys.executable, "-P", "-m", __name__, str(descriptor), str(parent)]
        inherit = [(os.POSIX_SPAWN_DUP2, descriptor, descriptor)]
        return os.posix_spawn(command[0], command, os.environ, file_actions=inherit, setpgroup=0)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    try:
        with warnings.catch_warnings(action="ignore"):  # of a library's own threads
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
        os.set_inheritable(descriptor, False)
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()
        with suppress(EOFError, ConnectionError):
            _serve(Connection(descriptor))
    except BaseException:
        os.write(2, traceback.format_exc().encode(errors="replace"))
    finally:
        os._exit(1)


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


def _end_with(parent: int) -> None:
    """A simulation can be long, and must not outlive a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    _live(*map(int, sys.argv[1:]))
