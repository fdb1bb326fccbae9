# The bounds check, repaired by a fence.
# policy: --secret secret
# secure: ct-seq ct-cond ct-cond-bpas sct
        .include "common.inc"
main:
        lw   t0, size
        bgeu a0, t0, 1f
        fence
        la   t1, array
        add  t1, t1, a0
        lbu  t1, 0(t1)
        transmit t1
1:      ret
