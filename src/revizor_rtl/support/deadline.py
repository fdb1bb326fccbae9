"""Calls into native code that cannot be trusted to stop in time."""

import json
import os
import select
import signal
from collections.abc import Callable
from math import ceil
from typing import Any


def call_with_deadline(function: Callable[[], object], seconds: float) -> Any:
    """Call `function` in a forked copy of this process, and return its result through JSON.

    Raises `TimeoutError`, or `ChildProcessError` if the copy dies. It never outlives the call.
    """
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(ceil(seconds) + 1)  # in case this process is killed
            with os.fdopen(writer, "w") as pipe:
                pipe.write(json.dumps(function()))
        finally:
            os._exit(0)

    try:
        os.close(writer)
        with os.fdopen(reader) as pipe:
            waiting = select.poll()
            waiting.register(pipe)
            if not waiting.poll(ceil(1000 * seconds)):
                raise TimeoutError
            return json.loads(pipe.read())
    except ValueError:
        raise ChildProcessError from None
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
