# Figure 11's second repair: a round too many starts again from the saved pointer.
# policy: --secret a0[a1]
# secure: ct-seq sct-jasmin
        .include "poly1305.inc"
main:
        li   t0, 16
        sw   a0, -4(sp)
        bltu a1, t0, 2f
        fence
1:      sltu t3, a1, t0
        neg  t3, t3
        lw   t4, -4(sp)
        cmov a0, t4, t3
        cmov a1, t0, t3
        lw   t1, 0(a0)
        lw   t2, 12(a0)
        absorb
        bgeu a1, t0, 1b
2:      ret
