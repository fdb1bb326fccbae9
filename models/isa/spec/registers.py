"""The integer registers, and those to which the ISA or the calling convention gives a role."""

# fmt: off
REGISTERS = (
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6",
)
# fmt: on
REGISTER_NUMBERS = (
    {name: number for number, name in enumerate(REGISTERS)}
    | {f"x{number}": number for number in range(32)}
    | {"fp": 8}
)
ZERO, RA, SP, GP, TP, T0 = range(6)
LINKS = (RA, T0)
LABEL_REGISTER = 7  # its upper 20 bits must be the label of a landing pad that has one
