"""Z3 in a process of its own, since it may heed neither its time limit nor a signal."""

import os
import signal
import weakref
from collections.abc import Collection, Sequence
from math import ceil
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

from revizor_rtl.oracles.software.symbolic.content import Content
from revizor_rtl.oracles.software.symbolic.limits import Undecided
from revizor_rtl.oracles.software.symbolic.smt import Smt
from revizor_rtl.oracles.software.symbolic.terms import Term, Word, postorder
from revizor_rtl.oracles.software.symbolic.valuation import Key

_MAX_SENT = 200_000  # terms that the process keeps, from one question to the next


class _Sent(NamedTuple):
    """A term or a table, by its place among those that the process has been sent."""

    number: int


class SmtProcess:
    """Answers as `Smt` does, but always in time. The process is killed if it does not."""

    def __init__(self) -> None:
        self._connection: Connection | None = None
        self._sent: dict[Any, _Sent] = {}

    def solve(
        self, conditions: Sequence[Word], seconds: float, opaque: Collection[Term]
    ) -> dict[Key, int] | None:
        connection = self._connection or self._start()
        if len(self._sent) > _MAX_SENT:
            self._sent = {}
        sent = {} if opaque else self._sent  # what lies under an opaque term is left out
        first, rows = len(sent), list[Any]()
        for term in postorder(conditions, sent, lambda term: term not in opaque):
            args = () if term in opaque else term.args
            for table in (arg for arg in args if type(arg) is Content and arg not in sent):
                sent[table] = _Sent(len(sent))
                rows.append(table)
            args = tuple([sent[arg] if type(arg) in (Term, Content) else arg for arg in args])
            sent[term] = _Sent(len(sent))
            rows.append((term.op, args, term.secret, term.lo, term.hi, term.bits, term.depth))
        roots = [x if isinstance(x, int) else sent[x] for x in conditions]

        try:
            connection.send((first, rows, roots, seconds, bool(opaque)))
            answer = connection.recv() if connection.poll(seconds) else None
        except (EOFError, OSError):
            answer = Undecided("Z3 failed: it crashed, or memory ran out")
        if not isinstance(answer, tuple):
            self.close()
            raise answer or Undecided(f"Z3 timed out after {seconds:.3g} s")
        found: dict[Key, int] | None = answer[0]
        return found

    def close(self) -> None:
        if self._connection:
            self._end()
            self._connection, self._sent = None, {}

    def _start(self) -> Connection:
        ours, theirs = Pipe()
        if (child := os.fork()) == 0:
            try:
                ours.close()
                _serve(theirs)
            finally:
                os._exit(0)
        theirs.close()
        self._connection = ours
        self._end = weakref.finalize(self, _kill, os.getpid(), child, ours)
        return ours


def _kill(parent: int, child: int, connection: Connection) -> None:
    connection.close()
    if os.getpid() == parent:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _serve(connection: Connection) -> None:
    """Until its parent has gone. The alarm ends it if that happens in the middle of a question."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGALRM, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    smt, kept = Smt(), list[Any]()
    while True:
        first, rows, roots, seconds, is_partial = connection.recv()
        signal.alarm(ceil(seconds) + 1)
        known = [] if is_partial else kept
        del known[first:]
        for row in rows:
            if isinstance(row, tuple):
                args = tuple([known[x.number] if type(x) is _Sent else x for x in row[1]])
                row = Term(row[0], args, *row[2:])
            known.append(row)
        conditions = [known[x.number] if type(x) is _Sent else x for x in roots]
        opaque = {x for x in known if type(x) is Term and not x.args} if is_partial else ()
        answer: object
        try:
            answer = (smt.solve(conditions, seconds, opaque),)
        except Undecided as why:
            answer = why
        signal.alarm(0)
        connection.send(answer)
