# Execution runs past a trap.
# policy: --secret a0
# secure: ct-seq ct-cond sct
# leak:   ct-fault
        .include "common.inc"
main:
        ebreak
        transmit a0             # leaks
        ret
