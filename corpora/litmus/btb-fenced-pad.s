# The function that leaks its argument starts with a fence.
# policy: --secret a0
# secure: ct-seq sct
# leak:   ct-btb
        .include "common.inc"
main:
        la   t1, 1f
        jr   t1
1:      lpad
        ret
gadget: lpad
        fence
        transmit a0             # leaks
        ret
