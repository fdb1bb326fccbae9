# The store is 260 instructions old: too old for ct-bpas to bypass, and not for sct.
# policy: --secret secret
# secure: ct-seq ct-bpas
# leak:   sct
        .include "common.inc"
main:
        la   t0, secret
        sb   zero, 0(t0)
        .rept 260
        nop
        .endr
        lbu  t1, 0(t0)
        transmit t1             # leaks
        ret
