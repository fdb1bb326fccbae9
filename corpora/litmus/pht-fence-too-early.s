# A fence before the branch does not stop what follows it.
# policy: --secret secret
# secure: ct-seq
# leak:   ct-cond sct
        .include "common.inc"
main:
        li   t0, 16
        fence
        bgeu a0, t0, 1f
        la   t2, array
        add  t2, t2, a0
        lbu  t1, 0(t2)
        transmit t1             # leaks
1:      ret
