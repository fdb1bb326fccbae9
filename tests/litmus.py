"""Reads corpora/litmus, for the tests and the benchmark."""

import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent.parent / "corpora" / "litmus"


class Litmus(NamedTuple):
    path: Path
    policy: dict
    contract: str
    verdict: str
    lines: set  # of the transmitters

    def __str__(self):
        return f"{self.path.stem}-{self.contract}"


def litmus_cases():
    for path in sorted(FOLDER.glob("*.s")):
        text = path.read_text()
        header = {key: rest.split() for key, rest in re.findall(r"^# (\w+): (.*)", text, re.M)}
        words = header["policy"]
        policy = {flag[2:]: [value] for flag, value in zip(words[::2], words[1::2], strict=True)}
        lines = {n for n, line in enumerate(text.splitlines(), 1) if line.endswith("# leaks")}
        for verdict in ("secure", "leak"):
            for contract in header.get(verdict, ()):
                yield Litmus(path, policy, contract, verdict, lines)
