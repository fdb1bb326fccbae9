# Serberus, Figure 1, NCAL: a load through a pointer that is secret only on a wrong path.
# policy: --secret secret
# secure: ct-seq
# leak:   ct-cond sct
        .include "common.inc"
main:
        la   t0, slot
        bne  a0, t0, 1f
        lw   t1, 0(a0)
        transmit t1             # leaks
1:      ret
