"""For each part of an inferred contract, a finding that the contract would have without it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from revizor_rtl.contracts.contract import Atom, Contract
from revizor_rtl.fuzzer.findings.minimiser.minimise import minimise
from revizor_rtl.fuzzer.findings.storage import finding_files
from revizor_rtl.fuzzer.harness.finding import Finding, Witness
from revizor_rtl.fuzzer.harness.replay import replay
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.fuzzer.infer.inference import Inference, merged
from revizor_rtl.fuzzer.infer.probing import Probe, Sample
from revizor_rtl.fuzzer.workers.pool import Workers, isolated
from revizor_rtl.oracles.inference.fitting import Fit
from revizor_rtl.support.folders import write_folder

_TRIED, _ROUNDS, _ROUND_SIZE = 20, 12, 160


def _first_leak(witnesses: Sequence[Witness], target: Target, contract: Contract) -> Finding | None:
    for witness in witnesses:
        if diagnosis := replay(witness, target, contract).diagnosis:
            return minimise(Finding(witness, diagnosis, 0, 0), target, contract)
    return None


def save_witness(
    inference: Inference, witnesses: Sequence[Witness], contract: Contract, path: Path
) -> Path | None:
    """The first of `witnesses` that breaks `contract`, minimised."""
    recipe = replace(inference.recipe, contract=contract)
    finding = isolated(partial(_first_leak, witnesses, recipe.target, contract))
    return write_folder(path, finding_files(finding, recipe)) if finding else None


def witness_parts(
    inference: Inference, workers: Workers[Probe, Sample], folder: Path
) -> dict[Atom | str, Path | None]:
    """The pairs that led to a part mostly show the need for it. If none does, more are run."""
    best, design = inference.best, inference.recipe.target.design.name
    lacking: dict[Atom | str, Fit] = {
        atom: best._replace(atoms=best.atoms - parts)
        for atom, parts in merged(best.atoms, inference.recipe).items()
    }
    for guess in sorted(best.guesses):
        kept = frozenset(other for other in best.guesses if not other.startswith(guess))
        lacking[guess] = best._replace(guesses=kept)

    def batches(weaker: Fit) -> Iterator[list[Witness]]:
        known = (
            one for reasons, one in inference.differing.items() if not weaker.explains(reasons)
        )
        yield sorted(known, key=lambda witness: witness.instructions)[:_TRIED]
        for _ in range(_ROUNDS):
            found = list(inference.round(workers, _ROUND_SIZE, weaker))
            inference.is_refuted |= any(not best.explains(one.reasons) for one in found)
            yield [one.witness for one in found][:_TRIED]

    paths: dict[Atom | str, Path | None] = {}
    for part, weaker in lacking.items():
        words = part.split() if isinstance(part, str) else [part.source, *part.of[:1]]
        path = folder / "-".join([design, "needs", *words])
        contract = replace(inference.contract(weaker), name=f"{design}-without-{'-'.join(words)}")
        saved = (save_witness(inference, one, contract, path) for one in batches(weaker) if one)
        paths[part] = next(filter(None, saved), None)
    return paths
