# Figure 11's first repair: a fence at the top of the loop.
# policy: --secret secret
# secure: ct-seq ct-cond ct-cond-bpas sct
        .include "common.inc"
main:
        la   t0, array
        addi t2, t0, 16
1:      fence
        lbu  t1, 0(t0)
        transmit t1
        addi t0, t0, 4
        bltu t0, t2, 1b
        ret
