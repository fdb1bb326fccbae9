"""AFL++'s custom mutator. It runs in AFL++'s own Python, which has none of our dependencies."""

import os
import signal
from random import Random

from revizor_rtl.fuzzer.generator.records import mutate, stream

CAMPAIGN, STATEMENTS = "REVIZOR_CAMPAIGN_PID", "REVIZOR_STATEMENTS"
_FRESH = 0.25  # no edit changes a program's header
_random = Random()


def init(seed: int) -> None:
    _random.seed(seed)


def deinit() -> None:
    return


def fuzz_count(_data: bytearray) -> int:
    """An input is a whole case, which takes some thousand times what AFL++ reckons with."""
    return 4


def fuzz(data: bytearray, _other: bytearray, _max_size: int) -> bytearray:
    if os.getppid() != int(os.environ[CAMPAIGN]):  # it was killed
        os.kill(os.getpid(), signal.SIGTERM)
    statements = int(os.environ[STATEMENTS])
    if _random.random() < _FRESH:
        return bytearray(stream(_random.getrandbits(64), 0, statements))
    return bytearray(mutate(bytes(data), _random, statements))
