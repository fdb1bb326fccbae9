# Spectre v1, as in Figure 1 of the Jasmin paper: a bounds check is bypassed.
# policy: --secret secret
# secure: ct-seq ct-bpas ct-btb-rsb
# leak:   ct-cond mem-cond ct-cond-bpas sct
        .include "common.inc"
main:
        lw   t0, size
        bgeu a0, t0, 1f
        la   t0, array
        add  t0, t0, a0
        lbu  t1, 0(t0)
        transmit t1             # leaks
1:      ret
