"""The Verilog that joins one of a core's buses to the wrapper interface, through its adapter."""

from collections.abc import Mapping
from typing import NamedTuple

from revizor_rtl.models.rtl.manifest.protocols import ERRORS, PROTOCOLS, match_roles
from revizor_rtl.models.rtl.manifest.schema import Buses, BusSpec
from revizor_rtl.models.rtl.netlist.ports import Signal
from revizor_rtl.support.errors import UsageError, suggest

_WIDTHS = (32, 64, 128, 256, 512)
_WRITING = {
    "axi4": ("awvalid", "awready", "awaddr", "wvalid", "wready", "wdata", "bvalid"),
    "ahb-lite": ("hwrite", "hsize", "wdata"),
    "tilelink-ul": ("amask", "wdata"),
}
"""The protocols whose adapters make a request out of their own signals, and what a write needs."""
OPTIONS = {"checks", "word_addresses", "pipelined", "latency"}
_PORTS = {"instructions": "ibus", "devices": "iobus"}
_ADDRESSES = ("address", "araddr", "awaddr")
_HANDSHAKES = ("valid", "ready", "last", "req", "gnt", "cyc", "stb", "ack", "stall")


class Wiring(NamedTuple):
    ports: list[str]  # the wrapper's declarations
    lines: list[str]
    driven: list[str]  # the core's inputs
    read: list[str]  # and its outputs


def packed_options(buses: Buses) -> tuple[int, ...]:
    """The `options_i` of `ibus`, `dbus` and `iobus`. They are inputs, and so need no new build."""

    def packed(spec: BusSpec | None) -> int:
        if spec is None:
            return 0
        flags = [spec.checks, spec.word_addresses is not None, spec.word_addresses]
        flags += [spec.pipelined is not None, spec.pipelined]
        return sum(bool(flag) << bit for bit, flag in enumerate(flags)) | spec.latency << len(flags)

    return tuple(map(packed, (buses.instructions, buses.data or buses.shared, buses.devices)))


def _options(bus: str, in_words: bool, is_pipelined: bool) -> dict[str, str]:
    """The Verilog that reads each. A flag that is not given is as the ports suggest."""
    bits = f"{bus}_options_i"
    return {
        "checks": f"{bits}[0]",
        "word_addresses": f"({bits}[1] ? {bits}[2] : 1'b{in_words:d})",
        "pipelined": f"({bits}[3] ? {bits}[4] : 1'b{is_pipelined:d})",
        "latency": f"{bits}[9:5]",
    }


def _folded(address: str) -> str:
    """Each of the upper 32 bits flips one above the page offset, so that the observer sees it."""
    return f"32'({address} ^ {address} >> 32 << 12 ^ {address} >> 52 << 12)"


def wire(port: str) -> str:
    """The wrapper's signal on a port of the core. With a `!` it is inverted."""
    return f"(~{wire(port[1:])})" if port.startswith("!") else f"core_{port.replace('.', '$')}"


def require_port(name: str, direction: str, ports: Mapping[str, Signal], where: str) -> None:
    if name not in ports:
        alike = [other for other, port in ports.items() if port.direction == direction]
        raise UsageError(f"{where}: the top module has no port '{name}'", suggest(name, alike))
    if ports[name].direction != direction:
        raise UsageError(f"{where}: '{name}' must be an {direction} of the core")
    if ports[name].dimensions:
        raise UsageError(f"{where}: '{name}' is an array", "Take it apart in a module of your own.")


def require_bits(name: str, bits: int, ports: Mapping[str, Signal], where: str) -> None:
    if ports[name].bits != bits:
        wanted = f"{bits} bit{'s' * (bits != 1)}"
        raise UsageError(f"{where}: '{name}' must have {wanted}, and has {ports[name].bits}")


