# A mask that lets the index reach 31 repairs nothing.
# policy: --secret secret
# secure: ct-seq
# leak:   ct-cond sct
        .include "common.inc"
main:
        li   t0, 16
        bgeu a0, t0, 1f
        andi a0, a0, 31
        la   t0, array
        add  t0, t0, a0
        lbu  t1, 0(t0)
        transmit t1             # leaks
1:      ret
