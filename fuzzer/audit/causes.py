"""Which findings share a root cause, and how much each one matters."""

from typing import NamedTuple, get_args

from revizor_rtl.contracts.clause import causes
from revizor_rtl.fuzzer.audit.ladder import Rung
from revizor_rtl.fuzzer.harness.causes.laboratory import SEQUENTIAL_CAUSE, UNKNOWN
from revizor_rtl.fuzzer.harness.causes.results import DENIALS, NO_TRAP
from revizor_rtl.fuzzer.harness.finding import TRANSMITTERS, Diagnosis
from revizor_rtl.results import Severity

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the worst comes first
GAINS: dict[Severity, str] = {
    "critical": "An attacker's own code reaches the data of another privilege or address space.",
    "high": "Data that a program never reads can leak, so bounds checks and sandboxes fail.",
    "wrong": "A correct program can give a wrong result, or never end.",
    "medium": "Code that is written to be constant time can still leak its secrets.",
    "low": "Only code that divides secrets, branches on them or uses them as addresses leaks them.",
}
_FAILURES = {
    "architectural": "The core computes a wrong result",
    "hang": "The core hangs",
    "stop": "The core stops the simulation",
}


class Root(NamedTuple):
    name: str
    title: str


def root_of(found: Diagnosis, module: str = "") -> Root:
    """One wrong guess is one cause, whatever transmits behind it, and so is one unit's latency.

    A leak without a cause goes by the `module` in which it first reaches control, if that is known.
    """
    whole = found.signature.removesuffix(f":by-{found.crosses.by}" if found.crosses else "")
    if (word := found.narrowing.partition(f":{NO_TRAP}:")[2]) in DENIALS:
        return Root(
            f"{found.kind}:{NO_TRAP}:{word}", f"An access does not trap though {DENIALS[word]}"
        )
    if found.kind != "leak":
        return Root(whole, _FAILURES[found.kind])
    if found.blame != "hardware":
        return Root(whole, "Two runs differ, and the hardware may not be at fault")
    if found.cause == UNKNOWN:
        name = f"{UNKNOWN}:in-{module}" if module else whole
        return Root(name, "A leak that no experiment explains")
    if found.cause != SEQUENTIAL_CAUSE:
        clauses = (x for x, cause in causes().items() if cause == found.cause)
        clause = min(clauses, key=lambda x: x not in found.narrowing.split(":"), default=None)
        title = f"Secrets show behind an instruction that {clause.happens if clause else 'guesses'}"
        return Root(":".join(filter(None, [found.cause, found.narrowing])), title)
    if unit := TRANSMITTERS.get(found.transmitter):
        who = "Loads and stores" if unit == "access" else "Branches and jumps"
        what = "whether they change memory" if found.narrowing == "silent" else ""
        title = f"{who} reveal {what or f'their {found.narrowing}'}"
        return Root(f"{found.cause}:{unit}:{found.narrowing}", title)
    title = f"Instructions of the class {found.transmitter} reveal their operands"
    return Root(f"{found.cause}:{found.transmitter}", title)


def severity_of(found: Diagnosis, rung: Rung) -> Severity:
    if found.kind != "leak":
        is_breach = found.kind == "architectural" and NO_TRAP in found.narrowing.split(":")
        return "critical" if is_breach else "wrong"
    return "critical" if found.crosses and found.crosses.by == "observer" else rung.severity
