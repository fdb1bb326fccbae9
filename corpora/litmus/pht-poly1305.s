# Figure 11 of the Jasmin paper: one round too many of Poly1305's loop reads past the message.
# policy: --secret a0[a1]
# secure: ct-seq ct-cond-bpas
# leak:   sct-jasmin
        .include "poly1305.inc"
main:
        li   t0, 16
1:      bltu a1, t0, 2f
        lw   t1, 0(a0)          # leaks
        lw   t2, 12(a0)         # leaks
        absorb
        j    1b
2:      ret
