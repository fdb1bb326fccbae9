# A forwarded public value is an index out of bounds.
# policy: --secret secret
# secure: ct-seq ct-cond-bpas sct
# leak:   ct-psf sct-psf
        .include "common.inc"
main:
        sw   a0, other, t0
        lw   t1, slot
        la   t0, array
        add  t0, t0, t1
        lbu  t1, 0(t0)
        transmit t1             # leaks
        ret
