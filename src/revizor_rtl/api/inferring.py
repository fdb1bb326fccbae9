"""`infer`: the most precise contract that the evidence supports."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from revizor_rtl.api.arguments import Parameters, check_range, check_seconds
from revizor_rtl.contracts.contract import Atom
from revizor_rtl.contracts.loader import dump_contract
from revizor_rtl.fuzzer.campaign.reports import Report
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.harness.target import STRONG, Target
from revizor_rtl.fuzzer.infer.classes import in_words, leakage_classes
from revizor_rtl.fuzzer.infer.inference import Inference
from revizor_rtl.fuzzer.infer.witnesses import save_witness, witness_parts
from revizor_rtl.fuzzer.workers.pool import isolated
from revizor_rtl.models.isa.spec.table import STANDARD
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.oracles.inference.evidence import FINEST
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.folders import write_file
from revizor_rtl.support.programs import usable_cores

_EXECUTIONS, _SECONDS = 100_000, 1800.0


def infer(
    design: str | Path,
    *,
    output: str | Path,
    parameters: Parameters | None = None,
    observers: Iterable[str] = (STRONG,),
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    executions: int | None = None,
    timeout: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    working_dir: str | Path = "revizor-findings",
    progress: Progress = quiet,
) -> Report:
    """Write the contract to `output`, even if it has not survived: its description then says so."""
    check_range("--executions", executions, 1, 1 << 48)
    check_range("--seed", seed, 0, (1 << 64) - 1)
    check_range("--jobs", jobs, 1, 1024)
    check_seconds("--timeout", timeout)
    path, folder = storage.check_output(Path(output), (".yaml", ".yml")), Path(working_dir)
    storage.check_writable(folder)
    chosen = load_design(design, parameters)
    features = Features.select(include, exclude, chosen.unsupported)
    target = Target.of(chosen, observers, progress)
    recipe = Recipe(target, FINEST, features, secrets.randbits(32) if seed is None else seed)

    started = time.monotonic()
    inference = Inference(recipe, executions or _EXECUTIONS, timeout or _SECONDS)
    with inference.workers(jobs or usable_cores()) as workers:
        inference.run(workers, progress)
        if inference.failure:
            witness, diagnosis = inference.failure
            saved = save_witness(
                inference, [witness], FINEST, folder / f"{chosen.name}-{diagnosis.kind}"
            )
            raise ToolError(
                f"{chosen.name} does not compute what the ISA model does: {diagnosis.detail}",
                f"The finding is {saved}. `revizor designs test` may say what is wrong.",
            )
        spent, reason = inference.tally.executions, _doubt(inference)
        progress("Finding a witness for each atom")
        witnesses = witness_parts(inference, workers, folder)
        if inference.is_refuted and not reason:
            reason = "a later pair breaks the contract: give more --executions"
    contract, unexplained = inference.contract(), None
    if inference.unexplained:
        where = folder / f"{chosen.name}-unexplained"
        unexplained = save_witness(inference, [inference.unexplained], contract, where)

    mnemonics = [one.mnemonic for one in STANDARD if one.mnemonic in features.allowed]
    mnemonics = [mnemonic for mnemonic in mnemonics if mnemonic not in ("ecall", "ebreak")]
    rows = isolated(partial(leakage_classes, target, mnemonics, inference.best.atoms))
    subject = " ".join([chosen.name, *(f"{k}={v}" for k, v in chosen.overrides.items())])
    observing = (
        f"{observer}{' (which saw nothing)' * (observer not in inference.tally.active)}"
        for observer in target.observers
    )
    description = (
        f"Inferred for {subject}, observing {', '.join(observing)}, "
        f"and leaving out {', '.join(features.left_out()) or 'nothing'}. "
        + (f"It is unfinished: {reason}. " if reason else "")
        + f"It survived {inference.survived:,} executions, which is evidence and not proof."
    )
    write_file(path, dump_contract(replace(contract, name=path.stem, description=description)))
    return {
        "verdict": "inconclusive" if reason else "survived",
        "reason": reason,
        "path": str(path),
        "design": chosen.name,
        "parameters": chosen.overrides,
        "observers": [str(observer) for observer in target.observers],
        "excluded": features.left_out(),
        "seed": recipe.seed,
        "rounds": inference.rounds,
        "executions": spent,
        "survived": inference.survived,
        "seconds": round(time.monotonic() - started, 3),
        "atoms": [_atom(part, at) for part, at in witnesses.items() if isinstance(part, Atom)],
        "clauses": [
            {"clause": part, "witness": at and str(at.absolute())}
            for part, at in witnesses.items()
            if isinstance(part, str)
        ],
        "classes": [row._asdict() for row in rows],
        "unexplained": unexplained and str(unexplained.absolute()),
    }


def _doubt(inference: Inference) -> str:
    if inference.unexplained:
        return "the design tells apart two inputs that no atom or clause does"
    is_short = inference.survived < inference.executions
    if is_short and inference.is_late:
        return "time ran out before a candidate survived"
    if not inference.tally.active:
        return "no observer saw anything happen"
    if is_short:
        return "a whole round compared no two executions"
    if inference.tally.undecided:
        return (
            f"{inference.tally.undecided:,} pairs had too many wrong paths for the model to trace"
        )
    return ""


def _atom(atom: Atom, witness: Path | None) -> Report:
    return {
        "expose": str(atom.source),
        "of": list(atom.of),
        "property": str(atom.property),
        "mask": atom.mask,
        "text": in_words(atom),
        "witness": witness and str(witness.absolute()),
    }
