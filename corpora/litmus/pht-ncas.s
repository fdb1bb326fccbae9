# Serberus, Figure 1, NCAS: a transient store of a secret lands on a public variable.
# policy: --secret a1
# secure: ct-seq
# leak:   ct-cond sct
        .include "common.inc"
main:
        la   t0, other
        bne  a0, t0, 1f
        sw   a1, 0(a0)
1:      lw   t1, slot
        transmit t1             # leaks
        ret
