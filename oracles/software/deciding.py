"""Which of the proof, the analyses and the search decides a program, and in what order."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.options import ProgramOptions
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.oracles.software import safety
from revizor_rtl.oracles.software.check import Checked, check
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.support.cache import Progress

if TYPE_CHECKING:
    from revizor_rtl.oracles.software.proof.prover import Proof, Prover


class Decision(NamedTuple):
    checked: Checked
    proof: "Proof | None"
    subject: Subject
    image: Image


def decide(
    options: ProgramOptions,
    place: Callable[[ProgramOptions, bool], tuple[Subject, Image]],
    contract: Contract,
    limits: Limits,
    prover: "Prover | None",
    fast: bool,
    progress: Progress,
) -> Decision:
    """`place` links the program, and is told whether to swap its buffers."""
    placed, proof = place(options, False), None
    if fast:
        return Decision(safety.analyse(*placed, limits), None, *placed)
    if prover:  # its trial runs need room for some blocks, whatever the search's bound is
        roomy = place(replace(options, max_length=None), False) if options.max_length else placed
        if (proof := prover.prove(*roomy, limits, progress)).holds:
            return Decision(Checked(proof.coverage), proof, *placed)
        progress(f"Not proved: {proof.failure}. Searching for leaks")

    checked = check(*placed, contract, limits)
    if (
        checked.verdict == "unknown"
        and checked.depends_on_placement
        and placed[0].policy.buffers[1:]
    ):
        other = place(options, True)
        if (again := check(*other, contract, limits)).leaks or again.interrupted:
            placed, checked = other, again
    if proof and not checked.leaks:
        checked.coverage.undecided[f"not proved: {proof.failure}"] = None
    return Decision(checked, proof, *placed)
