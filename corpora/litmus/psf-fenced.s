# The same, repaired by a fence between the store and the load.
# policy: --secret a0
# secure: ct-seq ct-psf sct-psf
        .include "common.inc"
main:
        sw   a0, other, t0
        fence
        lw   t1, slot
        transmit t1
        ret
