# A key is wiped, and a load still sees it.
# policy: --secret secret
# secure: ct-seq ct-cond ct-psf
# leak:   ct-bpas sct
        .include "common.inc"
main:
        la   t0, secret
        sw   zero, 0(t0)
        lw   t1, 0(t0)
        transmit t1             # leaks
        ret
