"""A pre-silicon contract fuzzer for RISC-V."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from revizor_rtl.api.checking import check
    from revizor_rtl.api.testing import fuzz, reproduce, run
    from revizor_rtl.support.errors import RevizorError, ToolError, UsageError

__all__ = ["RevizorError", "ToolError", "UsageError", "check", "fuzz", "reproduce", "run"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that workers and `revizor --help` start quickly."""
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    module = "support.errors" if name.endswith("Error") else "api.testing"
    module = "api.checking" if name == "check" else module
    return getattr(import_module(f"{__name__}.{module}"), name)
