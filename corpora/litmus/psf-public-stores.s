# Only public data is stored, so there is no secret to forward.
# policy: --secret secret
# secure: ct-seq ct-psf sct-psf
        .include "common.inc"
main:
        lw   a1, secret
        sw   a0, other, t0
        lw   t1, slot
        transmit t1
        ret
