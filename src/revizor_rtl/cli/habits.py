"""Takes a command line as Revizor's users type it."""

import re
import sys

_COMMANDS = ("fuzz", "tfuzz", "generate", "analyse", "reproduce", "minimize")
_FOREIGN = re.compile(
    r"(-s|--instruction-set|--save-violations|--num-attempts|--input-outdir|--enable-[a-z-]+-pass)"
    r"(=.*)?"
)


def adapted(words: list[str]) -> list[str]:
    """Without the flags that mean nothing here, and with `-i` before each of several inputs."""
    if not words or words[0] not in _COMMANDS:
        return words
    kept, ignored, rest = words[:1], [], iter(words[1:])
    for word in rest:
        if foreign := _FOREIGN.fullmatch(word):
            ignored.append(foreign[1])
            if not foreign[2]:
                next(rest, None)
            continue
        is_listing = words[0] == "reproduce" and kept[-2:-1] in (["-i"], ["--inputs"])
        kept += ["-i", word] if is_listing and word.lower().endswith(".json") else [word]
    if ignored:
        print(
            f"warning: ignored, since only Revizor needs them: {', '.join(ignored)}",
            file=sys.stderr,
        )
    return kept
