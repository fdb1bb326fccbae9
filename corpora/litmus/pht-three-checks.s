# Three bounds checks in a row: three wrong guesses reach the gadget.
# policy: --secret secret
# secure: ct-seq ct-bpas
# leak:   ct-cond mem-cond sct
        .include "common.inc"
main:
        la   t2, array
        add  t2, t2, a0
        lw   t0, size
        bgeu a0, t0, 1f
        bgeu a0, t0, 1f
        bgeu a0, t0, 1f
        lbu  t1, 0(t2)
        transmit t1             # leaks
1:      ret
