# A word holds a secret byte beside a public one, and only the public one is used.
# policy: --secret a0
# secure: ct-seq ct-cond ct-bpas
# leak:   ct-psf
        .include "common.inc"
main:
        la   t0, slot
        sb   a1, 0(t0)
        sb   a0, 1(t0)
        lhu  t1, 0(t0)
        transmit t1             # leaks
        ret
