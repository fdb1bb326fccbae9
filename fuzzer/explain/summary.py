"""An explanation as named sentences, for the terminal and for the page alike."""

from collections.abc import Mapping
from typing import Any

_MAX_ITEMS = 8


def sentences(explanation: Mapping[str, Any]) -> dict[str, str]:
    def place(entry: Mapping[str, Any]) -> str:
        return f"`{entry['instruction']}` at {entry['location']}"

    def few(items: list[str], separator: str) -> str:
        return separator.join(items[:_MAX_ITEMS] + ["..."] * (len(items) > _MAX_ITEMS))

    seen, transmitter = explanation["divergence"], explanation["transmitter"]
    runs = "{} in one run, {} in the other".format(*seen["seen"])
    rows = {
        "first seen": f"cycle {seen['cycle']}, on {seen['signal']}: {runs}",
        "secret": few(explanation["secret"], "; "),
        "transmitter": "not found",
    }
    if transmitter:
        operand = f" ({transmitter['operand']})" if transmitter["operand"] else ""
        rows["transmitter"] = f"{place(transmitter)} exposes its {transmitter['exposes']}{operand}"
    if window := explanation["window"]:
        rows["window"] = f"opened by {place(window)}, cause {window['cause']}"
        rows["squash"] = explanation["squash"]
        fence = explanation["fence"]
        rows["fence"] = (
            f"one before {place(fence)} closes it"
            if fence
            else "no single one was found to close it"
        )
    if explanation["chain"][1:]:
        rows["chain"] = few([f"`{step['instruction']}`" for step in explanation["chain"]], " -> ")
    if explanation["allow"]:
        rows["to allow it"] = f"add to the contract's {explanation['allow']}"
    if control := explanation.get("control"):
        rows["in the RTL"] = (
            "the secret first reaches control at {signal} in {module}, cycle {cycle}".format(
                **control
            )
        )
    return rows
