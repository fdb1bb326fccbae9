"""The main job runs outside the checkout, however the package was installed."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from helpers import ROOT, follow


def call(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def fresh_repository():
    """The working tree's files, committed to a repository of their own."""
    copy = Path("source").absolute()
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "test"]):
        call("git", *command, cwd=copy)
    return copy


def check_main_job(requirement, source):
    """The new environment borrows this one's dependencies, but not its editable install."""
    call(sys.executable, "-m", "venv", "--without-pip", "env")
    python = Path("env/bin/python").absolute()
    call(sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", requirement)
    (site,) = Path("env/lib").glob("python*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)

    where = call(
        python, "-c", "import revizor_rtl.models.rtl.build.library as m; print(m.__file__)"
    )
    assert Path(where).is_relative_to(site.absolute())
    output = call(
        "env/bin/revizor", "fuzz", "--contract", "ct-seq", "--seed", "1", "--expect", "violation"
    )
    assert output.startswith("VIOLATION: baseline breaks ct-seq")
    assert "reg_sh" in call(
        "env/bin/revizor", "report", site / "revizor_rtl/corpora/regressions/shift-amount"
    )
    Path("p.c").write_text("#include <string.h>\nint main(void) { return 42; }")
    assert "a0 0x0000002a" in call("env/bin/revizor", "run", "p.c")


def test_a_wheel_built_from_the_sdist(monkeypatch):
    source = fresh_repository()
    call(sys.executable, "-m", "build", "--outdir", "dist", source)
    (wheel,) = Path("dist").glob("*.whl")
    check_main_job(wheel, source)
    here = Path.cwd()
    for page in (
        "README.md",
        "docs/tutorials/first-finding.md",
        "docs/tutorials/attaching.md",
        "docs/how-to/run-nightly.md",
    ):
        (here / page).mkdir(parents=True)
        monkeypatch.chdir(here / page)
        follow((ROOT / page).read_text(), here / "env/bin/python")


def test_a_git_url():
    source = fresh_repository()
    check_main_job(f"git+{source.as_uri()}", source)
