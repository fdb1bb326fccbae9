"""The causes of traps, as `mcause` numbers them."""

SOFTWARE_CHECK = 18
TRAP_CAUSES = {
    0: "misaligned jump",
    1: "fetch access fault",
    2: "illegal instruction",
    3: "ebreak",
    4: "misaligned load",
    5: "load access fault",
    6: "misaligned store",
    7: "store access fault",
    11: "ecall",
    12: "fetch page fault",
    13: "load page fault",
    15: "store page fault",
    SOFTWARE_CHECK: "landing pad or shadow stack fault",
    24: "jbTable overflow",
    25: "eosjmp with no sjmp",
}
