# A store at a public index may put the secret where a later load finds it.
# policy: --secret a0
# secure: pc-seq
# leak:   ct-seq mem-seq
        .include "common.inc"
main:
        la   t0, array
        andi a1, a1, 15
        add  a1, a1, t0
        sb   a0, 0(a1)
        lbu  t1, 11(t0)
        transmit t1             # leaks
        ret
