# Figure 8 before the sharing: the secret has a slot of its own.
# policy: --secret a0
# secure: ct-seq ct-bpas ct-cond-bpas sct
# leak:   ct-psf sct-psf
        .include "common.inc"
main:
        sw   a0, -8(sp)
        sw   a1, -4(sp)
        lw   t1, -4(sp)
        transmit t1             # leaks
        ret
