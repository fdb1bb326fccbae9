"""The design and the profile of a campaign: those that a user names, or a contract's defaults."""

from collections.abc import Iterable, Sequence

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.profiles import Profile, usable_kinds
from revizor_rtl.fuzzer.harness.defence import defences, profiles
from revizor_rtl.support.documents import fold
from revizor_rtl.support.errors import UsageError, suggest


def default_design(contract: Contract) -> str:
    return next(filter(None, (one.design_for(contract) for one in defences())), "baseline")


def profile_for(contract: Contract, scenarios: Sequence[int | str]) -> str:
    """The one whose programs are meant to keep the contract. Empty if any will do."""
    if scenarios:
        return _with_scenarios()
    return next(filter(None, (one.profile_for(contract) for one in defences())), "")


def select_profile(name: str, features: Features, scenarios: Sequence[int | str] = ()) -> Profile:
    if fold(name) not in profiles():
        raise UsageError(f"unknown profile '{name}'", suggest(name, profiles()))
    profile = profiles()[fold(name)]
    if lacking := sorted(profile.needs - features.allowed):
        raise UsageError(f"the {profile.name} profile needs {', '.join(lacking)}", "Exclude less.")
    usable_kinds(features, profile.kinds)
    if profile.with_scenarios:
        return profile.with_scenarios(profile, scenarios)
    if scenarios:
        hint = f"Use --profile {_with_scenarios()}."
        raise UsageError(f"the {profile.name} profile has no scenarios", hint)
    return profile


def hardening_for(profile: Profile, contract: Contract, without: Iterable[str]) -> Profile:
    if profile.for_contract:
        return profile.for_contract(profile, contract, without)
    if any(without):
        raise UsageError(f"the {profile.name} profile has no such passes", "Use --contract sct.")
    return profile


def _with_scenarios() -> str:
    return next(name for name, profile in profiles().items() if profile.with_scenarios)
