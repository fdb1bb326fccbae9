"""The wrapper interface: the ports through which the testbench knows a design."""

from collections.abc import Mapping
from enum import StrEnum

from revizor_rtl.models.rtl.netlist.ports import Signal
from revizor_rtl.support.errors import UsageError, suggest


class Observer(StrEnum):
    """In the order of Channel in testbench/recorder.h."""

    BUS = "bus"
    TIMING = "timing"
    CACHE = "cache"
    PREDICTOR = "predictor"
    PORTS = "ports"
    TLB = "tlb"


OBSERVER_PORTS = {
    Observer.BUS: "dbus_valid_o",
    Observer.TIMING: "retire_o",
    Observer.CACHE: "cache_o",
    Observer.PREDICTOR: "predictor_o",
    Observer.PORTS: "ports_o",
    Observer.TLB: "tlb_o",
}

BTU, ANY_CAUSE = "btu", "any"
SQUASH_CAUSES = ("", "pht", "btb", "rsb", "stl", "psf", "exception", "flush", "sls", BTU, ANY_CAUSE)
"""By the value of `squash_cause_o`."""

MAX_EVENTS = 32

MAX_OBSERVED_BITS = 1 << 16

# Each port, with the least and the most bits that it may have.
_BUS = {"valid_o": (1, 1), "addr_o": (1, 32), "rdata_i": (32, 512)}
_BUS_OPTIONAL = {"ready_i": (1, 1), "rvalid_i": (1, 1), "size_o": (1, 3), "id_o": (1, 32)}
_BUS_OPTIONAL |= {
    "rid_i": (1, 32),
    "error_i": (1, 1),
    "instant_o": (1, 1),
    "attributes_o": (1, 12),
    "stalls_i": (1, 4),
    "options_i": (10, 10),
}
REQUIRED_PORTS = {
    "clk_i": (1, 1),
    "rst_ni": (1, 1),
    **{f"dbus_{port}": bits for port, bits in _BUS.items()},
    "dbus_wstrb_o": (4, 64),
    "dbus_wdata_o": (32, 512),
}
OPTIONAL_PORTS = {
    **{f"ibus_{port}": bits for port, bits in _BUS.items()},
    **{
        f"{bus}_{port}": bits
        for bus in ("ibus", "dbus", "iobus")
        for port, bits in _BUS_OPTIONAL.items()
    },
    **{f"io{port[1:]}": bits for port, bits in REQUIRED_PORTS.items() if port[0] == "d"},
    "dbus_fetch_o": (1, 1),
    "iobus_fetch_o": (1, 1),
    "evict_valid_i": (1, 1),
    "evict_addr_i": (32, 32),
    "evict_ready_o": (1, 1),
    "evict_done_o": (1, 1),
    "registers_o": (1024, 2048),
    "flush_i": (1, 1),
    "switch_i": (1, 1),
    "timer_i": (1, 1),
    "external_i": (1, 1),
    "events_o": (1, MAX_EVENTS),
    "halted_o": (1, 1),
    "retire_o": (1, 64),
    "squash_cause_o": (1, 4),
    "squash_transient_o": (1, 1),
    **dict.fromkeys(("cache_o", "predictor_o", "ports_o", "tlb_o"), (1, MAX_OBSERVED_BITS)),
}


def check_ports(ports: Mapping[str, Signal], where: str) -> None:
    """Refuse a top module whose ports do not fit the interface."""
    allowed, names = REQUIRED_PORTS | OPTIONAL_PORTS, [*ports]
    for name, port in ports.items():
        if name not in allowed:
            problem = f"{where}: the port '{name}' is not in the wrapper interface"
            hint = suggest(name, [other for other in allowed if other not in names])
            if "dbus_valid_o" not in names:
                hint = "For a core's own top module, name its buses: see `revizor designs init`."
            raise UsageError(problem, hint)
        wanted = "output" if name.endswith("_o") else "input"
        least, most = allowed[name]
        if port.direction != wanted or port.dimensions or not least <= port.bits <= most:
            bits = least if least == most else f"{least} to {most}"
            raise UsageError(f"{where}: the port '{name}' must be an {wanted} of {bits} bits")
    needed = [*REQUIRED_PORTS]
    if any(name.startswith("ibus_") for name in names):
        needed += [f"ibus_{port}" for port in _BUS]
    for pair in ({f"{bus}_ready_i", f"{bus}_rvalid_i"} for bus in ("ibus", "dbus")):
        needed += sorted(pair) * bool(pair.intersection(names))
    if missing := [name for name in needed if name not in names]:
        raise UsageError(
            f"{where}: it lacks the ports {', '.join(missing)}",
            "The top module is a wrapper around the core: see docs/reference/interfaces.md.",
        )
