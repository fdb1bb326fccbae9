"""What a campaign's results depend on, so that `--resume` can refuse to mix two campaigns."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.contracts.loader import dump_contract
from revizor_rtl.fuzzer.campaign.plan import Plan, Settings
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.printer import format_program
from revizor_rtl.models.isa.spec.table import COMPRESSED, OPTIONAL
from revizor_rtl.models.rtl.manifest.schema import InterruptPorts, IsaSpec, Manifest
from revizor_rtl.support import files
from revizor_rtl.support.cache import content_key

_PLACES = {"description", "sources", "include_dirs", "dpi_sources", "checkout"}  # of a manifest


def identity(settings: Settings, plan: Plan, recipe: Recipe, engine: str) -> dict[str, str]:
    """A digest of each part, under the name that an error gives it."""
    s, target, program = settings, recipe.target, recipe.subject and recipe.subject.program
    content: str | bytes = files.read_text(Path(s.template)) if s.template else ""
    if program:
        content = format_program(program) if isinstance(program, Program) else program.file
    policy = s.entry, s.secret, s.public, sorted(s.registers.items()), s.max_length, s.crypto
    parts: Mapping[str, object] = {
        "RTL": target.build.rtl_digest,
        "config": plan.config.model_dump_json(exclude_defaults=True),
        "program": (content, policy),
        "set of observers": list(map(str, target.observers)),
        "set of instructions": sorted(recipe.features.allowed),
        "profile": (recipe.profile.name, recipe.profile.left_out),
        "--program-size": recipe.statements,
        "--accept list": sorted(recipe.accepted),
        "--nonstop": recipe.nonstop,
        "-i": recipe.inputs,
        "seed": recipe.seed,
        "engine": engine,
    }
    digests = {name: content_key([repr(part)]) for name, part in parts.items()}
    manifest, contract = _of_manifest(plan.design.manifest), _of_contract(recipe.contract)
    return digests | {"manifest": manifest, "contract": contract}


def _of_manifest(manifest: Manifest) -> str:
    return content_key([repr(manifest.model_dump_json(exclude=_PLACES, exclude_defaults=True))])


def _of_contract(contract: Contract) -> str:
    return content_key([repr(dump_contract(replace(contract, name="", description="")))])


def from_version_1(record: Mapping[str, Any], plan: Plan, now: Mapping[str, str]) -> dict[str, str]:
    """A stored identity, with today's digest for each part that only the upgrade has changed."""
    then, contract, manifest = dict(record.get("identity", {})), plan.contract, plan.design.manifest
    windows, nestings = (
        (32, contract.window),
        (1, 2, plan.config.model_min_nesting, contract.nesting),
    )
    # The built-in contracts have since named the atomics.
    atoms = [replace(x, of=tuple(y for y in x.of if y != "atomic")) for x in contract.observation]
    earlier = {
        _of_contract(replace(contract, window=window, nesting=nesting, observation=(*atoms,)))
        for window, nesting in product(windows, filter(None, nestings))
    }
    is_configured = plan.config.names_contract and record.get("contract") == contract.name
    deepest = max(plan.config.model_max_nesting or 0, manifest.speculation.nesting)
    speculation = manifest.speculation.model_copy(update={"nesting": deepest})
    # The built-in manifests have since named their cores' extensions, privileges, registers and
    # words, and given Ibex its PMP.
    lacking = tuple(name for name in manifest.isa.unsupported if name not in OPTIONAL)
    later = IsaSpec().model_dump(include={"arch", "modes", "mprv", "interrupts", "bus_errors"})
    isa = manifest.isa.model_copy(update=later | {"unsupported": lacking})
    observe = manifest.observe.model_copy(update={"registers": ()})
    known = tuple(one for one in manifest.deviations if not one.words)
    plain = manifest.model_copy(update={"isa": isa, "observe": observe, "deviations": known})
    # Our core's have gained assertions and variants, and a stub that chooses a set of traces.
    enter = manifest.stubs.enter.replace("2 * TraceSet + 1", "1")
    stubs = manifest.stubs.model_copy(update={"enter": enter})
    plain = plain.model_copy(
        update={"interrupts": InterruptPorts(), "variants": {}, "stubs": stubs}
    )
    own = {k: v for k, v in manifest.parameters.items() if (k, v) != ("TraceSet", 0)}
    choices: dict[str, tuple[object, object]] = {
        "speculation": (manifest.speculation, speculation),
        "parameters": (own, {k: v for k, v in own.items() if not k.startswith("PMP")}),
        "assertions": (manifest.assertions, False),
    }
    manifests = [
        plain.model_copy(update=dict(zip(choices, chosen, strict=True)))
        for chosen in product(*choices.values())
    ]
    base = content_key([repr(sorted(plan.features.allowed - OPTIONAL - {COMPRESSED}))])
    unchanged = {
        "contract": is_configured or then.get("contract") in earlier,
        "manifest": then.get("manifest") in [*map(_of_manifest, manifests)],
        "set of instructions": then.get("set of instructions") == base,
        "RTL": plan.design.is_builtin,
    }
    return then | {part: now[part] for part, is_same in unchanged.items() if is_same}
