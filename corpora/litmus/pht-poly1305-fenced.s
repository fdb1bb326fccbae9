# Figure 11's first repair: a fence starts each round.
# policy: --secret a0[a1]
# secure: ct-seq sct-jasmin
        .include "poly1305.inc"
main:
        li   t0, 16
1:      bltu a1, t0, 2f
        fence
        lw   t1, 0(a0)
        lw   t2, 12(a0)
        absorb
        j    1b
2:      ret
