"""`--engine`."""

from pathlib import Path

from revizor_rtl.fuzzer.engines.engine import Engine
from revizor_rtl.fuzzer.engines.queue import Queue
from revizor_rtl.fuzzer.engines.seeded import MIXES, Seeded
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.support.cache import Progress, content_key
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


def make_engine(
    name: str, recipe: Recipe, folder: Path, progress: Progress, queue: Path | None = None
) -> Engine:
    """With `queue`, it starts from the cases there and leaves its own. AFL++ always has one."""
    if name in MIXES:
        return Seeded(recipe, name, Queue(queue, progress) if queue else None)
    from revizor_rtl.fuzzer.engines.afl.driver import Afl

    design = recipe.target.design
    subject = [repr(design.overrides), recipe.contract.name, *sorted(recipe.features.allowed)]
    key = content_key([*subject, recipe.profile.name, *recipe.profile.left_out])[:8]
    return Afl(recipe, Queue(queue or folder / "afl" / f"{design.name}-{key}", progress))
