# The leaking code has no landing pad, so under sct no jump reaches it.
# policy: --secret a0
# secure: ct-seq sct
# leak:   ct-btb
        .include "common.inc"
main:
        la   t1, harmless
        jr   t1
gadget: transmit a0             # leaks
        ret
harmless:
        lpad
        ret
