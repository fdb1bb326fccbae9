"""Results as plain data. The keys are interface: docs/reference/json.md lists them."""

from pathlib import Path
from typing import Any

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.campaign.loop import Campaign
from revizor_rtl.fuzzer.campaign.state import Kept
from revizor_rtl.fuzzer.findings.storage import StoredFinding
from revizor_rtl.fuzzer.findings.stored_design import reproduce_flags
from revizor_rtl.fuzzer.harness.defence import defences
from revizor_rtl.fuzzer.harness.demonstration import Demonstration
from revizor_rtl.fuzzer.harness.execution import Execution
from revizor_rtl.fuzzer.harness.finding import Diagnosis
from revizor_rtl.fuzzer.harness.replay import Replay
from revizor_rtl.fuzzer.harness.target import Target

Report = dict[str, Any]


def _subject(target: Target, contract: Contract) -> Report:
    return {
        "design": target.design.name,
        "parameters": target.design.overrides,
        "contract": contract.name,
        "observers": [str(observer) for observer in target.observers],
    }


def _finding(diagnosis: Diagnosis, path: Path, found_at: int | None, count: int = 1) -> Report:
    return {
        "path": str(path.absolute()),
        "found_at": found_at,
        "kind": diagnosis.kind,
        "blame": diagnosis.blame,
        "stage": diagnosis.stage or None,
        "primitive": diagnosis.primitive or None,
        "cause": diagnosis.cause,
        "signature": diagnosis.signature,
        "detail": diagnosis.detail,
        "count": count,
    }


def of_campaign(campaign: Campaign) -> Report:
    tally, recipe = campaign.state.tally, campaign.recipe
    squashes = dict(sorted(tally.squashes.items()))
    return {
        "verdict": campaign.verdict,
        "reason": "" if campaign.findings else campaign.doubt,
        **_subject(recipe.target, recipe.contract),
        "silent": [str(observer) for observer in campaign.silent],
        "excluded": []
        if recipe.subject
        else [*recipe.features.left_out(), *recipe.profile.left_out],
        "profile": None if recipe.subject else recipe.profile.name,
        "secrets": list(recipe.subject.policy.secrets) if recipe.subject else [],
        "engine": campaign.engine.name,
        "seed": recipe.seed,
        "snapshots": not tally.from_reset,
        "lost": [f"case {case}: {why}" for case, why in campaign.state.losses.items()],
        "programs": tally.programs,
        "executions": tally.executions,
        "compared": tally.compared,
        "discarded": tally.discarded,
        "undecided": tally.undecided,
        "accepted": dict(sorted(tally.accepted.items())),
        "cycles": tally.cycles,
        "idle_cycles": tally.idle_cycles,
        "seconds": round(campaign.state.seconds, 3),
        "interrupted": campaign.interrupted,
        "error": campaign.error and str(campaign.error),
        "exercised": {
            "classes": tally.classes,
            "training_runs": tally.training_runs,
            "traps": tally.traps,
            "features": campaign.state.features.bit_count(),
            "solved": tally.solved,
            "squashes": squashes if recipe.target.build.reports_squashes else None,
            "events": {name: tally.events[name] for name in recipe.target.design.manifest.events},
            **{
                one.key: one.summary(tally, one.applies(recipe.target.machine))
                for one in (defence.coverage for defence in defences())
                if one
            },
            "instructions": dict(sorted(tally.instructions.items())),
        },
        "findings": [
            _kept(kept, campaign.folder) | how_to_reproduce(recipe.target)
            for kept in campaign.findings
        ],
    }


def how_to_reproduce(target: Target) -> Report:
    return {"reproduce_flags": reproduce_flags(target.design)}


def _kept(kept: Kept, folder: Path) -> Report:
    finding = kept.finding
    return _finding(finding.diagnosis, folder / kept.folder, finding.found_at, kept.count) | {
        "instructions": finding.witness.instructions,
        "explanation": kept.explanation,
        "minimize_seconds": finding.minimised_in and round(finding.minimised_in, 3),
    }


def of_replay(replay: Replay, stored: StoredFinding, target: Target, contract: Contract) -> Report:
    diagnoses = [replay.diagnosis] if replay.diagnosis else []
    return {
        "verdict": replay.verdict,
        "reason": replay.reason,
        **_subject(target, contract),
        "rtl_changed": stored.is_finding
        and stored.summary.versions.get("rtl") != target.build.rtl_digest,
        "findings": [_finding(d, stored.folder, stored.summary.found_at) for d in diagnoses],
    }


def of_demonstration(shown: Demonstration, path: Path | None) -> Report:
    found = shown.finding
    return {
        "executions": shown.executions,
        "finding": found and path and _finding(found.diagnosis, path, found.found_at),
        "reason": shown.reason,
    }


def of_execution(execution: Execution, design: str) -> Report:
    report = {
        "design": design,
        "entry": execution.entry,
        "registers": execution.registers,
        "instructions": execution.instructions,
        "cycles": execution.cycles,
        "trap": execution.trap,
        "memory": {name: content.hex() for name, content in execution.memory.items()},
        "mismatches": execution.mismatches,
    }
    if execution.trace is not None:
        report["trace"] = [o._asdict() | {"source": str(o.source)} for o in execution.trace]
    return report
