# The store that clamps an index is bypassed.
# policy: --secret secret
# secure: ct-seq ct-cond
# leak:   ct-bpas sct
        .include "common.inc"
main:
        la   t0, slot
        sw   a0, 0(t0)
        fence
        andi a0, a0, 15
        sw   a0, 0(t0)
        lw   a0, 0(t0)
        la   t1, array
        add  t1, t1, a0
        lbu  t1, 0(t1)
        transmit t1             # leaks
        ret
