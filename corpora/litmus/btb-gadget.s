# Spectre v2: an indirect call is sent to a function that leaks its argument.
# policy: --secret a0
# secure: ct-seq ct-cond
# leak:   ct-btb sct
        .include "common.inc"
main:
        la   t1, harmless
        jr   t1
harmless:
        lpad
        ret
gadget: lpad
        transmit a0             # leaks
        ret
