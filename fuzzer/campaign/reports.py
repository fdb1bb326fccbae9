"""The results of campaigns, replays and runs, as plain data."""

from pathlib import Path
from typing import cast

from revizor_rtl import results
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.campaign.followed import of_netlist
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


def _judgement(
    verdict: results.Verdict,
    reason: str,
    target: Target,
    contract: Contract,
    findings: list[results.Finding],
) -> results.Judgement:
    return {
        "verdict": verdict,
        "reason": reason,
        "design": target.design.name,
        "parameters": target.design.overrides,
        "contract": contract.name,
        "observers": [str(observer) for observer in target.observers],
        "findings": findings,
    }


def _finding(
    diagnosis: Diagnosis, path: Path, found_at: int | None, count: int = 1
) -> results.Finding:
    return {
        "path": str(path.absolute()),
        "found_at": found_at,
        "kind": diagnosis.kind,
        "blame": diagnosis.blame,
        "stage": diagnosis.stage or None,
        "primitive": diagnosis.primitive or None,
        "crosses": diagnosis.crosses.as_result() if diagnosis.crosses else None,
        "cause": diagnosis.cause,
        "signature": diagnosis.signature,
        "detail": diagnosis.detail,
        "count": count,
    }


def of_campaign(campaign: Campaign) -> results.Campaign:
    tally, recipe = campaign.state.tally, campaign.recipe
    reason = "" if campaign.findings else campaign.doubt
    findings = [_kept(kept, campaign.folder, recipe.target) for kept in campaign.findings]
    return {
        **_judgement(campaign.verdict, reason, recipe.target, recipe.contract, findings),
        "silent": [str(observer) for observer in campaign.silent],
        "excluded": [] if recipe.subject else [*recipe.features.left_out, *recipe.profile.left_out],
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
        "error": str(campaign.error) if campaign.error else None,
        "exercised": _exercised(campaign),
        "netlist": of_netlist(recipe.circuit, tally),
    }


def _exercised(campaign: Campaign) -> results.Exercised:
    tally, target = campaign.state.tally, campaign.recipe.target
    exercised: results.Exercised = {
        "classes": tally.classes,
        "training_runs": tally.training_runs,
        "traps": tally.traps,
        "interrupts": tally.interrupts,
        "features": campaign.state.features.bit_count(),
        "solved": tally.solved,
        "squashes": dict(sorted(tally.squashes.items())) if target.build.reports_squashes else None,
        "events": {name: tally.events[name] for name in target.design.manifest.events},
        "instructions": dict(sorted(tally.instructions.items())),
    }
    coverages = filter(None, (defence.coverage for defence in defences()))
    added = {one.key: one.summary(tally, one.applies(target.machine)) for one in coverages}
    return cast(results.Exercised, {**exercised, **added})


def _kept(kept: Kept, folder: Path, target: Target) -> results.Finding:
    finding = kept.finding
    return {
        **_finding(finding.diagnosis, folder / kept.folder, finding.found_at, kept.count),
        "instructions": finding.witness.instructions,
        "explanation": kept.explanation,
        "minimize_seconds": finding.minimised_in and round(finding.minimised_in, 3),
        "reproduce_flags": reproduce_flags(target.design),
    }


def of_replay(
    replay: Replay, stored: StoredFinding, target: Target, contract: Contract
) -> results.Replay:
    diagnoses = [replay.diagnosis] if replay.diagnosis else []
    findings = [_finding(one, stored.folder, stored.summary.found_at) for one in diagnoses]
    is_same = stored.summary.versions.get("rtl") in (None, target.build.rtl_digest)
    return {
        **_judgement(replay.verdict, replay.reason, target, contract, findings),
        "rtl_changed": stored.is_finding and not is_same,
    }


def of_demonstration(
    shown: Demonstration, path: Path | None, target: Target
) -> results.Demonstration:
    finding = None
    if shown.finding and path:
        finding = _finding(shown.finding.diagnosis, path, shown.finding.found_at)
        finding["reproduce_flags"] = reproduce_flags(target.design)
    return {"executions": shown.executions, "finding": finding, "reason": shown.reason}


def of_execution(execution: Execution, design: str) -> results.Run:
    report: results.Run = {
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
        report["trace"] = [
            {"pc": pc, "source": str(source), "value": value, "depth": depth}
            for pc, source, value, depth in execution.trace
        ]
    return report
