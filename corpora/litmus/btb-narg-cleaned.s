# NARG, repaired by clearing the register before the call.
# policy: --secret secret
# secure: ct-seq sct
        .include "common.inc"
main:
        lbu  a1, secret
        li   a1, 0
        la   t1, takes_none
        jr   t1
takes_two:
        lpad
        transmit a1
takes_none:
        lpad
        ret
