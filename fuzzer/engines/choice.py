"""`--engine`."""

from pathlib import Path

from revizor_rtl.fuzzer.engines.engine import Engine
from revizor_rtl.fuzzer.engines.seeded import MIXES, Seeded
from revizor_rtl.fuzzer.runner import Recipe
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.documents import fold
from revizor_rtl.support.errors import UsageError, suggest

ENGINES = (*MIXES, "afl")


def engine_name(given: str | None, has_subject: bool) -> str:
    name = ("random" if has_subject else "guided") if given is None else fold(given)
    if name not in ENGINES:
        raise UsageError(f"unknown engine '{given}'", suggest(name, ENGINES))
    if has_subject and name != "random":
        problem = f"--engine {name} steers the generator, and -t replaces it"
        raise UsageError(problem, "`revizor check --design` has Z3 choose one program's inputs.")
    return name


def make_engine(name: str, recipe: Recipe, folder: Path, progress: Progress) -> Engine:
    if name in MIXES:
        return Seeded(recipe, name)
    from revizor_rtl.fuzzer.engines.afl.driver import Afl

    return Afl(recipe, folder, progress)