def _roles(spec: BusSpec, ports: Mapping[str, Signal], where: str, writes: bool) -> dict[str, str]:
    roles = PROTOCOLS[spec.protocol]
    found = match_roles(spec.protocol, spec.prefixes, ports)
    for name, port in spec.ports.items():
        if name not in roles:
            problem = f"{where}.ports: {spec.protocol} has no signal '{name}'"
            raise UsageError(problem, suggest(name, roles))
        if port:
            require_port(port.lstrip("!"), roles[name].direction, ports, f"{where}.ports.{name}")
    found = {name: port for name, port in (found | spec.ports).items() if port}

    needed = [name for name, role in roles.items() if role.is_required]
    if writes and spec.protocol in _WRITING:
        needed += _WRITING[spec.protocol]
    elif writes:
        needed += ["wdata", "strobes"]
        # These set the strobes for reads too, which would then be taken for writes.
        needed += ["write"] * (spec.protocol in ("wishbone", "obi") and "write" not in spec.ports)
    for name in (name for name in needed if name not in found):
        if name in spec.ports:
            raise UsageError(f"{where}.ports.{name}: {spec.protocol} cannot do without it")
        alike = [other for other, port in ports.items() if port.direction == roles[name].direction]
        wanted = spec.prefixes[-1 if roles[name].direction == "input" else 0] + name
        raise UsageError(
            f"{where}: no {roles[name].direction} is named '{wanted}'",
            f"{suggest(wanted, alike)}\n"
            f'Correct the prefix, or name the port: ports.{name} = "NAME".',
        )
    return found


def _attach_coherent(spec: BusSpec, ports: Mapping[str, Signal]) -> Wiring:
    """Here the core answers. A write of no bytes takes a line out of its caches."""
    other = {"input": "output", "output": "input"}
    turned = {
        name: port._replace(direction=other.get(port.direction, "")) for name, port in ports.items()
    }
    found = _roles(spec, turned, "buses.coherent", writes=True)
    values = {
        "awvalid": "evict_valid_i && !evict_sent_q[0]",
        "wvalid": "evict_valid_i && !evict_sent_q[1]",
    }
    values |= {"awaddr": "evict_addr_i", "awburst": "1", "wlast": "1", "bready": "1"}
    driven = {role: port for role, port in found.items() if ports[port].direction == "input"}
    sent = ", ".join(
        f"{wire(found[x + 'valid'])} && {wire(found[x + 'ready'])}" for x in ("w", "aw")
    )
    lines = [
        "logic [1:0] evict_sent_q;",
        f"assign evict_done_o = {wire(found['bvalid'])};",
        f"wire [1:0] evict_sent = evict_sent_q | {{{sent}}};",
        "assign evict_ready_o = &evict_sent;",
        "always_ff @(posedge clk_i) evict_sent_q <= rst_ni && !evict_ready_o ? evict_sent : '0;",
        *(f"assign {wire(port)} = {values.get(role, 0)};" for role, port in driven.items()),
    ]
    declared = [
        "input logic evict_valid_i",
        "input logic [31:0] evict_addr_i",
        "output logic evict_ready_o",
        "output logic evict_done_o",
    ]
    return Wiring(declared, lines, [*driven.values()], [*found.values()])


