"""`Sources`: the files of a user's program, and how to compile them."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from revizor_rtl.support.errors import UsageError


@dataclass(frozen=True)
class Sources:
    files: tuple[Path, ...]
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    cflags: str = ""
    cc: str = ""  # empty for the clang that comes with the product

    def __post_init__(self) -> None:
        for folder in (folder for folder in self.include_dirs if not Path(folder).is_dir()):
            raise UsageError(f"-I {folder}: there is no such folder")

    @property
    def flags(self) -> list[str]:
        try:
            own = shlex.split(self.cflags)
        except ValueError as error:
            raise UsageError(
                f"--cflags: {str(error).lower()}", "Write them as in a shell."
            ) from None
        return [*(f"-I{x}" for x in self.include_dirs), *(f"-D{x}" for x in self.defines), *own]

    @property
    def has_c(self) -> bool:
        return any(path.suffix.lower() in (".c", ".json") for path in self.files)
