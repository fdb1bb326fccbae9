# (s | p) + (s & p) - s is p too, which takes the solver to see.
# policy: --secret a0
# secure: ct-seq sct
        .include "common.inc"
main:
        or   t0, a0, a1
        and  t1, a0, a1
        add  t0, t0, t1
        sub  t0, t0, a0
        transmit t0
        ret
