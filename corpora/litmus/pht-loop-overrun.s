# Figure 11 of the Jasmin paper in small: one round too many reads past the end.
# policy: --secret secret
# secure: ct-seq ct-bpas
# leak:   ct-cond sct
        .include "common.inc"
main:
        la   t0, array
        addi t2, t0, 16
1:      lbu  t1, 0(t0)
        transmit t1             # leaks
        addi t0, t0, 4
        bltu t0, t2, 1b
        ret
