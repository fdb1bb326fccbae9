"""Installs packages from conda-forge: `python -m revizor_rtl.cli.conda PREFIX SPECIFICATION...`.

It runs in a process of its own, so that Ctrl-C ends it.
"""

import asyncio
import os
import sys

import rattler


async def _install(prefix: str, specifications: list[str]) -> None:
    channel = os.environ.get("REVIZOR_CONDA_FORGE") or "conda-forge"
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve([channel], specifications, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # rattler's errors have no common class
        sys.exit(f"cannot install from conda-forge: {error}")