def attach_bus(name: str, spec: BusSpec, ports: Mapping[str, Signal]) -> Wiring:
    if name == "coherent":
        return _attach_coherent(spec, ports)
    where, writes = f"buses.{name}", name != "instructions"
    found, bus = _roles(spec, ports, where, writes), _PORTS.get(name, "dbus")
    widths = {role: ports[port.lstrip("!")].bits for role, port in found.items()}
    bits, protocol = widths["rdata"], spec.protocol
    if bits not in _WIDTHS or widths.get("wdata", bits) not in (bits, 32 * (protocol == "native")):
        raise UsageError(f"{where}: its data must have 32, 64, 128, 256 or 512 bits, both ways")
    size, lanes = (bits // 8).bit_length() - 1, widths.get("wdata", bits) // 8

    for role, port in found.items():
        if role.endswith(_HANDSHAKES) or (writes and role in ("strobes", "wstrb")):
            wanted = 1 if role.endswith(_HANDSHAKES) else lanes
            require_bits(port.lstrip("!"), wanted, ports, f"{where}.ports.{role}")

    def of(role: str, otherwise: str = "") -> str:
        return wire(found[role]) if role in found else otherwise

    def address(role: str, shift: str = "0") -> str:
        if widths[role] <= 32:
            return f"32'({of(role)}) << {shift}"
        return _folded(f"(64'({of(role)}) << {shift})")

    given = {"valid_o": 1, "addr_o": 32, "size_o": 3, "attributes_o": 12, "rdata_i": bits}
    given |= {"wstrb_o": lanes, "wdata_o": 8 * lanes, "fetch_o": 1} if writes else {}
    given |= {} if protocol == "sram" else {"ready_i": 1, "rvalid_i": 1}
    given |= {"error_i": 1} if found.keys() & ERRORS else {}
    values = {"size_o": of("size", str(size))}
    options = _options(bus, widths.get("address") == 32 - size, "stall" in found)
    settings, pins = {"Bits": bits}, {"checks": options["checks"], "rdata": of("rdata")}

    if protocol == "axi4":
        given["stalls_i"] = 4
        settings["HasLast"] = int("wlast" in found)
    if protocol in _WRITING:
        defaults = {"size": str(size), "burst": "1", "ready": "1", "strb": "'1", "hprot": "1"}
        for role, (direction, *_) in PROTOCOLS[protocol].items():
            default = next((v for end, v in defaults.items() if role.endswith(end)), "0")
            pins[role] = of(role, default * (direction == "output"))
        pins |= {role: address(role) for role in _ADDRESSES if role in found}
    else:
        strobes = of("strobes", "'0")
        values["addr_o"] = address("address", f"({options['word_addresses']} ? {size} : 0)")
        values["attributes_o"] = f"12'({strobes})" if "write" in found else "0"
        if writes:
            values["wstrb_o"] = f"{of('write', '1')} ? {strobes} : '0"
            values |= {"wdata_o": of("wdata"), "fetch_o": of("fetch", "0")}
        request = f"{bus}_wstrb_o, |{bus}_wstrb_o ? {bus}_wdata_o : {bits}'b0"
        nothing = f"{bits + lanes}'b0"
        pins["request"] = f"{{{bus}_addr_o, {request if writes else nothing}}}"

    if protocol == "sram":
        either = f"{of('read')} || {f'|{bus}_wstrb_o' if writes else 0}" if "read" in found else "1"
        pins = {"enable": f"{of('enable', '1')} && ({either})", "rdata": of("rdata")}
        pins["latency"] = options["latency"]
    elif protocol == "native":
        given |= {"id_o": 32, "rid_i": 32} if "rid" in found else {}
        values |= {"valid_o": of("valid")} | ({"id_o": of("id", "0")} if "rid" in found else {})
    elif protocol not in _WRITING:
        for role, (direction, *_) in PROTOCOLS[protocol].items():
            if role.endswith(_HANDSHAKES):  # one that the core does not drive is always given
                pins[role] = of(role, "1" * (direction == "output"))
    if protocol == "wishbone":
        pins |= {"pipelined": options["pipelined"], "err": of("err")}
    if protocol == "obi":
        pins |= {"aid": of("aid", "0"), "rid": of("rid"), "err": of("err")}
    instant = {"wishbone": f"!{options['pipelined']}", "sram": f"{options['latency']} == 0"}
    if name != "devices" and protocol in ("valid-ready", *instant):
        given["instant_o"], values["instant_o"] = 1, instant.get(protocol, "1")

    inputs = [role for role in found if PROTOCOLS[protocol][role].direction == "input"]
    if inverted := [role for role in inputs if found[role].startswith("!")]:
        raise UsageError(f"{where}.ports.{inverted[0]}: only an output of the core can be inverted")
    lines = [f"assign {bus}_{port} = {value};" for port, value in values.items()]
    for role in inputs:
        if protocol == "native":
            lines.append(f"assign {of(role)} = {bus}_{'error' if role == 'err' else role}_i;")
        elif role == "rty":
            lines.append(f"assign {of(role)} = '0;")
    if protocol != "native":
        memory = [port for port in given if port not in values]
        lines.append(_instance(protocol, name, settings, pins, bus, memory))
    declared = [
        f"{'output' if port.endswith('_o') else 'input'} logic [{width - 1}:0] {bus}_{port}"
        for port, width in (given | {"options_i": 10}).items()
    ]
    outputs = [port.lstrip("!") for role, port in found.items() if role not in inputs]
    return Wiring(declared, lines, [found[role] for role in inputs], outputs)


def _instance(
    protocol: str,
    name: str,
    settings: Mapping[str, int],
    pins: Mapping[str, str],
    bus: str,
    memory: list[str],
) -> str:
    roles = PROTOCOLS[protocol]
    joined = [".clk_i", *[".rst_ni"] * (protocol != "sram")]
    joined += [
        f".{role}_{'o' if role in roles and roles[role].direction == 'input' else 'i'}({value})"
        for role, value in pins.items()
    ]
    joined += [f".mem_{port}({bus}_{port})" for port in memory]
    joined += [".mem_error_i(1'b0)"] * bool(roles.keys() & ERRORS and "error_i" not in memory)
    parameters = ", ".join(f".{key}({value})" for key, value in settings.items())
    module = f"revizor_{protocol.replace('-', '_')}"
    return f"{module} #({parameters}) {name}_bus (\n  " + ",\n  ".join(joined) + "\n);"
