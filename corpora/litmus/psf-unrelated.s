# A load is handed the data of a store to another address.
# policy: --secret a0
# secure: ct-seq ct-cond-bpas sct
# leak:   ct-psf mem-psf sct-psf
        .include "common.inc"
main:
        sw   a0, other, t0
        lw   t1, slot
        transmit t1             # leaks
        ret
