"""An audit's result, as plain data."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

from revizor_rtl import results
from revizor_rtl.fuzzer.audit.causes import GAINS, SEVERITIES
from revizor_rtl.fuzzer.audit.climbing import Climb, Step
from revizor_rtl.fuzzer.audit.ladder import Rung
from revizor_rtl.fuzzer.audit.record import Sighting
from revizor_rtl.fuzzer.campaign.followed import of_netlist
from revizor_rtl.fuzzer.harness.signatures import is_among
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.models.rtl.manifest.design import OF_PRIVILEGE
from revizor_rtl.models.rtl.manifest.interface import Observer

LEAST_COMPARED = 500  # executions, for a rung to count as kept


def of_audit(climb: Climb, target: Target, rungs: Sequence[Rung]) -> results.Audit:
    record, total = climb.record, climb.record.tally()
    contracts = [_contract(climb, rung) for rung in rungs]
    ordered = sorted(record.sightings, key=lambda one: one.root)
    causes = [_cause(climb, [*own], contracts) for _, own in groupby(ordered, lambda x: x.root)]
    causes.sort(key=lambda one: (SEVERITIES.index(one["severity"]), one["name"]))

    doubts = [f"{x['name']}: {x['reason']}" for x in contracts if x["status"] == "inconclusive"]
    if failed := [str(one["name"]) for one in record.checks if one["status"] == "failed"]:
        untried = ", so nothing else was tried" * (not climb.steps)
        doubts = [f"`revizor designs test` fails ({', '.join(failed)}){untried}"]
    doubts = ["the audit was interrupted"] if climb.interrupted else doubts
    is_broken = any(one["severity"] != "low" for one in causes) or any(
        x["causes"] for x, rung in zip(contracts, rungs, strict=True) if rung.is_own
    )
    accepted = climb.steps[0].recipe.accepted if climb.steps else ()
    return {
        "verdict": "violation" if is_broken else "inconclusive" if doubts else "none",
        "reason": doubts[0] if doubts else "",
        "design": target.design.name,
        "parameters": target.design.overrides,
        "observers": [*map(str, target.observers)],
        "path": str(climb.folder),
        "seed": record.seed,
        "budget": record.budget,
        "seconds": round(record.seconds(), 3),
        "executions": total.executions,
        "interrupted": climb.interrupted,
        "checks": cast(list[results.DesignCheck], record.checks),
        "causes": causes,
        "contracts": contracts,
        "accepted": {x: n for x, n in sorted(total.accepted.items()) if is_among(x, accepted)},
        "deviations": [one.reason for one in target.design.manifest.deviations],
        "untested": _untested(climb.steps, target, total),
        "netlist": of_netlist(climb.steps[0].recipe.circuit, total) if climb.steps else None,
    }


def _cause(
    climb: Climb, own: list[Sighting], contracts: Sequence[results.AuditedContract]
) -> results.RootCause:
    """Its example is the most severe that was explained."""
    best = min(own, key=lambda one: (not one.page, SEVERITIES.index(one.severity)))
    severity = min((one.severity for one in own), key=SEVERITIES.index)
    counts, later = dict[str, int](), climb.record.tally().accepted
    for one in own:
        counts[one.signature] = counts.get(one.signature, later[one.signature]) + one.count
    return {
        "name": best.root,
        "title": best.title,
        "kind": best.kind,
        "severity": severity,
        "gain": GAINS[severity],
        "breaks": [one["name"] for one in contracts if best.root in one["causes"]],
        "signatures": dict(sorted(counts.items())),
        "found_after": min(one.found_after for one in own),
        "detail": best.detail,
        "path": str(climb.folder / best.folder),
        "page": best.page,
        "explanation": cast(results.Explanation | None, best.explanation),
    }


def _contract(climb: Climb, rung: Rung) -> results.AuditedContract:
    """A rung that looked past a leak is never called kept: the leak may well break it too."""
    record, tally = climb.record, climb.record.tally(rung.name)
    if rung.is_of_results:
        seen = {x.root for x in record.sightings if x.kind != "leak"}
    else:  # a leak that showed while results were tested breaks the contract that ran there
        lenders = (x.rung for x in climb.steps if x.rung.is_of_results)
        under = {rung.name, *(x.name for x in lenders if x.contract == rung.name)}
        leaks = (one for one in record.sightings if one.kind == "leak")
        seen = {x.root for x in leaks if x.rung in under or tally.accepted[x.signature]}
    step = next((one for one in climb.steps if one.rung == rung), None)

    doubts = [x.doubt for x in record.rounds.values() if x.rung == rung.name and x.doubt]
    reason = climb.errors.get(rung.name) or next(iter(doubts), "")
    if not reason and tally.compared < LEAST_COMPARED:
        reason = f"only {tally.compared} executions were compared, and it needs {LEAST_COMPARED}"
    if rung.skipped:
        status, reason = "skipped", rung.skipped
    elif reason and (rung.name in climb.errors or not seen):
        status = "inconclusive"
    elif seen:
        status = "broken"
    else:
        is_lenient = step and (step.recipe.accepted or climb.excused(step, "leak"))
        status = "nothing new" if is_lenient else "kept"
    return {
        "name": rung.name,
        "promise": rung.promise,
        "status": status,
        "reason": reason,
        "causes": sorted(seen),
        "include": [*rung.include],
        "observers": [*map(str, step.recipe.target.observers)] if step else [],
        "executions": tally.executions,
        "compared": tally.compared,
        "seconds": round(record.seconds(rung.name), 3),
    }


def _untested(steps: Sequence[Step], target: Target, total: Tally) -> results.Untested:
    allowed = {name for step in steps for name in step.recipe.features.allowed}
    return {
        "features": [name for name in OF_PRIVILEGE if name not in allowed],
        "instructions": sorted(
            {*target.design.manifest.isa.unsupported}
            | (allowed & OPERATIONS.keys() - total.instructions.keys())
        ),
        "observers": [str(one) for one in Observer if one not in total.active],
    }
