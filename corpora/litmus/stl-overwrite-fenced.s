# Figure 2, repaired by a fence before the load.
# policy: --secret a0
# secure: ct-seq ct-bpas ct-psf ct-cond-bpas sct
        .include "common.inc"
main:
        sw   a0, -4(sp)
        sw   a1, -4(sp)
        fence
        lw   t1, -4(sp)
        transmit t1
        ret
