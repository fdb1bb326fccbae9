"""Installs packages from conda-forge where there is no conda client: `python -m ... PREFIX SPEC`.

It runs in a process of its own, like a client, so that Ctrl-C ends it.
"""

import asyncio
import sys

import rattler


async def _install(prefix: str, specifications: list[str]) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specifications, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # rattler's errors have no common class
        sys.exit(f"cannot install from conda-forge: {error}")
